#include "connectors/lustre/target.h"

#include <ctype.h>

struct lustre_target lustre_target_of(enum lustre_role role, uint16_t index)
{
    struct lustre_target target = { role, index, "OST" };
    if (role == LUSTRE_MDT)
        strcpy(target.name, "MDT");
    for (int digit = 0; digit < 4; digit++)
        target.name[6 - digit] = "0123456789abcdef"[(index >> 4 * digit) & 0xf];
    return target;
}

bool lustre_is_fsname(struct slice name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '-' && name.data[i] != '_')
            return false;
    return name.size > 0 && name.size <= LUSTRE_MAX_FSNAME;
}

bool lustre_target_parse(struct slice text, struct slice *fs, struct lustre_target *target)
{
    const size_t name_size = sizeof target->name - 1;
    slice_eat_end(&text, "_UUID");
    if (text.size < name_size)
        return false;

    struct slice name = slice_from(text, text.size - name_size);
    const bool is_ost = slice_eat(&name, "OST");
    uint64_t index;
    if (!(is_ost || slice_eat(&name, "MDT")) || !slice_to_hex(name, &index))
        return false;

    *fs = slice_head(text, text.size - name_size);
    *target = lustre_target_of(is_ost ? LUSTRE_OST : LUSTRE_MDT, (uint16_t)index);
    return fs->size == 0 || (slice_eat_end(fs, "-") && lustre_is_fsname(*fs));
}

struct target_state_text target_state_text(unsigned state)
{
    static const char *const words[] = {
        "inactive", "unavailable", "degraded", "read-only", "no-create",
        "no-space", "no-inodes",   "stopping", "starting",  "approximate",
    };
    struct target_state_text result = { "ok" };
    char *end = result.text;
    for (size_t bit = 0; bit < COUNT_OF(words); bit++) {
        if (!(state & 1U << bit))
            continue;
        if (end != result.text)
            *end++ = '+';
        end = stpcpy(end, words[bit]);
    }
    return result;
}
