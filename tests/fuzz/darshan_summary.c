/* The catalog's parsers: the input is tried as a log's file name, as a packed summary, and as a log
 * to summarise.
 * Seeds: *.darshan
 */
#include "connectors/darshan/filename.h"
#include "resolvers/catalog/summary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_name(struct slice name)
{
    const struct darshan_filename parsed = darshan_filename_parse(name, "a_b");
    if (parsed.is_standard && (parsed.jobid < 0 || parsed.user.size == 0 ||
                               parsed.user.size + parsed.app.size >= name.size))
        abort();
}

static void try_log(struct arena *arena, struct slice bytes)
{
    struct error err;
    struct catalog_summary summary, again;
    AUTO_DARSHAN struct darshan_log *log = darshan_open_memory(arena, bytes, "fuzz", &err);
    if (!log || summary_of_log(arena, log, &summary, &err) < 0)
        return;
    const struct slice packed = summary_pack(arena, &summary);
    if (!summary_unpack(arena, packed, &again) || !slice_equal(packed, summary_pack(arena, &again)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct slice bytes = { (const char *)data, size };
    struct catalog_summary summary;
    try_name(bytes);
    summary_unpack(&arena, bytes, &summary);
    try_log(&arena, bytes);
    return 0;
}
