/* The grammar of paths and of <when>. What follows a first line is a dated template, which the line
 * is matched against. */
#include "fs/router.h"
#include "resolvers/files/dated_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct slice path = { (const char *)data, size }, template = { 0 };
    slice_cut(path, "\n", &path, &template);

    struct match match;
    struct error err;
    if (router_match(slice_dup(&arena, path), 1709640000, &match, &err) == 0 &&
        match.when.window.end_s) {
        struct when again;
        const char *name = when_name(&arena, match.when.window);
        if (when_parse(slice_of(name), 0, &again, &err) == 0 &&
            again.window.end_s <= again.window.start_s)
            abort();
    }

    const char *pattern = slice_dup(&arena, slice_head(template, NAME_MAX));
    struct date_fields fields = NO_DATE_FIELDS;
    struct window period;
    if (dated_name_match(pattern, slice_dup(&arena, slice_head(path, NAME_MAX)), &fields) &&
        date_fields_period(fields, &period))
        grain_period(dated_name_grain(slice_of(pattern)), civil_of(period.start_s));
    return 0;
}
