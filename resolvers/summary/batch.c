#include "resolvers/summary/batch.h"

#include "resolvers/fullness/cursor.h"
#include "resolvers/jobs/concurrency.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/series/run_summary.h"

enum {
    LOGS_PER_BATCH = 8192,    /* each takes a kilobyte, and 16 bytes a server while it runs */
    LOGS_PER_SUBREQUEST = 64, /* which share its connections and open files */
    LOGS_WORTH_A_PASS = 16,   /* for fewer, all the day's data costs more than each log's own */
    RUNS_KEPT = 100000,       /* of the jobs that were looked up; each takes about two kilobytes */
};

struct filesystem_runs {
    const char *fs;
    VEC(struct run_summary *) runs;
    struct fullness_cursor *fullness; /* or NULL */
};

struct batch {
    struct request *req;
    const struct catalog_logs *logs;
    size_t first, count; /* of the logs in this batch */
    unsigned wanted;

    struct arena arena;
    struct run_summary *runs; /* for each log; not done if it has no window or no file system */
    const char **fs;          /* likewise; NULL if it has none */
    VEC(struct filesystem_runs) filesystems;
    struct window window; /* around all of them */
};

static void batch_free(struct batch *batch)
{
    arena_free(&batch->arena);
}

static struct request *request_for(struct subrequest *sub, size_t i)
{
    return i % LOGS_PER_SUBREQUEST ? sub->req : subrequest_begin(sub);
}

static struct filesystem_runs *runs_on(struct batch *batch, const char *fs)
{
    vec_each(struct filesystem_runs, known, &batch->filesystems)
        if (strcmp(known->fs, fs) == 0)
            return known;
    struct filesystem_runs *fresh = vec_push(&batch->arena, &batch->filesystems);
    fresh->fs = arena_strdup(&batch->arena, fs);
    return fresh;
}

/* For a readable log, the window and the file system take nothing but the index. */
static void find_runs(struct batch *batch)
{
    AUTO_SUBREQUEST struct subrequest sub = { batch->req };
    batch->runs = arena_array(&batch->arena, struct run_summary, batch->count);
    batch->fs = arena_array(&batch->arena, const char *, batch->count);
    batch->window = (struct window){ INT64_MAX, INT64_MIN };
    for (size_t i = 0; i < batch->count; i++) {
        struct request *req = request_for(&sub, i);
        const struct catalog_log *log = &batch->logs->items[batch->first + i];
        const struct job_summary *outline =
            log->summary ? job_summary_of_log(req, NULL, log, 0) : NULL;
        if (!outline || outline->no_window)
            continue;
        batch->runs[i].window = outline->window;
        batch->window = (struct window){ MIN(batch->window.start_s, outline->window.start_s),
                                         MAX(batch->window.end_s, outline->window.end_s) };
        struct filesystem_runs *on = outline->fs ? runs_on(batch, outline->fs) : NULL;
        if (!on)
            continue;
        *vec_push(&batch->arena, &on->runs) = &batch->runs[i];
        batch->fs[i] = on->fs;
    }
}

static void load_series(struct batch *batch)
{
    AUTO_SUBREQUEST struct subrequest sub = { batch->req };
    vec_each(const struct filesystem_runs, on, &batch->filesystems)
        run_summaries_load(subrequest_begin(&sub), &batch->arena, on->fs, on->runs.items,
                           on->runs.count);
}

/* Each cursor runs from the start of its file system's first log to that of the last. */
static void add_cursors(struct batch *batch, struct request *req)
{
    vec_each(struct filesystem_runs, on, &batch->filesystems) {
        const struct window starts = { on->runs.items[0]->window.start_s,
                                       on->runs.items[on->runs.count - 1]->window.start_s + 1 };
        if (on->runs.count >= LOGS_WORTH_A_PASS)
            on->fullness = fullness_cursor_new(req, on->fs, starts);
    }
}

/* The jobs that were looked up outlast their logs' subrequest, so that an array is found once. */
struct kept_jobs {
    struct subrequest sub;
    struct map jobs; /* by address */
    size_t runs;
};

static void kept_jobs_free(struct kept_jobs *kept)
{
    subrequest_end(&kept->sub);
    *kept = (struct kept_jobs){ { kept->sub.outer } };
}

static struct request *request_for_jobs(struct kept_jobs *kept)
{
    if (kept->runs > RUNS_KEPT && kept->jobs.count > 1)
        kept_jobs_free(kept);
    return kept->sub.req ? kept->sub.req : subrequest_begin(&kept->sub);
}

static void count_kept_job(struct kept_jobs *kept, const struct job *job)
{
    const uintptr_t address = (uintptr_t)job;
    if (map_add(&kept->sub.arena, &kept->jobs, SLICE_OF_OBJECT(address)))
        kept->runs += job->runs.count;
}

static int visit_batch(struct batch *batch, summary_visitor *visit, void *context,
                       struct error *err)
{
    find_runs(batch);
    if (batch->wanted & SUMMARY_BIT(SUMMARY_SERIES))
        load_series(batch);
    struct summary_shortcuts shortcuts = { 0 };
    if (batch->count >= LOGS_WORTH_A_PASS && batch->window.start_s < batch->window.end_s)
        shortcuts.concurrency = concurrency_table_new(&batch->arena, batch->window);

    AUTO_SUBREQUEST struct subrequest cursors = { batch->req };
    add_cursors(batch, subrequest_begin(&cursors));

    const struct catalog_logs logs = { &batch->logs->items[batch->first], batch->count };
    const char **ids = jobs_are_matched_by_time(batch->req)
                           ? log_scheduler_ids(batch->req, &batch->arena, &logs)
                           : NULL;

    CLEANUP(kept_jobs_free) struct kept_jobs jobs = { { batch->req } };
    AUTO_SUBREQUEST struct subrequest sub = { batch->req };
    for (size_t i = 0; i < batch->count; i++) {
        const size_t position = batch->first + i;
        if (ids && i % LOGS_PER_SUBREQUEST == 0)
            shortcuts.jobs = request_for_jobs(&jobs);
        shortcuts.scheduler_id = ids ? &ids[i] : NULL;
        shortcuts.series = batch->runs[i].is_done ? &batch->runs[i] : NULL;
        shortcuts.fullness = batch->fs[i] ? runs_on(batch, batch->fs[i])->fullness : NULL;
        const struct job_summary *summary = job_summary_in_batch(
            request_for(&sub, i), &batch->logs->items[position], batch->wanted, shortcuts);
        if (ids && summary->job)
            count_kept_job(&jobs, summary->job->array ? summary->job->array : summary->job);
        if (visit(context, position, summary, err) < 0)
            return -1;
    }
    return 0;
}

int summaries_each(struct request *req, const struct catalog_logs *logs, unsigned wanted,
                   summary_visitor *visit, void *context, struct error *err)
{
    for (size_t first = 0; first < logs->count; first += LOGS_PER_BATCH) {
        CLEANUP(batch_free)
        struct batch batch = { req, logs, first, MIN(logs->count - first, LOGS_PER_BATCH), wanted };
        if (visit_batch(&batch, visit, context, err) < 0)
            return -1;
    }
    return 0;
}
