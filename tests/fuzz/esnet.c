/* ESnet's replies and saved files.
 * Seeds: esnet*.json esnet*.json.gz */
#include "connectors/esnet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct slice bytes = { (const char *)data, size };
    const struct esnet_read_options reading = { &arena, 30 };
    struct error err;
    esnet_read_reply(bytes, "fuzz", &reading, ESNET_IN, &(struct esnet_points){ 0 }, &err);

    struct esnet_interfaces interfaces = { 0 };
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    if (in && esnet_read_saved(in, &reading, &interfaces, &err) == 0) {
        struct out out = out_to_memory(&arena);
        esnet_write_saved(&out, &interfaces, (struct window){ 0, INT64_MAX });
    }
    return 0;
}
