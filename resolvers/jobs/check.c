#include "resolvers/jobs/check.h"

#include "resolvers/jobs/command_provider.h"
#include "resolvers/jobs/dump_provider.h"

struct job_tally {
    struct arena *arena;
    bool has_events; /* several records may tell of one run */
    struct map ids;
    size_t runs;
    int64_t newest_s;
};

/* The end of a run that is still going is only a limit. */
static int count_job(void *context, const struct job_record *record, UNUSED struct error *err)
{
    struct job_tally *tally = context;
    tally->runs += tally->has_events ? map_add(tally->arena, &tally->ids, slice_of(record->id))
                                     : !record->step;
    tally->newest_s = MAX(tally->newest_s, record->submit_s);
    if (record->phase != JOB_PHASE_PENDING)
        tally->newest_s = MAX(tally->newest_s, record->start_s);
    if (job_record_is_over(record) && record->phase != JOB_PHASE_RUNNING)
        tally->newest_s = MAX(tally->newest_s, record->end_s);
    return 0;
}

static int report_dump(struct checkup *checkup, const struct template_query *query,
                       const struct dated_file *newest, const void *context, struct error *err)
{
    if (!newest)
        return checkup_no_file(checkup, query);
    const struct dump_format *format = context;
    AUTO_ARENA struct arena scratch = { 0 };
    struct out state = out_to_memory(&scratch);
    struct job_tally tally = { &scratch, format->join != NULL, .newest_s = MISSING };
    AUTO_INPUT struct input *in = request_input(checkup->req, format->source, newest->path, err);
    if (!in || format->read(in, (struct job_sink){ count_job, &tally }, &state, err) < 0)
        return -1;
    checkup_file_age(checkup, tally.newest_s, ACTIVITY_LIMIT_S);
    checkup_report(checkup, query->key, SOURCE_OK, "%s: %zu job%s", newest->path, tally.runs,
                   tally.runs == 1 ? "" : "s");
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
