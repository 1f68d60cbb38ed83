/* Decides under which file system, system or site each file goes. */
#include "fs/init/init.h"

#include <ctype.h>

#define SITE_NAME "site"

static const char *below_root(const struct seen_file *file)
{
    const char *name = strrchr(file->path, '/');
    return name && (size_t)(name - file->path) < file->root_size ? name
                                                                 : file->path + file->root_size;
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

const char *name_in_path(const struct seen_file *file, const struct names *names)
{
    const char *found = NULL;
    vec_each(const char *const, name, names)
        if (has_word(below_root(file), *name) && (!found || strlen(*name) > strlen(found)))
            found = *name;
    return found;
}

static bool is_of_filesystem(const struct seen_file *file)
{
    return file->format && (file->format->keyed_by == BY_FILESYSTEM || file->needs_fs);
}

/* The backends, and the last parts of the mount points, of the file's kind of storage. */
static struct names known_names(struct survey *survey, const struct seen_file *file, bool of_mounts)
{
    struct names names = { 0 };
    vec_each(const struct sighting, sighting, &survey->sightings) {
        const bool is_of_kind = slice_is(slice_of(sighting->storage), file->format->storage);
        if (!of_mounts && sighting->backend)
            names_add(survey->arena, &names, sighting->backend);
        else if (of_mounts && sighting->mount && is_of_kind)
            names_add(survey->arena, &names, strrchr(sighting->mount, '/') + 1);
    }
    return names;
}

/* The path may name a backend too, and then it counts, as the site chose it. */
static void find_backend(struct survey *survey, struct seen_file *file)
{
    const struct names backends = known_names(survey, file, false);
    const struct names mounts = known_names(survey, file, true);
    const char *expression = file->format->name_in_path;
    struct slice name;
    const char *filed_as = name_in_path(file, &backends);
    if (filed_as && file->backend && !has_word(below_root(file), file->backend)) {
        file->remark =
            arena_printf(survey->arena, "A guess: the path says %s, but the data says %s.",
                         filed_as, file->backend);
        file->backend = filed_as;
    }
    if (!file->backend)
        file->backend = filed_as;
    if (!file->backend && !name_in_path(file, &mounts) && expression &&
        expression_finds(survey, expression, slice_of(below_root(file)), &name))
        file->backend = survey_fs_name(survey, name);
    survey_saw(survey, (struct sighting){ file->format->storage, .backend = file->backend,
                                          .targets = file->targets });
}

/* The words of its path, without dates and endings. */
static const char *stem_of(struct survey *survey, const struct seen_file *file)
{
    struct arena *arena = survey->arena;
    const struct shape shape = shape_of(arena, below_root(file), 0, USUAL_DATES);
    struct names words = { 0 };
    size_t last_part = 0;
    for (size_t i = 0; i < shape.pieces.count; i++)
        last_part = shape.pieces.items[i][0] == '/' ? i : last_part;
    for (size_t i = 0; i < shape.pieces.count; i++) {
        const char *piece = shape.pieces.items[i];
        if (i > last_part && piece[0] == '.')
            break;
        if (isalnum((unsigned char)piece[0]))
            names_add(arena, &words, piece);
    }
    return survey_fs_name(survey, slice_of(names_join(arena, &words, "-")));
}

static bool find_filesystem(struct survey *survey, struct seen_file *file)
{
    const struct surveyed_fs *fs = survey_fs_of_backend(survey, file->backend);
    struct names names = { 0 };
    vec_each(const struct surveyed_fs, other, &survey->filesystems)
        if (slice_is(slice_of(other->storage), file->format->storage))
            names_add(survey->arena, &names, other->name);
    file->member = fs ? fs->name : name_in_path(file, &names);
    return file->member != NULL;
}

/* Files that name nothing are taken for one file system's. But where a source reads one file for
 * each day, files that are called differently must be of different ones. */
static void guess_filesystems(struct init *init, const struct file_format *format)
{
    struct survey *survey = &init->survey;
    const struct surveyed_fs *only = survey_only_fs(survey, format->storage);
    struct names stems = { 0 };
    vec_each(struct seen_file, file, &init->files) {
        if (file->format != format || !is_of_filesystem(file))
            continue;
        if (!find_filesystem(survey, file) && !format->reads_all_templates)
            names_add(survey->arena, &stems, stem_of(survey, file));
        else if (file->member && only && !strcmp(file->member, only->name) &&
                 !format->reads_all_templates)
            only = NULL;
    }
    names_sort_unique(&stems);

    const bool is_only = only && stems.count <= 1;
    const char *remark =
        is_only ? arena_printf(survey->arena,
                               "A guess: the files name no file system, and %s is the only %s one.",
                               only->name, format->storage)
                : "The files name no file system, so change this to the name of yours.";
    vec_each(struct seen_file, file, &init->files) {
        if (file->format != format || !is_of_filesystem(file) || file->member)
            continue;
        file->member = is_only           ? only->name
                       : stems.count > 1 ? stem_of(survey, file)
                                         : format->storage;
        file->remark = remark;
    }
}

void assign_members(struct init *init)
{
    struct survey *survey = &init->survey;
    vec_each(struct seen_file, file, &init->files)
        if (is_of_filesystem(file) && file->backend)
            find_backend(survey, file);
    vec_each(struct seen_file, file, &init->files)
        if (is_of_filesystem(file) && !file->backend)
            find_backend(survey, file);
    survey_name_filesystems(survey);

    discoveries_each(discovery)
        rows_each(struct file_format, format, discovery->formats)
            if (format->storage)
                guess_filesystems(init, format);
    vec_each(struct seen_file, file, &init->files) {
        if (file->format && file->format->keyed_by == BY_SITE) {
            file->member = SITE_NAME;
            file->remark = "The files do not name the site, so call it what you like.";
        }
    }
}
