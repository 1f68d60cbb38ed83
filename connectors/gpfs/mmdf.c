#include "connectors/gpfs/mmdf.h"

#include "connectors/gpfs/records.h"

/* Despite its name, freeBlocks is in KiB like the sizes. */
static bool read_bytes(const struct gpfs_reader *reader, const char *size_field,
                       struct space_figures *bytes)
{
    int64_t total, avail;
    if (!gpfs_count(reader, size_field, KIB, &total) ||
        !gpfs_count(reader, "freeBlocks", KIB, &avail) || avail > total)
        return false;
    *bytes = (struct space_figures){ total, total - avail, avail };
    return true;
}

/* freeInodes is of those allocated so far, and GPFS allocates more until it has maxInodes. */
static bool read_inodes(const struct gpfs_reader *reader, struct space_figures *inodes)
{
    int64_t total, used;
    if (!gpfs_count(reader, "maxInodes", 1, &total) || !gpfs_count(reader, "usedInodes", 1, &used))
        return false;
    *inodes = (struct space_figures){ total, used, MAX(total - used, 0) };
    return true;
}

static bool read_part(const struct gpfs_reader *reader, const char *name_field,
                      const char *size_field, struct space_parts *parts)
{
    const struct slice name = gpfs_field(reader, name_field);
    const struct slice pool = gpfs_field(reader, "storagePool");
    struct space_figures bytes;
    if (name.size == 0 || !read_bytes(reader, size_field, &bytes))
        return false;
    *vec_push(reader->arena, parts) =
        (struct space_part){ slice_dup(reader->arena, name), bytes,
                             pool.size ? slice_dup(reader->arena, pool) : NULL,
                             slice_is_nocase(gpfs_field(reader, "data"), "No") &&
                                 slice_is_nocase(gpfs_field(reader, "metadata"), "Yes") };
    return true;
}

/* mmdf:nsd:0:1:::nsd12:data:46766489600:200:No:Yes:6092915712:13:154966272:0::
 * mmdf:poolTotal:0:1:::data:3064453922816:1342362296320:44:1999215152:0:10143773212672:
 * mmdf:fsTotal:0:1:::3661677723648:481202021888:14:12117655064:0:
 * mmdf:inode:0:1:::430741822:484301506:915043328:1332164000: */
static bool read_record(const struct gpfs_reader *reader, struct space_report *report)
{
    if (slice_is_nocase(reader->section, "nsd"))
        return read_part(reader, "nsdName", "diskSize", &report->disks);
    if (slice_is_nocase(reader->section, "poolTotal"))
        return read_part(reader, "poolName", "poolSize", &report->pools);
    if (slice_is_nocase(reader->section, "fsTotal"))
        return read_bytes(reader, "fsSize", &report->bytes);
    return !slice_is_nocase(reader->section, "inode") || read_inodes(reader, &report->inodes);
}

/* A record that is short and the last in the log is still being written. */
static int fail_unless_cut(struct gpfs_reader *reader, struct space_report *report,
                           struct error *err)
{
    struct error ignored;
    stamped_log_refuse(reader->log, "a record of `mmdf -Y` with its sizes in KiB", err);
    report->is_cut = reader->is_short && gpfs_next(reader, &ignored) == 0 && reader->log->has_ended;
    return report->is_cut ? 0 : -1;
}

int mmdf_read(struct stamped_log *log, struct arena *arena, struct space_report *report,
              struct error *err)
{
    const struct space_report blank = { NO_SPACE_FIGURES, NO_SPACE_FIGURES };
    struct gpfs_reader reader = { log, arena };
    uint64_t host = 0;
    int more;
    *report = blank;
    while ((more = gpfs_next(&reader, err)) > 0) {
        if (!slice_is(reader.command, "mmdf"))
            continue;
        if (log->line.host != host) /* each host describes the same file system */
            *report = blank;
        host = log->line.host;
        if (slice_is_nocase(reader.section, "fsTotal") && report->bytes.total != MISSING)
            return stamped_log_refuse(log,
                                      "one run of mmdf after each line `BEGIN <epoch seconds>`, "
                                      "and a log for each file system",
                                      err);
        if (!read_record(&reader, report))
            return fail_unless_cut(&reader, report, err);
        if (report->pools.count + report->disks.count > SPACE_MAX_PARTS)
            return fail_at(err, EFBIG, log->in->name, log->line.number,
                           "more than %d disks and pools in one sample", SPACE_MAX_PARTS);
    }
    report->is_cut = log->has_ended && gpfs_has_header(&reader, "mmdf") &&
                     report->bytes.total == MISSING && report->inodes.total == MISSING;
    return more;
}
