/* Whether a window has any of a dataset. Providers know what they store only to the hour or the
 * day, and a counter with one sample has no row, so what they offer is searched until a row turns
 * up. */
#include "resolvers/series/span.h"

#define MAX_DAYS_SEARCHED 3

struct search {
    struct request *req;
    enum series_id id;
    series_cell_test *test; /* NULL if any row will do */
    const void *context;
};

static bool has_passing_cell(const struct search *search, const struct series_track *track)
{
    const struct series_band *band = &track->band;
    for (size_t i = 0; i < band->rows * band->columns; i++)
        if (search->test(search->context, track->columns.items[i % band->columns], band->cells[i]))
            return true;
    return false;
}

static int search_hour(const struct search *search, const struct series_query *hour,
                       struct error *err)
{
    AUTO_SERIES struct series *series = series_open(search->req, hour, &search->id, 1, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;
    int more = 1;
    while (search->test && (more = series_next(series, err)) > 0)
        if (has_passing_cell(search, series->tracks))
            break;
    return more;
}

static int search_day(const struct search *search, const struct series_query *day,
                      struct error *err)
{
    struct series_query hour = *day;
    int found = 0;
    for (int64_t at_s = day->window.start_s; at_s < day->window.end_s && !found; at_s += HOUR_S) {
        hour.window = (struct window){ at_s, MIN(at_s + HOUR_S, day->window.end_s) };
        found = search_hour(search, &hour, err);
    }
    return found;
}

static int search_window(const struct search *search, const struct series_query *query,
                         struct error *err)
{
    int found = series_is_offered(search->req, query, search->id, err);
    if (found <= 0)
        return found;

    struct series_query part = { query->fs, .keeps_steps = true, .provider = query->provider };
    const int32_t last_day = day_of(query->window.end_s - 1);
    int searched = 0;
    found = 0;
    for (int32_t day = day_of(query->window.start_s); day <= last_day && !found; day++) {
        part.window = window_on_day(query->window, day);
        found = series_is_offered(search->req, &part, search->id, err);
        if (found > 0 && searched++ < MAX_DAYS_SEARCHED)
            found = search_day(search, &part, err);
    }
    if (found >= 0 || error_is_outage(err))
        return found;
    request_is_live(search->req);
    return 1;
}

int series_has_cell(struct request *req, const struct series_query *query, enum series_id id,
                    series_cell_test *test, const void *context, struct error *err)
{
    return search_window(&(struct search){ req, id, test, context }, query, err);
}

int series_exists(struct request *req, const struct series_query *query, enum series_id id,
                  struct error *err)
{
    if (id != SERIES_NONE)
        return search_window(&(struct search){ req, id }, query, err);

    const int is_offered = series_is_offered(req, query, id, err);
    int found = 0;
    for (id = 0; id < SERIES_IDS && is_offered > 0 && !found; id++)
        found = search_window(&(struct search){ req, id }, query, err);
    return is_offered < 0 ? -1 : found;
}
