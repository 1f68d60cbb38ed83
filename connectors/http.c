#include "connectors/http.h"

#include "common/calendar.h"
#include "connectors/http/transport.h"
#include "connectors/http/url.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum {
    MAX_SECRET_BYTES = 16384, /* signed tokens run to a few kilobytes */
    MAX_REDIRECTS = 5,
    MAX_REPEATS = 6,
    FIRST_PAUSE_MS = 50,
    SHORT_SECRET = 6, /* bytes; a shorter value in a query is taken for an option */
};

struct http {
    struct transport *transport;
    const char *origin;
    const char *base_path;  /* without a final slash */
    const char *base_query; /* or NULL */
    struct names headers;   /* whole lines, the login among them */
    struct names secrets;
    int64_t timeout_ms;
    http_hook *hook;
    void *hook_context;
    struct error timeout; /* set once a request has timed out */
    struct arena scratch; /* holds the current request and its reply */
};

/* URLs. */

const char *http_origin(struct arena *arena, const char *url)
{
    struct url parsed;
    return url_parse(arena, url, &parsed) ? parsed.origin : NULL;
}

static void write_escaped(struct out *out, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if ((*c < 0x80 && isalnum(*c)) || strchr("-._~", *c))
            out_char(out, (char)*c);
        else
            out_printf(out, "%%%02X", *c);
    }
}

char *http_escape(struct arena *arena, const char *text)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out out = out_to_memory(&scratch);
    write_escaped(&out, text);
    return slice_dup(arena, out_contents(&out));
}

void http_field(struct out *form, const char *name, const char *value)
{
    if (out_contents(form).size)
        out_char(form, '&');
    write_escaped(form, name);
    out_char(form, '=');
    write_escaped(form, value);
}

/* Secrets. */

static void keep_secret(struct arena *arena, struct http *http, const char *secret)
{
    if (secret && *secret)
        names_add(arena, &http->secrets, secret);
}

/* A server may quote a value as it was sent, or decoded, where a plus stands for a space. */
static void keep_query_secrets(struct arena *arena, struct http *http, const char *query)
{
    struct slice rest = slice_of(query), field, name;
    while (query && slice_field(&rest, '&', &field)) {
        slice_cut(field, "=", &name, &field);
        if (field.size < SHORT_SECRET)
            continue;
        keep_secret(arena, http, slice_dup(arena, field));
        char *spaced = slice_dup(arena, field);
        for (char *plus = spaced; (plus = strchr(plus, '+'));)
            *plus = ' ';
        keep_secret(arena, http, url_decode(arena, slice_of(spaced)));
    }
}

/* Replaces `*secret` by the first line of `file`, if there is a file. */
static int read_secret(struct arena *arena, const char *file, const char **secret,
                       struct error *err)
{
    if (!file)
        return 0;
    char *text = arena_alloc(arena, MAX_SECRET_BYTES + 1, 1);
    AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, text, MAX_SECRET_BYTES) < 0)
        return fail_errno(err, "cannot read the secret in %s", file);

    const size_t size = strcspn(text, "\r\n");
    if (size == 0)
        return fail(err, EIO, "%s: the first line should hold the secret, and is empty", file);
    if (size == MAX_SECRET_BYTES)
        return fail(err, EFBIG, "%s: a secret has fewer than %d bytes", file, MAX_SECRET_BYTES);
    text[size] = '\0';
    *secret = text;
    return 0;
}

/* The header is made here, not by libcurl, so that its encoded form is known as a secret too. */
static const char *base64(struct arena *arena, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t size = strlen(text);
    char *encoded = arena_alloc(arena, size / 3 + 2, 4), *to = encoded;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? (unsigned char)text[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            *to++ = (char)(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    return encoded;
}

static int authorize(struct arena *arena, struct http *http, const char *scheme, const char *secret,
                     struct error *err)
{
    keep_secret(arena, http, secret);
    if (strpbrk(secret, "\r\n"))
        return http_fail(http, err, EIO, "the token or key holds a line break");
    names_add(arena, &http->headers, arena_printf(arena, "Authorization: %s %s", scheme, secret));
    return 0;
}

static int log_in(struct arena *arena, struct http *http, struct http_server server,
                  const struct url *url, struct error *err)
{
    if (read_secret(arena, server.password_file, &server.password, err) < 0 ||
        read_secret(arena, server.token_file, &server.token, err) < 0 ||
        read_secret(arena, server.api_key_file, &server.api_key, err) < 0)
        return -1;
    if (!server.user)
        server.user = url->user;
    if (!server.password)
        server.password = url->password;

    /* Some services take a token as the user name, with no password. */
    keep_secret(arena, http, server.password && *server.password ? server.password : server.user);
    if (server.token)
        return authorize(arena, http, server.token_scheme ? server.token_scheme : "Bearer",
                         server.token, err);
    if (server.api_key)
        return authorize(arena, http, "ApiKey", server.api_key, err);
    if (!server.user)
        return 0;
    const char *pair =
        arena_printf(arena, "%s:%s", server.user, server.password ? server.password : "");
    return authorize(arena, http, "Basic", base64(arena, pair), err);
}

bool http_is_header_name(const char *name)
{
    static const char *const own[] = { "Accept-Encoding", "Content-Length", "Content-Type",
                                       "Expect", "Transfer-Encoding" };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcasecmp(name, own[i]) == 0)
            return false;
    for (const char *c = name; *c; c++)
        if (!isascii(*c) || !(isalnum(*c) || strchr("!#$%&'*+-.^_`|~", *c)))
            return false;
    return *name;
}

static int add_header(struct arena *arena, struct http *http, struct http_header header,
                      struct error *err)
{
    if (read_secret(arena, header.file, &header.value, err) < 0)
        return -1;
    const struct slice value = slice_trim(slice_of(header.value));
    bool is_plain = value.size > 0;
    for (size_t i = 0; i < value.size; i++)
        is_plain &= !iscntrl((unsigned char)value.data[i]);
    if (!is_plain)
        return http_fail(http, err, EIO,
                         "the header %s is empty, or holds a line break or other control character",
                         header.name);

    /* Of "Splunk 5f3a...", a server may repeat the last word alone. */
    const char *text = slice_dup(arena, value), *space = strrchr(text, ' ');
    keep_secret(arena, http, text);
    keep_secret(arena, http, space ? space + 1 : NULL);
    names_add(arena, &http->headers, arena_printf(arena, "%s: %s", header.name, text));
    return 0;
}

static bool is_word_at(struct slice text, size_t at)
{
    return at < text.size && isalnum((unsigned char)text.data[at]);
}

/* The length of the longest secret at `at`, or of its start if `text` or a quotation within it
 * ends, cut short, in the midst of one. A short secret counts only as a word of its own: the gaps
 * that it left in other words would spell it out. */
static size_t secret_at(const struct http *http, struct slice text, size_t at)
{
    size_t longest = 0;
    vec_each(const char *, secret, &http->secrets) {
        const struct slice whole = slice_of(*secret);
        struct slice head = slice_head(whole, 0);
        while (head.size < MIN(whole.size, text.size - at) &&
               text.data[at + head.size] == whole.data[head.size])
            head.size++;
        const bool is_cut = at + head.size == text.size || text.data[at + head.size] == MARK_END;
        const bool stands_alone = !is_word_at(text, at - 1) && !is_word_at(text, at + head.size);
        if (head.size == whole.size ? head.size >= SHORT_SECRET || stands_alone
                                    : head.size >= SHORT_SECRET && is_cut)
            longest = MAX(longest, head.size);
    }
    return longest;
}

/* `text` on one line, without secrets. */
static const char *without_secrets(struct arena *arena, const struct http *http, struct slice text)
{
    struct out out = out_to_memory(arena);
    for (size_t at = 0; at < text.size;) {
        const size_t size = secret_at(http, text, at);
        if (size)
            out_str(&out, "***");
        else
            out_char(&out, (char)(isspace((unsigned char)text.data[at]) ? ' ' : text.data[at]));
        at += MAX(size, 1);
    }
    return out_contents(&out).data;
}

int http_fail(const struct http *http, struct error *err, int code, const char *format, ...)
{
    char sentence[sizeof err->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);

    AUTO_ARENA struct arena scratch = { 0 };
    return fail(err, code, "%s: %s", http->origin,
                without_secrets(&scratch, http, slice_of(sentence)));
}

/* The client. */

static void free_scratch(void *scratch)
{
    arena_free(scratch);
}

/* Login nodes often set http_proxy, and to a proxy "localhost" means itself. */
static bool skips_proxy(const char *host)
{
    return strcmp(host, "localhost") == 0 || strcmp(host, "127.0.0.1") == 0 ||
           strcmp(host, "[::1]") == 0;
}

struct http *http_open(struct arena *arena, const struct http_server *server, int64_t timeout_ms,
                       struct error *err)
{
    struct url url;
    if (!url_parse(arena, server->url, &url)) {
        error_set(err, EIO, "a server's URL looks like https://HOST:PORT/PATH");
        return NULL;
    }
    struct transport *transport =
        transport_open(arena, server->ca_file, skips_proxy(url.host), err);
    if (!transport) {
        error_prefix(err, "%s", url.origin);
        return NULL;
    }

    struct slice path = slice_of(url.path);
    while (slice_eat_end(&path, "/"))
        continue;
    struct http *http = arena_new(arena, struct http);
    *http = (struct http){ transport, url.origin, slice_dup(arena, path), url.query,
                           .timeout_ms = timeout_ms };
    arena_defer(arena, free_scratch, &http->scratch);
    keep_query_secrets(arena, http, url.query);
    vec_each(const struct http_header, header, &server->headers)
        if (add_header(arena, http, *header, err) < 0)
            return NULL;
    return log_in(arena, http, *server, &url, err) < 0 ? NULL : http;
}

void http_before_each(struct http *http, http_hook *hook, void *context)
{
    http->hook = hook;
    http->hook_context = context;
}

/* Requests. */

static const char *url_of(struct http *http, const struct http_request *request)
{
    struct out url = out_to_memory(&http->scratch);
    out_printf(&url, "%s%s%s", http->origin, http->base_path, request->path);
    if (http->base_query)
        out_printf(&url, "?%s", http->base_query);
    if (request->query.size) {
        out_char(&url, http->base_query ? '&' : '?');
        out_bytes(&url, request->query.data, request->query.size);
    }
    return out_contents(&url).data;
}

/* Sets `*url` to `location`, if that is on this same server. The URL is put together again from
 * the parts that were checked, so that the HTTP library cannot read another host into it. */
static int follow_redirect(struct http *http, const char *location, const char **url,
                           struct error *err)
{
    struct url target;
    const bool is_http = url_parse(&http->scratch, location, &target);
    if (!is_http || strcasecmp(target.origin, http->origin) != 0)
        return http_fail(http, err, EIO,
                         "redirects to %s, which is not followed; if that is right, configure it",
                         is_http ? target.origin : "something other than HTTP");
    *url = arena_printf(&http->scratch, "%s%s%s%s", http->origin, target.path,
                        target.query ? "?" : "", target.query ? target.query : "");
    return 0;
}

/* Waits before another try, and says whether there is time for one. */
static bool back_off(int64_t asked_s, int repeats, int64_t deadline_ms)
{
    /* The clock's last digits keep workers that were refused together from returning together. */
    const int64_t now_ms = clock_steady_ms(), usual_ms = (int64_t)FIRST_PAUSE_MS << repeats;
    const int64_t pause_ms = MAX(MIN(asked_s, DAY_S) * 1000, usual_ms + now_ms % usual_ms);
    if (repeats == MAX_REPEATS || now_ms + pause_ms + usual_ms >= deadline_ms)
        return false;

    struct timespec left = { pause_ms / 1000, pause_ms % 1000 * 1000000 };
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
    return true;
}

int http_send(struct http *http, const struct http_request *request, struct http_reply *reply,
              struct error *err)
{
    /* One answer may send a dozen requests to an optional source, and should time out only once. */
    if (http->timeout.code && !request->timeout_ms)
        return fail(err, ETIMEDOUT, "%s", http->timeout.text);
    if (http->hook && http->hook(http->hook_context, err) < 0)
        return -1;
    arena_free(&http->scratch);
    struct transport_request sent = { *request, url_of(http, request), &http->headers };
    sent.request.timeout_ms = request->timeout_ms ? request->timeout_ms : http->timeout_ms;
    sent.request.limit_bytes = request->limit_bytes ? request->limit_bytes : HTTP_MAX_REPLY;
    sent.deadline_ms = clock_steady_ms() + sent.request.timeout_ms;

    for (int repeats = 0, redirects = 0;;) {
        struct transport_response response;
        struct error why;
        if (transport_send(http->transport, &http->scratch, &sent, &response, &why) < 0) {
            http_fail(http, err, why.code, "%s", why.text);
            if (why.code == ETIMEDOUT && !request->timeout_ms)
                http->timeout = *err;
            return -1;
        }
        *reply = response.reply;
        if (reply->status == 429 && back_off(response.retry_after_s, repeats++, sent.deadline_ms))
            continue;
        if (!response.location)
            return 0;
        if (follow_redirect(http, response.location, &sent.url, err) < 0)
            return -1;
        if (++redirects > MAX_REDIRECTS)
            return http_fail(http, err, EIO, "redirects more than %d times", MAX_REDIRECTS);
    }
}

int http_fail_status(const struct http *http, const struct http_reply *reply, const char *reason,
                     struct error *err)
{
    static const struct {
        int status, code;
        const char *meaning;
    } known[] = {
        { 401, EIO, " (login refused; check user and password, token or api_key)" },
        { 403, EIO, " (this login may not read that)" },
        { 404, EIO, " (not found)" },
        { 408, ETIMEDOUT, " (timed out)" },
        { 429, EHOSTUNREACH, " (too busy, even after waiting)" },
        { 502, EHOSTUNREACH, " (the server behind it is down)" },
        { 503, EHOSTUNREACH, " (unavailable)" },
        { 504, ETIMEDOUT, " (the server behind it is late)" },
        { 0, EIO, "" },
    };
    size_t i = 0;
    while (known[i].status && known[i].status != reply->status)
        i++;

    AUTO_ARENA struct arena scratch = { 0 };
    const struct slice said = slice_trim(reason ? slice_of(reason) : reply->body);
    const char *words =
        arena_printf(&scratch, "%.*s", reason ? 500 : 200,
                     without_secrets(&scratch, http, slice_head(said, 2 * MAX_SECRET_BYTES)));
    return fail(err, known[i].code, "%s: HTTP %d%s%s%s", http->origin, reply->status,
                known[i].meaning, said.size ? ": " : "",
                said.size ? error_private(words).text : "");
}

int http_fetch(struct http *http, const struct http_request *request, struct http_reply *reply,
               struct error *err)
{
    if (http_send(http, request, reply, err) < 0)
        return -1;
    return reply->status / 100 == 2 ? 0 : http_fail_status(http, reply, NULL, err);
}
