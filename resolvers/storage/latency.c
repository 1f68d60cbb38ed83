#include "resolvers/storage/latency.h"

#include "resolvers/jobstats/stream.h"
#include "resolvers/series/series.h"

struct delivery {
    const struct latency_query *query;
    bool has_times;
};

static void deliver(struct delivery *delivery, const struct target_latency *reading)
{
    for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++)
        delivery->has_times |= reading->kinds[kind].requests > 0;
    delivery->query->visit(delivery->query->context, reading);
}

/* Logs. */

static struct request_times times_of(struct operation_time time, int64_t bytes)
{
    if (time.samples <= 0)
        return (struct request_times){ 0 };
    return (struct request_times){ (double)time.samples, (double)time.sum_us / 1e6,
                                   (double)MAX(bytes, 0) };
}

/* A target's first reading has totals from an unknown time. */
static void take_delta(void *context, const struct target_delta *delta)
{
    if (delta->since_s == MISSING)
        return;
    const struct job_load *load = &delta->total;
    const struct target id = delta_target(delta);
    deliver(context, &(struct target_latency){
                         id.name,
                         id.role,
                         { delta->since_s, delta->at_s },
                         { [REQUEST_READ] = times_of(load->read_time, load->read_bytes),
                           [REQUEST_WRITE] = times_of(load->write_time, load->write_bytes),
                           [REQUEST_METADATA] = times_of(load->metadata_time, 0) },
                     });
}

static bool wants_no_id(UNUSED void *context, UNUSED const char *id)
{
    return false;
}

int latency_from_logs(const struct latency_query *query, struct error *err)
{
    struct request *req = query->req;
    struct delivery delivery = { query };
    AUTO_ARENA struct arena scratch = { 0 };
    struct gap_finder gaps =
        gap_finder_start(&scratch, query->window, query->lookahead_s, req->now_s);
    const struct delta_query deltas = { req,        query->fs, query->window, query->lookahead_s,
                                        take_delta, &delivery, &gaps,         wants_no_id };
    const int is_logged = deltas_are_logged(&deltas, err);
    if (is_logged <= 0)
        return is_logged;
    return deltas_each(&deltas, err) < 0 ? -1 : delivery.has_times;
}

/* Series. Each kind of request has a track of seconds and one of requests, and then two have one of
 * bytes. */

enum {
    SECONDS = 0,
    REQUESTS = REQUEST_KINDS,
    BYTES = 2 * REQUEST_KINDS,
    TRACKS = BYTES + 2,
};

static const enum series_id datasets[TRACKS] = {
    SERIES_READ_SECONDS, SERIES_WRITE_SECONDS, SERIES_MD_SECONDS, SERIES_TIMED_READS,
    SERIES_TIMED_WRITES, SERIES_TIMED_MD_OPS,  SERIES_READ_BYTES, SERIES_WRITE_BYTES,
};

struct target_columns {
    const char *name;
    enum target_role role;
    size_t columns[TRACKS]; /* each plus 1, or 0 for none */
};
struct target_layout VEC_OF(struct target_columns);

static struct target_layout find_layout(struct arena *arena, const struct series *series)
{
    struct target_layout layout = { 0 };
    struct map positions = { 0 };
    for (size_t track = 0; track < TRACKS; track++)
        for (size_t i = 0; i < series->tracks[track].columns.count; i++) {
            const char *name = series_target_name(series->tracks[track].columns.items[i]);
            if (track < REQUESTS && map_add(arena, &positions, slice_of(name)))
                *vec_push(arena, &layout) =
                    (struct target_columns){ name, track == REQUEST_METADATA ? TARGET_METADATA
                                                                             : TARGET_DATA };
            const size_t at = map_find(&positions, slice_of(name));
            if (at < layout.count)
                layout.items[at].columns[track] = i + 1;
        }
    return layout;
}

static double cell_of(const struct series *series, const struct target_columns *target,
                      size_t track, size_t row)
{
    const size_t column = track < TRACKS ? target->columns[track] : 0;
    return column ? series_band_row(&series->tracks[track].band, row)[column - 1] : (double)NAN;
}

static void deliver_row(struct delivery *delivery, const struct series *series,
                        const struct target_columns *target, size_t row)
{
    const struct series_band *band = &series->tracks->band;
    struct target_latency reading = {
        target->name, target->role, { series_band_time(band, row), series_band_time(band, row + 1) }
    };
    for (size_t kind = 0; kind < REQUEST_KINDS; kind++) {
        const struct request_times times = { cell_of(series, target, REQUESTS + kind, row),
                                             cell_of(series, target, SECONDS + kind, row),
                                             fmax(cell_of(series, target, BYTES + kind, row), 0) };
        if (times.requests > 0 && times.seconds >= 0)
            reading.kinds[kind] = times;
    }
    deliver(delivery, &reading);
}

int latency_from_series(const struct latency_query *query, struct error *err)
{
    const struct series_query rows = { query->fs, query->window, MINUTE_S, .step_is_least = true };
    int is_offered = 0;
    for (size_t kind = 0; kind < REQUEST_KINDS && !is_offered; kind++)
        is_offered = series_is_offered(query->req, &rows, datasets[SECONDS + kind], err);
    if (is_offered <= 0)
        return is_offered;
    AUTO_SERIES struct series *series = series_open(query->req, &rows, datasets, TRACKS, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    AUTO_ARENA struct arena scratch = { 0 };
    const struct target_layout layout = find_layout(&scratch, series);
    struct delivery delivery = { query };
    int more = 0;
    while (layout.count && (more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks->band.rows; row++)
            vec_each(const struct target_columns, target, &layout)
                deliver_row(&delivery, series, target, row);
    return more < 0 ? -1 : delivery.has_times;
}

int latency_each(const struct latency_query *query, struct error *err)
{
    const int found = latency_from_logs(query, err);
    return found ? found : latency_from_series(query, err);
}
