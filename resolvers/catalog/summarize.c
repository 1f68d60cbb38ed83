/* Gives logs their summaries: from the index, or else by reading the logs and storing the result.
 */
#include "common/parallel.h"
#include "resolvers/catalog/read_records.h"
#include "resolvers/catalog/store.h"
#include "resolvers/catalog/summary.h"

/* The config's name for a mount comes first, and then the one that an index file gave. */
static const char *filesystem_of(struct catalog *catalog, const struct catalog_usage *usage)
{
    struct request *req = catalog->req;
    struct names *names = &catalog->filesystems;
    const size_t at =
        map_intern(req->arena, &catalog->by_mount, slice_of(usage->mount), names->count);
    if (at == names->count) {
        const bool is_mount = strcmp(usage->mount, CATALOG_NO_MOUNT) != 0;
        names_add(req->arena, names,
                  is_mount ? config_fsname_of_mount(req->config, usage->mount) : NULL);
    }
    if (names->items[at])
        return names->items[at];
    return usage->filesystem ? config_logical_name(req->config, usage->filesystem) : usage->mount;
}

static void attach(struct catalog *catalog, struct arena *arena, struct slice packed,
                   struct catalog_log *log)
{
    struct catalog_summary *summary = arena_new(arena, struct catalog_summary);
    packed.data = slice_dup(arena, packed);
    if (!summary_unpack(arena, packed, summary))
        return;
    vec_each(struct catalog_usage, usage, &summary->usage)
        usage->filesystem = filesystem_of(catalog, usage);
    log->summary = summary;
}

static bool lacks_summary(const struct catalog_log *log)
{
    return !log->summary && !log->problem;
}

static int load_one(struct catalog *catalog, struct arena *arena, struct catalog_log *log,
                    struct error *err)
{
    sqlite3_stmt *row = index_query(catalog->index, "SELECT packed FROM summaries WHERE log = ?",
                                    PARAMS(param_int(log->row)), err);
    const int found = index_step(catalog->index, row, err);
    const char *bytes = found > 0 ? sqlite3_column_blob(row, 0) : NULL;
    if (bytes)
        attach(catalog, arena, (struct slice){ bytes, (size_t)sqlite3_column_bytes(row, 0) }, log);
    sqlite3_reset(row);
    return MIN(found, 0);
}

/* In one transaction, which saves taking a lock for each. */
static int load_known(struct catalog *catalog, struct arena *arena, struct catalog_logs *logs,
                      struct error *err)
{
    if (index_run(catalog->index, "BEGIN", NULL, err) < 0)
        return -1;
    int result = 0;
    vec_each(struct catalog_log, log, logs)
        if (result == 0 && lacks_summary(log))
            result = load_one(catalog, arena, log, err);
    sqlite3_exec(index_db(catalog->index), "COMMIT", NULL, NULL, NULL);
    return result;
}

struct task {
    struct catalog_log *log;
    struct arena *arena; /* of the thread that took it */
    struct slice packed;
    struct error *problem;
};

struct batch {
    struct task tasks[RECORDS_BATCH_LOGS];
    size_t count;
    int64_t bytes;
    struct arena arenas[PARALLEL_MAX_THREADS];
};

static void batch_clear(struct batch *batch)
{
    for (size_t i = 0; i < COUNT_OF(batch->arenas); i++)
        arena_free(&batch->arenas[i]);
    batch->count = 0;
    batch->bytes = 0;
}

static int read_summary(void *context, struct arena *scratch, const struct darshan_log *opened,
                        struct error *err)
{
    struct task *task = context;
    struct catalog_summary summary;
    if (summary_of_log(scratch, opened, &summary, err) < 0)
        return -1;
    task->packed = summary_pack(task->arena, &summary);
    return 0;
}

static int run_task(void *context, size_t index, size_t thread, struct error *err)
{
    struct batch *batch = context;
    struct task *task = &batch->tasks[index];
    task->arena = &batch->arenas[thread];
    if (catalog_read_records(task->log, read_summary, task, err) == 0)
        return 0;
    task->problem = arena_copy(task->arena, err, sizeof *err);
    return error_is_outage(err) ? -1 : 0;
}

/* A failure is not stored, because it may be a temporary one of the file system. */
static int write_batch(struct catalog *catalog, const struct batch *batch, struct error *err)
{
    for (const struct task *task = batch->tasks; task < batch->tasks + batch->count; task++)
        if (!task->problem &&
            index_run(catalog->index, "REPLACE INTO summaries SELECT id, ? FROM logs WHERE id = ?",
                      PARAMS(param_blob(task->packed), param_int(task->log->row)), err) < 0)
            return -1;
    return 0;
}

static int run_batch(struct catalog *catalog, struct arena *arena, struct batch *batch,
                     struct error *err)
{
    const struct catalog_log *first = batch->tasks[0].log;
    if (request_enter(catalog->req, &darshan_source, first->system, first->path, err) < 0)
        return -1;
    if (parallel_for(batch->count, run_task, batch, err) < 0 ||
        INDEX_TRANSACTION(catalog->index, write_batch(catalog, batch, err), err) < 0)
        return -1;

    for (struct task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        if (task->problem) {
            if (catalog_recheck(catalog->req, task->log, err) < 0)
                return -1;
            task->log->problem = arena_strdup(arena, task->problem->text);
            task->log->problem_code = task->problem->code == EFBIG ? EFBIG : EIO;
        } else {
            attach(catalog, arena, task->packed, task->log); /* just packed, so it unpacks */
        }
    }
    batch_clear(batch);
    return 0;
}

int catalog_summarize(struct request *req, struct arena *arena, struct catalog_logs *logs,
                      struct error *err)
{
    if (logs->count == 0)
        return 0;
    catalog_record_logs(req, logs);
    struct catalog *catalog = catalog_of(req, err);
    if (!catalog || load_known(catalog, arena, logs, err) < 0)
        return -1;

    CLEANUP(batch_clear) struct batch batch = { 0 };
    vec_each(struct catalog_log, log, logs) {
        if (!lacks_summary(log))
            continue;
        if (!log->path)
            return fail(err, EIO, "the index file that lists %s changed meanwhile; try again",
                        error_private(log->name).text);
        batch.tasks[batch.count++] = (struct task){ log };
        batch.bytes += log->size_bytes;
        const bool is_full =
            batch.count == RECORDS_BATCH_LOGS || batch.bytes >= RECORDS_BATCH_BYTES;
        if (is_full && run_batch(catalog, arena, &batch, err) < 0)
            return -1;
    }
    return batch.count > 0 ? run_batch(catalog, arena, &batch, err) : 0;
}
