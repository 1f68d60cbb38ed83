#include "resolvers/storage/kind.h"

#include "connectors/lustre/target.h"
#include "resolvers/series/series.h"

enum storage_kind storage_kind_of_sample(const struct fullness_sample *sample)
{
    static const enum storage_kind kinds[] = {
        [PARTS_LUSTRE] = STORAGE_LUSTRE,
        [PARTS_TARGETS] = STORAGE_TARGETS,
        [PARTS_WHOLE] = STORAGE_WHOLE,
    };
    return kinds[sample->parts];
}

bool columns_are_of_lustre(const struct names *columns)
{
    struct slice fs;
    struct target target;
    vec_each(const char *const, column, columns)
        if (lustre_target_parse(slice_of(series_target_name(*column)), &fs, &target))
            return true;
    return false;
}
