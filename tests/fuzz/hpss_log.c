/* The logs of HSI, HTAR and FTP.
 * Seeds: hsi.log* hpss-ftp.log* */
#include "connectors/hpss/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Records are sorted as their fields, so those must parse again to the same. */
static int inspect(void *log, const struct hpss_record *record, UNUSED struct error *err)
{
    struct hpss_record again;
    if (record->end_s < 0 || record->bytes < 0 || record->duration_s.value < 0 ||
        hpss_parse_fields(*(enum hpss_log *)log, record->end_s, record->fields, &again) ||
        again.bytes != record->bytes || hpss_flow_of(&again) != hpss_flow_of(record))
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (enum hpss_log log = 0; log < HPSS_LOGS; log++) {
        struct error err;
        AUTO_INPUT struct input *in =
            input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
        if (in)
            hpss_read_log(in, log, &(struct hpss_sink){ inspect, &log }, &err);
    }
    return 0;
}
