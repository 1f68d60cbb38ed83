#include "resolvers/catalog/sample.h"

#include "resolvers/catalog/refresh.h"

#define MAX_DAYS 16

/* The order scatters the ids, so that no one hour, array or user fills the sample. */
#define SAMPLED_LOGS                                                                      \
    SELECT_LOGS "WHERE logs.id IN (SELECT max(logs.id)" FROM_LOGS                         \
                "WHERE filed >= ? AND filed < ? AND system IS ? AND logs.problem IS NULL" \
                " AND" LOG_HAS_JOB "AND" LOG_IS_ACCEPTED                                  \
                "GROUP BY jobid, uid ORDER BY jobid % 1000003 * 618041 % 1000003 LIMIT ?)"

int catalog_sample(struct request *req, const char *system, int64_t end_s, size_t limit,
                   struct catalog_logs *logs, struct error *err)
{
    for (int64_t days = 1; days <= MAX_DAYS && logs->count < limit / 2; days *= 2) {
        const struct window window = { end_s - days * DAY_S, end_s };
        struct catalog *catalog = catalog_for_listing(req, window, err);
        const struct log_query query = {
            SAMPLED_LOGS,
            PARAMS(param_int(window.start_s), param_int(window.end_s), param_text(system),
                   param_int((int64_t)limit)),
        };
        *logs = (struct catalog_logs){ 0 };
        if (!catalog || catalog_load(catalog, req->arena, &query, logs, err) < 0)
            return -1;
    }
    return 0;
}
