#include "fs/views/site/coverage.h"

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

void coverage_finish(struct csv *csv, const char *coverage)
{
    if (csv->rows > 1 || !coverage)
        return;
    for (size_t column = 1; column < csv->width; column++)
        csv_empty(csv);
    csv_text(csv, coverage);
    csv_end_row(csv);
}
