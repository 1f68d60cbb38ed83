#include "connectors/lustre/target.h"

struct target lustre_target_of(enum target_role role, uint16_t index)
{
    struct target target = { role, index, "OST" };
    if (role == TARGET_METADATA)
        strcpy(target.name, "MDT");
    for (int digit = 0; digit < 4; digit++)
        target.name[6 - digit] = "0123456789abcdef"[(index >> 4 * digit) & 0xf];
    return target;
}

bool lustre_target_parse(struct slice text, struct slice *fs, struct target *target)
{
    const size_t name_size = strlen("OST000e");
    slice_eat_end(&text, "_UUID");
    if (text.size < name_size)
        return false;

    struct slice name = slice_from(text, text.size - name_size);
    const bool is_ost = slice_eat(&name, "OST");
    uint64_t index;
    if (!(is_ost || slice_eat(&name, "MDT")) || !slice_to_hex(name, &index))
        return false;

    *fs = slice_head(text, text.size - name_size);
    *target = lustre_target_of(is_ost ? TARGET_DATA : TARGET_METADATA, (uint16_t)index);
    return fs->size == 0 || (slice_eat_end(fs, "-") && is_fs_name(*fs));
}
