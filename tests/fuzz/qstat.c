/* The replies of qstat, and the spellings of PBS's ids. */
#include "connectors/pbs/qstat.h"

#include "common/hostlist.h"
#include "connectors/pbs/id.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int check_record(UNUSED void *context, const struct job_record *record,
                        UNUSED struct error *err)
{
    int64_t count;
    if (job_id_of(record->id).number == MISSING || !record->user || !record->state ||
        (record->end_s != MISSING && record->end_s < record->start_s) ||
        (record->nodes &&
         (!hostlist_count(slice_of(record->nodes), &count) || count != record->node_count)))
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct slice text = { (const char *)data, size };
    struct job_id id;
    if (pbs_id_parse(&arena, text, &id) && job_id_of(slice_dup(&arena, id.text)).kind != id.kind)
        abort();

    struct error err;
    struct out state = out_to_memory(&arena);
    AUTO_INPUT struct input *in = input_from_memory(text, "fuzz", NULL, &err);
    if (in)
        qstat_read_saved(in, (struct job_sink){ check_record }, &state, &err);
    return 0;
}
