#include "resolvers/jobstats/load_starts.h"

#include "resolvers/jobstats/stream.h"

#define HEAVY_SHARE 0.25

struct followed_job {
    enum load_measure measure;
    double heavy_per_s;

    /* In the current round. */
    double per_s;
    struct window time;

    struct window run;     /* of heavy rounds, the latest; it ends at MISSING if there is none */
    int64_t first_total_s; /* the last sample with a total of unknown age, or MISSING */
    double peak_per_s;     /* in the window */
};

struct follower {
    struct window window;
    struct map positions; /* by Lustre's id */
    struct followed_job *jobs;
    struct load_start *starts;
    size_t count;
    struct round round;
};

static void close_round(const struct follower *follower, struct followed_job *job,
                        struct load_start *start)
{
    const double per_s = job->per_s;
    job->per_s = 0;
    if (per_s == 0 || per_s < job->heavy_per_s)
        return;

    /* Servers are read at different times, so rounds that follow each other need not quite meet. */
    const int64_t slack_s = (job->time.end_s - job->time.start_s) / 2;
    if (job->run.end_s < job->time.start_s - slack_s)
        job->run.start_s = job->time.start_s;
    job->run.end_s = job->time.end_s;
    if (job->time.end_s <= follower->window.start_s || per_s <= job->peak_per_s)
        return;
    job->peak_per_s = per_s;
    const int64_t searched_s = follower->window.start_s - LOAD_STARTS_LOOK_BACK_S;
    *start = (struct load_start){ job->run.start_s,
                                  job->run.start_s <= MAX(searched_s, job->first_total_s) };
}

static void close_rounds(const struct follower *follower)
{
    for (size_t i = 0; i < follower->count; i++)
        close_round(follower, &follower->jobs[i], &follower->starts[i]);
}

static void add_amount(struct followed_job *job, const struct target_delta *delta, int64_t amount)
{
    if (delta->since_s == MISSING)
        job->first_total_s = delta->at_s;
    if (delta->since_s == MISSING || delta->since_s == delta->at_s)
        return;

    /* A target that is back from a gap must not stretch the round of the others. */
    job->time.start_s = job->per_s == 0 ? delta->since_s : MAX(job->time.start_s, delta->since_s);
    job->time.end_s = delta->at_s;
    job->per_s += (double)amount / (double)(delta->at_s - delta->since_s);
}

static void add_delta(void *context, const struct target_delta *delta)
{
    struct follower *follower = context;
    if (delta_opens_round(delta, &follower->round))
        close_rounds(follower);
    vec_each(const struct job_delta, row, &delta->jobs) {
        const size_t i = map_find(&follower->positions, slice_of(row->id));
        struct followed_job *job = i == MAP_ABSENT ? NULL : &follower->jobs[i];
        const int64_t amount = job ? job_load_measure(&row->load, job->measure) : 0;
        if (amount > 0)
            add_amount(job, delta, amount);
    }
}

static bool is_followed(void *context, const char *id)
{
    const struct follower *follower = context;
    return map_find(&follower->positions, slice_of(id)) != MAP_ABSENT;
}

static struct followed_job start_job(const struct jobstats_entry *entry)
{
    const enum load_measure measure = entry->shares.largest;
    const int64_t active_s =
        entry->active_since_s == MISSING ? 0 : entry->last_seen_s - entry->active_since_s;
    const double amount = (double)job_load_measure(&entry->load, measure);
    return (struct followed_job){ measure, HEAVY_SHARE * amount / (double)MAX(active_s, 1),
                                  .run = { MISSING, MISSING }, .first_total_s = MISSING };
}

int load_starts_find(struct request *req, const char *fs, struct window window,
                     const struct jobstats_ranking *ranking, struct load_start *starts,
                     struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const size_t count = ranking->entries.count;
    struct follower follower = { window, .jobs = arena_array(&scratch, struct followed_job, count),
                                 .starts = starts, .count = count };
    for (size_t i = 0; i < count; i++) {
        const struct jobstats_entry *entry = &ranking->entries.items[i];
        starts[i] = (struct load_start){ MISSING };
        follower.jobs[i] = start_job(entry);
        vec_each(const char *const, id, &entry->lustre_ids)
            map_intern(&scratch, &follower.positions, slice_of(*id), i);
    }
    if (count == 0)
        return 0;

    /* The source must be that of the ranking, even if the logs end within the look back. */
    const int is_logged = deltas_are_logged(&(struct delta_query){ req, fs, window }, err);
    window.start_s -= LOAD_STARTS_LOOK_BACK_S;
    struct gap_finder gaps = gap_finder_start(&scratch, window, 0, req->now_s);
    const struct delta_query query = {
        req, fs, window, 0, add_delta, &follower, &gaps, is_followed
    };
    if (is_logged < 0 || (is_logged ? deltas_from_logs : deltas_from_prometheus)(&query, err) < 0)
        return -1;
    close_rounds(&follower);
    return 0;
}
