#include "resolvers/jobstats/stream.h"

#include "resolvers/jobstats/growth.h"
#include "resolvers/sources/prometheus/jobs.h"

static int scrapes_exist(const struct delta_query *query, struct error *err)
{
    const struct window window = { query->window.start_s + 1,
                                   query->window.end_s + query->lookahead_s + 1 };
    if (!prometheus_has_jobs(query->req->config, query->fs))
        return 0;
    return prometheus_jobs_exist(query->req, query->fs, window, err);
}

int deltas_exist(const struct delta_query *query, struct error *err)
{
    const int found = deltas_are_logged(query, err);
    return found ? found : scrapes_exist(query, err);
}

int deltas_each(const struct delta_query *query, struct error *err)
{
    if (query->window.end_s + query->lookahead_s >= query->req->now_s)
        request_is_live(query->req); /* a sample that is merely late now will be missing later */
    int found = deltas_are_logged(query, err);
    if (found)
        return found < 0 ? -1 : deltas_from_logs(query, err);
    found = scrapes_exist(query, err);
    return found <= 0 ? found : deltas_from_prometheus(query, err);
}

const char *deltas_notes(struct gap_finder *gaps, int64_t unsized_ops, struct names notes)
{
    const char *lacking = gap_finder_describe(gaps, 0, NULL);
    if (lacking)
        names_add(gaps->arena, &notes, lacking);
    if (unsized_ops)
        names_add(gaps->arena, &notes,
                  "the exporter does not give the bytes of some requests, such as those to MDTs");
    return notes.count ? names_join(gaps->arena, &notes, "; ") : NULL;
}

bool deltas_want_no_id(UNUSED void *context, UNUSED const char *id)
{
    return false;
}

uint32_t delta_target_number(const struct target_delta *delta)
{
    return (uint32_t)delta->role << 16 | delta->index | (delta->is_unnamed ? TARGET_UNNAMED : 0);
}

struct target delta_target(const struct target_delta *delta)
{
    return target_of_number(delta_target_number(delta));
}

bool delta_opens_round(const struct target_delta *delta, struct round *round)
{
    const bool is_read_again = delta->since_s == MISSING ? delta->at_s >= round->opened_s + MINUTE_S
                                                         : delta->since_s >= round->opened_s &&
                                                               delta->at_s > round->opened_s;
    if (round->is_open && !is_read_again)
        return false;
    *round = (struct round){ true, delta->at_s };
    return true;
}
