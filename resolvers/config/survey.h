/* survey.h: what `tokiofs init` has learnt of a site, and the config entries that it will print.
 * The functions here copy the strings that they keep, unless they say otherwise. */
#pragma once

#include "common/calendar.h"
#include "common/map.h"
#include "resolvers/config/setting.h"

#define MAX_OFFSET_S (INT64_C(14) * HOUR_S) /* of any zone from UTC */

/* What one source says of one file system. Whatever it does not say is NULL or 0. */
struct sighting {
    const char *storage; /* as survey_storage() gives it */
    const char *mount;
    const char *backend;
    const char *device; /* an NFS export, say: equal devices are one file system */
    bool is_part;       /* the mount shows only a folder of the file system */
    bool may_be_folder; /* `mount` may be any path within the file system */
    bool is_here;       /* it is mounted on this machine */
    int targets;        /* with a backend, how many OSTs it has; without, the least that it has */
};

struct surveyed_fs {
    const char *name;
    const char *storage, *backend; /* or NULL */
    struct names mounts;           /* the one that gave the name comes first */
    const char *mount_here;        /* or NULL */
    int targets;
    bool is_guess; /* nothing showed its mount and its backend together */
};

/* A value for a key, or for one member of its object. Several for one place make a list, or with
 * `is_single` the first of the lowest rank wins. */
struct suggestion {
    const char *key;
    const char *member; /* or NULL */
    const char *value;  /* as JSON */
    const char *doc;    /* a sentence about the key */
    const char *remark; /* what was guessed, or why it is off; or NULL */
    int rank;
    bool is_single;
    bool is_last; /* of the members, which are otherwise in the order of their names */
    bool is_off;  /* it is printed as a comment */
    bool is_live; /* trying it would reach a server or a mount that init was not given */
};

/* A run by the scheduler's clock, or a program's by its own log. */
struct sighted_run {
    int64_t number;
    struct window window;
};

enum clue_kind {
    CLUE_JOBS,  /* times without a zone in the scheduler's records, against the jobs' logs */
    CLUE_DAYS,  /* the date in a file's name, against the times within it */
    CLUE_NAMES, /* the time of day in a log's name, against that within it */
    CLUE_KINDS,
};

/* At some instant, the site's clocks were ahead of UTC by an amount within these bounds. */
struct zone_clue {
    enum clue_kind kind;
    int64_t at_s, least_s, most_s;
};

struct survey {
    struct arena *arena;
    struct pairs flags;           /* of the command */
    struct names program_folders; /* searched after the PATH; a source may add to them */
    struct names roots;           /* folders to search */

    /* Says that `path` is about to be touched. False if it must not be, because it hung before or
     * lies in a mount of tokiofs. */
    bool (*may_touch)(struct survey *survey, const char *path);

    VEC(struct sighting) sightings;
    VEC(struct surveyed_fs) filesystems;   /* from survey_name_filesystems() */
    struct names systems;                  /* the clusters that job records name */
    VEC(struct sighted_run) logged_runs;   /* in epoch seconds */
    VEC(struct sighted_run) zoneless_runs; /* with their clock times read as UTC */
    VEC(struct zone_clue) clues;
    VEC(struct suggestion) suggestions;
    struct names notes; /* for standard error */

    /* The rest is private. */
    struct map seen, memory_keys;
    VEC(void *) memories;
};

void survey_note(struct survey *survey, const char *format, ...) PRINTF_LIKE(2);

/* Does not copy the strings. */
void survey_suggest(struct survey *survey, struct suggestion suggestion);

/* Suggests lmt_timestep. The lowest rank wins. */
void survey_suggest_timestep(struct survey *survey, int64_t step_s, int rank);

/* Whether the key has a suggestion that is not off. */
bool survey_has_key(const struct survey *survey, const char *key);

/* A block that starts zeroed and lasts as long as the survey, for a source's own findings. */
void *survey_memory(struct survey *survey, const char *name, size_t size);

/* `text` as a JSON string, and as an expression that matches only itself. */
char *survey_json(struct survey *survey, const char *text);
char *survey_literal_expression(struct survey *survey, const char *text);

/* This machine. */

bool survey_exists(struct survey *survey, const char *path);
const char *survey_find_program(struct survey *survey, const char *name); /* its path, or NULL */

/* The value of NAME=VALUE in a file of shell variables, or NULL. */
const char *survey_read_variable(struct survey *survey, const char *path, const char *name);

/* File systems. */

/* Our word for a type in a mount table, such as nfs for nfs4. NULL unless it is shared storage. */
const char *survey_storage(const char *type);

void survey_saw(struct survey *survey, struct sighting sighting);

/* For a row of any mount table. Local and system mounts are passed over, and give false. `type` or
 * `device` may be NULL. */
bool survey_saw_mount(struct survey *survey, const char *type, const char *device,
                      const char *mount, bool is_here);

/* Joins the sightings into `filesystems`, and gives each a name of its own. */
void survey_name_filesystems(struct survey *survey);

/* Suggests mount_to_fsname and fsname_to_backend_name. */
void survey_suggest_filesystems(struct survey *survey);

/* After naming. Each gives NULL if there is no such file system. */
const struct surveyed_fs *survey_fs_of_backend(const struct survey *survey, const char *backend);
const struct surveyed_fs *survey_fs_of_mount(const struct survey *survey, const char *mount);
const struct surveyed_fs *survey_only_fs(const struct survey *survey, const char *storage);

/* `text` made fit to be a file system's name. */
char *survey_fs_name(struct survey *survey, struct slice text);
