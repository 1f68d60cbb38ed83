/* snapshot_writer.h: what a source's `save` uses to put files and config keys into a snapshot.
 * A `place` is a path within the snapshot. */
#pragma once

#include "common/out.h"
#include "resolvers/request/recorder.h"

struct job;
struct series_query;

typedef int series_writer(struct request *req, const struct series_query *query, const char *file,
                          struct error *err);

struct snapshot {
    struct request *req; /* without a recorder */
    const struct recorder *recorder;
    const char *folder;           /* absolute */
    VEC(const struct job *) jobs; /* those asked for */
    struct window window;         /* the one asked for; both ends are MISSING for none */
    bool has_present;             /* it ran up to the moment of asking */
    bool has_days;                /* everyone's Darshan logs are wanted */
    bool has_globus;
    struct recorder *gaps; /* if set, a failed server or command is done without, and noted here */
    series_writer *write_series; /* as a TOKIO Time Series file */

    /* Results. */
    size_t file_count;
    int64_t bytes;
    struct names people; /* a clause for each thing in it that names others than the jobs' owners */
    struct value config;
};

#define snapshot_text(snapshot, ...) arena_printf((snapshot)->req->arena, __VA_ARGS__)

static inline bool snapshot_has_window(const struct snapshot *snapshot)
{
    return snapshot->window.start_s != MISSING;
}

/* Configs. */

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

/* Files. */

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

/* Adds a line to the snapshot's account of what it holds of other people. */
void snapshot_names_people(struct snapshot *snapshot, const char *clause);

/* Servers and commands. */

/* The spans that were recorded for `provider`, by file system and time, joined where they touch. */
struct recorded_spans snapshot_spans(struct snapshot *snapshot, const char *provider);

/* How a server's replies are kept: as FOLDER/FS/START.SUFFIX, a file for each day or less. */
struct saved_replies {
    const char *key; /* the config key that reads them back */
    const char *folder, *suffix;
    const char *people; /* as in struct setting */

    /* Each returns 1, or 0 if there is nothing to write. Set one of the two. */
    int (*print)(struct request *req, const char *fs, struct window window, struct out *out,
                 struct error *err);
    int (*write)(struct snapshot *snapshot, const char *fs, struct window window, const char *path,
                 struct error *err);
};

/* `fs` may be NULL. */
int snapshot_save_window(struct snapshot *snapshot, const struct saved_replies *form,
                         const char *fs, struct window window, struct error *err);

/* The same for each of snapshot_spans(). */
int snapshot_save_spans(struct snapshot *snapshot, const struct saved_replies *form,
                        const char *provider, struct error *err);

/* If the snapshot runs up to the present, saves what the command of `logs` prints now, as a log for
 * the config key `key`. `option`, unless NULL, is added to the command. */
int snapshot_save_command(struct snapshot *snapshot, const struct sample_logs *logs,
                          const char *option, const char *key, struct error *err);
