/* statvfs.h: the present figures of a mount, which may be dead. */
#pragma once

#include "common/out.h"
#include "connectors/space.h"
#include "resolvers/request/request.h"

struct statvfs_figures {
    struct space_figures bytes, inodes; /* MISSING if it has no count of inodes */
    char type[32];                      /* nfs, gpfs and so on */
};

/* Fails with ETIMEDOUT or EIO if the mount does not answer, or is not there. */
int statvfs_ask(struct request *req, const struct source *source, const char *path,
                struct statvfs_figures *figures, struct error *err);

/* Prints what `df -P` and `df -Pi` would for those paths, with a message for each that fails. */
void statvfs_print(struct request *req, const struct source *source, const struct names *paths,
                   struct out *out);
