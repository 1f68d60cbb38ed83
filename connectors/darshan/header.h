/* header.h: the two steps of opening a log. Only the reader itself includes this. */
#pragma once

#include "connectors/darshan/region.h"

/* What differs between the log formats. */
struct darshan_format {
    const char *name;
    bool is_wide;   /* 64 slots, and times with nanoseconds */
    uint32_t lacks; /* the modules that have no slot; the others follow each other from slot 1 */
    bool garbles_patterns;
    int last_release; /* that can have written it, where a later one has a fault; else 0 */
};

/* Fills in what the header says, and finds the job region. */
const struct darshan_format *darshan_read_header(struct arena *arena, struct darshan_log *log,
                                                 struct darshan_extent *job, struct error *err);

/* Fills in the facts of the run and the mounts. */
int darshan_read_run(struct arena *arena, struct darshan_log *log,
                     const struct darshan_format *format, struct darshan_extent job,
                     struct error *err);
