#include "resolvers/series/sums.h"

#include <math.h>

const struct summed_group summed_groups[SUMMED_GROUPS] = {
    { SUMMED_READ, SUMMED_OPS },
    { SUMMED_OPS, SUMMED_OSS_CPU },
    { SUMMED_OSS_CPU, SUMMED_MDS_CPU },
    { SUMMED_MDS_CPU, SUMMED_DATASETS },
};

static const struct series_flow no_flow = { NAN, NAN, NAN, NAN, MISSING, NAN, NAN, MISSING };

static bool is_load(size_t dataset)
{
    return dataset >= SUMMED_OSS_CPU;
}

enum series_id summed_id(size_t dataset)
{
    if (dataset < SUMMED_OPS)
        return dataset == SUMMED_READ ? SERIES_READ_BYTES : SERIES_WRITE_BYTES;
    if (is_load(dataset))
        return dataset == SUMMED_OSS_CPU ? SERIES_CPU_LOAD : SERIES_MD_CPU_LOAD;
    return series_op_counts(dataset - SUMMED_OPS);
}

const struct row_sum *sums_of_rows(struct arena *arena, size_t dataset,
                                   const struct series_band *band)
{
    struct row_sum *rows = arena_array(arena, struct row_sum, band->rows);
    for (size_t i = 0; i < band->rows; i++) {
        struct row_sum row = { .max = -INFINITY };
        const double *cells = series_band_row(band, i);
        row.sum = series_band_sum(band, i, &row.present);
        if (is_load(dataset))
            for (size_t column = 0; column < band->columns; column++)
                row.max = cells[column] > row.max ? cells[column] : row.max;
        else
            for (size_t column = 0; column < band->columns; column++)
                row.zeroes += cells[column] == 0;
        rows[i] = row;
    }
    return rows;
}

void sums_start(struct dataset_sums *sums, struct arena *arena, size_t dataset, size_t columns)
{
    double *servers = sums->columns == columns ? sums->server_sums : NULL;
    *sums = (struct dataset_sums){ dataset, columns };
    if (!is_load(dataset))
        return;
    sums->server_sums = servers ? servers : arena_array(arena, double, 2 * columns);
    sums->server_absent_s = sums->server_sums + columns;
    series_fill(sums->server_sums, 2 * columns, 0);
}

static void add_flow(struct dataset_sums *sums, const struct row_sum *row, int64_t at_s,
                     double step_s)
{
    const double rate = row->sum / step_s;
    const bool is_first = sums->reported_s == 0;
    if (is_first || rate > sums->max) {
        sums->max = rate;
        sums->max_at_s = at_s;
    }
    sums->min = is_first ? rate : MIN(sums->min, rate);
    sums->total += row->sum;
    sums->zero_s += step_s * (double)row->zeroes;
}

/* A day's summaries spend most of their time here. Four at a time lets the compiler use vectors. */
static void add_whole_row(double *restrict sums, const double *restrict cells, size_t count,
                          double step_s)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        sums[i] += cells[i] * step_s;
        sums[i + 1] += cells[i + 1] * step_s;
        sums[i + 2] += cells[i + 2] * step_s;
        sums[i + 3] += cells[i + 3] * step_s;
    }
    for (; i < count; i++)
        sums[i] += cells[i] * step_s;
}

static void add_load(struct dataset_sums *sums, const struct row_sum *row, const double *cells,
                     double step_s)
{
    sums->max = sums->reported_s == 0 ? row->max : MAX(sums->max, row->max);
    if (row->present == sums->columns) {
        add_whole_row(sums->server_sums, cells, sums->columns, step_s);
        return;
    }
    for (size_t i = 0; i < sums->columns; i++) {
        if (isnan(cells[i]))
            sums->server_absent_s[i] += step_s;
        else
            sums->server_sums[i] += cells[i] * step_s;
    }
}

void sums_add(struct dataset_sums *sums, const struct series_band *band, const struct row_sum *rows,
              size_t first, size_t end)
{
    const double step_s = (double)band->step_s;
    for (size_t i = first; i < end; i++) {
        if (rows[i].present == 0)
            continue;
        if (is_load(sums->dataset))
            add_load(sums, &rows[i], series_band_row(band, i), step_s);
        else
            add_flow(sums, &rows[i], series_band_time(band, i), step_s);
        sums->reported_s += step_s;
        sums->present_s += step_s * (double)rows[i].present;
    }
}

struct series_summary sums_no_summary(void)
{
    struct series_summary summary = {
        .extent = { INT64_MAX, INT64_MIN },
        .read = no_flow,
        .written = no_flow,
        .oss_cpu = { NAN, NAN },
        .mds_cpu = { NAN, NAN },
        .frac_missing = NAN,
    };
    for (size_t op = 0; op < SERIES_OPS; op++)
        summary.ops[op] = no_flow;
    return summary;
}

static struct series_flow flow_of(const struct dataset_sums *sums, double all_s)
{
    struct series_flow flow = no_flow;
    flow.frac_zero = sums->zero_s / all_s;
    flow.frac_missing = (all_s - sums->present_s) / all_s;
    flow.targets = (int64_t)sums->columns;
    if (sums->reported_s > 0) {
        flow.total = sums->total;
        flow.ave_per_s = sums->total / sums->reported_s;
        flow.max_per_s = sums->max;
        flow.min_per_s = sums->min;
        flow.max_at_s = sums->max_at_s;
    }
    return flow;
}

static struct series_load load_of(const struct dataset_sums *sums)
{
    double means = 0, reporting = 0;
    for (size_t i = 0; i < sums->columns; i++) {
        const double present_s = sums->reported_s - sums->server_absent_s[i];
        if (present_s > 0) {
            means += sums->server_sums[i] / present_s;
            reporting++;
        }
    }
    return reporting > 0 ? (struct series_load){ means / reporting, sums->max }
                         : (struct series_load){ NAN, NAN };
}

void sums_finish(const struct dataset_sums *sums, int64_t rows_s, struct series_summary *summary)
{
    const size_t dataset = sums->dataset;
    const double all_s = (double)rows_s * (double)sums->columns;
    if (all_s == 0)
        return;
    if (is_load(dataset))
        *(dataset == SUMMED_OSS_CPU ? &summary->oss_cpu : &summary->mds_cpu) = load_of(sums);
    else if (dataset >= SUMMED_OPS)
        summary->ops[dataset - SUMMED_OPS] = flow_of(sums, all_s);
    else
        *(dataset == SUMMED_READ ? &summary->read : &summary->written) = flow_of(sums, all_s);
    if (dataset == SUMMED_READ || dataset == SUMMED_OSS_CPU)
        summary->frac_missing = (all_s - sums->present_s) / all_s;
}

void sums_add_extent(struct series_summary *summary, struct window extent, int64_t step_s)
{
    summary->extent.start_s = MIN(summary->extent.start_s, extent.start_s);
    summary->extent.end_s = MAX(summary->extent.end_s, extent.end_s);
    summary->step_s = summary->step_s ? summary->step_s : step_s;
}
