/* episodes.h: tells apart the separate times at which one check was at fault.
 *
 * Each subject is followed alone. Its episode ends with two good samples in a row, or with a long
 * time without any. Memory grows with the number of episodes. */
#pragma once

#include "common/map.h"
#include "resolvers/analysis/health/checks.h"

/* A time during which one subject was at fault. */
struct fault {
    struct window during;
    struct health_observation worst; /* its subject is "" for the whole file system */
    size_t good_samples;             /* since it was last at fault */
};
struct faults VEC_OF(struct fault);

/* Set the first three members, and leave the rest zero. */
struct fault_log {
    struct arena *arena;
    enum health_check_id id;
    int64_t longest_gap_s; /* that a fault is taken to last through */

    struct faults ended;
    struct faults latest; /* one for each subject */
    struct map subjects;
    int64_t last_s; /* from fault_log_begin_sample() */
};

/* For a check that has two sources. When time goes back, the second has begun, and it neither ends
 * nor extends the faults that the first showed. */
void fault_log_begin_sample(struct fault_log *log, int64_t at_s);

/* Notes a figure that is past its threshold. Figures come oldest first. */
void fault_log_add(struct fault_log *log, struct health_observation seen);

/* Notes that `subject` was well in one sample. */
void fault_log_pass(struct fault_log *log, const char *subject);

/* The same for every subject that was not at fault at `at_s`. */
void fault_log_pass_others(struct fault_log *log, int64_t at_s);

/* Every fault, by subject and then by time. */
struct faults fault_log_list(const struct fault_log *log);

/* Appends an episode for each set of faults that start and end together. `end_s` is that of the
 * window that was observed. */
void fault_log_episodes(const struct fault_log *log, const struct health_limits *limits,
                        enum storage_kind kind, int64_t end_s, struct health_episodes *episodes);
