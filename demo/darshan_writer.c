#include "demo/darshan_writer.h"

#include "common/calendar.h"
#include "common/map.h"
#include "common/out.h"

#include <bzlib.h>
#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>

enum {
    MAGIC = 6567223,
    HEADER_SLOTS = 64,
    USED_SLOTS = DW_HEATMAP + 1,
    JOB_REGION_MAX = 4096,
    STREAM_BYTES = 1 << 20, /* a region is a row of streams, as if from as many ranks */
};

struct extent {
    uint64_t offset, length;
};

struct header {
    char version[8];
    int64_t magic;
    uint8_t compression, padding[7];
    uint64_t partial_slots;
    struct extent names, modules[HEADER_SLOTS];
    uint32_t versions[HEADER_SLOTS];
};

struct job_record {
    int64_t uid, start_s, start_ns, end_s, end_ns, nprocs, jobid;
    char metadata[1024];
};

struct layout_record {
    uint64_t id;
    int64_t rank, component_count, stripe_total;
    int64_t stripe_bytes, stripe_count, pattern, flags, extent_start, extent_end, mirror;
    char pool[16];
};

struct heatmap_record {
    uint64_t id;
    int64_t rank;
    double bin_s;
    int64_t bin_count, unused[2];
};

_Static_assert(sizeof(struct header) == 1328, "the header of format 3.41");

static const uint32_t module_versions[USED_SLOTS] = {
    [DW_POSIX] = 4,     [DW_MPIIO] = 3,     [DW_LUSTRE] = 2,  [DW_STDIO] = 2,
    [DW_DXT_POSIX] = 1, [DW_DXT_MPIIO] = 2, [DW_HEATMAP] = 1,
};

struct region {
    struct out pending; /* in memory, and not yet compressed */
    FILE *spill;        /* the streams before that, if any */
};

struct darshan_writer {
    struct arena *arena;
    struct header header;
    struct region job, names, modules[USED_SLOTS];
    struct libdeflate_compressor *deflater;
    char *packed;
    size_t packed_capacity;
    int failure; /* the first errno */
};

static uint64_t position(const struct out *out)
{
    return (uint64_t)(out->flushed + (out->next - out->buffer));
}

static void note_failure(struct darshan_writer *w, int code)
{
    if (!w->failure)
        w->failure = code ? code : EIO;
}

static size_t compress_bzip2(struct darshan_writer *w, char *bytes, size_t count)
{
    unsigned size = (unsigned)w->packed_capacity;
    const int status = BZ2_bzBuffToBuffCompress(w->packed, &size, bytes, (unsigned)count, 1, 0, 0);
    return status == BZ_OK ? size : 0;
}

/* Empties the region's buffer into one stream, which is valid until the writer is next used. */
static struct slice compress_pending(struct darshan_writer *w, struct region *region)
{
    char *bytes = region->pending.buffer;
    const size_t size = position(&region->pending);
    struct slice stream = { bytes, size };
    if (size && w->header.compression != DW_UNCOMPRESSED) {
        const size_t worst = size + (size / 8) + 1024;
        if (w->packed_capacity < worst) {
            w->packed_capacity = 2 * worst;
            w->packed = arena_alloc_raw(w->arena, w->packed_capacity, 1);
        }
        stream.data = w->packed;
        if (w->header.compression == DW_BZIP2)
            stream.size = compress_bzip2(w, bytes, size);
        else if (w->deflater)
            stream.size =
                libdeflate_zlib_compress(w->deflater, bytes, size, w->packed, w->packed_capacity);
        if (!stream.size || !w->deflater)
            note_failure(w, ENOMEM);
    }
    out_commit(&region->pending, bytes);
    return stream;
}

static void close_spill(void *file)
{
    fclose(file);
}

static void spill(struct darshan_writer *w, struct region *region)
{
    const struct slice stream = compress_pending(w, region);
    if (!region->spill && (region->spill = tmpfile()))
        arena_defer(w->arena, close_spill, region->spill);
    if (!region->spill || fwrite(stream.data, 1, stream.size, region->spill) != stream.size)
        note_failure(w, errno);
}

static void append(struct darshan_writer *w, struct region *region, const void *bytes, size_t size)
{
    if (!region->pending.buffer)
        region->pending = out_to_memory(w->arena);
    out_bytes(&region->pending, bytes, size);
    if (position(&region->pending) >= STREAM_BYTES)
        spill(w, region);
}

static void free_deflater(void *deflater)
{
    libdeflate_free_compressor(deflater);
}

static void describe_job(struct darshan_writer *w, const struct dw_job *job)
{
    const struct job_record record = {
        .uid = job->uid,
        .start_s = job->start_s,
        .end_s = job->end_s,
        .nprocs = job->nprocs,
        .jobid = job->jobid,
        .metadata = "lib_ver=3.4.6\nh=romio_no_indep_rw=true;cb_nodes=4\n",
    };
    const char *text = arena_printf(w->arena, "%s\n%s", job->command,
                                    job->mounts ? job->mounts : "lustre\t/scratch");
    append(w, &w->job, &record, sizeof record);
    append(w, &w->job, text, MIN(strlen(text), JOB_REGION_MAX - sizeof record - 1));
}

struct darshan_writer *darshan_writer_new(struct arena *arena, const struct dw_job *job)
{
    struct darshan_writer *w = arena_new(arena, struct darshan_writer);
    w->arena = arena;
    w->header = (struct header){ "3.41", MAGIC, (uint8_t)job->compression };
    w->deflater = libdeflate_alloc_compressor(1);
    arena_defer(arena, free_deflater, w->deflater);
    describe_job(w, job);
    return w;
}

uint64_t darshan_writer_name(struct darshan_writer *writer, const char *name)
{
    const uint64_t id = hash_bytes(slice_of(name), 0);
    append(writer, &writer->names, &id, sizeof id);
    append(writer, &writer->names, name, strlen(name) + 1);
    return id;
}

static void add_to_module(struct darshan_writer *writer, enum dw_module module, const void *bytes,
                          size_t size)
{
    writer->header.versions[module] = module_versions[module];
    append(writer, &writer->modules[module], bytes, size);
}

void darshan_writer_posix(struct darshan_writer *writer, const struct dw_posix *record)
{
    add_to_module(writer, DW_POSIX, record, sizeof *record);
}

void darshan_writer_mpiio(struct darshan_writer *writer, const struct dw_mpiio *record)
{
    add_to_module(writer, DW_MPIIO, record, sizeof *record);
}

void darshan_writer_stdio(struct darshan_writer *writer, const struct dw_stdio *record)
{
    add_to_module(writer, DW_STDIO, record, sizeof *record);
}

void darshan_writer_lustre(struct darshan_writer *writer, uint64_t id, int64_t rank,
                           int64_t stripe_bytes, const int64_t *osts, size_t ost_count)
{
    const struct layout_record record = {
        .id = id,
        .rank = rank,
        .component_count = 1,
        .stripe_total = (int64_t)ost_count,
        .stripe_bytes = stripe_bytes,
        .stripe_count = (int64_t)ost_count,
        .extent_end = -1,
    };
    add_to_module(writer, DW_LUSTRE, &record, sizeof record);
    add_to_module(writer, DW_LUSTRE, osts, ost_count * sizeof *osts);
}

void darshan_writer_heatmap(struct darshan_writer *writer, uint64_t id, int64_t rank, double bin_s,
                            const int64_t *written, const int64_t *read, size_t bin_count)
{
    const struct heatmap_record record = { id, rank, bin_s, (int64_t)bin_count };
    add_to_module(writer, DW_HEATMAP, &record, sizeof record);
    add_to_module(writer, DW_HEATMAP, written, bin_count * sizeof *written);
    add_to_module(writer, DW_HEATMAP, read, bin_count * sizeof *read);
}

void darshan_writer_trace(struct darshan_writer *writer, enum dw_module module,
                          const struct dw_trace *trace)
{
    add_to_module(writer, module, trace, sizeof *trace);
}

void darshan_writer_segment(struct darshan_writer *writer, enum dw_module module,
                            struct dw_segment segment)
{
    add_to_module(writer, module, &segment, sizeof segment);
}

void darshan_writer_mark_partial(struct darshan_writer *writer, enum dw_module module)
{
    writer->header.partial_slots |= UINT64_C(1) << module;
}

static void copy_spill(struct darshan_writer *w, FILE *from, struct out *to)
{
    enum {
        PIECE = 1 << 16
    };
    if (fseek(from, 0, SEEK_SET) != 0) {
        note_failure(w, errno);
        return;
    }
    while (!feof(from) && !ferror(from)) {
        char *piece = out_reserve(to, PIECE);
        out_commit(to, piece + fread(piece, 1, PIECE, from));
    }
    if (ferror(from))
        note_failure(w, errno);
}

static struct extent write_region(struct darshan_writer *w, struct region *region, struct out *out)
{
    const uint64_t offset = position(out);
    if (region->spill)
        copy_spill(w, region->spill, out);
    const struct slice stream = compress_pending(w, region);
    out_bytes(out, stream.data, stream.size);
    const uint64_t length = position(out) - offset;
    return (struct extent){ length ? offset : 0, length };
}

int darshan_writer_save(struct darshan_writer *writer, const char *path, struct error *err)
{
    struct header *header = &writer->header;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        return fail_errno(err, "cannot create %s", path);

    struct out out = out_to_fd(writer->arena, fd, INT64_MAX);
    out_bytes(&out, header, sizeof *header); /* keeps its place until the extents are known */
    write_region(writer, &writer->job, &out);
    header->names = write_region(writer, &writer->names, &out);
    for (size_t slot = 0; slot < USED_SLOTS; slot++)
        header->modules[slot] = write_region(writer, &writer->modules[slot], &out);
    if (out_flush(&out, err) < 0)
        return fail_within(err, "%s", path);

    if (pwrite(fd, header, sizeof *header, 0) != (ssize_t)sizeof *header)
        note_failure(writer, errno);
    errno = writer->failure;
    return writer->failure ? fail_errno(err, "cannot write %s", path) : 0;
}

/* The base name of the command's first word, with shell metacharacters replaced. */
static char *program_name(struct arena *arena, const char *command)
{
    struct slice rest = slice_of(command);
    struct slice word = slice_word(&rest);
    slice_cut_last(word, "/", NULL, &word);
    char *name = slice_dup(arena, slice_head(word, 100));
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(".-", *c))
            *c = '_';
    return name;
}

char *darshan_writer_path(struct arena *arena, const struct dw_job *job, const char *user,
                          int64_t pid)
{
    const struct civil c = civil_of(job->start_s);
    const int64_t identity[] = { job->jobid, job->start_s, pid };
    return arena_printf(arena,
                        "%d/%d/%d/%s_%s_id%" PRId64 "-%" PRId64 "_%d-%d-%d-%" PRIu64 "_1.darshan",
                        c.year, c.month, c.day, user, program_name(arena, job->command), job->jobid,
                        pid, c.month, c.day, (c.hour * HOUR_S) + (c.minute * MINUTE_S) + c.second,
                        hash_bytes(SLICE_OF_OBJECT(identity), 0));
}
