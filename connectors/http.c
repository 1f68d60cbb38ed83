#include "connectors/http.h"

#include "common/calendar.h"

#include <ctype.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <pthread.h>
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
    CURL *curl;
    const char *origin;
    const char *base_path;     /* without a final slash */
    const char *base_query;    /* or NULL */
    const char *authorization; /* a whole header line, or NULL */
    struct names secrets;
    int64_t timeout_ms;
    http_hook *hook;
    void *hook_context;
    struct error silence; /* of a server that has once kept us waiting in vain */

    /* Of the request in hand. */
    struct arena scratch;
    struct out body;
    int64_t room_bytes; /* negative once the reply has passed its limit */
    char complaint[CURL_ERROR_SIZE];
};

/* URLs. */

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void free_url(CURLU **url)
{
    curl_url_cleanup(*url);
}

static const char *url_part(struct arena *arena, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    if (curl_url_get(url, part, &text, flags) != CURLUE_OK)
        return NULL;
    const char *copy = arena_strdup(arena, text);
    curl_free(text);
    return copy;
}

static CURLU *parse_url(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);

    if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
        return NULL;
    CURLU *url = curl_url();
    if (url && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK)
        return url;
    curl_url_cleanup(url);
    return NULL;
}

const char *http_origin(struct arena *arena, const char *url)
{
    CLEANUP(free_url) CURLU *parsed = parse_url(url);
    if (!parsed)
        return NULL;
    const char *scheme = url_part(arena, parsed, CURLUPART_SCHEME, 0);
    const char *host = url_part(arena, parsed, CURLUPART_HOST, 0);
    const char *port = url_part(arena, parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    const char *path = url_part(arena, parsed, CURLUPART_PATH, 0);

    /* http://user:12/34@host is a password with a bare slash, which would pass for a port. */
    if (!scheme || !host || !port || !path || strchr(path, '@'))
        return NULL;
    return arena_printf(arena, "%s://%s:%s", scheme, host, port);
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

static void keep_query_secrets(struct arena *arena, struct http *http, const char *query)
{
    struct slice rest = slice_of(query), field, name;
    while (query && slice_field(&rest, '&', &field)) {
        slice_cut(field, "=", &name, &field);
        if (field.size >= SHORT_SECRET)
            keep_secret(arena, http, slice_dup(arena, field));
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
    http->authorization = arena_printf(arena, "Authorization: %s %s", scheme, secret);
    return 0;
}

static int log_in(struct arena *arena, struct http *http, struct http_server server, CURLU *url,
                  struct error *err)
{
    if (read_secret(arena, server.password_file, &server.password, err) < 0 ||
        read_secret(arena, server.token_file, &server.token, err) < 0 ||
        read_secret(arena, server.api_key_file, &server.api_key, err) < 0)
        return -1;
    if (!server.user)
        server.user = url_part(arena, url, CURLUPART_USER, CURLU_URLDECODE);
    if (!server.password)
        server.password = url_part(arena, url, CURLUPART_PASSWORD, CURLU_URLDECODE);

    /* Some services take a token as the user name, with no password. */
    keep_secret(arena, http, server.password && *server.password ? server.password : server.user);
    if (server.token)
        return authorize(arena, http, "Bearer", server.token, err);
    if (server.api_key)
        return authorize(arena, http, "ApiKey", server.api_key, err);
    if (!server.user)
        return 0;
    const char *pair =
        arena_printf(arena, "%s:%s", server.user, server.password ? server.password : "");
    return authorize(arena, http, "Basic", base64(arena, pair), err);
}

static bool is_word_at(struct slice text, size_t at)
{
    return at < text.size && isalnum((unsigned char)text.data[at]);
}

/* The length of the longest secret at `at`, or of all the rest if `text` ends, cut short by whoever
 * quoted it, in the midst of one. A short secret counts only as a word of its own: the gaps that it
 * left in other words would spell it out. */
static size_t secret_at(const struct http *http, struct slice text, size_t at)
{
    size_t longest = 0;
    vec_each(const char *, secret, &http->secrets) {
        const struct slice whole = slice_of(*secret), head = slice_head(whole, text.size - at);
        const bool stands_alone = !is_word_at(text, at - 1) && !is_word_at(text, at + head.size);
        if (slice_equal(slice_head(slice_from(text, at), head.size), head) &&
            (head.size >= SHORT_SECRET || (head.size == whole.size && stands_alone)))
            longest = MAX(longest, head.size);
    }
    return longest;
}

/* `text` on one line, without secrets. */
static const char *struck(struct arena *arena, const struct http *http, struct slice text)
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
    return fail(err, code, "%s: %s", http->origin, struck(&scratch, http, slice_of(sentence)));
}

/* The client. */

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    struct http *http = context;
    http->room_bytes -= (int64_t)(size * count);
    if (http->room_bytes < 0)
        return 0;
    out_bytes(&http->body, bytes, size * count);
    return size * count;
}

static void close_client(void *context)
{
    struct http *http = context;
    curl_easy_cleanup(http->curl);
    arena_free(&http->scratch);
}

static bool is_loopback(const char *host)
{
    return host && (strcmp(host, "localhost") == 0 || strcmp(host, "127.0.0.1") == 0 ||
                    strcmp(host, "[::1]") == 0);
}

static void set_up(struct http *http, const char *ca_file, const char *host)
{
    CURL *curl = http->curl;
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tokiofs/" TOKIOFS_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->complaint);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, http);
    if (ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, (char *)NULL);
    }

    /* Login nodes often set http_proxy, and to a proxy "localhost" means itself. */
    if (is_loopback(host))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
}

struct http *http_open(struct arena *arena, const struct http_server *server, int64_t timeout_ms,
                       struct error *err)
{
    struct http *http = arena_new(arena, struct http);
    CLEANUP(free_url) CURLU *url = parse_url(server->url);
    http->origin = http_origin(arena, server->url);
    http->curl = url && http->origin ? curl_easy_init() : NULL;
    if (!http->curl) {
        error_set(err, EIO, "a server's URL looks like https://HOST:PORT/PATH");
        return NULL;
    }
    arena_defer(arena, close_client, http);

    struct slice path = slice_of(url_part(arena, url, CURLUPART_PATH, 0));
    while (slice_eat_end(&path, "/"))
        continue;
    http->base_path = slice_dup(arena, path);
    http->base_query = url_part(arena, url, CURLUPART_QUERY, 0);
    http->timeout_ms = timeout_ms;
    keep_query_secrets(arena, http, http->base_query);
    keep_query_secrets(arena, http, url_part(arena, url, CURLUPART_QUERY, CURLU_URLDECODE));
    set_up(http, server->ca_file, url_part(arena, url, CURLUPART_HOST, 0));
    return log_in(arena, http, *server, url, err) < 0 ? NULL : http;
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

static struct curl_slist *headers_of(struct http *http, const struct http_request *request)
{
    /* An empty Expect saves a round trip on large bodies. */
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    if (http->authorization)
        headers = curl_slist_append(headers, http->authorization);
    if (request->content_type)
        headers = curl_slist_append(
            headers, arena_printf(&http->scratch, "Content-Type: %s", request->content_type));
    return headers;
}

static CURLcode perform(struct http *http, const struct http_request *request, const char *url,
                        int64_t timeout_ms)
{
    CURL *curl = http->curl;
    struct curl_slist *headers = headers_of(http, request);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(timeout_ms, 1));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body.data) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
    } else {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    }

    http->body = out_to_memory(&http->scratch);
    http->room_bytes = request->limit_bytes;
    http->complaint[0] = '\0';
    const CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, (struct curl_slist *)NULL);
    curl_slist_free_all(headers);
    return result;
}

static int fail_transfer(const struct http *http, const struct http_request *request,
                         CURLcode result, struct error *err)
{
    const char *why = *http->complaint ? http->complaint : curl_easy_strerror(result);
    if (http->room_bytes < 0)
        return http_fail(http, err, EFBIG, "the reply is larger than %lld bytes",
                         (long long)request->limit_bytes);
    switch (result) {
    case CURLE_OPERATION_TIMEDOUT:
        return http_fail(http, err, ETIMEDOUT, "no whole reply within %g s",
                         (double)request->timeout_ms / 1000);
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return http_fail(http, err, EHOSTUNREACH, "cannot connect: %s", why);
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
        return http_fail(http, err, EHOSTUNREACH, "the connection was lost: %s", why);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return http_fail(http, err, EIO, "its certificate cannot be trusted (see ca_file): %s",
                         why);
    default:
        return http_fail(http, err, EIO, "%s", why);
    }
}

/* 1 with the place that the last reply redirects to, if that is this same server. */
static int redirection(struct http *http, const char **url, struct error *err)
{
    char *target = NULL;
    if (curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &target) != CURLE_OK || !target)
        return 0;
    const char *origin = http_origin(&http->scratch, target);
    if (!origin || strcasecmp(origin, http->origin) != 0)
        return http_fail(http, err, EIO,
                         "redirects to %s, which is not followed; if that is right, configure it",
                         origin ? origin : "something other than HTTP");
    *url = arena_strdup(&http->scratch, target);
    return 1;
}

/* Waits before another try, and says whether there is time for one. */
static bool back_off(const struct http *http, int repeats, int64_t deadline_ms)
{
    curl_off_t asked_s = 0;
    curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &asked_s);

    /* The clock's last digits keep workers that were refused together from returning together. */
    const int64_t now_ms = clock_steady_ms(), usual_ms = (int64_t)FIRST_PAUSE_MS << repeats;
    const int64_t pause_ms = MAX(MIN(MAX(asked_s, 0), DAY_S) * 1000, usual_ms + now_ms % usual_ms);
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
    /* An answer that does without a source may ask it a dozen things, and should wait only once. */
    if (http->silence.code && !request->timeout_ms)
        return fail(err, ETIMEDOUT, "%s", http->silence.text);
    if (http->hook && http->hook(http->hook_context, err) < 0)
        return -1;
    arena_free(&http->scratch);
    struct http_request whole = *request;
    whole.timeout_ms = request->timeout_ms ? request->timeout_ms : http->timeout_ms;
    whole.limit_bytes = request->limit_bytes ? request->limit_bytes : HTTP_MAX_REPLY;

    const int64_t deadline_ms = clock_steady_ms() + whole.timeout_ms;
    const char *url = url_of(http, &whole);
    for (int repeats = 0, redirects = 0;;) {
        const CURLcode result = perform(http, &whole, url, deadline_ms - clock_steady_ms());
        if (result != CURLE_OK) {
            fail_transfer(http, &whole, result, err);
            if (result == CURLE_OPERATION_TIMEDOUT && !request->timeout_ms)
                http->silence = *err;
            return -1;
        }

        long status = 0;
        curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
        *reply = (struct http_reply){ (int)status, out_contents(&http->body) };
        if (status == 429 && back_off(http, repeats++, deadline_ms))
            continue;
        const int moved = redirection(http, &url, err);
        if (moved <= 0)
            return moved;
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
    return fail(err, known[i].code, "%s: HTTP %d%s%s%.*s", http->origin, reply->status,
                known[i].meaning, said.size ? ": " : "", reason ? 500 : 200,
                struck(&scratch, http, slice_head(said, 2 * MAX_SECRET_BYTES)));
}

int http_fetch(struct http *http, const struct http_request *request, struct http_reply *reply,
               struct error *err)
{
    if (http_send(http, request, reply, err) < 0)
        return -1;
    return reply->status / 100 == 2 ? 0 : http_fail_status(http, reply, NULL, err);
}
