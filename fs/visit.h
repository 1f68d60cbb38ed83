/* visit.h: a matched path within a request: what answer.c and its two halves share. */
#pragma once

#include "fs/answer.h"

struct visit {
    const struct answer_context *desk;
    struct match match;
    struct view view;
    uint64_t identity; /* what the row's `identify` gave, or 0 */
};

struct visit *visit_path(const struct answer_context *desk, struct request *req, const char *path,
                         struct error *err);

/* Fails with ENOENT if the row says that the path is not there. */
int visit_confirm(struct visit *visit, struct error *err);

/* Sets `visit->view.owner`, if the path lies in someone's own folder. */
int visit_find_owner(struct visit *visit, struct error *err);

/* listing.c */
int visit_list(struct visit *visit, struct answer *answer, struct error *err);

/* rendering.c. The first says whether `held` is what a render would give; it reads no content. */
bool visit_recheck(struct visit *visit, struct file_version held, struct answer *answer);
int visit_render(struct visit *visit, unsigned attempt, bool *avoid_cache, struct answer *answer,
                 struct error *err);

#define VISIT_MAX_ATTEMPTS 3
#define TRY_AGAIN EAGAIN /* the code of a failure that deserves another attempt */
