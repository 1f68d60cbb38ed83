#include "resolvers/jobs/provider.h"

extern const struct source jobs_source;

struct lists {
    struct names facts, nodes;
};

static const struct job_provider *const all[JOB_PROVIDERS] = { &sacct_files_provider,
                                                               &slurm_provider, &jobsdb_provider };

static int setting_providers(struct setting_reader *reader, const struct value *value, void *to)
{
    const char *choices[JOB_PROVIDERS + 1] = { 0 };
    for (size_t i = 0; i < JOB_PROVIDERS; i++)
        choices[i] = all[i]->name;
    return setting_choices(reader, value, choices, to);
}

static bool has(const struct job_providers *providers, const struct job_provider *provider)
{
    for (size_t i = 0; i < providers->count; i++)
        if (providers->items[i] == provider)
            return true;
    return false;
}

static void add(struct job_providers *providers, const struct job_provider *provider,
                const struct config *config)
{
    if (provider->is_configured(config) && !has(providers, provider))
        providers->items[providers->count++] = provider;
}

struct job_providers job_providers(const struct config *config, enum job_question question)
{
    const struct lists *lists = config_of(config, &jobs_source);
    const struct names *list =
        question == JOB_ASK_NODES && lists->nodes.count > 0 ? &lists->nodes : &lists->facts;

    struct job_providers providers = { 0 };
    for (size_t i = 0; i < JOB_PROVIDERS; i++)
        if (list->count == 0 && !all[i]->is_opt_in)
            add(&providers, all[i], config);
    vec_each(const char *const, name, list)
        for (size_t i = 0; i < JOB_PROVIDERS; i++)
            if (strcmp(*name, all[i]->name) == 0)
                add(&providers, all[i], config);
    return providers;
}

bool job_provider_is_used(const struct config *config, const struct job_provider *provider)
{
    const struct job_providers facts = job_providers(config, JOB_ASK_FACTS);
    const struct job_providers nodes = job_providers(config, JOB_ASK_NODES);
    return has(&facts, provider) || has(&nodes, provider);
}

int jobs_fail_too_many(struct error *err)
{
    return fail(err, EFBIG, "more than %d jobs ran in that time; ask for less", JOBS_MAX_RUNS);
}

int job_count_runs(void *count, const struct job_record *record, UNUSED struct error *err)
{
    *(size_t *)count += !record->step;
    return 0;
}

/* Each provider checks itself. This reports where the lists and the other keys disagree. */
static void check(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    const struct lists *lists = config_of(config, &jobs_source);
    for (size_t i = 0; i < JOB_PROVIDERS; i++) {
        const char *name = all[i]->name;
        const bool is_configured = all[i]->is_configured(config);
        if (!is_configured &&
            (names_contain(&lists->facts, name) || names_contain(&lists->nodes, name)))
            checkup_report(checkup, name, SOURCE_WARNING,
                           "a provider list names it, but it is not configured and is passed over");
        else if (is_configured && !all[i]->is_opt_in && !job_provider_is_used(config, all[i]))
            checkup_report(checkup, name, SOURCE_WARNING,
                           "it is configured but not used: add it to jobinfo_jobid_providers");
    }
}

static const struct setting settings[] = {
    { "jobinfo_jobid_providers", setting_providers, offsetof(struct lists, facts), NULL,
      "who is asked about jobs, in order: sacct_files, slurm, nersc_jobsdb; by default the first "
      "and the last, if configured. Darshan's headers always come after" },
    { "jobinfo_jobnodes_providers", setting_providers, offsetof(struct lists, nodes), NULL,
      "who is asked for a job's nodes; by default the same" },
    { 0 },
};

const struct source jobs_source = {
    "jobs",         "the order in which schedulers are asked", settings, sizeof(struct lists),
    .check = check,
};
