/* read_records.h: reading the records of many logs at once, on all cores. */
#pragma once

#include "connectors/darshan/log.h"
#include "resolvers/catalog/catalog.h"

/* A batch ends at either limit, so that the daemon soon hears from the worker again. */
#define DEEP_BATCH_LOGS 256
#define DEEP_BATCH_BYTES (64 * MIB)

/* `scratch` and `opened` last until it returns. */
typedef int deep_reader(void *context, struct arena *scratch, const struct darshan_log *opened,
                        struct error *err);

/* Opens the log for `read`. Safe in threads. Large logs take turns, since the names of a few of
 * them together could pass the worker's memory cap. */
int deep_read(const struct catalog_log *log, deep_reader *read, void *context, struct error *err);
