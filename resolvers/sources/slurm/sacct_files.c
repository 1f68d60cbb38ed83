/* Jobs from saved sacct output. */
#include "connectors/slurm/id.h"
#include "connectors/slurm/sacct.h"
#include "resolvers/jobs/check.h"
#include "resolvers/jobs/dump_provider.h"
#include "resolvers/jobs/snapshot.h"

extern const struct source sacct_files_source;

struct settings {
    struct templates files;
};

static const struct dump_format format = { &sacct_files_source, offsetof(struct settings, files),
                                           sacct_read_on };

static const struct job_provider sacct_files_provider = {
    .base = { PROVIDES_JOBS, "sacct_files", .rank = 10 },
    .parse_id = slurm_id_parse_prefixed,
    DUMP_PROVIDER(&format),
};

static const struct setting settings[] = {
    { "sacct_files", setting_templates, offsetof(struct settings, files), NULL,
      "saved output of sacct, or pytokio's JSON of a job: templates, by system name if "
      "there are several",
      SNAPSHOT_LEAVE },
    { 0 },
};

static int save(struct snapshot *snapshot, struct error *err)
{
    static const char file[] = "sacct.txt";
    struct job_records records;
    if (!jobs_to_save(snapshot, &sacct_files_provider, file, &records))
        return 0;
    struct out text = out_to_memory(snapshot->req->arena);
    sacct_write(&text, &records);
    snapshot_add_template(snapshot, "sacct_files", NULL, file);
    return snapshot_put(snapshot, file, out_contents(&text), err);
}

extern const struct discovery sacct_files_discovery;

const struct source sacct_files_source = {
    .name = "sacct_files",
    .doc = "saved Slurm accounting records",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = jobs_check_source,
    .discovery = &sacct_files_discovery,
    .providers = PROVIDERS(&sacct_files_provider.base),
    .save = save,
};
