#include "resolvers/health/mdt_failover.h"

#include "common/out.h"
#include "resolvers/config/server_names.h"
#include "resolvers/series/series.h"

#include <math.h>

#define MOVED_FOR_GOOD_S (2 * DAY_S)
#define SERIES_SEARCH_S (10 * MINUTE_S) /* how far before a time its row is looked for */

/* The earlier samples that are consulted. Each stands for the time up to the one before it here. */
static const int64_t ages_s[] = { 1,           15 * MINUTE_S, HOUR_S,    6 * HOUR_S, 12 * HOUR_S,
                                  18 * HOUR_S, DAY_S,         2 * DAY_S, 3 * DAY_S };

struct stay {
    const char *server;
    int64_t length_s;
};

struct watched_mdt {
    const char *name;
    VEC(struct stay) stays;
    const char *usual;
    const char *away;     /* the other server that holds it, or NULL */
    const char *sentence; /* says so */
    int64_t away_since_s;
    int64_t home_s; /* the last sample that had it on its usual server */
};

static struct watched_mdt *mdt_of(struct mdt_watch *watch, const char *name)
{
    struct arena *arena = watch->query->tracker->arena;
    const size_t at = map_intern(arena, &watch->positions, slice_of(name), watch->mdts.count);
    if (at == watch->mdts.count)
        vec_push(arena, &watch->mdts)->name = arena_strdup(arena, name);
    return &watch->mdts.items[at];
}

static void add_stay(struct arena *arena, struct watched_mdt *mdt, struct stay more)
{
    vec_each(struct stay, stay, &mdt->stays)
        if (strcmp(stay->server, more.server) == 0) {
            stay->length_s += more.length_s;
            return;
        }
    *vec_push(arena, &mdt->stays) = more;
}

/* Earlier samples are read only for comparison, so a damaged log of theirs raises no alarm. */
static void find_usual_servers(struct mdt_watch *watch, int64_t at_s)
{
    const struct health_query *query = watch->query;
    for (size_t i = 0; i < COUNT_OF(ages_s); i++) {
        struct pairs servers = { 0 };
        struct error err;
        if (watch->read_earlier(query->req, query->fs, at_s - ages_s[i], &servers, &err) < 0)
            request_do_without(query->req, &err);
        vec_each(const struct pair, pair, &servers)
            add_stay(query->tracker->arena, mdt_of(watch, pair->key),
                     (struct stay){ pair->text, ages_s[i] - (i ? ages_s[i - 1] : 0) });
    }
    vec_each(struct watched_mdt, mdt, &watch->mdts) {
        struct stay longest = { 0 };
        vec_each(const struct stay, stay, &mdt->stays)
            if (stay->length_s >= longest.length_s)
                longest = *stay;
        mdt->usual = longest.server;
    }
}

/* Returns whether the MDT counts as failed over. */
static bool note_away(struct arena *arena, struct watched_mdt *mdt, const char *server,
                      int64_t at_s)
{
    if (!mdt->away || strcmp(mdt->away, server) != 0) {
        mdt->away = arena_strdup(arena, server);
        mdt->away_since_s = at_s;
        mdt->sentence = plain_text(
            arena, arena_printf(arena, "on server %s, and not on %s as usual", server, mdt->usual));
    }
    if (at_s - mdt->away_since_s < MOVED_FOR_GOOD_S)
        return true;
    mdt->usual = mdt->away;
    return false;
}

/* Two scrapers may give one MDT two servers at once. It is at home if either is the usual one. */
void mdt_watch_observe(struct mdt_watch *watch, int64_t at_s, const struct pairs *servers)
{
    struct health_tracker *tracker = watch->query->tracker;
    if (servers->count == 0)
        return;
    if (!watch->has_begun)
        find_usual_servers(watch, at_s);
    watch->has_begun = true;
    health_note_kind(tracker, STORAGE_LUSTRE);
    tracker->skip_reasons[CHECK_MDT_FAILOVER] = "no earlier sample shows the MDTs' usual servers";

    bool has_past = false;
    vec_each(const struct pair, pair, servers) {
        struct watched_mdt *mdt = mdt_of(watch, pair->key);
        has_past |= mdt->usual != NULL;
        if (!mdt->usual)
            mdt->usual = arena_strdup(tracker->arena, pair->text);
        if (strcmp(mdt->usual, pair->text) == 0) {
            mdt->home_s = at_s;
            mdt->away = NULL;
        }
    }
    if (!has_past)
        return;

    struct health_observation all = { at_s };
    health_begin_figures(tracker, CHECK_MDT_FAILOVER, watch->query->input, at_s);
    vec_each(const struct pair, pair, servers) {
        struct watched_mdt *mdt = mdt_of(watch, pair->key);
        if (mdt->home_s == at_s || health_ignores_target(tracker, mdt->name) ||
            !note_away(tracker->arena, mdt, pair->text, at_s))
            continue;
        all =
            (struct health_observation){ at_s, all.value + 1, mdt->name, .detail = mdt->sentence };
        health_count(tracker, CHECK_MDT_FAILOVER, all);
    }
    health_observe(tracker, CHECK_MDT_FAILOVER, all);
}

/* From a series, whose columns are like lfs01-MDT0000:mds1:9169. */

static const enum series_id dataset = SERIES_MDT_SERVERS;

static void add_row(struct arena *arena, const struct config *config,
                    const struct series_track *track, size_t row, struct pairs *servers)
{
    for (size_t i = 0; i < track->columns.count; i++) {
        struct slice target, address, host, port;
        uint64_t number;
        if (!(series_band_row(&track->band, row)[i] > 0) ||
            !slice_cut(slice_of(track->columns.items[i]), ":", &target, &address))
            continue;
        if (!slice_cut_last(address, ":", &host, &port) || !slice_to_u64(port, &number))
            host = address;
        const char *name = server_name_find(config, address);
        *vec_push(arena, servers) = (struct pair){ series_target_name(slice_dup(arena, target)),
                                                   name ? name : slice_dup(arena, host) };
    }
}

/* Gives the time of the row too, unless there is none. */
static int read_last_row(struct request *req, const char *fs, int64_t *at_s, struct pairs *servers,
                         struct error *err)
{
    const struct series_query query = { fs, { *at_s - SERIES_SEARCH_S, *at_s + 1 } };
    struct series_track track;
    const int found = series_last(req, &query, &dataset, 1, &track, err);
    if (found <= 0)
        return found < 0 && err->code != ENOENT ? -1 : 0;
    *at_s = track.band.start_s;
    add_row(req->arena, req->config, &track, 0, servers);
    return 0;
}

static int read_series_at(struct request *req, const char *fs, int64_t at_s, struct pairs *servers,
                          struct error *err)
{
    return read_last_row(req, fs, &at_s, servers, err);
}

static int watch_window(struct mdt_watch *watch, struct error *err)
{
    const struct health_query *query = watch->query;
    const struct series_query rows = { query->fs,
                                       window_common(query->window, query->tracker->window) };
    if (rows.window.start_s >= rows.window.end_s)
        return 0;
    AUTO_SERIES struct series *series = series_open(query->req, &rows, &dataset, 1, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;
    int more;
    while ((more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks->band.rows; row++) {
            AUTO_ARENA struct arena scratch = { 0 };
            struct pairs servers = { 0 };
            add_row(&scratch, query->req->config, series->tracks, row, &servers);
            mdt_watch_observe(watch, series_band_time(&series->tracks->band, row), &servers);
        }
    return more;
}

int health_read_mdt_series(const struct health_query *query, struct error *err)
{
    const struct health_tracker *tracker = query->tracker;
    struct mdt_watch watch = { query, read_series_at };
    if (tracker->fresh[CHECK_MDT_FAILOVER].has_value &&
        tracker->inputs[CHECK_MDT_FAILOVER] == HEALTH_MAP)
        return 0;
    if (!tracker->is_present)
        return watch_window(&watch, err);

    int64_t at_s = tracker->coverage[query->input].newest_s;
    struct pairs servers = { 0 };
    if (at_s != MISSING && read_last_row(query->req, query->fs, &at_s, &servers, err) < 0)
        return -1;
    mdt_watch_observe(&watch, at_s, &servers);
    return 0;
}
