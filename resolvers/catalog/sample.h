/* sample.h: a few recent logs that stand for all, for `tokiofs check`. */
#pragma once

#include "resolvers/catalog/catalog.h"

/* Fills the empty `logs` with one readable log of each of at most `limit` jobs of `system`, which
 * is NULL for the logs of none. They are spread over the day before `end_s` or, where that has few
 * jobs, over up to 16 days. Only the folders of those days are read. */
int catalog_sample(struct request *req, const char *system, int64_t end_s, size_t limit,
                   struct catalog_logs *logs, struct error *err);
