#include "resolvers/series/summary.h"

#include "resolvers/series/sums.h"

#include <math.h>
#include <stdio.h>

/* Datasets that one query yields are read together, so that each piece is loaded once. */
struct group_pass {
    struct series_pass pass;
    struct dataset_sums *sums; /* for each track */
    int64_t rows_s;
};

struct summary_passes {
    struct request *req;
    struct series_query query;
    struct group_pass groups[SUMMED_GROUPS];
};

static void add_bands(void *context, const struct series *series)
{
    struct group_pass *group = context;
    AUTO_ARENA struct arena scratch = { 0 };
    for (size_t i = 0; i < series->count; i++) {
        const struct series_band *band = &series->tracks[i].band;
        struct dataset_sums *sums = &group->sums[i];
        sums_add(sums, band, sums_of_rows(&scratch, sums->dataset, band), 0, band->rows);
    }
    group->rows_s += (int64_t)series->tracks->band.rows * series->tracks->band.step_s;
}

/* False if a source failed, which is then not asked for the other groups. */
static bool begin_group(struct summary_passes *passes, size_t number)
{
    struct request *req = passes->req;
    struct group_pass *group = &passes->groups[number];
    const size_t first = summed_groups[number].first, count = summed_groups[number].end - first;
    enum series_id ids[SUMMED_DATASETS];
    for (size_t i = 0; i < count; i++)
        ids[i] = summed_id(first + i);

    group->pass = (struct series_pass){ .take = add_bands, .context = group };
    group->sums = arena_array(req->arena, struct dataset_sums, count);
    const struct series *series = series_pass_begin(req, &group->pass, &passes->query, ids, count);
    for (size_t i = 0; series && i < count; i++)
        sums_start(&group->sums[i], req->arena, first + i, series->tracks[i].columns.count);
    return series || group->pass.failure.code == ENOENT;
}

static int finish_group(struct arena *arena, struct group_pass *group,
                        struct series_summary *summary, struct error *err)
{
    const struct series *series = group->pass.series;
    if (series_pass_finish(&group->pass, err) < 0)
        return !series && err->code == ENOENT ? 0 : -1;

    sums_add_extent(summary, series->extent, series->step_s);
    for (size_t i = 0; i < series->count; i++) {
        sums_finish(&group->sums[i], group->rows_s, summary);
        vec_each(const char *, provider, &series->tracks[i].providers)
            if (!names_contain(&summary->providers, *provider))
                names_add(arena, &summary->providers, *provider);
    }
    return 0;
}

struct summary_passes *series_summary_begin(struct request *req, const struct series_query *query)
{
    struct summary_passes *passes = arena_new(req->arena, struct summary_passes);
    passes->req = req;
    passes->query = *query;
    passes->query.keeps_steps = query->step_s == 0;
    for (size_t group = 0; group < SUMMED_GROUPS && begin_group(passes, group);)
        group++;
    return passes;
}

int series_summary_finish(struct summary_passes *passes, struct series_summary *summary,
                          struct error *err)
{
    *summary = sums_no_summary();
    int status = 0;
    for (size_t i = 0; i < SUMMED_GROUPS; i++) {
        if (status == 0)
            status = finish_group(passes->req->arena, &passes->groups[i], summary, err);
        series_pass_cancel(&passes->groups[i].pass);
    }
    const struct series_query *query = &passes->query;
    if (status == 0 && summary->providers.count == 0)
        return fail(err, ENOENT, "%s has no traffic or CPU series from %s to %s", query->fs,
                    time_text(query->window.start_s, TIME_ISO).text,
                    time_text(query->window.end_s, TIME_ISO).text);
    return status;
}

int series_summarize(struct request *req, const struct series_query *query,
                     struct series_summary *summary, struct error *err)
{
    return series_summary_finish(series_summary_begin(req, query), summary, err);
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
