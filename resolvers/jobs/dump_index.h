/* dump_index.h: an index of a scheduler's saved records, which reads a dump only when a question
 * needs it.
 *
 * A question names the dumps that it consults by their `dates`: those whose names stand for some
 * time in that window, and all that have no date. It has them read, and then queries only those. So
 * its answer never depends on what earlier questions left in the index.
 *
 *   files     a row for each dump that a listing found. `dump` is what was last read from it.
 *   dumps     a row for each reading. `problem` says why it failed, and the lines of `note` what it
 *             lacks. Its runs lie from `first_s` to `last_s`. `last_end_s` is the latest end that
 *             it gives, and `newest_s` the latest time of any kind.
 *   contents  the outline of a dump: the days, users and blocks of job numbers that it has.
 *   runs      a row for each run, with its record and those of its steps packed, but only for the
 *             dumps with `has_runs`. `until_s` is its end, or INT64_MAX if it is taken to have run
 *             until the dump's `open_until_s`. `owner` is its user, or else its uid. A row with no
 *             `moment_s` stands for a run that is absent or could not be read. */
#pragma once

#include "resolvers/files/template.h"
#include "resolvers/jobs/store.h"

/* All that differs between one scheduler's dumps and another's. */
struct dump_format {
    const struct source *source;
    size_t templates_offset; /* of the `struct templates` in the source's settings */

    /* Returns 1 if more lines may be read without those before them, and otherwise 0. It then
     * leaves in `state` what it will need for that, such as a header. `state` is empty if `in` is
     * at the start of the file. */
    int (*read)(struct input *in, struct job_sink sink, struct out *state, struct error *err);

    /* Only for a log in which a record tells of one event, such as a run's start. It replaces all
     * the records that have one number with their runs. `known_s` is the latest time in the log, or
     * MISSING. A record or run that is still going has an `end_s` by which it must have ended. */
    void (*join)(struct arena *arena, struct job_records *records, int64_t known_s,
                 struct notes *notes);
};

struct dump_index {
    struct request *req;
    const struct dump_format *format;
    struct index *index;

    int64_t probe;         /* a hash of the folders that new dumps go into */
    int64_t listed_from_s; /* `files` is current for the dates from then on */
    struct map checked;    /* the paths that this request has compared with the index, */
    struct map read;       /* and those that it has read */
    int64_t log_known_s;   /* for `join`; 0 until it is needed */
};

/* For queries. IN_DATES takes the parameters 1 and 2 from DATES(). A file without a date has one
 * from -1 to INT64_MAX. */
#define IN_DATES " dated_end_s > ?1 AND dated_s < ?2 "
#define DATES(dates) param_int(MAX((dates).start_s, -1)), param_int(MAX((dates).end_s, 0))
#define OLDEST_DUMP_FIRST " ORDER BY dated_s, mtime_s, path"

#define DUMP_UNTRUSTED 0 /* a stamp or probe that matches nothing */
#define DUMP_RETRY_S 600 /* for a dump that could not be read, though it has not changed */

/* The values of `contents.kind`. */
enum dump_kind {
    DUMP_DAY,
    DUMP_FAILED_DAY, /* in the name of a dump that cannot say what ran on it */
    DUMP_USER,
    DUMP_BLOCK, /* see dump_block() */
};

static inline int64_t dump_block(int64_t number)
{
    return number / 256;
}

const struct templates *dump_templates(const struct dump_format *format,
                                       const struct config *config);

/* Opens the index, once in each request, and marks the answer live. It examines the newest dump and
 * the folders that new dumps go into. Other dumps are examined once in `live_ttl`. */
struct dump_index *dump_index_open(struct request *req, const struct dump_format *format,
                                   struct error *err);

/* Makes `files` current for the dates from `from_s` on. */
int dump_index_list(struct dump_index *dumps, int64_t from_s, struct error *err);

/* The same for the dates that are listed already, however recently that was done. */
int dump_index_list_again(struct dump_index *dumps, struct error *err);

/* Makes the answer depend on a dump. 1 if that shows that it has changed since it was read. */
int dump_index_check(struct dump_index *dumps, const char *path, struct error *err);

/* Brings the outlines of the dumps in `dates` up to date. */
int dump_index_outline(struct dump_index *dumps, struct window dates, struct error *err);

/* The same, and gets the runs of all of those dumps, of those that have some in `window`, or of
 * those that may have that job. */
int dump_index_read_all(struct dump_index *dumps, struct window dates, struct error *err);
int dump_index_read_window(struct dump_index *dumps, struct window dates, struct window window,
                           struct error *err);
int dump_index_read_job(struct dump_index *dumps, struct window dates, int64_t number,
                        struct error *err);

/* What `dumps.stamp` holds for a file in that state. */
int64_t dump_stamp(const struct stat *st);
