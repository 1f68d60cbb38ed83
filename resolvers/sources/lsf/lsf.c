/* Jobs from LSF's accounting files. */
#include "connectors/lsf/acct.h"
#include "resolvers/jobs/check.h"
#include "resolvers/jobs/dump_provider.h"

extern const struct source lsf_source;

struct settings {
    struct templates files;
};

static const struct dump_format format = { &lsf_source, offsetof(struct settings, files),
                                           lsf_read_acct };

static const struct job_provider provider = {
    .base = { PROVIDES_JOBS, "lsf_accounting_files", .rank = 18 },
    .logged_as = JOB_LOGGED_AS_NUMBER,
    .parse_id = lsf_id_parse,
    DUMP_PROVIDER(&format),
};

static const struct setting settings[] = {
    { "lsf_accounting_files", setting_templates, offsetof(struct settings, files), NULL,
      "LSF's accounting file and its older parts, as in logdir/lsb.acct*: templates, by system "
      "name if there are several",
      SNAPSHOT_LEAVE },
    { 0 },
};

extern const struct discovery lsf_discovery;

const struct source lsf_source = {
    .name = "lsf",
    .doc = "LSF's accounting records",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = jobs_check_source,
    .discovery = &lsf_discovery,
    .providers = PROVIDERS(&provider.base),
};
