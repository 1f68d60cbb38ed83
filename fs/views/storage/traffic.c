/* fs/{fs}/{when}/: the file system's traffic as a whole. */
#include "resolvers/series/traffic.h"
#include "fs/views/storage/series_files.h"
#include "resolvers/jobstats/series.h"
#include "resolvers/series/clients.h"
#include "resolvers/series/loads.h"
#include "resolvers/series/sums.h"
#include "resolvers/storage/operations.h"

#include <math.h>

static const enum series_id byte_ids[][2] = {
    [SERIES_COUNT] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES },
    [SERIES_RATE] = { SERIES_READ_RATES, SERIES_WRITE_RATES },
};

static int has_kind(struct view *view, enum traffic_kind kind, struct error *err)
{
    return traffic_exists(view->req, view_arg(view, "fs"), view->window, kind, err);
}

int series_view_has_traffic(struct view *view, struct error *err)
{
    return has_kind(view, TRAFFIC_BYTES, err);
}

static int has_operations(struct view *view, struct error *err)
{
    return has_kind(view, TRAFFIC_OPERATIONS, err);
}

static int has_summary(struct view *view, struct error *err)
{
    return has_kind(view, TRAFFIC_ANY, err);
}

static struct series_query query_for(struct view *view, enum traffic_kind kind)
{
    struct series_query query = series_view_query(view);
    query.provider = traffic_provider(view->req, query.fs, query.window, kind);
    return query;
}

/* Where the figures come from, if that is not plain; or NULL. */
static const char *source_note(const struct series_query *query, const struct clients *clients)
{
    return query->provider ? JOB_STATS_SERIES_NOTE : *clients->note ? clients->note : NULL;
}

/* Either may be NULL. */
static void put_notes(struct csv *csv, const char *first, const char *second)
{
    AUTO_ARENA struct arena scratch = { 0 };
    if (first && second)
        csv_text(csv, arena_printf(&scratch, "%s; %s", first, second));
    else
        csv_text(csv, first ? first : second);
}

static void put_ops_note(struct csv *csv, const double sums[SERIES_OPS], const char *note)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *lacking = series_ops_lacking(&scratch, sums);
    put_notes(csv, lacking ? arena_printf(&scratch, "the total lacks %s", lacking) : NULL, note);
}

static void rates_row(struct csv *csv, const struct series *series, size_t row, bool has_total,
                      const struct series_query *query, const struct clients *clients)
{
    const char *note = source_note(query, clients);
    const struct series_track *first = series->tracks;
    const bool has_counts = series_datasets[first->id].kind == SERIES_COUNT;
    const double per_s = has_counts ? (double)first->band.step_s : 1;
    double sums[SERIES_OPS] = { 0 }, total = NAN;
    size_t reporting = 0;

    csv_time(csv, series_band_time(&first->band, row));
    for (size_t i = 0; i < MIN(series->count, SERIES_OPS); i++) {
        sums[i] = series_band_sum(&series->tracks[i].band, row, NULL);
        csv_real(csv, sums[i] / per_s);
    }
    const struct summed_tracks summed = tracks_to_sum(series);
    vec_each(const struct series_track, track, &summed) {
        size_t present;
        const double sum = series_band_sum(&track->band, row, &present);
        if (present == 0)
            continue;
        total = isnan(total) ? sum : total + sum;
        reporting = reporting ? MIN(reporting, present) : present;
    }
    if (has_total)
        csv_real(csv, total / per_s);
    csv_u64(csv, reporting);
    if (summed.count == SERIES_OPS && reporting > 0 && !query->provider)
        put_ops_note(csv, sums, note); /* job_stats lack no operation */
    else
        csv_text(csv, note);
    csv_end_row(csv);
}

/* Stored rows are added up as counts and divided once, which keeps the figures short. A longer step
 * needs the mean of the rates instead, or a target's gaps would count as idle time. */
static int rates_table(struct view *view, struct csv *csv, struct error *err)
{
    const enum traffic_kind kind = (enum traffic_kind)view->route->variant;
    const bool is_metadata = kind == TRAFFIC_OPERATIONS;
    struct series_query query = query_for(view, kind);
    query.keeps_steps = query.step_s == 0;
    const enum series_kind cells = query.keeps_steps ? SERIES_COUNT : SERIES_RATE;

    AUTO_SERIES struct series *series =
        is_metadata ? operations_open(view->req, &query, cells, err)
                    : series_open(view->req, &query, byte_ids[cells], COUNT_OF(*byte_ids), err);
    if (!series)
        return -1;
    AUTO_CLIENTS struct clients clients = clients_open(view->req, &query);
    int more = 1;
    while (more > 0 && (more = series_next(series, err)) > 0) {
        const struct series_band *band = &series->tracks->band;
        for (size_t row = 0; row < band->rows; row++) {
            const int64_t at_s = series_band_time(band, row);
            if (clients_describe(&clients, (struct window){ at_s, at_s + band->step_s }, err) < 0)
                return -1;
            rates_row(csv, series, row, is_metadata, &query, &clients);
        }
        more = out_check(csv->out, err) < 0 ? -1 : more;
    }
    return more;
}

static const struct column io_columns[] = {
    { "timestamp", "the start of the step" },
    { "read_bytes_per_s", "summed over the targets that reported" },
    { "write_bytes_per_s", "summed over the targets that reported" },
    { "targets_reporting", "how many data targets are in each sum; the fewest, if they differ" },
    { "notes", "says so if the figures come from job_stats or are a sum over clients" },
    { 0 },
};

static const struct column metadata_columns[] = {
    { "timestamp", "the start of the step" },
    { "open_per_s", "operations a second, summed over the targets that reported" },
    { "close_per_s", "likewise" },
    { "mknod_per_s", "likewise" },
    { "link_per_s", "likewise" },
    { "unlink_per_s", "likewise" },
    { "mkdir_per_s", "likewise" },
    { "rmdir_per_s", "likewise" },
    { "rename_per_s", "likewise" },
    { "getxattr_per_s", "likewise" },
    { "statfs_per_s", "likewise" },
    { "setattr_per_s", "likewise" },
    { "getattr_per_s", "likewise" },
    { "total_per_s", "the source's own total, or else the sum of those that are known" },
    { "targets_reporting",
      "how many metadata targets are in each sum; the fewest, if they differ" },
    { "notes", "the operations that total_per_s lacks, and what io.csv's notes say" },
    { 0 },
};

/* clang-format off */
#define PERIOD_COLUMNS                                                                       \
    { "read_bytes", "summed over the targets that reported" },                               \
    { "write_bytes", "summed over the targets that reported" },                              \
    { "missing_pct", "the share of targets and time, so far, that has no figure" },          \
    { "peak_read_bytes_per_s", "the whole file system's rate in its busiest stored step" },  \
    { "peak_write_bytes_per_s", "the whole file system's rate in its busiest stored step" }, \
    { "notes", "what io.csv's notes say, and whether CPU load cannot be read" },              \
    { "ave_oss_cpu_pct", "the mean of the data servers' mean loads" },                       \
    { "max_oss_cpu_pct", "the highest load of any of them" },                                \
    { "oss_cpu_missing_pct", "the share of those servers and time that has no load" },       \
    { "ave_mds_cpu_pct", "the mean of the metadata servers' mean loads" },                   \
    { "max_mds_cpu_pct", "the highest load of any of them" },                                \
    { "mds_cpu_missing_pct", "the share of those servers and time that has no load" }
/* clang-format on */

static const struct column hourly_columns[] = {
    { "timestamp", "the start of the hour" },
    PERIOD_COLUMNS,
    { 0 },
};

static const struct column daily_columns[] = {
    { "date", "in the site's time zone" },
    PERIOD_COLUMNS,
    { 0 },
};

struct loads_of_day {
    int32_t day;
    struct day_loads servers[2]; /* data, then metadata */
    bool has_failed;
};

/* The traffic is worth having without the loads, so a failure here costs only their cells. */
static void read_loads(struct view *view, const struct series_query *query, int32_t day,
                       struct loads_of_day *loads)
{
    loads->has_failed = false;
    for (size_t i = 0; i < COUNT_OF(loads->servers); i++) {
        struct error err;
        if (series_day_loads(view->req, query->fs, query->window, day, SUMMED_OSS_CPU + i,
                             &loads->servers[i], &err) < 0) {
            request_do_without(view->req, &err);
            loads->has_failed = true;
        }
    }
    loads->day = day;
}

static void put_loads(struct view *view, struct csv *csv, const struct loads_of_day *loads,
                      struct window period)
{
    const int64_t hour = (period.start_s - day_start_s(loads->day)) / HOUR_S;
    const struct window asked = window_common(period, view->window);
    for (size_t i = 0; i < COUNT_OF(loads->servers); i++) {
        const struct day_loads *day = &loads->servers[i];
        const struct period_load *part =
            view->route->variant == TRAFFIC_DAILY ? &day->whole : &day->hours[hour];
        csv_real(csv, part->load.ave_pct);
        csv_real(csv, part->load.max_pct);
        csv_fixed(csv, series_missing_pct(view->req, asked, part->reported_s), 2);
    }
}

static int periods_table(struct view *view, struct csv *csv, struct error *err)
{
    const enum traffic_period period = (enum traffic_period)view->route->variant;
    const struct series_query query = query_for(view, TRAFFIC_BYTES);
    struct traffic_list list = { 0 };
    if (series_traffic(view->req, &query, period, &list, err) < 0)
        return -1;

    AUTO_CLIENTS struct clients clients = clients_open(view->req, &query);
    struct loads_of_day loads;
    vec_each(const struct traffic, traffic, &list) {
        const int32_t day = day_of(traffic->period.start_s);
        if (traffic == list.items || day != loads.day)
            read_loads(view, &query, day, &loads);
        if (clients_describe(&clients, traffic->period, err) < 0)
            return -1;
        if (period == TRAFFIC_DAILY)
            csv_text(csv, day_text(day).text);
        else
            csv_time(csv, traffic->period.start_s);
        csv_real(csv, round(traffic->read_bytes));
        csv_real(csv, round(traffic->write_bytes));
        csv_fixed(csv, traffic->missing_pct, 2);
        csv_real(csv, traffic->peak_read_bytes_per_s);
        csv_real(csv, traffic->peak_write_bytes_per_s);
        put_notes(csv, source_note(&query, &clients),
                  loads.has_failed ? "CPU load cannot be read: see status/errors.log" : NULL);
        put_loads(view, csv, &loads, traffic->period);
        csv_end_row(csv);
    }
    return 0;
}

/* What job_stats counted is spread over rows, and does not add up to whole numbers by itself. */
static void round_totals(struct series_summary *summary)
{
    summary->read.total = round(summary->read.total);
    summary->written.total = round(summary->written.total);
    for (size_t op = 0; op < SERIES_OPS; op++)
        summary->ops[op].total = round(summary->ops[op].total);
}

static int summary_document(struct view *view, struct json *json, struct error *err)
{
    const struct series_query query = query_for(view, TRAFFIC_ANY);
    struct series_summary summary;
    if (series_summarize(view->req, &query, &summary, err) < 0)
        return -1;
    AUTO_CLIENTS struct clients clients = clients_open(view->req, &query);
    if (clients_describe(&clients, query.window, err) < 0)
        return -1;
    if (query.provider)
        round_totals(&summary);

    json_text(json, "filesystem", query.fs);
    json_time(json, "start", query.window.start_s);
    json_time(json, "end", query.window.end_s);
    json_time(json, "data_start", summary.extent.start_s);
    json_time(json, "data_end", summary.extent.end_s);
    json_int(json, "step_s", summary.step_s);
    json_names(json, "providers", &summary.providers);
    json_int(json, "targets", MAX(summary.read.targets, summary.written.targets));
    json_time(json, "peak_read_at", summary.read.max_at_s);
    json_time(json, "peak_write_at", summary.written.max_at_s);
    json_real(json, "frac_missing_read", summary.read.frac_missing);
    json_real(json, "frac_missing_written", summary.written.frac_missing);

    struct series_figure figures[SERIES_FIGURES];
    series_figures(&summary, figures);
    for (size_t i = 0; i < SERIES_FIGURES; i++)
        json_real(json, figures[i].key, figures[i].value);
    if (source_note(&query, &clients))
        json_text(json, "notes", source_note(&query, &clients));
    return 0;
}

const struct route traffic_routes[] = {
    { "fs/{fs}/{when}/io.csv", "bytes read and written a second, at each step",
      .exists = series_view_has_traffic, .table = rates_table, .columns = io_columns,
      .variant = TRAFFIC_BYTES },
    { "fs/{fs}/{when}/metadata.csv", "metadata operations a second, at each step",
      .exists = has_operations, .table = rates_table, .columns = metadata_columns,
      .variant = TRAFFIC_OPERATIONS },
    { "fs/{fs}/{when}/series-{step}/io.csv", "io.csv averaged over that step",
      .exists = series_view_has_traffic, .table = rates_table, .columns = io_columns,
      .variant = TRAFFIC_BYTES },
    { "fs/{fs}/{when}/series-{step}/metadata.csv", "metadata.csv averaged over that step",
      .exists = has_operations, .table = rates_table, .columns = metadata_columns,
      .variant = TRAFFIC_OPERATIONS },
    { "fs/{fs}/{when}/hourly.csv", "bytes read and written, and CPU load, in each hour",
      .exists = series_view_has_traffic, .table = periods_table, .columns = hourly_columns,
      .variant = TRAFFIC_HOURLY },
    { "fs/{fs}/{when}/daily.csv", "bytes read and written, and CPU load, on each day",
      .exists = series_view_has_traffic, .table = periods_table, .columns = daily_columns,
      .variant = TRAFFIC_DAILY },
    { "fs/{fs}/{when}/summary.json", "totals, means and peaks, under pytokio's fs_* keys",
      .exists = has_summary, .document = summary_document },
    { 0 },
};
