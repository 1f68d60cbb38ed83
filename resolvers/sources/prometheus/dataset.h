/* dataset.h: one dataset's samples, as rows. */
#pragma once

#include "common/series_builder.h"
#include "resolvers/sources/prometheus/selection.h"

/* Puts the rows of the builder's window. A reply that would be too large is asked for in parts. */
int prometheus_fill(struct request *req, const struct endpoint *endpoint, enum series_id id,
                    struct series_builder *builder, struct error *err);

/* Adds the datasets that have series in the selection's window, and perhaps a few more. */
int prometheus_find_datasets(const struct selection *selection, struct series_set *found,
                             struct error *err);

/* Appends narrowed mappings that show when the file system was scraped, and are cheaper than all of
 * its mappings. The config's own are among them if `takes_custom` is set. */
int prometheus_probes(const struct selection *selection, bool takes_custom, struct mappings *probes,
                      struct error *err);
