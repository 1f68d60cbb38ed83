#include "fs/mount/caller.h"
#include "fs/mount/daemon.h"

/* The kernel holds a lock on the name during a LOOKUP, and a second process that waits behind it
 * ignores even SIGKILL. So a slow one is answered provisionally, and GETATTR does the waiting. */
#define LOOKUP_PATIENCE_MS 1000
#define MINDING_MS 40

static void forget_waiter(struct waiter *waiter)
{
    LIST_REMOVE(waiter, of_inquiry);
    LIST_REMOVE(waiter, of_daemon);
    free(waiter);
}

static void end_inquiry(struct daemon *daemon, struct inquiry *inquiry)
{
    struct node *node = inquiry->node;
    node->inquiries[inquiry->task.kind] = NULL;
    free(inquiry);
    node_release(&daemon->nodes, node, 1);
}

/* What an answer does to its node. Each of these returns the errno for its waiters, or 0. On ESTALE
 * the kernel looks the whole path up again, and so comes to a new node. */

static int supersede(struct daemon *daemon, struct node *node)
{
    node_retire(&daemon->nodes, node);
    return ESTALE;
}

/* A job id that has passed to another user: what was allowed on the way here no longer is. */
static bool has_changed_hands(struct daemon *daemon, struct node *node, uid_t owner)
{
    struct node *folder = node;
    while (folder && !folder->has_owner_of_its_own)
        folder = folder->parent;
    if (!folder || owner == node->owner)
        return false;
    node_retire(&daemon->nodes, folder);
    return true;
}

static int64_t fresh_until_ms(const struct daemon *daemon, const struct inquiry *inquiry,
                              const struct answer_status *status)
{
    const int64_t by_ttl_ms = inquiry->asked_ms + daemon->config->live_ttl_ms;
    const int64_t by_answer_ms = clock_steady_ms() + status->lasts_ms;
    return inquiry->node->is_current ? MIN(by_ttl_ms, by_answer_ms) : 0;
}

static void freshen(const struct daemon *daemon, const struct inquiry *inquiry,
                    const struct answer_status *status)
{
    inquiry->node->is_confirmed = true;
    inquiry->node->fresh_until_ms = fresh_until_ms(daemon, inquiry, status);
}

static bool is_same_thing(const struct node *node, const struct reply *reply)
{
    const struct answer_status *status = &reply->status;
    if (status->kind != node->kind)
        return false;
    if (node->kind == PATH_FILE)
        return !node->version.is_known ||
               (status->version.is_known && status->owner == node->owner);
    if (node->kind == PATH_LINK)
        return !node->target || strcmp(node->target, reply->text) == 0;
    return !node->has_owner_of_its_own || !node->is_confirmed || status->owner == node->owner;
}

/* Moves the inquiry to a new node for its path, which is how a stale render is left behind. */
static int renew(struct daemon *daemon, struct inquiry *inquiry, enum path_kind kind)
{
    struct node *old = inquiry->node;
    struct node *node = node_new(&daemon->nodes, old->parent, old->path);
    if (!node)
        return ENOMEM;
    node->kind = kind;
    node->audience = old->audience;
    node->has_owner_of_its_own = old->has_owner_of_its_own;
    node->inquiries[ASK_LOOKUP] = inquiry;
    inquiry->node = node;
    old->inquiries[ASK_LOOKUP] = NULL;
    node_release(&daemon->nodes, old, 1);
    return 0;
}

static int after_lookup(struct daemon *daemon, struct inquiry *inquiry, const struct reply *reply)
{
    const struct answer_status *status = &reply->status;
    struct node *node = inquiry->node;
    if (status->err.code == ENOENT) {
        node_retire(&daemon->nodes, node);
        return ENOENT;
    }
    /* A reader had it made while we asked, which is later word than ours. */
    if (node->version.is_known && !inquiry->task.held.is_known)
        return 0;
    /* A shell may be standing in a folder, which is not taken from it for an outage. */
    if (status->err.code && node->kind != PATH_FILE)
        return node->kind == PATH_FOLDER && node->is_confirmed ? 0 : status->err.code;
    if (status->err.code)
        return node->version.is_known ? renew(daemon, inquiry, PATH_FILE) : 0;

    if (node->kind == PATH_LINK && has_changed_hands(daemon, node, status->owner))
        return supersede(daemon, node);
    if (!is_same_thing(node, reply) && renew(daemon, inquiry, status->kind) != 0)
        return ENOMEM;
    node = inquiry->node;
    if (node->kind == PATH_LINK && !node->target && !(node->target = strdup(reply->text)))
        return ENOMEM;
    if (node->has_owner_of_its_own)
        node->owner = status->owner;
    freshen(daemon, inquiry, status);
    return 0;
}

static int after_render(struct daemon *daemon, struct inquiry *inquiry,
                        const struct answer_status *status, int *fd)
{
    struct node *node = inquiry->node;
    if (status->err.code == ENOENT)
        node_retire(&daemon->nodes, node);
    if (status->err.code)
        return status->err.code;
    shared_state_count(daemon->shared, COUNT_RENDERS, status->was_rendered);
    shared_state_count(daemon->shared, COUNT_CACHE_HITS, status->was_in_cache);

    if (has_changed_hands(daemon, node, status->owner) ||
        (node->version.is_known && !file_version_has_same_bytes(node->version, status->version)))
        return supersede(daemon, node);
    if (!node->version.is_known)
        node->version = status->version;
    node_attach(&daemon->nodes, node, take_fd(fd));
    freshen(daemon, inquiry, status);
    return 0;
}

static int after_listing(struct daemon *daemon, struct inquiry *inquiry,
                         const struct answer_status *status, int fd, char **listing)
{
    struct node *node = inquiry->node;
    if (status->err.code)
        return status->err.code;
    if (has_changed_hands(daemon, node, status->owner))
        return supersede(daemon, node);
    const size_t size = (size_t)status->version.size;
    if (!(*listing = malloc(size + 1)))
        return ENOMEM;
    if (read_all_at(fd, *listing, size, 0) < 0)
        return EIO;
    rolls_keep(&daemon->rolls, node, (struct slice){ *listing, size },
               fresh_until_ms(daemon, inquiry, status));
    return 0;
}

static void log_reply(struct daemon *daemon, const struct inquiry *inquiry,
                      const struct reply *reply)
{
    const struct node *node = inquiry->node;
    const struct error *err = &reply->status.err;
    const uid_t owner = reply->status.owner != NO_OWNER ? reply->status.owner : node->owner;
    for (const char *note = NULL; (note = reply_next_note(reply, note));)
        daemon_log(daemon, node->path, owner, 0, note);
    const bool render_will_tell = inquiry->task.kind == ASK_LOOKUP && node->kind == PATH_FILE;
    if (err->code && err->code != ENOENT && !render_will_tell)
        daemon_log(daemon, node->path, owner, err->code, err->text);
}

static void take_reply(struct pool_task *task, const struct reply *reply, int given_fd)
{
    struct daemon *daemon = task->context;
    struct inquiry *inquiry = (struct inquiry *)task;
    AUTO_CLOSE int fd = given_fd;
    AUTO_FREE char *listing = NULL;
    log_reply(daemon, inquiry, reply);

    const uintptr_t asked_about = (uintptr_t)inquiry->node;
    const int code = task->kind == ASK_LOOKUP ? after_lookup(daemon, inquiry, reply)
                     : task->kind == ASK_LIST
                         ? after_listing(daemon, inquiry, &reply->status, fd, &listing)
                         : after_render(daemon, inquiry, &reply->status, &fd);

    const struct slice entries = { listing, listing ? (size_t)reply->status.version.size : 0 };
    for (struct waiter *waiter = LIST_FIRST(&inquiry->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, of_inquiry);
        /* Only a LOOKUP can be told of another node. */
        if (code || (waiter->kind != WANTS_ENTRY && (uintptr_t)inquiry->node != asked_about))
            fuse_reply_err(waiter->req, code ? code : ESTALE);
        else
            operation_finish(daemon, waiter->req, waiter->kind, inquiry->node, entries);
        forget_waiter(waiter);
    }
    end_inquiry(daemon, inquiry);
}

/* Waiting. */

/* The kernel says this for any signal, and only once, so from here on the caller is watched. */
static void note_interrupt(UNUSED fuse_req_t req, void *waiter)
{
    ((struct waiter *)waiter)->was_interrupted = true;
}

static struct inquiry *start_inquiry(struct daemon *daemon, struct node *node,
                                     enum question_kind question)
{
    struct inquiry *inquiry = malloc(sizeof *inquiry);
    if (!inquiry)
        return NULL;
    *inquiry = (struct inquiry){ { question, node->path, node->version, take_reply, daemon },
                                 node_hold(node),
                                 clock_steady_ms() };
    pool_ask(daemon->pool, &inquiry->task);
    return node->inquiries[question] = inquiry;
}

void inquiry_join(struct daemon *daemon, struct node *node, enum question_kind question,
                  fuse_req_t req, enum request_kind kind)
{
    struct inquiry *inquiry = node->inquiries[question];
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter || (!inquiry && !(inquiry = start_inquiry(daemon, node, question)))) {
        free(waiter);
        fuse_reply_err(req, ENOMEM);
        return;
    }
    /* A lookup's second counts from the asking, so that those queued behind it do not add up. */
    *waiter =
        (struct waiter){ req, kind, fuse_req_ctx(req)->pid, inquiry->asked_ms, .inquiry = inquiry };
    LIST_INSERT_HEAD(&inquiry->waiters, waiter, of_inquiry);
    LIST_INSERT_HEAD(&daemon->waiters, waiter, of_daemon);
    fuse_req_interrupt_func(req, note_interrupt, waiter);
}

static void answer_provisionally(struct daemon *daemon, struct waiter *waiter)
{
    struct node *old = waiter->inquiry->node;
    const bool may_be_stale = old->version.is_known || old->target;
    struct node *node =
        may_be_stale ? node_new(&daemon->nodes, old->parent, old->path) : node_hold(old);
    if (node) {
        node->kind = old->kind;
        node->audience = old->audience;
        operation_finish(daemon, waiter->req, WANTS_ENTRY, node, (struct slice){ 0 });
        node_release(&daemon->nodes, node, 1);
    } else {
        fuse_reply_err(waiter->req, ENOMEM);
    }
    forget_waiter(waiter);
}

static void let_go(struct daemon *daemon, struct waiter *waiter, int code)
{
    struct inquiry *inquiry = waiter->inquiry;
    fuse_reply_err(waiter->req, code);
    forget_waiter(waiter);
    /* A render can be long, and nobody wants this one now. */
    if (LIST_EMPTY(&inquiry->waiters) && inquiry->task.kind == ASK_RENDER) {
        pool_cancel(daemon->pool, &inquiry->task);
        end_inquiry(daemon, inquiry);
    }
}

void inquiries_mind(struct daemon *daemon)
{
    const int64_t now_ms = clock_steady_ms();
    if (now_ms - daemon->minded_ms < MINDING_MS)
        return;
    daemon->minded_ms = now_ms;
    for (struct waiter *waiter = LIST_FIRST(&daemon->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, of_daemon);
        if (waiter->was_interrupted && caller_wants_out(waiter->thread))
            let_go(daemon, waiter, EINTR);
        else if (waiter->kind == WANTS_ENTRY && now_ms - waiter->since_ms >= LOOKUP_PATIENCE_MS)
            answer_provisionally(daemon, waiter);
    }
}

void inquiries_abandon(struct daemon *daemon)
{
    for (struct waiter *waiter = LIST_FIRST(&daemon->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, of_daemon);
        fuse_reply_err(waiter->req, ENOTCONN);
        forget_waiter(waiter);
    }
    for (struct node *node = LIST_FIRST(&daemon->nodes.all); node;
         node = LIST_NEXT(node, siblings)) {
        for (size_t i = 0; i < COUNT_OF(node->inquiries); i++) {
            if (node->inquiries[i])
                pool_cancel(daemon->pool, &node->inquiries[i]->task);
            free(node->inquiries[i]);
            node->inquiries[i] = NULL;
        }
    }
}
