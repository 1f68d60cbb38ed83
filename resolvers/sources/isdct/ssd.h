/* ssd.h: Intel DCT dumps by the time at which they were taken. */
#pragma once

#include "connectors/isdct/dump.h"
#include "resolvers/files/template.h"

/* Where a dump is: all the files of one step of the templates, or one undated file. */
struct ssd_location {
    int64_t at_s;
    const struct dated_file *files;
    size_t count;
};
struct ssd_locations VEC_OF(struct ssd_location);

bool ssd_is_configured(const struct config *config);

/* Appends the days that have a dump, and sorts them. */
int ssd_days(struct request *req, struct days *days, struct error *err);

/* The dumps taken in `window`, oldest first. A damaged one is among them if it is named for one of
 * those days, and fails when it is loaded. */
int ssd_find(struct request *req, struct window window, struct ssd_locations *places,
             struct error *err);

/* 1 with the two dumps whose difference is what happened in `window`: the last before it (or else
 * its first), and its last. 0 if there are not two. */
int ssd_find_pair(struct request *req, struct window window, struct ssd_location pair[2],
                  struct error *err);

int ssd_load(struct request *req, struct arena *arena, const struct ssd_location *place,
             struct isdct_dump *dump, struct error *err);
