/* Jobs from Flux: from saved replies, and from the running instance. */
#include "connectors/flux/id.h"
#include "connectors/flux/jobs.h"
#include "resolvers/jobs/check.h"
#include "resolvers/jobs/command_provider.h"
#include "resolvers/jobs/dump_provider.h"
#include "resolvers/request/accounts.h"

extern const struct source flux_source;

struct settings {
    struct templates files;
    struct names command;
};

/* `flux job list-inactive` gives only uids, and the index lists users by name. The index does not
 * keep a reading that met an outage. */
static int take_with_name(void *context, const struct job_record *record, struct error *err)
{
    const struct job_sink *sink = context;
    AUTO_ARENA struct arena scratch = { 0 };
    struct job_record named = *record;
    if (!named.user && account_name(&scratch, named.uid, &named.user, err) < 0) {
        err->code = EHOSTUNREACH;
        return -1;
    }
    return sink->take(sink->context, &named, err);
}

static int pass_skipped(void *context, int64_t number, struct error *err)
{
    const struct job_sink *sink = context;
    return sink->skip ? sink->skip(sink->context, number, err) : 0;
}

static int read_saved(struct input *in, struct job_sink sink, struct out *state, struct error *err)
{
    return flux_read_saved(in, (struct job_sink){ take_with_name, &sink, pass_skipped }, state,
                           err);
}

static const struct dump_format format = { &flux_source, offsetof(struct settings, files),
                                           read_saved };

static const struct job_provider saved = {
    .base = { PROVIDES_JOBS, "flux_jobs_files", .rank = 16 },
    .logged_as = JOB_LOGGED_AS_TEXT,
    .parse_id = flux_id_parse,
    DUMP_PROVIDER(&format),
};

/* It is asked first, because a saved reply shows a job as it was then. Without `-c 0` Flux stops
 * at 1,000 jobs. `-R` would connect to an address that each job's owner chooses. */
static const struct command_provider live = {
    .jobs = { .base = { PROVIDES_JOBS, "flux_command", .rank = 15 },
              .logged_as = JOB_LOGGED_AS_TEXT,
              .parse_id = flux_id_parse,
              COMMAND_PROVIDER },
    .source = &flux_source,
    .argv_offset = offsetof(struct settings, command),
    .saved_key = "flux_jobs_files",
    .all_jobs = (const char *const[]){ "jobs", "-A", "-a", "-c", "0", "--json", NULL },
    .down_signs = (const char *const[]){ "connect", "not implemented", "No route to host",
                                         "timed out", "No service matching", NULL },
    .read = flux_read_reply,
    .one_job = (const char *const[]){ "jobs", "--json", NULL },
    .unknown_sign = " unknown",
};

static const struct setting settings[] = {
    { "flux_jobs_files", setting_templates, offsetof(struct settings, files), NULL,
      "saved output of `flux jobs -A -a -c 0 --json` or `flux job list-inactive`: templates, by "
      "system name if there are several",
      SNAPSHOT_LEAVE },
    { "flux_command", setting_command, offsetof(struct settings, command), NULL,
      "the flux to run for the jobs that the system instance remembers, such as /usr/bin/flux",
      SNAPSHOT_LEAVE },
    { 0 },
};

extern const struct discovery flux_discovery;

const struct source flux_source = {
    .name = "flux",
    .doc = "Flux's jobs, saved or live",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = jobs_check_source,
    .discovery = &flux_discovery,
    .providers = PROVIDERS(&live.jobs.base, &saved.base),
};
