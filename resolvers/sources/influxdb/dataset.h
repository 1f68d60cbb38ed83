/* dataset.h: the rows of a selection's datasets. */
#pragma once

#include "common/series_builder.h"
#include "resolvers/sources/influxdb/server.h"

/* Puts the rows whose labels lie in the builder's window. */
int influxdb_fill(struct request *req, const struct influxdb_server *server,
                  const struct selection *selection, struct series_builder *builder,
                  struct error *err);
