/* MySQL option files. The seeds are in seeds/sql_options/. */
#include "common/out.h"
#include "connectors/sql/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct slice bytes = { (const char *)data, size };
    struct sql_server server = { .tls = true };
    struct error err;
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    if (in && sql_options_read(&arena, in, &server, &err) == 0 &&
        (!server.tls || !sql_server_name(&arena, &server)))
        abort();
    return 0;
}
