/* node.h: what the kernel knows as inodes.
 *
 * A folder keeps its node for as long as it is there. A file's node is one render: its size never
 * changes once the kernel has it, and when the render goes stale the path gets a new node, while
 * readers that have the old one open keep its bytes. A node's address is its id. */
#pragma once

#include "fs/workers/pool.h"

#include <sys/queue.h>

struct waiter;

/* A question about a node, and the kernel's requests that share its answer. */
struct pending_question {
    struct pool_task task;
    struct node *node;
    int64_t asked_ms;
    LIST_HEAD(, waiter) waiters;
};

struct node {
    struct node *parent;
    enum path_kind kind;
    enum audience audience;
    uid_t owner;
    bool has_owner_of_its_own;

    bool is_current;   /* a lookup of its path gives this node */
    bool is_confirmed; /* a worker has found that it exists, or it always exists */
    int64_t fresh_until_ms;
    char *target; /* of a link */

    struct file_version version;
    int fd;                  /* the render; -1 before there is one, or after it was closed */
    struct timespec written; /* that file's mtime, by which to notice damage to it */
    size_t opens;
    int64_t idle_since_ms;   /* while it holds a file that nobody has open */
    int64_t wanted_until_ms; /* a file is held this long for the open that follows a stat */

    uint64_t references; /* the kernel's lookups, children, questions and open handles */
    struct pending_question *questions[ASK_RENDER + 1];
    LIST_ENTRY(node) all_nodes;
    TAILQ_ENTRY(node) idle_files; /* among those that hold a file which nobody has open */

    const char *name; /* the end of `path` */
    char path[];
};

struct nodes {
    struct node *top;
    void *by_path; /* a tsearch() tree of the current ones */
    LIST_HEAD(, node) all;
    TAILQ_HEAD(, node) idle_files;
    size_t idle_file_count;
    int64_t idle_files_checked_ms;
    struct shared_state *shared;
};

int nodes_init(struct nodes *nodes, struct shared_state *shared);
void nodes_free(struct nodes *nodes);
void nodes_expire_all(struct nodes *nodes);

struct node *node_find(const struct nodes *nodes, const char *path);

/* Makes the current node for `path`, with one reference for the caller. NULL without memory. */
struct node *node_new(struct nodes *nodes, struct node *parent, const char *path);

/* Stops lookups from finding the node. It is freed when its last reference is released. */
void node_retire(struct nodes *nodes, struct node *node);

static inline struct node *node_hold(struct node *node)
{
    node->references++;
    return node;
}

void node_release(struct nodes *nodes, struct node *node, uint64_t references);

/* Takes over `fd`. At most MAX_IDLE_FILES are held for nodes that nobody has open. The oldest are
 * closed, and are fetched again when needed. */
void node_attach(struct nodes *nodes, struct node *node, int fd);
void node_detach(struct nodes *nodes, struct node *node);
bool node_file_is_intact(const struct node *node);

/* Closes the idle files that the cache does not have, since `cache_size` does not count their disk,
 * and those that have been idle for long. */
void nodes_close_idle_files(struct nodes *nodes);

/* Does that if it is due. Returns how soon to call again, or -1 if there are no idle files. */
int64_t nodes_watch_idle_files(struct nodes *nodes);

/* An open node pins its file. */
void node_open(struct nodes *nodes, struct node *node);
void node_close(struct nodes *nodes, struct node *node);

ino_t path_inode(const char *path);
