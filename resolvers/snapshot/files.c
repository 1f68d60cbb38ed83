/* The source files that were consulted, copied whole. A template's files go in a folder named for
 * its config key, under the part of their paths that varies. */
#include "resolvers/files/dated_name.h"
#include "resolvers/jobs/job.h"
#include "resolvers/snapshot/parts.h"

#include <dirent.h>
#include <fcntl.h>

#define MAX_DEPTH 32 /* of a folder that a template names */

/* The copying of one config key's files. */
struct copier {
    struct snapshot *snapshot;
    const struct setting *setting;
    int64_t horizon_s;  /* files named for a later time have no bearing */
    struct names roots; /* each has a folder of its own */
    struct map copied;
};

/* /logs/%Y-%m-%d/osts.txt has the root /logs and the rest %Y-%m-%d/osts.txt. */
struct split_template {
    const char *root;
    const char *rest;
};

static struct split_template split(struct arena *arena, const char *pattern)
{
    struct slice rest = slice_of(pattern), part, after;
    while (slice_cut(rest, "/", &part, &after) && after.size &&
           dated_name_grain(part) == GRAIN_NONE && !dated_name_has_wildcard(part))
        rest = after;
    const char *root = arena_copy(arena, pattern, (size_t)(rest.data - pattern));
    return (struct split_template){ dated_name_unquote(dated_name_fill(arena, root, 0)),
                                    rest.data };
}

/* The part of `path` below the root if the template could give it, or else NULL. */
static const char *match(const struct split_template *template, const char *path,
                         struct window *period)
{
    struct slice names = { path, strlen(path) }, patterns = slice_of(template->rest), name, pattern;
    if (!slice_eat(&names, template->root))
        return NULL;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *below = names.data;
    struct date_fields fields = NO_DATE_FIELDS;
    while (slice_field(&patterns, '/', &pattern))
        if (!slice_field(&names, '/', &name) ||
            !dated_name_match(slice_dup(&scratch, pattern), slice_dup(&scratch, name), &fields))
            return NULL;
    return !names.data && date_fields_period(fields, period) ? below : NULL;
}

static int copy_path(struct copier *copier, const char *path, const char *place, unsigned depth,
                     struct error *err);

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int copy_folder(struct copier *copier, const char *path, const char *place, unsigned depth,
                       struct error *err)
{
    struct snapshot *snapshot = copier->snapshot;
    if (depth == MAX_DEPTH)
        return fail(err, EFBIG, "%s: more than %d folders deep", path, MAX_DEPTH);
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_visible, NULL);
    int status = count < 0 ? fail_errno(err, "cannot read %s", path) : 0;
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        if (status == 0)
            status =
                copy_path(copier, snapshot_text(snapshot, "%s/%s", path, entry->d_name),
                          snapshot_text(snapshot, "%s/%s", place, entry->d_name), depth + 1, err);
    }
    return status;
}

/* Below a folder no symlink is followed: it could lead to anything that we may read. */
static int copy_path(struct copier *copier, const char *path, const char *place, unsigned depth,
                     struct error *err)
{
    struct snapshot *snapshot = copier->snapshot;
    if (!map_add(snapshot->req->arena, &copier->copied, slice_of(place)))
        return 0;
    AUTO_CLOSE int fd =
        open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (depth ? O_NOFOLLOW : 0));
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return path_is_absent(errno) ? 0 : fail_errno(err, "cannot read %s", path);
    if (S_ISDIR(st.st_mode))
        return copy_folder(copier, path, place, depth, err);
    if (!S_ISREG(st.st_mode))
        return 0;

    if (*copier->setting->people)
        snapshot_names_people(snapshot, snapshot_text(snapshot, "%s/: %s", copier->setting->key,
                                                      copier->setting->people));
    return snapshot_copy(snapshot, fd, path, place, err);
}

static const char *folder_for(struct copier *copier, const char *root)
{
    size_t i = 0;
    while (i < copier->roots.count && strcmp(copier->roots.items[i], root) != 0)
        i++;
    if (i == copier->roots.count)
        names_add(copier->snapshot->req->arena, &copier->roots, root);
    return i ? snapshot_text(copier->snapshot, "%s.%zu", copier->setting->key, i + 1)
             : copier->setting->key;
}

/* A template that was tried and found nothing is kept too: its source is configured, if empty. */
static int copy_template(struct copier *copier, const struct template *template, struct error *err)
{
    struct snapshot *snapshot = copier->snapshot;
    const struct split_template parts = split(snapshot->req->arena, template->pattern);
    vec_each(const char *const, path, &snapshot->recorder->paths) {
        struct window period;
        const char *below = match(&parts, *path, &period);
        if (!below)
            continue;
        const char *folder = folder_for(copier, parts.root);
        snapshot_add_template(snapshot, copier->setting->key, template->key,
                              snapshot_text(snapshot, "%s/%s", folder, parts.rest));
        const bool is_idle =
            period.start_s != MISSING &&
            (period.start_s > copier->horizon_s || recorder_only_listed(snapshot->recorder, *path));
        if (!is_idle &&
            copy_path(copier, *path, snapshot_text(snapshot, "%s/%s", folder, below), 0, err) < 0)
            return -1;
    }
    return 0;
}

/* The sample that closes a window may be the next day's first. */
static int64_t horizon_of(const struct snapshot *snapshot)
{
    int64_t end_s = MAX(snapshot->window.end_s, 0);
    vec_each(const struct job *const, job, &snapshot->jobs) {
        struct window ran;
        if (job_window(snapshot->req, *job, &ran))
            end_s = MAX(end_s, ran.end_s);
    }
    return end_s + DAY_S;
}

int snapshot_save_files(struct snapshot *snapshot, struct error *err)
{
    const struct config_keys keys = config_keys(snapshot->req->arena, snapshot->req->config);
    vec_each(const struct config_key, key, &keys) {
        const enum snapshot_rule rule = key->row->snapshot_rule;
        if (rule != SNAPSHOT_COPY_FILES && rule != SNAPSHOT_COPY_SAMPLES)
            continue;
        struct copier copier = { snapshot, key->row,
                                 rule == SNAPSHOT_COPY_SAMPLES ? horizon_of(snapshot) : INT64_MAX };
        vec_each(const struct template, template, (const struct templates *)key->loaded)
            if (copy_template(&copier, template, err) < 0)
                return -1;
    }
    return 0;
}
