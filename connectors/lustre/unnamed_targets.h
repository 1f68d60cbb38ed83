/* unnamed_targets.h: `lctl get_param -n` prints no names, so a target is known only by its position
 * in a sample. This finds the logs in which the positions do not keep their targets. */
#pragma once

#include "connectors/lustre/job_stats.h"

/* Takes the next unnamed target of the log's current block, which `host` printed. */
void unnamed_targets_add(struct stamped_log *log, uint64_t host,
                         const struct job_stats_target *target);

/* At the end of a block: fails if its targets may not be those of the block before. */
int unnamed_targets_check(struct stamped_log *log, struct error *err);
