#include "resolvers/jobs/stream.h"

#include "resolvers/catalog/runs.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/losses.h"
#include "resolvers/jobs/snapshot.h"
#include "resolvers/jobs/store.h"

#include <inttypes.h>

static const struct spill_table records_table = {
    "jobs",
    "PRAGMA cache_size = -8192; CREATE TABLE records (task, provider, record)",
    "INSERT INTO records VALUES (?, ?, ?)",
    "SELECT task, provider, record FROM records ORDER BY task, rowid",
};

/* What a provider has of the job that it was last asked about. An array's tasks come together. */
struct last_found {
    const char *id;
    struct job_records records;
    struct map ended; /* positions in `records`, by id */
};

struct intake {
    struct job_stream *stream;
    size_t provider, count;
    struct out packed;
};

static int take_record(void *context, const struct job_record *record, struct error *err)
{
    struct intake *intake = context;
    if (record->step)
        return 0;
    if (++intake->count > JOBS_MAX_RUNS)
        return jobs_fail_too_many(err);
    intake->packed.next = intake->packed.buffer;
    job_pack(&intake->packed, record);
    return spill_insert(&intake->stream->spill,
                        PARAMS(param_blob(job_record_key(record)),
                               param_int((int64_t)intake->provider),
                               param_blob(out_contents(&intake->packed))),
                        err);
}

static int step(struct job_stream *stream, struct error *err)
{
    const int more = spill_next(&stream->spill, err);
    stream->has_row = more > 0;
    return MIN(more, 0);
}

int job_stream_open_among(struct job_stream *stream, struct request *req,
                          struct job_providers providers, const struct job_selection *selection,
                          struct error *err)
{
    *stream = (struct job_stream){ .providers = providers,
                                   .selection = *selection,
                                   .fallback = { req },
                                   .spill = { &records_table } };
    if (stream->providers.count == 0)
        return 0;
    stream->has_failed = arena_array(req->arena, bool, stream->providers.count);
    stream->last_found = arena_array(req->arena, struct last_found, stream->providers.count);
    if (spill_open(&stream->spill, err) < 0)
        return -1;
    for (size_t i = 0; i < stream->providers.count; i++) {
        const struct job_provider *provider = stream->providers.items[i];
        struct intake intake = { stream, i, .packed = out_to_memory(&stream->arena) };
        const struct job_sink sink = { take_record, &intake };
        stream->has_failed[i] = job_provider_give_runs(provider, req, selection, sink, err) < 0;
        if (stream->has_failed[i])
            fallback_failed(&stream->fallback, err);
    }
    return step(stream, err);
}

int job_stream_open(struct job_stream *stream, struct request *req,
                    const struct job_selection *selection, struct error *err)
{
    return job_stream_open_among(stream, req, job_providers(req, JOB_ASK_FACTS), selection, err);
}

static int read_task(struct job_stream *stream, struct job_records *by_provider, struct error *err)
{
    struct arena *arena = &stream->arena;
    sqlite3_stmt *row = stream->spill.row;
    struct slice task = job_store_bytes(row, 0);
    task.data = slice_dup(arena, task);
    while (stream->has_row && slice_equal(job_store_bytes(row, 0), task)) {
        const int64_t i = column_int(row, 1);
        if ((!stream->has_failed[i] &&
             job_store_records(arena, row, 2, &by_provider[i], err) < 0) ||
            step(stream, err) < 0)
            return -1;
    }
    return 0;
}

static void find_job(struct request *req, const struct job_provider *provider,
                     const struct job_record *run, struct last_found *found)
{
    const int64_t number = job_id_of(run->id).number;
    if (job_id_of(found->id).number == number)
        return;
    *found = (struct last_found){ arena_printf(req->arena, "%" PRId64, number) };
    const struct job_query query = { found->id, job_id_of(found->id),
                                     .date = { run->start_s, req->now_s + 1 } };
    struct error err;
    if (job_provider_find(provider, req, &query, &found->records, &err) < 0)
        request_do_without(req, &err);
    job_records_deduplicate(req->arena, &found->records);
    for (size_t i = found->records.count; i-- > 0;)
        if (job_record_is_over(&found->records.items[i]))
            map_intern(req->arena, &found->ended, slice_of(found->records.items[i].id), i);
}

/* Gives a run that is still going its end, if another provider has that. The end may lie before the
 * window, so the other's runs in the window do not tell. */
static void find_end(struct job_stream *stream, const struct job_provider *provider,
                     struct job_record *run)
{
    for (size_t i = 0; i < stream->providers.count && !job_record_is_over(run); i++) {
        struct last_found *found = &stream->last_found[i];
        if (run->start_s == MISSING || stream->has_failed[i] ||
            !job_providers_are_peers(provider, stream->providers.items[i]))
            continue;
        find_job(stream->fallback.req, stream->providers.items[i], run, found);
        const size_t at = map_find(&found->ended, slice_of(run->id));
        const struct job_record *ended = at == MAP_ABSENT ? NULL : &found->records.items[at];
        if (ended && ended->end_s >= run->start_s && job_records_are_of_one_job(run, ended) &&
            ended->phase != JOB_PHASE_REQUEUED)
            *run = *ended;
    }
}

static void keep_selected(struct job_stream *stream, const struct job_provider *provider,
                          struct job_records *records)
{
    struct request *req = stream->fallback.req;
    size_t kept = 0;
    vec_each(struct job_record, run, records)
        run->logged_as = provider->logged_as;
    job_records_deduplicate(&stream->arena, records);
    vec_each(struct job_record, run, records) {
        find_end(stream, provider, run);
        if (!job_record_overlaps(run, stream->selection.window, req->now_s) ||
            !runs_systems_agree(stream->selection.system, run->system))
            continue;
        if (run->end_s == MISSING)
            request_is_live(req);
        run->raw_id = run->raw_id ? run->raw_id : run->id;
        records->items[kept++] = *run;
    }
    records->count = kept;
}

/* A run that an earlier provider has too is left out. */
static void merge_providers(struct job_stream *stream, struct job_records *by_provider)
{
    struct job_records *runs = &stream->runs;
    *runs = (struct job_records){ 0 };
    for (size_t i = 0; i < stream->providers.count; i++) {
        struct job_records *own = &by_provider[i];
        keep_selected(stream, stream->providers.items[i], own);
        jobs_record(stream->fallback.req, stream->providers.items[i]->base.name, false, own);
        const bool is_known = runs->count > 0;
        vec_each(const struct job_record, run, own)
            if (!is_known || !runs_systems_agree(runs->items->system, run->system))
                *vec_push(&stream->arena, runs) = *run;
    }
}

int job_stream_next(struct job_stream *stream, struct error *err)
{
    while (stream->has_row) {
        arena_free(&stream->arena);
        struct job_records *by_provider =
            arena_array(&stream->arena, struct job_records, stream->providers.count);
        if (read_task(stream, by_provider, err) < 0)
            return -1;
        merge_providers(stream, by_provider);
        if (stream->runs.count > 0)
            return stream->had_runs = true;
    }
    return fallback_finish(&stream->fallback, stream->had_runs, err);
}

void job_stream_close(struct job_stream *stream)
{
    spill_close(&stream->spill);
    arena_free(&stream->arena);
    *stream = (struct job_stream){ 0 };
}
