#include "resolvers/sources/prometheus/jobs.h"

#include "connectors/prometheus.h"
#include "resolvers/series/memo.h"
#include "resolvers/sources/prometheus/endpoint.h"

#define INDEX_DIGITS 4
#define ALWAYS_SCRAPED "lustre_inodes_free"
#define ANY_JOB_METRIC "lustre_job_((read|write)_bytes|stats)_total"

/* A scrape that has had no job for this long is taken for one that never has any. */
#define LONGEST_IDLE_S (2 * DAY_S)

static const struct job_metric {
    const char *name;
    const char *counter; /* NULL for the value of its `operation` label */
} job_metrics[] = {
    { "lustre_job_read_bytes_total", "read_bytes" },
    { "lustre_job_write_bytes_total", "write_bytes" },
    { "lustre_job_read_samples_total", "read_ops" },
    { "lustre_job_write_samples_total", "write_ops" },
    { "lustre_job_stats_total" },
    { ALWAYS_SCRAPED, "inodes_free" }, /* last, when most scrapes with jobs are known */
};

struct reader {
    struct request *req;
    const struct endpoint *endpoint;
    struct window window;
    const struct job_metric *metric;
    job_counter_fn *use;
    void *context;
    bool use_failed;
    struct arena *arena;
    struct map scrapes_with_jobs; /* by scrape_labels() */
    const char *scrape;           /* for make_has_jobs(): the same, or NULL for any scrape */
};

static const char *selector_for(const struct reader *reader, const char *metric, const char *index,
                                struct arena *arena)
{
    const struct endpoint *endpoint = reader->endpoint;
    return endpoint_selector(reader->req->config, endpoint, endpoint->job_targets, metric, index,
                             arena);
}

bool prometheus_has_jobs(const struct config *config, const char *fs)
{
    const struct endpoint *endpoint = endpoint_of(config, fs);
    return endpoint && endpoint->job_targets && endpoint->has_job_stats;
}

static int make_has_jobs(struct request *req, const void *context, struct slice *bytes,
                         struct error *err)
{
    const struct reader *reader = context;
    const char *selector = selector_for(reader, ANY_JOB_METRIC, NULL, req->arena);
    if (reader->scrape) /* {a} and {b} become {a,b} */
        selector = arena_printf(req->arena, "%.*s,%s", (int)strlen(selector) - 1, selector,
                                reader->scrape + 1);
    struct http *http = endpoint_open(req, reader->endpoint, reader->window.end_s, err);
    int *found = arena_new(req->arena, int);
    *found = http
                 ? prometheus_has_series(http, &(struct names){ &selector, 1 }, reader->window, err)
                 : -1;
    *bytes = SLICE_OF_OBJECT(*found);
    return MIN(*found, 0);
}

int prometheus_jobs_exist(struct request *req, const char *fs, struct window window,
                          struct error *err)
{
    if (!prometheus_has_jobs(req->config, fs))
        return 0;
    const struct reader reader = { req, endpoint_of(req->config, fs), series_memo_window(window) };
    const char *key = series_memo_key(req, "prometheus has jobs", fs, reader.window);
    const int *found =
        request_memo_array(req, key, make_has_jobs, &reader, sizeof *found, NULL, err);
    return found ? *found : -1;
}

/* A selector for the scrape that a series came from. */
static const char *scrape_labels(struct arena *arena, const struct prometheus_samples *samples)
{
    static const char *const labels[] = { "job", "instance" };
    struct out selector = prometheus_selector(arena);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const char *value = prometheus_label(samples, labels[i]);
        prometheus_equals(&selector, labels[i], value ? value : "");
    }
    return prometheus_selector_text(&selector);
}

/* whamcloud's exporter gives jobs only when it is asked to, so a site may scrape it both ways. */
static int carries_jobs(const struct reader *reader, const char *scrape, struct error *err)
{
    if (map_find(&reader->scrapes_with_jobs, slice_of(scrape)) != MAP_ABSENT)
        return 1;
    struct reader search = *reader;
    search.scrape = scrape;
    search.window = (struct window){ day_start_s(day_of(reader->window.start_s - LONGEST_IDLE_S)),
                                     day_window(day_of(reader->window.end_s - 1)).end_s };
    const char *name = arena_printf(reader->arena, "prometheus has jobs from %s", scrape);
    const char *key = series_memo_key(reader->req, name, reader->endpoint->name, search.window);
    void **known = request_local(reader->req, key);
    if (!*known) {
        const int *found =
            request_memo_array(reader->req, key, make_has_jobs, &search, sizeof *found, NULL, err);
        if (!found)
            return -1;
        *known = arena_copy(reader->req->arena, found, sizeof *found);
    }
    return *(const int *)*known;
}

/* On an MDT, whamcloud's exporter has the number of requests under the names of the bytes. */
static const char *counter_of(const char *operation)
{
    if (operation && strcmp(operation, "read_bytes") == 0)
        return "read_ops";
    return operation && strcmp(operation, "write_bytes") == 0 ? "write_ops" : operation;
}

static int visit_series(void *context, const struct prometheus_samples *samples, struct error *err)
{
    struct reader *reader = context;
    const struct job_metric *metric = reader->metric;

    /* Prometheus drops a label that is empty, and Lustre does have entries without an id. */
    const char *jobid = prometheus_label(samples, "jobid");
    const struct job_counter counter = {
        .target = prometheus_label(samples, "target"),
        .jobid = strcmp(metric->name, ALWAYS_SCRAPED) == 0 ? NULL
                 : jobid                                   ? jobid
                                                           : "",
        .counter =
            metric->counter ? metric->counter : counter_of(prometheus_label(samples, "operation")),
        .count = samples->count,
        .at_ms = samples->at_ms,
        .values = samples->values,
    };
    if (!counter.target || !counter.counter)
        return 0;

    AUTO_ARENA struct arena scratch = { 0 };
    const char *scrape = scrape_labels(&scratch, samples);
    if (counter.jobid)
        map_add(reader->arena, &reader->scrapes_with_jobs, slice_of(scrape));
    const int is_wanted = counter.jobid ? 1 : carries_jobs(reader, scrape, err);
    reader->use_failed =
        is_wanted < 0 || (is_wanted && reader->use(reader->context, &counter, err) < 0);
    return reader->use_failed ? -1 : 0;
}

/* Reads the targets whose numbers end in `digits`. Thousands of jobs on hundreds of targets are too
 * much for one reply; the targets are then asked for in sixteen groups, by one more digit. */
static int read_targets(struct reader *reader, struct http *http, const char *digits,
                        struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *index = arena_printf(&arena, "[0-9a-f]*%s", digits);
    const char *selector = selector_for(reader, reader->metric->name, index, &arena);
    if (prometheus_read(http, selector, reader->window, visit_series, reader, err) == 0)
        return 0;
    if (err->code != EFBIG || reader->use_failed || strlen(digits) == INDEX_DIGITS)
        return -1;
    for (unsigned digit = 0; digit < 16; digit++)
        if (read_targets(reader, http, arena_printf(&arena, "%x%s", digit, digits), err) < 0)
            return -1;
    return 0;
}

/* Reads the metrics from `first` to the last. */
static int read_metrics(struct reader reader, const char *fs, size_t first, struct error *err)
{
    if (!prometheus_has_jobs(reader.req->config, fs) ||
        reader.window.start_s >= reader.window.end_s)
        return 0;
    AUTO_ARENA struct arena arena = { 0 };
    reader.arena = &arena;
    reader.endpoint = endpoint_of(reader.req->config, fs);
    struct http *http = endpoint_open(reader.req, reader.endpoint, reader.window.end_s, err);
    for (size_t i = first; http && i < COUNT_OF(job_metrics); i++) {
        reader.metric = &job_metrics[i];
        if (read_targets(&reader, http, "", err) < 0)
            return -1;
    }
    return http ? 0 : -1;
}

int prometheus_job_counters(struct request *req, const char *fs, struct window window,
                            job_counter_fn *use, void *context, struct error *err)
{
    const struct reader reader = { req, .window = window, .use = use, .context = context };
    return read_metrics(reader, fs, 0, err);
}

int prometheus_job_scrapes(struct request *req, const char *fs, struct window window,
                           job_counter_fn *use, void *context, struct error *err)
{
    const struct reader reader = { req, .window = window, .use = use, .context = context };
    return read_metrics(reader, fs, COUNT_OF(job_metrics) - 1, err);
}
