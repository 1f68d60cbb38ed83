/* Replies of Prometheus, as far as the rows they give. The seeds are in seeds/prometheus/. */
#include "connectors/prometheus.h"
#include "resolvers/analysis/scrapes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int make_rows(UNUSED void *context, const struct prometheus_samples *samples,
                     UNUSED struct error *err)
{
    const struct scrapes scrapes = { samples->count, samples->at_ms, samples->values };
    double cells[16];
    const struct scrape_rows rows = { 0, 5000, COUNT_OF(cells), cells };
    prometheus_label(samples, "target");
    scrapes_reduce(&scrapes, &rows, SCRAPES_MEAN);
    scrapes_levels(&scrapes, &rows);
    scrapes_expect(&scrapes, &rows, 20000);
    scrapes_estimate(&scrapes, &rows, 20000);
    scrapes_growth(&scrapes, &rows);
    for (size_t i = 0; i < rows.count; i++)
        if (cells[i] < 0 || scrapes_spacing_ms(&scrapes) <= 0)
            abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The client is only named in errors, and never connects. */
    static struct arena lasting;
    static struct http *http;
    struct error err;
    if (!http)
        http = http_open(&lasting, &(struct http_server){ "http://fuzz.invalid" }, 1000, &err);

    AUTO_ARENA struct arena arena = { 0 };
    const struct slice whole = { arena_copy(&arena, data, size), size };
    prometheus_parse(http, &(struct http_reply){ 200, whole }, make_rows, NULL, &err);

    struct names values = { 0 };
    if (prometheus_parse_values(http, &(struct http_reply){ 200, whole }, &arena, &values, &err) ==
        0)
        for (size_t i = 1; i < values.count; i++)
            if (strcmp(values.items[i - 1], values.items[i]) >= 0)
                abort();
    return 0;
}
