#include "connectors/elasticsearch/search.h"

/* How long the server keeps a scroll between two pages. */
#define KEEP_ALIVE "1m"

/* A scroll that cannot be cleared expires by itself, so that is not worth a long wait. */
#define CLEAR_TIMEOUT_MS 2000

/* Conditions. */

static struct out *next_condition(struct es_query *query)
{
    if (out_contents(&query->conditions).size)
        out_char(&query->conditions, ',');
    return &query->conditions;
}

static void add_range(struct es_query *query, const char *field, const char *side, int64_t at_s)
{
    out_printf(next_condition(query),
               "{\"range\":{\"%s\":{\"format\":\"epoch_second\",\"%s\":%lld}}}", field, side,
               (long long)MAX(at_s, 0));
}

void es_where_before(struct es_query *query, const char *field, int64_t end_s)
{
    add_range(query, field, "lt", end_s);
}

void es_where_from(struct es_query *query, const char *field, int64_t start_s)
{
    add_range(query, field, "gte", start_s);
}

static void write_test(struct out *out, const char *kind, const char *field, const char *suffix,
                       const char *value)
{
    out_printf(out, "{\"%s\":{\"%s%s\":", kind, field, suffix);
    json_print_text(out, value);
    out_str(out, "}}");
}

/* A `term` would find nothing, silently, in a text field whose value has capitals or a hyphen. */
void es_where_is(struct es_query *query, const char *field, const char *value)
{
    if (value)
        write_test(next_condition(query), "match_phrase", field, "", value);
}

/* The automatic mapping keeps the whole of a string in FIELD.keyword. */
void es_where_starts(struct es_query *query, const char *field, const char *prefix)
{
    if (!prefix || !*prefix)
        return;
    struct out *out = next_condition(query);
    out_str(out, "{\"bool\":{\"should\":[");
    write_test(out, "prefix", field, "", prefix);
    out_char(out, ',');
    write_test(out, "prefix", field, ".keyword", prefix);
    out_str(out, "]}}");
}

void es_where_among(struct es_query *query, const char *field, const char *choices)
{
    write_test(next_condition(query), "regexp", field, "", choices);
}

/* Replies. */

/* {"type": "...", "reason": "all shards failed", "root_cause": [{"type": ..., "reason": ...}]} */
static const char *explain(struct arena *arena, const struct json_value *error)
{
    while (json_get(error, "caused_by") || json_first(json_get(error, "root_cause"))) {
        const struct json_value *root = json_first(json_get(error, "root_cause"));
        error = root ? root : json_get(error, "caused_by");
    }
    const char *type = json_get_text(error, "type");
    const char *reason = json_get_text(error, "reason");
    if (type && reason)
        return arena_printf(arena, "%s: %s", type, reason);
    return type ? type : json_as_text(error);
}

/* The parsed reply, which may still be partial. */
static const struct json_value *post(struct arena *arena, const struct es_index *index,
                                     const char *path, const char *options, struct slice body,
                                     struct error *err)
{
    const struct http_request request = {
        .path = path, .query = slice_of(options), .body = body, .content_type = "application/json"
    };
    struct http_reply reply;
    if (http_send(index->http, &request, &reply, err) < 0)
        return NULL;

    struct error why;
    const struct json_value *root = json_parse(arena, reply.body, &why);
    if (reply.status != 200) {
        http_fail_status(index->http, &reply, explain(arena, json_get(root, "error")), err);
        return NULL;
    }
    if (!root)
        http_fail(index->http, err, why.code, "the reply is %s", why.text);
    return root;
}

/* {"timed_out": false, "_shards": {"total": 2, "failed": 1, "failures": [{"reason": {...}}]}} */
static int check_whole(const struct es_index *index, const struct json_value *reply,
                       struct error *err)
{
    const struct json_value *shards = json_get(reply, "_shards");
    const int64_t total = json_as_int(json_get(shards, "total"));
    const int64_t failed = json_as_int(json_get(shards, "failed"));
    if (total < 0 || failed < 0 || !json_is(json_get(json_get(reply, "hits"), "hits"), JSON_ARRAY))
        return http_fail(index->http, err, EIO, "the reply is not that of a search");
    if (json_is_true(json_get(reply, "timed_out")))
        return http_fail(index->http, err, ETIMEDOUT, "the search of %s timed out on the server",
                         index->pattern);
    if (failed > 0) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct json_value *first = json_first(json_get(shards, "failures"));
        const char *why = explain(&arena, json_get(first, "reason"));
        /* An overloaded server replies 429 if every shard refuses, and 200 if only some do. */
        const bool is_busy = why && (strstr(why, "rejected_execution_exception") ||
                                     strstr(why, "circuit_breaking_exception"));
        return http_fail(index->http, err, is_busy ? EHOSTUNREACH : EIO,
                         "%lld of the %lld shards of %s failed: %s", (long long)failed,
                         (long long)total, index->pattern,
                         why ? error_private(why).text : "no reason given");
    }

    /* Older servers leave out a shard that is offline without counting it as failed. */
    const int64_t successful = json_as_int(json_get(shards, "successful"));
    if ((successful != MISSING && successful < total) ||
        json_as_int(json_get(json_get(reply, "_clusters"), "skipped")) > 0)
        return http_fail(index->http, err, EIO, "part of %s did not answer", index->pattern);
    if (total == 0)
        return http_fail(index->http, err, EIO, "no index matches %s", index->pattern);
    return 0;
}

/* "total": 7038 up to Elasticsearch 6, and {"value": 7038, "relation": "eq"} since. */
static int64_t total_hits(const struct json_value *reply)
{
    const struct json_value *total = json_get(json_get(reply, "hits"), "total");
    return json_as_int(json_is(total, JSON_OBJECT) ? json_get(total, "value") : total);
}

/* `members` are those of the request besides its query. */
static const struct json_value *start_search(struct arena *arena, const struct es_index *index,
                                             struct es_query *query, const char *options,
                                             const char *members, struct error *err)
{
    const char *path = arena_printf(arena, "/%s/_search", http_escape(arena, index->pattern));
    const char *body = arena_printf(
        arena, "{\"query\":{\"constant_score\":{\"filter\":{\"bool\":{\"must\":[%s]}}}},%s}",
        out_contents(&query->conditions).data, members);
    return post(arena, index, path, options, slice_of(body), err);
}

static const struct json_value *search(struct arena *arena, const struct es_index *index,
                                       struct es_query *query, const char *members,
                                       struct error *err)
{
    const struct json_value *reply = start_search(arena, index, query, NULL, members, err);
    return reply && check_whole(index, reply, err) == 0 ? reply : NULL;
}

/* Scrolls. */

typedef int page_fn(void *context, const struct json_value *hits, struct error *err);

struct scroll {
    const struct es_index *index;
    struct arena arena;
    const char *id; /* the latest, as JSON; NULL before the first page */
    int64_t expected_hits, received_hits;
};

static void clear_scroll(struct scroll *scroll)
{
    if (scroll->id) {
        const struct http_request request = {
            .method = "DELETE",
            .path = "/_search/scroll",
            .body = slice_of(arena_printf(&scroll->arena, "{\"scroll_id\":[%s]}", scroll->id)),
            .content_type = "application/json",
            .timeout_ms = CLEAR_TIMEOUT_MS,
        };
        struct http_reply reply;
        struct error ignored;
        http_send(scroll->index->http, &request, &reply, &ignored);
    }
    arena_free(&scroll->arena);
}

static const struct json_value *next_page(struct arena *arena, struct scroll *scroll,
                                          struct es_query *query, struct error *err)
{
    struct out body = out_to_memory(arena);
    if (scroll->id) {
        out_printf(&body, "{\"scroll\":\"" KEEP_ALIVE "\",\"scroll_id\":%s}", scroll->id);
        return post(arena, scroll->index, "/_search/scroll", NULL, out_contents(&body), err);
    }
    out_printf(&body, "\"size\":%lld,\"sort\":[\"_doc\"],\"_source\":[",
               (long long)scroll->index->page_size);
    for (const char *const *field = query->fields; *field; field++)
        out_printf(&body, "\"%s\"%s", *field, field[1] ? "," : "]");
    return start_search(arena, scroll->index, query, "scroll=" KEEP_ALIVE, out_contents(&body).data,
                        err);
}

static void keep_id(struct scroll *scroll, const struct json_value *page)
{
    const char *id = json_get_text(page, "_scroll_id");
    if (!id)
        return;
    arena_free(&scroll->arena);
    struct out quoted = out_to_memory(&scroll->arena);
    json_print_text(&quoted, id);
    scroll->id = out_contents(&quoted).data;
}

static int each_page(const struct es_index *index, struct es_query *query, page_fn *visit,
                     void *context, struct error *err)
{
    CLEANUP(clear_scroll) struct scroll scroll = { .index = index, .expected_hits = MISSING };
    do {
        AUTO_ARENA struct arena arena = { 0 };
        const struct json_value *page = next_page(&arena, &scroll, query, err);
        keep_id(&scroll, page); /* first, since a partial page leaves a scroll open too */
        if (!page || check_whole(index, page, err) < 0)
            return -1;
        if (scroll.expected_hits == MISSING && (scroll.expected_hits = total_hits(page)) < 0)
            return http_fail(index->http, err, EIO, "the reply does not count its hits");

        const struct json_value *hits = json_get(json_get(page, "hits"), "hits");
        if (!hits->first)
            break;
        json_each(hit, hits)
            scroll.received_hits++;
        if (visit(context, hits, err) < 0)
            return -1;
    } while (scroll.id && scroll.received_hits < scroll.expected_hits);

    /* A page that was refused after some shards had moved on is gone when it is asked for again. */
    if (scroll.received_hits != scroll.expected_hits)
        return http_fail(index->http, err, EIO, "the search of %s promised %lld hits and gave %lld",
                         index->pattern, (long long)scroll.expected_hits,
                         (long long)scroll.received_hits);
    return 0;
}

static int read_page(void *reader, const struct json_value *hits, struct error *err)
{
    json_each(hit, hits)
        if (es_reader_add_hit(reader, hit, err) < 0)
            return -1;
    return 0;
}

int es_scroll(const struct es_index *index, struct es_query *query, struct es_reader *reader,
              struct notes *notes, struct error *err)
{
    if (each_page(index, query, read_page, reader, err) < 0)
        return -1;
    return es_reader_finish(reader, index->pattern, notes, err);
}

struct page_writer {
    struct out *out;
    bool has_pages;
};

static int save_page(void *context, const struct json_value *hits, struct error *err)
{
    struct page_writer *writer = context;
    out_str(writer->out, writer->has_pages ? ",\n[" : "\n[");
    json_each(hit, hits) {
        json_print(writer->out, hit);
        out_str(writer->out, hit->next ? ",\n" : "]");
    }
    writer->has_pages = true;
    return out_check(writer->out, err);
}

int es_save(const struct es_index *index, struct es_query *queries, size_t count, struct out *out,
            struct error *err)
{
    struct page_writer writer = { out };
    out_char(out, '[');
    for (size_t i = 0; i < count; i++)
        if (each_page(index, &queries[i], save_page, &writer, err) < 0)
            return -1;
    out_str(out, "\n]\n");
    return out_check(out, err);
}

/* Queries with short replies. */

int es_any(const struct es_index *index, struct es_query *query, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct json_value *reply =
        search(&arena, index, query, "\"size\":1,\"terminate_after\":1,\"_source\":false", err);
    return reply ? json_get(json_get(reply, "hits"), "hits")->first != NULL : -1;
}

/* "last": {"value": 1.513155590677E12, "value_as_string": "2017-12-13T08:59:50.677Z"} */
static int64_t aggregated_time_s(const struct json_value *holder, const char *name)
{
    const int64_t at_us = es_time_us(json_get(json_get(holder, name), "value"));
    return at_us == MISSING ? MISSING : at_us / MICROS_PER_S;
}

int es_newest(const struct es_index *index, struct es_query *query, const char *field,
              int64_t *at_s, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *members =
        arena_printf(&arena, "\"size\":0,\"aggs\":{\"last\":{\"max\":{\"field\":\"%s\"}}}", field);
    const struct json_value *reply = search(&arena, index, query, members, err);
    if (!reply)
        return -1;
    *at_s = aggregated_time_s(json_get(reply, "aggregations"), "last");
    return *at_s != MISSING;
}

/* Half a day touches two dates at most, so its first and last document give them all, whatever the
 * zone. A plain histogram is spelled alike in every version, which a date histogram is not. The
 * request never changes, so the server answers for its older indexes from its own cache. */
int es_days(const struct es_index *index, struct es_query *query, const char *field,
            struct arena *arena, struct days *days, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *members = arena_printf(
        &scratch,
        "\"size\":0,\"aggs\":{\"halves\":{"
        "\"histogram\":{\"field\":\"%s\",\"interval\":%d,\"min_doc_count\":1},"
        "\"aggs\":{\"first\":{\"min\":{\"field\":\"%s\"}},\"last\":{\"max\":{\"field\":\"%s\"}}}}}",
        field, DAY_S / 2 * 1000, field, field);
    const struct json_value *reply = search(&scratch, index, query, members, err);
    if (!reply)
        return -1;
    const struct json_value *halves =
        json_get(json_get(json_get(reply, "aggregations"), "halves"), "buckets");
    if (!json_is(halves, JSON_ARRAY))
        return http_fail(index->http, err, EIO, "the reply lacks the histogram of %s", field);

    json_each(half, halves) {
        const int64_t ends[] = { aggregated_time_s(half, "first"),
                                 aggregated_time_s(half, "last") };
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            if (ends[i] != MISSING)
                days_add(arena, days, day_of(ends[i]));
    }
    days_sort_unique(days);
    return 0;
}
