/* checks.h: the tables of checks, and what they have in common. Only this folder includes it. */
#pragma once

#include "common/number.h"
#include "common/out.h"
#include "resolvers/analysis/diagnosis/input.h"

#include <math.h>

#define MANY_CALLS 1000 /* fewer calls than this are not worth a finding */

/* One check being made. */
struct check_run {
    struct arena *arena;
    const struct diagnosis_input *input;
    struct diagnosis *diagnosis; /* with the findings so far; the system's come first */

    /* The file system to check. If anything is known of its use, one of the first two is set. */
    const struct fs_profile *fs;
    const struct server_totals *totals;
    const char *filesystem; /* as plain text, or NULL */

    struct finding finding;
    bool is_unproven; /* nothing shows that the job suffered, so any cost is an upper bound */
    const char *skip_reason; /* why the check cannot be made, as a clause */
};

enum outcome {
    CHECK_PASSED,
    CHECK_FOUND, /* `finding` has a title, cost, evidence and remedy; a cheap one is dropped */
    CHECK_SKIPPED,
    CHECK_NOT_APPLICABLE, /* such as striping on a file system that has none */
};

struct check {
    const char *code;
    enum outcome (*make)(struct check_run *run);
};

/* Each ends with { 0 }. */
extern const struct check system_checks[];
extern const struct check program_checks[];      /* of `fs` */
extern const struct check server_total_checks[]; /* of `totals` */

#define phrase(run, ...) arena_printf((run)->arena, __VA_ARGS__)

void check_run_figure(struct check_run *run, const char *key, double value);
void check_run_name(struct check_run *run, const char *key, const char *text);

/* Whether an earlier check found `code` on the same file system. */
bool check_run_has_found(const struct check_run *run, const char *code);

/* The share of the I/O time that the usual rate would have saved: 0 if the run was no slower than
 * usual, and NAN without earlier runs. */
double history_loss(const struct history *history);

/* False if either name is NULL. */
static inline bool is_same_name(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static inline enum outcome check_run_skip(struct check_run *run, const char *skip_reason)
{
    run->skip_reason = skip_reason;
    return CHECK_SKIPPED;
}

static inline struct human human_whole(double count)
{
    return human_count(count < 9e18 ? llround(count) : MISSING);
}

/* An estimate is too rough for fractions of a second to mean anything. */
static inline struct human human_roughly(double seconds)
{
    return human_duration(seconds >= 10 ? round(seconds) : seconds);
}
