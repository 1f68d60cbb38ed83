#include "resolvers/series/clients.h"

#include <math.h>
#include <stdio.h>

struct range {
    double least, most;
    bool has_estimates;
};

struct clients clients_open(struct request *req, const struct series_query *query)
{
    static const enum series_id ids[] = { SERIES_READ_CLIENTS, SERIES_WRITE_CLIENTS };
    if (query->provider || !series_is_other_storage(req->config, query->fs))
        return (struct clients){ 0 };
    struct series_query *stored = arena_new(req->arena, struct series_query);
    *stored = (struct series_query){ query->fs, query->window, .keeps_steps = true };
    struct error err;
    struct series *series = series_open(req, stored, ids, COUNT_OF(ids), &err);
    if (!series && err.code != ENOENT)
        request_do_without(req, &err);
    return (struct clients){ series };
}

void clients_close(struct clients *clients)
{
    series_close(&clients->series);
    clients->series = NULL;
}

static void widen(struct range *range, const struct series_track *track, size_t row)
{
    const double count = series_band_sum(&track->band, row, NULL);
    range->least = fmin(range->least, count);
    range->most = fmax(range->most, count);
    for (size_t i = 0; i < track->columns.count; i++)
        if (strcmp(track->columns.items[i], SERIES_ESTIMATED) == 0)
            range->has_estimates |= series_band_row(&track->band, row)[i] > 0;
}

int clients_describe(struct clients *clients, struct window period, struct error *err)
{
    struct range range = { NAN, NAN };
    while (clients->series) {
        const struct series *series = clients->series;
        if (clients->row == series->tracks->band.rows) {
            const int more = series_next(clients->series, err);
            if (more < 0)
                return -1;
            if (more == 0)
                clients_close(clients);
            clients->row = 0;
            continue;
        }
        const int64_t at_s = series_band_time(&series->tracks->band, clients->row);
        if (at_s >= period.end_s)
            break;
        for (size_t i = 0; i < series->count && at_s >= period.start_s; i++)
            widen(&range, &series->tracks[i], clients->row);
        clients->row++;
    }

    char least[32] = "";
    if (range.least < range.most)
        snprintf(least, sizeof least, "%.0f to ", range.least);
    clients->note[0] = '\0';
    if (!isnan(range.most))
        snprintf(clients->note, sizeof clients->note, "the sum over %s%.0f client mount%s%s", least,
                 range.most, range.most == 1 ? "" : "s",
                 range.has_estimates ? "; some are estimated" : "");
    return 0;
}
