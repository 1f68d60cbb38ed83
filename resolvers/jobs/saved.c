#include "resolvers/jobs/saved.h"

#include "resolvers/jobs/check.h"
#include "resolvers/jobs/dump_provider.h"
#include "resolvers/jobs/losses.h"
#include "resolvers/jobs/record_text.h"
#include "resolvers/jobs/snapshot.h"

#define KEY "saved_job_records"
#define MOST_PROVIDERS 16

extern const struct source saved_jobs_source;

struct settings {
    size_t count;
    const struct job_provider *providers[MOST_PROVIDERS];
    struct templates files[MOST_PROVIDERS];
    struct job_losses losses;
};

const struct job_losses *job_saved_losses(const struct config *config)
{
    return &((const struct settings *)config_of(config, &saved_jobs_source))->losses;
}

const struct job_provider *job_provider_or_saved(const struct config *config,
                                                 const struct job_provider *provider)
{
    const struct settings *settings = config_of(config, &saved_jobs_source);
    for (size_t i = 0; i < settings->count; i++)
        if (strcmp(settings->providers[i]->base.name, provider->base.name) == 0)
            return settings->providers[i];
    return provider;
}

static const struct job_provider *provider_named(struct arena *arena, const char *name)
{
    const struct providers all = providers_of_kind(arena, PROVIDES_JOBS);
    vec_each(const struct provider *const, base, &all)
        if (strcmp((*base)->name, name) == 0)
            return (const struct job_provider *)*base;
    return NULL;
}

static const struct job_provider *stand_in(struct arena *arena, const struct job_provider *original,
                                           size_t position)
{
    struct dump_format *format = arena_new(arena, struct dump_format);
    format->source = &saved_jobs_source;
    format->templates_offset =
        offsetof(struct settings, files) + position * sizeof(struct templates);
    format->read = job_text_read;
    const struct job_provider provider = {
        .base = { PROVIDES_JOBS, original->base.name, original->base.rank },
        .logged_as = original->logged_as,
        .parse_id = original->parse_id,
        DUMP_PROVIDER(format),
    };
    return arena_copy(arena, &provider, sizeof provider);
}

static int read_files(struct setting_reader *reader, const struct value *value, void *to)
{
    struct settings *settings = to;
    if (setting_expect(reader, value, VALUE_OBJECT, "a file for each provider of jobs") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        const struct job_provider *original = provider_named(reader->arena, member->key);
        const size_t at = settings->count;
        if (!original || at == MOST_PROVIDERS)
            return setting_fail(reader, member,
                                "this release has no provider of jobs called '%s'; use a later one",
                                member->key);
        if (setting_member(reader, member, setting_templates, &settings->files[at]) < 0)
            return -1;
        settings->providers[settings->count++] = stand_in(reader->arena, original, at);
    }
    return 0;
}

static void check(struct checkup *checkup)
{
    const struct settings *settings = config_of(checkup->req->config, &saved_jobs_source);
    for (size_t i = 0; i < settings->count; i++)
        jobs_check_provider(checkup, settings->providers[i]);
}

static int save_provider(struct snapshot *snapshot, const struct job_provider *provider,
                         struct error *err)
{
    const char *file = snapshot_text(snapshot, "jobs-%s.txt", provider->base.name);
    struct job_records records;
    if (!jobs_to_save(snapshot, provider, file, &records))
        return 0;
    struct out text = out_to_memory(snapshot->req->arena);
    job_text_write(&text, &records);
    snapshot_set(snapshot, snapshot_member(snapshot, &snapshot->config, KEY, VALUE_OBJECT),
                 provider->base.name, file);
    return snapshot_put(snapshot, file, out_contents(&text), err);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    job_losses_save(snapshot);
    for (size_t i = 0; sources[i]; i++)
        for (const struct provider *const *base = sources[i]->providers; base && *base; base++)
            if ((*base)->kind == PROVIDES_JOBS && !(*base)->saved_as && !sources[i]->save &&
                save_provider(snapshot, (const struct job_provider *)*base, err) < 0)
                return -1;
    return 0;
}

static const struct setting settings[] = {
    { KEY, read_files, 0, NULL,
      "job records as `tokiofs snapshot` wrote them: a file for each provider", SNAPSHOT_LEAVE },
    { JOB_LOSSES_KEY, setting_job_losses, offsetof(struct settings, losses), NULL,
      "the jobs and times for which the site's records were incomplete, by provider",
      SNAPSHOT_LEAVE },
    { 0 },
};

const struct source saved_jobs_source = {
    .name = "saved_jobs",
    .doc = "a snapshot's job records",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = check,
    .save = save,
};
