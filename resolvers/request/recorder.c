#include "resolvers/request/recorder.h"

#include "resolvers/jobs/pack.h"

#include <inttypes.h>

static struct witness *witness_of(const struct request *req)
{
    return req->gate == witness_gate ? req->gate_context : NULL;
}

/* The keys of different kinds of thing start differently. */
static bool is_news(struct witness *witness, struct slice key)
{
    const size_t count = witness->heard.count;
    return map_intern(witness->arena, &witness->heard, key, count) == count;
}

int witness_gate(void *context, UNUSED const char *lane, const char *place,
                 UNUSED struct error *err)
{
    struct witness *witness = context;
    if (*place == '/' && is_news(witness, slice_of(place)))
        names_add(witness->arena, &witness->paths, arena_strdup(witness->arena, place));
    return 0;
}

void witness_dated_file(struct request *req, const char *path, bool is_of_all_time)
{
    struct witness *witness = witness_of(req);
    if (witness)
        map_intern(witness->arena, is_of_all_time ? &witness->listed : &witness->sought,
                   slice_of(path), 0);
}

bool witness_only_listed(const struct witness *witness, const char *path)
{
    return map_find(&witness->listed, slice_of(path)) != MAP_ABSENT &&
           map_find(&witness->sought, slice_of(path)) == MAP_ABSENT;
}

void witness_span(struct request *req, struct heard_span span)
{
    struct witness *witness = witness_of(req);
    if (!witness)
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key =
        arena_printf(&scratch, "span %p %" PRId64 " %" PRId64 " %s", (const void *)span.provider,
                     span.window.start_s, span.window.end_s, span.fs);
    if (!is_news(witness, slice_of(key)))
        return;
    span.fs = arena_strdup(witness->arena, span.fs);
    *vec_push(witness->arena, &witness->spans) = span;
}

static void hear_record(struct witness *witness, struct heard_record heard)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out key = out_to_memory(&scratch);
    out_printf(&key, "record %s %d ", heard.provider, heard.was_looked_up);
    const size_t prefix = out_contents(&key).size;
    job_pack(&key, &heard.record);
    if (!is_news(witness, out_contents(&key)))
        return;

    struct slice packed = slice_from(out_contents(&key), prefix);
    packed.data = slice_dup(witness->arena, packed);
    struct job_records copy = { 0 };
    struct error ignored; /* it has just been packed */
    job_unpack(&scratch, packed, &copy, &ignored);
    vec_each(const struct job_record, record, &copy) {
        heard.record = *record;
        *vec_push(witness->arena, &witness->records) = heard;
    }
}

void witness_records(struct request *req, const char *provider, bool were_looked_up,
                     const struct job_records *records)
{
    struct witness *witness = witness_of(req);
    for (size_t i = 0; witness && i < records->count; i++)
        hear_record(witness, (struct heard_record){ provider, were_looked_up, records->items[i] });
}

static void hear_log(struct witness *witness, struct catalog_log log)
{
    const int64_t key[] = { 0, log.row };
    if (!is_news(witness, SLICE_OF_OBJECT(key)))
        return;
    const char **const texts[] = { &log.name, &log.path,    &log.system,
                                   &log.user, &log.problem, &log.exe,
                                   &log.app,  &log.version, &log.indexed_path };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_strdup(witness->arena, *texts[i]);
    log.summary = NULL;
    *vec_push(witness->arena, &witness->logs) = log;
}

void witness_logs(struct request *req, const struct catalog_logs *logs)
{
    struct witness *witness = witness_of(req);
    for (size_t i = 0; witness && i < logs->count; i++)
        hear_log(witness, logs->items[i]);
}

void witness_gap(struct request *req, const struct error *cause)
{
    struct witness *witness = witness_of(req);
    if (witness && !names_contain(&witness->gaps, cause->text))
        names_add(witness->arena, &witness->gaps, arena_strdup(witness->arena, cause->text));
}
