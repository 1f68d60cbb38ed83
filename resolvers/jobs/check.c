#include "resolvers/jobs/check.h"

#include "resolvers/jobs/command_provider.h"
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

void jobs_check_provider(struct checkup *checkup, const struct job_provider *provider)
{
    const struct config *config = checkup->req->config;
    if (!provider->is_configured(provider, config))
        return;
    if (provider->dumps)
        checkup_newest_files(checkup, dump_templates(provider->dumps, config), report_dump,
                             provider->dumps);
    else
        command_check(checkup, (const struct command_provider *)provider);
}

void jobs_check_source(struct checkup *checkup)
{
    for (const struct provider *const *base = checkup->source->providers; *base; base++)
        jobs_check_provider(checkup, (const struct job_provider *)*base);
}
