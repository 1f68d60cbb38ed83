#include "fs/mount/caller.h"
#include "fs/mount/requests.h"

/* The kernel holds a lock on the name during a LOOKUP, and a second process that waits behind it
 * ignores even SIGKILL. So a slow one is answered provisionally, and GETATTR does the waiting. */
#define LOOKUP_TIMEOUT_MS 1000
#define WAITER_CHECK_MS 40

static void free_waiter(struct waiter *waiter)
{
    LIST_REMOVE(waiter, of_question);
    LIST_REMOVE(waiter, of_daemon);
    free(waiter);
}

static void end_question(struct daemon *daemon, struct pending_question *pending)
{
    struct node *node = pending->node;
    node->questions[pending->task.kind] = NULL;
    free(pending);
    node_release(&daemon->nodes, node, 1);
}

static void cancel_if_unwanted(struct daemon *daemon, struct pending_question *pending)
{
    if (pending && LIST_EMPTY(&pending->waiters)) {
        pool_cancel(daemon->pool, &pending->task);
        end_question(daemon, pending);
    }
}

/* What an answer does to its node. Each of these returns the errno for its waiters, or 0. On ESTALE
 * the kernel looks the whole path up again, and so comes to a new node. */

static int retire_as_stale(struct daemon *daemon, struct node *node)
{
    node_retire(&daemon->nodes, node);
    return ESTALE;
}

/* When a job id passes to another user, the kernel's permission checks on the way to this node no
 * longer hold, so the job's folder is retired. */
static bool owner_has_changed(struct daemon *daemon, struct node *node, uid_t owner)
{
    struct node *folder = node;
    while (folder && !folder->has_owner_of_its_own)
        folder = folder->parent;
    if (!folder || owner == node->owner)
        return false;
    node_retire(&daemon->nodes, folder);
    return true;
}

static int64_t fresh_until_ms(const struct daemon *daemon, const struct pending_question *pending,
                              const struct answer_status *status)
{
    const int64_t by_ttl_ms = pending->asked_ms + daemon->config->live_ttl_ms;
    const int64_t by_answer_ms = clock_steady_ms() + status->valid_ms;
    return pending->node->is_current ? MIN(by_ttl_ms, by_answer_ms) : 0;
}

static void mark_fresh(const struct daemon *daemon, const struct pending_question *pending,
                       const struct answer_status *status)
{
    pending->node->is_confirmed = true;
    pending->node->fresh_until_ms = fresh_until_ms(daemon, pending, status);
}

static bool matches_reply(const struct node *node, const struct reply *reply)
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

/* Moves the question to a new node for its path. A stale render stays with the old node. */
static int replace_node(struct daemon *daemon, struct pending_question *pending,
                        enum path_kind kind)
{
    struct node *old = pending->node;
    struct node *node = node_new(&daemon->nodes, old->parent, old->path);
    if (!node)
        return ENOMEM;
    node->kind = kind;
    node->audience = old->audience;
    node->has_owner_of_its_own = old->has_owner_of_its_own;
    node->questions[ASK_LOOKUP] = pending;
    pending->node = node;
    old->questions[ASK_LOOKUP] = NULL;
    node_release(&daemon->nodes, old, 1);
    return 0;
}

static int after_lookup(struct daemon *daemon, struct pending_question *pending,
                        const struct reply *reply)
{
    const struct answer_status *status = &reply->status;
    struct node *node = pending->node;
    if (status->err.code == ENOENT) {
        node_retire(&daemon->nodes, node);
        return ENOENT;
    }
    /* The file was rendered during this lookup, so the node is newer than the reply. */
    if (node->version.is_known && !pending->task.held.is_known)
        return 0;
    /* A known folder survives an outage, because it may be some shell's working folder. */
    if (status->err.code && node->kind != PATH_FILE)
        return node->kind == PATH_FOLDER && node->is_confirmed ? 0 : status->err.code;
    if (status->err.code)
        return node->version.is_known ? replace_node(daemon, pending, PATH_FILE) : 0;

    if (node->kind == PATH_LINK && owner_has_changed(daemon, node, status->owner))
        return retire_as_stale(daemon, node);
    if (!matches_reply(node, reply) && replace_node(daemon, pending, status->kind) != 0)
        return ENOMEM;
    node = pending->node;
    if (node->kind == PATH_LINK && !node->target && !(node->target = strdup(reply->text)))
        return ENOMEM;
    if (node->has_owner_of_its_own)
        node->owner = status->owner;
    mark_fresh(daemon, pending, status);
    return 0;
}

static int after_render(struct daemon *daemon, struct pending_question *pending,
                        const struct answer_status *status, int *fd)
{
    struct node *node = pending->node;
    if (status->err.code == ENOENT)
        node_retire(&daemon->nodes, node);
    if (status->err.code)
        return status->err.code;
    shared_state_count(daemon->shared, COUNT_RENDERS, status->was_rendered);
    shared_state_count(daemon->shared, COUNT_CACHE_HITS, status->was_in_cache);

    if (owner_has_changed(daemon, node, status->owner) ||
        (node->version.is_known && !file_version_has_same_bytes(node->version, status->version)))
        return retire_as_stale(daemon, node);
    if (!node->version.is_known)
        node->version = status->version;
    node_attach(&daemon->nodes, node, take_fd(fd));
    if (status->was_rendered) /* which may have evicted others */
        nodes_close_idle_files(&daemon->nodes);
    mark_fresh(daemon, pending, status);
    return 0;
}

static int after_listing(struct daemon *daemon, struct pending_question *pending,
                         const struct answer_status *status, int fd, char **listing)
{
    struct node *node = pending->node;
    if (status->err.code)
        return status->err.code;
    if (owner_has_changed(daemon, node, status->owner))
        return retire_as_stale(daemon, node);
    const size_t size = (size_t)status->version.size;
    if (!(*listing = malloc(size + 1)))
        return ENOMEM;
    if (read_all_at(fd, *listing, size, 0) < 0)
        return EIO;
    listing_cache_add(&daemon->listings, node, (struct slice){ *listing, size },
                      fresh_until_ms(daemon, pending, status));
    return 0;
}

static void log_reply(struct daemon *daemon, const struct pending_question *pending,
                      const struct reply *reply)
{
    const struct node *node = pending->node;
    const struct error *err = &reply->status.err;
    const uid_t owner = reply->status.owner != NO_OWNER ? reply->status.owner : node->owner;
    for (const char *note = NULL; (note = reply_next_note(reply, note));)
        daemon_log(daemon, node->path, owner, 0, note);
    const bool render_will_log = pending->task.kind == ASK_LOOKUP && node->kind == PATH_FILE;
    if (err->code && err->code != ENOENT && !render_will_log)
        daemon_log(daemon, node->path, owner, err->code, err->text);
}

static void take_reply(struct pool_task *task, const struct reply *reply, int given_fd)
{
    struct daemon *daemon = task->context;
    struct pending_question *pending = (struct pending_question *)task;
    AUTO_CLOSE int fd = given_fd;
    AUTO_FREE char *listing = NULL;
    log_reply(daemon, pending, reply);

    const uintptr_t asked_about = (uintptr_t)pending->node;
    const int code = task->kind == ASK_LOOKUP ? after_lookup(daemon, pending, reply)
                     : task->kind == ASK_LIST
                         ? after_listing(daemon, pending, &reply->status, fd, &listing)
                         : after_render(daemon, pending, &reply->status, &fd);

    const struct slice entries = { listing, listing ? (size_t)reply->status.version.size : 0 };
    for (struct waiter *waiter = LIST_FIRST(&pending->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, of_question);
        /* Only a LOOKUP can be answered with a different node. */
        if (code || (waiter->kind != WANTS_ENTRY && (uintptr_t)pending->node != asked_about))
            fuse_reply_err(waiter->req, code ? code : ESTALE);
        else
            operation_finish(daemon, waiter->req, waiter->kind, pending->node, entries);
        free_waiter(waiter);
    }
    end_question(daemon, pending);
}

/* Waiting. */

/* The kernel sends INTERRUPT for any signal, and only once, so the caller is polled from now on. */
static void note_interrupt(UNUSED fuse_req_t req, void *waiter)
{
    ((struct waiter *)waiter)->was_interrupted = true;
}

static struct pending_question *start_question(struct daemon *daemon, struct node *node,
                                               enum question_kind question, uid_t user)
{
    struct pending_question *pending = malloc(sizeof *pending);
    if (!pending)
        return NULL;
    *pending = (struct pending_question){ { question, node->path, node->version, take_reply, daemon,
                                            user },
                                          node_hold(node),
                                          clock_steady_ms() };
    pool_ask(daemon->pool, &pending->task);
    return node->questions[question] = pending;
}

void pending_join(struct daemon *daemon, struct node *node, enum question_kind question,
                  fuse_req_t req, enum request_kind kind)
{
    struct pending_question *pending = node->questions[question];
    const uid_t user = fuse_req_ctx(req)->uid;
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter || (!pending && !(pending = start_question(daemon, node, question, user)))) {
        free(waiter);
        fuse_reply_err(req, ENOMEM);
        return;
    }
    pool_share(daemon->pool, &pending->task, user);
    /* The timeout counts from when the question was asked, so the waits of queued lookups do not
     * add up. */
    *waiter =
        (struct waiter){ req, kind, fuse_req_ctx(req)->pid, pending->asked_ms, .pending = pending };
    LIST_INSERT_HEAD(&pending->waiters, waiter, of_question);
    LIST_INSERT_HEAD(&daemon->waiters, waiter, of_daemon);
    fuse_req_interrupt_func(req, note_interrupt, waiter);
}

static void answer_provisionally(struct daemon *daemon, struct waiter *waiter)
{
    struct node *old = waiter->pending->node;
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
    free_waiter(waiter);
}

/* A lookup that was answered provisionally goes on for the sake of the render, and ends with it. */
static void interrupt_waiter(struct daemon *daemon, struct waiter *waiter)
{
    struct node *node = node_hold(waiter->pending->node);
    fuse_reply_err(waiter->req, EINTR);
    free_waiter(waiter);
    for (size_t i = 0; i < COUNT_OF(node->questions); i++)
        cancel_if_unwanted(daemon, node->questions[i]);
    node_release(&daemon->nodes, node, 1);
}

void pending_check_waiters(struct daemon *daemon)
{
    const int64_t now_ms = clock_steady_ms();
    if (now_ms - daemon->waiters_checked_ms < WAITER_CHECK_MS)
        return;
    daemon->waiters_checked_ms = now_ms;
    for (struct waiter *waiter = LIST_FIRST(&daemon->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, of_daemon);
        if (waiter->was_interrupted && caller_has_stop_signal(waiter->thread))
            interrupt_waiter(daemon, waiter);
        else if (waiter->kind == WANTS_ENTRY && now_ms - waiter->since_ms >= LOOKUP_TIMEOUT_MS)
            answer_provisionally(daemon, waiter);
    }
}

void pending_cancel_all(struct daemon *daemon)
{
    for (struct waiter *waiter = LIST_FIRST(&daemon->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, of_daemon);
        fuse_reply_err(waiter->req, ENOTCONN);
        free_waiter(waiter);
    }
    for (struct node *node = LIST_FIRST(&daemon->nodes.all); node;
         node = LIST_NEXT(node, all_nodes)) {
        for (size_t i = 0; i < COUNT_OF(node->questions); i++) {
            if (node->questions[i])
                pool_cancel(daemon->pool, &node->questions[i]->task);
            free(node->questions[i]);
            node->questions[i] = NULL;
        }
    }
}
