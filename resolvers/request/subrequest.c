#include "resolvers/request/subrequest.h"

#include "resolvers/request/dependencies.h"

#define PARENT_KEY "parent request"
#define MAX_DEPENDENCIES 8192

struct request *subrequest_begin(struct subrequest *sub)
{
    subrequest_end(sub);
    const struct request *outer = sub->outer;
    sub->req = request_new(&sub->arena, outer->config, outer->cache);
    sub->req->now_s = outer->now_s;
    sub->req->on_enter = outer->on_enter;
    sub->req->enter_context = outer->enter_context;
    sub->req->recorder = outer->recorder;
    *request_handle(sub->req, PARENT_KEY) = sub->outer;
    return sub->req;
}

struct request *subrequest_parent(struct request *req)
{
    struct request *parent = *request_handle(req, PARENT_KEY);
    return parent ? parent : req;
}

static bool is_lookup(const struct dependency *dependency)
{
    return dependency->kind == DEPENDS_ON_LOOKUP;
}

void subrequest_end(struct subrequest *sub)
{
    struct request *outer = sub->outer, *req = sub->req;
    if (!req)
        return;
    if (outer->deps->dependencies.count > MAX_DEPENDENCIES) {
        deps_drop(req->deps, is_lookup);
        request_is_live(outer);
    }
    deps_merge(outer->deps, req->deps);
    notes_merge(&outer->notes, &req->notes);

    sub->req = NULL;
    arena_free(&sub->arena);
}
