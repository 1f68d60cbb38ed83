/* Turns the files that were recognised into the values of their keys. */
#include "fs/init/init.h"

#include <fnmatch.h>

#define MAX_TEMPLATES 40 /* of one key and member */
#define MAX_NOTED 10     /* kinds of file that were not recognised */

/* The files of one format, member and rank. */
struct group {
    struct init *init;
    const struct file_format *format;
    struct file_list files;
    struct names foreign;   /* paths that no template may match */
    struct names strangers; /* unrecognised ones, which only a wildcard must keep clear of */
    struct dating dating;
};

struct draft {
    struct shape shape;
    bool has_rotation; /* so it lacks the ending of some file, and needs a star */
};
struct drafts VEC_OF(struct draft);

static bool are_grouped(const struct seen_file *a, const struct seen_file *b)
{
    return a->format == b->format && a->rank == b->rank &&
           slice_equal(slice_of(a->member), slice_of(b->member));
}

/* A file that was not recognised, but is called like one that was, is a damaged one of them. */
static void find_others(struct group *group, struct arena *arena)
{
    struct map masks = { 0 };
    vec_each(const struct seen_file *const, file, &group->files)
        map_add(arena, &masks, slice_of(mask_digits(arena, (*file)->path)));
    vec_each(const struct seen_file, file, &group->init->files) {
        if (file->format && !are_grouped(file, group->files.items[0]))
            names_add(arena, &group->foreign, file->path);
        else if (!file->format && !(file->is_folder && group->format->folder_levels) &&
                 map_find(&masks, slice_of(mask_digits(arena, file->path))) == MAP_ABSENT)
            names_add(arena, &group->strangers, file->path);
    }
}

static bool matches_any(const char *template, const struct names *paths)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *glob = template_as_glob(&scratch, template);
    vec_each(const char *const, path, paths)
        if (fnmatch(glob, *path, FNM_PATHNAME | FNM_PERIOD) == 0)
            return true;
    return false;
}

static bool catches_others(const struct group *group, const char *template)
{
    return matches_any(template, &group->foreign) || matches_any(template, &group->strangers);
}

static bool is_clear(const struct group *group, const struct shape *shape, bool with_star)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct shape whole = with_star ? shape_with_star(&scratch, shape) : *shape;
    return !catches_others(group, shape_template(&scratch, &whole));
}

static bool is_same_shape(const struct shape *a, const struct shape *b)
{
    AUTO_ARENA struct arena scratch = { 0 };
    return strcmp(shape_template(&scratch, a), shape_template(&scratch, b)) == 0;
}

/* Widens a draft to cover the new one, if that catches nobody else's files. */
static void add_draft(const struct group *group, struct drafts *drafts, struct draft added)
{
    struct arena *arena = group->init->survey.arena;
    vec_each(struct draft, draft, drafts) {
        const bool has_rotation = draft->has_rotation || added.has_rotation;
        struct shape merged;
        if (!shape_merge(arena, &draft->shape, &added.shape, &merged))
            continue;
        if ((is_same_shape(&merged, &draft->shape) && has_rotation == draft->has_rotation) ||
            is_clear(group, &merged, has_rotation)) {
            *draft = (struct draft){ merged, has_rotation };
            return;
        }
    }
    if (drafts->count < MAX_TEMPLATES)
        *vec_push(arena, drafts) = added;
    else
        survey_note(&group->init->survey,
                    "%s: some files are left out, as %d templates do not "
                    "cover them; give them a folder of their own",
                    group->format->key, MAX_TEMPLATES);
}

static struct drafts draft_templates(const struct group *group)
{
    struct arena *arena = group->init->survey.arena;
    struct drafts drafts = { 0 };
    vec_each(const struct seen_file *const, file, &group->files) {
        struct shape shape = dated_shape(arena, *file, &group->dating);
        struct draft draft = { shape };
        if (matches_any(shape_template(arena, &shape), &group->foreign) ||
            (group->dating.is_false && !is_clear(group, &shape, false)))
            draft.shape = shape_of_file(arena, *file, (struct date_style){ GRAIN_NONE });
        else if ((*file)->rotated_from && !is_clear(group, &shape, true))
            draft.shape = shape_of(arena, (*file)->path, (*file)->root_size, group->dating.style);
        else if (!(*file)->is_tarball && (shape_drop_rotation(&shape) || (*file)->rotated_from) &&
                 is_clear(group, &shape, true))
            draft = (struct draft){ shape, true };
        add_draft(group, &drafts, draft);
    }
    return drafts;
}

/* The time that the member's files of a key are known to cover; all time if that is unknown. */
static struct window coverage(const struct init *init, const char *key, const char *member)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct specimen times = { 0 };
    vec_each(const struct seen_file, file, &init->files) {
        if (!file->format || strcmp(file->format->key, key) != 0 ||
            !slice_equal(slice_of(file->member), slice_of(member)))
            continue;
        const struct shape shape = shape_of_file(&scratch, file, USUAL_DATES);
        const struct window span =
            has_span(file) ? file->span : grain_period(shape.grain, shape.date);
        if (span.start_s == MISSING)
            return span;
        const int64_t doubt_s = file->span_has_zone ? 0 : MAX_OFFSET_S;
        specimen_saw_time(&times, span.start_s - doubt_s);
        specimen_saw_time(&times, span.end_s - 1 + doubt_s);
    }
    return times.span;
}

static struct suggestion suggestion_for(const struct group *group, const char *path)
{
    struct survey *survey = &group->init->survey;
    const struct seen_file *file = group->files.items[0];
    const struct file_format *format = group->format;
    struct suggestion suggestion = { format->key, file->member, survey_json(survey, path),
                                     format->doc, file->remark, file->rank };
    if (format->yields_to &&
        window_overlaps(coverage(group->init, format->key, file->member),
                        coverage(group->init, format->yields_to, file->member))) {
        suggestion.is_off = true;
        suggestion.remark = arena_printf(
            survey->arena, "This is off, as %s seems to have the same.", format->yields_to);
    }
    return suggestion;
}

/* A log gets a star even if none is rotated or compressed yet, as that is usually done later. One
 * undated file that was given as a root gets none, since its neighbours were not looked at. */
static bool may_be_rotated(const struct group *group, const struct shape *shape)
{
    const struct seen_file *file = group->files.items[0];
    const bool is_log = group->format->read_sample || group->format->read_jobs ||
                        strcmp(shape->pieces.items[shape->pieces.count - 1], "log") == 0;
    return is_log && (shape->grain || file->root_size < strlen(file->path));
}

/* Further servers will get logs of their own, so a star stands for the name of this one. */
static const char *for_any_server(const struct group *group, const struct shape *shape)
{
    struct survey *survey = &group->init->survey;
    const char *template = shape_template(survey->arena, shape);
    const char *below_root = template + strlen(shape->pieces.items[0]);
    struct slice name;
    if (!group->format->server_in_path ||
        !expression_finds(survey, group->format->server_in_path, slice_of(below_root), &name))
        return template;
    const char *after = name.data + name.size;
    const char *wider = arena_printf(survey->arena, "%.*s*%s", (int)(name.data - template),
                                     template, after + (*after == '*'));
    return catches_others(group, wider) ? template : wider;
}

static void suggest_templates(struct group *group)
{
    struct survey *survey = &group->init->survey;
    AUTO_ARENA struct arena scratch = { 0 };
    find_others(group, &scratch);
    group->dating = dating_of(&group->files);
    const struct drafts drafts = draft_templates(group);
    vec_each(struct draft, draft, &drafts) {
        if (draft->has_rotation ||
            (may_be_rotated(group, &draft->shape) && is_clear(group, &draft->shape, true)))
            draft->shape = shape_with_star(survey->arena, &draft->shape);
        struct suggestion suggestion = suggestion_for(group, for_any_server(group, &draft->shape));
        if (!suggestion.remark && drafts.count > 1 && !group->format->reads_all_templates)
            suggestion.remark = "For each day, only the first template that finds a file is read.";
        survey_suggest(survey, suggestion);
    }
}

static void suggest_one_file(const struct group *group)
{
    struct survey *survey = &group->init->survey;
    const struct seen_file *newest = group->files.items[0];
    vec_each(const struct seen_file *const, file, &group->files)
        newest = (*file)->mtime_s > newest->mtime_s ? *file : newest;
    struct suggestion suggestion = suggestion_for(group, newest->path);
    if (group->format->takes == TAKES_SQLITE)
        suggestion.value = arena_printf(survey->arena, "{\"sqlite\": %s}", suggestion.value);
    if (group->files.count > 1 && !suggestion.remark)
        suggestion.remark = "A guess: only one file can be named, and this is the newest.";
    suggestion.is_single = true;
    survey_suggest(survey, suggestion);
}

static void suggest_group(struct group *group)
{
    struct survey *survey = &group->init->survey;
    if (group->format->takes == TAKES_TEMPLATES) {
        suggest_templates(group);
        add_zone_clues(survey, &group->files, &group->dating);
    } else if (group->format->takes == TAKES_TREES) {
        vec_each(const struct seen_file *const, file, &group->files) {
            const char *tree = *(*file)->tree ? (*file)->tree : "/";
            survey_suggest(survey,
                           suggestion_for(group, setting_quote_template(survey->arena, tree)));
        }
    } else {
        suggest_one_file(group);
    }
}

/* One file is named for each kind, and those with a known fault come first. */
static void note_unrecognised(struct init *init)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map kinds = { 0 };
    for (int pass = 0; pass < 2; pass++) {
        vec_each(const struct seen_file, file, &init->files) {
            if (file->format ||
                (pass == 0 ? !slice_of(file->problem).size : file->problem || file->is_folder))
                continue;
            if (!map_add(&scratch, &kinds, slice_of(mask_digits(&scratch, file->path))) ||
                kinds.count > MAX_NOTED)
                continue;
            survey_note(&init->survey, "not recognised: %s",
                        file->problem ? file->problem : file->path);
        }
    }
    if (kinds.count > MAX_NOTED)
        survey_note(&init->survey, "not recognised: %zu more kinds of file",
                    kinds.count - MAX_NOTED);
}

void suggest_paths(struct init *init)
{
    struct arena *arena = init->survey.arena;
    bool *is_grouped = arena_array(arena, bool, init->files.count);
    find_rotated(init);
    for (size_t first = 0; first < init->files.count; first++) {
        struct group group = { init, init->files.items[first].format };
        if (!group.format || is_grouped[first])
            continue;
        for (size_t i = first; i < init->files.count; i++) {
            if (are_grouped(&init->files.items[first], &init->files.items[i])) {
                *vec_push(arena, &group.files) = &init->files.items[i];
                is_grouped[i] = true;
            }
        }
        suggest_group(&group);
    }
    note_unrecognised(init);
}
