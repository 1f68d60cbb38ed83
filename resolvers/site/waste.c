#include "resolvers/site/waste.h"

#include "common/parallel.h"
#include "resolvers/analysis/diagnosis/quota.h"
#include "resolvers/catalog/read_records.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/sources/quota/quotas.h"
#include "resolvers/storage/filesystems.h"
#include "resolvers/summary/diagnosis.h"

#include <pthread.h>

/* The columns are those of struct waste_finding. `job` tells apart jobs that have one id. */
#define CREATE_FINDINGS                                                                         \
    "CREATE TABLE findings (jobid, user, code, cost_s, node_hours, app, severity, area, title," \
    " filesystem, nodes, processes, start, unreadable, partial, job)"
#define INSERT_FINDING "INSERT INTO findings VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"

static const struct spill_table tables[] = {
    [WASTE_BY_FINDING] = { "the findings", CREATE_FINDINGS, INSERT_FINDING,
                           "SELECT * FROM findings"
                           " ORDER BY node_hours DESC, cost_s DESC, start, jobid, user, rowid" },
    [WASTE_BY_APP] = { "the findings", CREATE_FINDINGS, INSERT_FINDING,
                       "SELECT app, code, round(sum(cost_s), 6), round(sum(node_hours), 6),"
                       " count(DISTINCT job), count(DISTINCT user), count(*) - count(node_hours)"
                       " FROM findings GROUP BY app, code ORDER BY 4 DESC, 3 DESC, app, code" },
};

/* A job whose findings are not yet in the table. It owns its arena. */
struct diagnosed_job {
    struct arena arena;
    struct job_record record; /* only what a row or workload_job_name() needs */
    int64_t number;
    uint64_t logs_digest;
    int64_t unreadable_logs, partial_logs;
    double node_io_s; /* 0 if its I/O is too little to matter */
    VEC(struct waste_finding) findings;

    /* For the check of quotas. */
    struct job_writes writes;
    int64_t processes;
};

struct waste_loader {
    struct request *req;
    struct waste *waste;
    bool has_servers; /* else the logs are all that any diagnosis has */

    /* The jobs that threads are diagnosing. They hold `lock` to change anything but their own. */
    struct request *batch_req;
    const struct workload_job *batch[RECORDS_BATCH_LOGS];
    size_t batch_count;
    int64_t batch_bytes;
    pthread_mutex_t lock, large_log_lock;

    /* If the site logs quotas: the batch's jobs again, and a request apart from the walk's lookup,
     * which would forget what was read. */
    struct diagnosed_job *writers;
    struct subrequest quotas;

    int64_t jobs; /* before the batch */
    struct diagnosed_job heaviest[WASTE_FULL_JOBS];
};

static void diagnosed_job_free(struct diagnosed_job *job)
{
    arena_free(&job->arena);
}

static void loader_free(struct waste_loader *loader)
{
    for (size_t i = 0; i < COUNT_OF(loader->heaviest); i++)
        diagnosed_job_free(&loader->heaviest[i]);
    for (size_t i = 0; loader->writers && i < RECORDS_BATCH_LOGS; i++)
        diagnosed_job_free(&loader->writers[i]);
    subrequest_end(&loader->quotas);
}

/* One job's rows. */

static const char *app_of(const struct finding *finding, const struct darshan_job *logs)
{
    const char *first = NULL;
    for (const struct catalog_log *log = logs->logs; log < logs->logs + logs->log_count; log++) {
        if (log->app && (!finding->log || strcmp(log->name, finding->log) == 0))
            return log->app;
        first = first ? first : log->app;
    }
    return first;
}

/* Takes either the findings about quotas, or all the others. */
static void take_findings(struct diagnosed_job *job, const struct darshan_job *logs,
                          const struct diagnosis *diagnosis, bool of_quotas)
{
    struct arena *arena = &job->arena;
    job->findings.count = 0;
    vec_each(const struct finding, finding, &diagnosis->findings) {
        if ((strcmp(finding->code, OVER_QUOTA) == 0) != of_quotas)
            continue;
        const double cost_s = estimate_rounded(finding->cost_s);
        *vec_push(arena, &job->findings) = (struct waste_finding){
            .code = arena_strdup(arena, finding->code),
            .cost_s = cost_s,
            .node_hours = round(cost_s * real_of(job->record.node_count) / HOUR_S * 1e6) / 1e6,
            .app = arena_strdup(arena, app_of(finding, logs)),
            .severity = arena_strdup(arena, finding->severity),
            .area = arena_strdup(arena, finding->area),
            .title = arena_strdup(arena, finding->title),
            .filesystem = arena_strdup(arena, finding->filesystem),
            .processes = diagnosis->processes,
        };
    }
}

static int insert_rows(struct waste *waste, const struct diagnosed_job *job, struct error *err)
{
    const struct job_record *record = &job->record;
    vec_each(const struct waste_finding, f, &job->findings) {
        const struct param *row = PARAMS(
            param_text(record->id), param_text(record->user), param_text(f->code),
            param_real(f->cost_s), param_real(f->node_hours), param_text(f->app),
            param_text(f->severity), param_text(f->area), param_text(f->title),
            param_text(f->filesystem), param_int(record->node_count), param_int(f->processes),
            param_int(record->start_s), param_int(job->unreadable_logs),
            param_int(job->partial_logs), param_int(job->number));
        if (spill_insert(&waste->spill, row, err) < 0)
            return -1;
    }
    return 0;
}

/* Every job, by its logs. */

/* The logs of index files come last, and a diagnosis does not use them. */
static struct darshan_job logs_of(struct request *req, const struct workload_job *job)
{
    size_t count = job->log_count;
    while (count > 0 && !job->logs[count - 1].path)
        count--;
    return (struct darshan_job){ req, job->record.id, job->logs, count };
}

static int64_t size_of(const struct darshan_job *logs)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < logs->log_count; i++)
        bytes += MAX(logs->logs[i].size_bytes, 0);
    return bytes;
}

static uint64_t digest_of(const struct darshan_job *logs)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < logs->log_count; i++)
        digest += hash_bytes(slice_of(logs->logs[i].path), 0);
    return digest;
}

static void describe(struct diagnosed_job *job, const struct job_record *record,
                     const struct darshan_job *logs, const struct diagnosis *diagnosis)
{
    job->record = job_record_blank();
    job->record.id = arena_strdup(&job->arena, record->id);
    job->record.user = arena_strdup(&job->arena, record->user);
    job->record.system = arena_strdup(&job->arena, record->system);
    job->record.uid = record->uid;
    job->record.start_s = record->start_s;
    job->record.end_s = record->end_s;
    job->record.node_count = record->node_count;
    job->logs_digest = digest_of(logs);
    job->unreadable_logs = (int64_t)logs->log_count - diagnosis->logs;
    for (size_t i = 0; i < logs->log_count; i++)
        job->partial_logs += catalog_is_partial(&logs->logs[i]);
    if (diagnosis->io_s > 0 && strcmp(diagnosis->verdict, "little_io") != 0)
        job->node_io_s = diagnosis->io_s * (double)MAX(record->node_count, 1);
    job->processes = diagnosis->processes;
    take_findings(job, logs, diagnosis, false);
}

/* Ties are broken so that the order in which threads finish does not matter. */
static bool is_heavier(const struct diagnosed_job *a, const struct diagnosed_job *b)
{
    return a->node_io_s != b->node_io_s ? a->node_io_s > b->node_io_s : a->number < b->number;
}

/* Swaps `*job` with the lightest of the heaviest, if it is heavier. Then writes out what is left.
 */
static int keep_or_insert(struct waste_loader *loader, struct diagnosed_job *job, struct error *err)
{
    struct diagnosed_job *lightest = loader->heaviest;
    for (size_t i = 1; i < COUNT_OF(loader->heaviest); i++)
        if (is_heavier(lightest, &loader->heaviest[i]))
            lightest = &loader->heaviest[i];
    loader->waste->gaps.unreadable += job->unreadable_logs;
    const bool needs_servers = loader->has_servers && job->node_io_s > 0;
    loader->waste->jobs_by_logs_alone += needs_servers;
    if (needs_servers && is_heavier(job, lightest)) {
        const struct diagnosed_job displaced = *lightest;
        *lightest = *job;
        *job = displaced;
    }
    return insert_rows(loader->waste, job, err);
}

static int diagnose_one(void *context, size_t index, UNUSED size_t thread, struct error *err)
{
    struct waste_loader *loader = context;
    struct subrequest sub = { .outer = loader->batch_req };
    const struct darshan_job logs = logs_of(subrequest_begin(&sub), loader->batch[index]);
    sub.req->on_enter = NULL; /* the batch has entered the source for all its threads */
    sub.req->recorder = NULL;

    const bool is_large = size_of(&logs) >= RECORDS_LARGE_BYTES;
    CLEANUP(diagnosed_job_free)
    struct diagnosed_job job = { .number = loader->jobs + (int64_t)index };
    if (is_large)
        pthread_mutex_lock(&loader->large_log_lock);
    const struct job_record *record = &loader->batch[index]->record;
    struct diagnosed_job *writer = loader->writers ? &loader->writers[index] : NULL;
    if (writer)
        *writer = (struct diagnosed_job){
            .number = job.number,
            .writes = { record->user,
                        record->account,
                        record->uid,
                        { record->start_s, record->end_s } },
        };
    const struct diagnosis *diagnosis =
        writer ? diagnosis_with_writes(&logs, &writer->arena, &writer->writes)
               : diagnosis_of_logs(&logs, NULL);
    describe(&job, record, &logs, diagnosis);
    if (writer)
        describe(writer, record, &logs, diagnosis);

    pthread_mutex_lock(&loader->lock);
    subrequest_end(&sub);
    const int result = keep_or_insert(loader, &job, err);
    pthread_mutex_unlock(&loader->lock);
    if (is_large)
        pthread_mutex_unlock(&loader->large_log_lock);
    return result;
}

static int check_quotas(struct waste_loader *loader, size_t index, struct error *err)
{
    CLEANUP(diagnosed_job_free) struct diagnosed_job job = loader->writers[index];
    loader->writers[index] = (struct diagnosed_job){ 0 };
    AUTO_SUBREQUEST struct subrequest sub = { .outer = loader->quotas.req };
    const struct darshan_job logs = logs_of(subrequest_begin(&sub), loader->batch[index]);
    struct diagnosis diagnosis = { .processes = job.processes };
    loader->waste->lacks_quotas |= !diagnosis_sift_quotas(sub.req, &job.writes, &diagnosis);
    take_findings(&job, &logs, &diagnosis, true);
    return insert_rows(loader->waste, &job, err);
}

static int run_batch(struct waste_loader *loader, struct error *err)
{
    if (loader->batch_count == 0)
        return 0;
    const struct catalog_log *first = loader->batch[0]->logs;
    if (request_enter(loader->batch_req, &darshan_source, first->system, first->path, err) < 0 ||
        parallel_for(loader->batch_count, diagnose_one, loader, err) < 0)
        return -1;
    for (size_t i = 0; loader->writers && i < loader->batch_count; i++)
        if (check_quotas(loader, i, err) < 0)
            return -1;
    loader->jobs += (int64_t)loader->batch_count;
    loader->batch_count = 0;
    loader->batch_bytes = 0;
    return 0;
}

static int diagnose_all(void *context, struct request *req, const struct workload *jobs,
                        struct error *err)
{
    struct waste_loader *loader = context;
    loader->batch_req = req;
    vec_each(const struct workload_job, job, jobs) {
        const struct darshan_job logs = logs_of(req, job);
        loader->waste->jobs_without_logs += job->log_count == 0 && !job->follows_leader;
        loader->waste->gaps.indexed += (int64_t)(job->log_count - logs.log_count);
        if (logs.log_count == 0)
            continue;
        loader->batch[loader->batch_count++] = job;
        loader->batch_bytes += size_of(&logs);
        const bool is_full = loader->batch_count == COUNT_OF(loader->batch) ||
                             loader->batch_bytes >= RECORDS_BATCH_BYTES;
        if (is_full && run_batch(loader, err) < 0)
            return -1;
    }
    return run_batch(loader, err);
}

/* The heaviest jobs, in full. */

/* The job keeps what its logs gave unless its id surely leads to those same logs. A requeued job's
 * id leads to those of all its runs, and a disputed one may lead to another user's. */
static int diagnose_fully(struct waste_loader *loader, struct diagnosed_job *job, struct error *err)
{
    AUTO_SUBREQUEST struct subrequest sub = { .outer = loader->req };
    struct request *req = subrequest_begin(&sub);
    const char *name;
    if (workload_job_name(req, &job->record, &name, err) < 0)
        return -1;
    const struct job *found;
    const int is_known = job_lookup(req, name, &found, err);
    if (is_known <= 0 || found->is_doubted)
        return MIN(is_known, 0);
    const struct catalog_logs *logs = job_logs(req, found, err);
    if (!logs)
        return -1;
    const struct darshan_job own = { req, found->id, logs->items, logs->count };
    if (digest_of(&own) != job->logs_digest)
        return 0;
    take_findings(job, &own, diagnosis_of_job(req, found), false);
    loader->waste->jobs_by_logs_alone--;
    return 0;
}

/* A list that cannot be had may have names in it. */
static bool knows_any_filesystem(struct request *req)
{
    struct names names = { 0 };
    struct error ignored;
    return filesystems_list(req, &names, &ignored) < 0 || names.count > 0;
}

int waste_load(struct request *req, const struct workload_query *query, enum waste_rows rows,
               struct waste *waste, struct error *err)
{
    *waste = (struct waste){ .spill = { &tables[rows] } };
    CLEANUP(loader_free)
    struct waste_loader loader = { req, waste, knows_any_filesystem(req),
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .large_log_lock = PTHREAD_MUTEX_INITIALIZER };
    if (quotas_are_configured(req->config)) {
        loader.writers = arena_array(req->arena, struct diagnosed_job, RECORDS_BATCH_LOGS);
        loader.quotas.outer = req;
        subrequest_begin(&loader.quotas);
    }
    if (spill_open(&waste->spill, err) < 0 ||
        workload_each_for_logs(req, query, diagnose_all, &loader, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(loader.heaviest); i++) {
        struct diagnosed_job *job = &loader.heaviest[i];
        if (job->node_io_s > 0 && diagnose_fully(&loader, job, err) < 0)
            request_do_without(req, err);
        if (insert_rows(waste, job, err) < 0)
            return -1;
    }
    return 0;
}

void waste_close(struct waste *waste)
{
    spill_close(&waste->spill);
}

/* Taking the rows. */

static double column_real(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? (double)NAN
                                                           : sqlite3_column_double(row, column);
}

int waste_next_finding(struct waste *waste, struct waste_finding *finding, struct error *err)
{
    sqlite3_stmt *row = waste->spill.row;
    const int more = spill_next(&waste->spill, err);
    if (more > 0)
        *finding = (struct waste_finding){
            peek_text(row, 0),   peek_text(row, 1),   peek_text(row, 2),   column_real(row, 3),
            column_real(row, 4), peek_text(row, 5),   peek_text(row, 6),   peek_text(row, 7),
            peek_text(row, 8),   peek_text(row, 9),   column_int(row, 10), column_int(row, 11),
            column_int(row, 12), column_int(row, 13), column_int(row, 14),
        };
    return more;
}

int waste_next_total(struct waste *waste, struct waste_total *total, struct error *err)
{
    sqlite3_stmt *row = waste->spill.row;
    const int more = spill_next(&waste->spill, err);
    if (more > 0)
        *total = (struct waste_total){
            peek_text(row, 0),  peek_text(row, 1),  column_real(row, 2), column_real(row, 3),
            column_int(row, 4), column_int(row, 5), column_int(row, 6),
        };
    return more;
}
