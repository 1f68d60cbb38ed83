#include "resolvers/check/runs.h"

#include "resolvers/jobs/dump_index.h"
#include "resolvers/jobs/stream.h"

/* Sampled ids from longer before the end of the records are not compared. */
#define MAX_SPAN_S (INT64_C(17) * DAY_S)

struct numbered_run {
    int64_t number;
    size_t position;
};

/* The jobs database has neither nodes nor states, so it must not hide that the scheduler's own
 * records lack a job. */
struct sampled_runs sampled_runs_plan(struct audit *audit)
{
    const struct job_providers all = job_providers(audit->req, JOB_ASK_FACTS);
    struct sampled_runs runs = { .end_s = MISSING };
    vec_each(const struct job_provider *const, provider, &all)
        if (!(*provider)->yields_to_lists)
            *vec_push(audit->arena, &runs.providers) = *provider;
    if (runs.providers.count == 0)
        runs.providers = all;

    vec_each(const struct job_provider *const, provider, &runs.providers) {
        int64_t newest_s = audit->req->now_s;
        if ((*provider)->dumps)
            newest_s = audit_newest_s(audit, (*provider)->dumps->source);
        vec_each(const struct data_age, age, &audit->checkup->ages)
            if ((*provider)->yields_to_lists && age->source->providers &&
                age->source->providers[0] == &(*provider)->base)
                newest_s = age->newest_s;
        runs.end_s = MAX(runs.end_s, newest_s);
    }
    if (runs.end_s == MISSING)
        runs = (struct sampled_runs){ .end_s = INT64_MAX };
    return runs;
}

static void widen(struct window *window, int64_t at_s, int64_t records_end_s)
{
    if (at_s >= records_end_s - MAX_SPAN_S && at_s <= records_end_s + ZONES_APART_S)
        *window = (struct window){ MIN(window->start_s, at_s - ZONES_APART_S),
                                   MAX(window->end_s, at_s + ZONES_APART_S) };
}

static void add_number(struct audit *audit, struct sampled_runs *runs, int64_t number)
{
    *vec_push(audit->arena, &runs->numbered) = (struct numbered_run){ number, runs->all.count };
}

static void add_run(struct audit *audit, struct sampled_runs *runs, const struct job_record *run)
{
    if (run->start_s == MISSING)
        return;
    const struct job_id id = job_id_of(run->id), raw = job_id_of(run->raw_id);
    add_number(audit, runs, id.number);
    if (raw.number != id.number)
        add_number(audit, runs, raw.number);
    *vec_push(audit->arena, &runs->all) = (struct sampled_run){
        { run->start_s, run->end_s == MISSING ? audit->req->now_s + ZONES_APART_S : run->end_s },
        run->uid == MISSING && run->user ? request_uid(audit->req, run->user) : run->uid,
        arena_strdup(audit->arena, run->user),
        run->logged_as == JOB_LOGGED_AS_RAW_ID && raw.kind == JOB_ID_TASK,
        run->logged_as == JOB_LOGGED_AS_TEXT,
    };
    if (run->end_s != MISSING)
        runs->ends = (struct window){ MIN(runs->ends.start_s, run->end_s),
                                      MAX(runs->ends.end_s, run->end_s) };
}

/* Darshan keeps only the low 32 bits. */
static int by_low_bits(const void *left, const void *right)
{
    return COMPARE((uint32_t)((const struct numbered_run *)left)->number,
                   (uint32_t)((const struct numbered_run *)right)->number);
}

static bool has_failure(const struct checkup *checkup)
{
    vec_each(const struct source_finding, finding, &checkup->findings)
        if (finding->state == SOURCE_FAILED)
            return true;
    return false;
}

bool sampled_runs_load(struct audit *audit, struct sampled_runs *runs)
{
    if (runs->providers.count == 0)
        return false;
    struct job_selection selection = { { INT64_MAX, INT64_MIN } };
    const int64_t end_s =
        MIN(runs->end_s, MAX(audit_newest_s(audit, &darshan_source),
                             audit->ids.count ? audit->ids.items->seen.end_s : 0));
    vec_each(const struct catalog_log, log, &audit->logs)
        widen(&selection.window, log->filed_s, end_s);
    vec_each(const struct lustre_id, id, &audit->ids) {
        widen(&selection.window, id->seen.start_s, end_s);
        widen(&selection.window, id->seen.end_s, end_s);
    }
    selection.window.end_s = MIN(selection.window.end_s, audit->req->now_s + ZONES_APART_S);
    if (selection.window.start_s >= selection.window.end_s)
        return false;

    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    struct error err;
    runs->ends = (struct window){ INT64_MAX, INT64_MIN };
    int more = job_stream_open_among(&stream, audit->req, runs->providers, &selection, &err);
    while (more >= 0 && (more = job_stream_next(&stream, &err)) > 0)
        vec_each(const struct job_record, run, &stream.runs)
            add_run(audit, runs, run);
    for (size_t i = 0; more == 0 && i < runs->providers.count; i++)
        if (stream.has_failed[i]) /* its jobs would seem to be unknown */
            runs->all.count = runs->numbered.count = 0;
    if (more < 0) {
        runs->all.count = runs->numbered.count = 0;
        audit->checkup->source = &check_source;
        if (!has_failure(audit->checkup))
            checkup_report(audit->checkup, NULL, SOURCE_WARNING,
                           "the jobs' ids and times were not compared: %s", err.text);
    }
    runs->ends.start_s = MAX(runs->ends.start_s, selection.window.start_s);
    vec_sort(&runs->numbered, by_low_bits);
    return runs->all.count > 0;
}

const char *sampled_runs_origin(struct audit *audit, const struct sampled_runs *runs)
{
    struct names names = { 0 };
    vec_each(const struct job_provider *const, provider, &runs->providers)
        names_add(audit->arena, &names, (*provider)->base.name);
    return audit_list(audit, &names);
}

bool sampled_run_is_of_owner(const struct sampled_run *run, const struct catalog_log *log)
{
    return (run->uid != MISSING && run->uid == log->uid) ||
           (run->user && log->user && strcmp(run->user, log->user) == 0);
}

/* At a copied site a log may have only a uid, and the records only a name. */
static bool may_be_of_owner(const struct sampled_run *run, const struct catalog_log *log)
{
    return run->uid == MISSING || log->uid == MISSING || sampled_run_is_of_owner(run, log);
}

bool sampled_runs_find(const struct sampled_runs *runs, int64_t number,
                       const struct catalog_log *log, struct sampled_run *job)
{
    const struct numbered_run wanted = { number }, *items = runs->numbered.items;
    size_t low = vec_lower_bound(&runs->numbered, &wanted, by_low_bits);
    bool is_found = false;
    for (; low < runs->numbered.count && by_low_bits(&items[low], &wanted) == 0; low++) {
        const struct sampled_run *run = &runs->all.items[items[low].position];
        if (log ? !may_be_of_owner(run, log) : items[low].number != number)
            continue;
        if (!is_found)
            *job = *run;
        job->time = (struct window){ MIN(job->time.start_s, run->time.start_s),
                                     MAX(job->time.end_s, run->time.end_s) };
        is_found = true;
    }
    return is_found;
}
