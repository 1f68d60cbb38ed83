#include "connectors/prometheus.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#define MAX_POINTS 10000 /* the server allows 11,000 in one range query */
#define MAX_TIME_S 1e11
#define MAX_SERIES_LIST_BYTES (256 * KIB)

struct out prometheus_selector(struct arena *arena)
{
    struct out selector = out_to_memory(arena);
    out_char(&selector, '{');
    return selector;
}

const char *prometheus_selector_text(struct out *selector)
{
    out_char(selector, '}');
    return out_contents(selector).data;
}

static void add_condition(struct out *selector, const char *label, const char *sign,
                          const char *text)
{
    out_printf(selector, "%s%s%s", out_contents(selector).size > 1 ? "," : "", label, sign);
    json_print_text(selector, text); /* PromQL has all of JSON's escapes that this writes */
}

void prometheus_equals(struct out *selector, const char *label, const char *value)
{
    add_condition(selector, label, "=", value);
}

void prometheus_matches(struct out *selector, const char *label, const char *pattern)
{
    add_condition(selector, label, "=~", pattern);
}

bool prometheus_is_label(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isascii(*c) || !(isalpha(*c) || *c == '_' || (c > name && isdigit(*c))))
            return false;
    return *name;
}

char *prometheus_literal(struct arena *arena, const char *text)
{
    char *pattern = arena_alloc(arena, strlen(text) + 1, 2), *to = pattern;
    for (; *text; text++) {
        if (strchr("\\.+*?()|[]{}^$", *text))
            *to++ = '\\';
        *to++ = *text;
    }
    return pattern;
}

const char *prometheus_label(const struct prometheus_samples *samples, const char *name)
{
    return json_get_text(samples->labels, name);
}

/* Whether a server refuses a query for its size. No status or error type says so. */
static bool is_too_large(const char *reason)
{
    static const char *const phrases[] = {
        "too many samples",                          /* Prometheus and Thanos */
        "the number of matching timeseries exceeds", /* VictoriaMetrics */
        "the number of matching unique timeseries exceeds",
        "cannot select more than",
        "cannot process more than",
        "the query exceeded the", /* Mimir */
    };
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strstr(reason, phrases[i]))
            return true;
    return false;
}

/* {"status":"error","errorType":"execution","error":"query processing would load too many ..."} */
static int fail_refusal(const struct http *http, const struct http_reply *reply,
                        const struct json_value *root, struct error *err)
{
    const char *type = json_get_text(root, "errorType");
    const char *reason = json_get_text(root, "error");
    if (reason && slice_is(slice_of(type), "timeout"))
        return http_fail(http, err, ETIMEDOUT, "%s", error_private(reason).text);
    if (reason && is_too_large(reason))
        return http_fail(http, err, EFBIG, "refuses so large a query: %s",
                         error_private(reason).text);
    if (reason || reply->status != 200)
        return http_fail_status(http, reply, reason, err);
    return http_fail(http, err, EIO, "does not answer like Prometheus: %s",
                     error_quote(reply->body).text);
}

/* {"status":"success","data":...,"warnings":["remote_read: ..."]} */
static int check_envelope(const struct http *http, const struct http_reply *reply,
                          const struct json_value *root, struct error *err)
{
    if (reply->status != 200 || !slice_is(slice_of(json_get_text(root, "status")), "success"))
        return fail_refusal(http, reply, root, err);
    const struct json_value *warning = json_first(json_get(root, "warnings"));
    if (warning || json_is_true(json_get(root, "isPartial")))
        return http_fail(http, err, EIO, "warns that its answer may lack data: %s",
                         json_as_text(warning) ? error_private(json_as_text(warning)).text
                                               : "no reason given");
    return 0;
}

static const struct json_value *parse_envelope(struct arena *arena, const struct http *http,
                                               const struct http_reply *reply, struct error *err)
{
    struct error cause;
    const struct json_value *root = json_parse(arena, reply->body, &cause);
    if (!root && reply->status == 200)
        http_fail(http, err, cause.code, "its answer: %s", cause.text);
    else if (check_envelope(http, reply, root, err) < 0)
        return NULL;
    return root;
}

struct points {
    struct arena *arena;
    VEC(int64_t) at_ms;
    VEC(double) values;
};

/* [1513152000.25, "30000"] */
static bool read_point(const struct json_value *pair, struct points *points)
{
    const struct json_value *time = json_is(pair, JSON_ARRAY) ? pair->first : NULL;
    const double at_s = json_as_real(time);
    const struct slice text = slice_of(time ? json_as_text(time->next) : NULL);
    double value;
    if (!(fabs(at_s) < MAX_TIME_S))
        return false;
    if (!slice_to_double(text, &value))
        return slice_is(text, "NaN") || slice_ends(text, "Inf");

    const int64_t at_ms = llround(at_s * 1000);
    const int64_t last_ms =
        points->at_ms.count ? points->at_ms.items[points->at_ms.count - 1] : MISSING;
    if (at_ms > last_ms) {
        *vec_push(points->arena, &points->at_ms) = at_ms;
        *vec_push(points->arena, &points->values) = value;
    }
    return at_ms >= last_ms;
}

static bool read_points(const struct json_value *values, struct points *points)
{
    points->at_ms.count = points->values.count = 0;
    if (!json_is(values, JSON_ARRAY))
        return false;
    json_each(pair, values)
        if (!read_point(pair, points))
            return false;
    return true;
}

/* {"resultType":"matrix","result":[{"metric":{"target":"fs-OST0000"},"values":[...]}]} */
int prometheus_parse(const struct http *http, const struct http_reply *reply, prometheus_fn *use,
                     void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct json_value *root = parse_envelope(&arena, http, reply, err);
    if (!root)
        return -1;
    const struct json_value *result = json_get(json_get(root, "data"), "result");
    if (!json_is(result, JSON_ARRAY))
        return http_fail(http, err, EIO, "its answer has no list of series");

    struct points points = { &arena };
    json_each(series, result) {
        if (!read_points(json_get(series, "values"), &points))
            return http_fail(http, err, EIO, "a series is not a list of samples in time order");
        const struct prometheus_samples samples = { json_get(series, "metric"), points.at_ms.count,
                                                    points.at_ms.items, points.values.items };
        if (samples.count && use(context, &samples, err) < 0)
            return -1;
    }
    return 0;
}

/* One millisecond before `at_s`, since the server includes the end of a range. */
static void add_time_before(struct out *form, const char *name, int64_t at_s)
{
    out_printf(form, "&%s=%" PRId64 ".999", name, MAX(at_s, 1) - 1);
}

static int run_query(struct http *http, const char *path, struct out *form, prometheus_fn *use,
                     void *context, struct error *err)
{
    const struct http_request request = { .path = path, .body = out_contents(form) };
    struct http_reply reply;
    if (http_send(http, &request, &reply, err) < 0)
        return -1;
    return prometheus_parse(http, &reply, use, context, err);
}

struct trimmer {
    int64_t start_ms;
    prometheus_fn *use;
    void *context;
};

/* Prometheus 2 includes the start of a range and Prometheus 3 does not, so both are asked for a
 * millisecond too much. */
static int trim(void *context, const struct prometheus_samples *samples, struct error *err)
{
    const struct trimmer *trimmer = context;
    struct prometheus_samples rest = *samples;
    for (; rest.count && *rest.at_ms < trimmer->start_ms; rest.count--) {
        rest.at_ms++;
        rest.values++;
    }
    return rest.count ? trimmer->use(trimmer->context, &rest, err) : 0;
}

int prometheus_read(struct http *http, const char *selector, struct window window,
                    prometheus_fn *use, void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out form = out_to_memory(&arena);
    http_field(&form, "query",
               arena_printf(&arena, "%s[%" PRId64 "s]", selector, window.end_s - window.start_s));
    add_time_before(&form, "time", window.end_s);
    struct trimmer trimmer = { window.start_s * 1000, use, context };
    return run_query(http, "/api/v1/query", &form, trim, &trimmer, err);
}

int prometheus_evaluate(struct http *http, const char *query, struct window window, int64_t step_s,
                        prometheus_fn *use, void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out form = out_to_memory(&arena);
    http_field(&form, "query", query);
    out_printf(&form, "&step=%" PRId64, step_s);
    http_field(&form, "nocache", "1"); /* or VictoriaMetrics moves the points to whole steps */
    add_time_before(&form, "start", window.start_s + step_s);
    add_time_before(&form, "end", window.end_s);
    return run_query(http, "/api/v1/query_range", &form, use, context, err);
}

int prometheus_read_last(struct http *http, const char *selector, struct window window,
                         prometheus_fn *use, void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const int64_t length_s = window.end_s - window.start_s;
    const char *query =
        arena_printf(&arena, "last_over_time(%s[%" PRId64 "s])", selector, length_s);
    return prometheus_evaluate(http, query, window, length_s, use, context, err);
}

/* {"status":"success","data":["home","scratch"]} */
int prometheus_label_values(struct http *http, const char *label, const char *selector,
                            struct window window, struct arena *arena, struct names *values,
                            struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out form = out_to_memory(&scratch);
    http_field(&form, "match[]", selector);
    out_printf(&form, "&start=%" PRId64, MAX(window.start_s, 0));
    add_time_before(&form, "end", window.end_s);

    /* Prometheus takes no POST here. */
    const struct http_request request = {
        .path = arena_printf(&scratch, "/api/v1/label/%s/values", label),
        .query = out_contents(&form),
    };
    struct http_reply reply;
    if (http_send(http, &request, &reply, err) < 0)
        return -1;
    return prometheus_parse_values(http, &reply, arena, values, err);
}

int prometheus_parse_values(const struct http *http, const struct http_reply *reply,
                            struct arena *arena, struct names *values, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct json_value *root = parse_envelope(&scratch, http, reply, err);
    if (!root)
        return -1;
    json_each(value, json_get(root, "data")) {
        if (!json_is(value, JSON_STRING))
            return http_fail(http, err, EIO, "its answer is not a list of a label's values");
        names_add(arena, values, arena_strdup(arena, json_as_text(value)));
    }
    names_sort_unique(values);
    return 0;
}

int prometheus_has_series(struct http *http, const struct names *selectors, struct window window,
                          struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out form = out_to_memory(&arena);
    for (size_t i = 0; i < selectors->count; i++)
        http_field(&form, "match[]", selectors->items[i]);
    out_printf(&form, "&start=%" PRId64, window.start_s);
    add_time_before(&form, "end", window.end_s);

    /* Only a list of series gets long, and the rest of it would not change the answer. */
    const struct http_request request = { .path = "/api/v1/series",
                                          .body = out_contents(&form),
                                          .limit_bytes = MAX_SERIES_LIST_BYTES };
    struct http_reply reply;
    const struct json_value *root = http_send(http, &request, &reply, err) < 0
                                        ? NULL
                                        : parse_envelope(&arena, http, &reply, err);
    if (!root)
        return err->code == EFBIG ? 1 : -1;
    return json_first(json_get(root, "data")) != NULL;
}

struct day_list {
    struct arena *arena;
    struct days *days;
};

static int add_days(void *context, const struct prometheus_samples *hours, UNUSED struct error *err)
{
    const struct day_list *list = context;
    for (size_t i = 0; i < hours->count; i++) {
        const int32_t day = day_of(hours->at_ms[i] / 1000);
        if (!list->days->count || list->days->items[list->days->count - 1] != day)
            days_add(list->arena, list->days, day);
    }
    return 0;
}

int prometheus_days(struct http *http, const struct names *selectors, struct window window,
                    struct arena *arena, struct days *days, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out query = out_to_memory(&scratch);
    for (size_t i = 0; i < selectors->count; i++)
        out_printf(&query, "%scount(count_over_time(%s[1h]))", i ? " or " : "",
                   selectors->items[i]);

    for (int64_t at_s = window.start_s; at_s < window.end_s; at_s += MAX_POINTS * HOUR_S) {
        const struct window hours = { at_s,
                                      MIN(at_s + MAX_POINTS * HOUR_S, window.end_s + HOUR_S) };
        if (prometheus_evaluate(http, out_contents(&query).data, hours, HOUR_S, add_days,
                                &(struct day_list){ arena, days }, err) < 0)
            return -1;
    }
    return 0;
}
