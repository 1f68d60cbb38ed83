#include "resolvers/catalog/apps.h"

#include "resolvers/catalog/lookup.h"

#include <inttypes.h>

/* A worker that takes its script's name is found through that script's log. */
#define NAMES_OWN_APP LOG_HAS_JOB "AND +app =" LOG_APP
#define OF_APP_BETWEEN FROM_LOGS "WHERE app = ? AND filed >= ? AND filed < ? AND" NAMES_OWN_APP

/* 1 with the start of the program's first log in `window`. */
static int first_in(struct catalog *catalog, const char *app, struct window window, int64_t *at_s,
                    struct error *err)
{
    return index_int(catalog->index, "SELECT filed" OF_APP_BETWEEN "ORDER BY filed",
                     PARAMS(param_text(app), param_int(window.start_s), param_int(window.end_s)),
                     at_s, err);
}

/* 1 with the part of `*left` that is in the program's first day, and takes that off. */
static int next_day(struct catalog *catalog, const char *app, struct window *left,
                    struct window *part, struct error *err)
{
    int64_t at_s;
    const int found = first_in(catalog, app, *left, &at_s, err);
    if (found <= 0)
        return found;
    *part = window_common(*left, day_window(day_of(at_s)));
    left->start_s = MAX(part->end_s, at_s + 1);
    return 1;
}

/* Hops along the index from each name to the next, so the number of logs does not matter. */
int catalog_apps(struct request *req, struct names *apps, struct error *err)
{
    struct catalog *catalog = catalog_for_listing(req, CATALOG_ALL_TIME, err);
    int more = catalog ? 1 : -1;
    for (const char *app = ""; more > 0;) {
        sqlite3_stmt *row = index_query(
            catalog->index, "SELECT app" FROM_LOGS "WHERE app > ? AND" NAMES_OWN_APP "ORDER BY app",
            PARAMS(param_text(app)), err);
        more = index_step(catalog->index, row, err);
        if (more > 0)
            names_add(req->arena, apps, app = column_text(req->arena, row, 0));
        sqlite3_reset(row);
    }
    return more;
}

int catalog_has_app(struct request *req, const char *app, struct error *err)
{
    struct catalog *catalog = catalog_of(req, err);
    struct backward_scan scan = { 0 };
    do {
        if (!catalog || catalog_scan_back(catalog, &scan, err) < 0)
            return -1;
        const int found = first_in(catalog, app, CATALOG_ALL_TIME, NULL, err);
        if (found != 0)
            return found;
    } while (scan.known_from_s != INT64_MIN);
    return catalog_app_ran(req, app, CATALOG_ALL_TIME, err);
}

int catalog_app_ran(struct request *req, const char *app, struct window window, struct error *err)
{
    struct catalog *catalog = catalog_complete(req, window, err);
    return catalog ? first_in(catalog, app, window, NULL, err) : -1;
}

int catalog_app_days(struct request *req, const char *app, struct days *days, struct error *err)
{
    struct catalog *catalog = catalog_for_listing(req, CATALOG_ALL_TIME, err);
    if (!catalog)
        return -1;
    struct window left = CATALOG_ALL_TIME, part;
    int more;
    while ((more = next_day(catalog, app, &left, &part, err)) > 0)
        days_add(req->arena, days, day_of(part.start_s));
    return more;
}

/* One program's jobs. */

struct app_walk {
    struct catalog *catalog;
    const char *app;
    struct map visited; /* by the facts of each job's first log */
};

static int load_ids(const struct app_walk *walk, struct arena *arena, struct window day,
                    struct names *ids, struct error *err)
{
    struct index *index = walk->catalog->index;
    sqlite3_stmt *row = index_query(
        index, "SELECT DISTINCT jobid" OF_APP_BETWEEN,
        PARAMS(param_text(walk->app), param_int(day.start_s), param_int(day.end_s)), err);
    int more;
    while ((more = index_step(index, row, err)) > 0)
        names_add(arena, ids, arena_printf(arena, "%" PRId64, runs_number(column_int(row, 0))));
    return more;
}

/* Appends those of `logs` that may be the program's, and says whether one surely is and started in
 * `day`. A log without a header may be any program's. */
static bool take_logs(const char *app, struct arena *arena, const struct catalog_logs *logs,
                      struct window day, struct catalog_logs *taken)
{
    bool has_started = false;
    vec_each(const struct catalog_log, log, logs) {
        const bool is_own = slice_is(slice_of(log->app), app);
        if (is_own || (log->problem && !log->app))
            *vec_push(arena, taken) = *log;
        has_started |= is_own && window_holds(day, log->filed_s);
    }
    return has_started;
}

static bool is_first_visit(struct app_walk *walk, const struct catalog_log *first)
{
    const int64_t facts[] = { first->jobid, first->uid, first->filed_s };
    return map_add(walk->catalog->req->arena, &walk->visited, SLICE_OF_OBJECT(facts));
}

/* Appends the jobs of one id to `jobs`, and their logs to `all`. Each job has only its count. */
static int add_jobs(struct app_walk *walk, struct arena *arena, const char *id, struct window day,
                    struct catalog_jobs *jobs, struct catalog_logs *all, struct error *err)
{
    const struct catalog_query query = catalog_query_for(id);
    const struct run_filter filter = { &query };
    struct catalog_jobs found = { 0 };
    if (catalog_load_jobs(walk->catalog, arena, &filter, &found, err) < 0)
        return -1;
    vec_each(const struct catalog_job, job, &found) {
        const size_t first = all->count;
        bool has_started = take_logs(walk->app, arena, &job->logs, day, all);
        has_started |= take_logs(walk->app, arena, &job->indexed, day, all);
        if (has_started && is_first_visit(walk, &all->items[first]))
            *vec_push(arena, jobs) = (struct catalog_job){ job->id, job->system, job->user,
                                                           .logs.count = all->count - first };
        else
            all->count = first;
    }
    return 0;
}

/* The logs of all the jobs are summarised together, so that every core has work. */
static int load_day(struct app_walk *walk, struct arena *arena, struct window day,
                    struct catalog_jobs *jobs, struct error *err)
{
    struct names ids = { 0 };
    struct catalog_logs all = { 0 };
    if (load_ids(walk, arena, day, &ids, err) < 0)
        return -1;
    vec_each(const char *const, id, &ids)
        if (add_jobs(walk, arena, *id, day, jobs, &all, err) < 0)
            return -1;
    if (catalog_summarize(walk->catalog->req, arena, &all, err) < 0)
        return -1;
    struct catalog_log *next = all.items;
    vec_each(struct catalog_job, job, jobs) {
        job->logs.items = next;
        next += job->logs.count;
    }
    return 0;
}

int catalog_each_app_day(struct request *req, const char *app, struct window window,
                         catalog_job_visitor *visit, void *context, struct error *err)
{
    struct app_walk walk = {
        catalog_complete(req, catalog_widen(window, CATALOG_LONGEST_RUN_S), err), app
    };
    if (!walk.catalog)
        return -1;
    struct window left = catalog_widen(window, 0), day;
    int more;
    while ((more = next_day(walk.catalog, app, &left, &day, err)) > 0) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct catalog_jobs jobs = { 0 };
        if (load_day(&walk, &scratch, day, &jobs, err) < 0 ||
            (jobs.count > 0 && visit(context, &scratch, &jobs, err) < 0))
            return -1;
    }
    return more;
}
