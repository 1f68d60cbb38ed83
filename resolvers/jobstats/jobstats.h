/* jobstats.h: who loaded a file system, as its servers counted it: Lustre's job_stats, from logs
 * of `lctl get_param` or, for a window that those lack, from an exporter's per-job metrics.
 *
 * The servers keep running totals. What a total grew by between two samples belongs to the window
 * that holds the last second before the later one, so windows that adjoin add up exactly.
 *
 * For a window's totals, call jobstats_rank() and read `total`. They are whole if `notes` is NULL.
 * Otherwise show the notes beside anything that is made from them. */
#pragma once

#include "resolvers/jobstats/job_load.h"
#include "resolvers/request/request.h"

struct gap_finder;
struct job;

/* One job, or one of Lustre's ids that names no job, such as dd.1000. */
struct jobstats_entry {
    const char *jobid; /* the job's id, or else Lustre's text */
    bool is_job;
    struct names lustre_ids;

    /* Each is NULL or MISSING if it is unknown. */
    const char *user; /* a name, or a uid that has none */
    const char *account;
    const char *program; /* the job's name, or the command in an id that names no job */
    int64_t node_count;

    struct job_load load;
    struct load_shares shares;
    const char *busiest_target;        /* by the measure of which it has the largest share */
    int64_t first_seen_s, last_seen_s; /* the samples that showed it doing something */
    int64_t active_since_s;            /* when the first of their intervals began, or MISSING */
};

struct jobstats_ranking {
    VEC(struct jobstats_entry) entries; /* by bytes, then metadata operations, heaviest first */
    size_t left_out;                    /* entries beyond the query's `most` */

    /* Figures from a kind of server that was not sampled are MISSING, here and in the entries. */
    struct job_load total;
    unsigned roles; /* a bit for each that was sampled */

    /* From the sample before the window to its last. It is empty if there is only one sample. */
    struct window sampled;

    /* What the figures lack, such as "no samples of OST0004 after ...", or NULL if they are whole.
     * It names no user, job or path. */
    const char *notes;
    bool has_rough_targets; /* see target_loads.h */
};

struct ranking_query {
    const char *fs;
    struct window window;
    const struct names *targets; /* such as OST0004; NULL for all */
    size_t most;                 /* if it is not 0, only so many entries, with the highest load */
    bool skips_targets;          /* leaves `busiest_target` NULL, which is cheaper */
};

/* 1 with those who used the file system in the window; 0 if there are no samples. The scheduler is
 * asked only about the jobs that get an entry. */
int jobstats_rank_some(struct request *req, const struct ranking_query *query,
                       struct jobstats_ranking *ranking, struct error *err);

/* The same for everyone, on all targets. */
int jobstats_rank(struct request *req, const char *fs, struct window window,
                  struct jobstats_ranking *ranking, struct error *err);

/* The same for everyone, on some targets. The total, and so the shares, are of those. */
int jobstats_rank_targets(struct request *req, const char *fs, struct window window,
                          const struct names *targets, struct jobstats_ranking *ranking,
                          struct error *err);

/* By `load_pct`, heaviest first. */
void jobstats_sort_by_load(struct jobstats_ranking *ranking);

/* Whether `window`, or what jobstats_nearest() makes of it, may have samples. Cheap enough for a
 * listing. */
int jobstats_exists(struct request *req, const char *fs, struct window window, struct error *err);

/* For showing a person something in place of a short window without a sample. Returns 1 if it has
 * replaced `window` by the interval that it lies in, or else by the newest one, with a `note` that
 * says so. Such answers do not add up. */
int jobstats_nearest(struct request *req, const char *fs, struct window *window, const char **note,
                     struct error *err);

/* Whether jobstats_newest() may find samples. Cheap enough for a listing. */
int jobstats_ever_exist(struct request *req, const char *fs, struct error *err);

struct newest_interval {
    struct window window; /* holds the last sample of each target that is still being sampled */
    bool has_stopped;     /* the next sample of every target is overdue */
};

/* 1 with the newest interval of the logs, however old, or of Prometheus's last two days. */
int jobstats_newest(struct request *req, const char *fs, struct newest_interval *newest,
                    struct error *err);

/* Gives `gaps` the times of the samples around its window, without reading their entries. */
int jobstats_find_gaps(struct request *req, const char *fs, struct gap_finder *gaps,
                       struct error *err);

/* From one sample to the next. */
struct jobstats_step {
    int64_t start_s; /* MISSING for the first sample there is */
    int64_t end_s;
    struct job_load own;
    struct job_load others;
    bool is_shared; /* `own` is unknown, as Lustre counted another task of the array with it */
};

/* A job's own load on one target. */
struct target_use {
    enum target_role role;
    uint16_t index;
    struct job_load load; /* nothing in it is MISSING */
};

/* A job's use of one file system, over the steps that overlap its run. */
struct jobstats_usage {
    const char *fs;
    VEC(struct jobstats_step) steps;
    struct job_load own;
    struct job_load others;
    double others_pct;              /* their share of the bytes, or NAN if none moved */
    const char *notes;              /* as in a ranking */
    VEC(struct target_use) targets; /* that it used, and that the source names */
};

struct jobstats_usages {
    struct jobstats_usage *items;
    size_t count, capacity;
    struct names notes; /* of every file system, since the job may have used one unseen */
};

/* Whether any file system has samples from the job's run. Cheap enough for a listing. */
int jobstats_cover_job(struct request *req, const struct job *job, struct error *err);

/* Gives each file system whose servers saw the job, heaviest first. Returns 1, or 0 if none has
 * samples from its run. A job's Darshan log is not needed. */
int jobstats_of_job(struct request *req, const struct job *job, struct jobstats_usages *usages,
                    struct error *err);
