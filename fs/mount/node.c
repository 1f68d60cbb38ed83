#include "fs/mount/node.h"

#include <search.h>

#define MAX_IDLE_FILES 128
#define MAX_IDLE_MS 60000
#define IDLE_CHECK_MS 1000
#define OPEN_WAIT_MS 1000
#define SMALL_FILE_BYTES (16 * KIB)

/* The tree's keys are the nodes' own `path` arrays. */
static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct node *node_find(const struct nodes *nodes, const char *path)
{
    char *const *key = tfind(path, &nodes->by_path, compare_paths);
    return key ? (struct node *)(void *)(*key - offsetof(struct node, path)) : NULL;
}

void node_retire(struct nodes *nodes, struct node *node)
{
    if (node->is_current)
        tdelete(node->path, &nodes->by_path, compare_paths);
    node->is_current = false;
    node->fresh_until_ms = 0;
}

struct node *node_new(struct nodes *nodes, struct node *parent, const char *path)
{
    struct node *old = node_find(nodes, path);
    if (old)
        node_retire(nodes, old);

    const size_t size = strlen(path) + 1;
    struct node *node = malloc(sizeof *node + size);
    if (!node)
        return NULL;
    *node = (struct node){ parent, .owner = parent ? parent->owner : NO_OWNER, .is_current = true,
                           .fd = -1, .references = 1 };
    memcpy(node->path, path, size);
    if (!tsearch(node->path, &nodes->by_path, compare_paths)) {
        free(node);
        return NULL;
    }
    const char *slash = strrchr(node->path, '/');
    node->name = slash ? slash + 1 : node->path;
    if (parent)
        node_hold(parent);
    LIST_INSERT_HEAD(&nodes->all, node, all_nodes);
    shared_state_count(nodes->shared, COUNT_NODES, 1);
    return node;
}

static void destroy(struct nodes *nodes, struct node *node)
{
    node_retire(nodes, node);
    node_detach(nodes, node);
    LIST_REMOVE(node, all_nodes);
    shared_state_count(nodes->shared, COUNT_NODES, -1);
    free(node->target);
    free(node);
}

void node_release(struct nodes *nodes, struct node *node, uint64_t references)
{
    while (node != nodes->top && (node->references -= references) == 0) {
        struct node *parent = node->parent;
        destroy(nodes, node);
        node = parent;
        references = 1;
    }
}

int nodes_init(struct nodes *nodes, struct shared_state *shared)
{
    *nodes = (struct nodes){ .shared = shared };
    TAILQ_INIT(&nodes->idle_files);
    nodes->top = node_new(nodes, NULL, "");
    if (!nodes->top)
        return -1;
    nodes->top->is_confirmed = true;
    return 0;
}

void nodes_free(struct nodes *nodes)
{
    for (struct node *node = LIST_FIRST(&nodes->all), *next; node; node = next) {
        next = LIST_NEXT(node, all_nodes);
        destroy(nodes, node);
    }
}

void nodes_expire_all(struct nodes *nodes)
{
    for (struct node *node = LIST_FIRST(&nodes->all); node; node = LIST_NEXT(node, all_nodes))
        node->fresh_until_ms = 0;
}

static void remove_from_idle(struct nodes *nodes, struct node *node)
{
    TAILQ_REMOVE(&nodes->idle_files, node, idle_files);
    nodes->idle_file_count--;
}

void node_detach(struct nodes *nodes, struct node *node)
{
    if (node->fd < 0)
        return;
    if (node->opens == 0)
        remove_from_idle(nodes, node);
    close_fd(&node->fd);
    shared_state_count(nodes->shared, COUNT_HELD_FILES, -1);
}

static void add_to_idle(struct nodes *nodes, struct node *node)
{
    node->idle_since_ms = clock_steady_ms();
    TAILQ_INSERT_TAIL(&nodes->idle_files, node, idle_files);
    if (++nodes->idle_file_count > MAX_IDLE_FILES)
        node_detach(nodes, TAILQ_FIRST(&nodes->idle_files));
}

void node_attach(struct nodes *nodes, struct node *node, int fd)
{
    node_detach(nodes, node);
    struct stat st;
    node->fd = fd;
    node->wanted_until_ms = clock_steady_ms() + OPEN_WAIT_MS;
    node->written = fstat(fd, &st) == 0 ? st.st_mtim : (struct timespec){ 0 };
    shared_state_count(nodes->shared, COUNT_HELD_FILES, 1);
    if (node->opens == 0)
        add_to_idle(nodes, node);
}

bool node_file_is_intact(const struct node *node)
{
    struct stat st;
    return node->fd >= 0 && fstat(node->fd, &st) == 0 && st.st_size >= node->version.size &&
           st.st_mtim.tv_sec == node->written.tv_sec && st.st_mtim.tv_nsec == node->written.tv_nsec;
}

static bool should_close(const struct node *node, int64_t now_ms)
{
    struct stat st;
    return now_ms >= node->wanted_until_ms && (now_ms - node->idle_since_ms >= MAX_IDLE_MS ||
                                               fstat(node->fd, &st) < 0 || st.st_nlink == 0);
}

void nodes_close_idle_files(struct nodes *nodes)
{
    const int64_t now_ms = nodes->idle_files_checked_ms = clock_steady_ms();
    for (struct node *node = TAILQ_FIRST(&nodes->idle_files), *next; node; node = next) {
        next = TAILQ_NEXT(node, idle_files);
        if (should_close(node, now_ms))
            node_detach(nodes, node);
    }
}

int64_t nodes_watch_idle_files(struct nodes *nodes)
{
    if (clock_steady_ms() - nodes->idle_files_checked_ms >= IDLE_CHECK_MS)
        nodes_close_idle_files(nodes);
    return nodes->idle_file_count ? IDLE_CHECK_MS : -1;
}

/* A small file is held for its whole wait, as another reader of the same render may yet open it.
 * The files in status/ would not come out the same again. */
void node_open(struct nodes *nodes, struct node *node)
{
    if (node->version.size > SMALL_FILE_BYTES)
        node->wanted_until_ms = 0;
    if (node_hold(node)->opens++ == 0 && node->fd >= 0)
        remove_from_idle(nodes, node);
}

void node_close(struct nodes *nodes, struct node *node)
{
    if (--node->opens == 0 && node->fd >= 0) {
        add_to_idle(nodes, node);
        if (!node->is_current || should_close(node, clock_steady_ms()))
            node_detach(nodes, node);
    }
    node_release(nodes, node, 1);
}

ino_t path_inode(const char *path)
{
    return *path ? hash_bytes(slice_of(path), 0) >> 1 | 2 : 1; /* never 0 or the top's; positive */
}
