#include "resolvers/summary/conditions.h"

#include "common/out.h"
#include "resolvers/health/health.h"

#include <math.h>

/* An older sample says little about the state during a job. */
#define STALE_S (6 * HOUR_S)

#define MIN_CPU_COVER 0.5 /* of the run */

#define SLOW_EPISODES 32 /* the worst, in each of which the job's requests are counted */

struct conditions_loader {
    struct request *req;
    struct conditions *conditions;
    struct id_map ost_ids;
    bool has_sample;

    const struct jobstats_usage *usage; /* or NULL */
    const char *jobstats_failure, *series_failure;
};

const char *conditions_source_failed(struct request *req, const char *what,
                                     const struct error *cause)
{
    request_do_without(req, cause);
    return arena_printf(req->arena, "%s could not be %s; see errors.log", what,
                        error_is_outage(cause) ? "reached" : "read");
}

static struct abnormal_ost *abnormal_ost(struct conditions_loader *loader, uint16_t index)
{
    struct arena *arena = loader->req->arena;
    struct conditions *c = loader->conditions;
    const size_t at = id_map_intern(arena, &loader->ost_ids, index, c->osts.count);
    if (at == c->osts.count)
        vec_push(arena, &c->osts)->index = index;
    return &c->osts.items[at];
}

static int note_fullness(void *context, const struct fullness_sample *sample,
                         UNUSED struct error *err)
{
    struct conditions_loader *loader = context;
    int64_t count = 0;
    vec_each(const struct fullness_target, target, &sample->targets) {
        if (target->id.role != TARGET_DATA)
            continue;
        if (target->id.index == FULLNESS_NO_INDEX) /* no layout can name it */
            continue;
        struct abnormal_ost *ost = abnormal_ost(loader, target->id.index);
        ost->used_pct = fmax(ost->used_pct, fullness_pct(target));
        ost->is_degraded |= (target->state & TARGET_DEGRADED) != 0;
        count++;
    }
    loader->conditions->ost_count = MAX(loader->conditions->ost_count, count);
    loader->conditions->used_pct =
        fmax(loader->conditions->used_pct, fullness_summarize(sample, TARGET_DATA).used_pct);
    return 0;
}

static int note_pools(void *context, const struct fullness_sample *sample, UNUSED struct error *err)
{
    const struct conditions_loader *loader = context;
    struct conditions *c = loader->conditions;
    vec_each(const struct fullness_target, pool, &sample->targets)
        if (fullness_pct(pool) > c->pool_pct) {
            c->pool_pct = fullness_pct(pool);
            c->fullest_pool = plain_text(loader->req->arena, pool->id.name);
        }
    return 0;
}

/* Visits the sample that the job began with, and those during it. Returns NULL, or a clause. */
static const char *read_fullness(struct conditions_loader *loader, enum fullness_measure measure,
                                 fullness_fn *note)
{
    const struct conditions *c = loader->conditions;
    struct error err;
    struct fullness_sample first;
    const int found =
        fullness_at(loader->req, c->filesystem, measure, c->window.start_s, &first, &err);
    if (found > 0 && c->window.start_s - first.at_s <= STALE_S)
        note(loader, &first, &err);
    if (found < 0 ||
        fullness_each(loader->req, c->filesystem, measure, c->window, note, loader, &err) < 0)
        return conditions_source_failed(loader->req, "the record of its fullness", &err);
    return NULL;
}

static void load_fullness(struct conditions_loader *loader)
{
    struct conditions *c = loader->conditions;
    c->used_pct = NAN;
    c->no_space = c->no_fullness = read_fullness(loader, FULLNESS_BYTES, note_fullness);
    if (c->no_fullness || c->ost_count > 0)
        return;
    c->no_fullness = "the site has no record of the OSTs from that time";
    c->no_space = read_fullness(loader, FULLNESS_POOLS, note_pools);
    if (!c->no_space && isnan(c->used_pct))
        c->no_space = "the site has no record of its space from that time";
}

static int note_map(void *context, const struct ost_map_sample *sample, UNUSED struct error *err)
{
    struct conditions_loader *loader = context;
    vec_each(const struct ost_map_target, target, &sample->targets) {
        if (!ost_map_is_overloaded(sample, target))
            continue;
        struct abnormal_ost *ost = abnormal_ost(loader, target->id.index);
        ost->server_osts = MAX(ost->server_osts, target->server_osts);
        ost->usual_osts = sample->usual_osts;
    }
    loader->has_sample |= sample->overloaded_osts != MISSING;
    return 0;
}

static const char *load_map(struct conditions_loader *loader, const char *fs, struct window window)
{
    struct error err;
    struct ost_map_sample first;
    loader->has_sample = false;
    const int found = ost_map_at(loader->req, fs, window.start_s, &first, &err);
    if (found > 0 && window.start_s - first.at_s <= STALE_S)
        note_map(loader, &first, &err);
    if (found < 0 || ost_map_each(loader->req, fs, window, note_map, loader, &err) < 0)
        return conditions_source_failed(loader->req, "the map of the servers", &err);
    return loader->has_sample ? NULL : "the site has no record of the OSTs from that time";
}

static void find_usage(struct conditions_loader *loader, const struct job *job,
                       struct window window)
{
    const struct conditions *c = loader->conditions;
    struct job same_window = *job;
    same_window.start_s = window.start_s;
    same_window.end_s = window.end_s;
    struct jobstats_usages usages = { 0 };
    struct error err;
    if (jobstats_of_job(loader->req, &same_window, &usages, &err) < 0) {
        loader->jobstats_failure =
            conditions_source_failed(loader->req, "Lustre's job_stats", &err);
        return;
    }
    vec_each(const struct jobstats_usage, usage, &usages)
        if (strcmp(usage->fs, c->filesystem) == 0)
            loader->usage = usage;
}

static void note_usage(struct conditions_loader *loader)
{
    struct conditions *c = loader->conditions;
    const struct jobstats_usage *usage = loader->usage;
    vec_each(const struct jobstats_step, step, &usage->steps) {
        const double step_s = real_of(step->end_s) - real_of(step->start_s);
        c->others_peak_bytes_per_s =
            fmax(c->others_peak_bytes_per_s, real_of(job_load_bytes(&step->others)) / step_s);
        c->others_peak_mdops_per_s =
            fmax(c->others_peak_mdops_per_s, real_of(step->others.metadata_ops) / step_s);
    }
    c->has_counted_osts = usage->own.other_ops != MISSING && job_load_bytes(&usage->own) != MISSING;
    vec_each(const struct target_use, use, &usage->targets)
        if (use->role == TARGET_DATA && c->has_counted_osts)
            *vec_push(loader->req->arena, &c->counted_osts) =
                (struct counted_ost){ use->index, (double)job_load_bytes(&use->load),
                                      (double)use->load.write_bytes };
}

static double others_mdops_pct(const struct conditions_loader *loader,
                               const struct series_totals *opens, double own_opens)
{
    const struct jobstats_usage *usage = loader->usage;
    if (usage && usage->own.metadata_ops != MISSING && usage->others.metadata_ops != MISSING) {
        const double others = (double)usage->others.metadata_ops;
        return 100 * others / (others + (double)usage->own.metadata_ops);
    }
    double all = 0;
    vec_each(const struct series_total, target, opens)
        all += target->present ? target->sum : 0;
    struct conditions *c = loader->conditions;
    c->others_peak_mdops_per_s =
        fmax(all - fmax(own_opens, 0), 0) / (double)series_expected_s(loader->req, c->window);
    return all > 0 && !isnan(own_opens) ? 100 * fmax(1 - (own_opens / all), 0) : (double)NAN;
}

/* A standby server idles, so a mean over all of them would hide the one at work. */
static const char *load_mds(struct conditions_loader *loader, double own_opens)
{
    static const enum series_id ids[] = { SERIES_MD_CPU_LOAD, SERIES_OPENS };
    struct conditions *c = loader->conditions;
    const struct series_query query = { c->filesystem, c->window };
    struct series_totals totals[COUNT_OF(ids)] = { 0 };
    struct error err;
    if (series_totals(loader->req, &query, ids, COUNT_OF(ids), totals, &err) < 0 &&
        err.code != ENOENT)
        return loader->series_failure =
                   conditions_source_failed(loader->req, "the servers' time series", &err);

    const double needed_s = MIN_CPU_COVER * (double)series_expected_s(loader->req, c->window);
    c->mds_cpu_pct = NAN;
    vec_each(const struct series_total, server, &totals[0])
        if ((double)server->present_s >= needed_s)
            c->mds_cpu_pct = fmax(c->mds_cpu_pct, server->sum / (double)server->present);
    c->others_mdops_pct = others_mdops_pct(loader, &totals[1], own_opens);
    return isnan(c->mds_cpu_pct) ? "the site has no record of the servers' load from that time"
                                 : NULL;
}

/* job_stats is preferred, since the clients' caches distort the job's bytes in its Darshan log. */
static const char *load_traffic(struct conditions_loader *loader, const struct job_summary *summary)
{
    struct conditions *c = loader->conditions;
    const struct jobstats_usage *usage = loader->usage;
    const bool has_series =
        summary_has(summary, SUMMARY_SERIES) && strcmp(summary->fs, c->filesystem) == 0;
    if (usage && !isnan(usage->others_pct) && usage->steps.count > 0) {
        const int64_t first_s = usage->steps.items[0].start_s;
        c->own_bytes = (double)job_load_bytes(&usage->own);
        c->others_bytes = (double)job_load_bytes(&usage->others);
        c->traffic_s = (double)(usage->steps.items[usage->steps.count - 1].end_s -
                                (first_s == MISSING ? c->window.start_s : first_s));
        return NULL;
    }
    if (has_series && !summary->coverage.reason) {
        c->own_bytes = summary->coverage.own_bytes;
        vec_each(const struct summary_filesystem, own, &summary->filesystems)
            if (strcmp(own->name, c->filesystem) == 0)
                c->own_write_bytes = real_of(own->write_bytes);
        c->others_bytes = fmax(summary->coverage.all_bytes - c->own_bytes, 0);
        c->traffic_s = (double)(summary->series.extent.end_s - summary->series.extent.start_s);
        c->others_peak_bytes_per_s = c->others_bytes / fmax(c->traffic_s, 1);
        return NULL;
    }
    if (has_series && summary->coverage.own_bytes > COVERAGE_MAX * summary->coverage.all_bytes)
        return "the servers counted less traffic than the job alone had, so samples were lost or "
               "the clients' caches served it";
    if (has_series)
        return arena_printf(loader->req->arena, "the job's share of the traffic is unknown: %s",
                            plain_text(loader->req->arena, summary->coverage.reason));
    if (loader->series_failure || loader->jobstats_failure)
        return loader->series_failure ? loader->series_failure : loader->jobstats_failure;
    return "the site has no record of the servers' load from that time";
}

struct conditions conditions_load(struct request *req, const struct job *job, const char *fs,
                                  double own_opens)
{
    const struct job_summary *summary = job_summary_load(req, job, SUMMARY_BIT(SUMMARY_SERIES));
    struct conditions c = { fs, summary->window };
    struct conditions_loader loader = { req, &c };

    if (summary->no_window) {
        c.no_traffic = c.no_mds = c.no_space = c.no_fullness = c.no_map = summary->no_window;
        return c;
    }
    /* A mount point that mount_to_fsname does not name. */
    if (*fs == '/') {
        c.no_traffic = c.no_mds = c.no_space = c.no_fullness = c.no_map =
            "the site has no record of this file system's servers";
        return c;
    }
    find_usage(&loader, job, c.window);
    if (loader.usage)
        note_usage(&loader);
    load_fullness(&loader);
    c.no_map = load_map(&loader, fs, c.window);
    c.no_mds = load_mds(&loader, own_opens);
    c.no_traffic = load_traffic(&loader, summary);
    return c;
}

static double requests_while_slow(struct request *req, const struct job *job, struct conditions *c,
                                  const struct slow_target *slow)
{
    struct conditions_loader loader = { req, c };
    const struct window both = window_common(slow->during, c->window);
    if (both.start_s < both.end_s)
        find_usage(&loader, job, both);
    if (!loader.usage)
        return c->has_counted_osts && !loader.jobstats_failure ? 0 : (double)NAN;
    vec_each(const struct target_use, use, &loader.usage->targets)
        if (use->role == slow->role && use->index == slow->index)
            return (double)use->load.read_ops + (double)use->load.write_ops +
                   (double)use->load.metadata_ops;
    return 0;
}

void conditions_add_latency(struct request *req, const struct job *job, struct conditions *c)
{
    struct slow_targets slow = { 0 };
    struct error err;
    if (!conditions_are_of_servers(c))
        return;
    const int found = health_slow_targets(req, c->filesystem, c->window, &slow, &err);
    if (found < 0)
        request_do_without(req, &err);
    c->has_latency = found > 0 && slow.count <= SLOW_EPISODES;
    slow.count = found > 0 ? MIN(slow.count, SLOW_EPISODES) : 0;
    vec_each(const struct slow_target, episode, &slow) {
        struct slowed_target *target = NULL;
        vec_each(struct slowed_target, known, &c->slowed)
            if (strcmp(known->name, episode->name) == 0)
                target = known;
        if (!target) {
            target = vec_push(req->arena, &c->slowed);
            *target = (struct slowed_target){ episode->role, episode->index, episode->latency_s,
                                              episode->peer_latency_s, .name = episode->name };
        }
        target->requests += requests_while_slow(req, job, c, episode);
    }
}
