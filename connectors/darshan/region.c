/* A region is any number of complete compressed streams back to back, usually one for each rank.
 * libdeflate is the fastest way through one, but needs all of it and space for all it yields. So
 * each zlib stream is tried with libdeflate, and goes through zlib if it does not fit the buffers
 * or is damaged. */
#include "connectors/darshan/region.h"

#include "common/out.h"

#include <bzlib.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    INPUT_BYTES = 1 << 20,
    MIN_SPARE_BYTES = 16 << 10,
    MAX_SPARE_BYTES = 4 << 20,
    SPARE_PER_STORED_BYTE = 64,
    STEP_BYTES = 128 << 10, /* yielded at a time when streaming, to stay in the processor's cache */
};

struct inflater {
    const struct darshan_log *log;
    const char *title;
    uint64_t stored_size;

    struct darshan_extent unread; /* still in the file */
    struct slice input;           /* read and not yet inflated */
    char *input_buffer;

    char *buffer;
    size_t capacity;
    size_t spare_bytes; /* kept free for each step */
    uint64_t inflated;

    struct libdeflate_decompressor *whole;
    bool is_mid_stream; /* the one of these two that fits the log is in use */
    z_stream zlib;
    bz_stream bzip2;
};

void region_error(const struct region *region, struct error *err, int code, const char *format, ...)
{
    char cause[sizeof err->text];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    const struct inflater *in = region->inflater;
    error_set(err, code, "%s: the %s region %s", in->log->name, in->title, cause);
}

static int fail_memory(const struct darshan_log *log, struct error *err)
{
    return fail(err, EFBIG, "%s: out of memory", log->name);
}

int region_open(struct region *region, const struct darshan_log *log, struct darshan_extent extent,
                const char *title, struct error *err)
{
    struct inflater *in = region->inflater = calloc(1, sizeof *in);
    if (!in)
        return fail_memory(log, err);
    in->log = log;
    in->title = title;
    in->stored_size = extent.size;
    in->spare_bytes =
        MIN(MIN(extent.size, MAX_SPARE_BYTES) * SPARE_PER_STORED_BYTE + MIN_SPARE_BYTES,
            MAX_SPARE_BYTES);

    const struct slice head = slice_from(log->file->head, extent.offset);
    if (extent.size <= head.size)
        in->input = slice_head(head, extent.size);
    else
        in->unread = extent;
    if (in->unread.size > 0 && log->file->packed_bytes)
        return region_fail(region, err, EIO, "is too long");
    return 0;
}

static void end_stream(struct inflater *in)
{
    if (in->is_mid_stream && in->log->compression == DARSHAN_ZLIB)
        inflateEnd(&in->zlib);
    else if (in->is_mid_stream)
        BZ2_bzDecompressEnd(&in->bzip2);
    in->is_mid_stream = false;
}

void region_close(struct region *region)
{
    struct inflater *in = region->inflater;
    if (!in)
        return;
    end_stream(in);
    if (in->whole)
        libdeflate_free_decompressor(in->whole);
    free(in->input_buffer);
    free(in->buffer);
    free(in);
    *region = (struct region){ 0 };
}

/* Keeps the input at least half full, so that most streams are whole in it. */
static int read_ahead(struct inflater *in, struct error *err)
{
    if (in->unread.size == 0 || in->input.size >= INPUT_BYTES / 2)
        return 0;
    if (!in->input_buffer && !(in->input_buffer = malloc(MIN(in->unread.size, INPUT_BYTES))))
        return fail_memory(in->log, err);
    if (in->input.size > 0)
        memmove(in->input_buffer, in->input.data, in->input.size);

    const size_t size = MIN(in->unread.size, INPUT_BYTES - in->input.size);
    char *to = in->input_buffer + in->input.size;
    if (read_all_at(in->log->file->fd, to, size, (int64_t)in->unread.offset) < 0)
        return fail_errno(err, "%s: cannot read the %s region", in->log->name, in->title);
    in->input = (struct slice){ in->input_buffer, in->input.size + size };
    in->unread = (struct darshan_extent){ in->unread.offset + size, in->unread.size - size };
    return 0;
}

/* Moves what is left of the content to the start of the buffer, with `spare_bytes` after it. */
static int make_space(struct region *region, struct error *err)
{
    struct inflater *in = region->inflater;
    const size_t kept = region->content.size;
    if (kept > 0 && region->content.data != in->buffer)
        memmove(in->buffer, region->content.data, kept);
    if (kept + in->spare_bytes > in->capacity) {
        const size_t capacity = 2 * kept + in->spare_bytes + MIN_SPARE_BYTES;
        char *buffer = realloc(in->buffer, capacity);
        if (!buffer)
            return fail_memory(in->log, err);
        in->buffer = buffer;
        in->capacity = capacity;
    }
    region->content.data = in->buffer;
    return 0;
}

/* What one step took from the input and added to the content. */
struct step {
    char *to;
    size_t taken, yielded;
};

static bool inflate_whole_stream(struct inflater *in, struct step *step)
{
    if (!in->whole)
        in->whole = libdeflate_alloc_decompressor();
    return in->whole && libdeflate_zlib_decompress_ex(in->whole, in->input.data, in->input.size,
                                                      step->to, in->spare_bytes, &step->taken,
                                                      &step->yielded) == LIBDEFLATE_SUCCESS;
}

static int step_zlib(struct region *region, struct step *step, struct error *err)
{
    struct inflater *in = region->inflater;
    z_stream *stream = &in->zlib;
    if (!in->is_mid_stream && inflate_whole_stream(in, step))
        return 0;
    if (!in->is_mid_stream && inflateInit(stream) != Z_OK)
        return fail_memory(in->log, err);
    in->is_mid_stream = true;

    stream->next_in = (const Bytef *)in->input.data;
    stream->avail_in = (uInt)MIN(in->input.size, INPUT_BYTES);
    stream->next_out = (Bytef *)step->to;
    stream->avail_out = (uInt)MIN(in->spare_bytes, STEP_BYTES);
    const int status = inflate(stream, Z_NO_FLUSH);
    step->taken = (size_t)((const char *)stream->next_in - in->input.data);
    step->yielded = (size_t)((char *)stream->next_out - step->to);

    if (status == Z_STREAM_END)
        end_stream(in);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        return region_fail(region, err, EIO, "is damaged (%s)",
                           stream->msg ? stream->msg : zError(status));
    return 0;
}

static int step_bzip2(struct region *region, struct step *step, struct error *err)
{
    struct inflater *in = region->inflater;
    bz_stream *stream = &in->bzip2;
    if (!in->is_mid_stream && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        return fail_memory(in->log, err);
    in->is_mid_stream = true;

    /* libbz2 only reads its input, but has no const to say so. */
    memcpy(&stream->next_in, &in->input.data, sizeof stream->next_in);
    stream->avail_in = (unsigned)MIN(in->input.size, INPUT_BYTES);
    stream->next_out = step->to;
    stream->avail_out = (unsigned)MIN(in->spare_bytes, STEP_BYTES);
    const int status = BZ2_bzDecompress(stream);
    step->taken = (size_t)(stream->next_in - in->input.data);
    step->yielded = (size_t)(stream->next_out - step->to);

    if (status == BZ_STREAM_END)
        end_stream(in);
    else if (status != BZ_OK)
        return region_fail(region, err, EIO, "is damaged (bzip2 error %d)", status);
    return 0;
}

static int take_step(struct region *region, struct step *step, struct error *err)
{
    const struct inflater *in = region->inflater;
    if (in->log->compression == DARSHAN_ZLIB)
        return step_zlib(region, step, err);
    if (in->log->compression == DARSHAN_BZIP2)
        return step_bzip2(region, step, err);
    step->taken = step->yielded = MIN(in->input.size, MIN(in->spare_bytes, STEP_BYTES));
    memcpy(step->to, in->input.data, step->taken);
    return 0;
}

static int check_growth(const struct region *region, struct error *err)
{
    const struct inflater *in = region->inflater;
    const uint64_t taken = in->stored_size - in->unread.size - in->input.size;
    if (in->inflated > DARSHAN_MAX_REGION_BYTES)
        return region_fail(region, err, EFBIG, "inflates past the limit of %" PRId64 " GiB",
                           DARSHAN_MAX_REGION_BYTES / GIB);
    if (in->inflated > DARSHAN_FREE_BYTES + taken * DARSHAN_MAX_RATIO)
        return region_fail(region, err, EFBIG, "inflates past the limit of %d times its size",
                           DARSHAN_MAX_RATIO);
    return 0;
}

int region_inflate(struct region *region, size_t size, struct error *err)
{
    struct inflater *in = region->inflater;
    while (region->content.size < size) {
        if (read_ahead(in, err) < 0)
            return -1;
        if (in->input.size == 0 && !in->is_mid_stream)
            return 0;
        if (make_space(region, err) < 0)
            return -1;

        struct step step = { in->buffer + region->content.size };
        if (take_step(region, &step, err) < 0)
            return -1;
        if (in->is_mid_stream && step.taken == 0 && step.yielded == 0)
            return region_fail(region, err, EIO, "ends in the middle of a compressed stream");
        in->input = slice_from(in->input, step.taken);
        in->inflated += step.yielded;
        region->content.size += step.yielded;
        if (check_growth(region, err) < 0)
            return -1;
    }
    return 1;
}
