/* route.h: the rows from which the whole tree is made.
 *
 * Lookups, listings, renders, /README.txt and the manual's tree reference all read the same rows.
 * Each file in views/ has a table of them, ending with { 0 }:
 *
 *     { "jobs/{job}/", "one job", .exists = job_exists, .list = list_jobs },
 *     { "jobs/{job}/info.json", "who ran it, when and where", .document = job_info },
 *
 * A folder's pattern ends in a slash. A component may hold one {placeholder}, with text around it;
 * a literal name wins over it. One [bracketed/run/] of components is optional, which puts the same
 * file in two folders.
 *
 * The router adds three things. {when} is parsed into `view->window`, and has links such as
 * today and latest beside it. {job} takes only what looks like a job id. NAME.csv also answers
 * to NAME.epoch.csv and NAME.local.csv. */
#pragma once

#include "fs/render/json.h"
#include "fs/render/table.h"
#include "resolvers/request/request.h"

#define VIEW_MAX_ARGS 8
#define NO_OWNER ((uid_t)-1)

struct shared_state;

struct view_arg {
    const char *name;
    const char *text;
};

/* One path, matched. */
struct view {
    struct request *req;
    struct arena *arena;       /* the request's */
    const char *path;          /* without a leading slash */
    const struct route *route; /* the row that is being asked */
    struct window window;      /* if the path has a {when} */
    struct view_arg args[VIEW_MAX_ARGS];
    uid_t owner; /* set by the `exists` of an AUDIENCE_OWNER row, if it is known */
    const struct shared_state *shared; /* the mount's own counters and errors */
};

/* The text that matched {name} in the path, or NULL if this pattern has no such placeholder. */
const char *view_arg(const struct view *view, const char *name);

/* Who may read a path on a shared mount. Paths below it have the same restriction. */
enum audience {
    AUDIENCE_SAME,    /* as its folder; the top is public */
    AUDIENCE_OWNER,   /* `view->owner` and the support group */
    AUDIENCE_SUPPORT, /* the support group alone: it has the jobs of several owners */
    AUDIENCE_ADMIN,   /* the admin group: it names other people's jobs or paths */
};

struct route {
    const char *pattern;
    const char *doc; /* one short line */

    /* Whether the path is there, given that its folder is; NULL means that it always is. Reads
     * only metadata, indexes and memos, since every `ls` asks. If it fails, a listing still shows
     * the name, and reading the file reports the cause. */
    int (*exists)(struct view *view, struct error *err);

    /* For a last component with a placeholder: appends the values to list, and must be as cheap as
     * `exists`. {when} has `days` instead. With neither, the row resolves by name alone. */
    int (*list)(struct view *view, struct names *values, struct error *err);
    int (*days)(struct view *view, struct days *days, struct error *err);

    /* A file has one of these four. If `columns` is set, `table` starts after the header row, and
     * `document` always starts inside the top object. `build` is for libraries that want a path:
     * `file` exists and is empty. */
    int (*table)(struct view *view, struct csv *csv, struct error *err);
    int (*document)(struct view *view, struct json *json, struct error *err);
    int (*text)(struct view *view, struct out *out, struct error *err);
    int (*build)(struct view *view, const char *file, struct error *err);
    const struct column *columns;
    bool writes_header; /* the table does so itself, as the config can add to its `columns` */

    /* A symlink has this: 1 with a relative target. On a folder it marks aliases, going by the
     * config alone, and gives 0 for the folder's proper name. On a file it gives 0 where the name
     * is the file itself, and `exists` must refuse the other names. */
    int (*link)(struct view *view, const char **target, struct error *err);

    /* The file says so if its source lost records, as notes_loss() tells. A table then has a last
     * column `notes`, which its view does not write. A document gets a last key `notes` and a text
     * a last line, but only if there is something to say. */
    bool notes_loss;

    enum audience audience;
    int variant;      /* for a function that serves several rows */
    bool is_unlisted; /* resolves by name alone */
    bool is_volatile; /* made afresh for every reader */
};

extern const struct route *const route_tables[]; /* NULL-terminated */
