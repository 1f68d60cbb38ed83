#include "common/bundle.h"

#include "common/directory.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#define TAR_BLOCK 512

/* A file or folder that is yet to be visited. */
struct tree_entry {
    const char *path;
    const char *relative; /* to the top; NULL for the top itself */
    int depth;
};

struct bundle {
    struct arena arena;
    struct bundle_options options;
    struct slice bytes; /* read in place of the top path, if `is_in_memory` */
    bool is_in_memory;
    VEC(struct tree_entry) pending; /* a stack: the last item is visited next */
    size_t count;

    /* The current file. libarchive does not check gzip's CRC, so `input` does the inflating. */
    struct tree_entry current;
    struct input *file;
    struct archive *archive;
    int64_t unpacked_bytes;
    struct error failure; /* of `file`, while libarchive was reading it */

    struct arena member_arena;
    struct input *member;
};

struct bundle *bundle_open(const char *path, struct bundle_options options)
{
    struct arena arena = { 0 };
    struct bundle *bundle = arena_new(&arena, struct bundle);
    bundle->arena = arena;
    bundle->options = options;
    const struct tree_entry top = { arena_strdup(&bundle->arena, path) };
    *vec_push(&bundle->arena, &bundle->pending) = top;
    return bundle;
}

struct bundle *bundle_from_memory(struct slice bytes, const char *name, struct notes *notes)
{
    struct bundle *bundle = bundle_open(name, (struct bundle_options){ .notes = notes });
    bundle->bytes = bytes;
    bundle->is_in_memory = true;
    return bundle;
}

static void close_member(struct bundle *bundle)
{
    input_close(&bundle->member);
    arena_free(&bundle->member_arena);
}

static void close_file(struct bundle *bundle)
{
    archive_read_free(bundle->archive);
    bundle->archive = NULL;
    input_close(&bundle->file);
}

void bundle_close(struct bundle **bundle)
{
    if (!*bundle)
        return;
    close_member(*bundle);
    close_file(*bundle);
    struct arena arena = (*bundle)->arena;
    arena_free(&arena);
    *bundle = NULL;
}

static int count_member(struct bundle *bundle, struct error *err)
{
    if (++bundle->count > BUNDLE_MAX_MEMBERS)
        return fail(err, EFBIG, "%s: holds over %d files", bundle->current.path,
                    BUNDLE_MAX_MEMBERS);
    return 0;
}

static int read_chunk(struct bundle *bundle, struct slice *chunk, struct error *err)
{
    const int status = input_chunk(bundle->file, chunk, err);
    if (status > 0 && (bundle->unpacked_bytes += (int64_t)chunk->size) > BUNDLE_MAX_BYTES)
        return fail(err, EFBIG, "%s: unpacks to over %d GiB", bundle->current.path,
                    (int)(BUNDLE_MAX_BYTES / GIB));
    return status;
}

static la_ssize_t feed_archive(UNUSED struct archive *archive, void *context, const void **bytes)
{
    struct bundle *bundle = context;
    struct slice chunk = { 0 };
    int status;
    while ((status = read_chunk(bundle, &chunk, &bundle->failure)) > 0 && !chunk.size)
        continue;
    *bytes = chunk.data;
    return status > 0 ? (la_ssize_t)chunk.size : status;
}

static int fail_archive(const struct bundle *bundle, struct error *err)
{
    const char *reason = archive_error_string(bundle->archive);
    if (bundle->failure.code)
        return fail(err, bundle->failure.code, "%s", bundle->failure.text);
    return fail(err, EIO, "%s: damaged archive: %s", bundle->current.path,
                reason ? reason : "it is cut short");
}

/* Reads on to the checksum of the compressed stream. A plain tarball that was cut between two
 * members looks whole to libarchive, but lacks the block of zeroes at its end. */
static int finish_archive(struct bundle *bundle, struct error *err)
{
    struct slice chunk;
    int status;
    while ((status = read_chunk(bundle, &chunk, err)) > 0)
        continue;
    if (status == 0 &&
        (bundle->failure.code ||
         bundle->unpacked_bytes < TAR_BLOCK + archive_read_header_position(bundle->archive)))
        return fail_archive(bundle, err);
    close_file(bundle);
    return status;
}

static int unpack_member(struct bundle *bundle, const char *name, int64_t size, struct error *err)
{
    if (size > BUNDLE_MAX_MEMBER_BYTES)
        return fail(err, EFBIG, "%s: is larger than %d MiB", name,
                    (int)(BUNDLE_MAX_MEMBER_BYTES / MIB));
    char *bytes = arena_alloc_raw(&bundle->member_arena, (size_t)size, 1);
    for (int64_t have = 0, got; have < size; have += got)
        if ((got = archive_read_data(bundle->archive, bytes + have, (size_t)(size - have))) <= 0)
            return fail_archive(bundle, err);
    bundle->member =
        input_from_memory((struct slice){ bytes, (size_t)size }, name, bundle->options.notes, err);
    return bundle->member ? 0 : -1;
}

static bool is_wanted(const struct bundle *bundle, int64_t size)
{
    return size > 0 || (size == 0 && bundle->options.keeps_empty);
}

static int read_archive_entry(struct bundle *bundle, struct archive_entry *entry,
                              struct bundle_member *member, struct error *err)
{
    struct slice path = slice_of(archive_entry_pathname(entry));
    while (slice_eat(&path, "./"))
        continue;
    if (archive_entry_filetype(entry) != AE_IFREG ||
        !is_wanted(bundle, archive_entry_size(entry)) || !path.size ||
        basename(path.data)[0] == '.')
        return 0;
    const char *name =
        arena_printf(&bundle->member_arena, "%s(%s)", bundle->current.path, path.data);
    member->path = slice_dup(&bundle->member_arena, path);
    member->mtime_s = archive_entry_mtime(entry);
    if (unpack_member(bundle, name, archive_entry_size(entry), err) < 0)
        return -1;
    member->in = bundle->member;
    member->in->mtime_s = member->mtime_s;
    return 1;
}

static int next_in_archive(struct bundle *bundle, struct bundle_member *member, struct error *err)
{
    struct archive_entry *entry;
    const int status = archive_read_next_header(bundle->archive, &entry);
    if (status == ARCHIVE_EOF)
        return finish_archive(bundle, err);

    /* A warning is for a name that the locale cannot represent. Its bytes are still available. */
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return fail_archive(bundle, err);
    return count_member(bundle, err) < 0 ? -1 : read_archive_entry(bundle, entry, member, err);
}

/* The oldest tarballs have no magic string, but every header has a checksum, in octal. */
static bool is_tar_header(const unsigned char block[TAR_BLOCK])
{
    enum {
        SUM_AT = 148,
        SUM_SIZE = 8,
        MAGIC_AT = 257
    };
    char digits[SUM_SIZE + 1] = { 0 };
    memcpy(digits, block + SUM_AT, SUM_SIZE);
    unsigned long sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += i >= SUM_AT && i < SUM_AT + SUM_SIZE ? ' ' : block[i];
    return memchr(block, 0, TAR_BLOCK) &&
           (memcmp(block + MAGIC_AT, "ustar", 5) == 0 || strtoul(digits, NULL, 8) == sum);
}

static int starts_like_tar(struct input *in, struct error *err)
{
    unsigned char block[TAR_BLOCK];
    for (size_t have = 0; have < TAR_BLOCK;) {
        struct slice chunk;
        const int status = input_chunk(in, &chunk, err);
        if (status <= 0)
            return status;
        chunk = slice_head(chunk, TAR_BLOCK - have);
        memcpy(block + have, chunk.data, chunk.size);
        have += chunk.size;
    }
    return is_tar_header(block);
}

static int open_file(struct bundle *bundle, struct error *err)
{
    const char *path = bundle->current.path;
    close_file(bundle);
    if (bundle->is_in_memory) {
        bundle->file = input_from_memory(bundle->bytes, path, bundle->options.notes, err);
    } else {
        const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0)
            return fail_errno(err, "%s", path);
        bundle->file = input_from_fd(fd, path, bundle->options.notes, err);
    }
    return bundle->file ? 0 : -1;
}

static int open_archive(struct bundle *bundle, struct error *err)
{
    bundle->unpacked_bytes = 0;
    bundle->archive = archive_read_new();
    if (!bundle->archive)
        return fail(err, EFBIG, "%s: out of memory", bundle->current.path);
    archive_read_support_format_tar(bundle->archive);
    if (archive_read_open(bundle->archive, bundle, NULL, feed_archive, NULL) != ARCHIVE_OK)
        return fail_archive(bundle, err);
    return 0;
}

/* 1 if the file is itself a member, 0 if it is a tarball that is now open. */
static int visit_file(struct bundle *bundle, struct bundle_member *member, struct error *err)
{
    if (open_file(bundle, err) < 0)
        return -1;
    const int is_tar = starts_like_tar(bundle->file, err);
    if (is_tar < 0 || open_file(bundle, err) < 0)
        return -1;
    if (is_tar)
        return open_archive(bundle, err);
    const struct tree_entry *file = &bundle->current;
    *member = (struct bundle_member){ file->relative ? file->relative : basename(file->path),
                                      bundle->file->mtime_s, bundle->file };
    return 1;
}

static int read_names(struct bundle *bundle, struct names *names, struct error *err)
{
    AUTO_DIR DIR *folder = opendir(bundle->current.path);
    if (!folder)
        return fail_errno(err, "%s", bundle->current.path);
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        if (count_member(bundle, err) < 0)
            return -1;
        if (entry->d_name[0] != '.')
            names_add(&bundle->arena, names, arena_strdup(&bundle->arena, entry->d_name));
    }
    return errno ? fail_errno(err, "%s", bundle->current.path) : 0;
}

static int visit_folder(struct bundle *bundle, struct error *err)
{
    const struct tree_entry *folder = &bundle->current;
    struct arena *arena = &bundle->arena;
    struct names names = { 0 };
    if (folder->depth == BUNDLE_MAX_DEPTH)
        return fail(err, EFBIG, "%s: lies %d folders deep; does a link lead in a circle?",
                    folder->path, BUNDLE_MAX_DEPTH);
    if (read_names(bundle, &names, err) < 0)
        return -1;
    names_sort_unique(&names);
    for (size_t i = names.count; i-- > 0;) {
        const char *name = names.items[i];
        const struct tree_entry child = {
            arena_printf(arena, "%s/%s", folder->path, name),
            folder->relative ? arena_printf(arena, "%s/%s", folder->relative, name) : name,
            folder->depth + 1,
        };
        *vec_push(arena, &bundle->pending) = child;
    }
    return 0;
}

static int visit_next(struct bundle *bundle, struct bundle_member *member, struct error *err)
{
    bundle->current = bundle->pending.items[--bundle->pending.count];
    if (bundle->is_in_memory)
        return bundle->bytes.size ? visit_file(bundle, member, err) : 0;

    const char *path = bundle->current.path;
    struct stat st;
    if (stat(path, &st) < 0) {
        const bool is_dangling_link =
            bundle->current.relative && (errno == ENOENT || errno == ELOOP);
        return is_dangling_link ? 0 : fail_errno(err, "%s", path);
    }
    if (bundle->options.on_stat)
        bundle->options.on_stat(bundle->options.context, path, &st);
    if (S_ISDIR(st.st_mode))
        return visit_folder(bundle, err);
    return S_ISREG(st.st_mode) && is_wanted(bundle, st.st_size) ? visit_file(bundle, member, err)
                                                                : 0;
}

int bundle_next(struct bundle *bundle, struct bundle_member *member, struct error *err)
{
    close_member(bundle);
    if (!bundle->archive)
        close_file(bundle);
    int status = 0;
    while (status == 0 && (bundle->archive || bundle->pending.count))
        status = bundle->archive ? next_in_archive(bundle, member, err)
                                 : visit_next(bundle, member, err);
    return status;
}
