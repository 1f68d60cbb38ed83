/* consumers.h: the I/O of each user, account and program on all file systems together, in one form
 * for both sources. Results live in the request's arena. */
#pragma once

#include "resolvers/site/scoreboard.h"

enum consumer_kind {
    CONSUMER_USERS,
    CONSUMER_ACCOUNTS,
    CONSUMER_PROGRAMS, /* job_stats know only the job's name */
    CONSUMER_KINDS,
};

/* A figure that the source lacks is MISSING or NAN. */
struct consumer {
    const char *name; /* or SCORE_UNKNOWN */
    int64_t read_bytes, write_bytes, metadata_ops;
    double bytes_pct; /* of everyone's */
};
struct consumer_list VEC_OF(struct consumer);

struct consumers {
    struct consumer_list by[CONSUMER_KINDS]; /* the most bytes first */
    struct names filesystems;                /* whose job_stats are counted */
    const char *notes;                       /* what the figures lack, or NULL */
};

/* Whether any file system may have job_stats in `window`. Cheap enough for a listing. */
int consumers_have_jobstats(struct request *req, struct window window, struct error *err);

/* ENOENT if none has. */
int consumers_by_jobstats(struct request *req, struct window window, struct consumers *consumers,
                          struct error *err);

struct consumers consumers_by_darshan(struct arena *arena, const struct scoreboard *board);
