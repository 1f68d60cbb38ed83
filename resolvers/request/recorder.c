#include "resolvers/request/recorder.h"

#include "resolvers/jobs/pack.h"

#include <inttypes.h>

static struct recorder *recorder_of(const struct request *req)
{
    return req->on_enter == recorder_enter ? req->enter_context : NULL;
}

/* The keys of different kinds of thing start differently. */
static bool is_news(struct recorder *recorder, struct slice key)
{
    const size_t count = recorder->recorded.count;
    return map_intern(recorder->arena, &recorder->recorded, key, count) == count;
}

int recorder_enter(void *context, UNUSED const char *source_key, const char *place,
                   UNUSED struct error *err)
{
    struct recorder *recorder = context;
    if (*place == '/' && is_news(recorder, slice_of(place)))
        names_add(recorder->arena, &recorder->paths, arena_strdup(recorder->arena, place));
    return 0;
}

void recorder_add_dated_file(struct request *req, const char *path, bool is_of_all_time)
{
    struct recorder *recorder = recorder_of(req);
    if (recorder)
        map_intern(recorder->arena, is_of_all_time ? &recorder->listed : &recorder->sought,
                   slice_of(path), 0);
}

bool recorder_only_listed(const struct recorder *recorder, const char *path)
{
    return map_find(&recorder->listed, slice_of(path)) != MAP_ABSENT &&
           map_find(&recorder->sought, slice_of(path)) == MAP_ABSENT;
}

void recorder_add_span(struct request *req, struct recorded_span span)
{
    struct recorder *recorder = recorder_of(req);
    if (!recorder)
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key =
        arena_printf(&scratch, "span %p %" PRId64 " %" PRId64 " %s", (const void *)span.provider,
                     span.window.start_s, span.window.end_s, span.fs);
    if (!is_news(recorder, slice_of(key)))
        return;
    span.fs = arena_strdup(recorder->arena, span.fs);
    *vec_push(recorder->arena, &recorder->spans) = span;
}

static void add_job(struct recorder *recorder, struct recorded_job recorded)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out key = out_to_memory(&scratch);
    out_printf(&key, "record %s %d ", recorded.provider, recorded.was_looked_up);
    const size_t prefix = out_contents(&key).size;
    job_pack(&key, &recorded.record);
    if (!is_news(recorder, out_contents(&key)))
        return;

    struct slice packed = slice_from(out_contents(&key), prefix);
    packed.data = slice_dup(recorder->arena, packed);
    struct job_records copy = { 0 };
    struct error ignored; /* it has just been packed */
    job_unpack(&scratch, packed, &copy, &ignored);
    vec_each(const struct job_record, record, &copy) {
        recorded.record = *record;
        *vec_push(recorder->arena, &recorder->records) = recorded;
    }
}

void recorder_add_jobs(struct request *req, const char *provider, bool were_looked_up,
                       const struct job_records *records)
{
    struct recorder *recorder = recorder_of(req);
    for (size_t i = 0; recorder && i < records->count; i++)
        add_job(recorder, (struct recorded_job){ provider, were_looked_up, records->items[i] });
}

static void add_log(struct recorder *recorder, struct catalog_log log)
{
    const int64_t key[] = { 0, log.row };
    if (!is_news(recorder, SLICE_OF_OBJECT(key)))
        return;
    const char **const texts[] = { &log.name, &log.path,    &log.system,
                                   &log.user, &log.problem, &log.exe,
                                   &log.app,  &log.version, &log.indexed_path };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_strdup(recorder->arena, *texts[i]);
    log.summary = NULL;
    *vec_push(recorder->arena, &recorder->logs) = log;
}

void recorder_add_logs(struct request *req, const struct catalog_logs *logs)
{
    struct recorder *recorder = recorder_of(req);
    for (size_t i = 0; recorder && i < logs->count; i++)
        add_log(recorder, logs->items[i]);
}

void recorder_add_gap(struct request *req, const struct error *cause)
{
    struct recorder *recorder = recorder_of(req);
    struct error plain = *cause;
    if (recorder && !names_contain(&recorder->gaps, error_unmark(plain.text)))
        names_add(recorder->arena, &recorder->gaps, arena_strdup(recorder->arena, plain.text));
}
