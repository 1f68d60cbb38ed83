#include "resolvers/request/subrequest.h"

#include "resolvers/catalog/catalog.h"
#include "resolvers/request/dependencies.h"

#define SENDER_KEY "errand sender"

struct request *errand_begin(struct errand *errand)
{
    errand_end(errand);
    const struct request *outer = errand->outer;
    errand->req = request_new(&errand->arena, outer->config, outer->cache);
    errand->req->now_s = outer->now_s;
    errand->req->gate = outer->gate;
    errand->req->gate_context = outer->gate_context;
    *request_handle(errand->req, SENDER_KEY) = errand->outer;
    return errand->req;
}

struct request *errand_sender(struct request *req)
{
    struct request *sender = *request_handle(req, SENDER_KEY);
    return sender ? sender : req;
}

static void forget_logs(struct basis *basis)
{
    size_t kept = 0;
    vec_each(const struct dependency, dependency, &basis->dependencies)
        if (strcmp(dependency->source, darshan_source.name) != 0)
            basis->dependencies.items[kept++] = *dependency;
    basis->dependencies.count = kept;
}

void errand_end(struct errand *errand)
{
    struct request *outer = errand->outer, *req = errand->req;
    if (!req)
        return;
    forget_logs(req->basis);
    request_is_live(outer);
    basis_merge(outer->basis, req->basis);
    vec_each(const char *const, line, &req->notes.lines)
        request_note(outer, "%s", *line);
    outer->notes.dropped += req->notes.dropped;

    errand->req = NULL;
    arena_free(&errand->arena);
}
