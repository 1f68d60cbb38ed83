/* target.h: the names that Lustre gives its targets. An MDT has the metadata role, and an OST the
 * data role. */
#pragma once

#include "common/target.h"

#define LUSTRE_MAX_ROWS 500000 /* targets in one sample, or job_stats entries on one target */

struct target lustre_target_of(enum target_role role, uint16_t index);

/* Reads "OST000e" or "lab-a-OST000e", with or without "_UUID" after it. `fs` is left empty if the
 * text names no file system, and is otherwise safe to use as a file name. */
bool lustre_target_parse(struct slice text, struct slice *fs, struct target *target);
