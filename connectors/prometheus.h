/* prometheus.h: the HTTP API of Prometheus, and of the servers that copy it.
 *
 * Counters are fetched raw. A query that the server evaluates would repeat the last value through a
 * gap and smooth over a reset, and neither could be told from real traffic. */
#pragma once

#include "common/calendar.h"
#include "connectors/http.h"
#include "connectors/json_read.h"

/* A selector is written between these two, one condition at a time: {a="b",c=~"d.*"} */
struct out prometheus_selector(struct arena *arena);
const char *prometheus_selector_text(struct out *selector);

/* `label` must be a valid name. `value` and `pattern` may hold anything. */
void prometheus_equals(struct out *selector, const char *label, const char *value);
void prometheus_matches(struct out *selector, const char *label, const char *pattern);

bool prometheus_is_label(const char *name);

/* A pattern that matches `text` and nothing else. */
char *prometheus_literal(struct arena *arena, const char *text);

/* Valid during the call only. Samples are in time order, and NaN and infinities are left out. */
struct prometheus_samples {
    const struct json_value *labels;
    size_t count;
    const int64_t *at_ms;
    const double *values;
};

const char *prometheus_label(const struct prometheus_samples *samples,
                             const char *name); /* or NULL */

typedef int prometheus_fn(void *context, const struct prometheus_samples *samples,
                          struct error *err);

/* In all of these, an answer with warnings is EIO, since it may lack data. One that is too large,
 * for the server or for us, is EFBIG; `use` has then not been called, so ask again for less. */

/* Gives `use` each series that has samples in `window`. */
int prometheus_read(struct http *http, const char *selector, struct window window,
                    prometheus_fn *use, void *context, struct error *err);

/* The same with only the last value of each series, which is dated at the window's end. */
int prometheus_read_last(struct http *http, const char *selector, struct window window,
                         prometheus_fn *use, void *context, struct error *err);

/* Gives `use` what `query` comes to a millisecond before the end of each step of `window`. With
 * last_over_time() over one step, no value is repeated through a gap. */
int prometheus_evaluate(struct http *http, const char *query, struct window window, int64_t step_s,
                        prometheus_fn *use, void *context, struct error *err);

/* Appends the values that `label` has in the selector's series, and sorts them. The server looks in
 * its index alone, so it may add those of the whole blocks that overlap `window`. */
int prometheus_label_values(struct http *http, const char *label, const char *selector,
                            struct window window, struct arena *arena, struct names *values,
                            struct error *err);

/* Whether any of the selectors has a series in `window`. The server looks in its index alone, so
 * it may say yes for a gap of up to two hours, or with VictoriaMetrics of up to a day. */
int prometheus_has_series(struct http *http, const struct names *selectors, struct window window,
                          struct error *err);

/* Appends the days on which any of the selectors has a sample. The server reads all the samples, so
 * choose few series, and one metric for each selector. `window` starts at a midnight. */
int prometheus_days(struct http *http, const struct names *selectors, struct window window,
                    struct arena *arena, struct days *days, struct error *err);

/* Gives `use` the series of a reply to either kind of query. */
int prometheus_parse(const struct http *http, const struct http_reply *reply, prometheus_fn *use,
                     void *context, struct error *err);

/* Appends the values in a reply to prometheus_label_values(), and sorts them. */
int prometheus_parse_values(const struct http *http, const struct http_reply *reply,
                            struct arena *arena, struct names *values, struct error *err);
