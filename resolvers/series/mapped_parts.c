#include "resolvers/series/mapped_parts.h"

#include <math.h>

enum quality {
    ABSENT,
    ESTIMATED,
    EXACT,
};

struct figure {
    enum quality quality;
    double value, level;
    size_t key; /* a number for the part's key */
};

struct mapped_part {
    struct mapped_cell *cells;
    struct figure *figures; /* by row */
};

void mapped_parts_add(struct mapped_parts *parts, const struct part_series *series,
                      struct mapped_cell *cells, size_t rows)
{
    struct arena *arena = &parts->arena;
    const size_t key = map_intern(arena, &parts->by_key, series->key, parts->list.count);
    const char *alias = arena_printf(arena, "%zu %s", key, series->alias ? series->alias : "");
    const size_t at = map_intern(arena, &parts->by_alias, slice_of(alias), parts->list.count);
    if (at == parts->list.count)
        *vec_push(arena, &parts->list) =
            (struct mapped_part){ cells, arena_array(arena, struct figure, rows) };

    struct figure *figures = parts->list.items[at].figures;
    for (size_t row = 0; row < rows; row++) {
        const bool is_exact = !isnan(series->exact[row]);
        const double value = is_exact ? series->exact[row] : series->estimates[row];
        const enum quality quality = is_exact ? EXACT : isnan(value) ? ABSENT : ESTIMATED;
        if (quality > figures[row].quality)
            figures[row] =
                (struct figure){ quality, value, series->alias ? series->levels[row] : 0, key };
    }
}

static int compare_figures(const void *left, const void *right)
{
    const struct figure *a = *(struct figure *const *)left, *b = *(struct figure *const *)right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->level > b->level) - (a->level < b->level);
}

/* Leaves only the best figure of each counter that has several aliases in the row. */
static void drop_repeats(const struct mapped_parts *parts, size_t row)
{
    AUTO_ARENA struct arena arena = { 0 };
    VEC(struct figure *) present = { 0 };
    vec_each(const struct mapped_part, part, &parts->list)
        if (part->figures[row].quality != ABSENT)
            *vec_push(&arena, &present) = &part->figures[row];
    vec_sort(&present, compare_figures);

    for (size_t i = 1, kept = 0; i < present.count; i++) {
        struct figure *a = present.items[kept], *b = present.items[i];
        if (a->key != b->key || b->level - a->level > fmax(a->value, b->value)) {
            kept = i;
            continue;
        }
        if (b->quality > a->quality)
            *a = *b;
        b->quality = ABSENT;
    }
}

void mapped_parts_sum(struct mapped_parts *parts, size_t rows)
{
    for (size_t row = 0; row < rows && parts->by_alias.count > parts->by_key.count; row++)
        drop_repeats(parts, row);
    vec_each(const struct mapped_part, part, &parts->list)
        for (size_t row = 0; row < rows; row++) {
            const struct figure *figure = &part->figures[row];
            part->cells[row].sum += figure->quality == ABSENT ? 0 : figure->value;
            part->cells[row].count += figure->quality == EXACT;
            part->cells[row].gaps += figure->quality == ESTIMATED;
        }
    mapped_parts_free(parts);
}

void mapped_parts_free(void *parts)
{
    arena_free(&((struct mapped_parts *)parts)->arena);
    *(struct mapped_parts *)parts = (struct mapped_parts){ 0 };
}
