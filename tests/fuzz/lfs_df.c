/* Stamped logs of `lfs df`.
 * Seeds: osts.txt osts.txt.gz
 */
#include "connectors/lustre/lfs_df.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    const struct slice bytes = { (const char *)data, size };
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    while (in && stamped_log_next(&log, &err) > 0) {
        AUTO_ARENA struct arena arena = { 0 };
        struct lfs_df_rows rows = { 0 };
        if (lfs_df_read(&log, &arena, &rows, &err) < 0)
            break;
        vec_each(const struct lfs_df_row, row, &rows)
            if (!is_fs_name(slice_of(row->fs)) || (row->used < 0 && row->used != MISSING))
                abort();
    }
    return 0;
}
