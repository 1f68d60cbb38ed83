/* The config, in either language, with every source's keys.
 * Seeds: *.conf */
#include "resolvers/config/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct config_origin origin = { "/nowhere/tokiofs.conf",
                                          { (const char *)data, size },
                                          "/" };
    struct error err;
    CLEANUP(config_free) struct config *config = config_load(&origin, &err);
    if (config)
        config_fsname_of_mount(config, "/scratch/a");
    return 0;
}
