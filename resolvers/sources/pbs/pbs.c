/* Jobs from PBS Professional, OpenPBS and Torque. */
#include "connectors/pbs/accounting.h"
#include "connectors/pbs/id.h"
#include "connectors/pbs/qstat.h"
#include "resolvers/jobs/check.h"
#include "resolvers/jobs/command_provider.h"
#include "resolvers/jobs/dump_provider.h"

extern const struct source pbs_source;

struct settings {
    struct templates accounting_files, qstat_files;
    struct names qstat_command;
};

static const struct setting settings[] = {
    { "pbs_accounting_files", setting_templates, offsetof(struct settings, accounting_files), NULL,
      "the accounting log of PBS or Torque, as in /var/spool/pbs/server_priv/accounting/%Y%m%d: "
      "templates, by system name if there are several",
      SNAPSHOT_LEAVE },
    { "qstat_files", setting_templates, offsetof(struct settings, qstat_files), NULL,
      "saved output of `qstat -x -f -t -F json`: templates, by system name if there are several",
      SNAPSHOT_LEAVE },
    { "qstat_command", setting_command, offsetof(struct settings, qstat_command), NULL,
      "the qstat to run for the jobs that the PBS server remembers, such as /opt/pbs/bin/qstat",
      SNAPSHOT_LEAVE },
    { 0 },
};

static const struct dump_format accounting = { &pbs_source,
                                               offsetof(struct settings, accounting_files),
                                               pbs_accounting_read, pbs_accounting_join };

/* It is asked first, because only the log has every run of a job. */
static const struct job_provider accounting_provider = {
    .base = { PROVIDES_JOBS, "pbs_accounting_files", .rank = 11 },
    .logged_as = JOB_LOGGED_AS_NUMBER,
    .parse_id = pbs_id_parse,
    DUMP_PROVIDER(&accounting),
};

static const char *const qstat_arguments[] = { "-x", "-f", "-t", "-F", "json", NULL };

static const struct command_provider live_provider = {
    .jobs = { .base = { PROVIDES_JOBS, "qstat_command", .rank = 12 },
              .logged_as = JOB_LOGGED_AS_NUMBER,
              .parse_id = pbs_id_parse,
              COMMAND_PROVIDER },
    .source = &pbs_source,
    .argv_offset = offsetof(struct settings, qstat_command),
    .saved_key = "pbs_accounting_files",
    .all_jobs = qstat_arguments,
    .environment = (const char *const[]){ "TZ=UTC", NULL },
    .down_signs = (const char *const[]){ "cannot connect to server", "Connection refused",
                                         "Connection timed out", "No route to host", NULL },
    .read = qstat_read_live,
    .one_job = qstat_arguments,
    .array_suffix = "[]",
    .unknown_sign = "Unknown Job Id",
    .history_flag = "-x",
    .no_history_sign = "not configured to maintain job history",
};

static const struct dump_format replies = { &pbs_source, offsetof(struct settings, qstat_files),
                                            qstat_read_saved };

static const struct job_provider saved_provider = {
    .base = { PROVIDES_JOBS, "qstat_files", .rank = 13 },
    .logged_as = JOB_LOGGED_AS_NUMBER,
    .parse_id = pbs_id_parse,
    DUMP_PROVIDER(&replies),
};

extern const struct discovery pbs_discovery;

const struct source pbs_source = {
    .name = "pbs",
    .doc = "the records of PBS Professional, OpenPBS and Torque",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = jobs_check_source,
    .discovery = &pbs_discovery,
    .providers =
        PROVIDERS(&accounting_provider.base, &live_provider.jobs.base, &saved_provider.base),
};
