#include "resolvers/sources/prometheus/zeros.h"

#include <math.h>

#define ALWAYS_SCRAPED "lustre_inodes_free"
#define ANY_COUNTER "lustre_((read|write)_bytes|stats)_total"
#define LOOK_BACK_S DAY_S /* for a counter's last value before the window */

static const char *label_or_empty(const struct prometheus_samples *samples, const char *name)
{
    const char *value = prometheus_label(samples, name);
    return value ? value : "";
}

static struct slice target_of(const struct prometheus_samples *samples)
{
    return slice_of(label_or_empty(samples, "target"));
}

/* Series that have the same key were read in the same scrapes. */
static struct slice key_of(struct arena *arena, const struct prometheus_samples *samples)
{
    return slice_of(arena_printf(arena, "%s\n%s\n%s", target_of(samples).data,
                                 label_or_empty(samples, "job"),
                                 label_or_empty(samples, "instance")));
}

/* One label more, as after a change to the scraper's config, starts a new series of the same
 * counter. Its samples are joined to the others. */
static void merge(struct arena *arena, struct prometheus_samples *into,
                  const struct prometheus_samples *more)
{
    int64_t *at_ms = arena_array(arena, int64_t, into->count + more->count);
    double *values = arena_array(arena, double, into->count + more->count);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < into->count || j < more->count;) {
        const bool is_old =
            j == more->count || (i < into->count && into->at_ms[i] <= more->at_ms[j]);
        at_ms[count] = is_old ? into->at_ms[i] : more->at_ms[j];
        values[count] = is_old ? into->values[i++] : more->values[j++];
        count += count == 0 || at_ms[count] > at_ms[count - 1];
    }
    *into = (struct prometheus_samples){ into->labels, count, at_ms, values };
}

void zeros_keep(struct arena *arena, struct scraped_counters *counters,
                const struct prometheus_samples *samples)
{
    map_add(arena, &counters->targets, target_of(samples));
    const size_t at =
        map_intern(arena, &counters->positions, key_of(arena, samples), counters->series.count);
    if (at == counters->series.count)
        vec_push(arena, &counters->series);
    merge(arena, &counters->series.items[at], samples);
}

static struct prometheus_samples find_series(const struct scraped_counters *counters,
                                             struct slice key)
{
    const size_t at = map_find(&counters->positions, key);
    return at == MAP_ABSENT ? (struct prometheus_samples){ 0 } : counters->series.items[at];
}

/* The scrapes of one target by one scraper, of which some lack the counter. */
struct gapped {
    struct slice key, target;
    struct prometheus_samples counter;
    VEC(int64_t) lacking_ms;
    const struct json_value *labels;
};

struct search {
    const struct zeros_query *query;
    struct arena *arena;
    VEC(struct gapped) gapped;
    struct scraped_counters earlier; /* the last values before the window */
    bool exports_counters;
};

/* Only the target's label, which names the column, since the reply's labels do not last. */
static const struct json_value *copy_labels(struct arena *arena, struct slice target)
{
    struct out text = out_to_memory(arena);
    struct error unused;
    out_str(&text, "{\"target\":");
    json_print_text(&text, target.data);
    out_char(&text, '}');
    return json_parse(arena, out_contents(&text), &unused);
}

static int take_scrapes(void *context, const struct prometheus_samples *scrapes,
                        UNUSED struct error *err)
{
    struct search *search = context;
    struct gapped gapped = { key_of(search->arena, scrapes),
                             slice_of(slice_dup(search->arena, target_of(scrapes))) };
    const struct prometheus_samples *counter = &gapped.counter;
    gapped.counter = find_series(search->query->counters, gapped.key);
    const int64_t near_ms = search->query->endpoint->step_ms / 2;
    for (size_t i = 0, next = 0; i < scrapes->count; i++) {
        while (next < counter->count && counter->at_ms[next] < scrapes->at_ms[i] - near_ms)
            next++;
        if (next == counter->count || counter->at_ms[next] > scrapes->at_ms[i] + near_ms)
            *vec_push(search->arena, &gapped.lacking_ms) = scrapes->at_ms[i];
    }
    if (gapped.lacking_ms.count > 0) {
        gapped.labels = copy_labels(search->arena, gapped.target);
        *vec_push(search->arena, &search->gapped) = gapped;
    }
    return 0;
}

static int take_earlier(void *context, const struct prometheus_samples *samples,
                        UNUSED struct error *err)
{
    struct search *search = context;
    zeros_keep(search->arena, &search->earlier, samples);
    return 0;
}

/* Whether the scrapes that end at `last_ms`, just before the counter's sample `next`, saw zeros. */
static bool were_zeros(const struct search *search, const struct gapped *gapped, size_t next,
                       int64_t last_ms)
{
    const struct zeros_query *query = search->query;
    const struct prometheus_samples *counter = &gapped->counter;
    if (next == counter->count)
        return search->exports_counters && !query->mapping->is_optional &&
               map_find(&query->counters->targets, gapped->target) == MAP_ABSENT &&
               map_find(&search->earlier.targets, gapped->target) == MAP_ABSENT;

    const struct prometheus_samples earlier = find_series(&search->earlier, gapped->key);
    const double before = next > 0        ? counter->values[next - 1]
                          : earlier.count ? earlier.values[0]
                                          : (double)INFINITY;
    const double elapsed_s = (double)(counter->at_ms[next] - last_ms) / 1000;
    return counter->values[next] < before &&
           counter->values[next] <= query->mapping->max_per_s * elapsed_s;
}

static int restore(const struct search *search, const struct gapped *gapped, struct error *err)
{
    const int64_t *lacking_ms = gapped->lacking_ms.items;
    const struct prometheus_samples *counter = &gapped->counter;
    VEC(int64_t) zeros_ms = { 0 };
    for (size_t next = 0, end = 0; next <= counter->count; next++) {
        const size_t first = end;
        while (end < gapped->lacking_ms.count &&
               (next == counter->count || lacking_ms[end] < counter->at_ms[next]))
            end++;
        if (end > first && were_zeros(search, gapped, next, lacking_ms[end - 1]))
            for (size_t i = first; i < end; i++)
                *vec_push(search->arena, &zeros_ms) = lacking_ms[i];
    }
    if (zeros_ms.count == 0 || !gapped->labels)
        return 0;

    struct prometheus_samples whole = { gapped->labels, zeros_ms.count, zeros_ms.items,
                                        arena_array(search->arena, double, zeros_ms.count) };
    merge(search->arena, &whole, counter);
    return search->query->use(search->query->context, &whole, err);
}

/* Selects a metric of the mapping's targets, whatever the operation. */
static const char *selector_of(const struct search *search, const char *metric)
{
    const struct zeros_query *query = search->query;
    struct mapping targets = *query->mapping;
    targets.labels.count = 1;
    return endpoint_selector(query->config, query->endpoint, &targets, metric, NULL, search->arena);
}

static int read_context(struct search *search, struct error *err)
{
    const struct zeros_query *query = search->query;
    const char *any = selector_of(search, ANY_COUNTER);
    const int found =
        query->counters->series.count > 0
            ? 1
            : prometheus_has_series(query->http, &(struct names){ &any, 1 }, query->window, err);
    search->exports_counters = found > 0;
    if (found <= 0)
        return found;

    const char *counter = endpoint_selector(query->config, query->endpoint, query->mapping,
                                            query->mapping->metric, NULL, search->arena);
    const struct window before = { query->window.start_s - LOOK_BACK_S, query->window.start_s };
    return prometheus_read_last(query->http, counter, before, take_earlier, search, err);
}

int zeros_restore(const struct zeros_query *query, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct search search = { query, &arena };
    if (prometheus_read(query->http, selector_of(&search, ALWAYS_SCRAPED), query->window,
                        take_scrapes, &search, err) < 0)
        return -1;

    /* A look back that is too large for the server would be so for a shorter window too. */
    if (search.gapped.count > 0 && read_context(&search, err) < 0)
        return err->code == EFBIG ? 0 : -1;
    vec_each(const struct gapped, gapped, &search.gapped)
        if (restore(&search, gapped, err) < 0)
            return -1;
    return 0;
}
