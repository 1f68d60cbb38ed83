/* query.h: the statements that read a selection. */
#pragma once

#include "resolvers/sources/influxdb/server.h"

/* If a Lustre file system has points at all, so has one of its first targets. */
#define FIRST_TARGETS "000[0-3]"

struct influxdb_query {
    const struct config *config;
    const struct influxdb_server *server;
    struct influxdb db;
    const struct selection *selection;
    const char *index; /* a pattern for the number of a Lustre target, or NULL for any */
};

/* Selects the fields in `window`, each as an argument of `function` unless that is NULL. `clauses`
 * end the statement. */
int influxdb_query_select(const struct influxdb_query *query, const char *function,
                          struct window window, const char *clauses, influxdb_fn *use,
                          void *context, struct error *err);

/* 1 with the time of the first or the last point in `window`; 0 if it has none. */
int influxdb_query_first(const struct influxdb_query *query, struct window window, int64_t *at_s,
                         struct error *err);
int influxdb_query_last(const struct influxdb_query *query, struct window window, int64_t *at_s,
                        struct error *err);

/* Appends the names that "SHOW `what` FROM" the measurement gives. */
int influxdb_query_keys(const struct influxdb_query *query, const char *what, struct arena *arena,
                        struct names *keys, struct error *err);
