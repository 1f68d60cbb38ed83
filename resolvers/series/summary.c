#include "resolvers/series/summary.h"

#include <math.h>
#include <stdio.h>

/* A flow while it is being added up. Cells count by the time that they cover, so that a change of
 * step within the window favours neither side. */
struct flow_sums {
    double total, max_per_s, min_per_s;
    int64_t max_at_s;
    double reported_s;               /* the time in which some target reported */
    double all_s, present_s, zero_s; /* summed over cells */
};

static void add_row(struct flow_sums *sums, const struct series_band *band, size_t row)
{
    const double step_s = (double)band->step_s, *cells = series_band_row(band, row);
    size_t present, zeroes = 0;
    const double sum = series_band_sum(band, row, &present);
    sums->all_s += step_s * (double)band->columns;
    if (present == 0)
        return;

    for (size_t column = 0; column < band->columns; column++)
        zeroes += cells[column] == 0;
    const double rate = sum / step_s;
    const bool is_first = sums->reported_s == 0;
    if (is_first || rate > sums->max_per_s) {
        sums->max_per_s = rate;
        sums->max_at_s = series_band_time(band, row);
    }
    sums->min_per_s = is_first ? rate : MIN(sums->min_per_s, rate);
    sums->total += sum;
    sums->reported_s += step_s;
    sums->present_s += step_s * (double)present;
    sums->zero_s += step_s * (double)zeroes;
}

static struct series_flow flow_of(const struct flow_sums *sums, size_t targets)
{
    struct series_flow flow = { NAN, NAN, NAN, NAN, MISSING, NAN, NAN, MISSING };
    if (sums->all_s > 0) {
        flow.frac_zero = sums->zero_s / sums->all_s;
        flow.frac_missing = (sums->all_s - sums->present_s) / sums->all_s;
        flow.targets = (int64_t)targets;
    }
    if (sums->reported_s > 0) {
        flow.total = sums->total;
        flow.ave_per_s = sums->total / sums->reported_s;
        flow.max_per_s = sums->max_per_s;
        flow.min_per_s = sums->min_per_s;
        flow.max_at_s = sums->max_at_s;
    }
    return flow;
}

static void add_series(struct arena *arena, struct series_summary *summary,
                       const struct series *series)
{
    summary->extent.start_s = MIN(summary->extent.start_s, series->extent.start_s);
    summary->extent.end_s = MAX(summary->extent.end_s, series->extent.end_s);
    summary->step_s = summary->step_s ? summary->step_s : series->step_s;
    for (size_t i = 0; i < series->count; i++)
        vec_each(const char *, provider, &series->tracks[i].providers)
            if (!names_contain(&summary->providers, *provider))
                names_add(arena, &summary->providers, *provider);
}

/* What the steps of one summary have in common. */
struct summary_task {
    struct request *req;
    struct series_query query;
    struct series_summary *summary;
};

/* Datasets that one query yields are read together, so that each piece is loaded once. */
static int summarize_flows(const struct summary_task *task, const enum series_id *ids, size_t count,
                           struct series_flow *flows, struct error *err)
{
    AUTO_SERIES struct series *series = series_open(task->req, &task->query, ids, count, err);
    if (!series && err->code != ENOENT)
        return -1;

    struct flow_sums *sums = arena_array(task->req->arena, struct flow_sums, count);
    int more = 0;
    while (series && (more = series_next(series, err)) > 0)
        for (size_t i = 0; i < count; i++)
            for (size_t row = 0; row < series->tracks[i].band.rows; row++)
                add_row(&sums[i], &series->tracks[i].band, row);

    for (size_t i = 0; i < count; i++)
        flows[i] = flow_of(&sums[i], series ? series->tracks[i].columns.count : 0);
    if (series)
        add_series(task->req->arena, task->summary, series);
    return more;
}

struct server_sums {
    double sum; /* of percent-seconds */
    double present_s;
};

static void add_loads(struct server_sums *servers, const struct series_band *band, double *max)
{
    for (size_t row = 0; row < band->rows; row++) {
        const double *cells = series_band_row(band, row);
        for (size_t column = 0; column < band->columns; column++) {
            if (isnan(cells[column]))
                continue;
            servers[column].sum += cells[column] * (double)band->step_s;
            servers[column].present_s += (double)band->step_s;
            *max = isnan(*max) ? cells[column] : MAX(*max, cells[column]);
        }
    }
}

static int summarize_load(const struct summary_task *task, enum series_id id,
                          struct series_load *load, double *frac_missing, struct error *err)
{
    *load = (struct series_load){ NAN, NAN };
    AUTO_SERIES struct series *series = series_open(task->req, &task->query, &id, 1, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;
    add_series(task->req->arena, task->summary, series);

    const struct series_track *track = series->tracks;
    struct server_sums *servers =
        arena_array(task->req->arena, struct server_sums, track->columns.count);
    double all_s = 0, present_s = 0, means = 0, reporting = 0;
    int more;
    while ((more = series_next(series, err)) > 0) {
        add_loads(servers, &track->band, &load->max_pct);
        all_s += (double)(track->band.rows * track->band.columns) * (double)track->band.step_s;
    }
    for (size_t i = 0; i < track->columns.count; i++) {
        if (servers[i].present_s > 0) {
            means += servers[i].sum / servers[i].present_s;
            present_s += servers[i].present_s;
            reporting++;
        }
    }
    load->ave_pct = reporting > 0 ? means / reporting : (double)NAN;
    *frac_missing = (all_s - present_s) / all_s;
    return more;
}

static int summarize_all(const struct summary_task *task, struct error *err)
{
    static const enum series_id byte_ids[] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES };
    enum series_id op_ids[SERIES_OPS];
    for (size_t op = 0; op < SERIES_OPS; op++)
        op_ids[op] = series_op_counts(op);

    struct series_summary *summary = task->summary;
    struct series_flow bytes[COUNT_OF(byte_ids)];
    if (summarize_flows(task, byte_ids, COUNT_OF(byte_ids), bytes, err) < 0 ||
        summarize_flows(task, op_ids, SERIES_OPS, summary->ops, err) < 0)
        return -1;
    summary->read = bytes[0];
    summary->written = bytes[1];
    summary->frac_missing = summary->read.frac_missing;

    double mds_missing;
    if (summarize_load(task, SERIES_CPU_LOAD, &summary->oss_cpu, &summary->frac_missing, err) < 0)
        return -1;
    return summarize_load(task, SERIES_MD_CPU_LOAD, &summary->mds_cpu, &mds_missing, err);
}

int series_summarize(struct request *req, const struct series_query *query,
                     struct series_summary *summary, struct error *err)
{
    struct summary_task task = { req, *query, summary };
    task.query.keeps_steps = query->step_s == 0;
    *summary = (struct series_summary){ .extent = { INT64_MAX, INT64_MIN } };
    if (summarize_all(&task, err) < 0)
        return -1;
    if (summary->providers.count == 0)
        return fail(err, ENOENT, "%s has no traffic or CPU series from %s to %s", query->fs,
                    time_text(query->window.start_s, TIME_ISO).text,
                    time_text(query->window.end_s, TIME_ISO).text);
    return 0;
}

const char *series_ops_lacking(struct arena *arena, const double totals[SERIES_OPS])
{
    struct names lacking = { 0 };
    for (size_t op = 0; op < SERIES_OPS; op++)
        if (isnan(totals[op]))
            names_add(arena, &lacking, series_op_names[op]);
    return lacking.count ? names_join(arena, &lacking, " ") : NULL;
}

static struct series_figure *add_figure(struct series_figure *next, const char *statistic,
                                        const char *subject, const char *suffix, double value)
{
    snprintf(next->key, sizeof next->key, "fs_%s_%s%s", statistic, subject, suffix);
    next->value = value;
    return next + 1;
}

static struct series_figure *add_flow(struct series_figure *next, const char *subject,
                                      const struct series_flow *flow, double unit)
{
    next = add_figure(next, "tot", subject, "", flow->total / unit);
    next = add_figure(next, "ave", subject, "_per_sec", flow->ave_per_s / unit);
    next = add_figure(next, "max", subject, "_per_sec", flow->max_per_s / unit);
    return add_figure(next, "min", subject, "_per_sec", flow->min_per_s / unit);
}

void series_figures(const struct series_summary *summary,
                    struct series_figure figures[SERIES_FIGURES])
{
    struct series_figure *next = figures;
    next = add_flow(next, "bytes_read", &summary->read, 1);
    next = add_flow(next, "bytes_written", &summary->written, 1);
    next = add_flow(next, "gibs_read", &summary->read, GIB);
    next = add_flow(next, "gibs_written", &summary->written, GIB);
    next = add_figure(next, "frac", "zero_read", "", summary->read.frac_zero);
    next = add_figure(next, "frac", "zero_written", "", summary->written.frac_zero);
    next = add_figure(next, "frac", "missing", "", summary->frac_missing);
    next = add_figure(next, "ave", "oss_cpu", "", summary->oss_cpu.ave_pct);
    next = add_figure(next, "max", "oss_cpu", "", summary->oss_cpu.max_pct);
    next = add_figure(next, "ave", "mds_cpu", "", summary->mds_cpu.ave_pct);
    next = add_figure(next, "max", "mds_cpu", "", summary->mds_cpu.max_pct);
    for (size_t op = 0; op < SERIES_OPS; op++) {
        char subject[16];
        snprintf(subject, sizeof subject, "%s_ops", series_op_names[op]);
        next = add_flow(next, subject, &summary->ops[op], 1);
    }
}
