#include "fs/commands/day_files.h"

#include "common/files.h"
#include "common/out.h"
#include "resolvers/config/setting.h"
#include "resolvers/files/dated_name.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define IN_FOLDER "%Y-%m-%d/darshan_index.sqlite3"

static const char *template_in(struct arena *arena, const char *folder, const char *text,
                               struct error *err)
{
    struct setting_reader reader = { arena, folder, "--output", .err = err };
    const struct value value = { VALUE_SCALAR, .text = text, .file = "(command line)", .line = 1 };
    struct templates templates;
    return setting_templates(&reader, &value, &templates) < 0 ? NULL : templates.items->pattern;
}

/* The name must change with the year, the month and the day, but not with the hour. */
static bool names_each_day(struct arena *arena, const char *pattern)
{
    static const struct civil dates[] = {
        { 2001, 1, 1 }, { 2001, 1, 2 }, { 2001, 2, 1 }, { 2002, 1, 1 }
    };
    struct names names = { 0 };
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        names_add(arena, &names,
                  dated_name_fill(arena, pattern, day_start_s(day_from_civil(dates[i]))));
    names_sort_unique(&names);
    return names.count == COUNT_OF(dates) && dated_name_grain(slice_of(pattern)) == GRAIN_DAY &&
           !dated_name_has_wildcard(slice_of(pattern));
}

const char *day_files_pattern(struct arena *arena, const char *typed, struct error *err)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!*typed || (!here && *typed != '/')) {
        error_set(err, EINVAL, "--output needs a path that can be found");
        return NULL;
    }
    if (!strchr(typed, '%')) {
        struct slice folder =
            slice_of(*typed == '/' ? typed : arena_printf(arena, "%s/%s", here, typed));
        while (folder.size > 1 && slice_eat_end(&folder, "/"))
            continue;
        return template_in(arena, slice_dup(arena, folder), IN_FOLDER, err);
    }
    const char *pattern = template_in(arena, here, typed, err);
    if (!pattern || names_each_day(arena, pattern))
        return pattern;
    error_set(err, EINVAL,
              "--output: %s must name one file for each day, as index/%%F.sqlite3 does", typed);
    return NULL;
}

static bool has_same_bytes(const char *path, int fd, int64_t size)
{
    AUTO_CLOSE int old = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat st;
    if (old < 0 || fstat(old, &st) < 0 || st.st_size != size)
        return false;
    char ours[64 * KIB], theirs[sizeof ours];
    for (int64_t at = 0; at < size; at += (int64_t)sizeof ours) {
        const size_t count = (size_t)MIN(size - at, (int64_t)sizeof ours);
        if (read_all_at(fd, ours, count, at) < 0 || read_all_at(old, theirs, count, at) < 0 ||
            memcmp(ours, theirs, count) != 0)
            return false;
    }
    return true;
}

/* If another process is writing the same day, it loses its draft and reports an error. */
static void remove_drafts(const char *folder, const char *prefix)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return;
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (slice_starts(slice_of(entry->d_name), prefix))
            unlinkat(dirfd(stream), entry->d_name, 0);
    closedir(stream);
}

/* An index names everyone's jobs, so it is not for others to read. */
static mode_t index_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0640 & ~mask;
}

static int replace(const char *path, char *draft, int fd, int64_t size, struct error *err)
{
    if (make_folders_for(path, 0755, err) < 0)
        return -1;
    AUTO_CLOSE int copy = mkostemp(draft, O_CLOEXEC);
    if (copy >= 0 && copy_bytes(fd, copy, size) == 0 && fchmod(copy, index_mode()) == 0 &&
        fsync(copy) == 0 && rename(draft, path) == 0)
        return 1;
    error_set_errno(err, "cannot write %s", path);
    if (copy >= 0)
        unlink(draft);
    return -1;
}

int day_files_put(const char *pattern, int32_t day, int fd, int64_t size, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *path = dated_name_unquote(dated_name_fill(&arena, pattern, day_start_s(day)));
    const char *name = strrchr(path, '/') + 1;
    const char *folder = arena_copy(&arena, path, (size_t)(name - path));
    const char *prefix = arena_printf(&arena, ".%s.partial-", name);
    remove_drafts(folder, prefix);
    if (has_same_bytes(path, fd, size))
        return 0;
    return replace(path, arena_printf(&arena, "%s%sXXXXXX", folder, prefix), fd, size, err);
}
