/* filename.h: what the name of a Darshan log says. Users may call a log anything, so this
 * is for what the header lacks (the user's name) and for logs whose header cannot be read. */
#pragma once

#include "common/slice.h"

#define DARSHAN_SUFFIX ".darshan"
#define DARSHAN_PARTIAL_SUFFIX ".darshan_partial"

struct darshan_filename {
    int64_t jobid; /* or MISSING */

    /* The rest is set only for a name just as Darshan makes them, which no other log has. */
    bool is_standard;
    bool id_is_pid; /* outside a job, Darshan takes the process id for the job's */
    struct slice user, app;
    int month, day; /* of the program's start, */
    int second;     /* and how far into that day it was */
};

/* `app` is the program's base name if that is known, or NULL. Both it and the user's name may hold
 * underscores; without it the user is taken to end at the first. */
struct darshan_filename darshan_filename_parse(struct slice name, const char *app);
