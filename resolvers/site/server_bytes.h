/* server_bytes.h: all that each file system's servers read and wrote in a window, whoever asked. */
#pragma once

#include "resolvers/request/request.h"

struct server_bytes {
    const char *fs;
    double bytes;        /* read and written; NAN if they are unknown */
    const char *source;  /* "time series" or "job_stats" */
    double missing_pct;  /* of that source's samples, in whole percent */
    const char *unknown; /* why the bytes are NAN, as a clause without commas; else NULL */
};
struct server_bytes_list VEC_OF(struct server_bytes);

/* An entry for each file system that has a time series or job_stats in the window, by name. A
 * source that fails costs only its own figure. Days are kept in the cache. */
const struct server_bytes_list *server_bytes_load(struct request *req, struct window window);
