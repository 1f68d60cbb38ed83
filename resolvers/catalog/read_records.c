#include "resolvers/catalog/read_records.h"

#include <pthread.h>

static int open_and_read(const struct catalog_log *log, records_reader *read, void *context,
                         struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const int fd = catalog_open_file(log, err);
    AUTO_DARSHAN struct darshan_log *opened =
        fd < 0 ? NULL : darshan_open(&scratch, fd, error_path(log->path).text, err);
    return opened ? read(context, &scratch, opened, err) : -1;
}

int catalog_read_records(const struct catalog_log *log, records_reader *read, void *context,
                         struct error *err)
{
    static pthread_mutex_t large_log_lock = PTHREAD_MUTEX_INITIALIZER;
    if (log->size_bytes < RECORDS_LARGE_BYTES)
        return open_and_read(log, read, context, err);
    pthread_mutex_lock(&large_log_lock);
    const int result = open_and_read(log, read, context, err);
    pthread_mutex_unlock(&large_log_lock);
    return result;
}
