/* checks.h: the tables of checks, and what they have in common. Only this folder includes it. */
#pragma once

#include "common/number.h"
#include "common/out.h"
#include "resolvers/analysis/diagnosis/input.h"

#include <math.h>

#define MANY_CALLS 1000 /* fewer are no habit */

/* One check being made. */
struct check_run {
    struct arena *arena;
    const struct diagnosis_input *input;
    struct diagnosis *diagnosis; /* with the findings so far; the system's come first */

    /* The file system in question: one of the first two is set, if anything is known of its use. */
    const struct fs_profile *habits;
    const struct server_totals *account;
    const char *filesystem; /* as plain text, or NULL */

    struct finding finding;
    bool is_unproven; /* nothing shows that the job suffered, so any cost is an upper bound */
    const char *skip_reason; /* why the check cannot be made, as a clause */
};

enum outcome {
    CHECK_PASSED,
    CHECK_FOUND, /* `finding` has a title, cost, evidence and remedy; a cheap one is dropped */
    CHECK_IMPOSSIBLE,
    CHECK_POINTLESS, /* such as striping on a file system that has none */
};

struct check {
    const char *code;
    enum outcome (*make)(struct check_run *trial);
};

/* Each ends with { 0 }. */
extern const struct check system_checks[];
extern const struct check program_checks[]; /* of `habits` */
extern const struct check account_checks[]; /* of `account` */

#define say(trial, ...) arena_printf((trial)->arena, __VA_ARGS__)

void check_run_figure(struct check_run *trial, const char *key, double value);
void check_run_name(struct check_run *trial, const char *key, const char *text);

/* Whether an earlier check found `code` on the same file system. */
bool check_run_has_found(const struct check_run *trial, const char *code);

/* The share of the I/O time that the usual rate would have saved: 0 if the run was no slower than
 * usual, and NAN if nobody knows. */
double history_loss(const struct history *history);

/* False if either name is NULL. */
static inline bool is_same_name(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static inline enum outcome check_run_impossible(struct check_run *trial, const char *skip_reason)
{
    trial->skip_reason = skip_reason;
    return CHECK_IMPOSSIBLE;
}

static inline struct human human_tally(double count)
{
    return human_count(count < 9e18 ? llround(count) : MISSING);
}

/* An estimate has no business with fractions of a second. */
static inline struct human human_roughly(double seconds)
{
    return human_duration(seconds >= 10 ? round(seconds) : seconds);
}
