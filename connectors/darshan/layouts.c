#include "connectors/darshan/layouts.h"

#include <inttypes.h>

struct loader {
    struct arena *arena;
    struct darshan_layouts *layouts;
    size_t kept_bytes;
};

static struct darshan_layout copy_layout(struct loader *loader, const struct darshan_layout *from)
{
    const size_t ost_bytes = from->ost_count * sizeof *from->osts;
    const size_t component_bytes = from->component_count * sizeof *from->components;
    loader->kept_bytes += sizeof *from + ost_bytes + component_bytes;

    int64_t *osts = arena_array(loader->arena, int64_t, from->ost_count);
    struct darshan_component *components =
        arena_array(loader->arena, struct darshan_component, from->component_count);
    memcpy(osts, from->osts, ost_bytes);
    for (size_t i = 0; i < from->component_count; i++) {
        components[i] = from->components[i];
        components[i].osts = osts + (from->components[i].osts - from->osts);
    }
    return (struct darshan_layout){ components, from->component_count, osts, from->ost_count };
}

static int keep_layout(void *context, const struct darshan_record *record, struct error *err)
{
    struct loader *loader = context;
    struct darshan_layouts *layouts = loader->layouts;
    if (record->layout.ost_count == 0)
        return 0;
    const size_t count = layouts->list.count;
    const size_t at = id_map_intern(loader->arena, &layouts->by_id, record->id, count);
    struct darshan_layout *kept =
        at == count ? vec_push(loader->arena, &layouts->list) : &layouts->list.items[at];
    if (record->layout.ost_count > kept->ost_count)
        *kept = copy_layout(loader, &record->layout);
    if (loader->kept_bytes > DARSHAN_MAX_LAYOUTS_BYTES)
        return fail(err, EFBIG, "its Lustre layouts are past the limit of %" PRId64 " MiB",
                    DARSHAN_MAX_LAYOUTS_BYTES / MIB);
    return 0;
}

int darshan_layouts_load(const struct darshan_log *log, struct arena *arena,
                         struct darshan_layouts *layouts, struct error *err)
{
    *layouts = (struct darshan_layouts){ 0 };
    return darshan_each(log, DARSHAN_LUSTRE, keep_layout, &(struct loader){ arena, layouts }, err);
}

const struct darshan_layout *darshan_layout_of(const struct darshan_layouts *layouts, uint64_t id)
{
    const size_t at = id_map_find(&layouts->by_id, id);
    return at == MAP_ABSENT ? NULL : &layouts->list.items[at];
}

/* Lustre counts a component's stripes from the start of the file, not of the component. */
static size_t component_osts(const struct darshan_component *component, int64_t start, int64_t end,
                             int64_t *osts)
{
    start = MAX(start, component->start);
    end = component->end == -1 ? end : MIN(end, component->end);
    if (start >= end || component->stripe_size <= 0)
        return 0;
    const uint64_t first = (uint64_t)(start / component->stripe_size);
    const uint64_t last = (uint64_t)((end - 1) / component->stripe_size);
    const size_t count = MIN(last - first + 1, component->ost_count);
    for (size_t i = 0; i < count; i++)
        osts[i] = component->osts[(first + i) % component->ost_count];
    return count;
}

size_t darshan_osts_at(const struct darshan_layout *layout, int64_t offset, int64_t length,
                       int64_t *osts)
{
    size_t count = 0;
    for (size_t i = 0; offset >= 0 && i < layout->component_count; i++)
        count += component_osts(&layout->components[i], offset, darshan_add(offset, length),
                                osts + count);
    return count;
}
