/* network/: each site's traffic with ESnet. */
#include "fs/route.h"
#include "fs/views/storage/series_files.h"
#include "resolvers/series/summary.h"
#include "resolvers/sources/esnet/esnet.h"

#include <math.h>

static struct series_query query_of(const struct view *view)
{
    return (struct series_query){ view_arg(view, "site"), view->window, .provider = &esnet_series };
}

static int list_sites(struct view *view, struct names *sites, UNUSED struct error *err)
{
    esnet_series.filesystems(view->req->config, view->arena, sites);
    return 0;
}

/* Whether the site in the path is configured. For network/ itself, whether any site is. */
static int site_exists(struct view *view, struct error *err)
{
    const char *site = view_arg(view, "site");
    struct names sites = { 0 };
    list_sites(view, &sites, err);
    return site ? names_contain(&sites, site) : sites.count > 0;
}

static int list_days(struct view *view, struct days *days, struct error *err)
{
    const struct series_query query = query_of(view);
    return series_days(view->req, &query, days, err);
}

static int window_exists(struct view *view, struct error *err)
{
    const struct series_query query = query_of(view);
    return series_is_offered(view->req, &query, SERIES_NONE, err);
}

static int has_rate(struct view *view, UNUSED struct error *err)
{
    return esnet_has_rate(view->req->config, (enum esnet_rate)view->route->variant);
}

static int rates_csv(struct view *view, struct csv *csv, struct error *err)
{
    const struct esnet_dataset *dataset = &esnet_datasets[view->route->variant];
    struct series_query query = query_of(view);
    query.extra = dataset->extra;
    return series_write_table(view->req, &query, dataset->id, csv, err);
}

static int timeseries_hdf5(struct view *view, const char *file, struct error *err)
{
    const struct series_query query = query_of(view);
    return series_write_hdf5(view->req, &query, file, err);
}

static void write_interfaces(struct json *json, const struct series_totals *bytes, int64_t step_s)
{
    json_object(json, "interfaces");
    vec_each(const struct series_total, total, bytes) {
        const double cells = (double)(total->present + total->missing);
        json_object(json, total->column);
        json_real(json, "total_bytes", round(total->sum));
        json_real(json, "ave_bytes_per_s", total->sum / (double)(total->present * step_s));
        json_real(json, "max_bytes_per_s", total->max / (double)step_s);
        json_real(json, "missing_pct", 100 * (double)total->missing / cells);
        json_end(json);
    }
    json_end(json);
}

static void write_direction(struct json *json, const char *key, const struct series_flow *flow,
                            const struct series_totals *bytes, int64_t step_s)
{
    json_object(json, key);
    json_real(json, "total_bytes", round(flow->total));
    json_real(json, "ave_bytes_per_s", flow->ave_per_s);
    json_real(json, "max_bytes_per_s", flow->max_per_s);
    json_time(json, "max_at", flow->max_at_s);
    json_real(json, "missing_pct", 100 * flow->frac_missing);
    write_interfaces(json, bytes, step_s);
    json_end(json);
}

static int summary_json(struct view *view, struct json *json, struct error *err)
{
    static const enum series_id ids[] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES };
    const struct series_query query = query_of(view);
    struct series_summary found;
    struct series_totals bytes[COUNT_OF(ids)] = { { 0 } };
    if (series_summarize(view->req, &query, &found, err) < 0 ||
        series_totals(view->req, &query, ids, COUNT_OF(ids), bytes, err) < 0)
        return -1;
    json_text(json, "site", query.fs);
    json_time(json, "start", found.extent.start_s);
    json_time(json, "end", found.extent.end_s);
    json_int(json, "step_s", found.step_s);
    write_direction(json, "in", &found.read, &bytes[0], found.step_s);
    write_direction(json, "out", &found.written, &bytes[1], found.step_s);
    return 0;
}

const struct route network_routes[] = {
    { "network/", "wide-area traffic, from ESnet's routers", .exists = site_exists },
    { "network/{site}/", "one site's interfaces", .exists = site_exists, .list = list_sites },
    { "network/{site}/{when}/", "their traffic in a window", .exists = window_exists,
      .days = list_days },
    { "network/{site}/{when}/in.csv", "bytes per second into ESnet, a column for each interface",
      .table = rates_csv, .variant = ESNET_IN },
    { "network/{site}/{when}/out.csv", "bytes per second out of ESnet, towards the site",
      .table = rates_csv, .variant = ESNET_OUT },
    { "network/{site}/{when}/in_min.csv", "the lowest rate within each row of in.csv",
      .exists = has_rate, .table = rates_csv, .variant = ESNET_IN_MIN },
    { "network/{site}/{when}/out_min.csv", "the lowest rate within each row of out.csv",
      .exists = has_rate, .table = rates_csv, .variant = ESNET_OUT_MIN },
    { "network/{site}/{when}/in_max.csv", "the highest rate within each row of in.csv",
      .exists = has_rate, .table = rates_csv, .variant = ESNET_IN_MAX },
    { "network/{site}/{when}/out_max.csv", "the highest rate within each row of out.csv",
      .exists = has_rate, .table = rates_csv, .variant = ESNET_OUT_MAX },
    { "network/{site}/{when}/summary.json", "totals and peaks, in all and by interface",
      .document = summary_json },
    { "network/{site}/{when}/timeseries.hdf5", "both directions as a TOKIO Time Series file",
      .build = timeseries_hdf5 },
    { 0 },
};
