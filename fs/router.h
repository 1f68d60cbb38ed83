/* router.h: the route rows as a tree, and paths matched against it. Touches no source, so the
 * daemon may use it too. */
#pragma once

#include "common/when.h"
#include "fs/route.h"

#include <limits.h>

enum path_kind {
    PATH_FOLDER,
    PATH_FILE,
    PATH_LINK,
};

struct branch {
    const char *name; /* this component of the pattern */
    struct slice prefix, suffix;
    const char *placeholder; /* NULL for a literal name */
    enum path_kind kind;
    bool is_when_link;              /* one of those that stand beside every {when} */
    const struct when_alias *alias; /* what such a link means; NULL for `latest` */
    const struct route *route;
    VEC(struct branch *) children;
};

struct match {
    const struct branch *branch;
    struct view_arg args[VIEW_MAX_ARGS];
    struct when when;
    enum time_style time_style;
    enum audience audience; /* its own or its folders' */
    size_t owner_length;    /* of the start of the path that is an AUDIENCE_OWNER folder, or 0 */

    char texts[PATH_MAX]; /* what `args` point to, so a match is not to be copied */
    size_t texts_used;
};

/* `path` has no leading, trailing or doubled slash; the top is "". ENOENT if no row fits it. */
int router_match(const char *path, int64_t now_s, struct match *match, struct error *err);

/* Whether the name alone proves that the path is there, given that its folder is. */
bool branch_is_certain(const struct branch *branch);
