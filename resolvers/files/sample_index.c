#include "resolvers/files/sample_index.h"

#include "common/out.h"
#include "resolvers/files/sample_indexer.h"
#include "resolvers/files/stored.h"
#include "resolvers/request/lock.h"

#include <fcntl.h>

#define COMMAND_MAX_BYTES (64 * MIB)
#define PROBE_BYTES (8 * KIB)       /* at each end of a log, by which it is recognised */
#define SMALL_LOG_BYTES (64 * KIB)  /* its first sample costs as much as all of them */
#define UNSETTLED_S (10 * MINUTE_S) /* the longest that writing a sample is taken to last */

/* A file as it was when it was indexed. */
struct log_version {
    uint64_t inode;
    int64_t size_bytes;
    struct timespec mtime, ctime;
};

/* In the cache, an index is this header and then its blocks, ranges and targets. */
struct index_header {
    struct log_version version;
    uint64_t probe;      /* a hash of the file's ends */
    bool is_provisional; /* its mtime was too recent to prove anything */
    struct index_summary summary;
};

struct stored_index {
    const struct index_header *header;
    struct sample_index index;
};

static struct slice pack(struct arena *arena, struct index_header header,
                         const struct sample_indexer *indexer)
{
    header.summary = indexer->summary;
    const struct slice parts[] = {
        SLICE_OF_OBJECT(header),
        { (char *)indexer->blocks.items, indexer->blocks.count * sizeof *indexer->blocks.items },
        { (char *)indexer->ranges.items, indexer->ranges.count * sizeof *indexer->ranges.items },
        { (char *)indexer->targets.items, indexer->targets.count * sizeof *indexer->targets.items },
    };
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        size += parts[i].size;
    char *bytes = arena_alloc_raw(arena, size, 1), *end = bytes;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        end = parts[i].size ? mempcpy(end, parts[i].data, parts[i].size) : end;
    return (struct slice){ bytes, size };
}

static struct stored_index unpack(const void *bytes)
{
    const struct index_header *header = bytes;
    const struct index_summary *summary = &header->summary;
    const struct indexed_block *blocks = (const void *)(header + 1);
    const struct sample_range *ranges = (const void *)(blocks + summary->end.blocks);
    return (struct stored_index){ header,
                                  { blocks, summary->end.blocks, ranges, summary->range_count,
                                    (const void *)(ranges + summary->range_count),
                                    header->version.size_bytes } };
}

/* Whether bytes from the cache are as many as their header says. */
static bool is_whole(struct slice bytes)
{
    const struct index_header *header = stored_take(&bytes, 1, sizeof *header);
    return header &&
           stored_take(&bytes, header->summary.end.blocks, sizeof(struct indexed_block)) &&
           stored_take(&bytes, header->summary.range_count, sizeof(struct sample_range)) &&
           bytes.size == header->summary.target_count * sizeof(uint32_t);
}

/* Gives `file` the index, and repeats its warnings. */
static void apply(struct request *req, const struct sample_format *format,
                  struct stored_index stored, struct log_file *file)
{
    const struct index_summary *summary = &stored.header->summary;
    const struct unread_samples unread = index_summary_unread(summary, file->lost_time);
    file->index = stored.index;
    file->lost_time = summary->end.span;
    if (unread.why.code) {
        file->damage = arena_copy(req->arena, &unread.why, sizeof unread.why);
        file->lost_time = unread.time;
    }
    if (summary->has_unfinished)
        request_note(req, "%s: the last line has no end yet, and is withheld", file->path);
    else if (summary->has_withheld)
        request_note(req, "%s: the last sample has no end yet, and is withheld", file->path);
    if (!format->is_large)
        input_note_rejected(&req->notes, file->path, summary->end.rejected,
                            &summary->end.first_rejected);
}

static struct log_version version_of(const struct stat *st)
{
    return (struct log_version){ st->st_ino, st->st_size, st->st_mtim, st->st_ctim };
}

static bool is_version(const struct log_version *version, const struct stat *st)
{
    const struct log_version now = version_of(st);
    return memcmp(version, &now, sizeof now) == 0;
}

/* A hash of the first and last bytes of the first `size` bytes. */
static uint64_t probe(int fd, int64_t size)
{
    char bytes[2 * PROBE_BYTES];
    const int64_t head = size <= 2 * PROBE_BYTES ? size : PROBE_BYTES;
    const int64_t tail = MIN(size - head, PROBE_BYTES);
    if (read_all_at(fd, bytes, (size_t)head, 0) < 0 ||
        read_all_at(fd, bytes + head, (size_t)tail, size - tail) < 0)
        return 0; /* reading the file itself then says what is wrong */
    return hash_bytes((struct slice){ bytes, (size_t)(head + tail) }, 0);
}

static bool has_only_grown(const struct index_header *old, int fd, const struct stat *st)
{
    const struct log_version *then = &old->version;
    return then->inode == st->st_ino && (then->size_bytes < st->st_size || is_version(then, st)) &&
           probe(fd, then->size_bytes) == old->probe;
}

/* The indexing of one file. */
struct index_task {
    struct request *req;
    struct log_file *file;
    struct sample_indexer blank; /* an indexer that has read nothing */
    struct index_header header;  /* without its summary */
    int fd;
};

/* Reads the file from its start, or else extends `old`. */
static int read_file(const struct index_task *task, const struct stored_index *old,
                     struct slice *bytes, struct error *err)
{
    const int64_t end = task->header.version.size_bytes;
    struct input_part part = { .end = end, .buffer_bytes = SMALL_LOG_BYTES };
    if (old)
        part.start = sample_indexer_next_place(&old->header->summary, &old->index);
    if (task->blank.depth == INDEX_ALL_SAMPLES && end - part.start.offset > SMALL_LOG_BYTES)
        part.buffer_bytes = SAMPLE_BUFFER_BYTES;
    const int fd = fcntl(task->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return fail_errno(err, "%s: cannot read", task->file->path);
    AUTO_INPUT struct input *in = input_from_part(fd, task->file->path, part, NULL, err);
    if (!in)
        return -1;

    AUTO_SAMPLE_INDEXER struct sample_indexer indexer = task->blank;
    if (old ? sample_indexer_extend(&indexer, &old->header->summary, &old->index, in, end, err) < 0
            : sample_indexer_read(&indexer, in, err) < 0) {
        if (!old)
            task->file->lost_time = indexer.summary.end.span;
        return -1;
    }
    *bytes = pack(task->req->arena, task->header, &indexer);
    return 0;
}

/* `bytes` is the old index, or empty, and takes the new one. */
static int update_index(struct index_task *task, struct slice *bytes, struct error *err)
{
    struct request *req = task->req;
    AUTO_CLOSE int fd = request_open(req, task->blank.format->source, task->file->path, err);
    struct stat st;
    if (fd < 0)
        return -1;
    if (fstat(fd, &st) < 0)
        return fail_errno(err, "%s: cannot read", task->file->path);
    task->fd = fd;
    task->header = (struct index_header){ version_of(&st), probe(fd, st.st_size),
                                          request_mtime_is_fresh(req, &st) };
    task->blank.edition = hash_bytes(SLICE_OF_OBJECT(task->header.version), task->header.probe);
    task->blank.written_s = st.st_mtime;

    if (!bytes->data || !has_only_grown(unpack(bytes->data).header, fd, &st))
        return read_file(task, NULL, bytes, err);
    const struct stored_index old = unpack(bytes->data);
    if (old.header->summary.is_partial || old.header->version.size_bytes == st.st_size) {
        task->header.summary = old.header->summary;
        bytes->data = memcpy(arena_copy(req->arena, bytes->data, bytes->size), &task->header,
                             sizeof task->header);
        return 0;
    }
    const bool can_extend = task->blank.depth == INDEX_ALL_SAMPLES &&
                            sample_indexer_next_place(&old.header->summary, &old.index).offset;
    if (can_extend && read_file(task, &old, bytes, err) == 0)
        return 0;
    return read_file(task, NULL, bytes, err);
}

/* Whether the kept index is that of the file as it is. `bytes` is any that is kept, or empty. */
static bool load_kept(struct request *req, const char *key, const struct stat *st,
                      struct slice *bytes)
{
    if (!stored_load(req, req->arena, key, bytes) || !is_whole(*bytes))
        *bytes = (struct slice){ 0 };
    const struct index_header *kept = (const void *)bytes->data;
    return kept && !kept->is_provisional && is_version(&kept->version, st);
}

/* The request already depends on the file, through the search that found it. */
static int load_index(struct index_task *task, const char *key, const struct stat *st,
                      struct error *err)
{
    struct request *req = task->req;
    const struct sample_format *format = task->blank.format;
    struct slice bytes;
    bool is_current = load_kept(req, key, st, &bytes);
    AUTO_CLOSE int lock = -1;
    if (!is_current && task->blank.depth == INDEX_ALL_SAMPLES && st->st_size > SMALL_LOG_BYTES) {
        if (request_lock(req, format->source, NULL, task->file->path, 0, &lock, err) < 0)
            return -1;
        is_current = load_kept(req, key, st, &bytes);
    }
    if (!is_current) {
        if (update_index(task, &bytes, err) < 0)
            return -1;
        if (unpack(bytes.data).index.range_count)
            stored_save(req, format->source, key, bytes);
        else
            request_is_live(req); /* its only sample is withheld, but not for long */
    }
    apply(req, format, unpack(bytes.data), task->file);
    return 0;
}

/* The times that a file's name stands for. An hourly file is taken for the rest of its day. */
static struct window period_in_name(const struct dated_file *file)
{
    if (file->start_s == MISSING)
        return (struct window){ INT64_MIN, INT64_MAX };
    return (struct window){ file->start_s, day_window(day_of(file->end_s - 1)).end_s };
}

/* Targets without names belong to the file system that their template stands under. */
static void check_names(struct arena *arena, struct log_file *file)
{
    for (size_t i = 0; i < file->index.range_count && !file->key && !file->damage; i++) {
        if (*file->index.ranges[i].fs)
            continue;
        struct error *why = arena_new(arena, struct error);
        error_set(why, EIO,
                  "%s: names no file system for some targets; log `lctl get_param` without -n, or "
                  "put the template under the file system's name",
                  file->path);
        file->damage = why;
    }
}

const struct log_file *sample_index_file(struct request *req, const struct sample_format *format,
                                         const struct dated_file *file, enum index_depth depth,
                                         struct error *err)
{
    if (!format->is_large && file->status.st_size <= SMALL_LOG_BYTES)
        depth = INDEX_ALL_SAMPLES;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key =
        arena_printf(&scratch, "%s %s %s", format->source->name,
                     depth == INDEX_FIRST_SAMPLE ? "first sample" : "samples", file->path);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *result = arena_new(req->arena, struct log_file);
    *result = (struct log_file){ file->path, file->key, file->start_s,
                                 .lost_time = period_in_name(file) };

    struct index_task task = { req,
                               result,
                               { req->config, format, depth, result->lost_time,
                                 .unsettled_s = req->now_s - UNSETTLED_S } };
    if (load_index(&task, key, &file->status, err) < 0) {
        if (error_is_outage(err))
            return NULL;
        if (err->code != ENOENT) /* it was compressed or removed a moment ago */
            result->damage = arena_copy(req->arena, err, sizeof *err);
    }
    check_names(req->arena, result);
    *request_local(req, key) = result;
    return result;
}

struct command_task {
    const struct sample_format *format;
    const struct names *argv;
    const char *name;
};

static int index_text(struct request *req, const struct sample_format *format,
                      struct log_file *file, struct error *err)
{
    AUTO_INPUT struct input *in = input_from_memory(file->text, file->path, NULL, err);
    AUTO_SAMPLE_INDEXER struct sample_indexer indexer = { req->config,       format,
                                                          INDEX_ALL_SAMPLES, file->lost_time,
                                                          req->now_s,        INT64_MAX };
    if (!in || sample_indexer_read(&indexer, in, err) < 0)
        return -1;
    apply(req, format, unpack(pack(req->arena, (struct index_header){ 0 }, &indexer).data), file);
    if (file->damage)
        *err = *file->damage;
    return file->damage ? -1 : 0;
}

/* `lfs df` exits non-zero when a target does not answer, which is just when its table matters. */
static bool explains_failure(struct request *req, const struct command_task *task,
                             struct slice text)
{
    struct log_file file = { task->name, .text = text };
    struct error ignored;
    if (index_text(req, task->format, &file, &ignored) < 0)
        return false;
    for (size_t i = 0; i < file.index.range_count; i++)
        if (file.index.ranges[i].holds & HOLDS_FAULT)
            return true;
    return false;
}

static int run_command(struct request *req, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct command_task *task = context;
    struct out out = out_to_memory(req->arena);
    out_printf(&out, "BEGIN %lld\n", (long long)req->now_s);
    if (task->format->print_present) {
        task->format->print_present(req, task->argv, &out);
        *bytes = out_contents(&out);
        return 0;
    }

    const char **argv = arena_array(req->arena, const char *, task->argv->count + 1);
    memcpy(argv, task->argv->items, task->argv->count * sizeof *argv);
    struct subprocess run = { argv, .limit_bytes = COMMAND_MAX_BYTES, .any_status = true };
    if (request_command(req, task->format->source, "live", task->name, &run, err) < 0)
        return -1;
    out_bytes(&out, run.output.data, run.output.size);
    *bytes = out_contents(&out);
    if (run.status != 0 && !explains_failure(req, task, *bytes))
        return fail(err, EIO, "%s: exited with status %d: %s", task->name, run.status,
                    error_private(slice_dup(req->arena, slice_trim(run.stderr_text))).text);
    return 0;
}

const struct log_file *sample_index_command(struct request *req, const struct sample_format *format,
                                            const struct names *argv, struct error *err)
{
    const struct command_task task = { format, argv, names_join(req->arena, argv, " ") };
    const char *key = arena_printf(req->arena, "%s output %s", format->source->name, task.name);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *file = arena_new(req->arena, struct log_file);
    file->path = task.name;
    if (request_memo(req, key, run_command, &task, &file->text, err) < 0 ||
        index_text(req, format, file, err) < 0)
        return NULL;
    *request_local(req, key) = file;
    return file;
}
