/* Chooses the files to look at. Folders of logs are repetitive, so a few of each kind stand for the
 * rest. docs/configuration.md states these limits. */
#include "fs/init/init.h"

#include "common/directory.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define MAX_DEPTH 12
#define MAX_FOLDERS 20000
#define MAX_FILES 10000
#define MAX_ENTRIES 100000  /* of one folder */
#define NUMBERED_FOLDERS 64 /* are entered, of those whose paths differ only in digits */
#define FEWEST_FOLDERS 2    /* the same within one folder, however many of its kind there are */
#define NUMBERED_FILES 200  /* are read in a folder, of those whose names differ only in digits */
#define DATED_FILES 6       /* are read, of those whose paths differ only in their dates */
#define TREE_FILES 6        /* are read in a folder, of those that a source searches for itself */
#define ALL_TREE_FILES 200  /* after this many, only one in a folder */

/* These are never opened: they may be configs, or hold secrets. */
static const char *const private_names[] = {
    "*.conf", "*.cnf", "*.yaml",   "*.yml",  "site*.json", "*.key",
    "*.pem",  "id_*",  "*secret*", "*token", "*password*",
};

struct search {
    struct init *init;
    size_t root_size;
    struct map visited; /* by device and inode */
    struct map kinds;   /* of file, with a count of each */
    VEC(size_t) counts;
    size_t folders, files, tree_files;
};

struct entry {
    const char *name;
    const char *mask;
};
struct entries VEC_OF(struct entry);

static size_t *count_of(struct search *search, const char *kind)
{
    struct arena *arena = search->init->survey.arena;
    if (map_add(arena, &search->kinds, slice_of(kind)))
        *vec_push(arena, &search->counts) = 0;
    return &search->counts.items[map_find(&search->kinds, slice_of(kind))];
}

static bool is_private(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(private_names); i++)
        if (fnmatch(private_names[i], name, 0) == 0)
            return true;
    return false;
}

static struct seen_file *add_seen(struct search *search, const char *path)
{
    struct arena *arena = search->init->survey.arena;
    struct seen_file *file = vec_push(arena, &search->init->files);
    *file = (struct seen_file){ arena_strdup(arena, path), search->root_size };
    return file;
}

/* Whether to read what is at `path`. A link to something that the search reaches anyway is passed
 * over, as "latest" would otherwise become a template of its own. */
static bool is_worth_opening(struct search *search, const char *path, struct stat *st)
{
    struct survey *survey = &search->init->survey;
    if (!survey->may_touch(survey, path) || lstat(path, st) < 0)
        return false;
    if (!S_ISLNK(st->st_mode))
        return true;
    AUTO_FREE char *target = realpath(path, NULL);
    if (!target || !survey->may_touch(survey, target) || stat(target, st) < 0)
        return false;
    vec_each(const char *const, root, &survey->roots)
        if (path_is_within(target, *root) || path_is_within(*root, target))
            return false;
    return survey->may_touch(survey, path);
}

/* Returns what it was taken for, or NULL. */
static const struct file_format *read_file(struct search *search, const char *path)
{
    struct stat st;
    if (!is_worth_opening(search, path, &st) || !S_ISREG(st.st_mode) || st.st_size == 0)
        return NULL;
    struct seen_file *file = add_seen(search, path);
    file->mtime_s = st.st_mtime;
    search->files++;
    recognise_file(search->init, file);
    return file->format;
}

static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot : "";
}

/* The kind of a file is its path without its date, but with the date's padding. */
static bool is_like_enough_others(struct search *search, const char *path, const char *folder,
                                  const struct entry *entry)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *numbered = arena_printf(&scratch, "%s//%s", folder, entry->mask);
    if (*count_of(search, numbered) >= NUMBERED_FILES)
        return true;
    const struct shape shape = shape_of(&scratch, path, search->root_size, USUAL_DATES);
    const char *dated = arena_printf(&scratch, "%d %d %s", shape.padding[0], shape.padding[1],
                                     shape_template(&scratch, &shape));
    if ((*count_of(search, dated))++ >= DATED_FILES)
        return true;
    ++*count_of(search, numbered);
    return false;
}

static void read_files(struct search *search, const char *folder, const struct entries *files)
{
    const char *tree_extension = NULL;
    size_t tree_files = 0;
    vec_each(const struct entry, entry, files) {
        const bool has_enough =
            tree_files >= (search->tree_files < ALL_TREE_FILES ? TREE_FILES : 1);
        if (search->files >= MAX_FILES)
            return;
        if (has_enough && strcmp(extension_of(entry->name), tree_extension) == 0)
            continue;

        AUTO_ARENA struct arena scratch = { 0 };
        const char *path = arena_printf(&scratch, "%s/%s", folder, entry->name);
        if (is_private(entry->name)) {
            add_seen(search, path)->problem = "";
        } else if (!is_like_enough_others(search, path, folder, entry)) {
            const struct file_format *format = read_file(search, path);
            if (format && format->takes == TAKES_TREES && *extension_of(entry->name)) {
                tree_extension = extension_of(entry->name);
                tree_files++;
                search->tree_files++;
            }
        }
    }
}

/* Like names together, and the newest first. */
static int by_mask_then_newest(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const int order = strcmp(a->mask, b->mask);
    return order ? order : strverscmp(b->name, a->name);
}

static bool leads_to_folder(struct search *search, const char *folder, const char *name)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct stat st;
    return is_worth_opening(search, arena_printf(&scratch, "%s/%s", folder, name), &st) &&
           S_ISDIR(st.st_mode);
}

static void list_folder(struct search *search, struct arena *arena, const char *path,
                        struct entries *files, struct entries *folders)
{
    struct survey *survey = &search->init->survey;
    AUTO_DIR DIR *stream = opendir(*path ? path : "/");
    if (!stream)
        add_seen(search, path)->problem =
            arena_printf(survey->arena, "%s: %s", path, strerror(errno));
    for (const struct dirent *found; stream && (found = readdir(stream));) {
        if (files->count + folders->count == MAX_ENTRIES) {
            survey_note(survey, "%s: only %d of its entries were looked at", path, MAX_ENTRIES);
            break;
        }
        if (found->d_name[0] == '.')
            continue;
        const char *name = arena_strdup(arena, found->d_name);
        const bool is_folder = found->d_type == DT_LNK || found->d_type == DT_UNKNOWN
                                   ? leads_to_folder(search, path, name)
                                   : found->d_type == DT_DIR;
        *vec_push(arena, is_folder ? folders : files) =
            (struct entry){ name, mask_digits(arena, name) };
    }
    vec_sort(files, by_mask_then_newest);
    vec_sort(folders, by_mask_then_newest);
}

static bool search_folder(struct search *search, const char *path, int depth, size_t budget);

/* Cuts a run of like folders into even parts, and enters the newest of each that is not empty.
 * Darshan's folders are made a year ahead. */
static bool search_some(struct search *search, const char *parent, struct entries like, int depth,
                        size_t budget)
{
    const size_t parts = MIN(like.count, MAX(budget, FEWEST_FOLDERS));
    bool has_files = false;
    for (size_t part = 0; part < parts; part++) {
        for (size_t i = part * like.count / parts; i < (part + 1) * like.count / parts; i++) {
            AUTO_ARENA struct arena scratch = { 0 };
            const char *path = arena_printf(&scratch, "%s/%s", parent, like.items[i].name);
            if (search_folder(search, path, depth + 1, budget / parts)) {
                has_files = true;
                break;
            }
        }
    }
    return has_files;
}

/* Says whether it met any file. The root of all is "". */
static bool search_folder(struct search *search, const char *path, int depth, size_t budget)
{
    struct survey *survey = &search->init->survey;
    struct stat st;
    if (search->folders >= MAX_FOLDERS || search->files >= MAX_FILES ||
        !is_worth_opening(search, *path ? path : "/", &st))
        return false;
    const uint64_t identity[] = { st.st_dev, st.st_ino };
    if (!map_add(survey->arena, &search->visited, SLICE_OF_OBJECT(identity)))
        return false;
    if (depth > MAX_DEPTH) {
        survey_note(survey, "folders more than %d deep were not searched", MAX_DEPTH);
        return false;
    }
    search->folders++;
    add_seen(search, path)->is_folder = true;

    AUTO_ARENA struct arena scratch = { 0 };
    struct entries files = { 0 }, folders = { 0 };
    list_folder(search, &scratch, path, &files, &folders);
    read_files(search, path, &files);

    bool has_files = files.count > 0;
    for (size_t first = 0, end = 0; first < folders.count; first = end) {
        while (end < folders.count && !strcmp(folders.items[end].mask, folders.items[first].mask))
            end++;
        const struct entries like = { folders.items + first, end - first };
        has_files |= search_some(search, path, like, depth, budget);
    }
    return has_files;
}

static void resolve_roots(struct survey *survey)
{
    struct names given = survey->roots;
    survey->roots = (struct names){ 0 };
    vec_each(const char *const, root, &given) {
        AUTO_FREE char *real = survey->may_touch(survey, *root) ? realpath(*root, NULL) : NULL;
        if (real)
            names_add(survey->arena, &survey->roots, arena_strdup(survey->arena, real));
    }
    names_sort_unique(&survey->roots);
}

void search_roots(struct init *init)
{
    struct survey *survey = &init->survey;
    struct search search = { init };
    resolve_roots(survey);
    vec_each(const char *const, root, &survey->roots) {
        const char *path = strcmp(*root, "/") ? *root : "";
        struct stat st;
        search.root_size = strlen(path);
        search.folders = search.files = 0;
        if (!is_worth_opening(&search, *root, &st))
            continue;
        if (S_ISDIR(st.st_mode))
            search_folder(&search, path, 0, NUMBERED_FOLDERS);
        else if (!is_private(strrchr(path, '/') + 1))
            read_file(&search, path);
        if (search.folders >= MAX_FOLDERS || search.files >= MAX_FILES)
            survey_note(survey,
                        "%s: the search stopped at its limit of %d folders or %d files; name the "
                        "folders that hold the logs",
                        *root, MAX_FOLDERS, MAX_FILES);
    }
}
