/* Saved pages of hits, read both as collectd's and as GridFTP's.
 * Seeds: collectd*.json collectd*.json.gz globus*.json globus*.json.gz */
#include "connectors/collectd.h"
#include "connectors/gridftp.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int inspect(UNUSED void *context, const struct transfer *transfer, UNUSED struct error *err)
{
    if (transfer->start_us < 0 || transfer->end_us < 0 || transfer->numbers[TRANSFER_NBYTES] < 0)
        abort();
    return 0;
}

static int take_both(void *arena, const struct json_value *document, struct error *err)
{
    struct out printed = out_to_memory(arena);
    json_print(&printed, document);
    if (!json_parse(arena, out_contents(&printed), err))
        abort();

    struct collectd_sample sample;
    return collectd_decode(document, &sample, err) |
           gridftp_take(&(struct transfer_sink){ inspect }, document, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    if (in)
        es_read_saved(in, &(struct es_reader){ take_both, &arena }, NULL, &err);
    return 0;
}
