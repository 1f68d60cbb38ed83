/* Turns the files that were recognised into the values of their keys. */
#include "fs/init/init.h"

#include <fnmatch.h>

#define MAX_TEMPLATES 40             /* of one key and member */
#define MAX_NOTED 10                 /* kinds of file that were not recognised */
#define SLACK_S (INT64_C(2) * DAY_S) /* between a date in a name and its data, in any zone */
#define OVERRUN_S 300                /* by which a day's samples may pass its midnights */

/* The files of one format, member and rank. */
struct group {
    struct init *init;
    const struct file_format *format;
    VEC(const struct seen_file *) files;
    struct names foreign;   /* paths that no template may match */
    struct names strangers; /* unrecognised ones, which only a wildcard must keep clear of */
    enum grain finest;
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

static bool has_span(const struct seen_file *file)
{
    return file->span.start_s < file->span.end_s;
}

static struct shape shape_of_file(struct arena *arena, const struct seen_file *file,
                                  enum grain finest)
{
    struct slice path = slice_of(file->path);
    for (int i = 0; !file->is_tarball && i < file->format->folder_levels; i++)
        slice_cut_last(path, "/", &path, NULL);
    return shape_of(arena, slice_dup(arena, path), MIN(file->root_size, path.size), finest);
}

/* A number that looks like a date or an hour is none if the files' data lies at other times. */
static enum grain finest_grain(const struct group *group)
{
    AUTO_ARENA struct arena scratch = { 0 };
    int votes = 0;
    bool has_hours = true;
    vec_each(const struct seen_file *const, file, &group->files) {
        const struct shape shape = shape_of_file(&scratch, *file, GRAIN_HOUR);
        if (!shape.grain || !has_span(*file))
            continue;
        const struct window period = grain_period(shape.grain, shape.date), span = (*file)->span;
        const struct window near = { period.start_s - SLACK_S, period.end_s + SLACK_S };
        votes += window_overlaps(near, span) ? 1 : -1;
        has_hours &= shape.grain != GRAIN_HOUR || span.end_s - span.start_s <= INT64_C(2) * HOUR_S;
    }
    return votes < 0 ? GRAIN_NONE : has_hours ? GRAIN_HOUR : GRAIN_DAY;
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

static bool matches_any(const struct shape *shape, const struct names *paths)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *glob = shape_glob(&scratch, shape);
    vec_each(const char *const, path, paths)
        if (fnmatch(glob, *path, FNM_PATHNAME | FNM_PERIOD) == 0)
            return true;
    return false;
}

static bool is_clear(const struct group *group, const struct shape *shape, bool with_star)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct shape whole = with_star ? shape_with_star(&scratch, shape) : *shape;
    return !matches_any(&whole, &group->foreign) && !matches_any(&whole, &group->strangers);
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

/* A month or day from 10 on shows no padding, and goes by the others. */
static void find_padding(const struct group *group, bool is_unpadded[2])
{
    AUTO_ARENA struct arena scratch = { 0 };
    bool has[2][3] = { 0 }; /* for the month and the day: unpadded, unknown and padded */
    vec_each(const struct seen_file *const, file, &group->files) {
        const struct shape shape = shape_of_file(&scratch, *file, group->finest);
        for (int i = 0; i < 2; i++)
            has[i][shape.padding[i] + 1] = true;
    }
    for (int i = 0; i < 2; i++)
        is_unpadded[i] = has[i][0] || (!has[i][2] && has[1 - i][0]);
}

static struct drafts draft_templates(const struct group *group)
{
    struct arena *arena = group->init->survey.arena;
    struct drafts drafts = { 0 };
    bool usual[2];
    find_padding(group, usual);
    vec_each(const struct seen_file *const, file, &group->files) {
        struct shape shape = shape_of_file(arena, *file, group->finest);
        const int *padding = shape.padding;
        shape = shape_unpadded(arena, &shape, padding[0] ? padding[0] < 0 : usual[0],
                               padding[1] ? padding[1] < 0 : usual[1]);
        struct draft draft = { shape };
        if (matches_any(&shape, &group->foreign))
            draft.shape = shape_of_file(arena, *file, GRAIN_NONE);
        else if (!(*file)->is_tarball && shape_drop_rotation(&shape) &&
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
        const struct shape shape = shape_of_file(&scratch, file, GRAIN_DAY);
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

/* A dated log gets a star even if none is compressed yet, as that is usually done later. */
static void suggest_templates(struct group *group)
{
    struct survey *survey = &group->init->survey;
    AUTO_ARENA struct arena scratch = { 0 };
    find_others(group, &scratch);
    group->finest = finest_grain(group);
    const struct drafts drafts = draft_templates(group);
    vec_each(struct draft, draft, &drafts) {
        if (draft->has_rotation || (group->format->read_sample && draft->shape.grain &&
                                    is_clear(group, &draft->shape, true)))
            draft->shape = shape_with_star(survey->arena, &draft->shape);
        struct suggestion suggestion =
            suggestion_for(group, shape_template(survey->arena, &draft->shape));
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

/* A day's file holds that day's data only if the zone is right. */
static void add_zone_clues(const struct group *group)
{
    struct survey *survey = &group->init->survey;
    vec_each(const struct seen_file *const, file, &group->files) {
        const struct shape shape = shape_of_file(survey->arena, *file, group->finest);
        if (shape.grain < GRAIN_DAY || !has_span(*file) || !(*file)->span_has_zone)
            continue;
        const struct window period = grain_period(shape.grain, shape.date), span = (*file)->span;
        *vec_push(survey->arena, &survey->clues) =
            (struct zone_clue){ CLUE_DAYS, span.start_s, period.start_s - span.start_s - OVERRUN_S,
                                DAY_S };
        *vec_push(survey->arena, &survey->clues) =
            (struct zone_clue){ CLUE_DAYS, span.end_s - 1, -DAY_S,
                                period.end_s - span.end_s + OVERRUN_S };
    }
}

static void suggest_group(struct group *group)
{
    struct survey *survey = &group->init->survey;
    if (group->format->takes == TAKES_TEMPLATES) {
        suggest_templates(group);
        add_zone_clues(group);
    } else if (group->format->takes == TAKES_TREES) {
        vec_each(const struct seen_file *const, file, &group->files) {
            const char *tree = *(*file)->tree ? (*file)->tree : "/";
            survey_suggest(survey, suggestion_for(group, survey_literal_template(survey, tree)));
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
