/* audit.h: what the checks of this folder have sampled, and how they report. */
#pragma once

#include "resolvers/catalog/catalog.h"
#include "resolvers/files/check.h"

extern const struct source check_source;

/* A file system under the name that its servers give it. */
struct backend {
    const char *name;
    const struct source *source; /* the first that has it */
    bool is_lustre;              /* or else it is a device of GPFS */
    bool is_renamed;             /* it was a slip in the config, which has been reported */
};

struct mount {
    const char *path;
    const char *type;    /* as in Darshan's logs, or NULL */
    const char *backend; /* that is mounted there, or NULL */
    const char *witness; /* what shows that, such as "`lfs df`" */
    int64_t jobs, bytes; /* in the sampled logs */
    bool has_quotas, is_in_df;
};

/* One of Lustre's job ids on one file system. */
struct lustre_id {
    const char *id;
    const char *backend;
    struct window seen;   /* from the first sample that has it to the last */
    struct window active; /* two samples between which it appeared; zeroed if that is not known */
    bool has_moved_data;
    bool is_in_last_sample;
};

struct audit {
    struct checkup *checkup;
    struct request *req;
    struct arena *arena;
    struct value config; /* the file's keys, with the edits that have been suggested so far */

    VEC(struct backend) backends;
    VEC(struct mount) mounts;
    struct catalog_logs logs; /* one for each of some recent jobs */
    VEC(struct lustre_id) ids;
};

/* The mount point at `path`, which is added if need be. It is valid until another is added. */
struct mount *audit_mount(struct audit *audit, const char *path);
const struct backend *audit_backend(const struct audit *audit, const char *name); /* or NULL */

/* The time of the source's newest data, or MISSING. */
int64_t audit_newest_s(const struct audit *audit, const struct source *source);

/* Each of these leaves out whatever cannot be read, which the source's own check reports. The last
 * two sample what lies before `end_s`. */
void audit_sample_logs(struct audit *audit); /* gives ages, backends and mounts */
void audit_darshan(struct audit *audit, int64_t end_s);
void audit_job_stats(struct audit *audit, int64_t end_s);

/* The checks. */

struct sampled_runs;
void check_ages(struct audit *audit, const struct names *archived);
void check_names(struct audit *audit);
void check_ids(struct audit *audit, const struct sampled_runs *runs);

/* Whether it has found the scheduler's times to be wrong. */
bool check_zone(struct audit *audit, const struct sampled_runs *runs);

/* Reporting. */

/* Edits the config's copy. `member` is NULL to set the key itself. A new member goes first, where
 * it wins a tie between patterns. */
void audit_set(struct audit *audit, const char *key, const char *member, const char *text);
void audit_append(struct audit *audit, const char *key, const char *text);
struct value *audit_key(struct audit *audit, const char *key); /* made if need be */

/* The config with those edits, which the caller frees; or NULL if it does not load. */
struct config *audit_load_edited(struct audit *audit);

/* Warns, and ends the sentence with the line for `key` as it has been edited. `source` is NULL for
 * a fault of the config. */
struct advice {
    const struct source *source;
    const char *instance;
    const char *key;
    const char *condition; /* under which the line is right, as in "If it was retired"; or NULL */
    bool is_optional;      /* the state is ok */
};
void audit_advise(struct audit *audit, struct advice advice, const char *format, ...)
    PRINTF_LIKE(3);

/* Whether `check_ignore` has `name`. */
bool audit_ignores(const struct audit *audit, const char *name);

/* The advice for a fault that no config can cure: to add `name` to `check_ignore`. */
struct advice audit_excuse(struct audit *audit, const struct source *source, const char *instance,
                           const char *name);

const char *audit_list(struct audit *audit, const struct names *names); /* "a, b and c" */
