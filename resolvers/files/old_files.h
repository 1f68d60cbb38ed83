/* old_files.h: keeps what a search through a long history of dated files has found.
 *
 * Such a search tries a name or two in each day's folder, and every source repeats it. A file that
 * comes or goes changes its folder, so the result can be checked with one call for each folder, and
 * a request makes that call once for all sources. That a source has no old file at all is trusted
 * for ten minutes, while the topmost folder is unchanged. For template_search.h. */
#pragma once

#include "resolvers/files/template.h"

struct old_file {
    const char *path;
    struct window period;
    struct stat status;
};

struct old_files {
    int64_t end_s; /* their periods had all ended by then */
    VEC(struct old_file) files;
    VEC(struct old_folder) folders; /* in which a name was looked for */
    struct map folder_paths;
};

/* The time before which files count as old, and are not expected to change. */
int64_t old_files_end_s(const struct request *req);

/* Call it before looking into `folder`. Returns 1, or 0 if there is no such folder. */
int old_files_watch(struct request *req, const struct source *source, struct old_files *found,
                    const char *folder, struct error *err);

/* Fills `found`. Returns 1, or 0 if the result is not to be kept. */
typedef int old_search_fn(void *context, struct old_files *found, struct error *err);

/* Fills `found`, whose `end_s` is set, with what is kept under `key` or else by `search`. A short
 * search is not kept, and neither is one that had something to warn of. */
int old_files_find(struct request *req, const struct source *source, const char *key,
                   old_search_fn *search, void *context, struct old_files *found,
                   struct error *err);
