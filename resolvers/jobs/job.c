/* One job: finding it, and what belongs to it. */
#include "resolvers/jobs/job.h"

#include "common/when.h"
#include "resolvers/catalog/runs.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/job_logs.h"
#include "resolvers/jobs/losses.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/jobs/questions.h"
#include "resolvers/jobs/snapshot.h"
#include "resolvers/request/fallback.h"

#include <inttypes.h>

static const struct window all_time = { INT64_MIN, INT64_MAX };

static bool has_date(const struct job_query *query)
{
    return query->date.end_s != all_time.end_s;
}

static bool read_qualifier(struct request *req, struct slice text, struct job_query *query)
{
    struct when when;
    struct error ignored;
    if (when_parse(text, req->now_s, &when, &ignored) == 0) {
        if (when.moves)
            request_is_live(req);
        const bool is_first = !has_date(query);
        query->date = when.window;
        return is_first;
    }
    const bool is_first = !query->system;
    query->system = slice_dup(req->arena, text);
    return is_first && text.size > 0;
}

/* 12_3@cori@2018-01-28 */
static bool read_query(struct request *req, const char *id, struct job_query *query)
{
    struct slice rest = slice_of(id), text;
    *query = (struct job_query){ .date = all_time };
    if (!slice_field(&rest, '@', &text) ||
        !jobs_parse_id(req->config, req->arena, text, &query->parts) ||
        query->parts.kind == JOB_ID_RANGE)
        return false;
    query->id = slice_dup(req->arena, query->parts.text);
    while (slice_field(&rest, '@', &text))
        if (!read_qualifier(req, text, query))
            return false;
    return true;
}

static int ask(struct request *req, const struct job_provider *provider,
               const struct job_query *query, const struct job **found, struct error *err)
{
    struct job_records records = { 0 };
    if (job_provider_find(provider, req, query, &records, err) < 0)
        return -1;
    struct job *job =
        job_assemble(req->arena, query, &records, req->config->nersc_host, req->now_s);
    if (!job || !job_is_over(job))
        request_is_live(req);
    if (!job)
        return 0;
    job->provider = provider->base.name;
    jobs_record(req, provider->base.name, true, &job->runs);
    jobs_record(req, provider->base.name, true, &job->steps);
    *found = job;
    return 1;
}

static int64_t scheduled_owner(struct request *req, const struct job *job)
{
    return job->uid == MISSING && job->user ? request_uid(req, job->user) : job->uid;
}

/* A log can claim any times and lie in any system's folder, so 41@DATE or 41@SYSTEM may come to a
 * job that spans the scheduler's job 41, and shares its traffic in Lustre's job_stats. */
static bool is_contested(struct request *req, const struct job_query *query,
                         const struct catalog_job *logged)
{
    if (!has_date(query) && !query->system)
        return false; /* every scheduler has just answered that it has no job with this id */
    struct job_query wider = { query->id, query->parts, .date = all_time };
    if (logged->start_s != MISSING)
        wider.date = (struct window){
            logged->start_s - HOUR_S,
            (logged->end_s != MISSING ? MAX(logged->end_s, logged->start_s) : req->now_s) + HOUR_S
        };

    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    for (size_t i = 0; i < providers.count; i++) {
        const struct job *other = NULL;
        struct error err;
        const int found = ask(req, providers.items[i], &wider, &other, &err);
        if (found < 0)
            request_do_without(req, &err);
        if (found < 0 || (found && scheduled_owner(req, other) != logged->uid))
            return true;
    }
    return false;
}

/* Whether the provider has a job of that number. `server` may be empty. */
static int has_job(struct request *req, const struct job_provider *provider, int64_t number,
                   struct slice server, struct window date, struct error *err)
{
    const char *id = arena_printf(req->arena, "%" PRId64, number);
    struct job_query query = { id, job_id_of(id), .date = date };
    query.parts.server = server;
    const struct job *job;
    return ask(req, provider, &query, &job, err);
}

/* A log names no server. So it is taken for 1234.pbs01 only if that is the server of a provider's
 * newest job, and no other server is known to have had a job 1234. */
static int may_be_of_server(struct request *req, const struct job_query *query, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    int is_ours = 0;
    vec_each(const struct job_provider *const, provider, &providers) {
        const int is_known =
            has_job(req, *provider, query->parts.number, slice_of(""), query->date, err);
        if (is_known != 0)
            return MIN(is_known, 0);
        struct job_refs refs = { 0 }, newest = { 0 };
        if (!is_ours && (*provider)->newest(*provider, req, &refs, err) < 0)
            return -1;
        job_refs_keep_newest(req->arena, &refs, &newest);
        if (newest.count > 0 && (is_ours = has_job(req, *provider, newest.items->number,
                                                   query->parts.server, all_time, err)) < 0)
            return -1;
    }
    return is_ours;
}

static int ask_darshan(struct request *req, const struct job_query *query, bool is_doubted,
                       const struct job **found, struct error *err)
{
    if (query->parts.kind != JOB_ID_PLAIN)
        return 0;
    struct catalog_query wanted = catalog_query_for(query->id);
    wanted.system = query->system;
    if (has_date(query))
        wanted.date = query->date;
    struct catalog_job *logged = arena_new(req->arena, struct catalog_job);
    int status = catalog_find_job(req, &wanted, logged, err);
    if (status > 0 && query->parts.server.size > 0)
        status = may_be_of_server(req, query, err);
    if (status <= 0)
        return status;

    struct job *job = arena_new(req->arena, struct job);
    const bool has_times = logged->start_s != MISSING && logged->end_s != MISSING;
    *job = (struct job){ .id = query->id,
                         .provider = "darshan",
                         .system = logged->system,
                         .name = logged->app,
                         .user = logged->user,
                         .uid = logged->uid,
                         .submit_s = MISSING,
                         .start_s = logged->start_s,
                         .end_s = logged->end_s,
                         .runtime_s = has_times ? logged->end_s - logged->start_s : MISSING,
                         .node_count = MISSING,
                         .cpu_count = MISSING,
                         .is_doubted = is_doubted || is_contested(req, query, logged) };
    names_add(req->arena, &job->raw_ids, query->id);
    job_set_logs(req, job, &logged->logs);
    *found = job;
    return 1;
}

static int progress_of(const struct job *job)
{
    return job_is_over(job) ? 2 : job->start_s != MISSING;
}

/* Replaces a job that is not over by the same job from a later provider that saw more of it. */
static void catch_up(struct request *req, struct job_providers providers, size_t first,
                     const struct job_query *query, const struct job **job)
{
    for (size_t i = first + 1; i < providers.count && !job_is_over(*job); i++) {
        if (!job_providers_are_peers(providers.items[first], providers.items[i]))
            continue;
        const struct job *other;
        struct error err;
        const int found = ask(req, providers.items[i], query, &other, &err);
        if (found < 0)
            request_do_without(req, &err);
        if (found > 0 && job_records_are_of_one_job((*job)->runs.items, other->runs.items) &&
            progress_of(other) > progress_of(*job))
            *job = other;
    }
}

/* Tries the providers in turn, and then Darshan. */
static int find_job(struct request *req, const struct job_query *query, const struct job **job,
                    struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    struct fallback fallback = { req };
    int found = 0;
    for (size_t i = 0; found <= 0 && i <= providers.count; i++) {
        found = i < providers.count ? ask(req, providers.items[i], query, job, err)
                                    : ask_darshan(req, query, fallback.has_failed, job, err);
        if (found < 0)
            fallback_failed(&fallback, err);
        if (found > 0)
            catch_up(req, providers, i, query, job);
    }
    if (fallback_finish(&fallback, found > 0, err) == 0)
        return found;
    if (err->code == ENOENT) /* a file went away under us, which says nothing of the job */
        err->code = EIO;
    return -1;
}

struct answer {
    int found;
    const struct job *job;
    const struct catalog_logs *logs; /* if it was found by them */
    struct error *failure;
};

/* What is said of a job follows from its records or else its logs, and from the user database. */
int jobs_answer_job(struct request *req, const struct lookup *lookup, void *result,
                    uint64_t *digest, struct error *err)
{
    struct answer *answer = result ? result : &(struct answer){ 0 };
    struct job_query query;
    const int found =
        read_query(req, lookup->texts[0], &query) ? find_job(req, &query, &answer->job, err) : 0;
    if (found <= 0)
        return found;
    const struct job *job = answer->job;
    answer->logs = job_known_logs(req, job);
    const int64_t facts[] = { scheduled_owner(req, job), job->is_doubted, job->start_s,
                              job->end_s };
    const char *user =
        job->user || job->uid == MISSING ? job->user : request_user_name(req, job->uid);
    *digest = hash_bytes(slice_of(job->provider), hash_bytes(SLICE_OF_OBJECT(facts), *digest));
    *digest = hash_bytes(slice_of(user), *digest);
    *digest = job_records_digest(&job->steps, job_records_digest(&job->runs, *digest));
    if (answer->logs)
        *digest = catalog_logs_digest(answer->logs->items, answer->logs->count, *digest);
    return 1;
}

int job_lookup(struct request *req, const char *id, const struct job **job, struct error *err)
{
    const char *key = arena_printf(req->arena, "job %s", id);
    struct answer *answer = *request_local(req, key);
    if (!answer) {
        const struct lookup lookup = { JOBS_ASK_JOB, .texts = { id } };
        answer = arena_new(req->arena, struct answer);
        answer->found = request_lookup(req, &jobs_source, &lookup, answer, err);
        if (answer->logs)
            job_set_logs(req, answer->job, answer->logs);
        if (answer->found < 0)
            answer->failure = arena_copy(req->arena, err, sizeof *err);
        *request_local(req, key) = answer;
    }
    if (answer->failure)
        *err = *answer->failure;
    *job = answer->job;
    return answer->found;
}

const struct job *job_find(struct request *req, const char *id, struct error *err)
{
    const struct job *job;
    if (job_lookup(req, id, &job, err) == 0)
        error_set(err, ENOENT, "no scheduler record or Darshan log tells of a job %s", id);
    return job;
}

bool job_has_finished(const struct job *job)
{
    bool has_finished_run = false, has_open_run = false;
    vec_each(const struct job_record, run, &job->runs) {
        const bool is_finished =
            run->phase == JOB_PHASE_COMPLETED || run->phase == JOB_PHASE_FAILED;
        has_finished_run |= is_finished;
        has_open_run |= !is_finished && run->phase != JOB_PHASE_REQUEUED && run->end_s == MISSING;
    }
    const bool is_only_logged = job->runs.count == 0; /* a log is written as its program ends */
    return job->end_s != MISSING || is_only_logged || (has_finished_run && !has_open_run);
}

bool job_window(struct request *req, const struct job *job, struct window *window)
{
    if (job->start_s == MISSING || (job->end_s == MISSING && job_has_finished(job)))
        return false;
    if (job->end_s == MISSING)
        request_is_live(req);
    const int64_t end_s = job->end_s != MISSING ? job->end_s : req->now_s;
    *window = (struct window){ job->start_s, MAX(end_s, job->start_s + 1) };
    return true;
}

/* Owners. */

static const struct catalog_log *first_log(struct request *req, const struct job *job)
{
    struct error err;
    const struct catalog_logs *logs = job_logs(req, job, &err);
    if (!logs)
        request_do_without(req, &err);
    return logs && logs->count > 0 ? logs->items : NULL;
}

/* An ambiguous log may not be the job's, but it is its owner's. */
static const struct catalog_log *log_of_owner(struct request *req, const struct job *job)
{
    const struct catalog_log *log = first_log(req, job);
    struct error ignored; /* that has reported it */
    const struct catalog_logs *ambiguous = log ? NULL : job_ambiguous_logs(req, job, &ignored);
    return ambiguous && ambiguous->count > 0 ? ambiguous->items : log;
}

int64_t job_owner(struct request *req, const struct job *job)
{
    const int64_t uid = scheduled_owner(req, job);
    const struct catalog_log *log = uid == MISSING ? log_of_owner(req, job) : NULL;
    return log ? log->uid : uid;
}

int64_t job_proven_owner(struct request *req, const struct job *job)
{
    const int64_t uid = scheduled_owner(req, job);
    if (uid != MISSING && !job->is_doubted)
        return uid;
    const struct catalog_log *log = log_of_owner(req, job);
    if (!log)
        return MISSING;
    const bool is_named = !job->is_doubted && job->user && slice_is(slice_of(log->user), job->user);
    return log->has_trusted_owner || is_named ? log->uid : MISSING;
}

struct job_identity job_identify(struct request *req, const struct job *job)
{
    struct job_identity identity = { job->user, job_owner(req, job), job->name };
    if (!identity.user && job->uid != MISSING)
        identity.user = request_user_name(req, job->uid);

    const struct catalog_log *log = identity.user && identity.name ? NULL : first_log(req, job);
    if (log && !identity.user)
        identity.user = log->user;
    if (log && !identity.name)
        identity.name = log->app;
    return identity;
}

/* Nodes. */

static bool knows_nodes(const struct job *job)
{
    vec_each(const struct job_record, run, &job->runs)
        if (!run->nodes)
            return false;
    return job->runs.count > 0;
}

/* The same job, as another provider has it. */
static int find_same_job(struct request *req, const struct job_provider *provider,
                         const struct job *job, const struct job **other, struct error *err)
{
    struct job_query query = { job->id, job_id_of(job->id), .date = all_time };
    job_window(req, job, &query.date);
    const int found = ask(req, provider, &query, other, err);
    if (found <= 0)
        return found;
    return runs_systems_agree((*other)->system, job->system);
}

int job_nodes(struct request *req, const struct job *job, struct names *nodes, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_NODES);
    struct fallback fallback = { req };
    for (size_t i = 0; i < providers.count; i++) {
        const struct job_provider *provider = providers.items[i];
        const struct job *with_nodes = job;
        int found = provider->has_nodes;
        if (found && strcmp(provider->base.name, job->provider) != 0)
            found = find_same_job(req, provider, job, &with_nodes, err);
        if (found < 0)
            fallback_failed(&fallback, err);
        if (found <= 0 || !knows_nodes(with_nodes))
            continue;
        fallback_finish(&fallback, true, err);
        return nodes && job_own_nodes(req->arena, with_nodes, nodes, err) < 0 ? -1 : 1;
    }
    return fallback_finish(&fallback, false, err);
}
