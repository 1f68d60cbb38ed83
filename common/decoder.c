#include "common/decoder.h"

#include <archive.h>
#include <fcntl.h>
#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

#define RAW_BYTES ((size_t)64 * 1024)

struct decoder {
    const char *name;
    struct raw_file *file;
    char *raw_buffer;
    struct slice raw; /* read, and not yet decoded */
    ssize_t (*read)(struct decoder *decoder, char *to, size_t capacity, struct error *err);

    z_stream gzip; /* by zlib, because libarchive does not check a gzip stream's CRC */
    bool is_between_members;
    struct archive *archive;
    bool archive_has_ended;
};

static int reopen(const struct decoder *decoder, struct error *err)
{
    AUTO_CLOSE int fd = open(decoder->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return fail_errno(err, "%s: cannot open it again", decoder->name);
    if (st.st_ino != decoder->file->inode)
        return fail(err, EIO, "%s: was replaced while it was being read; try again", decoder->name);
    return take_fd(&fd);
}

static ssize_t read_part(struct decoder *decoder, char *to, size_t capacity, struct error *err)
{
    struct raw_file *file = decoder->file;
    if (file->offset >= file->end)
        return 0;
    AUTO_CLOSE int reopened = -1;
    if (file->is_released && (reopened = reopen(decoder, err)) < 0)
        return -1;
    capacity = MIN(capacity, (size_t)(file->end - file->offset));
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(file->is_released ? reopened : file->fd, to, capacity, file->offset));
    if (count < 0)
        return fail_errno(err, "%s: cannot read", decoder->name);
    file->offset += count;
    return count;
}

static ssize_t read_file(struct decoder *decoder, char *to, size_t capacity, struct error *err)
{
    const struct raw_file *file = decoder->file;
    if (file->end != MISSING)
        return read_part(decoder, to, capacity, err);
    const ssize_t count = file->fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(file->fd, to, capacity));
    return count < 0 ? fail_errno(err, "%s: cannot read", decoder->name) : count;
}

/* 1 if there are raw bytes now, 0 at the end. */
static int refill(struct decoder *decoder, struct error *err)
{
    if (decoder->raw.size)
        return 1;
    const ssize_t count = read_file(decoder, decoder->raw_buffer, RAW_BYTES, err);
    if (count <= 0)
        return (int)count;
    decoder->raw = (struct slice){ decoder->raw_buffer, (size_t)count };
    return 1;
}

static ssize_t read_plain(struct decoder *decoder, char *to, size_t capacity, struct error *err)
{
    const struct slice part = slice_head(decoder->raw, capacity);
    if (part.size == 0)
        return read_file(decoder, to, capacity, err);
    memcpy(to, part.data, part.size);
    decoder->raw = slice_from(decoder->raw, part.size);
    return (ssize_t)part.size;
}

static int fail_damaged(const struct decoder *decoder, const char *kind, const char *cause,
                        struct error *err)
{
    return fail(err, EIO, "%s: damaged %s stream (%s); restore or remove the file", decoder->name,
                kind, cause ? cause : "no cause given");
}

/* `gzip >>log` leaves several members, and tape tools pad the last with zeros. */
static ssize_t read_gzip(struct decoder *decoder, char *to, size_t capacity, struct error *err)
{
    z_stream *stream = &decoder->gzip;
    stream->next_out = (Bytef *)to;
    stream->avail_out = (uInt)MIN(capacity, UINT_MAX);
    while (stream->next_out == (Bytef *)to) {
        const int has_more = refill(decoder, err);
        if (has_more < 0 || (!has_more && decoder->is_between_members))
            return has_more;
        if (decoder->is_between_members && decoder->raw.data[0] == '\0') {
            decoder->raw = slice_from(decoder->raw, 1);
            continue;
        }
        const uInt offered = (uInt)MIN(decoder->raw.size, UINT_MAX);
        stream->next_in = (const Bytef *)decoder->raw.data;
        stream->avail_in = offered;
        const int status = inflate(stream, Z_NO_FLUSH);
        decoder->raw = slice_from(decoder->raw, offered - stream->avail_in);
        decoder->is_between_members = status == Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status != Z_OK)
            return fail_damaged(decoder, "gzip", has_more ? stream->msg : "it is cut short", err);
    }
    return stream->next_out - (Bytef *)to;
}

static void end_gzip(void *stream)
{
    inflateEnd(stream);
}

static int start_gzip(struct arena *arena, struct decoder *decoder, struct error *err)
{
    if (inflateInit2(&decoder->gzip, 16 + MAX_WBITS) != Z_OK)
        return fail(err, EFBIG, "%s: no memory to inflate it", decoder->name);
    arena_defer(arena, end_gzip, &decoder->gzip);
    decoder->read = read_gzip;
    return 0;
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **bytes)
{
    struct decoder *decoder = context;
    struct error err;
    if (refill(decoder, &err) < 0) {
        archive_set_error(archive, err.code, "%s", err.text);
        return -1;
    }
    const struct slice raw = decoder->raw;
    decoder->raw.size = 0;
    *bytes = raw.data;
    return (la_ssize_t)raw.size;
}

static ssize_t read_archive(struct decoder *decoder, char *to, size_t capacity, struct error *err)
{
    if (decoder->archive_has_ended)
        return 0;
    const la_ssize_t count = archive_read_data(decoder->archive, to, capacity);
    if (count < 0)
        return fail_damaged(decoder, "compressed", archive_error_string(decoder->archive), err);
    decoder->archive_has_ended = count == 0;
    return count;
}

static void end_archive(void *archive)
{
    archive_read_free(archive);
}

static int start_archive(struct arena *arena, struct decoder *decoder,
                         int (*support)(struct archive *), struct error *err)
{
    struct archive *archive = decoder->archive = archive_read_new();
    if (!archive)
        return fail(err, EFBIG, "%s: no memory to inflate it", decoder->name);
    arena_defer(arena, end_archive, archive);
    decoder->read = read_archive;
    support(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);

    struct archive_entry *entry;
    int status = archive_read_open(archive, decoder, NULL, feed_archive, NULL);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(archive, &entry);
    if (status < ARCHIVE_OK)
        return fail_damaged(decoder, "compressed", archive_error_string(archive), err);
    if (archive_filter_count(archive) < 2)
        return fail_damaged(decoder, "compressed", "bad header", err);
    decoder->archive_has_ended = status == ARCHIVE_EOF;
    return 0;
}

static int start(struct arena *arena, struct decoder *decoder, struct error *err)
{
    if (slice_starts(decoder->raw, "\x1f\x8b"))
        return start_gzip(arena, decoder, err);
    if (slice_starts(decoder->raw, "BZh"))
        return start_archive(arena, decoder, archive_read_support_filter_bzip2, err);
    if (slice_starts(decoder->raw, "\3757zXZ"))
        return start_archive(arena, decoder, archive_read_support_filter_xz, err);
    if (slice_starts(decoder->raw, "\x28\xb5\x2f\xfd"))
        return start_archive(arena, decoder, archive_read_support_filter_zstd, err);
    return 0;
}

struct decoder *decoder_open(struct arena *arena, struct raw_file *file, struct slice bytes,
                             const char *name, struct error *err)
{
    struct decoder *decoder = arena_new(arena, struct decoder);
    *decoder = (struct decoder){ .name = name, .file = file, .raw = bytes, .read = read_plain };
    if (file->offset > 0)
        return decoder;
    decoder->raw_buffer = arena_alloc_raw(arena, RAW_BYTES, 1);
    return refill(decoder, err) < 0 || start(arena, decoder, err) < 0 ? NULL : decoder;
}

bool decoder_is_compressed(const struct decoder *decoder)
{
    return decoder->read != read_plain;
}

void decoder_seek(struct decoder *decoder, int64_t offset)
{
    decoder->raw.size = 0;
    decoder->file->offset = offset;
}

ssize_t decoder_read(struct decoder *decoder, char *to, size_t capacity, struct error *err)
{
    return decoder->read(decoder, to, capacity, err);
}
