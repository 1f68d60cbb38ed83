/* route_call.h: a path matched to its route, shared by answer.c, listing.c and rendering.c. */
#pragma once

#include "fs/answer.h"

struct route_call {
    const struct answer_context *context;
    struct match match;
    struct view view;
};

struct route_call *route_call_new(const struct answer_context *context, struct request *req,
                                  const char *path, struct error *err);

/* Fails with ENOENT if the route says that the path is not there. */
int route_call_check_exists(struct route_call *call, struct error *err);

/* Sets `call->view.owner`, if the path lies in someone's own folder. */
int route_call_find_owner(struct route_call *call, struct error *err);

/* listing.c */
int route_call_list(struct route_call *call, struct answer *answer, struct error *err);

/* rendering.c. The first function says whether `held` is still current, and reads no content. */
bool route_call_recheck(struct route_call *call, struct file_version held, struct answer *answer);
int route_call_render(struct route_call *call, unsigned attempt, bool *avoid_cache,
                      struct answer *answer, struct error *err);

#define MAX_ATTEMPTS 3
#define TRY_AGAIN EAGAIN /* the code of a failure that deserves another attempt */
