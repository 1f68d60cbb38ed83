/* span.h: how a window is found among the providers, and read from them.
 *
 * Reading takes two passes. A search finds the spans that make up the window, which gives the
 * columns and the step before the first row is written. Then each span is loaded a band at a time.
 * A source may change in between, so loading checks that it still has what the search found. */
#pragma once

#include "resolvers/series/provider.h"
#include "resolvers/series/series.h"

/* Evenly spaced rows of one stored dataset, all from one file or fetched piece. */
struct series_span {
    const struct series_provider *provider;
    const char *fs;
    const char *file; /* where the provider will find it again: one or the other */
    struct window piece;

    enum series_id id;
    int64_t start_s, step_s;
    size_t rows;
    const struct names *columns;
    const char *origin;
    const char *extra, *unit; /* of SERIES_EXTRA; else NULL */
};
struct series_spans VEC_OF(struct series_span);

static inline int64_t span_row_s(const struct series_span *span, size_t row)
{
    return span->start_s + (int64_t)row * span->step_s;
}

static inline int64_t span_end_s(const struct series_span *span)
{
    return span_row_s(span, span->rows);
}

/* The rows of `span` whose labels are in `window`. */
struct series_span span_clip(struct series_span span, struct window window);

/* Adds the rows of `span` whose labels are in `window` and that no span in `spans` has already,
 * keeping them in order of time. Earlier claims win, which is all there is to provider order. */
void spans_claim(struct arena *arena, struct series_spans *spans, struct series_span span,
                 struct window window);

/* Whether no row could be added within `window`. */
bool spans_cover(const struct series_spans *spans, struct window window);

/* Memory for cells that is reused. A zeroed one is empty. */
struct cell_buffer {
    struct arena arena;
    double *cells;
    size_t capacity;
};

double *cell_buffer_reserve(struct cell_buffer *buffer, size_t count); /* forgets the old cells */

/* What a request keeps open or in memory between loads. Nothing else points into its files and
 * pieces, so any of them may be dropped at any time. */
#define BUFFERED_PIECES 4

struct buffered_piece {
    struct arena arena;
    const char *key;
    struct series_tables tables;
};

/* The rows of one dataset that were last read in place, for the passes that want them too. */
struct shared_band {
    struct series_span span;
    struct cell_buffer buffer;
};

struct series_buffers {
    struct request *req;
    struct archive *archive;
    struct buffered_piece pieces[BUFFERED_PIECES]; /* by part */
    VEC(const struct names *) name_lists;

    VEC(struct series_pass *) passes; /* that have bands left to take */
    bool shares_bands;                /* while a read takes passes along with it */
    struct shared_band bands[SERIES_IDS];
};

/* Within a memo these are the memo's own buffers, which it should clear when it is done. */
struct series_buffers *series_buffers_of(struct request *req);
void series_buffers_clear(struct series_buffers *buffers);

/* A copy that lasts as long as the request. Equal lists share one, so a year of files costs no
 * more than a day, and lists can be compared by address. */
const struct names *series_buffers_keep_names(struct series_buffers *buffers,
                                              const struct names *names);

/* The rows of `span` from `row` on within a freshly found `stored`: sets `*from` to where they
 * start in it, or fails if it no longer has them. */
int span_locate(const struct series_span *span, size_t row, const struct series_band *stored,
                const struct names *columns, size_t *from, struct error *err);
int span_fail_changed(const struct series_span *span, struct error *err);

/* The names of extra datasets that have been found so far. */
struct extra_names {
    struct map seen;
    struct names *names;
};

/* Asks a provider to claim what it has of one stored dataset, within at most a day. If the search
 * has `listing`, the provider passes each of its extra datasets to span_list_extra() instead. */
struct span_search {
    struct series_buffers *buffers;
    const struct series_provider *provider;
    const char *fs;
    enum series_id id;
    struct window window;
    struct series_spans *spans;
    const char *extra;
    struct extra_names *listing;
};

int span_list_extra(const struct span_search *search, const char *name, struct window extent,
                    struct error *err);

/* Asks a provider for rows of a span from `row` on: as many as suit it, and at least one. */
struct series_loading {
    struct series_buffers *buffers;
    const struct series_span *span;
    size_t row;
    size_t column; /* the only one that is wanted, or ALL_COLUMNS */
    struct cell_buffer *buffer;

    size_t rows; /* the answer */
};
#define ALL_COLUMNS SIZE_MAX

static inline size_t loading_width(const struct series_loading *loading)
{
    return loading->column == ALL_COLUMNS ? loading->span->columns->count : 1;
}

/* Fills the loading's buffer with its `rows` rows, which start at row `from` of `stored`. */
void loading_copy(struct series_loading *loading, const struct series_band *stored, size_t from);

/* Asks the span's provider, and gives the rows as `id`, which is the span's dataset or its twin. */
int span_load(struct series_loading *loading, enum series_id id, struct series_band *band,
              struct error *err);

/* `search` and `load` for the providers that have `fetch`. */
int fetched_search(const struct span_search *search, struct error *err);
int fetched_load(struct series_loading *loading, struct error *err);

/* The providers to ask, in order. */
struct series_provider_list VEC_OF(const struct series_provider *);
struct series_provider_list providers_for(struct request *req, const struct series_query *query);

/* Appends the spans of `id`, or of its twin, over the query's whole window. */
int series_plan(struct request *req, const struct series_query *query, enum series_id id,
                struct series_spans *spans, struct error *err);

/* The part of `window` that falls on `day`. */
static inline struct window window_on_day(struct window window, int32_t day)
{
    return window_common(window, day_window(day));
}
