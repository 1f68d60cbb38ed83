#include "demo/site.h"

#include "common/directory.h"
#include "common/files.h"
#include "common/parallel.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>

const char *site_path(struct arena *arena, const struct site *site, const char *name,
                      struct error *err)
{
    const char *path = arena_printf(arena, "%s/%s", site->root, name);
    return make_folders_for(path, 0755, err) < 0 ? NULL : path;
}

int site_create(struct arena *arena, const struct site *site, const char *name, struct error *err)
{
    const char *path = site_path(arena, site, name, err);
    if (!path)
        return -1;
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd < 0 ? fail_errno(err, "cannot create %s", path) : fd;
}

static int gzip(struct arena *arena, struct slice *bytes, struct error *err)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (!compressor)
        return fail(err, EFBIG, "out of memory");
    const size_t capacity = libdeflate_gzip_compress_bound(compressor, bytes->size);
    char *packed = arena_alloc_raw(arena, capacity, 1);
    bytes->size = libdeflate_gzip_compress(compressor, bytes->data, bytes->size, packed, capacity);
    bytes->data = packed;
    libdeflate_free_compressor(compressor);
    return 0;
}

int site_save(const struct site *site, const char *name, struct out *content, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct slice bytes = out_contents(content);
    if (slice_ends(slice_of(name), "gz") && gzip(&arena, &bytes, err) < 0)
        return -1;
    AUTO_CLOSE int fd = site_create(&arena, site, name, err);
    if (fd < 0)
        return -1;
    if (write_all(fd, bytes.data, bytes.size) < 0)
        return fail_errno(err, "cannot write %s/%s", site->root, name);
    return 0;
}

char *site_daily(struct arena *arena, int32_t day, const char *name)
{
    return arena_printf(arena, "daily/%s/%s", day_text(day).text, name);
}

int site_save_log(const struct site *site, int32_t day, const char *name, struct out *content,
                  struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (day < site->scenario->last_whole_day)
        name = arena_printf(&arena, "%s.gz", name);
    return site_save(site, site_daily(&arena, day, name), content, err);
}

void site_put_json_text(struct out *out, const char *text)
{
    out_char(out, '"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        out_printf(out, *c < ' ' ? "\\u%04x" : strchr("\"\\", *c) ? "\\%c" : "%c", *c);
    out_char(out, '"');
}

struct day_loop {
    const struct site *site;
    site_day_fn *write;
};

static int write_day(void *context, size_t index, size_t thread UNUSED, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct day_loop *loop = context;
    return loop->write(&arena, loop->site, loop->site->scenario->first_day + (int32_t)index, err);
}

int site_each_day(const struct site *site, site_day_fn *write, struct error *err)
{
    struct day_loop loop = { site, write };
    const int32_t count = site->scenario->last_day - site->scenario->first_day + 1;
    return parallel_for((size_t)count, write_day, &loop, err);
}

static la_ssize_t append_to_out(struct archive *archive UNUSED, void *out, const void *bytes,
                                size_t size)
{
    out_bytes(out, bytes, size);
    return (la_ssize_t)size;
}

static bool add_member(struct archive *archive, const struct site_member *member, int64_t mtime_s)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    archive_entry_set_pathname(entry, member->name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_mtime(entry, mtime_s, 0);
    archive_entry_set_size(entry, (la_int64_t)member->content.size);
    const bool is_added =
        archive_write_header(archive, entry) == ARCHIVE_OK &&
        archive_write_data(archive, member->content.data, member->content.size) >= 0;
    archive_entry_free(entry);
    return is_added;
}

/* A file in a day's folder was last written when that day ended. */
static int64_t written_at_s(const struct site *site, const char *name)
{
    struct slice rest = slice_of(name);
    struct civil date;
    if (slice_eat(&rest, "daily/") && civil_parse(slice_head(rest, strlen("2024-03-05")), &date))
        return scenario_day_window(site->scenario, day_from_civil(date)).end_s;
    return site->scenario->window.end_s;
}

int site_save_tarball(struct arena *arena, const struct site *site, const char *name,
                      const struct site_members *members, struct error *err)
{
    struct out tar = out_to_memory(arena);
    struct archive *archive = archive_write_new();
    bool is_whole = archive && archive_write_set_format_ustar(archive) == ARCHIVE_OK &&
                    archive_write_open(archive, &tar, NULL, append_to_out, NULL) == ARCHIVE_OK;
    vec_each(const struct site_member, member, members)
        is_whole = is_whole && add_member(archive, member, written_at_s(site, name) - 1);
    is_whole = archive_write_free(archive) == ARCHIVE_OK && is_whole;
    return is_whole ? site_save(site, name, &tar, err) : fail(err, EIO, "cannot pack %s", name);
}

static int backdate(const struct site *site, const char *name, bool may_be_folder,
                    struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *path = arena_printf(&arena, "%s/%s", site->root, name);
    const struct timespec times[2] = { { .tv_nsec = UTIME_OMIT }, { written_at_s(site, name) } };
    if (utimensat(AT_FDCWD, path, times, 0) < 0)
        return fail_errno(err, "cannot set the time of %s", path);

    AUTO_DIR DIR *folder = may_be_folder ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *child = arena_printf(&arena, "%s%s%s", name, *name ? "/" : "", entry->d_name);
        if (entry->d_name[0] != '.' && backdate(site, child, entry->d_type != DT_REG, err) < 0)
            return -1;
    }
    return 0;
}

int site_backdate(const struct site *site, struct error *err)
{
    return backdate(site, "", true, err);
}
