/* series_next(), and the passes that it takes along. */
#include "resolvers/series/reader.h"

static struct series_buffers *buffers_of(const struct series *series)
{
    return series->state->cursors->buffers;
}

const struct series *series_pass_begin(struct request *req, struct series_pass *pass,
                                       const struct series_query *query, const enum series_id *ids,
                                       size_t count)
{
    pass->series = series_open(req, query, ids, count, &pass->failure);
    pass->status = pass->series ? 1 : -1;
    if (pass->series)
        *vec_push(req->arena, &buffers_of(pass->series)->passes) = pass;
    return pass->series;
}

void series_pass_cancel(struct series_pass *pass)
{
    struct series *series = pass->series;
    if (!series)
        return;
    struct series_buffers *buffers = buffers_of(series);
    for (size_t i = 0; i < buffers->passes.count; i++)
        if (buffers->passes.items[i] == pass)
            buffers->passes.items[i] = buffers->passes.items[--buffers->passes.count];
    pass->status = MIN(pass->status, 0);
    series_close(&series);
}

static void advance(struct series_pass *pass, int (*next)(struct series *, struct error *))
{
    pass->status = next(pass->series, &pass->failure);
    if (pass->status > 0)
        pass->take(pass->context, pass->series);
    else
        series_pass_cancel(pass);
}

int series_pass_finish(struct series_pass *pass, struct error *err)
{
    while (pass->status > 0)
        advance(pass, series_next);
    if (pass->status < 0)
        *err = pass->failure;
    return pass->status;
}

/* Whether some pass has a dataset of `series`, or the twin of one. */
static bool is_wanted_by_others(const struct series *series)
{
    struct series_set own = { 0 };
    for (size_t i = 0; i < series->count; i++)
        series_set_add(&own, series->tracks[i].id);
    vec_each(struct series_pass *const, pass, &buffers_of(series)->passes) {
        const struct series *other = (*pass)->series;
        for (size_t i = 0; other != series && i < other->count; i++)
            if (series_set_has_or_twin(&own, other->tracks[i].id))
                return true;
    }
    return false;
}

/* The pass that is furthest behind `leader`, or NULL if none is behind it. */
static struct series_pass *furthest_behind(const struct series *leader)
{
    struct series_pass *last = NULL;
    vec_each(struct series_pass *const, pass, &buffers_of(leader)->passes)
        if ((*pass)->series->state->next_s < (last ? last->series : leader)->state->next_s)
            last = *pass;
    return last;
}

/* Only one band of each dataset is kept, so no pass may get ahead of the others by more. */
int series_next(struct series *series, struct error *err)
{
    if (!is_wanted_by_others(series))
        return reader_next(series, err);

    buffers_of(series)->shares_bands = true;
    const int more = reader_next(series, err);
    for (struct series_pass *pass; more > 0 && (pass = furthest_behind(series));)
        advance(pass, reader_next);
    buffers_of(series)->shares_bands = false;
    return more;
}
