/* Adds the logs that a request consulted to its recorder. */
#include "resolvers/catalog/store.h"
#include "resolvers/request/recorder.h"

static void add_log(struct recorder *recorder, struct catalog_log log)
{
    const int64_t key[] = { 0, log.row };
    if (!recorder_add_key(recorder, SLICE_OF_OBJECT(key)))
        return;
    const char **const texts[] = { &log.name, &log.path,    &log.system,
                                   &log.user, &log.problem, &log.exe,
                                   &log.app,  &log.version, &log.indexed_path };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_strdup(recorder->arena, *texts[i]);
    log.summary = NULL;
    if (!recorder->logs)
        recorder->logs = arena_new(recorder->arena, struct catalog_logs);
    *vec_push(recorder->arena, recorder->logs) = log;
}

void catalog_record_logs(struct request *req, const struct catalog_logs *logs)
{
    struct recorder *recorder = req->recorder;
    for (size_t i = 0; recorder && i < logs->count; i++)
        add_log(recorder, logs->items[i]);
}
