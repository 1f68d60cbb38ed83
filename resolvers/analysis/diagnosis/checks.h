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
    bool is_unpriced;   /* nothing shows how much the job lost, so the cost is only a bound */
    double least_s;     /* a cost below which this finding would be chance */
    const char *reason; /* for the outcomes that need one, as a clause */
};

enum outcome {
    CHECK_PASSED,    /* it is absent */
    CHECK_FOUND,     /* `finding` has a title, cost, evidence and remedy. It may yet be cheap */
    CHECK_CHEAP,     /* it is there, as the finding's evidence says, and cost nothing */
    CHECK_EXPLAINED, /* it is there, but follows from something else */
    CHECK_SKIPPED,   /* there is no data to tell by */
    CHECK_NOT_APPLICABLE, /* such as striping on a file system that has none */
};

struct check {
    const char *code;
    enum outcome (*make)(struct check_run *run);
};

/* Each ends with { 0 }. */
extern const struct check ost_checks[]; /* of the system, which the logs alone can show */
extern const struct check system_checks[];
extern const struct check other_storage_checks[]; /* of `fs`, if it is not Lustre */
extern const struct check mdt_checks[];           /* only if some MDT was slow */
extern const struct check request_checks[];       /* of `fs` */
extern const struct check program_checks[];       /* of `fs`, after those */
extern const struct check server_total_checks[];  /* of `totals` */

#define phrase(run, ...) arena_printf((run)->arena, __VA_ARGS__)

void check_run_figure(struct check_run *run, const char *key, double value);
void check_run_name(struct check_run *run, const char *key, const char *text);

void check_run_files(struct check_run *run, const struct costly_files *files);

/* Gives the finding the cost and the files of that issue of `fs`. */
const struct io_issue *check_run_charge(struct check_run *run, enum io_issue_id id);

/* For an issue that both reads and writes can have, the direction that cost more. */
struct worse_direction {
    const struct io_issue *issue;
    bool is_write;
    const char *noun;
    double calls; /* all of that direction */
};

/* Gives the finding the cost and the files of both directions. */
struct worse_direction check_run_charge_both(struct check_run *run, enum io_issue_id reads);

/* What an earlier check found under `code` on the same file system, or NULL. */
const struct finding *check_run_found(const struct check_run *run, const char *code);

/* The dearest finding so far about the size or order of the requests on this file system. */
const struct finding *check_run_request_cause(const struct check_run *run);

/* What a remedy names, for each `enum io_layer`. Pairs are of reading and writing. */
extern const struct layer_calls {
    const char *transfer[2], *sync;
    const char *takes_hints, *collective[2]; /* NULL below MPI-IO */
    const char *sets_chunks;                 /* or NULL */
} layer_calls[];

/* The share of the I/O time that the usual rate would have saved: 0 if the run was no slower than
 * usual, and NAN without earlier runs. */
double history_loss(const struct history *history);

/* False if either name is NULL. */
static inline bool is_same_name(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static inline enum outcome check_run_end(struct check_run *run, enum outcome outcome,
                                         const char *reason)
{
    run->reason = reason;
    return outcome;
}

static inline enum outcome check_run_skip(struct check_run *run, const char *reason)
{
    return check_run_end(run, CHECK_SKIPPED, reason);
}

static inline enum outcome check_run_follows(struct check_run *run, const struct finding *cause)
{
    return check_run_end(run, CHECK_EXPLAINED, phrase(run, "it is a part of %s", cause->code));
}

static inline const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static inline struct human human_whole(double count)
{
    return human_count(count < 9e18 ? llround(count) : MISSING);
}
