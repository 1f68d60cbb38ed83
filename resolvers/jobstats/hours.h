/* hours.h: keeps the reduced form of a file system's job_stats in the cache, an hour at a time.
 *
 * An hour is made by replaying its blocks, after the lead-in that makes their deltas the same as in
 * any longer replay. It is kept with a digest of all those blocks, and so is made again when a log
 * changes or comes late.
 *
 * The newest hour changes with each sample. So the state of its replay is kept too, at its end and
 * before its last round of samples, and the next replay goes on from one of those. */
#pragma once

#include "resolvers/jobstats/growth.h"
#include "resolvers/jobstats/log_samples.h"

/* Set `samples`, and leave the rest zero. */
struct hours {
    const struct log_samples *samples;

    /* The replay so far, which goes on from one hour to the next. */
    struct delta_tracker tracker;
    bool *is_replayed; /* for each block; NULL until one has to be read */
    size_t next;       /* the position after the last of those */
    struct growth_writer writer;
};

/* Frees the replay. Another is begun if it is needed. */
void hours_forget(struct hours *hours);
#define AUTO_HOURS CLEANUP(hours_forget)

struct hour {
    struct block_run blocks;
    struct slice growth; /* for growth_open(), with a sample for each block */
};

/* Gives, in `arena`, the hour that holds the wanted block at `position`. Ask in order of time. */
int hours_load(struct hours *hours, size_t position, struct arena *arena, struct hour *hour,
               struct error *err);
