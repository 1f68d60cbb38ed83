/* Stamped logs of `mmdf -Y`, and so the reader of all -Y output.
 */
#include "connectors/gpfs/mmdf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    const struct slice bytes = { (const char *)data, size };
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    while (in && stamped_log_next(&log, &err) > 0) {
        AUTO_ARENA struct arena arena = { 0 };
        struct space_report report;
        if (mmdf_read(&log, &arena, &report, &err) < 0)
            break;
        vec_each(const struct space_part, pool, &report.pools)
            if (!pool->name || pool->bytes.used < 0 || pool->bytes.used > pool->bytes.total)
                abort();
    }
    return 0;
}
