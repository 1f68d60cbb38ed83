/* Jobs from PBS Professional, OpenPBS and Torque. */
#include "connectors/pbs/accounting.h"
#include "connectors/pbs/id.h"
#include "resolvers/jobs/check.h"
#include "resolvers/jobs/dump_provider.h"

extern const struct source pbs_source;

struct settings {
    struct templates accounting_files;
};

static const struct setting settings[] = {
    { "pbs_accounting_files", setting_templates, offsetof(struct settings, accounting_files), NULL,
      "the accounting log of PBS or Torque, as in /var/spool/pbs/server_priv/accounting/%Y%m%d: "
      "templates, by system name if there are several",
      SNAPSHOT_LEAVE },
    { 0 },
};

static const struct dump_format accounting = { &pbs_source,
                                               offsetof(struct settings, accounting_files),
                                               pbs_accounting_read, pbs_accounting_join };

static const struct job_provider accounting_provider = {
    .base = { PROVIDES_JOBS, "pbs_accounting_files", .rank = 11 },
    .logged_as = JOB_LOGGED_AS_NUMBER,
    .parse_id = pbs_id_parse,
    DUMP_PROVIDER(&accounting),
};

const struct source pbs_source = {
    .name = "pbs",
    .doc = "the records of PBS Professional, OpenPBS and Torque",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = jobs_check_source,
    .providers = PROVIDERS(&accounting_provider.base),
};
