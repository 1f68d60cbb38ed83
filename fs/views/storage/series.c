/* fs/{fs}/{when}/series/: the datasets themselves. */
#include "resolvers/jobstats/series.h"
#include "common/map.h"
#include "fs/views/storage/series_files.h"

/* 30s, 5m, 1h or 7d; 0 for anything else. */
static int64_t parse_step(const char *text)
{
    static const struct {
        const char *suffix;
        int64_t seconds;
    } units[] = { { "s", 1 }, { "m", MINUTE_S }, { "h", HOUR_S }, { "d", DAY_S } };

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        struct slice digits = slice_of(text);
        uint64_t count;
        if (slice_eat_end(&digits, units[i].suffix) && !slice_starts(digits, "0") &&
            slice_to_u64(digits, &count) &&
            count <= (uint64_t)(SERIES_MAX_STEP_S / units[i].seconds))
            return (int64_t)count * units[i].seconds;
    }
    return 0;
}

struct series_query series_view_query(const struct view *view)
{
    return (struct series_query){ view_arg(view, "fs"), view->window,
                                  parse_step(view_arg(view, "step")) };
}

static int has_series(struct view *view, struct error *err)
{
    const struct series_query query = series_view_query(view);
    if (view_arg(view, "step") && query.step_s == 0)
        return fail(err, ENOENT, "'%s' is not a step such as 30s, 5m, 1h or 1d",
                    view_arg(view, "step"));
    const int found = series_is_offered(view->req, &query, SERIES_NONE, err);

    /* A step's folder also has io.csv and metadata.csv, which can do with job_stats. */
    return found || !query.step_s ? found
                                  : traffic_of_jobs_exists(view->req, query.fs, query.window, err);
}

/* The known datasets do not depend on the extra ones, so a failure only leaves some of these out.
 */
static struct names extras_in(struct view *view)
{
    const struct series_query query = series_view_query(view);
    struct names extras = { 0 };
    struct error err;
    if (series_extras(view->req, &query, &extras, &err) < 0)
        request_do_without(view->req, &err);
    return extras;
}

static int has_any_rows(struct view *view, struct error *err)
{
    const struct series_query query = series_view_query(view);
    const int found = series_exists(view->req, &query, SERIES_NONE, err);
    return found ? found : extras_in(view).count > 0;
}

static int stored_in(struct view *view, struct series_set *stored, struct error *err)
{
    const struct series_query query = series_view_query(view);
    return series_stored(view->req, &query, stored, err);
}

/* A dataset that cannot be searched is listed, and reading it gives the cause. */
static bool has_rows(struct view *view, enum series_id id)
{
    const struct series_query query = series_view_query(view);
    struct error err;
    return series_exists(view->req, &query, id, &err) != 0;
}

static int list_groups(struct view *view, struct names *values, struct error *err)
{
    struct series_set stored;
    if (stored_in(view, &stored, err) < 0)
        return -1;
    for (enum series_id id = 0; id < SERIES_IDS; id++)
        if (series_set_has(&stored, id) && !names_contain(values, series_datasets[id].group))
            names_add(view->arena, values, series_datasets[id].group);

    const struct names extras = extras_in(view);
    struct map seen = { 0 };
    vec_each(const char *, group, values)
        map_add(view->arena, &seen, slice_of(*group));
    vec_each(const char *, extra, &extras) {
        const struct slice group = { *extra, strcspn(*extra, "/") };
        if (map_add(view->arena, &seen, group))
            names_add(view->arena, values, slice_dup(view->arena, group));
    }
    return 0;
}

static bool is_in_group(const struct view *view, enum series_id id)
{
    return strcmp(series_datasets[id].group, view_arg(view, "group")) == 0;
}

static int list_datasets(struct view *view, struct names *values, struct error *err)
{
    struct series_set stored;
    if (stored_in(view, &stored, err) < 0)
        return -1;
    for (enum series_id id = 0; id < SERIES_IDS; id++)
        if (series_set_has(&stored, id) && is_in_group(view, id) && has_rows(view, id))
            names_add(view->arena, values, series_datasets[id].name);

    const struct names extras = extras_in(view);
    vec_each(const char *, extra, &extras) {
        struct slice name = slice_of(*extra);
        if (slice_eat(&name, view_arg(view, "group")) && slice_eat(&name, "/"))
            names_add(view->arena, values, name.data);
    }
    return 0;
}

static int has_group(struct view *view, struct error *err)
{
    enum series_id first = 0;
    while (first < SERIES_IDS && !is_in_group(view, first))
        first++;

    /* The group's first dataset is nearly always there, and is found without going through every
     * day of the window. */
    const struct series_query query = series_view_query(view);
    const int has_first = first < SERIES_IDS ? series_is_offered(view->req, &query, first, err) : 0;
    if (has_first != 0)
        return has_first;

    struct names groups = { 0 };
    return list_groups(view, &groups, err) < 0 ? -1
                                               : names_contain(&groups, view_arg(view, "group"));
}

static enum series_id dataset_of(const struct view *view, struct series_query *query)
{
    struct slice path = slice_of(
        arena_printf(view->arena, "%s/%s", view_arg(view, "group"), view_arg(view, "dataset")));
    *query = series_view_query(view);
    query->shows_missing = slice_eat_end(&path, ".missing");
    const enum series_id id = series_find(path);
    if (id == SERIES_NONE)
        query->extra = slice_dup(view->arena, path);
    return query->extra ? SERIES_EXTRA : id;
}

static int has_dataset(struct view *view, struct error *err)
{
    struct series_query query;
    const enum series_id id = dataset_of(view, &query);
    if (id != SERIES_EXTRA)
        return series_exists(view->req, &query, id, err);
    struct names extras = { 0 };
    const int status = series_extras(view->req, &query, &extras, err);
    return names_contain(&extras, query.extra) ? 1 : status;
}

static int dataset_table(struct view *view, struct csv *csv, struct error *err)
{
    struct series_query query;
    const enum series_id id = dataset_of(view, &query);
    return series_write_table(view->req, &query, id, csv, err);
}

static const struct column dataset_columns[] = {
    { "dataset", "group/name, as in the path of its file" },
    { "unit", "of its cells" },
    { "step_s", "the time that one row covers" },
    { "source", "the providers that it comes from, joined by +" },
    { "kind", "count (within a row), rate (per second), gauge (a level) or unknown" },
    { "derived", "true if it is computed from its twin; such files resolve by name" },
    { "components", "how many columns it has" },
    { "start", "the label of its first row" },
    { "end", "the end of its last row" },
    { "collector", "what recorded it, such as lmt or collectd_disk" },
    { 0 },
};

static void dataset_row(struct view *view, struct csv *csv, const struct series *series,
                        const char *extra)
{
    static const char *const kinds[] = {
        [SERIES_COUNT] = "count", [SERIES_RATE] = "rate", [SERIES_GAUGE] = "gauge"
    };
    const struct series_track *track = series->tracks;
    csv_text(csv, series_name(track->id, extra));
    csv_text(csv, track->unit);
    csv_int(csv, series->step_s);
    csv_text(csv, names_join(view->arena, &track->providers, "+"));
    csv_text(csv, extra ? "unknown" : kinds[series_datasets[track->id].kind]);
    csv_bool(csv, track->is_derived);
    csv_u64(csv, track->columns.count);
    csv_time(csv, series->extent.start_s);
    csv_time(csv, series->extent.end_s);
    csv_text(csv, track->origin);
    csv_end_row(csv);
}

/* One that cannot be opened has only its name, and reading it gives the cause. */
static void extra_row(struct view *view, struct request *req, struct csv *csv, const char *extra)
{
    const struct series_query query = series_view_query(view);
    struct error err;
    AUTO_SERIES struct series *series = series_open_extra(req, &query, extra, &err);
    if (series) {
        dataset_row(view, csv, series, extra);
    } else if (err.code != ENOENT) {
        request_do_without(view->req, &err);
        for (const struct column *column = dataset_columns; column->name; column++)
            csv_text(csv, column == dataset_columns ? extra : NULL);
        csv_end_row(csv);
    }
}

static int datasets_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct series_query query = series_view_query(view);
    struct series_set stored;
    if (stored_in(view, &stored, err) < 0)
        return -1;

    for (enum series_id id = 0; id < SERIES_IDS; id++) {
        if (!series_set_has_or_twin(&stored, id))
            continue;
        AUTO_SERIES struct series *series = series_open(view->req, &query, &id, 1, err);
        if (series)
            dataset_row(view, csv, series, NULL);
        else if (err->code != ENOENT)
            return -1;
    }
    const struct names extras = extras_in(view);
    AUTO_SUBREQUEST struct subrequest sub = { .outer = view->req };
    for (size_t i = 0; i < extras.count; i++)
        extra_row(view, series_request_for_extra(&sub, i), csv, extras.items[i]);
    return 0;
}

static int archive_file(struct view *view, const char *file, struct error *err)
{
    const struct series_query query = series_view_query(view);
    return series_write_hdf5(view->req, &query, file, err);
}

const struct route series_routes[] = {
    { "fs/{fs}/{when}/series/", "everything that the servers recorded", .exists = has_series },
    { "fs/{fs}/{when}/series/datasets.csv", "every dataset, stored or derived",
      .table = datasets_table, .columns = dataset_columns },
    { "fs/{fs}/{when}/series/timeseries.hdf5", "the stored datasets as a TOKIO Time Series file",
      .exists = has_any_rows, .build = archive_file },
    { "fs/{fs}/{when}/series/{group}/", "datatargets, mdtargets, dataservers, fullness ...",
      .exists = has_group, .list = list_groups },
    { "fs/{fs}/{when}/series/{group}/{dataset}.csv",
      "a column for each component; derived datasets and DATASET.missing resolve by name",
      .exists = has_dataset, .list = list_datasets, .table = dataset_table },

    { "fs/{fs}/{when}/series-{step}/", "the same at a longer step: series-5m, series-1h, series-1d",
      .exists = has_series },
    { "fs/{fs}/{when}/series-{step}/{group}/", "as in series/", .exists = has_group,
      .list = list_groups },
    { "fs/{fs}/{when}/series-{step}/{group}/{dataset}.csv",
      "counts summed over the step, and rates and gauges averaged", .exists = has_dataset,
      .list = list_datasets, .table = dataset_table },
    { 0 },
};
