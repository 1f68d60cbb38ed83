/* memo.h: for providers that must ask a source before they can list days or datasets. */
#pragma once

#include "common/series.h"
#include "resolvers/request/request.h"

/* Appends the days that `make` gives as an array, or those it last gave if it fails now. */
int series_memo_days(struct request *req, const char *key, memo_fn *make, const void *context,
                     struct days *days, struct error *err);

/* `window` widened to whole hours of its days, so that windows that move with the clock share a
 * memo, and a key for what `name` knows of `fs` in that time. */
struct window series_memo_window(struct window window);
const char *series_memo_key(struct request *req, const char *name, const char *fs,
                            struct window window);

/* Adds the datasets that `make` gives as a struct series_set. */
int series_memo_offer(struct request *req, const char *key, memo_fn *make, const void *context,
                      struct series_set *stored, struct error *err);
