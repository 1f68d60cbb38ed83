#include "resolvers/jobs/stream.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/snapshot.h"
#include "resolvers/jobs/store.h"

static const struct spill_table records_table = {
    "jobs",
    "PRAGMA cache_size = -8192; CREATE TABLE records (task, provider, record)",
    "INSERT INTO records VALUES (?, ?, ?)",
    "SELECT task, provider, record FROM records ORDER BY task, rowid",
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
    if (spill_open(&stream->spill, err) < 0)
        return -1;
    for (size_t i = 0; i < stream->providers.count; i++) {
        const struct job_provider *provider = stream->providers.items[i];
        struct intake intake = { stream, i, .packed = out_to_memory(&stream->arena) };
        const struct job_sink sink = { take_record, &intake };
        stream->has_failed[i] = provider->runs(provider, req, selection, sink, err) < 0;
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

static bool systems_agree(const char *a, const char *b)
{
    return !a || !b || strcmp(a, b) == 0;
}

static void keep_selected(struct job_stream *stream, struct job_records *records)
{
    struct request *req = stream->fallback.req;
    size_t kept = 0;
    job_records_deduplicate(&stream->arena, records);
    vec_each(struct job_record, run, records) {
        if (!job_record_overlaps(run, stream->selection.window, req->now_s) ||
            !systems_agree(stream->selection.system, run->system))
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
        keep_selected(stream, own);
        vec_each(struct job_record, run, own)
            run->logged_as = stream->providers.items[i]->logged_as;
        jobs_record(stream->fallback.req, stream->providers.items[i]->base.name, false, own);
        const bool is_known = runs->count > 0;
        vec_each(const struct job_record, run, own)
            if (!is_known || !systems_agree(runs->items->system, run->system))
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
