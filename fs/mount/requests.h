/* requests.h: the kernel's requests, from their arrival to the reply. */
#pragma once

#define FUSE_USE_VERSION 35

#include "fs/mount/daemon.h"

#include <fuse_lowlevel.h>

enum request_kind {
    WANTS_ENTRY,
    WANTS_ATTRIBUTES,
    WANTS_TARGET,
    WANTS_FILE,
    WANTS_FOLDER,
};

/* One of the kernel's requests, unanswered. */
struct waiter {
    fuse_req_t req;
    enum request_kind kind;
    pid_t thread;
    int64_t since_ms;
    bool was_interrupted;
    struct pending_question *pending;
    LIST_ENTRY(waiter) of_question;
    LIST_ENTRY(waiter) of_daemon;
};

/* operations.c */

extern const struct fuse_lowlevel_ops operations;

/* Answers a request from what `node` holds now. `listing` is for WANTS_FOLDER. */
void operation_finish(struct daemon *daemon, fuse_req_t req, enum request_kind kind,
                      struct node *node, struct slice listing);
void operations_close_all(struct daemon *daemon);

/* pending.c */

/* Makes `req` wait for the answer to a question about `node`, asking it unless it is in flight. */
void pending_join(struct daemon *daemon, struct node *node, enum question_kind question,
                  fuse_req_t req, enum request_kind kind);

/* Fails waiters that have a stop signal pending, and answers slow lookups provisionally. */
void pending_check_waiters(struct daemon *daemon);
void pending_cancel_all(struct daemon *daemon);
