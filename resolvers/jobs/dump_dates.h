/* dump_dates.h: which dumps a question consults.
 *
 * A dump's name says only roughly what it holds. It may be named for the first day of a week or for
 * the day on which it was made, and a job may appear only in the dump of the day on which it ended.
 * So the dumps beyond those named for the time in question are consulted too, for as long as they
 * turn out to reach into that time. Each system's dumps are followed separately. */
#pragma once

#include "resolvers/jobs/dump_index.h"

/* A job that is in no dump while it runs is looked for in the dumps of this many more days. */
#define DUMP_LONGEST_RUN_DAYS 31

/* Sets `*from_s` to the start of the dates that tell of anything after `at_s`, which may be
 * MISSING. */
int dump_dates_from(struct dump_index *dumps, int64_t at_s, int64_t *from_s, struct error *err);

/* Sets `*to_s` to the end of the dates that tell of runs that started before `at_s`, which may be
 * INT64_MAX. */
int dump_dates_to(struct dump_index *dumps, int64_t at_s, int64_t *to_s, struct error *err);

/* What to look for in the outlines: any value of that kind from `low` to `high`. */
struct dump_item {
    enum dump_kind kind;
    struct param low, high;
    bool is_common; /* most dumps have it, so it is quicker to try each than to list its values */
};

/* Goes back through the dumps in `dates` whose own dates end by `*from_s`, reading their outlines.
 * At the first that has `item`, it returns 1 and moves `*from_s` into that dump's dates. Starting
 * from INT64_MAX includes the dumps without a date, which come first. */
int dump_search_back(struct dump_index *dumps, const struct dump_item *item, struct window dates,
                     int64_t *from_s, struct error *err);

/* The same for the next older dump that has any job. */
int dump_step_back(struct dump_index *dumps, int64_t *from_s, struct error *err);
