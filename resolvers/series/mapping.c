#include "resolvers/series/mapping.h"

enum series_id mapping_clients(const struct mapping *mapping)
{
    if (mapping->combine != COMBINE_CLIENTS)
        return SERIES_NONE;
    return mapping->id == SERIES_READ_BYTES    ? SERIES_READ_CLIENTS
           : mapping->id == SERIES_WRITE_BYTES ? SERIES_WRITE_CLIENTS
                                               : SERIES_NONE;
}

struct mapping *mappings_find(const struct mappings *mappings, enum series_id id)
{
    vec_each(struct mapping, mapping, mappings)
        if (mapping->id == id || mapping->id == series_datasets[id].twin)
            return mapping;
    return NULL;
}

void mappings_add_presets(struct arena *arena, struct mappings *mappings,
                          const struct mapping *presets)
{
    for (const struct mapping *preset = presets; preset && preset->metric; preset++) {
        const struct mapping *earlier = mappings_find(mappings, preset->id);
        if (earlier && !earlier->is_preset)
            continue;
        struct mapping *mapping = vec_push(arena, mappings);
        *mapping = *preset;
        mapping->is_preset = true;
        mapping->scale = preset->scale != 0 ? preset->scale : 1;
    }
}

void mappings_drop_unused(struct mappings *mappings)
{
    size_t kept = 0;
    vec_each(const struct mapping, mapping, mappings)
        if (mapping->metric)
            mappings->items[kept++] = *mapping;
    mappings->count = kept;
}

int mappings_read(struct setting_reader *reader, const struct value *value, setting_type *type,
                  struct mappings *mappings)
{
    if (setting_expect(reader, value, VALUE_OBJECT, "a metric for each dataset") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        const enum series_id id = series_find(slice_of(member->key));
        if (member->key[0] == '_')
            continue;
        if (id == SERIES_NONE)
            return setting_fail(reader, member,
                                "'%s' is not a dataset, such as dataservers/cpuload", member->key);
        if (mappings_find(mappings, id))
            return setting_fail(reader, member, "'%s' follows from an earlier mapping",
                                member->key);
        struct mapping *mapping = vec_push(reader->arena, mappings);
        *mapping = (struct mapping){ id, .is_counter = series_datasets[id].kind == SERIES_COUNT };
        if (member->kind != VALUE_NULL && setting_member(reader, member, type, mapping) < 0)
            return -1;
    }
    return 0;
}

int setting_choice(struct setting_reader *reader, const struct value *value,
                   const char *const *choices)
{
    if (setting_expect(reader, value, VALUE_SCALAR, "one word") < 0)
        return -1;
    char *word = arena_strdup(reader->arena, value->text);
    for (char *dash = word; (dash = strchr(dash, '-'));)
        *dash = '_';
    struct names allowed = { 0 };
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(word, choices[i]) == 0)
            return i;
        names_add(reader->arena, &allowed, choices[i]);
    }
    return setting_fail(reader, value, "'%s' is not one of: %s", value->text,
                        names_join(reader->arena, &allowed, ", "));
}

int setting_combine(struct setting_reader *reader, const struct value *value, void *to)
{
    const int choice =
        setting_choice(reader, value, (const char *[]){ "any", "sum", "mean", NULL });
    *(enum combine *)to = (enum combine)MAX(choice, 0);
    return MIN(choice, 0);
}

int setting_hour_step(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_duration(reader, value, to) < 0)
        return -1;
    const int64_t step_ms = *(int64_t *)to;
    if (step_ms <= 0 || step_ms % 1000 || HOUR_S % (step_ms / 1000))
        return setting_fail(reader, value, "expected whole seconds that divide an hour, like 30s");
    return 0;
}
