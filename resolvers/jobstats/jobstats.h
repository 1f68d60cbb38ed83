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
    const char *user; /* a name, or a uid that has none; NULL if unknown */
    struct names lustre_ids;
    struct job_load load;
};

struct jobstats_ranking {
    VEC(struct jobstats_entry) entries; /* by bytes, then metadata operations, heaviest first */
    struct job_load total;

    /* What the figures lack, such as "no samples of OST0004 after ...", or NULL if they are whole.
     * It names no user, job or path. */
    const char *notes;

    /* Figures from a kind of server that was not sampled are MISSING, here and in the entries. */
};

/* Whether jobstats_rank_nearest() may find samples. Cheap enough for a listing. */
int jobstats_exists(struct request *req, const char *fs, struct window window, struct error *err);

/* 1 with everyone who used `fs` in `window`; 0 if there are no samples. */
int jobstats_rank(struct request *req, const char *fs, struct window window,
                  struct jobstats_ranking *ranking, struct error *err);

/* The same, for showing to a person. A short window without a sample gets the interval that it lies
 * in, or else the newest one, and the notes say so. Such answers do not add up. */
int jobstats_rank_nearest(struct request *req, const char *fs, struct window window,
                          struct jobstats_ranking *ranking, struct error *err);

/* Gives `gaps` the times of the samples around its window, without reading their entries. */
int jobstats_find_gaps(struct request *req, const char *fs, struct gap_finder *gaps,
                       struct error *err);

/* From one sample to the next. */
struct jobstats_step {
    int64_t start_s; /* MISSING for the first sample there is */
    int64_t end_s;
    struct job_load own;
    struct job_load others;
};

/* A job's use of one file system, over the steps that overlap its run. */
struct jobstats_usage {
    const char *fs;
    VEC(struct jobstats_step) steps;
    struct job_load own;
    struct job_load others;
    double others_pct; /* their share of the bytes, or NAN if none moved */
    const char *notes; /* as in a ranking */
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
