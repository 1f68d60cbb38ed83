/* Output of mmperfmon query, as far as the datasets it is sorted into.
 * Seeds: *.out */
#include "resolvers/sources/mmperfmon/datasets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct series_builder builder = { .arena = &arena,
                                      .window = { 1709596800, 1709596800 + DAY_S } };
    const struct patterns none = { 0 };
    struct mmperfmon_mapper sorter = {
        &none, &none, "fs", "fs", &builder, .takes_extras = size % 2
    };
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    if (in)
        mmperfmon_parse(in, mmperfmon_map_answer, &sorter, &err);
    return 0;
}
