#include "fs/answer.h"

#include "cache/index.h"
#include "fs/visit.h"
#include "resolvers/request/dependencies.h"

struct visit *visit_path(const struct answer_context *desk, struct request *req, const char *path,
                         struct error *err)
{
    struct visit *visit = arena_alloc_raw(req->arena, 1, sizeof *visit);
    if (router_match(path, req->now_s, &visit->match, err) < 0)
        return NULL;
    visit->desk = desk;
    visit->identity = 0;
    visit->view = (struct view){
        .req = req,
        .arena = req->arena,
        .path = path,
        .route = visit->match.branch->route,
        .window = visit->match.when.window,
        .owner = NO_OWNER,
        .shared = desk->shared,
    };
    memcpy(visit->view.args, visit->match.args, sizeof visit->view.args);
    if (visit->match.when.moves)
        request_is_live(req);
    return visit;
}

int visit_confirm(struct visit *visit, struct error *err)
{
    const struct route *route = visit->view.route;
    const int exists = route->exists ? route->exists(&visit->view, err) : 1;
    if (exists != 0)
        return MIN(exists, 0);

    const char *job = view_arg(&visit->view, "job");
    if (job && visit->match.owner_length == strlen(visit->view.path))
        return fail(err, ENOENT, "no source knows of job %s", job);
    return fail(err, ENOENT, "no source has data for /%s; `tokiofs check` shows what is set up",
                visit->view.path);
}

int visit_find_owner(struct visit *visit, struct error *err)
{
    if (!visit->match.owner_length)
        return 0;
    struct view *view = &visit->view;
    const char *path = arena_copy(view->arena, view->path, visit->match.owner_length);
    struct visit *folder = visit_path(visit->desk, view->req, path, err);
    if (!folder || visit_confirm(folder, err) < 0)
        return -1;
    view->owner = folder->view.owner;
    return 0;
}

static int follow_day_link(struct visit *visit, const char **target, struct error *err)
{
    struct view *view = &visit->view;
    const enum day_link which = visit->match.branch->day_link;
    int32_t day = day_of(view->req->now_s);
    deps_expire_in(view->req->deps, (day_start_s(day + 1) - view->req->now_s - 1) * 1000);

    if (which == LINK_LATEST) {
        struct days days = { 0 };
        if (view->route->days && view->route->days(view, &days, err) < 0)
            return -1;
        if (days.count == 0)
            return fail(err, ENOENT, "there is no day with data, so none is the latest");
        days_sort_unique(&days);
        day = days.items[days.count - 1];
    }
    *target = arena_strdup(view->arena, day_text(day - (which == LINK_YESTERDAY)).text);
    return 0;
}

static int look_up(struct visit *visit, struct file_version held, struct answer *answer,
                   struct error *err)
{
    const struct branch *branch = visit->match.branch;
    if (branch->kind == PATH_LINK && visit_find_owner(visit, err) < 0)
        return -1;
    if (branch->day_link)
        return follow_day_link(visit, &answer->target, err);

    if (branch->kind == PATH_FILE) {
        if (held.is_known && visit_recheck(visit, held, answer))
            return 0;
        /* In doubt a file is there, and reading it says what is wrong. */
        if (visit_confirm(visit, err) < 0 && err->code == ENOENT)
            return -1;
        return 0;
    }

    if (branch->kind == PATH_LINK && visit_confirm(visit, err) < 0)
        return -1;
    const int is_link =
        branch->route->link ? branch->route->link(&visit->view, &answer->target, err) : 0;
    if (is_link > 0)
        answer->status.kind = PATH_LINK;
    if (is_link == 0 && branch->kind == PATH_LINK)
        return fail(err, ENOENT, "no source has data for /%s", visit->view.path);
    return is_link ? MIN(is_link, 0) : visit_confirm(visit, err);
}

struct attempt {
    enum question_kind kind;
    const char *path;
    struct file_version held;
    unsigned number; /* from 1 */
    bool avoid_cache;
};

static int try_once(const struct answer_context *desk, struct request *req, struct attempt *attempt,
                    struct answer *answer, struct error *err)
{
    struct visit *visit = visit_path(desk, req, attempt->path, err);
    if (!visit)
        return -1;
    const enum path_kind kind = answer->status.kind = visit->match.branch->kind;
    int result;
    if (attempt->kind == ASK_LOOKUP)
        result = look_up(visit, attempt->held, answer, err);
    else if (attempt->kind == ASK_LIST)
        result = kind == PATH_FOLDER ? visit_list(visit, answer, err)
                                     : fail(err, ENOTDIR, "not a folder");
    else
        result = kind == PATH_FILE
                     ? visit_render(visit, attempt->number, &attempt->avoid_cache, answer, err)
                     : fail(err, EISDIR, "is a folder; try `tokiofs ls`");
    answer->status.owner = visit->view.owner;
    return result;
}

/* Copies out of the request what the answer needs. */
static void conclude(struct arena *arena, struct request *req, struct answer *answer)
{
    const int64_t left_ms = req->deps->is_uncacheable ? 0 : req->deps->expires_ms - clock_wall_ms();
    answer->status.lasts_ms = MAX(MIN(left_ms, req->config->live_ttl_ms), 0);
    answer->target = arena_strdup(arena, answer->target);
    for (size_t i = 0; i < req->notes.lines.count; i++)
        names_add(arena, &answer->notes, arena_strdup(arena, req->notes.lines.items[i]));
    if (req->notes.dropped)
        names_add(arena, &answer->notes,
                  arena_printf(arena, "%zu more warnings; a shorter window shows them",
                               req->notes.dropped));
}

struct answer answer_question(struct arena *arena, const struct answer_context *desk,
                              enum question_kind kind, const char *path, struct file_version held)
{
    for (struct attempt attempt = { kind, path, held, .number = 1 };; attempt.number++) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct request *req = request_new(&scratch, desk->config, desk->cache);
        req->on_enter = desk->on_enter;
        req->enter_context = desk->enter_context;
        req->recorder = desk->recorder;

        struct answer answer = { .status.owner = NO_OWNER, .fd = -1 };
        struct error err = { EIO, "failed without saying why" };
        const bool failed = try_once(desk, req, &attempt, &answer, &err) < 0;
        const bool deserves_another =
            desk->cache->index_was_damaged || (failed && err.code == TRY_AGAIN);
        index_settle(desk->cache);

        if (!deserves_another || attempt.number == VISIT_MAX_ATTEMPTS) {
            if (failed) {
                answer.status.err = err;
                answer.status.err.code = err.code <= 0 || err.code == TRY_AGAIN ? EIO : err.code;
            }
            conclude(arena, req, &answer);
            return answer;
        }
        close_fd(&answer.fd);
    }
}
