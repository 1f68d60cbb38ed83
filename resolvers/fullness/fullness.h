/* fullness.h: how full a file system's targets are, from `lfs df`, `mmdf`, `ceph df`, `df` or
 * the time series. */
#pragma once

#include "common/target.h"
#include "resolvers/files/sample_logs.h"

enum fullness_measure {
    FULLNESS_BYTES,
    FULLNESS_INODES,
    FULLNESS_POOLS, /* the bytes of each pool; see pools.h */
    FULLNESS_DISKS, /* the bytes of each target that is not Lustre's, such as GPFS's NSDs */
};

/* What a sample's targets are, and so what to call them. */
enum fullness_parts {
    PARTS_LUSTRE,  /* OSTs and MDTs */
    PARTS_TARGETS, /* the targets of another kind of storage, or its pools or disks */
    PARTS_WHOLE,   /* one data target, which stands for the whole file system */
};

/* The index of a target that is named in some other way than Lustre's are. */
#define FULLNESS_NO_INDEX UINT16_MAX

/* In bytes or inodes. The figures of a target that gave none are MISSING. */
struct fullness_target {
    struct target id;
    unsigned state; /* a set of TARGET_DEGRADED and the like */
    int64_t total;
    int64_t used;
    int64_t avail;    /* not every time series has it for bytes */
    const char *pool; /* of a disk, or NULL; a copy of the sample does not have it */
};

/* A target with FULLNESS_NO_INDEX. A name that is too long ends in a hash of the whole, so that it
 * stays apart from the others. */
struct target fullness_target_named(enum target_role role, const char *name);

/* The order of a sample's targets. */
int fullness_compare_targets(const struct target *a, const struct target *b);

struct fullness_sample {
    int64_t at_s;
    int64_t next_s;       /* from fullness_at(): the stamp of the sample after it, or MISSING */
    const char *provider; /* its name, such as "lfs_df" */
    VEC(struct fullness_target) targets; /* metadata targets first; by index, then by name */
    bool has_states; /* false for a series, where "unavailable" only means a missed sample */
    enum fullness_parts parts;
    const struct fullness_sample *inodes; /* see fullness_each_with_inodes(); or NULL */
};

/* Makes `to` a copy that outlasts `from`. It reuses the memory of the targets that `to` had. */
void fullness_sample_copy(struct arena *arena, struct fullness_sample *to,
                          const struct fullness_sample *from);

/* `sample` lasts until this returns. */
typedef int fullness_fn(void *context, const struct fullness_sample *sample, struct error *err);

/* For files that are about one kind of storage. */
enum fullness_scope {
    SCOPE_ALL,
    SCOPE_LUSTRE, /* and any series that does not say what it is of, as it may be Lustre's */
    SCOPE_OTHERS,
};

struct fullness_query {
    struct request *req;
    const char *fs;
    enum fullness_measure measure;
    enum fullness_scope scope;
    bool wants_only_ends;           /* as in fullness_ends() */
    bool wants_inodes_too;          /* as in fullness_each_with_inodes() */
    struct fullness_cursor *cursor; /* as in fullness_at_next() */
};

/* fullness_each() and fullness_exists() for any query. */
int fullness_query_each(const struct fullness_query *query, struct window window,
                        fullness_fn *visit, void *context, struct error *err);
int fullness_query_exists(const struct fullness_query *query, enum target_role role,
                          struct window window, struct error *err);

/* Visits the samples of `window`, oldest first, in memory that does not grow with it. Each day
 * comes from the first provider that has any of it; a series is thinned to one sample in five
 * minutes. Returns 1, or 0 if there are none. */
int fullness_each(struct request *req, const char *fs, enum fullness_measure measure,
                  struct window window, fullness_fn *visit, void *context, struct error *err);

/* The same for bytes. A sample that was logged together with the inodes has those too, which saves
 * reading it twice. */
int fullness_each_with_inodes(struct request *req, const char *fs, struct window window,
                              fullness_fn *visit, void *context, struct error *err);

/* As fullness_each(), but only the first and the last sample are sure to have their targets. */
int fullness_ends(struct request *req, const char *fs, enum fullness_measure measure,
                  struct window window, fullness_fn *visit, void *context, struct error *err);

/* Whether those samples have any target of that role. Cheap enough for a listing. */
int fullness_exists(struct request *req, const char *fs, enum fullness_measure measure,
                    enum target_role role, struct window window, struct error *err);

/* Returns 1 with the last sample at or before `at_s`, in the request's arena; 0 if there is none.
 * Its age is `at_s - sample->at_s`. For the last of a window, ask for `end_s - 1` and check the
 * stamp. */
int fullness_at(struct request *req, const char *fs, enum fullness_measure measure, int64_t at_s,
                struct fullness_sample *sample, struct error *err);

/* The same for bytes, at one of many moments; see cursor.h. `cursor` may be NULL. */
int fullness_at_next(struct request *req, const char *fs, struct fullness_cursor *cursor,
                     int64_t at_s, struct fullness_sample *sample, struct error *err);

/* Whether the provider of `sample` keeps past samples, so that a time without one is a fault. A
 * command that only shows the present does not. */
bool fullness_has_history(struct request *req, const struct fullness_sample *sample);

/* Whether `sample`, of bytes, is from the provider that is asked first. */
bool fullness_is_first_choice(struct request *req, const char *fs,
                              const struct fullness_sample *sample);

/* A log of Lustre's may hold any file system, so its failure is that of them all. Returns whether
 * `logs.fs` can do without it: other sources describe that file system, and these logs are not
 * known to have it. If so, the failure is logged. */
bool fullness_forgives(struct sample_logs logs, const struct error *failure);

/* Whether the difference between two samples is growth. Two sources may not mean the same by the
 * whole: `mmdf` counts the disks for metadata, and `df` does not. */
bool fullness_is_comparable(const struct fullness_sample *a, const struct fullness_sample *b);

/* 100 * used / total; NAN if that is unknown, or `target` is NULL. */
double fullness_pct(const struct fullness_target *target);

/* The bytes or inodes that can still be used. `avail` may be MISSING. */
double fullness_left(int64_t avail, int64_t total, int64_t used);

/* The targets of one role. The comments give pytokio's keys for the bytes of OSTs. */
struct fullness_summary {
    int64_t count;              /* ost_count: those with figures */
    int64_t faulty;             /* those with any of TARGET_FAULTS */
    int64_t total, used, avail; /* sums, MISSING if there is nothing to add */
    int64_t avg_kib;            /* ost_avg_full_kib, truncated */
    double avg_pct;             /* ost_avg_full_pct, from avg_kib */
    double used_pct;            /* 100 * used / total */

    /* ost_most_full_* and ost_least_full_*: by fraction, and the lowest index wins a tie. They
     * point into the sample, and are NULL if no target has a size. */
    const struct fullness_target *most, *least;
};

struct fullness_summary fullness_summarize(const struct fullness_sample *sample,
                                           enum target_role role);
