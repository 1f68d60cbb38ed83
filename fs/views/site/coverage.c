#include "fs/views/site/coverage.h"

#include "common/number.h"
#include "fs/views/site/days.h"

#include <inttypes.h>

void coverage_add_gaps(struct arena *arena, struct names *clauses, struct log_gaps gaps)
{
    if (gaps.unreadable)
        names_add(arena, clauses,
                  arena_printf(arena, "without %s", days_note(arena, gaps.unreadable, 0)));
    if (gaps.indexed)
        names_add(arena, clauses,
                  arena_printf(arena, "without %" PRId64 " log%s that only an index file has",
                               gaps.indexed, gaps.indexed == 1 ? "" : "s"));
}

const char *coverage_text(struct arena *arena, const struct names *clauses)
{
    return clauses->count ? names_join(arena, clauses, "; ") : NULL;
}

static const char *jobs_text(struct arena *arena, int64_t count)
{
    return arena_printf(arena, "%s job%s", human_count(count).text, count == 1 ? "" : "s");
}

const char *coverage_of_waste(struct arena *arena, const struct waste *waste)
{
    struct names clauses = { 0 };
    if (waste->jobs_by_logs_alone)
        names_add(arena, &clauses,
                  arena_printf(arena, "without the checks of the servers' state for %s",
                               jobs_text(arena, waste->jobs_by_logs_alone)));
    if (waste->jobs_without_logs)
        names_add(arena, &clauses,
                  arena_printf(arena, "without %s that left no log",
                               jobs_text(arena, waste->jobs_without_logs)));
    if (waste->lacks_quotas)
        names_add(arena, &clauses, "without some quotas, which could not be read");
    coverage_add_gaps(arena, &clauses, waste->gaps);
    return coverage_text(arena, &clauses);
}

void coverage_finish(struct csv *csv, const char *coverage)
{
    if (csv->rows > 1 || !coverage)
        return;
    for (size_t column = 1; column < csv->width; column++)
        csv_empty(csv);
    csv_text(csv, coverage);
    csv_end_row(csv);
}
