#include "fs/answer.h"

#include "cache/index.h"
#include "cache/trim.h"
#include "common/number.h"
#include "fs/route_call.h"
#include "resolvers/request/dependencies.h"

struct route_call *route_call_new(const struct answer_context *context, struct request *req,
                                  const char *path, struct error *err)
{
    struct route_call *call = arena_alloc_raw(req->arena, 1, sizeof *call);
    if (router_match(path, req->now_s, &call->match, err) < 0)
        return NULL;
    call->context = context;
    call->view = (struct view){
        .req = req,
        .arena = req->arena,
        .path = path,
        .route = call->match.branch->route,
        .window = call->match.when.window,
        .owner = NO_OWNER,
        .shared = context->shared,
    };
    memcpy(call->view.args, call->match.args, sizeof call->view.args);
    if (call->match.when.moves)
        request_is_live(req);
    return call;
}

int route_call_check_exists(struct route_call *call, struct error *err)
{
    const struct route *route = call->view.route;
    const int exists = route->exists ? route->exists(&call->view, err) : 1;
    if (exists != 0)
        return MIN(exists, 0);

    const char *job = view_arg(&call->view, "job");
    if (job && call->match.owner_length == strlen(call->view.path))
        return fail(err, ENOENT, "no source knows of job %s", job);
    return fail(err, ENOENT, "no source has data for /%s; `tokiofs check` shows what is set up",
                call->view.path);
}

int route_call_find_owner(struct route_call *call, struct error *err)
{
    if (!call->match.owner_length)
        return 0;
    struct view *view = &call->view;
    const char *path = arena_copy(view->arena, view->path, call->match.owner_length);
    struct route_call *folder = route_call_new(call->context, view->req, path, err);
    if (!folder || route_call_check_exists(folder, err) < 0)
        return -1;
    view->owner = folder->view.owner;
    return 0;
}

static int follow_when_link(struct route_call *call, const char **target, struct error *err)
{
    struct view *view = &call->view;
    const struct when_alias *alias = call->match.branch->alias;
    const int64_t now_s = view->req->now_s;
    deps_expire_in(view->req->deps, (day_start_s(day_of(now_s) + 1) - now_s - 1) * 1000);
    if (alias) {
        *target = arena_strdup(view->arena, when_alias_period(alias, now_s).text);
        return 0;
    }

    struct days days = { 0 };
    if (view->route->days && view->route->days(view, &days, err) < 0)
        return -1;
    if (days.count == 0)
        return fail(err, ENOENT, "there is no day with data, so none is the latest");
    days_sort_unique(&days);
    *target = arena_strdup(view->arena, day_text(days.items[days.count - 1]).text);
    return 0;
}

static int look_up(struct route_call *call, struct file_version held, struct answer *answer,
                   struct error *err)
{
    const struct branch *branch = call->match.branch;
    const bool may_be_link =
        branch->kind == PATH_LINK || (branch->kind == PATH_FILE && branch->route->link);
    if (may_be_link && route_call_find_owner(call, err) < 0)
        return -1;
    if (branch->is_when_link)
        return follow_when_link(call, &answer->target, err);

    if (branch->kind == PATH_FILE) {
        if (may_be_link && branch->route->link(&call->view, &answer->target, err) > 0) {
            answer->status.kind = PATH_LINK;
            return 0;
        }
        if (held.is_known && route_call_recheck(call, held, answer))
            return 0;
        /* If a source fails, the file is taken to exist, and reading it reports the cause. */
        if (route_call_check_exists(call, err) < 0 && err->code == ENOENT)
            return -1;
        return 0;
    }

    if (branch->kind == PATH_LINK && route_call_check_exists(call, err) < 0)
        return -1;
    const int is_link =
        branch->route->link ? branch->route->link(&call->view, &answer->target, err) : 0;
    if (is_link > 0)
        answer->status.kind = PATH_LINK;
    if (is_link == 0 && branch->kind == PATH_LINK)
        return fail(err, ENOENT, "no source has data for /%s", call->view.path);
    return is_link ? MIN(is_link, 0) : route_call_check_exists(call, err);
}

struct attempt {
    enum question_kind kind;
    const char *path;
    struct file_version held;
    unsigned number; /* from 1 */
    bool avoid_cache;
};

static int try_once(const struct answer_context *context, struct request *req,
                    struct attempt *attempt, struct answer *answer, struct error *err)
{
    struct route_call *call = route_call_new(context, req, attempt->path, err);
    if (!call)
        return -1;
    const enum path_kind kind = answer->status.kind = call->match.branch->kind;
    int result;
    if (attempt->kind == ASK_LOOKUP)
        result = look_up(call, attempt->held, answer, err);
    else if (attempt->kind == ASK_LIST)
        result = kind == PATH_FOLDER ? route_call_list(call, answer, err)
                                     : fail(err, ENOTDIR, "not a folder");
    else
        result = kind == PATH_FILE
                     ? route_call_render(call, attempt->number, &attempt->avoid_cache, answer, err)
                     : fail(err, EISDIR, "is a folder; try `tokiofs ls`");
    answer->status.owner = call->view.owner;
    return result;
}

static void end_use_of_indexes(struct request *req)
{
    const int64_t limit_bytes = req->config->index_size_bytes;
    if (!index_end_request(req->cache))
        return;
    if (cache_trim_indexes(req->cache, limit_bytes))
        request_note(req,
                     "the indexes passed %s, so one that is in use starts again; raise index_size",
                     human_bytes((double)limit_bytes).text);
}

/* Copies out of the request what the answer needs. */
static void copy_results(struct arena *arena, struct request *req, struct answer *answer)
{
    const int64_t until_ms = MIN(req->deps->expires_ms, req->deps->recheck_ms);
    const int64_t left_ms = req->deps->is_uncacheable ? 0 : until_ms - clock_wall_ms();
    answer->status.valid_ms = MAX(MIN(left_ms, req->config->live_ttl_ms), 0);
    answer->target = arena_strdup(arena, answer->target);
    for (size_t i = 0; i < req->notes.lines.count; i++)
        names_add(arena, &answer->notes, arena_strdup(arena, req->notes.lines.items[i]));
    if (req->notes.dropped)
        names_add(arena, &answer->notes,
                  arena_printf(arena, "%zu more warnings; a shorter window shows them",
                               req->notes.dropped));
}

struct answer answer_question(struct arena *arena, const struct answer_context *context,
                              enum question_kind kind, const char *path, struct file_version held)
{
    for (struct attempt attempt = { kind, path, held, .number = 1 };; attempt.number++) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct request *req = request_new(&scratch, context->config, context->cache);
        req->on_enter = context->on_enter;
        req->enter_context = context->enter_context;
        req->recorder = context->recorder;
        config_set_consulted(0);

        struct answer answer = { .status.owner = NO_OWNER, .fd = -1 };
        struct error err = { EIO, "failed without saying why" };
        const bool failed = try_once(context, req, &attempt, &answer, &err) < 0;
        const bool should_retry =
            context->cache->index_was_damaged || (failed && err.code == TRY_AGAIN);
        end_use_of_indexes(req);

        if (!should_retry || attempt.number == MAX_ATTEMPTS) {
            if (failed) {
                answer.status.err = err;
                answer.status.err.code = err.code <= 0 || err.code == TRY_AGAIN ? EIO : err.code;
            }
            copy_results(arena, req, &answer);
            return answer;
        }
        close_fd(&answer.fd);
    }
}
