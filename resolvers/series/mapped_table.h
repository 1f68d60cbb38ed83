/* mapped_table.h: from a server's raw series to the rows of one mapping's dataset. */
#pragma once

#include "common/series_builder.h"
#include "connectors/json_read.h"
#include "resolvers/analysis/scrapes.h"
#include "resolvers/series/mapping.h"

enum operand {
    OPERAND_FIRST,  /* the mapping's `metric` */
    OPERAND_SECOND, /* its `second`, whose series must be added first if it multiplies */
};

/* A table for the rows that cover `rows`. It lasts as long as `arena`. */
struct mapped_table *mapped_table_new(struct arena *arena, const struct mapping *mapping,
                                      struct window rows, int64_t step_ms);

/* The time whose samples the rows depend on, which is somewhat longer than they are. */
struct window mapped_table_window(const struct mapped_table *table);

/* Has the column `pair.key` called `pair.text`. Use it before adding any series. */
void mapped_table_rename(struct mapped_table *table, struct pair pair);

/* Takes one series. `labels` is an object of texts, or NULL. Keeps neither pointer. */
int mapped_table_add(struct mapped_table *table, enum operand operand,
                     const struct json_value *labels, const struct scrapes *samples,
                     struct error *err);

/* Says that no later series belongs to a part that was added so far, and frees those parts. */
void mapped_table_end_batch(struct mapped_table *table);

/* Fails if the samples are further apart than the step allows. Every row would be missing, and
 * nothing would say why. The message names the config's `key`, and `fs` within it. */
int mapped_table_check_step(const struct mapped_table *table, const char *key, const char *fs,
                            struct error *err);

/* Returns 1, or 0 if the table has no rows. */
int mapped_table_put(struct mapped_table *table, struct series_builder *builder, struct error *err);

/* Fills tables for `rows` and puts them. `arena` is freed afterwards. */
typedef int mapped_rows_fn(void *context, struct window rows, struct arena *arena,
                           struct error *err);

/* Calls `fill` for all the rows whose labels lie in `window`, and with half as many at a time
 * whenever it fails with EFBIG. Returns the highest result that it gave. */
int mapped_rows_each(struct window window, int64_t step_ms, mapped_rows_fn *fill, void *context,
                     struct error *err);
