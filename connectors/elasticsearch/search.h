/* search.h: queries to an Elasticsearch or OpenSearch server, in the forms that all their
 * versions share.
 *
 * A reply with status 200 can be partial. Here one that timed out is ETIMEDOUT, and one with failed
 * shards, with fewer hits than it promised, or from a pattern that matches no index is EIO. */
#pragma once

#include "connectors/elasticsearch/hits.h"
#include "connectors/http.h"

struct es_index {
    struct http *http;
    const char *pattern; /* names or wildcards, separated by commas */
    int64_t page_size;
};

/* Start one as { out_to_memory(arena), fields }, and add the conditions, which must all hold. */
struct es_query {
    struct out conditions;
    const char *const *fields; /* of `_source`, NULL-terminated */
};

void es_where_before(struct es_query *query, const char *field, int64_t end_s);
void es_where_from(struct es_query *query, const char *field, int64_t start_s);

/* These two work whether the field is mapped as a keyword or as text. On text they can select more
 * than was asked for, never less. Given NULL, they add no condition. */
void es_where_is(struct es_query *query, const char *field, const char *value);
void es_where_starts(struct es_query *query, const char *field, const char *prefix);

/* The field is one of the lower-case words in `choices`, as in "idle|user". */
void es_where_among(struct es_query *query, const char *field, const char *choices);

/* Gives every hit to `reader`, a page at a time and in no order, and finishes it. The scroll is
 * cleared afterwards, also on failure. */
int es_scroll(const struct es_index *index, struct es_query *query, struct es_reader *reader,
              struct notes *notes, struct error *err);

/* Writes the hits of all the queries in the saved form. */
int es_save(const struct es_index *index, struct es_query *queries, size_t count, struct out *out,
            struct error *err);

/* Whether any document matches. */
int es_any(const struct es_index *index, struct es_query *query, struct error *err);

/* 1 with the latest value of a date field; 0 if no document has one. */
int es_newest(const struct es_index *index, struct es_query *query, const char *field,
              int64_t *at_s, struct error *err);

/* Appends the site's days on which the values of a date field fall, and sorts them. */
int es_days(const struct es_index *index, struct es_query *query, const char *field,
            struct arena *arena, struct days *days, struct error *err);
