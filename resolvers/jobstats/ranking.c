/* Who loaded a file system in a window. */
#include "resolvers/jobstats/growth.h"
#include "resolvers/jobstats/owners.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/jobstats/target_loads.h"

#include <inttypes.h>
#include <math.h>

/* An entry in the making. One job often has several of Lustre's ids: one for each node, say. */
struct tally {
    struct jobstats_entry entry;
    int64_t uid;       /* from those ids */
    uint32_t number;   /* in `targets` */
    struct job_id job; /* as in struct id_owner */
};

struct ranker {
    struct request *req;
    const struct ranking_query *query;
    const struct jobid_name *pattern; /* of Lustre's ids */
    struct jobstats_ranking *ranking;
    int64_t first_s; /* of the first delta */

    struct arena scratch;
    struct map wanted_targets;
    struct map by_id, by_job; /* positions in `tallies` */
    VEC(struct tally) tallies;
    struct target_loads targets;
};

static void ranker_free(struct ranker *ranker)
{
    arena_free(&ranker->scratch);
    target_loads_free(&ranker->targets);
}

/* What the ids of one job have in common. Where the site's pattern does not say that a word is a
 * job's id, its ids stay apart until the scheduler has said so. */
static struct slice key_of(struct ranker *ranker, const struct id_owner *owner)
{
    if (owner->job.server.size > 0)
        return slice_of(arena_printf(&ranker->scratch, "%s.%.*s", owner->job.text.data,
                                     SLICE_ARG(owner->job.server)));
    return owner->job.number != MISSING && jobid_name_has_job(ranker->pattern)
               ? owner->job.text
               : slice_of(owner->jobid);
}

static struct tally *tally_for(struct ranker *ranker, const char *id)
{
    size_t i = map_find(&ranker->by_id, slice_of(id));
    if (i != MAP_ABSENT)
        return &ranker->tallies.items[i];

    struct arena *arena = ranker->req->arena;
    id = arena_strdup(arena, id);
    const struct id_owner owner = owner_of_id(ranker->req->config, arena, ranker->pattern, id);
    const size_t count = ranker->tallies.count;
    i = map_intern(&ranker->scratch, &ranker->by_job, key_of(ranker, &owner), count);
    map_intern(&ranker->scratch, &ranker->by_id, slice_of(id), i);
    if (i == count)
        *vec_push(&ranker->scratch, &ranker->tallies) = (struct tally){
            { owner.jobid, owner.is_job, .program = owner.command, .node_count = MISSING,
              .first_seen_s = INT64_MAX, .active_since_s = MISSING },
            MISSING,
            (uint32_t)i,
            owner.job,
        };
    struct tally *tally = &ranker->tallies.items[i];
    tally->uid = tally->uid == MISSING ? owner.uid : tally->uid;
    names_add(arena, &tally->entry.lustre_ids, id);
    return tally;
}

static void add_seen(struct jobstats_entry *entry, int64_t since_s, int64_t first_s, int64_t last_s)
{
    entry->first_seen_s = MIN(entry->first_seen_s, first_s);
    entry->last_seen_s = MAX(entry->last_seen_s, last_s);
    if (entry->active_since_s == MISSING || (since_s != MISSING && since_s < entry->active_since_s))
        entry->active_since_s = since_s;
}

static void add_delta(void *context, const struct target_delta *delta)
{
    struct ranker *ranker = context;
    const struct ranking_query *query = ranker->query;
    struct jobstats_ranking *ranking = ranker->ranking;
    const uint32_t target = delta_target_number(delta);
    if (query->targets &&
        map_find(&ranker->wanted_targets, slice_of(delta_target(delta).name)) == MAP_ABSENT)
        return;

    ranking->roles |= 1U << delta->role;
    job_load_add(&ranking->total, &delta->total);
    ranker->first_s = MIN(ranker->first_s, delta->at_s);
    ranking->sampled.end_s = MAX(ranking->sampled.end_s, delta->at_s);
    if (delta->since_s <= query->window.start_s)
        ranking->sampled.start_s = MAX(ranking->sampled.start_s, delta->since_s);

    vec_each(const struct job_delta, job, &delta->jobs) {
        struct tally *tally = tally_for(ranker, job->id);
        job_load_add(&tally->entry.load, &job->load);
        add_seen(&tally->entry, delta->since_s, delta->at_s, delta->at_s);
        if (query->skips_targets)
            continue;
        struct target_load load = { tally->number, target };
        for (enum load_measure i = 0; i < LOAD_MEASURES; i++)
            load.amounts[i] = job_load_measure(&job->load, i);
        target_loads_add(&ranker->targets, &load, delta->at_s);
    }
}

static int by_bytes(const void *left, const void *right)
{
    const struct jobstats_entry *a = left, *b = right;
    const int order = job_load_compare(&a->load, &b->load);
    return order ? order : strcmp(a->jobid, b->jobid);
}

/* This serves tallies too, which start with their entry. */
static int by_load(const void *left, const void *right)
{
    const struct jobstats_entry *a = left, *b = right;
    const int order = COMPARE(fmax(b->shares.load_pct, 0), fmax(a->shares.load_pct, 0));
    return order ? order : by_bytes(a, b);
}

/* Moves the tallies that the query wants to the front, and returns how many they are. */
static size_t choose_tallies(struct ranker *ranker)
{
    const size_t most = ranker->query->most;
    if (most == 0 || ranker->tallies.count <= most)
        return ranker->tallies.count;
    vec_each(struct tally, tally, &ranker->tallies)
        tally->entry.shares = job_load_shares(&tally->entry.load, &ranker->ranking->total);
    vec_sort(&ranker->tallies, by_load);
    return most;
}

static const char *user_of(struct request *req, int64_t uid)
{
    const char *name = request_user_name(req, uid);
    return name || uid == MISSING ? name : arena_printf(req->arena, "%" PRId64, uid);
}

static void take_owner(struct tally *tally, const struct job_owner *owner)
{
    tally->entry.jobid = owner->id;
    tally->entry.is_job = true;
    tally->entry.user = owner->user;
    tally->entry.account = owner->account;
    tally->entry.program = owner->name;
    tally->entry.node_count = owner->node_count;
    tally->uid = owner->uid == MISSING ? tally->uid : owner->uid;
}

/* Returns false if the scheduler could not be asked. */
static bool name_owners(struct ranker *ranker, size_t count)
{
    struct request *req = ranker->req;
    struct tally *const first = ranker->tallies.items;
    struct job_owners owners = { 0 };
    for (size_t i = 0; i < count; i++) {
        const struct tally *tally = &first[i];
        const struct jobstats_entry *entry = &tally->entry;
        if (tally->job.number != MISSING)
            *vec_push(&ranker->scratch, &owners) = (struct job_owner){
                tally->job, tally->uid, { entry->active_since_s, entry->last_seen_s }
            };
    }

    struct error err;
    const bool has_failed = job_owners_find(req, ranker->query->window, &owners, &err) < 0;
    if (has_failed)
        request_do_without(req, &err);
    for (size_t i = 0, next = 0; i < count; i++) {
        const struct job_owner *owner =
            first[i].job.number != MISSING && !has_failed ? &owners.items[next++] : NULL;
        if (owner && owner->id)
            take_owner(&first[i], owner);
        else if (owner && owner->is_other_server)
            first[i].entry.jobid = arena_printf(req->arena, "%s.%.*s", owner->job.text.data,
                                                SLICE_ARG(owner->job.server));
        if (!first[i].entry.user)
            first[i].entry.user = user_of(req, first[i].uid);
    }
    return !has_failed;
}

/* A task may have been seen both as 15 and as 12_3, which only the scheduler can tell. Returns how
 * many tallies are left of the first `count`. */
static size_t merge_tallies(struct ranker *ranker, size_t count)
{
    struct tally *const first = ranker->tallies.items;
    uint32_t *into = arena_array(&ranker->scratch, uint32_t, ranker->tallies.count);
    vec_each(const struct tally, tally, &ranker->tallies)
        into[tally->number] = tally->number;

    struct map positions = { 0 };
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct jobstats_entry *part = &first[i].entry;
        const size_t at = map_intern(&ranker->scratch, &positions, slice_of(part->jobid), kept);
        if (at == kept) {
            first[kept++] = first[i];
            continue;
        }
        struct jobstats_entry *whole = &first[at].entry;
        into[first[i].number] = first[at].number;
        whole->user = whole->user ? whole->user : part->user;
        job_load_add(&whole->load, &part->load);
        add_seen(whole, part->active_since_s, part->first_seen_s, part->last_seen_s);
        vec_each(const char *const, id, &part->lustre_ids)
            names_add(ranker->req->arena, &whole->lustre_ids, *id);
    }
    if (kept < count)
        target_loads_merge(&ranker->targets, into);
    return kept;
}

static void add_entry(struct ranker *ranker, const struct tally *tally)
{
    struct arena *arena = ranker->req->arena;
    struct jobstats_ranking *ranking = ranker->ranking;
    struct jobstats_entry *entry = vec_push(arena, &ranking->entries);
    *entry = tally->entry;
    names_sort_unique(&entry->lustre_ids);
    job_load_mark_unsampled(&entry->load, ranking->roles);
    entry->shares = job_load_shares(&entry->load, &ranking->total);
    if (ranker->query->skips_targets)
        return;
    const uint32_t target =
        target_loads_busiest(&ranker->targets, tally->number, entry->shares.largest);
    entry->busiest_target = arena_strdup(arena, target_of_number(target).name);
}

int jobstats_rank_some(struct request *req, const struct ranking_query *query,
                       struct jobstats_ranking *ranking, struct error *err)
{
    struct jobstats_ranking made = { .sampled = { MISSING, MISSING } };
    CLEANUP(ranker_free)
    struct ranker ranker = { req, query, jobstats_jobid_name(req->config, query->fs), &made,
                             INT64_MAX };
    struct gap_finder gaps = gap_finder_start(req->arena, query->window, 0, req->now_s);
    for (size_t i = 0; query->targets && i < query->targets->count; i++)
        map_add(&ranker.scratch, &ranker.wanted_targets, slice_of(query->targets->items[i]));
    gaps.only = query->targets ? &ranker.wanted_targets : NULL;
    const int found = deltas_each(
        &(struct delta_query){ req, query->fs, query->window, 0, add_delta, &ranker, &gaps }, err);
    if (found <= 0 || !made.roles)
        return MIN(found, 0);

    struct names notes = { 0 };
    size_t count = choose_tallies(&ranker);
    made.left_out = ranker.tallies.count - count;
    if (!name_owners(&ranker, count))
        names_add(req->arena, &notes,
                  "the scheduler's records could not be read, so users and tasks are not named");
    count = merge_tallies(&ranker, count);
    target_loads_finish(&ranker.targets);
    job_load_mark_unsampled(&made.total, made.roles);
    for (size_t i = 0; i < count; i++)
        add_entry(&ranker, &ranker.tallies.items[i]);
    vec_sort(&made.entries, by_bytes);

    if (made.sampled.start_s == MISSING)
        made.sampled.start_s = ranker.first_s;
    made.notes = deltas_notes(&gaps, made.total.unsized_ops, notes);
    made.has_rough_targets = ranker.targets.is_rough;
    *ranking = made;
    return 1;
}

int jobstats_rank(struct request *req, const char *fs, struct window window,
                  struct jobstats_ranking *ranking, struct error *err)
{
    return jobstats_rank_some(req, &(struct ranking_query){ fs, window }, ranking, err);
}

int jobstats_rank_targets(struct request *req, const char *fs, struct window window,
                          const struct names *targets, struct jobstats_ranking *ranking,
                          struct error *err)
{
    return jobstats_rank_some(req, &(struct ranking_query){ fs, window, targets }, ranking, err);
}

void jobstats_sort_by_load(struct jobstats_ranking *ranking)
{
    vec_sort(&ranking->entries, by_load);
}
