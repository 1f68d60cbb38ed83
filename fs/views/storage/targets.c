/* fs/{fs}/{when}/: target by target. */
#include "resolvers/storage/targets.h"

#include "connectors/lustre/target.h"
#include "fs/views/storage/series_files.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/fullness/fullness.h"
#include "resolvers/jobstats/series.h"
#include "resolvers/sources/lustre/ost_map.h"

#include <math.h>

#define NOTES_DOC "says so if the bytes come from job_stats"

static int has_targets(struct view *view, struct error *err)
{
    const int has_traffic = series_view_has_traffic(view, err);
    if (has_traffic != 0)
        return has_traffic;
    const char *fs = view_arg(view, "fs");
    const int has_space =
        fullness_exists(view->req, fs, FULLNESS_BYTES, TARGET_DATA, view->window, err);
    if (has_space != 0)
        return has_space;
    const int has_map = ost_map_exists(view->req, fs, view->window, err);
    return has_map ? has_map : traffic_of_jobs_exists(view->req, fs, view->window, err);
}

static const struct column target_columns[] = {
    { "target", "such as OST000e; OSTs come first, by index, and MDTs last" },
    { "server", "the server that held it, from lctl: its address, or its name in server_names" },
    { "state", "ok, or what lfs df and lctl found wrong" },
    { "used_pct", "of its bytes" },
    { "inodes_pct", "of its inodes" },
    { "read_bytes", "within the window" },
    { "write_bytes", "within the window" },
    { "missing_pct", "the share of the window, so far, without a traffic figure" },
    { "timestamp", "of the state or, without one, of the last traffic figure" },
    { "read_latency_ms", "the server's mean time for a read within the window; empty if unknown" },
    { "write_latency_ms", "the same for a write" },
    { "metadata_latency_ms", "the same for a metadata operation on an MDT" },
    { "notes", NOTES_DOC },
    { 0 },
};

static int targets_table(struct view *view, struct csv *csv, struct error *err)
{
    struct target_reports reports;
    if (targets_report(view->req, view_arg(view, "fs"), view->window, &reports, err) < 0)
        return -1;

    vec_each(const struct target_report, report, &reports) {
        const struct target_state_text state = target_state_text(report->state);
        csv_text(csv, report->name);
        csv_text(csv, report->server);
        csv_text(csv, report->has_state ? state.text : NULL);
        csv_fixed(csv, report->used_pct, 2);
        csv_fixed(csv, report->inodes_pct, 2);
        csv_real(csv, round(report->read_bytes));
        csv_real(csv, round(report->write_bytes));
        csv_fixed(csv, report->missing_pct, 2);
        csv_time(csv, report->at_s);
        for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++)
            csv_fixed(csv, 1000 * mean_latency_s(report->times[kind]), 3);
        csv_text(csv, report->notes);
        csv_end_row(csv);
    }
    return 0;
}

/* Darshan logs tell who used an OST even when nothing is known of the servers. */
static int has_target_folders(struct view *view, struct error *err)
{
    return catalog_is_configured(view->req->config) ? 1 : has_targets(view, err);
}

static int has_target(struct view *view, struct error *err)
{
    const char *name = view_arg(view, "target");
    const int found = target_exists(view->req, view_arg(view, "fs"), view->window, name, err);
    struct slice fs;
    struct target target;
    const bool is_ost = lustre_target_parse(slice_of(name), &fs, &target) &&
                        target.role == TARGET_DATA && strcmp(target.name, name) == 0;
    if (found > 0 || !is_ost || !catalog_is_configured(view->req->config))
        return found;
    if (found == 0)
        return has_targets(view, err) <= 0;
    request_do_without(view->req, err);
    return 1;
}

static int list_targets(struct view *view, struct names *values, struct error *err)
{
    return targets_list(view->req, view_arg(view, "fs"), view->window, values, err);
}

static const enum series_id rate_ids[] = { SERIES_READ_RATES, SERIES_WRITE_RATES };

static const struct series_provider *stand_in_provider(const struct view *view)
{
    return traffic_provider(view->req, view_arg(view, "fs"), view->window, TRAFFIC_BYTES);
}

/* A series with only the target's column in each track that has one, or ENOENT if neither has. */
static struct series *open_target(struct view *view, bool has_column[COUNT_OF(rate_ids)],
                                  struct error *err)
{
    struct series_query query = series_view_query(view);
    query.keeps_steps = true;
    query.provider = stand_in_provider(view);
    struct series *series = series_open(view->req, &query, rate_ids, COUNT_OF(rate_ids), err);
    if (!series)
        return NULL;

    for (size_t i = 0; i < COUNT_OF(rate_ids); i++) {
        const size_t column = target_column(&series->tracks[i].columns, view_arg(view, "target"));
        has_column[i] = column != SIZE_MAX;
        series_keep_column(series, i, has_column[i] ? column : 0);
    }
    if (!has_column[0] && !has_column[1]) {
        error_set(err, ENOENT, "the series of %s have no target %s", query.fs,
                  view_arg(view, "target"));
        series_close(&series);
    }
    return series;
}

static int has_target_io(struct view *view, struct error *err)
{
    if (stand_in_provider(view)) /* its series is too costly to open for a listing */
        return slice_starts(slice_of(view_arg(view, "target")), "OST");
    bool has_column[COUNT_OF(rate_ids)];
    AUTO_SERIES struct series *series = open_target(view, has_column, err);
    return series ? 1 : err->code == ENOENT ? 0 : -1;
}

static const struct column target_io_columns[] = {
    { "timestamp", "the start of the step" },
    { "read_bytes_per_s", "of this target" },
    { "write_bytes_per_s", "of this target" },
    { "notes", NOTES_DOC },
    { 0 },
};

static void target_io_rows(struct csv *csv, const struct series *series, const bool *has_column,
                           const char *notes)
{
    for (size_t row = 0; row < series->tracks->band.rows; row++) {
        csv_time(csv, series_band_time(&series->tracks->band, row));
        for (size_t i = 0; i < COUNT_OF(rate_ids); i++) {
            if (has_column[i])
                csv_real(csv, series->tracks[i].band.cells[row]);
            else
                csv_empty(csv);
        }
        csv_text(csv, notes);
        csv_end_row(csv);
    }
}

static int target_io_table(struct view *view, struct csv *csv, struct error *err)
{
    bool has_column[COUNT_OF(rate_ids)];
    AUTO_SERIES struct series *series = open_target(view, has_column, err);
    if (!series)
        return -1;

    const char *notes = stand_in_provider(view) ? JOB_STATS_SERIES_NOTE : NULL;
    int more;
    while ((more = series_next(series, err)) > 0) {
        target_io_rows(csv, series, has_column, notes);
        if (out_check(csv->out, err) < 0)
            return -1;
    }
    return more;
}

const struct route target_routes[] = {
    { "fs/{fs}/{when}/targets.csv", "each target's last state, its traffic and its latency",
      .exists = has_targets, .table = targets_table, .columns = target_columns },
    { "fs/{fs}/{when}/targets/", "a folder for each target", .exists = has_target_folders,
      .is_unlisted = true },
    { "fs/{fs}/{when}/targets/{target}/", "one target, such as OST000e", .exists = has_target,
      .list = list_targets },
    { "fs/{fs}/{when}/targets/{target}/io.csv", "its bytes read and written a second",
      .exists = has_target_io, .table = target_io_table, .columns = target_io_columns },
    { 0 },
};
