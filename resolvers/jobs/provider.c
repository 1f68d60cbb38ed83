#include "resolvers/jobs/provider.h"

#include "resolvers/jobs/questions.h"
#include "resolvers/jobs/saved.h"

#include "resolvers/files/check.h"

struct lists {
    struct names facts, nodes;
};

static int read_order(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_providers(reader, value, PROVIDES_JOBS, to);
}

static bool is_listed(const struct lists *lists, const struct provider *provider)
{
    return names_contain(&lists->facts, provider->name) ||
           names_contain(&lists->nodes, provider->name);
}

/* A provider that either list names is asked only where it is named. One that neither names comes
 * after those that are named, so it changes none of their answers. */
struct job_providers job_providers(struct request *req, enum job_question question)
{
    void **known =
        request_local(req, question == JOB_ASK_NODES ? "node providers" : "job providers");
    if (*known)
        return *(struct job_providers *)*known;

    const struct lists *lists = config_of(req->config, &jobs_source);
    const struct names *list =
        question == JOB_ASK_NODES && lists->nodes.count > 0 ? &lists->nodes : &lists->facts;
    struct providers order = providers_in_order(req->arena, PROVIDES_JOBS, list);
    const struct providers usual = providers_in_order(req->arena, PROVIDES_JOBS, NULL);
    vec_each(const struct provider *const, base, &usual)
        if (list->count == 0 ||
            (!is_listed(lists, *base) && !((const struct job_provider *)*base)->yields_to_lists))
            *vec_push(req->arena, &order) = *base;

    struct job_providers *providers = arena_new(req->arena, struct job_providers);
    vec_each(const struct provider *const, base, &order) {
        const struct job_provider *provider =
            job_provider_or_saved(req->config, (const struct job_provider *)*base);
        if (provider->is_configured(provider, req->config))
            *vec_push(req->arena, providers) = provider;
    }
    *known = providers;
    return *providers;
}

static bool is_configured(const struct config *config, const struct job_provider *provider)
{
    provider = job_provider_or_saved(config, provider);
    return provider->is_configured(provider, config);
}

bool jobs_parse_id(const struct config *config, struct arena *arena, struct slice text,
                   struct job_id *id)
{
    if (job_id_parse(text, id))
        return true;
    for (size_t i = 0; sources[i]; i++) {
        for (const struct provider *const *base = sources[i]->providers; base && *base; base++) {
            if ((*base)->kind != PROVIDES_JOBS)
                continue;
            const struct job_provider *provider = (const struct job_provider *)*base;
            if (provider->parse_id && (!config || is_configured(config, provider)) &&
                provider->parse_id(arena, text, id))
                return true;
        }
    }
    return false;
}

bool job_provider_is_used(struct request *req, const struct job_provider *provider)
{
    for (enum job_question question = JOB_ASK_FACTS; question <= JOB_ASK_NODES; question++) {
        const struct job_providers providers = job_providers(req, question);
        vec_each(const struct job_provider *const, used, &providers)
            if (strcmp((*used)->base.name, provider->base.name) == 0)
                return true;
    }
    return false;
}

bool job_records_are_of_one_job(const struct job_record *a, const struct job_record *b)
{
    const struct job_id id = { .server = slice_of(b->server ? a->server : NULL) };
    return job_id_fits_server(&id, b->server) &&
           (!a->user || !b->user || strcmp(a->user, b->user) == 0) &&
           (a->submit_s == MISSING || b->submit_s == MISSING ||
            llabs(a->submit_s - b->submit_s) <= DAY_S); /* a subjob may be made as it starts */
}

void job_numbers_sort_unique(struct job_numbers *numbers)
{
    vec_sort(numbers, compare_int64);
    vec_unique(numbers, compare_int64);
}

int jobs_fail_too_many(struct error *err)
{
    return fail(err, EFBIG, "more than %d jobs ran in that time; ask for less", JOBS_MAX_RUNS);
}

/* Each provider checks itself. This reports where the lists and the other keys disagree. */
static void check(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    const struct lists *lists = config_of(config, &jobs_source);
    const struct providers all = providers_of_kind(checkup->req->arena, PROVIDES_JOBS);
    vec_each(const struct provider *const, base, &all) {
        const struct job_provider *provider = (const struct job_provider *)*base;
        const char *name = provider->base.name;
        const bool is_set_up = is_configured(config, provider);
        if (!is_set_up && is_listed(lists, *base))
            checkup_report(checkup, name, SOURCE_WARNING,
                           "a provider list names it, but it is not configured and is passed over");
        else if (is_set_up && !provider->base.is_opt_in &&
                 !job_provider_is_used(checkup->req, provider))
            checkup_report(checkup, name, SOURCE_WARNING,
                           "it is configured but not used: add it to jobinfo_jobid_providers");
    }
}

static const struct setting settings[] = {
    { "jobinfo_jobid_providers", read_order, offsetof(struct lists, facts), NULL,
      "the providers that are asked about jobs first, in order. Saved records and commands that "
      "are configured but in neither list come next, and Darshan's headers last",
      SNAPSHOT_CARRY_PROVIDERS },
    { "jobinfo_jobnodes_providers", read_order, offsetof(struct lists, nodes), NULL,
      "who is asked for a job's nodes; by default the same", SNAPSHOT_CARRY_PROVIDERS },
    { 0 },
};

static lookup_fn *const lookups[JOBS_QUESTIONS] = {
    [JOBS_ASK_JOB] = jobs_answer_job,
    [JOBS_ASK_OVERLAPPING] = jobs_answer_overlapping,
    [JOBS_ASK_MATCHING] = jobs_answer_matching,
    [JOBS_ASK_CONCURRENT] = jobs_answer_concurrent,
};

const struct source jobs_source = {
    .name = "jobs",
    .doc = "the order in which schedulers are asked",
    .settings = settings,
    .settings_size = sizeof(struct lists),
    .lookups = lookups,
    .lookup_count = COUNT_OF(lookups),
    .check = check,
};
