/* ceph_df.h: what `ceph df` and `ceph df detail` print with `-f json` or `-f json-pretty`. */
#pragma once

#include "connectors/space.h"
#include "connectors/stamped_log.h"

#define CEPH_DF_MAX_BYTES (16 * MIB) /* of one sample */

/* Reads the current block. The bytes are the cluster's raw disk, with every replica. Those of a
 * pool are its users' bytes: what it stores, what it could still take, and the sum of the two.
 * There are no inodes. EIO if the JSON cannot be read. */
int ceph_df_read(struct stamped_log *log, struct arena *arena, struct space_report *report,
                 struct error *err);
