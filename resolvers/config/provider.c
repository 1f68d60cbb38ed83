#include "resolvers/config/provider.h"

#include "resolvers/config/source.h"

static int by_rank(const void *left, const void *right)
{
    const struct provider *const *a = left, *const *b = right;
    return (*a)->rank != (*b)->rank ? COMPARE((*a)->rank, (*b)->rank)
                                    : strcmp((*a)->name, (*b)->name);
}

struct providers providers_of_kind(struct arena *arena, enum provider_kind kind)
{
    struct providers all = { 0 };
    for (size_t i = 0; sources[i]; i++)
        for (const struct provider *const *p = sources[i]->providers; p && *p; p++)
            if ((*p)->kind == kind)
                *vec_push(arena, &all) = *p;
    vec_sort(&all, by_rank);
    return all;
}

static bool is_called(const struct provider *provider, const char *name)
{
    return strcmp(provider->name, name) == 0 ||
           (provider->alias && strcmp(provider->alias, name) == 0);
}

struct providers providers_in_order(struct arena *arena, enum provider_kind kind,
                                    const struct names *names)
{
    const struct providers all = providers_of_kind(arena, kind);
    struct providers chosen = { 0 };
    vec_each(const struct provider *const, p, &all)
        if (!names && !(*p)->is_opt_in)
            *vec_push(arena, &chosen) = *p;
    for (size_t i = 0; names && i < names->count; i++) {
        vec_each(const struct provider *, p, &all) {
            if (*p && is_called(*p, names->items[i])) {
                *vec_push(arena, &chosen) = *p;
                *p = NULL; /* a second mention adds nothing */
            }
        }
    }
    return chosen;
}

const char *provider_source_doc(struct arena *arena, const struct source *source)
{
    struct names names = { 0 };
    for (const struct provider *const *p = source->providers; p && *p; p++)
        if (!names_contain(&names, (*p)->name))
            names_add(arena, &names, (*p)->name);
    return names.count == 0 ? source->doc
                            : arena_printf(arena, "%s (in a list of providers: %s)", source->doc,
                                           names_join(arena, &names, ", "));
}

const char *provider_saved_name(const char *name)
{
    for (size_t i = 0; sources[i]; i++)
        for (const struct provider *const *p = sources[i]->providers; p && *p; p++)
            if ((*p)->saved_as && strcmp((*p)->name, name) == 0)
                return (*p)->saved_as;
    return name;
}

int setting_providers(struct setting_reader *reader, const struct value *value,
                      enum provider_kind kind, struct names *to)
{
    const struct providers all = providers_of_kind(reader->arena, kind);
    struct names choices = { 0 };
    vec_each(const struct provider *const, p, &all) {
        if ((*p)->alias)
            names_add(reader->arena, &choices, (*p)->alias);
        names_add(reader->arena, &choices, (*p)->name);
    }
    names_add(reader->arena, &choices, NULL);
    return setting_choices(reader, value, choices.items, to);
}
