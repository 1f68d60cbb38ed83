/* transport.h: what http.c needs of an HTTP library, which is one request and its response.
 *
 * A sentence made here does not name the server, and may hold a secret: pass it to http_fail(). */
#pragma once

#include "connectors/http.h"

struct transport;

struct transport_request {
    struct http_request request; /* with its timeout and limit filled in */
    const char *url;
    const struct names *headers; /* whole lines */
    int64_t deadline_ms;         /* on the steady clock */
};

struct transport_response {
    struct http_reply reply;
    const char *location;  /* the whole URL that it redirects to, or NULL */
    int64_t retry_after_s; /* 0 if the server does not ask for a wait */
};

/* The transport lasts as long as `arena`. `ca_file` may be NULL. */
struct transport *transport_open(struct arena *arena, const char *ca_file, bool skips_proxy,
                                 struct error *err);

/* Follows no redirect. The response is allocated in `arena`. */
int transport_send(struct transport *transport, struct arena *arena,
                   const struct transport_request *sent, struct transport_response *response,
                   struct error *err);
