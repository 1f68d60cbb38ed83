/* search_pages.h: Elasticsearch results in their saved form, an array of pages of hits. */
#pragma once

#include "demo/site.h"

struct search_pages {
    struct out out;
    const char *index;
    size_t hits;
};

struct search_pages search_pages_begin(struct arena *arena, const char *family, int32_t day);

/* Opens a hit's _source, as far as its @timestamp. The caller adds `,"key":value` pairs
 * to `out`. */
void search_pages_hit(struct search_pages *pages, int64_t at_s);

int search_pages_save(struct search_pages *pages, const struct site *site, const char *name,
                      struct error *err);

/* 2024-03-05T20:00:00.000Z */
struct time_text search_time(int64_t at_s);
