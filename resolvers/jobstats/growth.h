/* growth.h: the reduced form of job_stats. For each of a run of samples, it has what every id did
 * on every target since that target's last reading. That is a few bytes for an entry that did
 * something, and nothing for one that did not.
 *
 * The readings come in order of time, and each has the total of its ids. Before them is a list of
 * the ids, each with the readings that have it. So the other ids' rows are passed over unread. */
#pragma once

#include "common/input.h"
#include "resolvers/jobstats/deltas.h"

/* A target as one number: its target_rank(), and this bit if the log does not name it. Its index is
 * then its position in the sample, from 1. */
#define TARGET_UNNAMED (UINT32_C(1) << 17)

/* For an unnamed target, the caller adds the position. */
uint32_t target_number(const struct job_stats_target *reading);

struct target target_of_number(uint32_t number);

struct growth_reading {
    uint32_t target;
    bool is_cut; /* as in struct job_stats_target */
    struct target_delta delta;
};

/* The lines of one sample that could not be parsed. */
struct bad_lines {
    size_t count;
    struct rejected_line first;
};

/* A zeroed writer is empty. */
struct growth_writer {
    struct arena arena;
    struct map positions;
    VEC(struct written_id) ids;
    struct out body, rows;
    size_t readings, samples;
};

void growth_writer_free(struct growth_writer *writer);

void growth_add_reading(struct growth_writer *writer, const struct growth_reading *reading);
void growth_end_sample(struct growth_writer *writer, const struct bad_lines *bad);

/* Writes what has been added so far. More may be added afterwards. */
void growth_write(struct growth_writer *writer, struct out *out);

/* Fills an empty writer with what another wrote. */
void growth_writer_load(struct growth_writer *writer, struct slice bytes);

typedef bool growth_id_fn(void *context, const char *id);

struct growth_reader {
    struct arena *arena;
    VEC(const char *) ids; /* NULL for those that are not wanted */
    bool *has_wanted;      /* for each reading */
    size_t readings, next_reading;
    struct slice body;
    struct growth_reading current;
};

/* Only the ids that `wants` accepts get rows, or all if it is NULL. `bytes` must outlast it. */
struct growth_reader growth_open(struct arena *arena, struct slice bytes, growth_id_fn *wants,
                                 void *context);

/* The next reading of the current sample, which was taken at `at_s`. It lasts until the next call,
 * and is NULL at the sample's end. */
struct growth_reading *growth_next_reading(struct growth_reader *reader, int64_t at_s);

/* Passes over what is left of the current sample, and gives its bad lines. */
void growth_next_sample(struct growth_reader *reader, struct bad_lines *bad);
