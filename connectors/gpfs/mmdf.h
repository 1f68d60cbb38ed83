/* mmdf.h: what `mmdf DEVICE -Y` prints. */
#pragma once

#include "connectors/space.h"
#include "connectors/stamped_log.h"

/* Reads the current block. The bytes are those of all disks, with metadata and every replica. Only
 * whole free blocks are available, and the rest counts as used. The total of the inodes is their
 * maximum. EIO if a record cannot be read, or if the block describes two file systems. */
int mmdf_read(struct stamped_log *log, struct arena *arena, struct space_report *report,
              struct error *err);
