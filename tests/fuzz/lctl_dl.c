/* Stamped logs of `lctl dl -t`.
 * Seeds: ost-map.txt ost-map.txt.gz
 */
#include "connectors/lustre/lctl_dl.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    const struct slice bytes = { (const char *)data, size };
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    while (in && stamped_log_next(&log, &err) > 0) {
        AUTO_ARENA struct arena arena = { 0 };
        struct lctl_devices rows = { 0 };
        if (lctl_dl_read(&log, &arena, &rows, &err) < 0)
            break;
        vec_each(const struct lctl_device, row, &rows)
            if (!is_fs_name(slice_of(row->fs)) || (row->nid && !strchr(row->nid, '@')))
                abort();
    }
    return 0;
}
