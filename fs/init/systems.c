/* The folders below which a source searches for itself, and the systems that they belong to. */
#include "fs/init/init.h"

#define MAX_SYSTEMS 8 /* more dated trees than this are more likely to be users' than clusters' */

static bool is_in_tree(const struct seen_file *file)
{
    return file->format && file->format->takes == TAKES_TREES;
}

/* The file's folder, less the dated folders at its end. It is never above the root. */
static struct slice top_of(const struct seen_file *file, bool *is_dated)
{
    struct slice top = slice_of(file->path), above, last;
    *is_dated = false;
    if (top.size > file->root_size)
        slice_cut_last(top, "/", &top, NULL);
    while (top.size > file->root_size && slice_cut_last(top, "/", &above, &last) &&
           strspn(last.data, "0123456789-") >= last.size) {
        top = above;
        *is_dated = true;
    }
    return top;
}

static const char *common_folder(struct arena *arena, const char *folder, const char *other)
{
    struct slice common = slice_of(folder);
    while (!path_is_within(other, folder) && slice_cut_last(common, "/", &common, NULL))
        folder = slice_dup(arena, common);
    return folder;
}

static bool share_root(const struct seen_file *a, const struct seen_file *b)
{
    return a->root_size == b->root_size && memcmp(a->path, b->path, a->root_size) == 0;
}

/* Undated folders below one root become the one that holds them all. */
static struct names find_trees(struct init *init, bool keeps_dated_apart)
{
    struct arena *arena = init->survey.arena;
    struct names trees = { 0 };
    const struct seen_file *previous = NULL;
    size_t loose = 0; /* the position of the previous file's folder */
    vec_each(const struct seen_file, file, &init->files) {
        bool is_dated;
        if (!is_in_tree(file))
            continue;
        const char *top = slice_dup(arena, top_of(file, &is_dated));
        if (is_dated && keeps_dated_apart) {
            names_add(arena, &trees, top);
        } else if (previous && share_root(previous, file)) {
            trees.items[loose] = common_folder(arena, trees.items[loose], top);
        } else {
            previous = file;
            loose = trees.count;
            names_add(arena, &trees, top);
        }
    }
    names_sort_unique(&trees);
    return trees;
}

/* Sets each file's `tree`, and takes its system from the folder's name or from the job records. */
static void name_trees(struct init *init, const struct names *trees)
{
    struct survey *survey = &init->survey;
    const struct names named = survey->systems;
    vec_each(struct seen_file, file, &init->files) {
        if (!is_in_tree(file))
            continue;
        for (size_t i = 0; !file->tree; i++) /* the outermost, as they are sorted */
            file->tree = path_is_within(file->path, trees->items[i]) ? trees->items[i] : NULL;
    }
    struct names used = { 0 };
    bool are_dated = true;
    vec_each(const struct seen_file, file, &init->files) {
        bool is_dated;
        if (!is_in_tree(file) || names_contain(&used, file->tree))
            continue;
        names_add(survey->arena, &used, file->tree);
        are_dated &= slice_is(top_of(file, &is_dated), file->tree) && is_dated;
    }

    vec_each(struct seen_file, file, &init->files) {
        const char *slash = file->tree ? strrchr(file->tree, '/') : NULL;
        if (!slash)
            continue;
        if (names_contain(&named, slash + 1)) {
            file->member = slash + 1;
        } else if (used.count > 1 && are_dated) {
            file->member = survey_fs_name(survey, slice_of(slash));
            file->remark = "A guess: each of these folders is named after its system.";
        } else if (named.count == 1) {
            file->member = named.items[0];
            file->remark = "A guess: these are of the one system that the job records name.";
        }
        if (file->member && !names_contain(&survey->systems, file->member))
            names_add(survey->arena, &survey->systems, file->member);
    }
}

void assign_systems(struct init *init)
{
    struct names trees = find_trees(init, true);
    if (trees.count > MAX_SYSTEMS)
        trees = find_trees(init, false);
    name_trees(init, &trees);

    const struct names *systems = &init->survey.systems;
    vec_each(struct seen_file, file, &init->files)
        if (file->format && file->format->keyed_by == BY_SYSTEM && !file->tree &&
            systems->count > 1)
            file->member = name_in_path(file, systems);
}
