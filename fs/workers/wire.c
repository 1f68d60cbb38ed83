#include "fs/workers/wire.h"

#include <stdalign.h>
#include <sys/mman.h>
#include <sys/socket.h>

struct fd_control {
    alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
};

int wire_send_question(int socket, const struct question *question)
{
    const size_t size = offsetof(struct question, path) + strlen(question->path) + 1;
    return TEMP_FAILURE_RETRY(send(socket, question, size, MSG_NOSIGNAL | MSG_DONTWAIT)) < 0 ? -1
                                                                                             : 0;
}

int wire_receive_question(int socket, struct question *question)
{
    return TEMP_FAILURE_RETRY(recv(socket, question, sizeof *question, 0)) >
           (ssize_t)offsetof(struct question, path);
}

int wire_send_reply(int socket, const struct reply *reply, int fd)
{
    const union {
        const struct reply *given;
        void *as_iovec_wants_it;
    } packet = { reply };
    struct iovec bytes = { packet.as_iovec_wants_it,
                           offsetof(struct reply, text) + reply->text_size };
    struct fd_control control = { { 0 } };
    struct msghdr message = { .msg_iov = &bytes, .msg_iovlen = 1 };
    if (fd >= 0) {
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
        memcpy(CMSG_DATA(header), &fd, sizeof fd);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int wire_receive_reply(int socket, struct reply *reply, int *fd)
{
    struct iovec bytes = { reply, sizeof *reply };
    struct fd_control control;
    struct msghdr message = { .msg_iov = &bytes,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control };
    *fd = -1;
    const ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? -1 : 0;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(header), sizeof *fd);

    const size_t head = offsetof(struct reply, text);
    if ((size_t)size <= head || reply->text_size != (size_t)size - head) {
        close_fd(fd);
        return 0;
    }
    reply->text[reply->text_size - 1] = '\0';
    reply->status.err.text[sizeof reply->status.err.text - 1] = '\0';
    if (message.msg_flags & MSG_CTRUNC)
        error_set(&reply->status.err, EMFILE, "too many files are open; raise `ulimit -n`");
    return 1;
}

void reply_clear(struct reply *reply)
{
    memset(reply, 0, offsetof(struct reply, text));
    reply->status.owner = NO_OWNER;
}

void reply_add_text(struct reply *reply, const char *text)
{
    const size_t size = strlen(text) + 1;
    if (size <= sizeof reply->text - reply->text_size) {
        memcpy(reply->text + reply->text_size, text, size);
        reply->text_size += size;
    }
}

/* The path, the working folder and the Darshan folders, each with a NUL; an empty string; the text.
 * Paths are absolute, so "-" can stand for none. */
int wire_pack_origin(const struct config_origin *origin, struct error *err)
{
    AUTO_CLOSE int fd = memfd_create("config", MFD_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot pass the config to the workers");
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_fd(&arena, fd, INT64_MAX);
    out_printf(&out, "%s%c%s%c", origin->path ? origin->path : "-", 0, origin->working_dir, 0);
    for (size_t i = 0; i < origin->darshan_dirs.count; i++)
        out_printf(&out, "%s%c", origin->darshan_dirs.items[i], 0);
    out_char(&out, '\0');
    out_bytes(&out, origin->text.data, origin->text.size);
    return out_flush(&out, err) < 0 ? -1 : take_fd(&fd);
}

int wire_unpack_origin(struct arena *arena, int fd, struct config_origin *origin, struct error *err)
{
    struct stat st;
    if (fstat(fd, &st) < 0)
        return fail_errno(err, "was given no config");
    char *bytes = arena_alloc(arena, (size_t)st.st_size + 1, 1);
    if (read_all_at(fd, bytes, (size_t)st.st_size, 0) < 0)
        return fail_errno(err, "was given no config");

    struct slice rest = { bytes, (size_t)st.st_size }, path = { 0 }, field = { 0 };
    slice_field(&rest, '\0', &path);
    slice_field(&rest, '\0', &field);
    *origin =
        (struct config_origin){ slice_is(path, "-") ? NULL : path.data, .working_dir = field.data };
    while (slice_field(&rest, '\0', &field) && field.size)
        names_add(arena, &origin->darshan_dirs, field.data);
    origin->text = rest;
    return 0;
}

const char *reply_next_note(const struct reply *reply, const char *note)
{
    const char *next = strchr(note ? note : reply->text, '\0') + 1;
    return next < reply->text + reply->text_size ? next : NULL;
}
