#include "resolvers/storage/operations.h"

struct series *operations_open(struct request *req, const struct series_query *query,
                               enum series_kind cells, struct error *err)
{
    const bool wants_rates = cells == SERIES_RATE;
    enum series_id ids[SERIES_OPS + 1];
    for (size_t op = 0; op < SERIES_OPS; op++)
        ids[op] = wants_rates ? series_op_rates(op) : series_op_counts(op);
    ids[SERIES_OPS] = wants_rates ? SERIES_ALL_MD_OP_RATES : SERIES_ALL_MD_OPS;
    struct series *series = series_open(req, query, ids, COUNT_OF(ids), err);
    if (series || err->code == ENOENT)
        return series;

    /* An archive may lack the total, and must not fail with a server that might have it. */
    struct error ignored;
    series = series_open(req, query, ids, SERIES_OPS, &ignored);
    if (series)
        request_do_without(req, err);
    return series;
}

struct summed_tracks tracks_to_sum(const struct series *series)
{
    if (series->count > SERIES_OPS && series->tracks[SERIES_OPS].columns.count > 0)
        return (struct summed_tracks){ &series->tracks[SERIES_OPS], 1 };
    return (struct summed_tracks){ series->tracks, MIN(series->count, SERIES_OPS) };
}
