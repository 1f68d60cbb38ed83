/* influxdb.h: InfluxQL over `GET /query`, which InfluxDB 1.x, 2.x and 3 all have.
 *
 * The server reports most errors with status 200, in any chunk of its reply, and may cut a reply
 * short with status 200 too. Both fail here. A wrong measurement, field or tag gives an empty
 * reply, which only a SHOW statement can tell from a time without data. */
#pragma once

#include "connectors/http.h"
#include "connectors/json_read.h"

struct influxdb {
    struct http *http;
    const char *database;
    const char *policy; /* the retention policy, or NULL for the database's default */
};

/* Any text as one token of a statement: "name", 'string', or a /pattern/ for a whole value. */
char *influxdb_name(struct arena *arena, const char *text);
char *influxdb_string(struct arena *arena, const char *text);
char *influxdb_pattern(struct arena *arena, const char *pattern);

/* One series, joined from all its chunks, and valid during the call only. Points are in time order,
 * and several may share a millisecond. A long double holds every 64-bit integer exactly. */
struct influxdb_series {
    const struct json_value *tags; /* NULL unless the statement groups by tags */
    size_t count, fields;
    const int64_t *at_ms;
    const long double *values; /* point after point; NAN where a point lacks a field */
};

typedef int influxdb_fn(void *context, const struct influxdb_series *series, struct error *err);

/* Gives `use` each series of one SELECT of so many numeric `fields`. After a failure, drop what it
 * was given. EFBIG means that the server or we find the answer too large, so ask again for less. */
int influxdb_select(const struct influxdb *db, const char *statement, size_t fields,
                    influxdb_fn *use, void *context, struct error *err);

/* The same for a reply that is at hand. */
int influxdb_parse(const struct http *http, const struct http_reply *reply, size_t fields,
                   influxdb_fn *use, void *context, struct error *err);

/* Appends the values in one column, counted from 0, of what a SHOW statement gives. */
int influxdb_show(const struct influxdb *db, const char *statement, size_t column,
                  struct arena *arena, struct names *values, struct error *err);
