#include "resolvers/jobstats/series.h"

#include "common/grid.h"
#include "resolvers/fullness/fullness.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/series/provider.h"
#include "resolvers/sources/prometheus/jobs.h"

#include <math.h>

#define STEP_S MINUTE_S
#define PIECE_ROWS (HOUR_S / STEP_S)

/* Samples that are further apart than this give no rows. */
#define LONGEST_INTERVAL_S (HOUR_S + (5 * MINUTE_S))

static size_t dataset_count(enum target_role role)
{
    return role == TARGET_DATA ? 2 : SERIES_OPS;
}

static enum series_id dataset_of(enum target_role role, size_t i)
{
    return role == TARGET_METADATA ? series_op_counts(i)
           : i == 0                ? SERIES_READ_BYTES
                                   : SERIES_WRITE_BYTES;
}

/* Offering. */

/* Damage beside a window must not fail it. */
static int has_sample_beside(const struct sample_logs *logs, struct window window,
                             struct error *err)
{
    const int found = sample_logs_exist(logs, window, err);
    return found < 0 && !error_is_outage(err) ? 0 : found;
}

/* There is a row if a sample has one ending before it, or if there is a sample on either side. */
static int logs_have_rows(const struct sample_logs *logs, struct window rows, struct error *err)
{
    const int64_t first_end_s = rows.start_s + STEP_S;
    int found = sample_logs_exist(logs, (struct window){ first_end_s, rows.end_s }, err);
    if (found)
        return found;
    found = has_sample_beside(logs, (struct window){ rows.end_s, rows.end_s + STEP_S }, err);
    if (found)
        return found;
    found = has_sample_beside(logs, (struct window){ rows.end_s - LONGEST_INTERVAL_S, first_end_s },
                              err);
    if (found <= 0)
        return found;
    return has_sample_beside(logs, (struct window){ rows.end_s, rows.end_s + LONGEST_INTERVAL_S },
                             err);
}

static int offer(struct request *req, const char *fs, struct window window,
                 struct series_set *stored, struct error *err)
{
    const struct window rows = grid_rows(window, STEP_S);
    struct sample_logs logs = jobstats_logs(req, fs);
    for (enum target_role role = 0; role <= TARGET_DATA && rows.start_s < rows.end_s; role++) {
        logs.wanted = 1U << role;
        int found = logs_have_rows(&logs, rows, err);
        if (found == 0)
            found = prometheus_jobs_exist(req, fs, rows, err);
        if (found < 0)
            return -1;
        for (size_t i = 0; found && i < dataset_count(role); i++)
            series_set_add(stored, dataset_of(role, i));
    }
    return 0;
}

/* Fetching. */

struct target_rows {
    struct target id;
    int64_t covered_s[PIECE_ROWS]; /* a row has cells only if samples cover all of it */
    bool exists[PIECE_ROWS];
    double *cells; /* [row * dataset_count() + dataset] */
};

struct spreader {
    struct arena *arena;
    struct window rows;
    struct gap_finder gaps;
    size_t op_counters[SERIES_OPS]; /* positions in a delta's `operations` */
    struct map positions;
    VEC(struct target_rows) targets;
};

static struct target_rows *rows_for(struct spreader *spreader, const struct target_delta *delta)
{
    const uint32_t number = delta_target_number(delta);
    const size_t count = spreader->targets.count;
    const size_t i =
        map_intern(spreader->arena, &spreader->positions, SLICE_OF_OBJECT(number), count);
    if (i == count)
        *vec_push(spreader->arena, &spreader->targets) = (struct target_rows){
            delta_target(delta),
            .cells = arena_array(spreader->arena, double, PIECE_ROWS *dataset_count(delta->role)),
        };
    return &spreader->targets.items[i];
}

static bool is_measured(const struct spreader *spreader, const struct target_rows *target,
                        const struct target_delta *delta)
{
    if (delta->since_s == MISSING || (delta->role == TARGET_DATA && delta->total.unsized_ops))
        return false;
    const int64_t interval_s = delta->at_s - delta->since_s;
    return interval_s <= LONGEST_INTERVAL_S &&
           !gap_finder_is_lossy(&spreader->gaps, target->id.name, interval_s);
}

static int64_t amount_of(const struct spreader *spreader, const struct target_delta *delta,
                         size_t dataset)
{
    if (delta->role == TARGET_METADATA)
        return delta->operations[spreader->op_counters[dataset]];
    return dataset == 0 ? delta->total.read_bytes : delta->total.write_bytes;
}

static void spread_delta(void *context, const struct target_delta *delta)
{
    struct spreader *spreader = context;
    struct target_rows *target = rows_for(spreader, delta);
    const struct window rows = spreader->rows;
    const size_t datasets = dataset_count(delta->role);
    const bool has_figures = is_measured(spreader, target, delta);

    /* A reading makes the rows that have ended by then, even if it has no figures for them. During
     * a failover, two servers may list a target at once, and the second adds to the last second. */
    const bool is_repeat = delta->since_s == delta->at_s;
    const int64_t from_s = delta->since_s == MISSING ? delta->at_s - STEP_S
                           : is_repeat               ? delta->at_s - 1
                                                     : delta->since_s;
    const int64_t first_s = MAX(grid_floor(from_s, STEP_S), rows.start_s);
    for (int64_t row_s = first_s; row_s < MIN(delta->at_s, rows.end_s); row_s += STEP_S) {
        const size_t row = (size_t)((row_s - rows.start_s) / STEP_S);
        const int64_t part_s = MIN(row_s + STEP_S, delta->at_s) - MAX(row_s, from_s);
        target->exists[row] |= row_s + STEP_S <= delta->at_s;
        if (!has_figures)
            continue;
        target->covered_s[row] += is_repeat ? 0 : part_s;
        for (size_t i = 0; i < datasets; i++)
            target->cells[(row * datasets) + i] += (double)amount_of(spreader, delta, i) *
                                                   (double)part_s / (double)(delta->at_s - from_s);
    }
}

static int put_target(const struct series_fetch *fetch, const char *column_name,
                      const struct target_rows *target, struct error *err)
{
    const enum target_role role = target->id.role;
    const int64_t start_s = grid_rows(fetch->window, STEP_S).start_s;
    for (size_t i = 0; i < dataset_count(role); i++) {
        struct series_column *column = series_builder_column(fetch->builder, dataset_of(role, i),
                                                             STEP_S, slice_of(column_name), err);
        if (!column)
            return -1;
        for (size_t row = 0; row < PIECE_ROWS; row++)
            if (target->exists[row])
                series_put(column, start_s + ((int64_t)row * STEP_S),
                           target->covered_s[row] == STEP_S
                               ? target->cells[(row * dataset_count(role)) + i]
                               : (double)NAN);
    }
    return 0;
}

static int fetch_piece(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    struct series_set stored = { 0 };
    if (offer(req, fetch->fs, fetch->window, &stored, err) < 0)
        return -1;
    if (series_set_is_empty(&stored))
        return 0;

    const struct window rows = grid_rows(fetch->window, STEP_S);
    struct spreader spreader = {
        fetch->scratch, rows, gap_finder_start(fetch->scratch, rows, LONGEST_INTERVAL_S, req->now_s)
    };
    for (size_t op = 0; op < SERIES_OPS; op++)
        spreader.op_counters[op] =
            (size_t)(job_stats_counter(slice_of(series_op_names[op])) - JOB_STATS_FIRST_OP);
    const struct delta_query query = { req,          fetch->fs, rows,           LONGEST_INTERVAL_S,
                                       spread_delta, &spreader, &spreader.gaps, deltas_want_no_id };
    if (deltas_each(&query, err) < 0)
        return -1;

    const char *backend = config_backend_name(req->config, fetch->fs);
    fetch->builder->sorts_columns = true;
    vec_each(const struct target_rows, target, &spreader.targets)
        if (put_target(fetch, arena_printf(fetch->scratch, "%s-%s", backend, target->id.name),
                       target, err) < 0)
            return -1;
    return 0;
}

static const struct series_provider job_stats_series = {
    .base = { PROVIDES_SERIES, "job_stats" },
    .origin = "job_stats",
    .offers = offer,
    .fetch = fetch_piece,
    .piece_s = HOUR_S,
};

/* Choosing. */

static int own_series_exist(struct request *req, const struct series_query *query,
                            enum traffic_kind kind, struct error *err)
{
    enum series_id ids[SERIES_OPS + 5];
    size_t count = 0;
    for (size_t i = 0; kind != TRAFFIC_OPERATIONS && i < dataset_count(TARGET_DATA); i++)
        ids[count++] = dataset_of(TARGET_DATA, i);
    if (kind == TRAFFIC_ANY) {
        ids[count++] = SERIES_CPU_LOAD;
        ids[count++] = SERIES_MD_CPU_LOAD;
    }
    for (size_t op = 0; kind != TRAFFIC_BYTES && op < SERIES_OPS; op++)
        ids[count++] = series_op_counts(op);
    if (kind != TRAFFIC_BYTES)
        ids[count++] = SERIES_ALL_MD_OPS;
    int found = 0;
    for (size_t i = 0; i < count && !found; i++)
        found = series_exists(req, query, ids[i], err);
    return found;
}

/* The logs' indexes tell where there are rows. Prometheus knows only to the hour, and is read. */
static int job_series_exist(struct request *req, struct series_query query, enum traffic_kind kind,
                            struct error *err)
{
    const bool is_scraped = prometheus_has_jobs(req->config, query.fs);
    query.provider = &job_stats_series;
    int found = 0;
    for (enum target_role role = 0; role <= TARGET_DATA && !found; role++)
        if (kind != (role == TARGET_DATA ? TRAFFIC_OPERATIONS : TRAFFIC_BYTES))
            found = (is_scraped ? series_exists : series_is_offered)(req, &query,
                                                                     dataset_of(role, 0), err);
    if (found < 0 && !is_scraped && fullness_forgives(jobstats_logs(req, query.fs), err))
        return 0;
    return found;
}

int traffic_of_jobs_exists(struct request *req, const char *fs, struct window window,
                           struct error *err)
{
    return job_series_exist(req, (struct series_query){ fs, window }, TRAFFIC_ANY, err);
}

int traffic_exists(struct request *req, const char *fs, struct window window,
                   enum traffic_kind kind, struct error *err)
{
    const struct series_query query = { fs, window };
    const int found = own_series_exist(req, &query, kind, err);
    return found ? found : job_series_exist(req, query, kind, err);
}

/* A failure comes again when the series that had it is opened. */
const struct series_provider *traffic_provider(struct request *req, const char *fs,
                                               struct window window, enum traffic_kind kind)
{
    const struct series_query query = { fs, window };
    struct error err;
    const bool may_have_jobs =
        jobstats_logs(req, fs).templates->count > 0 || prometheus_has_jobs(req->config, fs);
    return may_have_jobs && own_series_exist(req, &query, kind, &err) == 0 &&
                   job_series_exist(req, query, kind, &err) != 0
               ? &job_stats_series
               : NULL;
}
