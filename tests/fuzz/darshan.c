/* Darshan logs. A checksum stops nearly every change to a compressed region, so the input is also
 * tried as the bare content of the module, version and byte order that its first bytes choose.
 *
 * Seeds: *.darshan
 */
#include "tests/unit/darshan_handmade.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_log(struct slice bytes)
{
    struct error err = { 0 };
    uint64_t digest;
    if (walk_bytes(bytes, &digest, &err) < 0 && err.code != EIO && err.code != EFBIG)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct slice bytes = { (const char *)data, size };
    try_log(bytes);
    if (size < 3)
        return 0;

    static const char *const formats[] = { "3.41", "3.00", "3.20", "3.21" };
    AUTO_ARENA struct arena arena = { 0 };
    struct handmade log = { formats[data[0] & 3], data[0] & 4, .slot = data[1] % 18U,
                            .version = data[2] % 5U };
    *(data[0] & 8 ? &log.names : &log.content) = slice_from(bytes, 3);
    if (data[0] & 16)
        log.command = log.metadata = slice_dup(&arena, slice_from(bytes, 3));
    try_log(handmade_log(&arena, log));
    return 0;
}
