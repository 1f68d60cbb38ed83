/* GridFTP transfer logs.
 * Seeds: gridftp*.log gridftp*.log.gz */
#include "connectors/gridftp.h"
#include "common/map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int inspect(void *hash, const struct transfer *transfer, UNUSED struct error *err)
{
    if (transfer->start_us < 0 || transfer->end_us < 0 || transfer->numbers[TRANSFER_NBYTES] < 0 ||
        transfer_bytes_per_s(transfer) < 0)
        abort();
    for (size_t i = 0; i < TRANSFER_TEXTS; i++)
        *(uint64_t *)hash ^= hash_bytes(transfer->texts[i], 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    uint64_t hash = 0;
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    if (in)
        gridftp_read_log(in, &(struct transfer_sink){ inspect, &hash }, &err);
    return 0;
}
