/* log.h: a sample of quotas. It may mix the output of `lfs quota` (2.12 to 2.17), `mmrepquota -Y`
 * and `mmlsquota -Y`, for any number of ids and file systems. */
#pragma once

#include "connectors/quota/quota.h"
#include "connectors/stamped_log.h"

#define QUOTA_MAX_ROWS 2000000 /* in one sample */

struct quota_sample {
    struct stamped_log *log;
    struct arena *arena;

    struct quotas rows;
    bool has_heading; /* so a sample without rows is an empty report */

    /* Why the first record that was lost could not be read. Its code is 0 if none was. */
    struct error loss;
};

/* Reads the current block of `sample->log`. A record that cannot be read costs no others, and
 * neither does a command's error message; both set `loss`. EFBIG past QUOTA_MAX_ROWS. */
int quota_sample_read(struct quota_sample *sample, struct error *err);

/* For the parsers. Each is about the log's last line. */
void quota_sample_add(struct quota_sample *sample, struct quota row);
void quota_sample_lose(struct quota_sample *sample, const char *expected);
