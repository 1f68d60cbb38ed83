#include "resolvers/events/culprits.h"

#include "resolvers/jobs/job.h"
#include "resolvers/jobstats/jobstats.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/sources/lustre/ost_map.h"

#include <inttypes.h>
#include <stdio.h>

/* Of what was added. It is over a half, since one of two equal jobs is not the cause. */
#define CULPRIT_SHARE 0.6

#define BEFORE_S HOUR_S /* that the load in an event is compared with */
#define FILLING_S DAY_S /* before a target became full, in which its writers are looked at */

enum cause {
    CAUSE_NO_JOB,
    CAUSE_BYTES,    /* moved in the event, beyond the rate before it */
    CAUSE_METADATA, /* operations, likewise */
    CAUSE_FILLING,  /* bytes written to the subjects before it */
};

enum victims {
    VICTIMS_UNKNOWN,
    VICTIMS_OF_FS,
    VICTIMS_OF_TARGETS, /* that are the subjects */
    VICTIMS_OF_SERVERS, /* likewise */
};

/* The other codes are forecasts, are about the data, or are of targets that report no jobs. */
static const struct rule {
    const char *code;
    enum cause cause;
    enum victims victims;
} rules[] = {
    { EVENT_TRAFFIC_SURGE, CAUSE_BYTES, VICTIMS_OF_FS },
    { EVENT_METADATA_STORM, CAUSE_METADATA, VICTIMS_OF_FS },
    { "oss_busy", CAUSE_BYTES, VICTIMS_OF_FS },
    { "mds_busy", CAUSE_METADATA, VICTIMS_OF_FS },
    { "ost_full", CAUSE_FILLING, VICTIMS_OF_TARGETS },
    { "target_no_space", CAUSE_FILLING, VICTIMS_OF_TARGETS },
    { "ost_imbalance", CAUSE_FILLING, VICTIMS_UNKNOWN },
    { "ost_time_until_full", CAUSE_FILLING, VICTIMS_UNKNOWN },
    { "slow_target", CAUSE_NO_JOB, VICTIMS_OF_TARGETS },
    { "target_degraded", CAUSE_NO_JOB, VICTIMS_OF_TARGETS },
    { "target_read_only", CAUSE_NO_JOB, VICTIMS_OF_TARGETS },
    { "mdt_failover", CAUSE_NO_JOB, VICTIMS_OF_TARGETS },
    { "failover", CAUSE_NO_JOB, VICTIMS_OF_SERVERS },
};

/* What is kept in the cache. */
struct event_jobs {
    char jobid[128], user[128]; /* or empty */
    double share_pct;
    int64_t jobs;
    double node_hours;
    bool has_no_samples, has_gaps, lacks_nodes;
};

struct search {
    const struct event *event;
    const struct rule *rule;
    struct window span; /* of the event, in which jobs are counted */
    struct event_jobs *found;
};

static double amount_of(enum cause cause, const struct job_load *load)
{
    const int64_t amount = cause == CAUSE_BYTES      ? job_load_bytes(load)
                           : cause == CAUSE_METADATA ? load->metadata_ops
                                                     : load->write_bytes;
    return (double)MAX(amount, 0);
}

struct suspect {
    const char *name, *user;
    double amount, added;
};

struct suspects {
    struct map positions;
    VEC(struct suspect) all;
};

static struct suspect *suspect_named(struct arena *arena, struct suspects *suspects,
                                     const char *name, const char *user)
{
    const size_t i = map_intern(arena, &suspects->positions, slice_of(name), suspects->all.count);
    if (i == suspects->all.count)
        *vec_push(arena, &suspects->all) = (struct suspect){ name, user };
    return &suspects->all.items[i];
}

/* A job that is always heavy adds nothing: what it did `before`, times `scale`, is taken off. If no
 * one job added enough, the jobs of one user may have. */
static void name_culprit(struct arena *arena, const struct search *search,
                         const struct jobstats_ranking *during,
                         const struct jobstats_ranking *before, double scale)
{
    const enum cause cause = search->rule->cause;
    struct suspects jobs = { 0 }, users = { 0 };
    vec_each(const struct jobstats_entry, entry, &during->entries) {
        struct suspect *job = suspect_named(arena, &jobs, entry->jobid, entry->user);
        job->amount = job->added = amount_of(cause, &entry->load);
    }
    vec_each(const struct jobstats_entry, entry, &before->entries)
        suspect_named(arena, &jobs, entry->jobid, entry->user)->added -=
            scale * amount_of(cause, &entry->load);

    double added = 0;
    vec_each(const struct suspect, job, &jobs.all) {
        added += fmax(job->added, 0);
        if (!job->user)
            continue;
        struct suspect *user = suspect_named(arena, &users, job->user, job->user);
        user->amount += job->amount;
        user->added += fmax(job->added, 0);
    }

    struct event_jobs *found = search->found;
    const struct suspects *const kinds[] = { &jobs, &users };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        vec_each(const struct suspect, suspect, &kinds[i]->all) {
            if (suspect->added <= CULPRIT_SHARE * added)
                continue;
            snprintf(found->jobid, sizeof found->jobid, "%s",
                     kinds[i] == &jobs ? suspect->name : "");
            snprintf(found->user, sizeof found->user, "%s", suspect->user ? suspect->user : "");
            found->share_pct = 100 * suspect->amount / amount_of(cause, &during->total);
            return;
        }
}

static int find_culprit(struct request *req, const struct search *search,
                        const struct jobstats_ranking *in_span, struct error *err)
{
    const struct event *event = search->event;
    const int64_t start_s = event->during.start_s;
    const struct jobstats_ranking nobody = { 0 };
    struct jobstats_ranking before = { 0 };
    if (search->rule->cause == CAUSE_NO_JOB || event->began_earlier)
        return 0;
    if (search->rule->cause == CAUSE_FILLING) {
        const struct window filling = { start_s - FILLING_S, start_s };
        if (jobstats_rank_targets(req, event->fs, filling, &event->subjects, &before, err) < 0)
            return -1;
        name_culprit(req->arena, search, &before, &nobody, 0);
        return 0;
    }
    const struct window earlier = { start_s - BEFORE_S, start_s };
    if (jobstats_rank(req, event->fs, earlier, &before, err) < 0)
        return -1;
    name_culprit(req->arena, search, in_span, &before,
                 (double)(search->span.end_s - search->span.start_s) / BEFORE_S);
    return 0;
}

static int rank_users_of_subjects(struct request *req, const struct search *search,
                                  struct jobstats_ranking *ranking, struct error *err)
{
    const struct event *event = search->event;
    struct names targets = { 0 };
    if (search->rule->victims == VICTIMS_UNKNOWN || search->span.start_s >= search->span.end_s)
        return 0;
    if (search->rule->victims == VICTIMS_OF_FS)
        return jobstats_rank(req, event->fs, search->span, ranking, err);
    if (search->rule->victims == VICTIMS_OF_TARGETS)
        return jobstats_rank_targets(req, event->fs, search->span, &event->subjects, ranking, err);

    struct ost_map_sample map;
    const int found = ost_map_at(req, event->fs, search->span.start_s, &map, err);
    if (found <= 0)
        return found;
    vec_each(const struct ost_map_target, target, &map.targets)
        if (target->server && names_contain(&event->subjects, target->server))
            names_add(req->arena, &targets, target->id.name);
    return targets.count
               ? jobstats_rank_targets(req, event->fs, search->span, &targets, ranking, err)
               : 0;
}

static bool is_victim(const struct event_jobs *found, const struct jobstats_entry *entry)
{
    if (*found->jobid)
        return entry->is_job && strcmp(entry->jobid, found->jobid) != 0;
    return entry->is_job && !(entry->user && strcmp(entry->user, found->user) == 0);
}

static int count_victims(struct request *req, const struct search *search,
                         const struct jobstats_ranking *ranking, struct error *err)
{
    struct event_jobs *found = search->found;
    struct job_records runs = { 0 };
    if (jobs_have_scheduler(req) && jobs_overlapping(req, search->span, &runs, err) < 0)
        return -1;
    struct map positions = { 0 };
    for (size_t i = 0; i < ranking->entries.count; i++)
        if (is_victim(found, &ranking->entries.items[i]))
            map_intern(req->arena, &positions, slice_of(ranking->entries.items[i].jobid), i);

    bool *has_run = arena_array(req->arena, bool, ranking->entries.count);
    found->node_hours = 0;
    vec_each(const struct job_record, run, &runs) {
        size_t i = MIN(map_find(&positions, slice_of(run->id)),
                       map_find(&positions, slice_of(run->raw_id)));
        if (run->logged_as == JOB_LOGGED_AS_NUMBER) /* the entry may be of its whole array */
            i = MIN(i, map_find(&positions, (struct slice){ run->id, strcspn(run->id, "_") }));
        if (i == MAP_ABSENT || run->node_count == MISSING)
            continue;
        const struct window ran = window_common(
            search->span,
            (struct window){ run->start_s, run->end_s == MISSING ? req->now_s : run->end_s });
        found->node_hours += (double)run->node_count * (double)(ran.end_s - ran.start_s) / HOUR_S;
        has_run[i] = true;
    }

    /* A job that the scheduler knows, and that did not run then, was in the sample's earlier part.
     */
    int64_t with_nodes = 0, without_nodes = 0;
    for (size_t i = 0; i < ranking->entries.count; i++) {
        const struct jobstats_entry *entry = &ranking->entries.items[i];
        with_nodes += has_run[i];
        without_nodes += !has_run[i] && is_victim(found, entry) && entry->node_count == MISSING;
    }
    found->jobs = with_nodes + without_nodes;
    found->lacks_nodes = without_nodes > 0;
    if (without_nodes > 0 && with_nodes == 0)
        found->node_hours = NAN;
    return 0;
}

static int search_jobs(struct request *outer, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct search *search = context;
    struct event_jobs *found = search->found;
    AUTO_SUBREQUEST struct subrequest sub = { .outer = outer };
    struct request *req = subrequest_begin(&sub);
    struct jobstats_ranking ranking = { 0 };
    *bytes = SLICE_OF_OBJECT(*found);

    const int has_samples = rank_users_of_subjects(req, search, &ranking, err);
    if (has_samples < 0 || find_culprit(req, search, &ranking, err) < 0)
        return -1;
    found->has_no_samples = !has_samples && search->rule->victims != VICTIMS_UNKNOWN;
    found->has_gaps = has_samples && ranking.notes;
    return has_samples ? count_victims(req, search, &ranking, err) : 0;
}

static const struct rule *rule_for(const char *code)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (strcmp(rules[i].code, code) == 0)
            return &rules[i];
    return NULL;
}

void event_find_jobs(struct request *req, struct event *event, struct window asked)
{
    struct arena *arena = req->arena;
    const struct window during = event->during;
    const bool is_long = during.end_s - during.start_s > DAY_S;
    struct event_jobs blank = { .share_pct = NAN, .jobs = MISSING, .node_hours = NAN };
    const struct search search = { event, rule_for(event->code),
                                   is_long ? window_common(during, asked) : during, &blank };
    if (!search.rule)
        return;

    struct error err;
    const char *key = arena_printf(
        arena, "event jobs %s %" PRId64 " %d %" PRId64 " %" PRId64 " %016" PRIx64 " %s",
        event->code, during.start_s, event->began_earlier, search.span.start_s, search.span.end_s,
        hash_bytes(slice_of(names_join(arena, &event->subjects, " ")), 0), event->fs);
    const struct event_jobs *found =
        request_memo_array(req, key, search_jobs, &search, sizeof *found, NULL, &err);
    if (!found) {
        request_do_without(req, &err);
        event_add_note(arena, event, "its jobs could not be read; see errors.log");
        return;
    }
    event->jobid = *found->jobid ? arena_strdup(arena, found->jobid) : NULL;
    event->user = *found->user ? arena_strdup(arena, found->user) : NULL;
    event->share_pct = found->share_pct;
    event->jobs_affected = found->jobs;
    event->node_hours = found->node_hours;
    if (found->has_no_samples)
        event_add_note(arena, event, "no sample of job_stats falls in it, so its jobs are unknown");
    if (found->has_gaps)
        event_add_note(arena, event, "job_stats are incomplete then; see top_jobs.csv");
    if (found->lacks_nodes)
        event_add_note(arena, event, "node_hours leave out jobs whose nodes are unknown");
    if (found->jobs != MISSING &&
        (search.span.start_s != during.start_s || search.span.end_s != during.end_s))
        event_add_note(arena, event, "jobs are counted only within this window");
}
