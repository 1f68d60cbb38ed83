/* The config keys of the checks, and the order in which they run. */
#include "resolvers/check/check.h"

#include "resolvers/check/runs.h"
#include "resolvers/files/snapshot_writer.h"

struct settings {
    struct names archived, ignored;
};

static const struct setting settings[] = {
    { "archived", setting_names, offsetof(struct settings, archived), NULL,
      "sources that are no longer written, so that their age is no fault: `all`, or a list of "
      "names such as `job_stats` and `hdf5 scratch`",
      SNAPSHOT_LEAVE, .changes_no_answer = true },
    { "check_ignore", setting_names, offsetof(struct settings, ignored), NULL,
      "findings of `tokiofs check` that the site accepts; [check.md](check.md) lists them",
      SNAPSHOT_LEAVE, .changes_no_answer = true },
    { 0 },
};

const struct source check_source = {
    .name = "check",
    .doc = "what `tokiofs check` need not report",
    .settings = settings,
    .settings_size = sizeof(struct settings),
};

bool audit_ignores(const struct audit *audit, const char *name)
{
    const struct settings *own = config_of(audit->req->config, &check_source);
    return names_contain(&own->ignored, name);
}

struct mount *audit_mount(struct audit *audit, const char *path)
{
    vec_each(struct mount, mount, &audit->mounts)
        if (strcmp(mount->path, path) == 0)
            return mount;
    struct mount *mount = vec_push(audit->arena, &audit->mounts);
    mount->path = arena_strdup(audit->arena, path);
    return mount;
}

const struct backend *audit_backend(const struct audit *audit, const char *name)
{
    vec_each(const struct backend, backend, &audit->backends)
        if (strcmp(backend->name, name) == 0)
            return backend;
    return NULL;
}

int64_t audit_newest_s(const struct audit *audit, const struct source *source)
{
    int64_t newest_s = MISSING;
    vec_each(const struct data_age, age, &audit->checkup->ages)
        if (age->source == source)
            newest_s = MAX(newest_s, age->newest_s);
    return newest_s;
}

void check_site(struct checkup *checkup)
{
    struct request *req = checkup->req;
    const struct config_origin *origin = &req->config->origin;
    struct audit audit = { checkup, req, req->arena };
    struct error ignored; /* it has been parsed before */
    if (origin->path)
        value_parse(req->arena, origin->text, origin->path, &audit.config, &ignored);

    /* A snapshot is old by nature, and has only a part of each source. */
    if (value_member(&audit.config, "snapshot_format"))
        return;

    audit_sample_logs(&audit);
    check_ages(&audit, &((const struct settings *)config_of(req->config, &check_source))->archived);

    struct sampled_runs runs = sampled_runs_plan(&audit);
    audit_darshan(&audit, runs.end_s);
    audit_job_stats(&audit, runs.end_s);
    const bool has_runs = sampled_runs_load(&audit, &runs);
    check_names(&audit);
    if (!check_zone(&audit, &runs) && has_runs)
        check_ids(&audit, &runs);
}
