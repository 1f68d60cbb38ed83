/* Loads logs from the index, and reads again those whose files have changed. */
#include "common/parallel.h"
#include "resolvers/catalog/open.h"
#include "resolvers/catalog/refresh.h"

enum {
    STATS_AT_ONCE = 1024,
    STATS_WORTH_THREADS = 128,
};

/* Some of the logs that are being compared with their files. */
struct file_checks {
    const struct catalog_log *logs;
    struct stat *statuses; /* st_mode is 0 if there is no such file */
};

static int stat_log(void *context, size_t index, UNUSED size_t thread, UNUSED struct error *err)
{
    const struct file_checks *checks = context;
    const struct catalog_log *log = &checks->logs[index];
    if (!log->path || !log_stat(log, &checks->statuses[index]))
        checks->statuses[index].st_mode = 0;
    return 0;
}

static int stat_logs(struct catalog *catalog, struct file_checks all, size_t count,
                     struct error *err)
{
    for (size_t first = 0, end; first < count; first = end) {
        struct file_checks part = { all.logs + first, all.statuses + first };
        const struct catalog_log *log = part.logs;
        for (end = first + 1; end < MIN(count, first + STATS_AT_ONCE); end++)
            if (all.logs[end].folder != log->folder)
                break;
        if (log->path &&
            request_enter(catalog->req, &darshan_source, log->system, log->path, err) < 0)
            return -1;
        if (end - first >= STATS_WORTH_THREADS)
            parallel_for(end - first, stat_log, &part, err);
        else
            for (size_t i = 0; i < end - first; i++)
                stat_log(&part, i, 0, err);
    }
    return 0;
}

static bool is_current(const struct catalog_log *log, const struct stat *st)
{
    return !log->path ||
           (log->is_settled && st->st_mode && catalog_fingerprint(st) == log->fingerprint);
}

/* 1 if any file had to be read again. The logs are in the order of their folders. */
static int reread_changed(struct catalog *catalog, struct file_checks checks, size_t count,
                          struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct names changed = { 0 };
    int has_reread = 0;
    for (size_t i = 0; i < count; i++) {
        const struct catalog_log *log = &checks.logs[i];
        if (!is_current(log, &checks.statuses[i]))
            names_add(&scratch, &changed, catalog_base_name(log->path));
        if (changed.count == 0 || (i + 1 < count && log[1].folder == log->folder))
            continue;
        if (folder_reread_files(catalog, log->folder, &changed, err) < 0)
            return -1;
        changed.count = 0;
        has_reread = 1;
    }
    return has_reread;
}

static void depend_on(struct request *req, struct file_checks checks, size_t count,
                      bool depends_on_all)
{
    const struct stat *newest = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct stat *st = &checks.statuses[i];
        if (!S_ISREG(st->st_mode))
            continue;
        if (depends_on_all)
            request_depend(req, &darshan_source, checks.logs[i].path, st);
        else if (!newest || st->st_mtime > newest->st_mtime)
            newest = st;
    }
    if (newest)
        request_depend(req, &darshan_source, checks.logs[newest - checks.statuses].path, newest);
}

static int by_folder(const void *a, const void *b)
{
    const struct catalog_log *x = a, *y = b;
    return x->folder != y->folder ? COMPARE(x->folder, y->folder) : COMPARE(x->row, y->row);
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
    vec_sort(logs, by_folder);

    AUTO_ARENA struct arena scratch = { 0 };
    const struct file_checks checks = { logs->items, arena_alloc_raw(&scratch, logs->count,
                                                                     sizeof(struct stat)) };
    if (stat_logs(catalog, checks, logs->count, err) < 0)
        return -1;
    depend_on(catalog->req, checks, logs->count, query->depends_on_all);

    const int has_reread = reread_changed(catalog, checks, logs->count, err);
    return has_reread <= 0 ? has_reread : load_rows(catalog, arena, query, logs, err);
}
