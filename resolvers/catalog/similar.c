/* The earlier logs that a job is compared with. */
#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/questions.h"
#include "resolvers/catalog/refresh.h"

enum {
    START_S,
    END_S,
    UID,
    NPROCS,
    LIMIT,
};

/* Gives the logs newest first. */
int catalog_answer_similar(struct request *req, const struct lookup *lookup, void *result,
                           uint64_t *digest, struct error *err)
{
    const int64_t *numbers = lookup->numbers;
    const char *app = lookup->texts[0];
    struct catalog *catalog =
        catalog_complete(req, (struct window){ numbers[START_S], numbers[END_S] }, err);
    const struct log_query query = {
        SELECT_LOGS "WHERE uid = ? AND +filed >= ? AND +filed < ? AND nprocs = ?"
                    " AND (app = ? OR" LOG_LACKS_SCRIPT ")",
        PARAMS(param_int(numbers[UID]), param_int(MAX(numbers[START_S], 0)),
               param_int(numbers[END_S]), param_int(numbers[NPROCS]), param_text(app)),
    };
    struct catalog_logs found = { 0 }, *newest = result ? result : &(struct catalog_logs){ 0 };
    if (!catalog || catalog_load(catalog, req->arena, &query, &found, err) < 0)
        return -1;
    catalog_drop_copies(&found);
    for (size_t i = found.count; i-- > 0 && newest->count < (size_t)numbers[LIMIT];)
        if (!found.items[i].problem && slice_equal(slice_of(found.items[i].app), slice_of(app)))
            *vec_push(req->arena, newest) = found.items[i];
    *digest = catalog_logs_digest(newest->items, newest->count, *digest);
    return 0;
}

int catalog_similar_logs(struct request *req, const struct catalog_log *like, struct window window,
                         size_t limit, struct catalog_logs *logs, struct error *err)
{
    const struct lookup lookup = {
        CATALOG_ASK_SIMILAR,
        { [START_S] = window.start_s,
          [END_S] = window.end_s,
          [UID] = like->uid,
          [NPROCS] = like->nprocs,
          [LIMIT] = (int64_t)limit },
        { like->app },
    };
    struct catalog_logs newest = { 0 };
    if (request_lookup(req, &darshan_source, &lookup, &newest, err) < 0 ||
        catalog_summarize(req, req->arena, &newest, err) < 0)
        return -1;
    for (size_t i = newest.count; i-- > 0;)
        if (newest.items[i].summary)
            *vec_push(req->arena, logs) = newest.items[i];
    return 0;
}
