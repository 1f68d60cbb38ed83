#include "common/out.h"

#include "common/number.h"

#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>

#define FIRST_BUFFER_BYTES ((size_t)4096)
#define FULL_BUFFER_BYTES ((size_t)256 * 1024)

struct out out_to_memory(struct arena *arena)
{
    return out_to_fd(arena, -1, INT64_MAX);
}

struct out out_to_fd(struct arena *arena, int fd, int64_t limit_bytes)
{
    char *buffer = arena_alloc_raw(arena, FIRST_BUFFER_BYTES, 1);
    return (struct out){
        buffer, buffer, buffer + FIRST_BUFFER_BYTES, arena, .fd = fd, .limit = limit_bytes,
    };
}

struct slice out_contents(struct out *out)
{
    *out_reserve(out, 1) = '\0';
    return (struct slice){ out->buffer, (size_t)(out->next - out->buffer) };
}

static void write_to_fd(struct out *out, const void *bytes, size_t size)
{
    if (out->failure)
        return;
    if ((int64_t)size > out->limit - out->flushed) {
        out->failure = EFBIG;
    } else if (write_all(out->fd, bytes, size) < 0) {
        out->failure = errno == EFBIG ? ENOSPC : errno; /* EFBIG is kept for our own limit */
    } else {
        out->crc = libdeflate_crc32(out->crc, bytes, size);
        out->flushed += (int64_t)size;
    }
}

static void write_buffer(struct out *out)
{
    write_to_fd(out, out->buffer, (size_t)(out->next - out->buffer));
    out->next = out->buffer;
}

int out_flush(struct out *out, struct error *err)
{
    if (out->fd >= 0)
        write_buffer(out);
    if (out->failure == EFBIG)
        return fail(err, EFBIG,
                    "the file would pass the limit of %s; ask for a shorter window or a coarser "
                    "step, or raise max_file_size",
                    human_bytes((double)out->limit).text);
    errno = out->failure;
    return out->failure ? fail_errno(err, "cannot write the result") : 0;
}

/* The buffer starts small, as most files are, and grows to its full size before the first write. */
void out_grow(struct out *out, size_t size)
{
    const size_t capacity = (size_t)(out->end - out->buffer);
    if (out->fd >= 0 && capacity >= FULL_BUFFER_BYTES)
        write_buffer(out);
    const size_t used = (size_t)(out->next - out->buffer);
    if (capacity - used >= size)
        return;
    const size_t larger = MAX(capacity * 2, used + size);
    out->buffer = arena_grow(out->arena, out->buffer, capacity, larger);
    out->next = out->buffer + used;
    out->end = out->buffer + larger;
}

void out_bytes(struct out *out, const void *bytes, size_t size)
{
    if (out->fd >= 0 && size >= FULL_BUFFER_BYTES / 4) {
        write_buffer(out);
        write_to_fd(out, bytes, size);
    } else if (size) {
        out_commit(out, mempcpy(out_reserve(out, size), bytes, size));
    }
}

void out_str(struct out *out, const char *text)
{
    out_bytes(out, text, strlen(text));
}

void out_printf(struct out *out, const char *format, ...)
{
    for (size_t capacity = 256;;) {
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(out_reserve(out, capacity), capacity, format, arguments);
        va_end(arguments);
        if (length < 0 || (size_t)length < capacity) {
            out->next += MAX(length, 0);
            return;
        }
        capacity = (size_t)length + 1;
    }
}

size_t plain_length(struct slice text)
{
    const size_t length = slice_utf8_length(text);
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (length == 1)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    if (length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0) /* the C1 controls */
        return 0;
    if (length != 3)
        return length;
    const unsigned code = (bytes[0] & 0xfU) << 12 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
    const bool is_separator_or_bidi =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return is_separator_or_bidi || code >= 0xfffe ? 0 : length;
}

void out_plain(struct out *out, struct slice text)
{
    while (text.size) {
        const size_t length = plain_length(text);
        if (length)
            out_bytes(out, text.data, length);
        else
            out_printf(out, "\\x%02x", (unsigned char)text.data[0]);
        text = slice_from(text, MAX(length, 1));
    }
}

char *plain_text(struct arena *arena, const char *text)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out out = out_to_memory(&scratch);
    out_plain(&out, slice_of(text));
    return slice_dup(arena, out_contents(&out));
}

int write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return -1;
        done += (size_t)MAX(count, 0);
    }
    return 0;
}

int read_all_at(int fd, void *bytes, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(fd, (char *)bytes + done, size - done, offset + (off_t)done);
        if (count == 0)
            errno = EIO;
        if (count <= 0 && errno != EINTR)
            return -1;
        done += (size_t)MAX(count, 0);
    }
    return 0;
}
