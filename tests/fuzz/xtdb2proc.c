/* A Cray's processor table.
 *
 * Seeds: xtdb2proc*
 */
#include "connectors/xtdb2proc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct xtdb_nodes nodes = { 0 };
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    if (!in || xtdb_read(&arena, in, &nodes, &err) < 0)
        return 0;
    vec_each(const struct xtdb_node, node, &nodes)
        if (xtdb_find(&nodes, node->numbers[XTDB_ID]) != node)
            abort();
    return 0;
}
