/* store.h: the catalog's database, for the files of this folder.
 *
 * It has a row for each configured root, for each folder below one, and for each file in those. An
 * index file counts as a folder whose files are the logs it lists. The headers of logs are read
 * when their folder is; their summaries, which cost far more, only when they are asked for. */
#pragma once

#include "cache/statement.h"
#include "common/map.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/request/dependencies.h"

#define CATALOG_LAST_S INT64_C(253402128000) /* the end of the year 9999, in every zone */
#define CATALOG_NS_PER_S INT64_C(1000000000)
#define CATALOG_ALL_TIME ((struct window){ 0, CATALOG_LAST_S })
#define CATALOG_NO_TIME ((struct window){ 0, 0 })

/* One path of the config. Its position among them is its id. */
struct catalog_root {
    struct template template;
    bool is_index;    /* of darshan_index_files */
    bool is_template; /* it has date fields or wildcards */
};
struct catalog_roots VEC_OF(struct catalog_root);

void catalog_roots(struct arena *arena, const struct config *config, struct catalog_roots *roots);

/* Whether folders that no question has asked for are to be left unread. */
bool catalog_reads_on_demand(const struct config *config);

/* How long the row of a log is trusted without a look at its file, where a question has many. */
int64_t catalog_recheck_s(const struct config *config);

/* The catalog as one request sees it. */
struct catalog {
    struct request *req;
    struct index *index;
    struct catalog_roots roots;
    int64_t opened_ms;       /* by the wall clock, like the next */
    int64_t current_from_ms; /* a folder that was checked since then need not be checked again */
    int lock_fd;
    struct map by_mount; /* positions in `filesystems` */
    struct names filesystems;
};

struct catalog *catalog_of(struct request *req, struct error *err);

/* Keeps other workers from doing the job called `key` at the same time, so that they find it done.
 * This only saves work, and correctness does not depend on it. Hold one at a time. */
int store_lock(struct catalog *catalog, const struct catalog_root *root, int64_t key,
               struct error *err);
void store_unlock(struct catalog *catalog);

/* Logs. */

void catalog_record_logs(struct request *req, const struct catalog_logs *logs);

/* What a query of logs reads from. Files that are not logs have neither `jobid` nor `filed`. One of
 * those with a `problem` was skipped, although it may hold logs or lead to some. */
#define FROM_LOGS " FROM logs CROSS JOIN folders ON folders.id = folder AND NOT is_hidden "

/* A log's program. The column `app` has what its own command line says. An interpreter that names
 * no script, such as a worker of Python's multiprocessing, takes the name of the job's latest
 * script that was running when it started, if there is one. */
#define LOG_APP                                                                          \
    " coalesce(CASE WHEN" LOG_LACKS_SCRIPT "THEN (SELECT parent.app FROM logs AS parent" \
    " WHERE" LOG_IS_SCRIPT "AND parent.jobid = logs.jobid AND parent.uid = logs.uid"     \
    " AND parent.start <= logs.start AND ifnull(parent.end, logs.start) >= logs.start"   \
    " ORDER BY parent.start DESC, parent.app DESC) END, logs.app) "

#define SELECT_LOGS                                                                             \
    "SELECT logs.id, folder, root, folders.path, trusted_length, name, size, logs.fingerprint," \
    " digest, arrived, flags, logs.problem, problem_code, jobid, uid, named, nprocs, filed,"    \
    " start, end, walltime, exe, version, modules, partial, system, logs.path,"                 \
    " start_digest," LOG_APP ", mtime, checked" FROM_LOGS

#define FILE_IS_SKIPPED " logs.problem IS NOT NULL AND filed IS NULL "
#define LOG_HAS_JOB " +jobid >= -2147483648 " /* see runs_number() */
#define LOG_IS_ACCEPTED " flags & 8 = 0 "
#define LOG_IS_SETTLED " flags & 2 != 0 "
#define LOG_IS_SCRIPT " flags & 128 != 0 "
#define LOG_LACKS_SCRIPT " flags & 256 != 0 "

/* Appends the rows of a query that starts with SELECT_LOGS. */
int store_load_logs(struct catalog *catalog, struct arena *arena, sqlite3_stmt *query,
                    struct catalog_logs *logs, struct error *err);

/* Replaces the row of that folder and name, and sets `log->row`. Here `log->user` is the name that
 * the file's name or an index file gives, or NULL. */
int store_put_log(struct catalog *catalog, struct catalog_log *log, int64_t inode,
                  struct error *err);
int store_drop_log(struct catalog *catalog, int64_t folder, const char *name, struct error *err);

struct catalog_log catalog_log_blank(void);
const char *catalog_base_name(const char *path);

/* The `app` to put with a log that has this command line: NULL if an interpreter names no script.
 */
const char *catalog_own_app(struct arena *arena, const char *command);

/* The log's `app` if that is a script's name, and otherwise NULL. */
const char *catalog_script(const struct catalog_log *log);

/* The user of the logs that have `uid`, and `named` (or "") as the user in their file names. */
const char *catalog_user_name(struct request *req, struct arena *arena, int64_t uid,
                              const char *named);

/* Whether that name is `user`. Fails if the user database does. */
int catalog_is_user(const char *user, int64_t uid, const char *named, struct error *err);

/* Differs once a file or folder has changed in any way. Never 0. */
uint64_t catalog_fingerprint(const struct stat *st);
