#include "resolvers/jobstats/intervals.h"

#include "resolvers/jobstats/day_parts.h"
#include "resolvers/jobstats/stream.h"

#include <math.h>

struct interval_list {
    struct arena *arena;
    struct load_intervals *intervals;
    struct round round;
};

static void add_rate(double *per_s, int64_t amount, const struct target_delta *delta)
{
    if (delta->since_s != MISSING && delta->since_s < delta->at_s)
        *per_s = fmax(*per_s, 0) + ((double)amount / (double)(delta->at_s - delta->since_s));
}

static void add_delta(void *context, const struct target_delta *delta)
{
    struct interval_list *list = context;
    struct load_intervals *intervals = list->intervals;
    if (delta_opens_round(delta, &list->round))
        *vec_push(list->arena, intervals) =
            (struct load_interval){ MISSING, .bytes_per_s = NAN, .metadata_ops_per_s = NAN };
    struct load_interval *interval = &intervals->items[intervals->count - 1];
    interval->start_s = MAX(interval->start_s, delta->since_s);
    interval->end_s = delta->at_s;
    job_load_add(&interval->load, &delta->total);
    if (delta->role == TARGET_DATA) {
        interval->osts++;
        add_rate(&interval->bytes_per_s, job_load_bytes(&delta->total), delta);
    } else {
        interval->mdts++;
        add_rate(&interval->metadata_ops_per_s, delta->total.metadata_ops, delta);
    }
}

static int make_part(struct request *req, const void *context, struct slice *bytes,
                     struct error *err)
{
    const struct fs_window *part = context;
    struct load_intervals intervals = { 0 };
    struct interval_list list = { req->arena, &intervals };
    struct gap_finder gaps = gap_finder_start(req->arena, part->window, 0, req->now_s);
    const struct delta_query query = { req,       part->fs, part->window, 0,
                                       add_delta, &list,    &gaps,        deltas_want_no_id };
    if (deltas_each(&query, err) < 0)
        return -1;
    *bytes = (struct slice){ intervals.count ? (const char *)intervals.items : "",
                             intervals.count * sizeof *intervals.items };
    return 0;
}

static void take_part(void *context, UNUSED struct window window, struct slice bytes)
{
    const struct interval_list *list = context;
    const struct load_interval *items = (const void *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof *items; i++)
        *vec_push(list->arena, list->intervals) = items[i];
}

int jobstats_intervals(struct request *req, const char *fs, struct window window,
                       struct load_intervals *intervals, struct error *err)
{
    static const struct day_parts parts = { "job_stats intervals", make_part, take_part };
    struct interval_list list = { req->arena, intervals };
    const size_t count = intervals->count;
    if (day_parts_each(req, &parts, (struct fs_window){ fs, window }, &list, err) < 0)
        return -1;
    return intervals->count > count;
}
