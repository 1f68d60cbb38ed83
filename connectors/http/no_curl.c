/* Takes the place of curl.c in a build without libcurl. */
#include "connectors/http/transport.h"

struct transport *transport_open(UNUSED struct arena *arena, UNUSED const char *ca_file,
                                 UNUSED bool skips_proxy, struct error *err)
{
    error_set(err, EIO, "this build has no curl, so it cannot reach an HTTP server");
    return NULL;
}

int transport_send(UNUSED struct transport *transport, UNUSED struct arena *arena,
                   UNUSED const struct transport_request *sent,
                   UNUSED struct transport_response *response, UNUSED struct error *err)
{
    abort(); /* there is no transport to call this with */
}
