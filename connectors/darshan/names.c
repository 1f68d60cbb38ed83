#include "connectors/darshan/names.h"

#include "connectors/darshan/region.h"

#include <inttypes.h>

static int fail_long_name(const struct region *region, struct error *err)
{
    return region_fail(region, err, EFBIG, "has a name past the limit of %" PRId64 " bytes",
                       DARSHAN_MAX_NAME_BYTES);
}

/* Format 3.00 has a length before each name. */
static int take_counted(struct region *region, bool is_big_endian, struct slice *name,
                        struct error *err)
{
    struct cursor cur = { region_take(region, sizeof(uint32_t), err), is_big_endian };
    if (!cur.at)
        return -1;
    const size_t size = cursor_u32(&cur);
    if (size > DARSHAN_MAX_NAME_BYTES)
        return fail_long_name(region, err);
    const char *text = region_take(region, size, err);
    *name = (struct slice){ text, size };
    return text ? 0 : -1;
}

static int take_terminated(struct region *region, struct slice *name, struct error *err)
{
    size_t size = 0;
    for (int more = 1; more; more = region_want(region, size + 1, err)) {
        if (more < 0)
            return -1;
        size += strnlen(region->content.data + size, region->content.size - size);
        if (size > DARSHAN_MAX_NAME_BYTES)
            return fail_long_name(region, err);
        if (size < region->content.size)
            break;
    }
    *name = (struct slice){ region_take(region, size + 1, err), size };
    return name->data ? 0 : -1;
}

static int take_entry(const struct darshan_log *log, struct region *region, uint64_t *id,
                      struct slice *name, struct error *err)
{
    struct cursor cur = { region_take(region, sizeof *id, err), log->is_big_endian };
    if (!cur.at)
        return -1;
    *id = cursor_value(&cur).u;
    if (strcmp(log->format, "3.00") == 0)
        return take_counted(region, log->is_big_endian, name, err);
    return take_terminated(region, name, err);
}

int darshan_names_load(const struct darshan_log *log, struct arena *arena,
                       struct darshan_names *names, struct error *err)
{
    *names = (struct darshan_names){ 0 };
    AUTO_REGION struct region region = { 0 };
    if (darshan_check_whole(log, err) < 0 ||
        region_open(&region, log, log->file->names, "name", err) < 0)
        return -1;

    int more;
    for (size_t kept_bytes = 0; (more = region_want(&region, 1, err)) > 0;) {
        uint64_t id;
        struct slice name;
        if (take_entry(log, &region, &id, &name, err) < 0)
            return -1;

        /* Each rank may repeat an id, and the first to give it a name wins. */
        const size_t count = names->texts.count;
        if (name.size == 0 || id_map_intern(arena, &names->by_id, id, count) != count)
            continue;
        kept_bytes += name.size;
        if (count == DARSHAN_MAX_NAMES || kept_bytes > DARSHAN_MAX_NAMES_BYTES)
            return region_fail(&region, err, EFBIG,
                               "is past the limit of %d names or %" PRId64 " MiB",
                               DARSHAN_MAX_NAMES, DARSHAN_MAX_NAMES_BYTES / MIB);
        names_add(arena, &names->texts, slice_dup(arena, name));
    }
    return more;
}

int darshan_name_find(const struct darshan_log *log, struct arena *arena, uint64_t wanted,
                      const char **found, struct error *err)
{
    *found = NULL;
    AUTO_REGION struct region region = { 0 };
    if (darshan_check_whole(log, err) < 0 ||
        region_open(&region, log, log->file->names, "name", err) < 0)
        return -1;

    /* It reads on to the end, where the checksum is. */
    int more;
    while ((more = region_want(&region, 1, err)) > 0) {
        uint64_t id;
        struct slice name;
        if (take_entry(log, &region, &id, &name, err) < 0)
            return -1;
        if (id == wanted && name.size > 0 && !*found)
            *found = slice_dup(arena, name);
    }
    return more;
}

const char *darshan_name(const struct darshan_names *names, uint64_t id)
{
    const size_t position = id_map_find(&names->by_id, id);
    return position == MAP_ABSENT ? NULL : names->texts.items[position];
}
