#include "resolvers/site/top_files.h"

#include "cache/spill.h"
#include "connectors/darshan/file_kind.h"
#include "resolvers/darshan/files.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/request/subrequest.h"

#include <inttypes.h>

/* A row for each file of each log. `totals` is a struct file_totals. */
static const struct spill_table use_table = {
    "the files",
    "CREATE TABLE uses (name, uid, jobid, filesystem, totals)",
    "INSERT INTO uses VALUES (?, ?, ?, ?, ?)",
    "SELECT * FROM uses ORDER BY name, uid, jobid, filesystem",
};

enum {
    AT_NAME,
    AT_UID,
    AT_JOBID,
    AT_FILESYSTEM,
    AT_TOTALS,
};

struct ranking {
    struct request *req;
    struct top_files *top;
    struct spill uses;
    struct arena names; /* of the files in `top` */
    int64_t job;        /* what tells the current log's job from others */
};

static void ranking_free(struct ranking *ranking)
{
    spill_close(&ranking->uses);
    arena_free(&ranking->names);
}

/* Reading the logs. */

static int spill_use(struct ranking *ranking, struct arena *scratch, const struct catalog_log *log,
                     const struct darshan_used_file *file, struct error *err)
{
    const struct darshan_traffic *traffic = &file->traffic;
    const struct file_totals totals = {
        .read_bytes = traffic->read_bytes,
        .write_bytes = traffic->write_bytes,
        .reads = traffic->reads,
        .writes = traffic->writes,
        .time_s = traffic->time_s,
        .logs = 1,
        .partial_logs = catalog_is_partial(log),
    };
    const char *name =
        file->name ? file->name : arena_printf(scratch, "(record %" PRIu64 ")", file->id);
    return spill_insert(&ranking->uses,
                        PARAMS(param_text(name), param_int(log->uid), param_int(ranking->job),
                               param_text(file->filesystem->name),
                               param_blob(SLICE_OF_OBJECT(totals))),
                        err);
}

static int spill_log(struct ranking *ranking, const struct catalog_log *log, struct error *err)
{
    AUTO_SUBREQUEST struct subrequest sub = { .outer = ranking->req };
    const struct darshan_job job = darshan_job_of_log(subrequest_begin(&sub), log);
    struct darshan_files all;
    if (darshan_job_files(&job, &all, err) < 0) {
        if (error_is_outage(err))
            return -1;
        request_note(ranking->req, "%s", err->text);
        ranking->top->gaps.unreadable++;
        return 0;
    }
    ranking->top->partial_logs += catalog_is_partial(log);
    for (size_t i = 0; i < all.files.count; i++)
        if (spill_use(ranking, job.req->arena, log, all.files.items[i], err) < 0)
            return -1;
    return 0;
}

static int spill_day(void *context, struct arena *scratch, const struct catalog_logs *logs,
                     struct error *err)
{
    struct ranking *ranking = context;
    const char **ids = jobs_are_matched_by_time(ranking->req)
                           ? log_scheduler_ids(ranking->req, scratch, logs)
                           : NULL;
    vec_each(const struct catalog_log, log, logs) {
        const char *id = ids ? ids[log - logs->items] : NULL;
        ranking->job = id ? (int64_t)hash_bytes(slice_of(id), 0) : log->jobid;
        if (!log->path && !log->problem)
            ranking->top->gaps.indexed++;
        else if (spill_log(ranking, log, err) < 0)
            return -1;
    }
    return 0;
}

/* Adding up each file. */

/* As unsigned, a count that overflowed is the greatest. */
static int most_bytes_first(const void *left, const void *right)
{
    const struct top_file *a = left, *b = right;
    const int order = COMPARE((uint64_t)b->total_bytes, (uint64_t)a->total_bytes);
    return order ? order : strcmp(a->name, b->name);
}

/* Keeps the top files, and moves their names to `arena`. */
static void cut_to_top(struct top_files *top, struct arena *arena)
{
    vec_sort(&top->files, most_bytes_first);
    top->files.count = MIN(top->files.count, TOP_FILES);
    vec_each(struct top_file, file, &top->files) {
        file->name = arena_strdup(arena, file->name);
        file->filesystem = arena_strdup(arena, file->filesystem);
    }
}

static struct top_file *add_file(struct ranking *ranking, sqlite3_stmt *row)
{
    struct top_files *top = ranking->top;
    if (top->files.count == 4 * TOP_FILES) {
        struct arena kept = { 0 };
        cut_to_top(top, &kept);
        arena_free(&ranking->names);
        ranking->names = kept;
    }
    top->all_files++;
    struct top_file *file = vec_push(ranking->req->arena, &top->files);
    file->name = column_text(&ranking->names, row, AT_NAME);
    file->filesystem = column_text(&ranking->names, row, AT_FILESYSTEM);
    return file;
}

static void add_use(struct top_file *file, sqlite3_stmt *row)
{
    struct file_totals use, *sum = &file->totals;
    memcpy(&use, sqlite3_column_blob(row, AT_TOTALS), sizeof use);
    sum->read_bytes = darshan_add(sum->read_bytes, use.read_bytes);
    sum->write_bytes = darshan_add(sum->write_bytes, use.write_bytes);
    sum->reads = darshan_add(sum->reads, use.reads);
    sum->writes = darshan_add(sum->writes, use.writes);
    sum->time_s += use.time_s;
    sum->logs += use.logs;
    sum->partial_logs += use.partial_logs;
    file->total_bytes = darshan_add(sum->read_bytes, sum->write_bytes);
}

static int add_up(struct ranking *ranking, struct error *err)
{
    sqlite3_stmt *row = ranking->uses.row;
    struct top_file *file = NULL;
    int64_t last_uid = MISSING, last_jobid = MISSING;
    int more;
    while ((more = spill_next(&ranking->uses, err)) > 0) {
        if (!file || !slice_is(slice_of(peek_text(row, AT_NAME)), file->name))
            file = add_file(ranking, row);
        const int64_t uid = column_int(row, AT_UID), jobid = column_int(row, AT_JOBID);
        const bool is_new_user = file->users == 0 || uid != last_uid;
        file->users += is_new_user;
        file->jobs += is_new_user || jobid != last_jobid;
        last_uid = uid;
        last_jobid = jobid;
        add_use(file, row);
    }
    return more;
}

static const char *kind_of(const struct top_file *file)
{
    const struct file_totals *totals = &file->totals;
    if (*file->name == '<' ||
        darshan_is_not_file(file->name, totals->read_bytes, totals->write_bytes))
        return "stream";
    return darshan_is_import(file->name, totals->write_bytes) ? "import" : "data";
}

int top_files_load(struct request *req, const struct catalog_selection *selection,
                   struct top_files *top, struct error *err)
{
    *top = (struct top_files){ 0 };
    CLEANUP(ranking_free) struct ranking ranking = { req, top, { &use_table } };
    if (spill_open(&ranking.uses, err) < 0 ||
        catalog_each_day(req, selection, spill_day, &ranking, err) < 0 || add_up(&ranking, err) < 0)
        return -1;
    cut_to_top(top, req->arena);
    vec_each(struct top_file, file, &top->files)
        file->kind = kind_of(file);
    return 0;
}
