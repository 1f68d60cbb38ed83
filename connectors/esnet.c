#include "connectors/esnet.h"

#include "common/number.h"
#include "connectors/json_read.h"

#include <math.h>

#define UNITS "bytes/sec"

/* Fewer points may lie far apart because of gaps alone. */
#define MIN_POINTS_FOR_STEP 8

const struct esnet_rate_info esnet_rates[ESNET_RATES] = {
    [ESNET_IN] = { "in", "in", "average" },     [ESNET_OUT] = { "out", "out", "average" },
    [ESNET_IN_MIN] = { "in_min", "in", "min" }, [ESNET_OUT_MIN] = { "out_min", "out", "min" },
    [ESNET_IN_MAX] = { "in_max", "in", "max" }, [ESNET_OUT_MAX] = { "out_max", "out", "max" },
};

struct point_counts {
    int64_t taken, rejected;
};

static void add_point(const struct esnet_read_options *reading, struct esnet_points *points,
                      int64_t at_s, const struct json_value *rate, struct point_counts *counts)
{
    const double value = json_as_real(rate);
    if (at_s < 0 || at_s > LAST_TIME_S || !(value >= 0 || json_is(rate, JSON_NULL))) {
        counts->rejected++;
        return;
    }
    *vec_push(reading->arena, points) = (struct esnet_point){ at_s, value };
    counts->taken++;
}

static void note_rejected(const struct esnet_read_options *reading, const char *place,
                          const struct point_counts *counts)
{
    if (counts->rejected)
        notes_add(reading->notes, "%s: skipped %lld of %lld points that are not a time and a rate",
                  place, (long long)counts->rejected, (long long)counts->rejected + counts->taken);
}

/* The service.
 *
 *     {"agg": "30", "cf": "average", "begin_time": 1709640000, "end_time": 1709640030,
 *      "data": [[1709640000, 1250.5], [1709640030, null]]} */

int esnet_read_reply(struct slice body, const char *name, const struct esnet_read_options *reading,
                     enum esnet_rate rate, struct esnet_points *points, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct json_value *reply = json_parse(&scratch, body, err);
    if (!reply)
        return -1;
    const struct json_value *data = json_get(reply, "data"), *agg = json_get(reply, "agg");
    const int64_t step_s = json_as_int(agg ? agg : json_get(reply, "calc"));
    const char *stated = json_get_text(reply, "cf");
    const char *function = stated ? stated : esnet_rates[ESNET_IN].function;
    if (!json_is(data, JSON_ARRAY) || !data->first)
        return fail(err, EIO, "the reply has no data, which may be a limit on requests: try later");
    if (step_s == MISSING)
        return fail(err, EIO, "the reply does not state its step");
    if (step_s != reading->step_s)
        return fail(err, EIO, "asked for steps of %lld s and got %lld s",
                    (long long)reading->step_s, (long long)step_s);
    if (strcmp(function, esnet_rates[rate].function) != 0)
        return fail(err, EIO, "asked for the %s and got %s", esnet_rates[rate].function,
                    error_quote(slice_of(function)).text);

    struct point_counts counts = { 0 };
    json_each(pair, data)
        add_point(reading, points, json_as_int(pair->first), pair->first ? pair->first->next : NULL,
                  &counts);
    if (!counts.taken)
        return fail(err, EIO, "expected data like [[1709640000, 1250.5]]");
    note_rejected(reading, name, &counts);
    return 0;
}

int esnet_fetch(struct http *http, const struct esnet_read_options *reading, struct window window,
                enum esnet_rate rate, struct esnet_interface *interface, struct error *err)
{
    struct arena *arena = reading->arena;

    /* The service includes both ends. */
    const char *query = arena_printf(arena, "begin=%lld&end=%lld&calc=%lld&calc_func=%s",
                                     (long long)window.start_s, (long long)window.end_s - 1,
                                     (long long)reading->step_s, esnet_rates[rate].function);
    const char *path =
        arena_printf(arena, "/%s/interface/%s/%s", http_escape(arena, interface->router),
                     http_escape(arena, interface->name), esnet_rates[rate].direction);
    const struct http_request request = { .path = path, .query = slice_of(query) };
    struct http_reply reply;
    if (http_fetch(http, &request, &reply, err) < 0)
        return fail_within(err, "%s:%s", interface->router, interface->name);

    struct error why;
    if (esnet_read_reply(reply.body, path, reading, rate, &interface->points[rate], &why) < 0)
        return http_fail(http, err, why.code, "%s: %s", path, why.text);
    return 0;
}

/* The saved form.
 *
 *     {"router1": {"to_site": {"in": {"1709640000": 1250.5}, "out": {}, "units": "bytes/sec"}}} */

static int check_spacing(const struct esnet_points *points, int64_t step_s, struct error *err)
{
    int64_t spacing_s = 0; /* the greatest common divisor of the distances */
    vec_each(const struct esnet_point, point, points) {
        for (int64_t rest = llabs(point->at_s - points->items[0].at_s); rest;) {
            const int64_t next = spacing_s % rest;
            spacing_s = rest;
            rest = next;
        }
    }
    if (spacing_s % step_s == 0 && (spacing_s <= step_s || points->count < MIN_POINTS_FOR_STEP))
        return 0;
    return fail(err, EIO, "its points are %lld s apart, and the step is set to %lld s",
                (long long)spacing_s, (long long)step_s);
}

static int read_interface(const struct esnet_read_options *reading, const struct json_value *object,
                          struct esnet_interface *interface, struct point_counts *counts,
                          struct error *err)
{
    const char *units = json_get_text(object, "units");
    if (!json_get(object, "in") && !json_get(object, "out"))
        return fail(err, EIO, "expected an object with in and out");
    if (units && strcmp(units, UNITS) != 0)
        return fail(err, EIO, "expected units of " UNITS ", got %s",
                    error_quote(slice_of(units)).text);

    for (enum esnet_rate which = 0; which < ESNET_RATES; which++) {
        const struct json_value *rates = json_get(object, esnet_rates[which].name);
        if (rates && !json_is(rates, JSON_OBJECT))
            return fail(err, EIO, "expected an object of times and rates");
        json_each(rate, rates) {
            int64_t at_s;
            if (!slice_to_i64(slice_of(rate->key), &at_s))
                at_s = MISSING;
            add_point(reading, &interface->points[which], at_s, rate, counts);
        }
        if (check_spacing(&interface->points[which], reading->step_s, err) < 0)
            return -1;
    }
    return 0;
}

static int read_routers(const struct esnet_read_options *reading, const struct json_value *root,
                        struct esnet_interfaces *interfaces, struct point_counts *counts,
                        struct error *err)
{
    if (!json_is(root, JSON_OBJECT))
        return fail(err, EIO, "expected an object of routers");
    json_each(router, root) {
        if (!json_is(router, JSON_OBJECT))
            return fail(err, EIO, "%.200s: expected an object of interfaces", router->key);
        const char *router_name = arena_strdup(reading->arena, router->key);
        json_each(object, router) {
            struct esnet_interface *interface = vec_push(reading->arena, interfaces);
            interface->router = router_name;
            interface->name = arena_strdup(reading->arena, object->key);
            if (read_interface(reading, object, interface, counts, err) < 0)
                return fail_within(err, "%.200s:%.200s", router->key, object->key);
        }
    }
    return 0;
}

int esnet_read_saved(struct input *in, const struct esnet_read_options *reading,
                     struct esnet_interfaces *interfaces, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct slice text;
    if (input_rest(in, &scratch, ESNET_MAX_FILE, &text, err) < 0)
        return -1;

    struct point_counts counts = { 0 };
    const struct json_value *root = json_parse(&scratch, text, err);
    if (!root || read_routers(reading, root, interfaces, &counts, err) < 0)
        return fail_within(err, "%s", in->name);
    if (!counts.taken)
        return input_fail_empty(in, "traffic rate", err);
    note_rejected(reading, in->name, &counts);
    return 0;
}

static void write_points(struct out *out, const struct esnet_points *points, struct window window)
{
    const char *separator = "";
    vec_each(const struct esnet_point, point, points) {
        if (!window_holds(window, point->at_s))
            continue;
        out_printf(out, "%s\"%lld\":", separator, (long long)point->at_s);
        if (isnan(point->bytes_per_s))
            out_str(out, "null");
        else
            out_commit(out, number_real(out_reserve(out, NUMBER_MAX), point->bytes_per_s));
        separator = ",";
    }
}

void esnet_write_saved(struct out *out, const struct esnet_interfaces *interfaces,
                       struct window window)
{
    const char *router = NULL;
    out_char(out, '{');
    vec_each(const struct esnet_interface, interface, interfaces) {
        if (router && strcmp(router, interface->router) == 0) {
            out_str(out, ",\n");
        } else {
            out_str(out, router ? "},\n" : "");
            router = interface->router;
            json_print_text(out, router);
            out_str(out, ":{\n");
        }
        json_print_text(out, interface->name);
        out_str(out, ":{");
        for (enum esnet_rate rate = 0; rate < ESNET_RATES; rate++) {
            if (rate > ESNET_OUT && interface->points[rate].count == 0)
                continue;
            out_printf(out, "\"%s\":{", esnet_rates[rate].name);
            write_points(out, &interface->points[rate], window);
            out_str(out, "},");
        }
        out_str(out, "\"units\":\"" UNITS "\"}");
    }
    out_str(out, router ? "}}\n" : "}\n");
}
