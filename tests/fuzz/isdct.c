/* Intel DCT dumps, as tarballs, JSON or one file of text.
 * Seeds: Intel_DCT_* */
#include "resolvers/analysis/ssd_changes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUNDLE struct bundle *bundle =
        bundle_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL);
    struct isdct_reader reader = { &arena };
    if (isdct_read(&reader, bundle, "fuzz", &err) < 0)
        return 0;

    const struct isdct_dump dump = isdct_finish(&reader);
    const struct ssd_changes changes = ssd_compare(&arena, &dump, &dump, true);
    if (!dump.devices.count || changes.errors.count || changes.added.count || changes.removed.count)
        abort();
    return 0;
}
