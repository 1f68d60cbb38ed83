#include "resolvers/request/subrequest.h"

#include "resolvers/request/dependencies.h"

#define PARENT_KEY "parent request"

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

static void forget_files(struct dependencies *deps, const struct source *source)
{
    size_t kept = 0;
    vec_each(const struct dependency, dependency, &deps->dependencies)
        if (strcmp(dependency->source, source->name) != 0)
            deps->dependencies.items[kept++] = *dependency;
    deps->dependencies.count = kept;
}

void subrequest_end(struct subrequest *sub)
{
    struct request *outer = sub->outer, *req = sub->req;
    if (!req)
        return;
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->has_own_index)
            forget_files(req->deps, sources[i]);
    request_is_live(outer);
    deps_merge(outer->deps, req->deps);
    notes_merge(&outer->notes, &req->notes);

    sub->req = NULL;
    arena_free(&sub->arena);
}
