/* Loads logs from the index, and reads again those whose files have changed. Overwriting a log
 * leaves no mark on its folder, so only a look at the file can tell. */
#include "common/parallel.h"
#include "resolvers/catalog/open.h"
#include "resolvers/catalog/refresh.h"

#include <pthread.h>

enum {
    SPARE_STATS = 32, /* that a request spends on logs that are not due */
    STATS_AT_ONCE = 1024,
    STATS_WORTH_THREADS = 128,
};

/* A log that is compared with its file. */
struct check {
    const struct catalog_log *log;
    bool is_current;
};
struct checks VEC_OF(struct check);

static bool is_same_file(const struct catalog_log *log, struct stat *st)
{
    return log_stat(log, st) && catalog_fingerprint(st) == log->fingerprint;
}

static bool is_overdue(const struct request *req, const struct catalog_log *log)
{
    const int64_t age_s = req->now_s - log->checked_s;
    return age_s >= catalog_recheck_s(req->config) || age_s < -HOUR_S; /* the clock was set back */
}

/* Whether the request can afford to compare all of `count` logs, which are then paid for. */
static bool can_spare(struct request *req, size_t count)
{
    void **slot = request_handle(req, "spare stats of logs");
    if (!*slot)
        *slot = arena_new(req->arena, size_t);
    size_t *spent = *slot;
    if (*spent + count > SPARE_STATS)
        return false;
    *spent += count;
    return true;
}

static int by_folder(const void *left, const void *right)
{
    const struct check *a = left, *b = right;
    const int order = COMPARE(a->log->folder, b->log->folder);
    return order ? order : COMPARE(a->log->row, b->log->row);
}

/* An unreadable log is the one most likely to be overwritten. */
static struct checks choose_checks(struct request *req, struct arena *arena,
                                   const struct catalog_logs *logs)
{
    struct checks checks = { 0 };
    const bool takes_all = can_spare(req, logs->count);
    vec_each(const struct catalog_log, log, logs)
        if (log->path && (takes_all || !log->is_settled || log->problem || is_overdue(req, log)))
            vec_push(arena, &checks)->log = log;
    vec_sort(&checks, by_folder);
    return checks;
}

static int run_check(void *context, size_t index, UNUSED size_t thread, UNUSED struct error *err)
{
    struct check *check = (struct check *)context + index;
    struct stat st;
    check->is_current = check->log->is_settled && is_same_file(check->log, &st);
    return 0;
}

static int run_checks(struct catalog *catalog, const struct checks *checks, struct error *err)
{
    for (size_t first = 0, end; first < checks->count; first = end) {
        struct check *part = &checks->items[first];
        const struct catalog_log *log = part->log;
        for (end = first + 1; end < MIN(checks->count, first + STATS_AT_ONCE); end++)
            if (checks->items[end].log->folder != log->folder)
                break;
        if (request_enter(catalog->req, &darshan_source, log->system, log->path, err) < 0)
            return -1;
        if (end - first >= STATS_WORTH_THREADS)
            parallel_for(end - first, run_check, part, err);
        else
            for (size_t i = 0; i < end - first; i++)
                run_check(part, i, 0, err);
    }
    return 0;
}

static bool needs_renewal(const struct catalog *catalog, const struct check *check)
{
    return check->is_current && check->log->checked_s != catalog->req->now_s &&
           is_overdue(catalog->req, check->log);
}

static int write_renewals(struct catalog *catalog, const struct checks *checks, struct error *err)
{
    vec_each(const struct check, check, checks)
        if (needs_renewal(catalog, check) &&
            index_run(catalog->index, "UPDATE logs SET checked = ? WHERE id = ?",
                      PARAMS(param_int(catalog->req->now_s), param_int(check->log->row)), err) < 0)
            return -1;
    return 0;
}

static int renew(struct catalog *catalog, const struct checks *checks, struct error *err)
{
    vec_each(const struct check, check, checks)
        if (needs_renewal(catalog, check))
            return INDEX_TRANSACTION(catalog->index, write_renewals(catalog, checks, err), err);
    return 0;
}

/* 1 if any file had to be read again. */
static int reread_changed(struct catalog *catalog, const struct checks *checks, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct names changed = { 0 };
    int has_reread = 0;
    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];
        if (!check->is_current)
            names_add(&scratch, &changed, catalog_base_name(check->log->path));
        if (changed.count == 0 ||
            (i + 1 < checks->count && check[1].log->folder == check->log->folder))
            continue;
        if (folder_reread_files(catalog, check->log->folder, &changed, err) < 0)
            return -1;
        changed.count = 0;
        has_reread = 1;
    }
    return has_reread;
}

/* The newest log gives the answer its mtime, and one that was just written has it kept briefly. */
static void take_mtimes(struct request *req, const struct catalog_logs *logs)
{
    vec_each(const struct catalog_log, log, logs) {
        req->deps->mtime_s = MAX(req->deps->mtime_s, log->mtime_s);
        if (request_mtime_is_fresh(req, &(struct stat){ .st_mtim = { log->mtime_s } }))
            deps_keep_briefly(req);
    }
}

static int load_rows(struct catalog *catalog, struct arena *arena, const struct log_query *query,
                     struct catalog_logs *logs, struct error *err)
{
    logs->count = 0;
    return store_load_logs(catalog, arena,
                           index_query(catalog->index, query->sql, query->params, err), logs, err);
}

int catalog_load(struct catalog *catalog, struct arena *arena, const struct log_query *query,
                 struct catalog_logs *logs, struct error *err)
{
    if (load_rows(catalog, arena, query, logs, err) < 0)
        return -1;
    AUTO_ARENA struct arena scratch = { 0 };
    const struct checks checks = choose_checks(catalog->req, &scratch, logs);
    if (run_checks(catalog, &checks, err) < 0 || renew(catalog, &checks, err) < 0)
        return -1;
    const int has_reread = reread_changed(catalog, &checks, err);
    if (has_reread < 0 || (has_reread && load_rows(catalog, arena, query, logs, err) < 0))
        return -1;
    take_mtimes(catalog->req, logs);
    return 0;
}

/* What changed one log may have changed its neighbours, as `chmod -R` does. They are marked
 * together, so that the next attempt at the answer compares them all. */
static int mark_overdue(struct request *req, const struct catalog_log *log, struct error *err)
{
    struct catalog *catalog = catalog_of(req, err);
    if (!catalog)
        return -1;
    const int is_unmarked = index_run(
        catalog->index, "SELECT 1 FROM logs WHERE folder = ? AND name = ? AND checked > 0",
        PARAMS(param_int(log->folder), param_text(catalog_base_name(log->path))), err);
    if (is_unmarked <= 0)
        return is_unmarked;
    return index_run(catalog->index, "UPDATE logs SET checked = 0 WHERE folder = ? OR jobid = ?",
                     PARAMS(param_int(log->folder), param_int(log->jobid)), err);
}

int catalog_recheck(struct request *req, const struct catalog_log *log, struct error *err)
{
    static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
    if (!log->path || log->problem)
        return 0;
    if (request_enter(req, &darshan_source, log->system, log->path, err) < 0)
        return -1;
    struct stat st;
    if (is_same_file(log, &st)) {
        request_depend(req, &darshan_source, log->path, &st);
        return 0;
    }
    deps_add_changed(req->deps, darshan_source.name, log->path);
    pthread_mutex_lock(&index_lock);
    const int status = mark_overdue(req, log, err);
    pthread_mutex_unlock(&index_lock);
    return status;
}
