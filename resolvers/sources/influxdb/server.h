/* server.h: what the config says of one file system's InfluxDB, for the rest of this folder. */
#pragma once

#include "connectors/influxdb.h"
#include "resolvers/servers/http.h"
#include "resolvers/sources/influxdb/presets.h"

/* The mappings that one statement reads. */
struct selection {
    const struct measurement *measurement;
    struct mappings mappings; /* at least one */
    struct names fields;      /* each once */
};

struct influxdb_server {
    const char *fs;
    struct http_server http;
    const struct influxdb_exporter *exporter;
    const char *database, *policy;
    int64_t step_ms;
    struct pairs tags;
    struct mappings mappings;
    VEC(struct selection) selections; /* the same mappings, by measurement */
};
struct influxdb_servers VEC_OF(struct influxdb_server);

extern const struct source influxdb_source;

setting_type setting_influxdb_servers; /* struct influxdb_servers */

const struct influxdb_servers *influxdb_servers_of(const struct config *config);
const struct influxdb_server *influxdb_server_of(const struct config *config,
                                                 const char *fs); /* or NULL */

/* Opens a client for a question about the time up to `end_s`. INT64_MAX means the present. */
int influxdb_server_open(struct request *req, const struct influxdb_server *server, int64_t end_s,
                         struct influxdb *db, struct error *err);
