#include "resolvers/series/memo.h"

#include "common/grid.h"
#include "resolvers/files/dated_name.h"

#include <inttypes.h>

int series_memo_days(struct request *req, const char *key, memo_fn *make, const void *context,
                     struct days *days, struct error *err)
{
    struct slice bytes;
    if (request_memo_or_last(req, key, make, context, &bytes, err) < 0)
        return -1;
    const int32_t *items = (const void *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof *items; i++)
        days_add(req->arena, days, items[i]);
    return 0;
}

struct window series_memo_window(struct window window)
{
    return window_common(grid_around(window, HOUR_S), whole_days(window));
}

const char *series_memo_key(struct request *req, const char *name, const char *fs,
                            struct window window)
{
    return arena_printf(req->arena, "%s %s %" PRId64 " %" PRId64, name, fs, window.start_s,
                        window.end_s);
}

int series_memo_offer(struct request *req, const char *key, memo_fn *make, const void *context,
                      struct series_set *stored, struct error *err)
{
    const struct series_set *offer =
        request_memo_array(req, key, make, context, sizeof *offer, NULL, err);
    if (!offer)
        return -1;
    for (size_t i = 0; i < COUNT_OF(stored->bits); i++)
        stored->bits[i] |= offer->bits[i];
    return 0;
}
