/* collectd.h: collectd's disk, CPU and memory samples, as Logstash files them in Elasticsearch. */
#pragma once

#include "common/series_builder.h"
#include "connectors/elasticsearch/search.h"

#define COLLECTD_TIME_FIELD "@timestamp"

/* The documents of one part are asked for together. */
enum collectd_part {
    COLLECTD_DISK_BYTES,
    COLLECTD_DISK_OPS,
    COLLECTD_CPU,
    COLLECTD_MEMORY,
    COLLECTD_PARTS,
};

/* Which machines and disks of an index make up one file system. NULL is all. */
struct collectd_scope {
    const char *hostname_prefix;
    const char *disk_prefix;
};

/* What one document says. */
struct collectd_sample {
    int64_t at_s;
    const char *host;
    const char *disk; /* NULL for CPU and memory */
    size_t count;     /* of values: none if the document is about something else */
    struct {
        enum series_id id;
        double value;
    } values[2];
};

/* COLLECTD_PARTS for a dataset that collectd does not store. */
enum collectd_part collectd_part_of(enum series_id id);

/* The documents of `part`, or with COLLECTD_PARTS all those of the hosts. `window` may be NULL. */
struct es_query collectd_query(struct arena *arena, const struct collectd_scope *scope,
                               enum collectd_part part, const struct window *window);

/* 1 with a sample that points into `document`; 0 if it is malformed, with the reason in `why`. */
int collectd_decode(const struct json_value *document, struct collectd_sample *sample,
                    struct error *why);

/* The context of collectd_take(), which puts the documents of one part into a builder. A CPU cell
 * is the mean over the cores that reported; elsewhere the last document for a cell wins. */
struct collectd_sink {
    struct series_builder *builder;
    int64_t step_s;
    enum collectd_part part;
};

es_take collectd_take;
