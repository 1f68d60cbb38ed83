/* search_index.h: an index on an Elasticsearch or OpenSearch server, in the config and within a
 * request: what the sources that live in one have in common. */
#pragma once

#include "connectors/elasticsearch/search.h"
#include "resolvers/servers/http.h"

struct search_index {
    struct http_server server; /* its URL is NULL if the index is not configured */
    const char *pattern;
    int64_t page_size;
};

/* The rows for a `struct search_index` that starts an object. Follow setting_object() with
 * search_index_finish(). */
/* clang-format off */
#define SEARCH_INDEX_SETTINGS(usual_pattern) \
    SERVER_SETTINGS(0), \
    { "index", setting_text, offsetof(struct search_index, pattern), usual_pattern, \
      "index names or wildcards, separated by commas" }, \
    { "page_size", setting_count, offsetof(struct search_index, page_size), "10000", \
      "how many documents to ask for at a time" }
/* clang-format on */

/* A server with no login of its own gets that of PYTOKIO_ES_USER and PYTOKIO_ES_PASSWORD. */
int search_index_finish(struct setting_reader *reader, const struct value *value,
                        struct search_index *index);

/* One configured index, as one source uses it. */
struct search {
    const struct source *source;
    const char *instance; /* or NULL */
    const struct search_index *index;
};

int search_open(struct request *req, const struct search *search, struct es_index *opened,
                struct error *err);

/* es_any(), kept as long as an answer about the time up to `end_s` holds. */
int search_any(struct request *req, const struct search *search, struct es_query *query,
               int64_t end_s, struct error *err);

/* es_days(), kept for `live_ttl` and through outages. */
int search_days(struct request *req, const struct search *search, struct es_query *query,
                const char *field, struct days *days, struct error *err);

/* Reports the newest of the documents that match. */
void search_check(struct checkup *checkup, const struct search *search, struct es_query *query,
                  const char *field);
