#include "fs/mount/caller.h"
#include "fs/mount/requests.h"

#include <fcntl.h>
#include <stdio.h>

#define FOR_EVER_S 86400.0

/* A listing as it was when the folder was opened, in the kernel's own format. */
struct open_folder {
    LIST_ENTRY(open_folder) others;
    size_t size;
    char entries[];
};

static void *pointer_of(uint64_t handle)
{
    return (void *)(uintptr_t)handle; /* NOLINT(performance-no-int-to-ptr): it was one of ours */
}

static struct daemon *daemon_of(fuse_req_t req)
{
    return fuse_req_userdata(req);
}

static struct node *node_of(fuse_req_t req, fuse_ino_t id)
{
    return id == FUSE_ROOT_ID ? daemon_of(req)->nodes.top : pointer_of(id);
}

/* With `--darshan . mnt` a worker's search for logs enters the mount, and would deadlock. */
static bool refuse_worker(fuse_req_t req)
{
    if (!pool_owns(daemon_of(req)->pool, fuse_req_ctx(req)->pid))
        return false;
    fuse_reply_err(req, ELOOP);
    return true;
}

/* Replies. */

static mode_t type_of(enum path_kind kind)
{
    return kind == PATH_FOLDER ? S_IFDIR : kind == PATH_LINK ? S_IFLNK : S_IFREG;
}

static struct stat stat_of(const struct daemon *daemon, const struct node *node)
{
    struct stat st = {
        .st_ino = path_inode(node->path),
        .st_mode = type_of(node->kind),
        .st_nlink = 1,
        .st_size = node->target ? (off_t)strlen(node->target) : node->version.size,
        .st_blksize = 128 * KIB,
    };
    st.st_blocks = (st.st_size + 511) / 512; /* with fewer, tar and cp would look for holes */
    st.st_mtime = node->version.is_known ? node->version.mtime_s : daemon->shared->started_s;
    st.st_atime = st.st_ctime = st.st_mtime;
    access_describe(&daemon->access, node->audience, node->owner, &st);
    return st;
}

/* Whether the kernel is sure to refuse this file to the caller. It looks a file up and asks for its
 * attributes before it decides, and neither should set a worker to work. */
static bool is_denied(fuse_req_t req, const struct node *node)
{
    if (node->kind != PATH_FILE)
        return false;
    const struct fuse_ctx *caller = fuse_req_ctx(req);
    const struct stat st = stat_of(daemon_of(req), node);
    return !(st.st_mode & S_IROTH) && caller->uid != 0 && caller->uid != st.st_uid &&
           caller->gid != st.st_gid && !caller_has_group_or_privilege(caller->pid, st.st_gid);
}

/* While a file has no size the kernel may remember nothing, not even the name: how long its render
 * will stay fresh is not known yet. */
static double entry_timeout_s(const struct node *node)
{
    if (!node->is_confirmed || (node->kind == PATH_FILE && !node->version.is_known))
        return 0;
    const int64_t left_ms = node->fresh_until_ms - clock_steady_ms();
    return (double)MAX(left_ms, 0) / 1000;
}

static void reply_entry(struct daemon *daemon, fuse_req_t req, struct node *node)
{
    const double timeout_s = entry_timeout_s(node);
    const struct fuse_entry_param entry = {
        .ino = (uintptr_t)node_hold(node),
        .attr = stat_of(daemon, node),
        .attr_timeout = timeout_s,
        .entry_timeout = timeout_s,
    };
    if (fuse_reply_entry(req, &entry) != 0)
        node_release(&daemon->nodes, node, 1);
}

static void reply_attributes(struct daemon *daemon, fuse_req_t req, const struct node *node)
{
    const struct stat st = stat_of(daemon, node);
    fuse_reply_attr(req, &st, node == daemon->nodes.top ? FOR_EVER_S : entry_timeout_s(node));
}

static void reply_file(struct daemon *daemon, fuse_req_t req, struct node *node)
{
    const struct fuse_file_info file = { .keep_cache = true };
    node_open(&daemon->nodes, node);
    if (fuse_reply_open(req, &file) != 0)
        node_close(&daemon->nodes, node);
}

/* Adds an entry at `at` or, if `entries` is NULL, only measures it. Returns where it ends. */
static size_t add_entry(fuse_req_t req, char *entries, size_t at, const char *name,
                        enum path_kind kind, const char *path)
{
    const size_t size = fuse_add_direntry(req, NULL, 0, name, NULL, 0);
    if (entries) {
        const struct stat st = { .st_ino = path_inode(path), .st_mode = type_of(kind) };
        fuse_add_direntry(req, entries + at, size, name, &st, (off_t)(at + size));
    }
    return at + size;
}

static size_t add_entries(fuse_req_t req, char *entries, const struct node *node,
                          struct slice listing)
{
    size_t at = add_entry(req, entries, 0, ".", PATH_FOLDER, node->path);
    at = add_entry(req, entries, at, "..", PATH_FOLDER, node->parent ? node->parent->path : "");
    enum path_kind kind;
    for (const char *name; listing_next(&listing, &kind, &name);) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s%s", node->path, node->parent ? "/" : "", name);
        at = add_entry(req, entries, at, name, kind, path);
    }
    return at;
}

static void close_folder(struct open_folder *folder)
{
    LIST_REMOVE(folder, others);
    free(folder);
}

static void reply_folder(struct daemon *daemon, fuse_req_t req, const struct node *node,
                         struct slice listing)
{
    struct open_folder *folder = malloc(sizeof *folder + add_entries(req, NULL, node, listing));
    if (!folder) {
        fuse_reply_err(req, ENOMEM);
        return;
    }
    folder->size = add_entries(req, folder->entries, node, listing);
    LIST_INSERT_HEAD(&daemon->folders, folder, others);
    if (fuse_reply_open(req, &(struct fuse_file_info){ .fh = (uintptr_t)folder }) != 0)
        close_folder(folder);
}

void operation_finish(struct daemon *daemon, fuse_req_t req, enum request_kind kind,
                      struct node *node, struct slice listing)
{
    switch (kind) {
    case WANTS_ENTRY:
        reply_entry(daemon, req, node);
        break;
    case WANTS_ATTRIBUTES:
        reply_attributes(daemon, req, node);
        break;
    case WANTS_TARGET:
        fuse_reply_readlink(req, node->target ? node->target : ".");
        break;
    case WANTS_FILE:
        reply_file(daemon, req, node);
        break;
    case WANTS_FOLDER:
        reply_folder(daemon, req, node, listing);
        break;
    }
}

void operations_close_all(struct daemon *daemon)
{
    for (struct open_folder *folder = LIST_FIRST(&daemon->folders), *next; folder; folder = next) {
        next = LIST_NEXT(folder, others);
        free(folder);
    }
    LIST_INIT(&daemon->folders);
}

/* Requests. */

static void on_init(void *context, struct fuse_conn_info *connection)
{
    struct daemon *daemon = context;
    connection->want |= connection->capable & FUSE_CAP_PARALLEL_DIROPS;
    /* A node's bytes never change, and listings say nothing of sizes. */
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_READDIRPLUS |
                                    FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_SPLICE_READ);
    if (daemon->ready_fd >= 0)
        write_all(daemon->ready_fd, "READY=1", strlen("READY=1"));
    close_fd(&daemon->ready_fd);
}

/* The current node for a path, or a new one, with a reference for the caller. A folder that has a
 * new owner, or that vanished and came back, is a new node, and so is everything below it. */
static struct node *node_for(struct daemon *daemon, struct node *parent, const char *path,
                             const struct match *match)
{
    struct node *node = node_find(&daemon->nodes, path);
    if (node && node->parent == parent)
        return node_hold(node);
    node = node_new(&daemon->nodes, parent, path);
    if (node) {
        node->kind = match->branch->kind;
        node->audience = match->audience;
        node->has_owner_of_its_own = match->owner_length == strlen(path);
    }
    return node;
}

static void on_lookup(fuse_req_t req, fuse_ino_t parent_id, const char *name)
{
    if (refuse_worker(req))
        return;
    struct daemon *daemon = daemon_of(req);
    struct node *parent = node_of(req, parent_id);
    shared_state_count(daemon->shared, COUNT_LOOKUPS, 1);

    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s%s%s", parent->path, parent->parent ? "/" : "", name);
    struct match match;
    struct error err;
    if (router_match(path, clock_now_s(), &match, &err) < 0) {
        if (err.code == EFBIG)
            daemon_log(daemon, path, parent->owner, err.code, err.text);
        fuse_reply_err(req, err.code);
        return;
    }
    struct node *node = node_for(daemon, parent, path, &match);
    if (!node) {
        fuse_reply_err(req, ENOMEM);
        return;
    }

    const int64_t now_ms = clock_steady_ms();
    const int64_t known_until_ms = branch_is_certain(match.branch)
                                       ? now_ms + daemon->config->live_ttl_ms + 1
                                       : listing_cache_find(&daemon->listings, node);
    if (known_until_ms > MAX(now_ms, node->fresh_until_ms) && !node->version.is_known) {
        node->is_confirmed = true;
        node->fresh_until_ms = known_until_ms;
    }
    /* A file that is being rendered needs no lookup: it just had one, or is about to fail. */
    if (now_ms < node->fresh_until_ms || (!node->version.is_known && node->questions[ASK_RENDER]) ||
        is_denied(req, node))
        reply_entry(daemon, req, node);
    else
        pending_join(daemon, node, ASK_LOOKUP, req, WANTS_ENTRY);
    node_release(&daemon->nodes, node, 1);
}

static void on_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups)
{
    node_release(&daemon_of(req)->nodes, node_of(req, id), lookups);
    fuse_reply_none(req);
}

static void on_getattr(fuse_req_t req, fuse_ino_t id, UNUSED struct fuse_file_info *file)
{
    struct daemon *daemon = daemon_of(req);
    struct node *node = node_of(req, id);
    const bool needs_render = node->kind == PATH_FILE && !node->version.is_known &&
                              !caller_is_one_of(fuse_req_ctx(req)->pid, &daemon->config->listers) &&
                              !is_denied(req, node);
    if (!needs_render && (node->is_confirmed || node->kind == PATH_FILE))
        reply_attributes(daemon, req, node);
    else if (!refuse_worker(req))
        pending_join(daemon, node, needs_render ? ASK_RENDER : ASK_LOOKUP, req, WANTS_ATTRIBUTES);
}

static void on_readlink(fuse_req_t req, fuse_ino_t id)
{
    struct node *node = node_of(req, id);
    if (node->target)
        fuse_reply_readlink(req, node->target);
    else
        pending_join(daemon_of(req), node, ASK_LOOKUP, req, WANTS_TARGET);
}

static void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *file)
{
    struct node *node = node_of(req, id);
    if (refuse_worker(req))
        return;
    if ((file->flags & O_ACCMODE) != O_RDONLY)
        fuse_reply_err(req, EROFS);
    else if (node_file_is_intact(node))
        reply_file(daemon_of(req), req, node);
    else
        pending_join(daemon_of(req), node, ASK_RENDER, req, WANTS_FILE);
}

static void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                    UNUSED struct fuse_file_info *file)
{
    struct node *node = node_of(req, id);
    size = (size_t)MAX(MIN((int64_t)size, node->version.size - offset), 0);
    AUTO_FREE char *bytes = malloc(size + 1);
    if (!bytes) {
        fuse_reply_err(req, ENOMEM);
    } else if (read_all_at(node->fd, bytes, size, offset) == 0 && node_file_is_intact(node)) {
        fuse_reply_buf(req, bytes, size);
    } else {
        daemon_log(daemon_of(req), node->path, node->owner, EIO,
                   "its file in the cache was damaged while it was open; open it again");
        fuse_reply_err(req, EIO);
    }
}

static void on_release(fuse_req_t req, fuse_ino_t id, UNUSED struct fuse_file_info *file)
{
    node_close(&daemon_of(req)->nodes, node_of(req, id));
    fuse_reply_err(req, 0);
}

static void on_opendir(fuse_req_t req, fuse_ino_t id, UNUSED struct fuse_file_info *file)
{
    if (refuse_worker(req))
        return;
    shared_state_count(daemon_of(req)->shared, COUNT_LISTINGS, 1);
    pending_join(daemon_of(req), node_of(req, id), ASK_LIST, req, WANTS_FOLDER);
}

/* The kernel passes over an entry that the reply cuts short, and asks for it again. */
static void on_readdir(fuse_req_t req, UNUSED fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    const struct open_folder *folder = pointer_of(file->fh);
    const struct slice all = { folder->entries, folder->size };
    const struct slice part = slice_head(slice_from(all, (size_t)offset), size);
    fuse_reply_buf(req, part.data, part.size);
}

static void on_releasedir(fuse_req_t req, UNUSED fuse_ino_t id, struct fuse_file_info *file)
{
    close_folder(pointer_of(file->fh));
    fuse_reply_err(req, 0);
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .readlink = on_readlink,
    .open = on_open,
    .read = on_read,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_releasedir,
};
