/* dataset.h: one mapping's samples, as rows. */
#pragma once

#include "common/series_builder.h"
#include "resolvers/sources/prometheus/endpoint.h"

/* Puts the rows of the builder's window. A reply that would be too large is asked for in halves. */
int prometheus_fill(struct request *req, const struct endpoint *endpoint,
                    const struct mapping *mapping, struct series_builder *builder,
                    struct error *err);
