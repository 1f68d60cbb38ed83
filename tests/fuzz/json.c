/* JSON, as a source's and as a config's. What is read must print as JSON that reads the same.
 * Seeds: story.json tokiofs.conf */
#include "connectors/json_read.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct slice print(struct arena *arena, const struct json_value *value)
{
    struct out out = out_to_memory(arena);
    json_print(&out, value);
    return out_contents(&out);
}

static void check_round_trip(struct arena *arena, const struct json_value *value)
{
    struct error err;
    const struct slice printed = print(arena, value);
    const struct json_value *again = json_parse(arena, printed, &err);
    if (!again || !slice_equal(print(arena, again), printed))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct slice text = { (const char *)data, size };
    struct error err;
    check_round_trip(&arena, json_parse(&arena, text, &err));
    check_round_trip(&arena, json_parse_config(&arena, text, "fuzz", JSON_READ_MAX_DEPTH, &err));
    return 0;
}
