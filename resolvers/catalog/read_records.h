/* read_records.h: reading the records of many logs at once, on all cores. */
#pragma once

#include "connectors/darshan/log.h"
#include "resolvers/catalog/catalog.h"

/* A batch ends at either limit, so that the worker reports progress to the daemon often. */
#define RECORDS_BATCH_LOGS 256
#define RECORDS_BATCH_BYTES (64 * MIB)

#define RECORDS_LARGE_BYTES (2 * MIB) /* a log of this size is large */

/* `scratch` and `opened` last until it returns. */
typedef int records_reader(void *context, struct arena *scratch, const struct darshan_log *opened,
                           struct error *err);

/* Opens the log for `read`. Safe in threads. Large logs are read one at a time, since the names of
 * a few of them together could pass the worker's memory cap. */
int catalog_read_records(const struct catalog_log *log, records_reader *read, void *context,
                         struct error *err);
