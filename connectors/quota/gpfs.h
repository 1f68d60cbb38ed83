/* gpfs.h: the records of `mmrepquota -Y` and `mmlsquota -Y`. */
#pragma once

#include "common/out.h"
#include "connectors/gpfs/records.h"
#include "connectors/quota/log.h"

/* Adds the reader's current record to the sample, unless it is of another command. */
void mmquota_take(struct quota_sample *sample, const struct gpfs_reader *reader);

/* Writes rows, sorted by time, as a log that reads back as the same rows. It is in mmrepquota's
 * form, which it extends for Lustre's rows: with the type PRJ, a grace in seconds, an empty field
 * for what is unknown, and a field `rounded`. */
void mmquota_write_log(struct out *out, const struct quotas *rows);
