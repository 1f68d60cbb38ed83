/* parts.h: what the files of this folder share. A `place` is a path within the snapshot. */
#pragma once

#include "common/out.h"
#include "resolvers/snapshot/snapshot.h"

#define snapshot_text(snapshot, ...) arena_printf((snapshot)->req->arena, __VA_ARGS__)

static inline bool snapshot_has_window(const struct snapshot *snapshot)
{
    return snapshot->window.start_s != MISSING;
}

/* keys.c: the site's config, and the new one. */

struct config_key {
    const struct setting *row;
    const void *loaded; /* what the row's type has made of the site's value */
};
struct config_keys VEC_OF(struct config_key);

struct config_keys config_keys(struct arena *arena, const struct config *config);
bool config_key_names_files(const struct config_key *key); /* then `loaded` is templates */

/* What the site's file says under `key`, or NULL. */
const struct value *snapshot_site_value(const struct snapshot *snapshot, const char *key);
const struct value *value_member(const struct value *object, const char *key); /* accepts NULL */

/* The member of `parent` under `key`, made if need be; with a NULL key, a new item of a list. It is
 * valid until `parent` gains another. */
struct value *snapshot_member(struct snapshot *snapshot, struct value *parent, const char *key,
                              enum value_kind kind);
void snapshot_set(struct snapshot *snapshot, struct value *parent, const char *key,
                  const char *text);

/* Adds to a key of templates, unless it is there. `name` may be NULL. */
void snapshot_add_template(struct snapshot *snapshot, const char *key, const char *name,
                           const char *pattern);

void snapshot_print_config(const struct snapshot *snapshot, struct out *out);

/* write.c: files in the snapshot. */

/* `name` as one harmless component of a place. Different names stay different. */
const char *snapshot_component(struct snapshot *snapshot, const char *name);

/* The whole path of a place, with its folders made. */
const char *snapshot_path(struct snapshot *snapshot, const char *place, struct error *err);

void snapshot_count(struct snapshot *snapshot, const char *path); /* once that file is written */

/* Copies all of `fd`, with its mtime. `source` is its name. */
int snapshot_copy(struct snapshot *snapshot, int fd, const char *source, const char *place,
                  struct error *err);

/* Writes a file and returns 1; or returns 0, and no file is left. */
typedef int snapshot_filler(struct request *req, const void *context, struct out *out,
                            struct error *err);
int snapshot_fill(struct snapshot *snapshot, const char *place, snapshot_filler *fill,
                  const void *context, struct error *err);
int snapshot_put(struct snapshot *snapshot, const char *place, struct slice bytes,
                 struct error *err);

/* After a failure: 0 if the snapshot may be partial, and else -1. */
int snapshot_do_without(struct snapshot *snapshot, const struct error *cause);

void snapshot_names_people(struct snapshot *snapshot, const char *clause);

/* One for each kind of source. */

int snapshot_save_files(struct snapshot *snapshot, struct error *err);
int snapshot_save_logs(struct snapshot *snapshot, struct error *err);
int snapshot_save_jobs(struct snapshot *snapshot, struct error *err);
int snapshot_save_servers(struct snapshot *snapshot, struct error *err);
