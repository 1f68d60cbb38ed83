/* catalog.h: which Darshan logs exist, whose they are, and what each did on each file system.
 *
 * Answers come from an index in the cache, which every function here brings up to date first, as
 * far as its question needs. Those that find a job, a user, a selection or similar logs are lookups
 * (see request/lookup.h), and the others mark the answer live. Copies of one log are given once.
 * With no log folder configured there are simply no logs. docs/sources/darshan-index.md has the
 * rules. */
#pragma once

#include "connectors/darshan/io_time.h"
#include "resolvers/request/request.h"

extern const struct source darshan_source;

/* Whether the config names any log folder or index file. */
bool catalog_is_configured(const struct config *config);

/* The integer columns of pytokio's `summaries` table, and then its timestamps. */
enum catalog_count {
    CATALOG_BYTES_READ,
    CATALOG_BYTES_WRITTEN,
    CATALOG_READS,
    CATALOG_WRITES,
    CATALOG_OPENS,
    CATALOG_SEEKS,
    CATALOG_STATS,
    CATALOG_MMAPS,
    CATALOG_FSYNCS,
    CATALOG_FDSYNCS,
    CATALOG_SEQ_READS,
    CATALOG_SEQ_WRITES,
    CATALOG_CONSEC_READS,
    CATALOG_CONSEC_WRITES,
    CATALOG_RW_SWITCHES,
    CATALOG_FILE_NOT_ALIGNED,
    CATALOG_FLUSHES,
    CATALOG_POSIX_FILES,
    CATALOG_STDIO_FILES,
    CATALOG_COUNTS,
};

enum catalog_stamp {
    CATALOG_OPEN_START,
    CATALOG_READ_START,
    CATALOG_WRITE_START,
    CATALOG_CLOSE_START,
    CATALOG_OPEN_END,
    CATALOG_READ_END,
    CATALOG_WRITE_END,
    CATALOG_CLOSE_END,
    CATALOG_STAMPS,
};

#define CATALOG_NO_MOUNT "UNKNOWN" /* stands for the mount of <STDOUT> and the like */

/* One log's POSIX and STDIO records on one mount. */
struct catalog_usage {
    const char *mount;
    const char *filesystem; /* through mount_to_fsname, or else the mount point */
    int64_t counts[CATALOG_COUNTS];
    double stamps_s[CATALOG_STAMPS]; /* since the log's start */
};

/* What the records of a log add up to. The POSIX figures are darshan-parser's. */
struct catalog_summary {
    int64_t read_bytes, write_bytes; /* POSIX and STDIO; MISSING with neither module */
    int64_t posix_bytes;
    double posix_time_s; /* agg_time_by_slowest */
    double stdio_time_s;
    struct darshan_io_time io; /* at the highest layer; unknown in an index file that lacks it */
    VEC(struct catalog_usage) usage;
};

struct catalog_log {
    const char *name;   /* the file's, less ".gz"; in a job a repeated one gets "~2", "~3"... */
    const char *path;   /* NULL if the log is known only from an index file */
    const char *system; /* its key in darshan_log_dirs, or NULL */
    int64_t size_bytes;

    /* Why the log cannot be read, or NULL. The message has the log's path between marks (see
     * error.h), so unmark it before it goes into a file. If even the header cannot be read, the
     * facts below are those that the file's name and owner give, and the others are missing. */
    const char *problem;
    int problem_code; /* EIO or EFBIG */

    int64_t jobid, uid, nprocs;
    int64_t start_s, end_s;
    int64_t walltime_s;
    const char *user;    /* the uid's name, else the one in the file's name, else the number */
    const char *exe;     /* the first word of the command line */
    const char *app;     /* its base name or, for an interpreter, its script; see store.h */
    const char *version; /* of the log format */
    uint32_t modules;    /* bit n: the log has `enum darshan_module` n */
    uint32_t partial;    /* bit n: that module ran out of record space */

    /* NULL unless it was asked for, and for a log with a problem. */
    const struct catalog_summary *summary;

    const char *indexed_path; /* the path that an index file gives for the log, if any */

    /* For the catalog's own use. */
    int64_t row, folder;
    int64_t filed_s;    /* start_s, or the best guess at it */
    int64_t arrived_ns; /* the file's ctime, which its owner cannot set */
    int64_t mtime_s;
    int64_t checked_s; /* when the row was last known to fit the file */
    uint64_t fingerprint;
    uint64_t digest;         /* of the contents; 0 if they were not read */
    uint64_t start_digest;   /* of a large log's start, which is a compressed one's `digest` */
    size_t trusted_length;   /* of the part of `path` in which symlinks are followed */
    bool is_dated;           /* `filed_s` is good to a day */
    bool is_settled;         /* an unchanged fingerprint proves that the row is still right */
    bool has_trusted_owner;  /* the file's owner may hold copies of others' logs */
    bool has_unchecked_user; /* the user database failed; not stored in the index */
    bool is_refused;         /* an untrusted owner's file names another uid */
    bool is_compressed;
    bool is_link;       /* `path` is a symlink, and the facts about the file are its target's */
    bool is_configured; /* the config names the file itself, and not a folder above it */
};
struct catalog_logs VEC_OF(struct catalog_log);

/* The modules' keys with blanks between, as in "posix mpiio stdio". */
const char *catalog_module_keys(struct arena *arena, uint32_t modules);

/* Whether Darshan ran out of space for records that the log's summary is made from. */
bool catalog_is_partial(const struct catalog_log *log);

/* Adds the logs to `digest`, which then differs if a file or what is known of it changes. */
uint64_t catalog_logs_digest(const struct catalog_log *logs, size_t count, uint64_t digest);

/* One job. */

/* Start from catalog_query_for(), and fill in what the path or the scheduler gives. */
struct catalog_query {
    const char *id;       /* the number that Darshan saw, which for 12_3 may be 15 or 12 */
    const char *system;   /* keeps logs of that system and of none. An unknown name keeps none */
    struct window date;   /* from <id>@<date>: the job ran at some time in it */
    struct window window; /* the scheduler's start and end; INT64_MAX ends a running job */
    int64_t uid;          /* the scheduler's owner, */
    const char *user;     /* by either or both */

    /* The id may be cut to 32 bits in the logs, and does not vouch for a log that names another
     * user. */
    bool is_id_weak;

    bool wants_all_near; /* for the catalog's own use */
};

static inline struct catalog_query catalog_query_for(const char *id)
{
    return (struct catalog_query){
        .id = id, .date = { MISSING, MISSING }, .window = { MISSING, MISSING }, .uid = MISSING
    };
}

/* The logs of one owner on one system that belong together, and what they say of their job. */
struct catalog_job {
    const char *id;
    const char *system;
    const char *user, *app; /* of the first log */
    int64_t uid;
    int64_t start_s, end_s; /* MISSING if no header can be read */
    int64_t nprocs;         /* the most of any log */

    struct catalog_logs logs;    /* by start. Check each one's `problem` */
    struct catalog_logs indexed; /* those known only from an index file */
};

/* 1 with the newest job that fits `query`, or 0. */
int catalog_find_job(struct request *req, const struct catalog_query *query,
                     struct catalog_job *job, struct error *err);

/* Appends the logs that started in or just outside the query's `window`, and have its id or, if it
 * has none, its uid or user. Nothing else is checked. */
int catalog_find_near(struct request *req, const struct catalog_query *query,
                      struct catalog_logs *logs, struct error *err);

/* Whether `name` is a key of darshan_log_dirs or darshan_index_files. Pass a scheduler's cluster
 * name as `system` only if it is. */
bool catalog_has_system(const struct config *config, const char *name);

/* A descriptor for the log, which the caller closes. Follows symlinks as symlink.h says, and
 * fails if the file is not the one that was indexed, or has a `problem`. */
int catalog_open(struct request *req, const struct catalog_log *log, struct error *err);

/* The same for threads. It leaves request_enter() to the caller, and after a failure
 * catalog_recheck(). */
int catalog_open_file(const struct catalog_log *log, struct error *err);

/* Makes the answer depend on the log's file itself, which in a job or day of many logs it does not.
 * If the file is no longer the one that was indexed, the answer is made again with the new one.
 * Threads may call this and catalog_open() with requests of their own. */
int catalog_recheck(struct request *req, const struct catalog_log *log, struct error *err);

/* Appends the ids of the `limit` jobs that started last, newest first. */
int catalog_newest_jobs(struct request *req, size_t limit, struct names *ids, struct error *err);

/* Many logs. */

struct catalog_selection {
    struct window window; /* in which the logs started */
    const char *user;     /* or NULL for everyone */
    bool with_summaries;
};

/* Gets one day's logs, by start. They, and what is put in `scratch`, last until it returns. */
typedef int catalog_visitor(void *context, struct arena *scratch, const struct catalog_logs *logs,
                            struct error *err);

/* Visits each day that has selected logs, oldest first. A bad log is there with its `problem`. */
int catalog_each_day(struct request *req, const struct catalog_selection *selection,
                     catalog_visitor *visit, void *context, struct error *err);

/* Whether any log is selected. */
int catalog_has_logs(struct request *req, const struct catalog_selection *selection,
                     struct error *err);

/* Appends the days on which logs started; `user` may be NULL. */
int catalog_days(struct request *req, const char *user, struct days *days, struct error *err);

/* Appends everyone who has a log. */
int catalog_users(struct request *req, struct names *users, struct error *err);

/* 1 if `user` has logs, with `*uid` MISSING if it is not certain; else 0. */
int catalog_find_user(struct request *req, const char *user, int64_t *uid, struct error *err);

/* Writes the logs that started in `window` to the empty `file`, as an SQLite database that
 * pytokio's tools and darshan_index_files both read. */
int catalog_export(struct request *req, struct window window, const char *file, struct error *err);

/* The same for logs that the catalog has given, which are sorted and get their summaries. */
int catalog_export_logs(struct request *req, struct catalog_logs *logs, const char *file,
                        struct error *err);

/* Prepares a config, before any use, for writing days to the files of `pattern`. Those that are
 * there already are imported, and only the folders that can hold the current day's logs are read.
 */
void catalog_plan_export(struct config *config, const char *pattern);

/* Has the next question look at the folders again, however recently that was done. */
int catalog_force_refresh(struct request *req, struct error *err);

/* Gives each log its `summary`, in `arena`, or else a `problem`. */
int catalog_summarize(struct request *req, struct arena *arena, struct catalog_logs *logs,
                      struct error *err);

/* Appends the newest `limit` readable logs that started in `window` and have the user, program and
 * process count of `like`, oldest first and with their summaries. */
int catalog_similar_logs(struct request *req, const struct catalog_log *like, struct window window,
                         size_t limit, struct catalog_logs *logs, struct error *err);

/* A log's files on one OST. A file's bytes are shared equally among its OSTs. */
struct catalog_ost_use {
    struct catalog_log log;
    int64_t files;
    int64_t read_bytes, write_bytes;
};
struct catalog_ost_uses VEC_OF(struct catalog_ost_use);

/* Appends the logs that ran during `window` and have files on OST `index` of `filesystem` (a
 * logical name), by start. Logs that cannot be read are noted in errors.log. */
int catalog_logs_on_ost(struct request *req, const char *filesystem, int64_t index,
                        struct window window, struct catalog_ost_uses *uses, struct error *err);
