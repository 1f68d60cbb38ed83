/* Tarballs, compressed or not, and lone files.
 * Seeds: *.tgz */
#include "common/bundle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUNDLE struct bundle *bundle =
        bundle_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL);
    struct bundle_member member;
    struct slice line;
    struct error err;
    while (bundle_next(bundle, &member, &err) > 0) {
        if (!*member.path)
            abort();
        input_line(member.in, &line, &err);
    }
    return 0;
}
