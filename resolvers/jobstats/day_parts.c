#include "resolvers/jobstats/day_parts.h"

#include "resolvers/request/subrequest.h"
#include "resolvers/series/memo.h"

static int load_part(struct request *req, const struct day_parts *parts,
                     const struct fs_window *part, struct slice *bytes, struct error *err)
{
    const struct window day = day_window(day_of(part->window.start_s));
    if (part->window.start_s != day.start_s || part->window.end_s != day.end_s)
        return parts->make(req, part, bytes, err);
    const char *key = series_memo_key(req, parts->name, part->fs, day);
    return request_memo(req, key, parts->make, part, bytes, err);
}

int day_parts_each(struct request *req, const struct day_parts *parts, struct fs_window whole,
                   void *context, struct error *err)
{
    AUTO_SUBREQUEST struct subrequest sub = { .outer = req };
    const bool is_split = whole.window.end_s - whole.window.start_s > DAY_S;
    for (struct window rest = whole.window; rest.start_s < rest.end_s;) {
        const struct fs_window part = {
            whole.fs, is_split ? window_common(rest, day_window(day_of(rest.start_s))) : rest
        };
        struct slice bytes;
        if (load_part(subrequest_begin(&sub), parts, &part, &bytes, err) < 0)
            return -1;
        parts->take(context, part.window, bytes);
        rest.start_s = part.window.end_s;
    }
    return 0;
}
