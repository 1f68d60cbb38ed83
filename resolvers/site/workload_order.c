/* A window's jobs in the order of their starts, sorted on disk. */
#include "cache/spill.h"
#include "resolvers/jobs/store.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/site/workload.h"

/* The members of a job that hold no pointers. */
#define FIGURES_AT offsetof(struct workload_job, log_count)
#define FIGURES_SIZE (sizeof(struct workload_job) - FIGURES_AT)

static const struct spill_table jobs_table = {
    "jobs",
    "PRAGMA cache_size = -8192; CREATE TABLE jobs (start_s, figures, record)",
    "INSERT INTO jobs VALUES (?, ?, ?)",
    "SELECT start_s, figures, record FROM jobs ORDER BY start_s, rowid",
};

static int spill_jobs(void *spill, struct request *req, const struct workload *jobs,
                      struct error *err)
{
    struct out packed = out_to_memory(req->arena);
    vec_each(const struct workload_job, job, jobs) {
        const struct slice figures = { (const char *)job + FIGURES_AT, FIGURES_SIZE };
        packed.next = packed.buffer;
        job_pack(&packed, &job->record);
        if (spill_insert(spill,
                         PARAMS(param_int(job->record.start_s), param_blob(figures),
                                param_blob(out_contents(&packed))),
                         err) < 0)
            return -1;
    }
    return 0;
}

static int read_job(struct arena *arena, sqlite3_stmt *row, struct workload_job *job,
                    struct error *err)
{
    struct slice packed = job_store_bytes(row, 2);
    packed.data = slice_dup(arena, packed);
    memcpy((char *)job + FIGURES_AT, job_store_bytes(row, 1).data, FIGURES_SIZE);
    return job_unpack_next(&packed, &job->record, err);
}

static int by_start(const void *a, const void *b)
{
    const struct job_record *x = &((const struct workload_job *)a)->record;
    const struct job_record *y = &((const struct workload_job *)b)->record;
    if (x->start_s != y->start_s)
        return COMPARE(x->start_s, y->start_s);
    const int order = strverscmp(x->id, y->id);
    return order ? order : COMPARE(x->uid, y->uid);
}

/* The spill knows nothing of ids, so a batch ends only between two starts, and is sorted again. */
int workload_each_by_start(struct request *req, const struct workload_query *query,
                           workload_visitor *visit, void *context, struct error *err)
{
    AUTO_SPILL struct spill spill = { &jobs_table };
    if (spill_open(&spill, err) < 0 || workload_each(req, query, spill_jobs, &spill, err) < 0)
        return -1;

    AUTO_SUBREQUEST struct subrequest sub = { req };
    int more = spill_next(&spill, err);
    while (more > 0) {
        struct request *batch = subrequest_begin(&sub);
        struct workload jobs = { 0 };
        for (int64_t last_s = MISSING; more > 0; more = spill_next(&spill, err)) {
            if (jobs.count >= WORKLOAD_BATCH && column_int(spill.row, 0) != last_s)
                break;
            last_s = column_int(spill.row, 0);
            if (read_job(batch->arena, spill.row, vec_push(batch->arena, &jobs), err) < 0)
                return -1;
        }
        vec_sort(&jobs, by_start);
        const int status = more < 0 ? -1 : visit(context, batch, &jobs, err);
        if (status != 0)
            return status;
    }
    return more;
}
