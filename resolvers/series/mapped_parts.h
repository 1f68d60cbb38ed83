/* mapped_parts.h: sums over parts that come and go, such as clients, and that may each have several
 * series. */
#pragma once

#include "common/map.h"
#include "common/vec.h"

/* What the series or the parts of one column add up to in one row. */
struct mapped_cell {
    double sum;
    uint32_t count;
    uint32_t gaps; /* those that have no figure here, or only an estimate */
};

/* A zeroed one is empty. */
struct mapped_parts {
    struct arena arena;
    struct map by_key, by_alias;
    VEC(struct mapped_part) list;
};

/* One series. The arrays have a value for each row, which is NAN if there is none. */
struct part_series {
    struct slice key;
    const double *exact, *estimates;

    /* Counters with one key and different aliases are one part in the rows where their levels are
     * within a row's growth of each other. Elsewhere they are separate parts. */
    const char *alias; /* or NULL, and then `levels` is not read */
    const double *levels;
};

/* The part will be added to `cells`. In each row it has the best figure of any of its series. */
void mapped_parts_add(struct mapped_parts *parts, const struct part_series *series,
                      struct mapped_cell *cells, size_t rows);

/* Adds each part to its cells. Keeps none, so that new ones may follow. */
void mapped_parts_sum(struct mapped_parts *parts, size_t rows);

void mapped_parts_free(void *parts);
