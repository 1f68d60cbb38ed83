/* The accounting log of PBS: reading it, and making jobs of it. */
#include "connectors/pbs/accounting.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/pack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void join(struct arena *arena, const struct job_records *entries, int64_t number)
{
    struct job_records runs = { 0 };
    vec_each(const struct job_record, entry, entries)
        if (job_id_of(entry->id).number == number)
            *vec_push(arena, &runs) = *entry;
    pbs_accounting_join(arena, &runs, 1709700000, NULL);
    vec_each(struct job_record, run, &runs) {
        run->logged_as = JOB_LOGGED_AS_NUMBER;
        if (job_id_of(run->id).number != number)
            abort();
    }
    const char *id = arena_printf(arena, "%lld", (long long)number);
    const struct job_query query = { id, job_id_of(id), .date = { INT64_MIN, INT64_MAX } };
    const struct job *job = job_assemble(arena, &query, &runs, NULL, 1800000000);
    if (number == MISSING || runs.count == 0 ||
        (job && job->runtime_s != MISSING && job->runtime_s < 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct out packed = out_to_memory(&arena), state = out_to_memory(&arena);
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    if (!in ||
        pbs_accounting_read(in, (struct job_sink){ job_pack_each, &packed }, &state, &err) < 0)
        return 0;

    struct job_records entries = { 0 };
    if (job_unpack(&arena, out_contents(&packed), &entries, &err) < 0)
        abort();
    for (size_t i = 0; i < MIN(entries.count, 4); i++)
        join(&arena, &entries, job_id_of(entries.items[i].id).number);
    return 0;
}
