/* provider.h: what a source of time series implements.
 *
 * A provider gives the datasets that its source stores, at the source's own step. Deriving rates,
 * joining columns, changing the step, falling through to the next provider and caching are all
 * done above it. A source lists its providers in its `struct source`. */
#pragma once

#include "common/series_builder.h"
#include "resolvers/request/request.h"

/* One piece of time to be fetched. */
struct series_fetch {
    const char *fs;
    struct window window; /* rows labelled within it; a counter also needs the sample at its end */
    int part;             /* see `part_of` */
    struct series_builder *builder;
    struct arena *scratch; /* freed after this piece, so that long windows take no more memory */
};

struct span_search;
struct series_loading;

struct series_provider {
    struct provider base; /* its name is in datasets.csv too. Archives rank before servers */
    const char *origin;   /* the `source` attribute of an HDF5 archive: lmt, collectd_disk ... */

    /* Appends the logical names that it is configured for. Touches no source. This and `days` may
     * be NULL in a provider that no source lists, and that only a query can name. */
    void (*filesystems)(const struct config *config, struct arena *arena, struct names *names);

    /* Optional. Whether the config says that `fs` is not Lustre. Touches no source. */
    bool (*is_other_storage)(const struct config *config, const char *fs);

    /* Appends the days that it has data for, in any order. */
    int (*days)(struct request *req, const char *fs, struct days *days, struct error *err);

    /* Adds the datasets that it stores for `window`, which is at most one day. Every `ls` asks, so
     * answer from the config, file names or a memo. A superset will do, but what is offered gets
     * searched for rows: offer nothing where there is no file, or outside the time that a server
     * has. */
    int (*offers)(struct request *req, const char *fs, struct window window,
                  struct series_set *stored, struct error *err);

    /* A server, or text to be parsed, implements `fetch`: put all the samples of one piece and part
     * into the builder. Finding none is no failure. Each day is cut into pieces of `piece_s` (0 for
     * the whole day), and what `fetch` built is kept through request_memo(), so reach sources
     * through `req` and call request_asked_until() as usual. One piece is in memory at a time, at
     * 16 bytes a cell: an hour suits 250 targets at 5 s.
     *
     * `req->arena` lasts as long as the request, so a connection can be kept in request_handle();
     * whatever is large belongs in `fetch->scratch`. */
    int (*fetch)(struct request *req, const struct series_fetch *fetch, struct error *err);
    int64_t piece_s;

    /* Optional. Datasets with the same number come from one query and are fetched together, as
     * `fetch->part`. Without it, everything is part 0. */
    int (*part_of)(enum series_id id);

    /* Whether it can have extra datasets. It offers SERIES_EXTRA where there may be some. */
    bool has_extras;

    /* A source that can be read in place, at random, has these two instead of `fetch`. See span.h.
     */
    int (*search)(const struct span_search *search, struct error *err);
    int (*load)(struct series_loading *loading, struct error *err);
};

/* The `write` of a struct saved_replies that keeps what `provider` gave as an HDF5 archive. */
struct snapshot;
int series_write_saved(struct snapshot *snapshot, const struct series_provider *provider,
                       const char *fs, struct window window, const char *path, struct error *err);

/* setting_duration() for the step of samples that do not state theirs: seconds, up to an hour. */
setting_type setting_step;
