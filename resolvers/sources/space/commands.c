/* Fullness from logs of `mmdf` and of `ceph df`. Neither output names its file system, so each
 * template stands under a name. */
#include "common/series.h"
#include "connectors/ceph_df.h"
#include "connectors/gpfs/mmdf.h"
#include "resolvers/files/check.h"
#include "resolvers/fullness/from_logs.h"

extern const struct source mmdf_source, ceph_df_source;

typedef int report_reader(struct stamped_log *log, struct arena *arena, struct space_report *report,
                          struct error *err);

static int index_report(report_reader *read, struct stamped_log *log, struct arena *scratch,
                        struct sample_indexer *indexer, struct error *err)
{
    struct space_report report;
    if (read(log, scratch, &report, err) < 0)
        return -1;
    if (report.is_cut)
        sample_indexer_withhold(indexer);
    unsigned holds = 0;
    holds |= report.bytes.total != MISSING ? fullness_holds(FULLNESS_BYTES, TARGET_DATA) : 0;
    holds |= report.inodes.total != MISSING ? fullness_holds(FULLNESS_INODES, TARGET_DATA) : 0;
    holds |= report.pools.count ? fullness_holds(FULLNESS_POOLS, TARGET_DATA) : 0;
    holds |= report.disks.count ? fullness_holds(FULLNESS_DISKS, TARGET_DATA) : 0;
    if (holds)
        sample_indexer_add(indexer, "", holds);
    return 0;
}

static void add_part(struct arena *arena, const struct space_part *part,
                     struct fullness_sample *sample)
{
    const struct space_figures *figures = &part->bytes;
    if (figures->total != MISSING)
        *vec_push(arena, &sample->targets) = (struct fullness_target){
            fullness_target_named(part->has_only_metadata ? TARGET_METADATA : TARGET_DATA,
                                  part->name),
            0,
            figures->total,
            figures->used,
            figures->avail,
            part->pool
        };
}

static int compare_targets(const void *left, const void *right)
{
    return fullness_compare_targets(&((const struct fullness_target *)left)->id,
                                    &((const struct fullness_target *)right)->id);
}

static int read_report(report_reader *read, const struct fullness_query *query,
                       struct stamped_log *log, struct arena *arena, struct fullness_sample *sample,
                       struct fullness_sample *inodes, struct error *err)
{
    struct space_report report;
    if (read(log, arena, &report, err) < 0)
        return -1;
    struct space_part all_bytes = { SERIES_WHOLE, report.bytes };
    struct space_part all_inodes = { SERIES_WHOLE, report.inodes };
    const struct space_parts parts[] = { [FULLNESS_BYTES] = { &all_bytes, 1, 1 },
                                         [FULLNESS_INODES] = { &all_inodes, 1, 1 },
                                         [FULLNESS_POOLS] = report.pools,
                                         [FULLNESS_DISKS] = report.disks };
    vec_each(const struct space_part, part, &parts[query->measure])
        add_part(arena, part, sample);
    vec_sort(&sample->targets, compare_targets);
    if (inodes)
        add_part(arena, &all_inodes, inodes);
    return 0;
}

/* Another file system's logs are none of this one's business, even when they are damaged. */
static struct sample_logs logs_in(const struct sample_format *format, struct request *req,
                                  const char *fs)
{
    static const struct templates none;
    const struct templates *files = config_of(req->config, format->source);
    return (struct sample_logs){ req, format, !fs || templates_have(files, fs) ? files : &none,
                                 .fs = fs, .wanted = ~0U };
}

static void check(struct checkup *checkup)
{
    const struct sample_logs logs = checkup->source->logs(checkup->req, NULL);
    sample_logs_check(&logs, checkup);
}

/* GPFS. */

static const struct setting mmdf_settings[] = {
    { "mmdf_files", setting_named_fs_templates, 0, NULL,
      "by file system: logs of `mmdf DEVICE -Y`, each sample after a line `BEGIN <epoch seconds>`",
      SNAPSHOT_COPY_SAMPLES, NAMES_NOBODY },
    { 0 },
};

static int index_mmdf(struct stamped_log *log, struct arena *scratch,
                      struct sample_indexer *indexer, struct error *err)
{
    return index_report(mmdf_read, log, scratch, indexer, err);
}

static int read_mmdf(const struct fullness_query *query, struct stamped_log *log,
                     struct arena *arena, struct fullness_sample *sample,
                     struct fullness_sample *inodes, struct error *err)
{
    return read_report(mmdf_read, query, log, arena, sample, inodes, err);
}

static struct sample_logs mmdf_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = { &mmdf_source, "output of `mmdf -Y`", index_mmdf };
    return logs_in(&format, req, fs);
}

static bool mmdf_serves(const struct fullness_query *query)
{
    return query->scope != SCOPE_LUSTRE && mmdf_logs(query->req, query->fs).templates->count;
}

static const struct fullness_log_format mmdf_format = { mmdf_logs, read_mmdf };

static const struct fullness_provider mmdf_provider = {
    { PROVIDES_FULLNESS, "mmdf", .rank = 20 },
    mmdf_serves,
    FULLNESS_FROM_LOGS(&mmdf_format),
    .is_implied = true,
};

extern const struct discovery mmdf_discovery;

const struct source mmdf_source = {
    .name = "mmdf",
    .doc = "GPFS's space, pools, disks and inodes, from `mmdf`",
    .settings = mmdf_settings,
    .settings_size = sizeof(struct templates),
    .check = check,
    .discovery = &mmdf_discovery,
    .providers = PROVIDERS(&mmdf_provider.base),
    .logs = mmdf_logs,
};

/* Ceph. */

static const struct setting ceph_settings[] = {
    { "ceph_df_files", setting_named_fs_templates, 0, NULL,
      "by file system: logs of `ceph df -f json`, each sample after a line `BEGIN <epoch seconds>`",
      SNAPSHOT_COPY_SAMPLES, NAMES_NOBODY },
    { 0 },
};

static int index_ceph(struct stamped_log *log, struct arena *scratch,
                      struct sample_indexer *indexer, struct error *err)
{
    return index_report(ceph_df_read, log, scratch, indexer, err);
}

static int read_ceph(const struct fullness_query *query, struct stamped_log *log,
                     struct arena *arena, struct fullness_sample *sample,
                     struct fullness_sample *inodes, struct error *err)
{
    return read_report(ceph_df_read, query, log, arena, sample, inodes, err);
}

static struct sample_logs ceph_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = { &ceph_df_source, "output of `ceph df -f json`",
                                                 index_ceph };
    return logs_in(&format, req, fs);
}

/* Its bytes are raw, and those of df are what is left of them after replication. */
static bool ceph_serves(const struct fullness_query *query)
{
    return (query->measure == FULLNESS_BYTES || query->measure == FULLNESS_POOLS) &&
           query->scope != SCOPE_LUSTRE && ceph_logs(query->req, query->fs).templates->count;
}

static const struct fullness_log_format ceph_format = { ceph_logs, read_ceph };

static const struct fullness_provider ceph_provider = {
    { PROVIDES_FULLNESS, "ceph_df", .rank = 30 },
    ceph_serves,
    FULLNESS_FROM_LOGS(&ceph_format),
    .excludes_df = ceph_serves,
    .is_implied = true,
};

extern const struct discovery ceph_df_discovery;

const struct source ceph_df_source = {
    .name = "ceph_df",
    .doc = "Ceph's raw space and pools, from `ceph df`",
    .settings = ceph_settings,
    .settings_size = sizeof(struct templates),
    .check = check,
    .discovery = &ceph_df_discovery,
    .providers = PROVIDERS(&ceph_provider.base),
    .logs = ceph_logs,
};
