#include "fs/shared_state.h"

#include "common/calendar.h"

#include <stdio.h>
#include <sys/mman.h>

struct shared_state *shared_state_attach(int fd, struct error *err)
{
    void *shared =
        mmap(NULL, sizeof(struct shared_state), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared != MAP_FAILED)
        return shared;
    error_set_errno(err, "cannot share memory with the workers");
    return NULL;
}

struct shared_state *shared_state_create(int *fd, struct error *err)
{
    *fd = memfd_create("shared_state", MFD_CLOEXEC);
    if (*fd < 0 || ftruncate(*fd, sizeof(struct shared_state)) < 0) {
        error_set_errno(err, "cannot share memory with the workers");
        return NULL;
    }
    struct shared_state *shared = shared_state_attach(*fd, err);
    if (shared) {
        shared->started_s = clock_now_s();
        shared->daemon_pid = getpid();
    }
    return shared;
}

static bool holds_warning(const struct shared_state *shared, const struct log_line *fresh)
{
    const uint64_t written = shared->lines_written;
    for (uint64_t age = 1; age <= MIN(written, SHARED_LOG_LINES); age++) {
        const struct log_line *line = &shared->lines[(written - age) % COUNT_OF(shared->lines)];
        if (line->err.code == 0 && line->owner == fresh->owner &&
            strncmp(line->path, fresh->path, sizeof line->path) == 0 &&
            strncmp(line->err.text, fresh->err.text, sizeof line->err.text) == 0)
            return true;
    }
    return false;
}

const struct log_line *shared_state_log(struct shared_state *shared, const char *path, uid_t owner,
                                        int code, const char *text)
{
    struct log_line *line = &shared->lines[shared->lines_written % COUNT_OF(shared->lines)];
    line->at_s = clock_now_s();
    line->owner = owner;
    snprintf(line->path, sizeof line->path, "%s", path);
    error_set(&line->err, code, "%s", text);
    if (code == 0 && holds_warning(shared, line))
        return NULL;
    shared->lines_written++;
    shared_state_count(shared, code ? COUNT_ERRORS : COUNT_WARNINGS, 1);
    return line;
}

bool shared_state_read_line(const struct shared_state *shared, uint64_t number,
                            struct log_line *line)
{
    *line = shared->lines[number % COUNT_OF(shared->lines)];
    line->path[sizeof line->path - 1] = line->err.text[sizeof line->err.text - 1] = '\0';
    atomic_thread_fence(memory_order_acquire);
    return shared->lines_written - number <= SHARED_LOG_LINES;
}

/* glibc has strerrorname_np() only from version 2.32. */
const char *error_code_name(int code)
{
#define NAME(code) [code] = #code
    static const char *const names[] = {
        [0] = "warning",    NAME(EACCES),       NAME(EAGAIN),       NAME(EBADF),
        NAME(EBUSY),        NAME(ECONNABORTED), NAME(ECONNREFUSED), NAME(ECONNRESET),
        NAME(EDQUOT),       NAME(EEXIST),       NAME(EFBIG),        NAME(EHOSTDOWN),
        NAME(EHOSTUNREACH), NAME(EINTR),        NAME(EINVAL),       NAME(EISDIR),
        NAME(ELOOP),        NAME(EMFILE),       NAME(ENAMETOOLONG), NAME(ENETUNREACH),
        NAME(ENFILE),       NAME(ENODEV),       NAME(ENOENT),       NAME(ENOMEM),
        NAME(ENOSPC),       NAME(ENOTCONN),     NAME(ENOTDIR),      NAME(ENXIO),
        NAME(EPERM),        NAME(EPIPE),        NAME(ERANGE),       NAME(EROFS),
        NAME(ESHUTDOWN),    NAME(ESTALE),       NAME(ETIMEDOUT),
    };
#undef NAME
    return (size_t)code < COUNT_OF(names) && names[code] ? names[code] : "EIO";
}
