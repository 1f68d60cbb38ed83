#include "demo/search_pages.h"

#include <time.h>

#define HITS_PER_PAGE 10000

struct search_pages search_pages_begin(struct arena *arena, const char *family, int32_t day)
{
    const struct civil date = day_to_civil(day);
    struct search_pages pages = {
        out_to_memory(arena),
        arena_printf(arena, "%s-%d.%02d.%02d", family, date.year, date.month, date.day),
    };
    out_str(&pages.out, "[[");
    return pages;
}

struct time_text search_time(int64_t at_s)
{
    struct time_text result;
    struct tm utc;
    strftime(result.text, sizeof result.text, "%FT%T.000Z", gmtime_r(&(time_t){ at_s }, &utc));
    return result;
}

void search_pages_hit(struct search_pages *pages, int64_t at_s)
{
    if (pages->hits)
        out_str(&pages->out, pages->hits % HITS_PER_PAGE ? "}},\n" : "}}],\n[");
    out_printf(&pages->out,
               "{\"_id\":\"%s-%zu\",\"_index\":\"%s\",\"_score\":1,\"_type\":\"_doc\","
               "\"_source\":{\"@timestamp\":\"%s\"",
               pages->index, pages->hits, pages->index, search_time(at_s).text);
    pages->hits++;
}

int search_pages_save(struct search_pages *pages, const struct site *site, const char *name,
                      struct error *err)
{
    out_str(&pages->out, pages->hits ? "}}]]\n" : "]]\n");
    return site_save(site, name, &pages->out, err);
}
