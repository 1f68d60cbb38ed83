/* Stamped logs of `df`.
 */
#include "connectors/df.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *name_of(UNUSED const void *context, struct slice mount)
{
    return mount.size > 1 ? "fs" : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    const struct slice bytes = { (const char *)data, size };
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    while (in && stamped_log_next(&log, &err) > 0) {
        AUTO_ARENA struct arena arena = { 0 };
        struct df_rows rows = { 0 };
        if (df_read(&log, &arena, name_of, NULL, &rows, &err) < 0)
            break;
        vec_each(const struct df_row, row, &rows)
            if (row->figures.total != MISSING &&
                (row->figures.total < 0 || row->figures.used < 0 || row->figures.avail < 0))
                abort();
    }
    return 0;
}
