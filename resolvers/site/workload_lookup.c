/* A walk over a window's jobs as one lookup. To ask it again is to walk without the visitor. */
#include "resolvers/jobs/pack.h"
#include "resolvers/request/lookup.h"
#include "resolvers/site/workload.h"

extern const struct source workload_source;

struct walk {
    workload_visitor *visit; /* or NULL */
    void *context;
    uint64_t digest;
};

static uint64_t digest_of(const struct workload_job *job, uint64_t digest)
{
    struct job_record record = job->record;
    record.elapsed_s = MISSING; /* it changes for as long as the job runs */
    digest = job_records_digest(&(struct job_records){ &record, 1, 1 }, digest);
    const int64_t facts[] = { job->follows_leader, job->ambiguity != NULL, job->ambiguous_logs };
    return catalog_logs_digest(job->logs, job->log_count,
                               hash_bytes(SLICE_OF_OBJECT(facts), digest));
}

static int take_batch(void *context, struct request *req, const struct workload *jobs,
                      struct error *err)
{
    struct walk *walk = context;
    vec_each(const struct workload_job, job, jobs)
        walk->digest = digest_of(job, walk->digest);
    return walk->visit ? walk->visit(walk->context, req, jobs, err) : 0;
}

static int answer(struct request *req, const struct lookup *lookup, void *result, uint64_t *digest,
                  struct error *err)
{
    const int64_t *numbers = lookup->numbers;
    const struct workload_query query = { { numbers[0], numbers[1] },
                                          lookup->texts[0],
                                          numbers[2] };
    struct walk *walk = result ? result : &(struct walk){ 0 };
    const int status = workload_each(req, &query, take_batch, walk, err);
    *digest = walk->digest;
    return status;
}

int workload_each_for_logs(struct request *req, const struct workload_query *query,
                           workload_visitor *visit, void *context, struct error *err)
{
    const struct lookup lookup = {
        .numbers = { query->window.start_s, query->window.end_s, query->with_io },
        .texts = { query->user },
    };
    return request_lookup(req, &workload_source, &lookup, &(struct walk){ visit, context }, err);
}

static lookup_fn *const lookups[] = { answer };

const struct source workload_source = {
    .name = "workload",
    .doc = "the jobs of a window, with their Darshan logs",
    .lookups = lookups,
    .lookup_count = COUNT_OF(lookups),
};
