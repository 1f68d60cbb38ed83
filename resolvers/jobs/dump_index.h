/* dump_index.h: an index of a scheduler's saved records, so that finding a job reads no dump.
 *
 *   dumps   a row for each file. `path` is NULL while it is being read, `problem` says why it could
 *           not be, and the lines of `note` what it lacks. Its runs lie from `first_s` to `last_s`,
 *           and `last_end_s` is the latest end that it gives.
 *   runs    a row for each run, with its record and those of its steps packed. `until_s` is its
 *           end, or else the last time at which the dump suggests that it was running. A row
 *           with no `moment_s` stands for a run that is absent or could not be read.
 *   days, users   what each dump has runs of. */
#pragma once

#include "resolvers/files/template.h"
#include "resolvers/jobs/store.h"

/* All that differs between one scheduler's dumps and another's. */
struct dump_format {
    const struct source *source;
    size_t templates_offset; /* of the `struct templates` in the source's settings */
    int (*read)(struct input *in, struct job_sink sink, struct error *err);
};

struct dump_index {
    struct request *req;
    const struct dump_format *format;
    struct index *index;
};

const struct templates *dump_templates(const struct dump_format *format,
                                       const struct config *config);

/* Opens the index and calls dump_index_refresh(), once in each request. */
int dump_index_open(struct request *req, const struct dump_format *format, struct dump_index *dumps,
                    struct error *err);

/* Brings the index up to date if there is any sign that it is not. The newest dump and the folders
 * that new dumps go into are examined each time. The other dumps are examined twice in `live_ttl`,
 * or now if `is_forced`. */
int dump_index_refresh(const struct dump_index *dumps, bool is_forced, struct error *err);

/* What `dumps.stamp` holds for a file in that state. */
int64_t dump_stamp(const struct stat *st);
