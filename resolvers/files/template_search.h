/* template_search.h: one search for dated files. For template.c and template_newest.c. */
#pragma once

#include "resolvers/files/old_files.h"

struct hit {
    struct dated_file file;
    size_t rank; /* of its template */
};

struct search {
    struct request *req;
    const struct template_query *query;
    struct window window;
    bool wants_newest; /* each hit then narrows the window */
    int64_t earlier_s; /* the latest end of a period that was passed over as too early, or 0 */
    const struct template *template;
    VEC(struct hit) hits;
    struct old_files *old; /* takes the folders that are looked into, or is NULL */
};

static inline bool template_is_selected(const char *key, const struct template *template)
{
    return !key || !template->key || strcmp(key, template->key) == 0;
}

/* Fills `hits`, in the order that template_find() gives. */
int template_search_run(struct search *search, struct error *err);
