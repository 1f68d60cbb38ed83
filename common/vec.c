#include "common/vec.h"

#include <string.h>

void *vec_prepare_push(struct arena *arena, void *items, size_t count, size_t *capacity,
                       size_t size)
{
    if (count >= *capacity) {
        *capacity = MAX(count * 2, 8);
        items = arena_grow(arena, items, count * size, *capacity * size);
    }
    memset((char *)items + count * size, 0, size);
    return items;
}

int compare_int64(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

size_t unique_items(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *))
{
    char *bytes = items;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare(bytes + (kept - 1) * size, bytes + i * size) != 0)
            memmove(bytes + kept++ * size, bytes + i * size, size);
    return kept;
}

size_t lower_bound(const void *items, size_t count, size_t size, const void *key,
                   int (*compare)(const void *, const void *))
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * size, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void names_add(struct arena *arena, struct names *names, const char *name)
{
    *vec_push(arena, names) = name;
}

bool names_contain(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return true;
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort_unique(struct names *names)
{
    vec_sort(names, compare_names);
    vec_unique(names, compare_names);
}

char *names_join(struct arena *arena, const struct names *names, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < names->count; i++)
        size += strlen(names->items[i]) + strlen(separator);

    char *joined = arena_alloc(arena, size, 1);
    char *end = joined;
    for (size_t i = 0; i < names->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), names->items[i]);
    return joined;
}
