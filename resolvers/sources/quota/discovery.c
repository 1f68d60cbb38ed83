/* How `tokiofs init` recognises logs of quotas. */
#include "resolvers/config/discovery.h"

#include "connectors/quota/log.h"

static int read_sample(struct specimen *specimen, struct stamped_log *log, struct error *err)
{
    struct quota_sample sample = { log, specimen->scratch };
    if (quota_sample_read(&sample, err) < 0)
        return -1;
    vec_each(const struct quota, row, &sample.rows)
        survey_saw(specimen->survey,
                   row->fs[0] == '/' ? (struct sighting){ "lustre", row->fs, .may_be_folder = true }
                                     : (struct sighting){ "gpfs", .backend = row->fs });
    return sample.rows.count > 0 || sample.has_heading;
}

const struct discovery quota_discovery = {
    FORMATS({ "quota_files", "Logs of quotas, from Lustre or GPFS.",
              LINE_START "Disk (?:\\w+ )?quotas\\b|mm(?:rep|ls)quota:\\w*:HEADER:",
              .read_sample = read_sample, .reads_all_templates = true }),
    .benefit = BENEFIT_QUOTAS,
    .how_to_get = "Run `tokiofs-collect /var/log/tokiofs` as root on a client of Lustre or GPFS.",
};
