#include "resolvers/jobs/check.h"

#include "resolvers/jobs/dump_provider.h"

static int report_dump(struct checkup *checkup, const struct template_query *query,
                       const struct dated_file *newest, const void *format, struct error *err)
{
    const char *found;
    if (!newest)
        return checkup_no_file(checkup, query);
    if (dump_probe(checkup->req, format, newest->path, &found, err) < 0)
        return -1;
    checkup_report(checkup, query->key, SOURCE_OK, "%s: %s", newest->path, found);
    return 0;
}

static void check_last_hour(struct checkup *checkup, const struct job_provider *provider)
{
    struct request *req = checkup->req;
    const struct window hour = { req->now_s - HOUR_S, req->now_s + MINUTE_S };
    struct job_records runs = { 0 };
    struct error err;
    if (job_provider_runs(req, provider, NULL, hour, &runs, &err) < 0)
        checkup_report(checkup, NULL, SOURCE_FAILED, "%s", err.text);
    else
        checkup_report(checkup, NULL, SOURCE_OK, "%zu job%s in the last hour", runs.count,
                       runs.count == 1 ? "" : "s");
}

void jobs_check_source(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    for (const struct provider *const *base = checkup->source->providers; *base; base++) {
        const struct job_provider *provider = (const struct job_provider *)*base;
        if ((*base)->kind != PROVIDES_JOBS || !provider->is_configured(provider, config))
            continue;
        if (provider->dumps)
            checkup_newest_files(checkup, dump_templates(provider->dumps, config), report_dump,
                                 provider->dumps);
        else
            check_last_hour(checkup, provider);
    }
}
