/* LSF's lsb.acct, and its spelling of an id. */
#include "connectors/lsf/acct.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int check_record(UNUSED void *context, const struct job_record *record,
                        UNUSED struct error *err)
{
    if (job_id_of(record->id).number < 0 ||
        (record->end_s != MISSING && record->end_s < record->start_s))
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct slice text = { (const char *)data, size };
    struct out state = out_to_memory(&arena);
    struct error err;
    struct job_id id;
    lsf_id_parse(&arena, text, &id);
    AUTO_INPUT struct input *in = input_from_memory(text, "fuzz", NULL, &err);
    if (in && lsf_read_acct(in, (struct job_sink){ check_record }, &state, &err) > 0 &&
        !in->is_complete && in->unfinished.size > size)
        abort();
    return 0;
}
