/* What this machine has: its mounts, its zone, the sources' commands and the collector's logs. */
#include "fs/init/init.h"

#include <mntent.h>
#include <stdio.h>

#define COLLECTOR_DEFAULTS "/etc/default/tokiofs-collect"
#define COLLECTOR_FOLDER "/var/log/tokiofs"

struct mount_table mount_table_read(struct arena *arena)
{
    struct mount_table table = { 0 };
    FILE *file = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; file && (mount = getmntent(file));)
        *vec_push(arena, &table) = (struct mount_row){ arena_strdup(arena, mount->mnt_fsname),
                                                       arena_strdup(arena, mount->mnt_dir),
                                                       arena_strdup(arena, mount->mnt_type) };
    if (file)
        endmntent(file);
    return table;
}

/* Of two mounts at one place, the later hides the earlier. */
const struct mount_row *mount_table_find(const struct mount_table *table, const char *path)
{
    const struct mount_row *found = NULL;
    vec_each(const struct mount_row, row, table)
        if (path_is_within(path, row->path) && (!found || strlen(row->path) >= strlen(found->path)))
            found = row;
    return found;
}

/* America/Chicago, from that or from :/usr/share/zoneinfo/posix/America/Chicago; or NULL. */
static const char *zone_named_by(struct arena *arena, struct slice text)
{
    struct error err;
    text = slice_trim(text);
    slice_eat(&text, ":");
    slice_cut_last(text, "zoneinfo/", NULL, &text);
    slice_eat(&text, "posix/");
    const char *name = slice_is(text, "Etc/UTC") ? "UTC" : slice_dup(arena, text);
    return *name && *name != '/' && zone_check(name, &err) == 0 ? name : NULL;
}

const char *machine_zone(struct survey *survey)
{
    char text[PATH_MAX] = "";
    const char *variable = getenv("TZ");
    if (variable && !strstr(variable, "/etc/localtime"))
        return *variable ? zone_named_by(survey->arena, slice_of(variable)) : "UTC";
    if (readlink("/etc/localtime", text, sizeof text - 1) > 0)
        return zone_named_by(survey->arena, slice_of(text));
    if (errno == ENOENT)
        return "UTC";

    FILE *file = fopen("/etc/timezone", "re");
    const bool has_line = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return has_line ? zone_named_by(survey->arena, slice_of(text)) : NULL;
}

static bool is_mounted(const struct survey *survey, const char *storage)
{
    vec_each(const struct sighting, sighting, &survey->sightings)
        if (sighting->is_here && slice_is(slice_of(sighting->storage), storage))
            return true;
    return false;
}

static bool is_proven(struct survey *survey, const struct program *program)
{
    struct slice rest = slice_of(program->proofs);
    for (struct slice word; (word = slice_word(&rest)).size;) {
        const char *proof = slice_dup(survey->arena, word);
        if (*proof == '$' ? slice_of(getenv(proof + 1)).size > 0 : survey_exists(survey, proof))
            return true;
    }
    return false;
}

static const char *command_json(struct survey *survey, const char *path, const char *arguments)
{
    struct arena *arena = survey->arena;
    if (!path[strcspn(path, " \t\n\r\"'\\")])
        return survey_json(survey,
                           arguments ? arena_printf(arena, "%s %s", path, arguments) : path);
    struct names words = { 0 };
    names_add(arena, &words, survey_json(survey, path));
    struct slice rest = slice_of(arguments);
    for (struct slice word; (word = slice_word(&rest)).size;)
        names_add(arena, &words, survey_json(survey, slice_dup(arena, word)));
    return arena_printf(arena, "[%s]", names_join(arena, &words, ", "));
}

struct found_program {
    const struct program *row;
    const char *path;
};

static void suggest_program(struct survey *survey, const struct found_program *found,
                            const struct program *scheduler)
{
    const struct program *row = found->row;
    struct suggestion suggestion = { row->key,
                                     NULL,
                                     command_json(survey, found->path, row->arguments),
                                     row->doc,
                                     .is_off = row->proofs && scheduler && row != scheduler,
                                     .is_live = true };
    if (suggestion.is_off)
        suggestion.remark = arena_printf(
            survey->arena, "A guess: this machine's jobs come from %s.", scheduler->name);
    survey_suggest(survey, suggestion);
    struct suggestion also = row->also;
    also.is_off = suggestion.is_off;
    also.is_live = true;
    if (also.key)
        survey_suggest(survey, also);
}

/* Schedulers come with imitations of each other's commands, so only one is switched on. */
static void find_programs(struct survey *survey)
{
    VEC(struct found_program) all = { 0 };
    const struct program *first = NULL, *proven = NULL;
    discoveries_each(discovery) {
        rows_each(struct program, row, discovery->programs) {
            const bool is_of_use = !row->storage || is_mounted(survey, row->storage);
            const char *path = is_of_use ? survey_find_program(survey, row->name) : NULL;
            if (!path)
                continue;
            *vec_push(survey->arena, &all) = (struct found_program){ row, path };
            first = !first && row->proofs ? row : first;
            proven = !proven && is_proven(survey, row) ? row : proven;
        }
    }
    vec_each(const struct found_program, found, &all)
        suggest_program(survey, found, proven ? proven : first);
}

void machine_survey(struct init *init)
{
    struct survey *survey = &init->survey;
    vec_each(const struct mount_row, row, &init->mounts)
        survey_saw_mount(survey, row->type, row->device, row->path, true);
    discoveries_each(discovery)
        if (discovery->look_at_machine)
            discovery->look_at_machine(survey);
    find_programs(survey);

    const char *folder = survey_read_variable(survey, COLLECTOR_DEFAULTS, "FOLDER");
    if (survey_exists(survey, folder = folder ? folder : COLLECTOR_FOLDER))
        names_add(survey->arena, &survey->roots, folder);
}
