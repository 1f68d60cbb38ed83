#include "fs/shared_state.h"

#include "common/calendar.h"

#include <stdio.h>
#include <sys/mman.h>

struct board *board_attach(int fd, struct error *err)
{
    void *board = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (board != MAP_FAILED)
        return board;
    error_set_errno(err, "cannot share memory with the workers");
    return NULL;
}

struct board *board_create(int *fd, struct error *err)
{
    *fd = memfd_create("board", MFD_CLOEXEC);
    if (*fd < 0 || ftruncate(*fd, sizeof(struct board)) < 0) {
        error_set_errno(err, "cannot share memory with the workers");
        return NULL;
    }
    struct board *board = board_attach(*fd, err);
    if (board) {
        board->started_s = clock_now_s();
        board->daemon_pid = getpid();
    }
    return board;
}

static bool holds_warning(const struct board *board, const struct log_line *fresh)
{
    const uint64_t written = board->lines_written;
    for (uint64_t age = 1; age <= MIN(written, BOARD_LOG_LINES); age++) {
        const struct log_line *line = &board->lines[(written - age) % COUNT_OF(board->lines)];
        if (line->err.code == 0 && line->owner == fresh->owner &&
            strncmp(line->path, fresh->path, sizeof line->path) == 0 &&
            strncmp(line->err.text, fresh->err.text, sizeof line->err.text) == 0)
            return true;
    }
    return false;
}

const struct log_line *board_log(struct board *board, const char *path, uid_t owner, int code,
                                 const char *text)
{
    struct log_line *line = &board->lines[board->lines_written % COUNT_OF(board->lines)];
    line->at_s = clock_now_s();
    line->owner = owner;
    snprintf(line->path, sizeof line->path, "%s", path);
    error_set(&line->err, code, "%s", text);
    if (code == 0 && holds_warning(board, line))
        return NULL;
    board->lines_written++;
    board_count(board, code ? COUNT_ERRORS : COUNT_WARNINGS, 1);
    return line;
}

bool board_read_line(const struct board *board, uint64_t number, struct log_line *line)
{
    *line = board->lines[number % COUNT_OF(board->lines)];
    line->path[sizeof line->path - 1] = line->err.text[sizeof line->err.text - 1] = '\0';
    atomic_thread_fence(memory_order_acquire);
    return board->lines_written - number <= BOARD_LOG_LINES;
}

const char *error_code_name(int code)
{
    const char *name = code ? strerrorname_np(code) : "warning";
    return name ? name : "EIO";
}
