/* Replies of InfluxDB, as far as the rows they give. The seeds are in seeds/influxdb/. */
#include "resolvers/sources/influxdb/points.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int make_rows(UNUSED void *context, const struct influxdb_series *series,
                     UNUSED struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct scrapes counter = points_counter(&arena, series, 0, 1e6);
    const struct scrapes amounts = points_amounts(&arena, series, 1, 1000, 5000);
    double cells[16];
    const struct scrape_rows rows = { 0, 5000, COUNT_OF(cells), cells };
    json_get_text(series->tags, "name");
    scrapes_reduce(&amounts, &rows, SCRAPES_SUM);
    scrapes_growth(&counter, &rows);
    if (scrapes_spacing_ms(&counter) <= 0 || scrapes_spacing_ms(&amounts) <= 0)
        abort();
    for (size_t i = 0; i < rows.count; i++)
        if (cells[i] < 0)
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
    influxdb_parse(http, &(struct http_reply){ 200, whole }, 2, make_rows, NULL, &err);
    return 0;
}
