#include "connectors/darshan/suffix.h"

#include "connectors/darshan/filename.h"

struct slice darshan_uncompressed_name(struct slice name)
{
    /* Those that cannot be unpacked are here too, so that such a log is reported. */
    static const char *const suffixes[] = { ".gz",  ".bz2", ".xz",   ".zst", ".zstd", ".Z",
                                            ".lz4", ".lz",  ".lzma", ".zip", ".7z" };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        struct slice rest = name;
        if (slice_eat_end(&rest, suffixes[i]) && rest.size > 0 && rest.data[rest.size - 1] != '.')
            return rest;
    }
    return name;
}

bool darshan_is_named_unfinished(struct slice name)
{
    return slice_ends(darshan_uncompressed_name(name), DARSHAN_PARTIAL_SUFFIX);
}

bool darshan_is_named_log(struct slice name)
{
    return slice_ends(darshan_uncompressed_name(name), DARSHAN_SUFFIX) ||
           darshan_is_named_unfinished(name);
}
