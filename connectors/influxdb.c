#include "connectors/influxdb.h"

#define MAX_TIME_MS INT64_C(100000000000000)

static char *quote(struct arena *arena, const char *text, char mark)
{
    struct out out = out_to_memory(arena);
    out_char(&out, mark);
    for (; *text; text++) {
        const bool is_break = *text == '\n' || *text == '\r';
        if (is_break || *text == mark || *text == '\\')
            out_char(&out, '\\');
        out_char(&out, (char)(is_break ? 'n' : *text));
    }
    out_char(&out, mark);
    return slice_dup(arena, out_contents(&out));
}

char *influxdb_name(struct arena *arena, const char *text)
{
    return quote(arena, text, '"');
}

char *influxdb_string(struct arena *arena, const char *text)
{
    return quote(arena, text, '\'');
}

/* Slashes and line breaks would end the token, so they are written by their codes. */
char *influxdb_pattern(struct arena *arena, const char *pattern)
{
    struct out out = out_to_memory(arena);
    out_str(&out, "/^(?:");
    for (bool is_escaped = false; *pattern; pattern++) {
        if (strchr("/\r\n", *pattern))
            out_printf(&out, "%sx%02x", is_escaped ? "" : "\\", (unsigned)*pattern);
        else
            out_char(&out, *pattern);
        is_escaped = !is_escaped && *pattern == '\\';
    }
    out_str(&out, ")$/");
    return slice_dup(arena, out_contents(&out));
}

/* Chunks. */

/* Takes one chunk's part of a series. */
typedef int part_fn(void *context, const struct json_value *part, struct error *err);

static int fail_statement(const struct http *http, const char *reason, struct error *err)
{
    static const struct {
        const char *phrase;
        int code;
    } known[] = {
        { "max-select-point", EFBIG },
        { "max-select-buckets", EFBIG },
        { "max-concurrent-queries", EHOSTUNREACH },
        { "query-timeout", ETIMEDOUT },
        { "", EIO },
    };
    size_t i = 0;
    while (!strstr(reason, known[i].phrase))
        i++;
    return http_fail(http, err, known[i].code, "%s", error_private(reason).text);
}

/* {"results":[{"statement_id":0,"series":[{...,"partial":true}],"partial":true}]}
 * {"results":[{"statement_id":0,"error":"database not found: telegraph"}]} */
static const struct json_value *parse_chunk(struct arena *arena, const struct http *http,
                                            struct slice line, struct error *err)
{
    struct error cause;
    const struct json_value *root = json_parse(arena, line, &cause);
    const struct json_value *result = json_first(json_get(root, "results"));
    const struct json_value *series = json_get(result, "series");
    const struct json_value *error = json_get(json_get(root, "error") ? root : result, "error");
    if (error)
        fail_statement(http, json_as_text(error) ? json_as_text(error) : "an error", err);
    else if (!root && slice_starts(line, "{"))
        http_fail(http, err, cause.code, "its answer: %s", cause.text);
    else if (!json_is(result, JSON_OBJECT) || result->next ||
             (series && !json_is(series, JSON_ARRAY)))
        http_fail(http, err, EIO, "does not answer like InfluxDB: %s", error_quote(line).text);
    else
        return result;
    return NULL;
}

static int fail_row_limit(const struct http *http, struct error *err)
{
    return http_fail(http, err, EIO,
                     "cut its answer at max-row-limit; a proxy must pass on chunked=true, or the "
                     "limit must be 0");
}

static int read_chunks(const struct http *http, const struct http_reply *reply, part_fn *take,
                       void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (reply->status != 200)
        return http_fail_status(http, reply,
                                json_get_text(json_parse(&arena, reply->body, err), "error"), err);

    struct slice rest = slice_trim(reply->body), line;
    if (rest.size == 0)
        return http_fail(http, err, EIO, "its answer is empty");
    bool has_more = false, is_series_open = false;
    while (slice_field(&rest, '\n', &line)) {
        arena_free(&arena);
        const struct json_value *result = parse_chunk(&arena, http, line, err);
        if (!result)
            return -1;
        json_each(part, json_get(result, "series")) {
            is_series_open = json_is_true(json_get(part, "partial"));
            if (is_series_open && part->next)
                return fail_row_limit(http, err);
            if (take(context, part, err) < 0)
                return -1;
        }
        has_more = json_is_true(json_get(result, "partial"));
    }
    if (has_more)
        return http_fail(http, err, EIO, "its answer ends before its last chunk");
    return is_series_open ? fail_row_limit(http, err) : 0;
}

/* A chunked reply is not subject to the server's max-row-limit. */
static int send_statement(const struct influxdb *db, const char *statement,
                          struct http_reply *reply, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out query = out_to_memory(&arena);
    http_field(&query, "db", db->database);
    if (db->policy)
        http_field(&query, "rp", db->policy);
    http_field(&query, "epoch", "ms");
    http_field(&query, "chunked", "true");
    http_field(&query, "q", statement);
    const struct http_request request = { .path = "/query", .query = out_contents(&query) };
    return http_send(db->http, &request, reply, err);
}

/* SELECT. */

struct joiner {
    const struct http *http;
    size_t fields;
    influxdb_fn *use;
    void *context;

    /* The series that is being joined. */
    struct arena *arena;
    struct joined {
        struct slice tags; /* as JSON; empty if it has none */
        VEC(int64_t) at_ms;
        VEC(long double) values;
    } series;
};

static int finish_series(struct joiner *joiner, struct error *err)
{
    const struct joined *joined = &joiner->series;
    const struct influxdb_series series = {
        joined->tags.size ? json_parse(joiner->arena, joined->tags, err) : NULL,
        joined->at_ms.count,
        joiner->fields,
        joined->at_ms.items,
        joined->values.items,
    };
    const int status = series.count ? joiner->use(joiner->context, &series, err) : 0;
    arena_free(joiner->arena);
    joiner->series = (struct joined){ 0 };
    return status;
}

static long double exact_number(const struct json_value *number)
{
    uint64_t whole;
    return slice_to_u64(slice_of(number->text), &whole) ? (long double)whole
                                                        : (long double)json_as_real(number);
}

/* [1709640000000,9007199254740993,null,1e+22] */
static int read_point(struct joiner *joiner, const struct json_value *point, struct error *err)
{
    struct joined *series = &joiner->series;
    const struct json_value *time = json_is(point, JSON_ARRAY) ? point->first : NULL;
    const int64_t at_ms = json_as_int(time);
    const size_t count = series->at_ms.count;
    if (!time || at_ms < (count ? series->at_ms.items[count - 1] : 0) || at_ms > MAX_TIME_MS)
        return http_fail(joiner->http, err, EIO, "a series is not a list of points in time order");
    *vec_push(joiner->arena, &series->at_ms) = at_ms;

    for (const struct json_value *value = time->next; value; value = value->next) {
        if (value->kind != JSON_NULL && value->kind != JSON_NUMBER)
            return http_fail(joiner->http, err, EIO, "a field holds %s, which is not a number",
                             error_quote(slice_of(value->text)).text);
        *vec_push(joiner->arena, &series->values) =
            value->kind == JSON_NULL ? (long double)NAN : exact_number(value);
    }
    if (series->values.count != series->at_ms.count * joiner->fields)
        return http_fail(joiner->http, err, EIO, "a point lacks the fields that were asked for");
    return 0;
}

/* {"name":"lustre2","tags":{"name":"lfs01-OST0000"},"columns":["time","open"],"values":[...]} */
static int join_part(void *context, const struct json_value *part, struct error *err)
{
    struct joiner *joiner = context;
    AUTO_ARENA struct arena scratch = { 0 };
    struct out text = out_to_memory(&scratch);
    if (json_get(part, "tags"))
        json_print(&text, json_get(part, "tags"));
    const struct slice tags = out_contents(&text);
    if (!slice_equal(tags, joiner->series.tags)) {
        if (finish_series(joiner, err) < 0)
            return -1;
        joiner->series.tags = (struct slice){ slice_dup(joiner->arena, tags), tags.size };
    }
    if (!json_is(json_get(part, "values"), JSON_ARRAY))
        return http_fail(joiner->http, err, EIO, "a series has no list of points");
    json_each(point, json_get(part, "values"))
        if (read_point(joiner, point, err) < 0)
            return -1;
    return 0;
}

int influxdb_parse(const struct http *http, const struct http_reply *reply, size_t fields,
                   influxdb_fn *use, void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct joiner joiner = { http, fields, use, context, &arena };
    if (read_chunks(http, reply, join_part, &joiner, err) < 0)
        return -1;
    return finish_series(&joiner, err);
}

int influxdb_select(const struct influxdb *db, const char *statement, size_t fields,
                    influxdb_fn *use, void *context, struct error *err)
{
    struct http_reply reply;
    if (send_statement(db, statement, &reply, err) < 0)
        return -1;
    return influxdb_parse(db->http, &reply, fields, use, context, err);
}

/* SHOW. */

struct listing {
    size_t column;
    struct arena *arena;
    struct names *values;
};

/* {"name":"lustre2","columns":["key","value"],"values":[["name","lfs01-OST0000"]]} */
static int list_part(void *context, const struct json_value *part, UNUSED struct error *err)
{
    const struct listing *listing = context;
    json_each(row, json_get(part, "values")) {
        const struct json_value *cell = row->first;
        for (size_t i = 0; cell && i < listing->column; i++)
            cell = cell->next;
        names_add(listing->arena, listing->values,
                  arena_strdup(listing->arena, cell && cell->text ? cell->text : ""));
    }
    return 0;
}

int influxdb_show(const struct influxdb *db, const char *statement, size_t column,
                  struct arena *arena, struct names *values, struct error *err)
{
    struct http_reply reply;
    if (send_statement(db, statement, &reply, err) < 0)
        return -1;
    return read_chunks(db->http, &reply, list_part, &(struct listing){ column, arena, values },
                       err);
}
