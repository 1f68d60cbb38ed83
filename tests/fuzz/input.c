/* Lines from plain or compressed text.
 * Seeds: osts.txt.gz gridftp.log.gz sacct.txt */
#include "common/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    for (struct slice line; in && in->line < 100000 && input_line(in, &line, &err) > 0;)
        if (memchr(line.data, '\n', line.size))
            abort();
    return 0;
}
