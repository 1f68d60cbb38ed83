/* A snapshot's job records: what is read must be written and read again as the same records. */
#include "resolvers/jobs/pack.h"
#include "resolvers/jobs/record_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int read_packed(struct slice text, struct out *packed)
{
    struct error err;
    AUTO_INPUT struct input *in = input_from_memory(text, "fuzz", NULL, &err);
    return in ? job_text_read(in, (struct job_sink){ job_pack_each, packed }, NULL, &err) : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out first = out_to_memory(&arena), text = out_to_memory(&arena);
    struct out second = out_to_memory(&arena);
    struct job_records records = { 0 };
    struct error err;
    if (read_packed((struct slice){ (const char *)data, size }, &first) < 0)
        return 0;
    if (job_unpack(&arena, out_contents(&first), &records, &err) < 0)
        abort();
    job_text_write(&text, &records);
    if (read_packed(out_contents(&text), &second) < 0 ||
        !slice_equal(out_contents(&first), out_contents(&second)))
        abort();
    return 0;
}
