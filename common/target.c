#include "common/target.h"

#include <ctype.h>

bool is_fs_name(struct slice name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '-' && name.data[i] != '_')
            return false;
    return name.size > 0 && name.size <= FS_NAME_MAX;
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
