/* Saved sacct output: reading it, making jobs of it, and saving those again.
 *
 * Seeds: sacct*
 */
#include "connectors/slurm/sacct.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/pack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void assemble(struct arena *arena, const struct job_records *records, const char *id)
{
    const struct job_query query = { id, job_id_of(id), .date = { INT64_MIN, INT64_MAX } };
    const struct job *job = job_assemble(arena, &query, records, NULL, 1800000000);
    if (!job)
        return;
    struct out out = out_to_memory(arena);
    sacct_write(&out, &job->runs);
    if (job->runs.count == 0 || (job->runtime_s != MISSING && job->runtime_s < 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct out packed = out_to_memory(&arena);
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    if (!in || sacct_read(in, (struct job_sink){ job_pack_each, &packed }, &err) < 0)
        return 0;

    struct job_records records = { 0 };
    if (job_unpack(&arena, out_contents(&packed), &records, &err) < 0)
        abort();
    for (size_t i = 0; i < MIN(records.count, 3); i++)
        assemble(&arena, &records, records.items[i].id);
    return 0;
}
