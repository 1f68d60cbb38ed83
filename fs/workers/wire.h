/* wire.h: what passes between the pool and a worker: one packet each way for each question. */
#pragma once

#include "fs/answer.h"
#include "fs/shared_state.h"

/* The descriptors that a worker starts with. */
enum {
    WORKER_SOCKET_FD = 3,
    WORKER_SHARED_FD,
    WORKER_CONFIG_FD,
};

#define MAX_HUNG_SOURCES 4

struct question {
    enum question_kind kind;
    struct file_version held;
    uint64_t
        hung_sources[MAX_HUNG_SOURCES]; /* sources that have just hung, and are not to be tried */
    char path[PATH_MAX];
};

struct reply {
    struct answer_status status;
    uint64_t busy_source; /* if not 0, this is no answer: ask again when that source is less busy */
    bool is_last;         /* the worker is about to exit */
    size_t text_size;
    char text[48 * 1024]; /* the link's target, then the notes, each with a NUL */
};

int wire_send_question(int socket, const struct question *question);
int wire_send_reply(int socket, const struct reply *reply, int fd);

/* 1 with a packet, 0 if the peer has gone or sent a malformed one, -1 if there is none yet. */
int wire_receive_question(int socket, struct question *question);
int wire_receive_reply(int socket, struct reply *reply, int *fd);

void reply_clear(struct reply *reply);
void reply_add_text(struct reply *reply, const char *text); /* dropped if it does not fit */

/* The note after `note`, or the first if that is NULL; NULL after the last. */
const char *reply_next_note(const struct reply *reply, const char *note);

/* A config's origin as a file in memory, and back. */
int wire_pack_origin(const struct config_origin *origin, struct error *err);
int wire_unpack_origin(struct arena *arena, int fd, struct config_origin *origin,
                       struct error *err);
