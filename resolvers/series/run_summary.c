#include "resolvers/series/run_summary.h"

#include "common/out.h"
#include "resolvers/series/span.h"

#include <inttypes.h>

/* A row of a minute may hold most of what a short job did, so the one in which it starts counts. */
static int include_first_row(struct request *req, struct series_query *query, struct error *err)
{
    static const enum series_id ids[] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES };
    const int64_t start_s = query->window.start_s;
    AUTO_SERIES struct series *series = series_open(req, query, ids, COUNT_OF(ids), err);
    const bool has_rows = series != NULL;
    if (!series && err->code == ENOENT) {
        const struct series_query before = { query->fs, { start_s - RUN_LONGEST_STEP_S, start_s } };
        series = series_open(req, &before, ids, COUNT_OF(ids), err);
    }
    if (!series)
        return err->code == ENOENT ? 0 : -1;
    if (series->step_s > RUN_FINE_STEP_S || !has_rows)
        query->window.start_s = series_round_down(start_s, series->extent.start_s, series->step_s);
    return 0;
}

/* Nothing if there are no rows. Otherwise the summary, then its providers, each with a NUL. */
static int encode(struct request *req, const void *context, struct slice *bytes, struct error *err)
{
    struct series_query query = *(const struct series_query *)context;
    struct series_summary summary;
    *bytes = (struct slice){ 0 };
    if (include_first_row(req, &query, err) < 0)
        return -1;
    if (series_summarize(req, &query, &summary, err) < 0)
        return err->code == ENOENT ? 0 : -1;

    const struct names providers = summary.providers;
    struct out out = out_to_memory(req->arena);
    summary.providers = (struct names){ 0 };
    out_bytes(&out, &summary, sizeof summary);
    vec_each(const char *const, provider, &providers)
        out_bytes(&out, *provider, strlen(*provider) + 1);
    *bytes = out_contents(&out);
    return 0;
}

static int make(struct request *req, const void *context, struct slice *bytes, struct error *err)
{
    const int result = encode(req, context, bytes, err);
    series_buffers_clear(series_buffers_of(req));
    return result;
}

int run_summary_load(struct request *req, const char *fs, struct window window,
                     struct series_summary *summary, struct error *err)
{
    const struct series_query query = { fs, window };
    const char *key = arena_printf(req->arena, "job series %" PRId64 " %" PRId64 " %s",
                                   window.start_s, window.end_s, fs);

    /* A running job's window is never asked for twice. */
    struct slice bytes;
    if ((window.end_s < req->now_s ? request_memo(req, key, make, &query, &bytes, err)
                                   : encode(req, &query, &bytes, err)) < 0)
        return -1;
    if (bytes.size < sizeof *summary)
        return 0;

    memcpy(summary, bytes.data, sizeof *summary);
    for (size_t at = sizeof *summary; at < bytes.size; at += strlen(bytes.data + at) + 1)
        names_add(req->arena, &summary->providers, bytes.data + at);
    return 1;
}
