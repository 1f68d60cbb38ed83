/* How `tokiofs init` recognises logs of job_stats. */
#include "resolvers/config/discovery.h"

#include "connectors/lustre/job_stats.h"

struct targets_seen {
    struct specimen *specimen;
    bool has_any, has_name;
};

static void take_target(void *context, const struct job_stats_target *target)
{
    struct targets_seen *seen = context;
    seen->has_any = true;
    seen->has_name |= *target->fs != '\0';
    specimen_saw_target(seen->specimen, target->fs, NULL, target->id);
}

static int read_sample(struct specimen *specimen, struct stamped_log *log, struct error *err)
{
    struct targets_seen seen = { specimen };
    const int status = job_stats_read(
        log, &(struct job_stats_query){ .skims = true, .visit = take_target, .context = &seen },
        err);
    specimen->needs_fs = seen.has_any && !seen.has_name;
    return seen.has_any ? 1 : status;
}

const struct discovery job_stats_discovery = {
    FORMATS({ "lustre_jobstats_files", "Lustre's own count of each job's traffic.",
              LINE_START "(?:(?:obdfilter|mdt)\\.\\S+\\.job_stats=|job_stats:\\s*$)",
              .read_sample = read_sample, .storage = "lustre",
              .server_in_path = "(?|/job_stats\\.([^./%]+)\\.txt|((?:oss|mds)-?[\\d*]+))" }),
    .benefit = BENEFIT_JOB_LOAD,
    .how_to_get = "Set Lustre's jobid_var, and run `tokiofs-collect FOLDER jobstats` on every OSS "
                  "and MDS every five minutes.",
    .advice_storage = "lustre",
};
