/* out.h: buffered output, to a descriptor or to memory. The stream remembers the first failed
 * write, so writers need not check; out_flush() reports it. */
#pragma once

#include "common/error.h"
#include "common/slice.h"

struct out {
    char *buffer, *next, *end;
    struct arena *arena;
    int fd;          /* -1 for memory */
    int failure;     /* the first errno; EFBIG once past `limit` */
    int64_t flushed; /* bytes that have left the buffer */
    int64_t limit;
    uint32_t crc; /* CRC-32 of those bytes */
};

struct out out_to_memory(struct arena *arena);
struct out out_to_fd(struct arena *arena, int fd, int64_t limit_bytes);

/* What a memory stream holds, NUL-terminated. Valid until the next write. */
struct slice out_contents(struct out *out);

int out_flush(struct out *out, struct error *err);

/* Long renders check this now and then, to give up early on a full disk or past the limit. */
static inline int out_check(struct out *out, struct error *err)
{
    return out->failure ? out_flush(out, err) : 0;
}

void out_grow(struct out *out, size_t size);

/* For hot loops. Returns space for `size` bytes. Fill it, and pass the end to out_commit(). */
static inline char *out_reserve(struct out *out, size_t size)
{
    if ((size_t)(out->end - out->next) < size)
        out_grow(out, size);
    return out->next;
}

static inline void out_commit(struct out *out, char *end)
{
    out->next = end;
}

static inline void out_char(struct out *out, char c)
{
    *out_reserve(out, 1) = c;
    out->next++;
}

void out_bytes(struct out *out, const void *bytes, size_t size);
void out_str(struct out *out, const char *text);
void out_printf(struct out *out, const char *format, ...) PRINTF_LIKE(2);

/* Text from a source, made safe for a terminal and kept on one line: control characters, direction
 * overrides and malformed UTF-8 are shown as \xNN. */
void out_plain(struct out *out, struct slice text);
char *plain_text(struct arena *arena, const char *text); /* the same as a string; NULL gives "" */

/* The length of the character that `text` starts with if out_plain() would pass it, or else 0. */
size_t plain_length(struct slice text);

/* write() and pread() until done. -1 with errno, which is EIO if the file ends first. */
int write_all(int fd, const void *bytes, size_t size);
int read_all_at(int fd, void *bytes, size_t size, int64_t offset);
