/* client.h: the tree without a mount. It does for a command what the kernel does for a mount, one
 * question at a time, through the same workers and so with the same deadlines and memory cap. */
#pragma once

#include "fs/workers/pool.h"

struct client {
    struct arena *arena;
    struct pool *pool;
    struct map warnings; /* each is printed once, to standard error */
    bool is_quiet;       /* no warning is printed */
    int64_t
        deadline_ms; /* by the steady clock, or 0. From then on, questions fail with ETIMEDOUT */
};

int client_open(struct client *client, struct arena *arena, const struct config *config,
                struct error *err);
void client_close(struct client *client);
#define AUTO_CLIENT CLEANUP(client_close)

/* Prints a reply's warnings, each only once. This is for callers that use the pool directly. */
void client_warn(struct client *client, const struct reply *reply);

/* Follows links, "." and "..", and gives the path in the form that the other functions take. */
int client_resolve(struct client *client, const char *path, const char **resolved,
                   enum path_kind *kind, struct error *err);

/* A descriptor that the caller closes, with the content in its first `*size` bytes. */
int client_render(struct client *client, const char *resolved, int64_t *size, struct error *err);

/* Reads into `arena` a file's content (ASK_RENDER) or a listing for listing_next() (ASK_LIST). */
int client_read(struct client *client, struct arena *arena, enum question_kind kind,
                const char *resolved, struct slice *bytes, struct error *err);

/* Resolves `path`, and copies the file to standard output. */
int client_print(struct client *client, const char *path, struct error *err);
