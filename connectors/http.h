/* http.h: requests to one HTTP or HTTPS server.
 *
 * Nothing is ever sent to another scheme, host or port: a redirect that leads away is an error.
 * Certificates are always verified, replies may come compressed, and a 429 is tried again after
 * growing pauses for as long as the deadline allows. A server that is down is EHOSTUNREACH, one
 * that is late is ETIMEDOUT, a reply past its limit is EFBIG, and the rest is EIO. No sentence made
 * here holds a password, token, key or header's value, nor anything of the URL but scheme, host and
 * port.
 *
 * A client belongs to one thread, and keeps its connection between requests. */
#pragma once

#include "common/out.h"
#include "common/vec.h"

#define HTTP_MAX_REPLY (64 * MIB) /* after decompression */

struct http_header {
    const char *name;
    const char *value; /* or NULL, if it is in `file` */
    const char *file;
};
struct http_headers VEC_OF(struct http_header);

/* Only `url` is required. A login or a query in it goes with every request. */
struct http_server {
    const char *url;
    const char *user; /* basic login */
    const char *password;
    const char *password_file; /* each file holds its secret on the first line */
    const char *token;         /* Authorization: Bearer */
    const char *token_file;
    const char *api_key; /* Authorization: ApiKey */
    const char *api_key_file;
    const char *ca_file;         /* trusted in place of the system's authorities */
    struct http_headers headers; /* for every request; their names pass http_is_header_name() */
    const char *token_scheme;    /* in place of Bearer, or NULL */
};

struct http_request {
    const char *method;       /* NULL is POST with a body, and GET without */
    const char *path;         /* below the server's URL, escaped: "/api/v1/query" */
    struct slice query;       /* escaped, without the question mark */
    struct slice body;        /* sent if `data` is not NULL */
    const char *content_type; /* NULL is a form */
    int64_t timeout_ms;       /* pauses and repeats included; 0 is the client's */
    int64_t limit_bytes;      /* 0 is HTTP_MAX_REPLY */
};

struct http_reply {
    int status;
    struct slice body; /* NUL-terminated, and valid until the client's next request */
};

/* "https://host:port", fit for messages. NULL if `url` is not an http:// or https:// URL. */
const char *http_origin(struct arena *arena, const char *url);

/* Whether a config may add a header of that name: one word, and none that the client itself needs
 * to describe a request's body or the replies that it accepts. */
bool http_is_header_name(const char *name);

/* A client that lasts as long as `arena`. Reads the secret files, and does not connect yet. */
struct http *http_open(struct arena *arena, const struct http_server *server, int64_t timeout_ms,
                       struct error *err);

/* Has `hook` run before each request, which it may refuse. */
typedef int http_hook(void *context, struct error *err);
void http_before_each(struct http *http, http_hook *hook, void *context);

/* Succeeds with any status, for servers that explain their errors in the body. */
int http_send(struct http *http, const struct http_request *request, struct http_reply *reply,
              struct error *err);

/* Fails on account of a reply's status, with the errno that suits it: 429, 502 and 503 are
 * EHOSTUNREACH, 408 and 504 are ETIMEDOUT, and the rest EIO. `reason` is the server's own, or NULL
 * to quote the start of the body. Either is marked as private. */
int http_fail_status(const struct http *http, const struct http_reply *reply, const char *reason,
                     struct error *err);

/* http_send(), and http_fail_status() for any status outside 200 to 299. */
int http_fetch(struct http *http, const struct http_request *request, struct http_reply *reply,
               struct error *err);

/* Fails with the server's origin and the sentence, from which any secret is removed. Use it for
 * whatever quotes a reply, since servers repeat what they were sent, and pass the server's words
 * through error_private() or error_quote(). */
int http_fail(const struct http *http, struct error *err, int code, const char *format, ...)
    PRINTF_LIKE(4);

/* `text` as one segment of a path. */
char *http_escape(struct arena *arena, const char *text);

/* Appends name=value to a form or query that is being written to memory. */
void http_field(struct out *form, const char *name, const char *value);
