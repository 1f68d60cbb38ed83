/* vec.h: growing arrays in an arena. A zeroed one is empty. Pushing may move the items, and a
 * vector must stay with one arena.
 *
 *     struct samples VEC_OF(struct sample);        a named type
 *     VEC(struct sample) samples = { 0 };          a local or a member
 *     *vec_push(arena, &samples) = sample;
 *     vec_each(const struct sample, s, &samples)
 *         total += s->bytes;
 */
#pragma once

#include "common/arena.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` are not expressions */
#define VEC_OF(type)     \
    {                    \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }
#define VEC(type) struct VEC_OF(type)

#define vec_each(type, item, vec) \
    for (type *item = (vec)->items; item && item != (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Appends a zeroed item and gives its address. Evaluates `vec` more than once. */
#define vec_push(arena, vec)                                                                \
    ((vec)->items = vec_prepare_push((arena), (vec)->items, (vec)->count, &(vec)->capacity, \
                                     sizeof *(vec)->items),                                 \
     &(vec)->items[(vec)->count++])

#define vec_sort(vec, compare) sort_items((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

/* Of each run of adjacent items that compare equal, keeps the first. */
#define vec_unique(vec, compare) \
    ((vec)->count = unique_items((vec)->items, (vec)->count, sizeof *(vec)->items, compare))

/* In a vector sorted by `compare`, the position of the first item that is not less than `*key`. */
#define vec_lower_bound(vec, key, compare) \
    lower_bound((vec)->items, (vec)->count, sizeof *(vec)->items, key, compare)

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int compare_int64(const void *a, const void *b);

void *vec_prepare_push(struct arena *arena, void *items, size_t count, size_t *capacity,
                       size_t size) __attribute__((returns_nonnull));

/* qsort, but `items` may be NULL when there are none. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

size_t unique_items(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *));

size_t lower_bound(const void *items, size_t count, size_t size, const void *key,
                   int (*compare)(const void *, const void *));

/* The commonest vector. It does not copy the strings. */
struct names VEC_OF(const char *);

void names_add(struct arena *arena, struct names *names, const char *name);
bool names_contain(const struct names *names, const char *name);
void names_sort_unique(struct names *names); /* by strcmp */
char *names_join(struct arena *arena, const struct names *names, const char *separator);
