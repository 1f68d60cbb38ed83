/* url.h: the parts of an http:// or https:// URL. libcurl can split one only from version 7.62. */
#pragma once

#include "common/slice.h"

struct url {
    const char *origin; /* "https://host:port", always with the port */
    const char *host;
    const char *user, *password; /* decoded, or NULL */
    const char *path;            /* as written, and perhaps empty */
    const char *query;           /* as written, without the question mark, or NULL */
};

/* False if `text` is no such URL. */
bool url_parse(struct arena *arena, const char *text, struct url *url);

/* `text` with each %XX replaced by its byte. */
char *url_decode(struct arena *arena, struct slice text);
