/* init.h: the steps of `tokiofs init`, in their order. None names a source: each goes through the
 * `struct discovery` of every row of `sources`. */
#pragma once

#include "fs/init/guard.h"
#include "fs/init/shape.h"
#include "resolvers/config/discovery.h"
#include "resolvers/config/source.h"

struct mount_row {
    const char *device, *path, *type;
};
struct mount_table VEC_OF(struct mount_row);

/* A file or folder that the search has looked at. */
struct seen_file {
    const char *path;
    size_t root_size; /* of the start of the path, which was given and not found */
    int64_t mtime_s;
    bool is_folder;
    bool is_tarball;
    const char *problem; /* why it is not recognised, or NULL; "" if it was not opened */

    /* The rest is for files that were recognised. See struct specimen. */
    const struct file_format *format;
    const char *backend;
    int targets;
    bool needs_fs;
    struct window span;
    bool span_has_zone;
    int rank;
    const char *rotated_from; /* the log that this is an older, dated part of; or NULL */
    const char *tree;         /* for TAKES_TREES: the folder that stands for it */
    const char *member;       /* the file system, system or site under which it goes, or NULL */
    const char *remark;       /* if that is a guess */
};

struct file_list VEC_OF(const struct seen_file *);

static inline bool has_span(const struct seen_file *file)
{
    return file->span.start_s < file->span.end_s;
}

struct init {
    struct survey survey; /* first, so that its callback can find the rest */
    struct guard *guard;
    struct mount_table mounts;
    struct names avoided;  /* paths that hung or crashed an earlier attempt */
    const char *cache_dir; /* temporary */
    VEC(struct seen_file) files;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name */
#define rows_each(type, row, table) for (const type *row = (table); row && row->key; row++)
#define discoveries_each(discovery)                                       \
    for (const struct source *const *source = sources; *source; source++) \
        for (const struct discovery *discovery = (*source)->discovery; discovery; discovery = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether `path` is `folder` or lies below it. */
static inline bool path_is_within(const char *path, const char *folder)
{
    const size_t size = strcmp(folder, "/") ? strlen(folder) : 0;
    return strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/');
}

/* machine.c */

struct mount_table mount_table_read(struct arena *arena); /* touches none of the mounts */
const struct mount_row *mount_table_find(const struct mount_table *table, const char *path);

const char *machine_zone(struct survey *survey); /* its IANA name, or NULL */
void machine_survey(struct init *init);

/* search.c: fills `files` with a sample of what lies below the survey's roots. */
void search_roots(struct init *init);

/* recognise.c */

void recognise_file(struct init *init, struct seen_file *file);

/* Whether `expression` is found in `subject`. `group`, if not NULL, gets its first group. */
bool expression_finds(struct survey *survey, const char *expression, struct slice subject,
                      struct slice *group);

/* members.c and systems.c: name the file systems, and set each file's `member` and `tree`. */

void assign_members(struct init *init);
void assign_systems(struct init *init);

/* The longest of `names` that is a word of the file's path, or NULL. */
const char *name_in_path(const struct seen_file *file, const struct names *names);

/* dating.c */

/* How the paths of like files give their dates. */
struct dating {
    struct date_style style;
    bool is_false;       /* they are not those of the data, so stars stand for them */
    bool is_unpadded[2]; /* the month and the day, where a path does not show it */
};

void find_rotated(struct init *init); /* sets each file's `rotated_from` */
struct dating dating_of(const struct file_list *files);

/* The shape of the path that the file's key takes: as it stands, and as fit for a template. */
struct shape shape_of_file(struct arena *arena, const struct seen_file *file,
                           struct date_style style);
struct shape dated_shape(struct arena *arena, const struct seen_file *file,
                         const struct dating *dating);

void add_zone_clues(struct survey *survey, const struct file_list *files,
                    const struct dating *dating);

/* paths.c: suggests each format's key, and notes what was not recognised. */
void suggest_paths(struct init *init);

/* time_zone.c. `own_zone` is this machine's, or NULL. */
void suggest_zone(struct survey *survey, const char *own_zone);

/* config_text.c. A config for trial has no entry that is live. */
struct slice config_text(struct survey *survey, bool is_for_trial);

/* verdict.c: says on standard error what works, and what to add. Returns the exit status. */
int print_verdict(struct init *init);
