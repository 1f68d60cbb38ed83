/* The targets whose job_stats have stopped. */
#include "resolvers/health/inputs.h"
#include "resolvers/jobstats/gaps.h"
#include "resolvers/jobstats/jobstats.h"

int health_read_job_stats(const struct health_query *query, struct error *err)
{
    struct request *req = query->req;
    struct health_tracker *tracker = query->tracker;
    struct health_coverage *coverage = &tracker->coverage[query->input];
    const int64_t max_age_s = health_max_age_s(tracker, query->input);
    const struct window window = tracker->is_present
                                     ? (struct window){ req->now_s - 1, req->now_s }
                                     : window_common(query->window, tracker->window);
    if (window.start_s >= window.end_s)
        return 0;

    /* A gap that begins in the window shows its length only after it. */
    struct gap_finder gaps =
        gap_finder_start(req->arena, window, MIN(max_age_s, GAPS_MEMORY_S), req->now_s);
    if (jobstats_find_gaps(req, query->fs, &gaps, err) < 0)
        return -1;
    const char *phrase = gap_finder_describe(&gaps, max_age_s, &tracker->limits->ignored_targets);
    if (!coverage->target_gaps)
        coverage->target_gaps = phrase;
    vec_each(const struct gap, gap, &gaps.gaps)
        if (gap->targets.count && gap->time.end_s - gap->time.start_s > max_age_s)
            *vec_push(req->arena, &coverage->gaps) = gap->time;
    coverage->newest_s = MAX(coverage->newest_s, gap_finder_newest_s(&gaps));
    if (coverage->newest_s != MISSING)
        health_note_kind(tracker, STORAGE_LUSTRE);
    return 0;
}
