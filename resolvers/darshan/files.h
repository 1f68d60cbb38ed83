/* files.h: what a job did with each file, and on each file system.
 *
 * A file's figures are those of its POSIX, STDIO and DFS records, which never count the same byte.
 * MPI-IO lies on top of those, so its figures stand in only where a log has no other record of the
 * file, or has lost POSIX records of it. For one log's view of its files, pass
 * darshan_job_of_log(). */
#pragma once

#include "resolvers/darshan/job.h"

#define DARSHAN_FILE_MODULES (DARSHAN_IO_MODULES & ~DARSHAN_BIT(DARSHAN_DAOS))
#define DARSHAN_MAX_OST 65535 /* Lustre's own limit; any other index stands for no OST */

/* A sum that overflowed, or that has an impossible part, is MISSING or NAN. */
struct darshan_traffic {
    int64_t read_bytes, write_bytes;
    int64_t reads, writes, opens;
    double read_time_s, write_time_s, meta_time_s; /* summed over ranks */
    double time_s; /* by the slowest rank, and over logs as overlap.h says */

    /* The same bytes and time at the highest layer, as io_time.h counts them: 0 for a pipe. */
    int64_t top_read_bytes, top_write_bytes;
    double top_time_s;

    double first_s, last_s; /* in epoch seconds; NAN if no timestamp was set */
    uint32_t modules;       /* those that have records of it */
    uint32_t caveats;       /* of the modules whose figures these are */
};

struct darshan_filesystem {
    const char *name; /* through mount_to_fsname, else the mount point, else CATALOG_NO_MOUNT */
    bool is_mapped;   /* by mount_to_fsname */
    const char *type; /* "lustre" if a file has a Lustre record, else its first mount's, or NULL */
    struct names mounts;
    int64_t files;
    struct darshan_traffic traffic; /* its time is worked out as in `darshan-parser --perf` */
};

struct darshan_used_file {
    uint64_t id;
    const char *name; /* or NULL */
    const struct darshan_filesystem *filesystem;
    struct darshan_traffic traffic;
    int64_t ranks; /* that opened it, summed over logs */

    /* Of its layout's widest component; MISSING without a Lustre record. */
    int64_t stripe_count, stripe_size;
    VEC(uint16_t) osts; /* of all components and records, distinct and in order */
};

/* Both lists have the most bytes first. */
struct darshan_files {
    VEC(struct darshan_used_file *) files;
    VEC(struct darshan_filesystem *) filesystems;
};

int darshan_job_files(const struct darshan_job *job, struct darshan_files *files,
                      struct error *err);

static inline int64_t darshan_traffic_bytes(const struct darshan_traffic *traffic)
{
    return darshan_add(traffic->read_bytes, traffic->write_bytes);
}
