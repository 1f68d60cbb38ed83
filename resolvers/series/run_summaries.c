/* The summaries of many runs. Each dataset is searched for once and read once, and each band is
 * added to the runs that it overlaps. */
#include "resolvers/series/run_summary.h"
#include "resolvers/series/span.h"
#include "resolvers/series/sums.h"

struct run {
    struct run_summary *result;
    struct window window; /* with the row in which it starts, if that counts */
    int64_t rows_s[SUMMED_GROUPS];
};

struct batch {
    struct request *req;
    struct window searched;
    bool has_one_provider;
    struct series_spans spans[SUMMED_DATASETS];
    VEC(struct run) runs; /* by start */
};

/* Which rows a run has. */

/* The rows that a group of datasets has in a window. */
struct rows {
    struct window extent;
    int64_t step_s; /* 0 if there are none */
};

/* The first span of `dataset` that has a row in `window`, or NULL. */
static const struct series_span *first_span(const struct batch *batch, size_t dataset,
                                            struct window window)
{
    vec_each(const struct series_span, span, &batch->spans[dataset])
        if (span_clip(*span, window).rows > 0)
            return span;
    return NULL;
}

static bool is_like(const struct series_span *a, const struct series_span *b)
{
    return a->provider == b->provider && a->id == b->id && a->columns == b->columns &&
           slice_equal(slice_of(a->origin), slice_of(b->origin));
}

/* False unless the dataset's rows are all alike, and in step with those in `rows` already. */
static bool add_rows(const struct batch *batch, size_t dataset, struct window window,
                     struct rows *rows)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct series_spans parts = { 0 };
    bool overlaps = false;
    vec_each(const struct series_span, span, &batch->spans[dataset]) {
        overlaps |= window_overlaps((struct window){ span->start_s, span_end_s(span) }, window);
        const struct series_span part = span_clip(*span, window);
        if (part.rows == 0)
            continue;
        *vec_push(&scratch, &parts) = part;
        if (rows->step_s == 0)
            *rows = (struct rows){ { part.start_s, part.start_s }, part.step_s };
        if (!is_like(&part, parts.items) || part.step_s != rows->step_s ||
            (part.start_s - rows->extent.start_s) % part.step_s != 0)
            return false;
        rows->extent = (struct window){ MIN(rows->extent.start_s, part.start_s),
                                        MAX(rows->extent.end_s, span_end_s(&part)) };
    }
    /* A search of this window alone would have another provider fill what is left of it. */
    return batch->has_one_provider || !overlaps || spans_cover(&parts, window);
}

/* False if only a search of the window itself can tell. */
static bool find_rows(const struct batch *batch, size_t group, struct window window,
                      struct rows *rows)
{
    *rows = (struct rows){ 0 };
    bool is_known = window.start_s >= batch->searched.start_s;
    for (size_t i = summed_groups[group].first; is_known && i < summed_groups[group].end; i++)
        is_known = add_rows(batch, i, window, rows);
    return is_known;
}

/* The rule of run_summary_load(). */
static bool include_first_row(const struct batch *batch, struct window *window)
{
    const struct window before = { window->start_s - RUN_LONGEST_STEP_S, window->start_s };
    struct rows bytes;
    if (!find_rows(batch, 0, *window, &bytes))
        return false;
    const bool has_rows = bytes.step_s > 0;
    if (!has_rows && !find_rows(batch, 0, before, &bytes))
        return false;
    if (bytes.step_s > (has_rows ? RUN_FINE_STEP_S : 0))
        window->start_s = series_round_down(window->start_s, bytes.extent.start_s, bytes.step_s);
    return true;
}

/* Fills in all of the result but the figures. */
static bool describe_run(const struct batch *batch, struct arena *arena, struct run *run)
{
    struct series_summary *summary = &run->result->summary;
    *summary = sums_no_summary();
    if (!include_first_row(batch, &run->window))
        return false;
    for (size_t group = 0; group < SUMMED_GROUPS; group++) {
        struct rows rows;
        if (!find_rows(batch, group, run->window, &rows))
            return false;
        run->rows_s[group] = rows.extent.end_s - rows.extent.start_s;
        if (rows.step_s > 0)
            sums_add_extent(summary, rows.extent, rows.step_s);
    }
    for (size_t dataset = 0; dataset < SUMMED_DATASETS; dataset++) {
        const struct series_span *span = first_span(batch, dataset, run->window);
        if (span && !names_contain(&summary->providers, span->provider->base.name))
            names_add(arena, &summary->providers, span->provider->base.name);
    }
    run->result->has_rows = summary->providers.count > 0;
    return true;
}

/* Reading one dataset. */

struct open_run {
    const struct run *run;
    struct dataset_sums sums;
};

struct sweep {
    const struct batch *batch;
    size_t group, dataset;
    size_t next; /* the first run that has not been opened */
    struct arena arena;
    VEC(struct open_run) open;
    VEC(struct dataset_sums) spare; /* of closed runs */
    struct cell_buffer buffer;
};

static void open_runs_before(struct sweep *sweep, int64_t end_s)
{
    const struct batch *batch = sweep->batch;
    for (; sweep->next < batch->runs.count; sweep->next++) {
        const struct run *run = &batch->runs.items[sweep->next];
        if (run->window.start_s >= end_s)
            return;
        const struct series_span *span = first_span(batch, sweep->dataset, run->window);
        if (!span || !run->result->is_done)
            continue;
        struct open_run *open = vec_push(&sweep->arena, &sweep->open);
        *open = (struct open_run){ run };
        if (sweep->spare.count > 0)
            open->sums = sweep->spare.items[--sweep->spare.count];
        sums_start(&open->sums, &sweep->arena, sweep->dataset, span->columns->count);
    }
}

static void close_runs_until(struct sweep *sweep, int64_t end_s)
{
    size_t kept = 0;
    vec_each(struct open_run, open, &sweep->open) {
        if (open->run->window.end_s > end_s) {
            sweep->open.items[kept++] = *open;
            continue;
        }
        sums_finish(&open->sums, open->run->rows_s[sweep->group], &open->run->result->summary);
        *vec_push(&sweep->arena, &sweep->spare) = open->sums;
    }
    sweep->open.count = kept;
}

static void leave_open_runs_undone(struct sweep *sweep)
{
    vec_each(const struct open_run, open, &sweep->open)
        open->run->result->is_done = false;
    close_runs_until(sweep, INT64_MAX);
}

static void sweep_free(struct sweep *sweep)
{
    close_runs_until(sweep, INT64_MAX);
    arena_free(&sweep->arena);
    arena_free(&sweep->buffer.arena);
}

/* How many of `rows` rows, `step_s` apart from `start_s` on, have a label before `at_s`. */
static size_t rows_before(int64_t start_s, int64_t step_s, size_t rows, int64_t at_s)
{
    return at_s <= start_s ? 0 : MIN((size_t)((at_s - start_s - 1) / step_s) + 1, rows);
}

static void add_band(struct sweep *sweep, const struct series_band *band)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct row_sum *rows = sums_of_rows(&scratch, sweep->dataset, band);
    open_runs_before(sweep, series_band_time(band, band->rows - 1) + 1);
    vec_each(struct open_run, open, &sweep->open) {
        const struct window window = open->run->window;
        sums_add(&open->sums, band, rows,
                 rows_before(band->start_s, band->step_s, band->rows, window.start_s),
                 rows_before(band->start_s, band->step_s, band->rows, window.end_s));
    }
}

/* Skips the rows that no run has. Only an outage fails. */
static int read_span(struct sweep *sweep, const struct series_span *span, struct error *err)
{
    const struct batch *batch = sweep->batch;
    struct series_loading loading = { series_buffers_of(batch->req), span, 0, ALL_COLUMNS,
                                      &sweep->buffer };
    while (loading.row < span->rows) {
        open_runs_before(sweep, span_row_s(span, loading.row) + 1);
        close_runs_until(sweep, span_row_s(span, loading.row));
        struct series_band band;
        if (sweep->open.count == 0) {
            const int64_t next_s = sweep->next < batch->runs.count
                                       ? batch->runs.items[sweep->next].window.start_s
                                       : span_end_s(span);
            loading.row = rows_before(span->start_s, span->step_s, span->rows, next_s);
        } else if (span_load(&loading, summed_id(sweep->dataset), &band, err) == 0) {
            add_band(sweep, &band);
            loading.row += band.rows;
        } else if (error_is_outage(err)) {
            return -1;
        } else {
            leave_open_runs_undone(sweep);
        }
    }
    return 0;
}

static int read_group(const struct batch *batch, size_t group, struct error *err)
{
    for (size_t i = summed_groups[group].first; i < summed_groups[group].end; i++) {
        CLEANUP(sweep_free) struct sweep sweep = { batch, group, i };
        vec_each(const struct series_span, span, &batch->spans[i])
            if (read_span(&sweep, span, err) < 0)
                return -1;
    }
    return 0;
}

/* The whole. */

/* The day before is left alone, since only the first few runs could need it. */
static int search(struct batch *batch, struct series_query query, struct run_summary *const *runs,
                  size_t count, struct error *err)
{
    struct window all = runs[0]->window;
    for (size_t i = 1; i < count; i++)
        all = (struct window){ MIN(all.start_s, runs[i]->window.start_s),
                               MAX(all.end_s, runs[i]->window.end_s) };
    all.start_s = MAX(all.start_s - RUN_LONGEST_STEP_S, day_start_s(day_of(all.start_s)));
    query.window = batch->searched = all;
    batch->has_one_provider = providers_for(batch->req, &query).count <= 1;
    for (size_t i = 0; i < SUMMED_DATASETS; i++)
        if (series_plan(batch->req, &query, summed_id(i), &batch->spans[i], err) < 0)
            return -1;
    return 0;
}

static int by_start(const void *a, const void *b)
{
    return window_by_start(&((const struct run *)a)->window, &((const struct run *)b)->window);
}

void run_summaries_load(struct request *req, struct arena *arena, const char *fs,
                        struct run_summary *const *runs, size_t count)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct batch batch = { req };
    struct error err; /* run_summary_load() meets it again, for the runs that it bears on */
    if (count == 0 || search(&batch, (struct series_query){ fs }, runs, count, &err) < 0)
        return;
    for (size_t i = 0; i < count; i++) {
        struct run run = { runs[i], runs[i]->window };
        runs[i]->is_done = describe_run(&batch, arena, &run);
        if (runs[i]->is_done)
            *vec_push(&scratch, &batch.runs) = run;
    }
    vec_sort(&batch.runs, by_start);

    int status = 0;
    for (size_t group = 0; status == 0 && group < SUMMED_GROUPS; group++)
        status = read_group(&batch, group, &err);
    for (size_t i = 0; status < 0 && i < count; i++)
        runs[i]->is_done = false;
}
