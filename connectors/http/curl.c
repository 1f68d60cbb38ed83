/* transport.h, with libcurl 7.61 or later. */
#include "connectors/http/transport.h"

#include "common/calendar.h"

#include <curl/curl.h>
#include <pthread.h>

struct transport {
    CURL *curl;

    /* These describe the current request. */
    struct out body;
    int64_t bytes_left; /* negative once the reply has passed its limit */
    int64_t retry_after_s;
    char error_text[CURL_ERROR_SIZE];
};

static size_t receive_body(char *bytes, size_t size, size_t count, void *context)
{
    struct transport *transport = context;
    transport->bytes_left -= (int64_t)(size * count);
    if (transport->bytes_left < 0)
        return 0;
    out_bytes(&transport->body, bytes, size * count);
    return size * count;
}

/* Retry-After holds seconds or a date. libcurl reads it only from version 7.66. */
/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type */
static size_t receive_header(char *bytes, size_t size, size_t count, void *context)
{
    struct transport *transport = context;
    struct slice name, value;
    if (slice_cut((struct slice){ bytes, size * count }, ":", &name, &value) &&
        slice_is_nocase(name, "Retry-After") &&
        !slice_to_i64(slice_trim(value), &transport->retry_after_s))
        transport->retry_after_s =
            curl_getdate(slice_dup(transport->body.arena, value), NULL) - clock_now_s();
    return size * count;
}

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void close_curl(void *curl)
{
    curl_easy_cleanup(curl);
}

struct transport *transport_open(struct arena *arena, const char *ca_file, bool skips_proxy,
                                 struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    struct transport *transport = arena_new(arena, struct transport);
    CURL *curl = transport->curl = curl_easy_init();
    if (!curl) {
        error_set(err, EIO, "libcurl cannot start");
        return NULL;
    }
    arena_defer(arena, close_curl, curl);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tokiofs/" TOKIOFS_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transport->error_text);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transport);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transport);
    if (ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, (char *)NULL);
    } else if (getenv("SSL_CERT_FILE")) { /* OpenSSL's variable, which libcurl does not read */
        curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    }
    if (skips_proxy)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    return transport;
}

static struct curl_slist *headers_of(struct arena *arena, const struct transport_request *sent)
{
    /* An empty Expect saves a round trip on large bodies. */
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    vec_each(const char *const, line, sent->headers)
        headers = curl_slist_append(headers, *line);
    if (sent->request.content_type)
        headers = curl_slist_append(
            headers, arena_printf(arena, "Content-Type: %s", sent->request.content_type));
    return headers;
}

static CURLcode perform(CURL *curl, struct arena *arena, const struct transport_request *sent)
{
    const struct http_request *request = &sent->request;
    const int64_t timeout_ms = sent->deadline_ms - clock_steady_ms();
    struct curl_slist *headers = headers_of(arena, sent);
    curl_easy_setopt(curl, CURLOPT_URL, sent->url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(timeout_ms, 1));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body.data) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
    } else {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    }

    const CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, (struct curl_slist *)NULL);
    curl_slist_free_all(headers);
    return result;
}

static int fail_transfer(const struct transport *transport, const struct http_request *request,
                         CURLcode result, struct error *err)
{
    const char *why = *transport->error_text ? transport->error_text : curl_easy_strerror(result);
    if (transport->bytes_left < 0)
        return fail(err, EFBIG, "the reply is larger than %lld bytes",
                    (long long)request->limit_bytes);
    switch (result) {
    case CURLE_OPERATION_TIMEDOUT:
        return fail(err, ETIMEDOUT, "no whole reply within %g s",
                    (double)request->timeout_ms / 1000);
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return fail(err, EHOSTUNREACH, "cannot connect: %s", why);
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
        return fail(err, EHOSTUNREACH, "the connection was lost: %s", why);
#if LIBCURL_VERSION_NUM < 0x073e00 /* 7.62 merged this code with the next */
    case CURLE_SSL_CACERT:
#endif
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return fail(err, EIO, "its certificate cannot be trusted (see ca_file): %s", why);
    default:
        return fail(err, EIO, "%s", why);
    }
}

int transport_send(struct transport *transport, struct arena *arena,
                   const struct transport_request *sent, struct transport_response *response,
                   struct error *err)
{
    *transport =
        (struct transport){ transport->curl, out_to_memory(arena), sent->request.limit_bytes };
    const CURLcode result = perform(transport->curl, arena, sent);
    if (result != CURLE_OK)
        return fail_transfer(transport, &sent->request, result, err);

    long status = 0;
    char *location = NULL;
    curl_easy_getinfo(transport->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transport->curl, CURLINFO_REDIRECT_URL, &location);
    *response = (struct transport_response){ { (int)status, out_contents(&transport->body) },
                                             arena_strdup(arena, location),
                                             MAX(transport->retry_after_s, 0) };
    return 0;
}
