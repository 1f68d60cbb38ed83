/* job.h: jobs, from whichever provider knows them.
 *
 * The providers are the schedulers' records, saved or live, in the order of job_providers(), and
 * then the headers of Darshan logs. One that fails is passed over with a note if a later one has
 * the answer; otherwise its failure is the answer, never ENOENT.
 * Everything returned lives in the request's arena. */
#pragma once

#include "connectors/job_record.h"
#include "resolvers/request/request.h"

#define JOBS_LISTED 1000
#define JOBS_MAX_RUNS 3000000 /* in one window; more is EFBIG */

/* A plain job, one task or component, or a whole array or heterogeneous job. */
struct job {
    const char *id;       /* without any @; a task found by its raw id is called 12_3 here */
    const char *provider; /* the name of a job_provider, or darshan */

    /* Each is NULL or MISSING if the provider does not say; see also job_identify(). */
    const char *system;
    const char *name;
    const char *user;
    const char *account;
    const char *partition;
    const char *state;
    const char *exit_code;
    int64_t uid;
    int64_t submit_s;
    int64_t start_s;   /* the earliest over all its runs and steps; MISSING if it never started */
    int64_t end_s;     /* the latest; MISSING while any part is pending or running */
    int64_t runtime_s; /* how long some part of it was running */
    int64_t node_count;
    int64_t cpu_count;

    bool is_doubted; /* only Darshan has it, and a scheduler is down or disagrees */

    struct names raw_ids;              /* what Darshan and Lustre know it by */
    struct job_records runs;           /* a record for each task, component and requeued run */
    struct job_records steps;          /* of all those runs */
    const struct job_record *main_run; /* the one that gives `state`, or NULL */

    const struct job *array; /* from which job_lookup_on_day() took this task, or NULL */
};

/* Reads an id in the form of job_id.h, or in any spelling of a scheduler that `config` has. With a
 * NULL `config` every scheduler's spellings count. It touches no source. */
bool jobs_parse_id(const struct config *config, struct arena *arena, struct slice text,
                   struct job_id *id);

/* The job called `id`: such an id, then optionally @system, @date or both. Of several jobs, the
 * newest. ENOENT if every provider answered and none knows it. Asking again is free. */
const struct job *job_find(struct request *req, const char *id, struct error *err);

/* For `exists` functions: 1 with the job, 0 if there is none, -1 if that is not known. */
int job_lookup(struct request *req, const char *id, const struct job **job, struct error *err);

/* The same for `id` on that day, for a question that may ask about many tasks of an array. Where
 * tasks share a number, each costs as much to find as all of them, so the array is found once. */
int job_lookup_on_day(struct request *req, const char *id, int32_t day, const struct job **job,
                      struct error *err);

/* Whether it has finished, even if its records do not say when. */
bool job_has_finished(const struct job *job);

/* From its start to its end, or to now if it is still going; at least a second long. False if it
 * has not started, or if its records lack either time. */
bool job_window(struct request *req, const struct job *job, struct window *window);

/* Whose job it is, and what it is called. */
struct job_identity {
    const char *user; /* or NULL */
    int64_t uid;      /* or MISSING */
    const char *name; /* or NULL */
};

/* What the provider says, with the gaps filled from the user database and the job's logs. */
struct job_identity job_identify(struct request *req, const struct job *job);

/* The uid alone, which is cheaper. */
int64_t job_owner(struct request *req, const struct job *job);

/* Who may read it on a shared mount: the same, but MISSING where that rests on a log that anyone
 * could have written, and the scheduler has, or may have, a job of that id at that time. */
int64_t job_proven_owner(struct request *req, const struct job *job);

/* The job's Darshan logs, oldest first and perhaps none: those filed under one of its raw ids that
 * fit its window and its owner or, where ids cannot tell, those that log_match.h gives it. Asking
 * again is free. The type is catalog.h's. */
const struct catalog_logs *job_logs(struct request *req, const struct job *job, struct error *err);

/* Likewise, those that it lacks because another job or task fits them as well. */
const struct catalog_logs *job_ambiguous_logs(struct request *req, const struct job *job,
                                              struct error *err);

/* A sentence for the job's files if it has any of those, and otherwise NULL. */
const char *job_ambiguity_note(struct request *req, const struct job *job);

/* That sentence for `count` logs. It ends by referring the reader to `see`. */
const char *logs_ambiguity_note(struct arena *arena, int64_t count, const char *see);

/* 1 with the distinct nodes of all its runs and steps, which are none if it never started; 0 if no
 * provider knows them. With `nodes` NULL it only answers the question, which is cheaper. */
int job_nodes(struct request *req, const struct job *job, struct names *nodes, struct error *err);

/* Whether a run or step has ended, even if its source does not say when. */
bool job_record_is_over(const struct job_record *record);

/* Many jobs. */

/* Whether the site has any provider besides Darshan. */
bool jobs_have_scheduler(struct request *req);

/* Whether it has one whose runs Darshan's ids do not always tell apart. */
bool jobs_are_matched_by_time(struct request *req);

/* Fills the empty `runs` with a record for each run (so, for each task of an array) that was
 * running at some time in `window`, by start and then by id. `raw_id` is set, if only to `id`, and
 * a run without an end has no `elapsed_s`. Jobs that only Darshan knows of are not among them. For
 * long windows, use stream.h. */
int jobs_overlapping(struct request *req, struct window window, struct job_records *runs,
                     struct error *err);

/* The runs that a log or one of Lustre's ids could be mistaken for: those in `window` that have
 * the user, the uid, or the low 32 bits of the number. Each of the three may be NULL or MISSING. */
struct job_criteria {
    struct window window;
    const char *user;
    int64_t uid, number;
};

/* Gives those, in the same way. */
int jobs_matching(struct request *req, const struct job_criteria *criteria,
                  struct job_records *runs, struct error *err);

/* Appends the days on which such runs are known to have run, and sorts them. A provider that is
 * down only leaves a note. */
int jobs_days(struct request *req, struct days *days, struct error *err);

/* Appends the days on which `user` started such runs, as far as those reach into the last `count`
 * of jobs_days(). */
int jobs_user_days(struct request *req, const char *user, int32_t count, struct days *days,
                   struct error *err);

/* Appends the users that such runs are known to have had, and sorts them; likewise. */
int jobs_users(struct request *req, struct names *users, struct error *err);

/* Whether `user` is one of those. */
bool jobs_have_user(struct request *req, const char *user);

/* Whether it can be seen cheaply that some run overlaps `window`. False proves nothing. */
bool jobs_surely_ran(struct request *req, struct window window);

/* Appends the ids of the newest JOBS_LISTED jobs, Darshan's included, newest first. An array or a
 * heterogeneous job counts as one. */
int jobs_newest(struct request *req, struct names *ids, struct error *err);

/* What else the machine was doing. The job asked about is counted too. */
struct concurrency {
    const char *provider;
    int64_t jobs;
    int64_t nodes;     /* summed over jobs, so it can exceed the machine; MISSING if one lacks it */
    double node_hours; /* within the window; NAN likewise */
};

/* 1 with the jobs of `system` (NULL for the site's own) that ran in `window`, by the provider that
 * knows of the most; 0 if none knows of any. */
int jobs_concurrent(struct request *req, const char *system, struct window window,
                    struct concurrency *concurrency, struct error *err);
