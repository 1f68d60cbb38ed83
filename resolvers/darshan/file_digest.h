/* file_digest.h: the few of a job's files that are worth showing, and its file systems. It goes
 * by their bytes and times at the highest layer. */
#pragma once

#include "resolvers/darshan/files.h"

#define DIGEST_HEAVIEST 10
#define DIGEST_SLOWER 5
#define DIGEST_FILESYSTEMS 20

struct digest_filesystem {
    struct darshan_filesystem filesystem;
    int64_t files_read, files_written;
};

struct digest_files VEC_OF(struct darshan_used_file);

struct file_digest {
    size_t file_count, filesystem_count;
    bool is_partial;
    struct digest_files heaviest;

    /* A file on a slow OST is no larger than the others. These took over twice as long as any of
     * the heaviest, and the slowest is first. */
    struct digest_files slower;
    size_t slower_count;

    VEC(struct digest_filesystem) filesystems; /* the heaviest first */
};

int darshan_file_digest(const struct darshan_job *job, struct file_digest *digest,
                        struct error *err);
