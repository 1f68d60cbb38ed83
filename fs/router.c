#include "fs/router.h"

#include "resolvers/jobs/job.h"

#include <assert.h>

static struct arena tree_arena; /* lasts as long as the process */

/* For a folder that no row describes. */
static const struct route plain_folder = { "/", "" };

static struct branch *child_named(struct branch *parent, struct slice name)
{
    for (size_t i = 0; i < parent->children.count; i++)
        if (slice_is(name, parent->children.items[i]->name))
            return parent->children.items[i];

    struct branch *child = arena_new(&tree_arena, struct branch);
    child->name = slice_dup(&tree_arena, name);
    child->route = &plain_folder;
    struct slice placeholder;
    if (slice_cut(slice_of(child->name), "{", &child->prefix, &placeholder) &&
        slice_cut(placeholder, "}", &placeholder, &child->suffix))
        child->placeholder = slice_dup(&tree_arena, placeholder);
    *vec_push(&tree_arena, &parent->children) = child;
    return child;
}

static bool takes(const struct branch *branch, const char *placeholder)
{
    return branch->placeholder && strcmp(branch->placeholder, placeholder) == 0;
}

static struct branch *add_when_link(struct branch *parent, const char *name,
                                    const struct route *route)
{
    struct branch *link = child_named(parent, slice_of(name));
    link->kind = PATH_LINK;
    link->is_when_link = true;
    link->route = route;
    return link;
}

static void add_when_links(struct branch *parent, const struct route *route)
{
    for (const struct when_alias *alias = when_aliases; alias->name; alias++)
        add_when_link(parent, alias->name, route)->alias = alias;
    add_when_link(parent, "latest", route);
}

static void add_pattern(struct branch *top, const char *pattern, const struct route *route)
{
    struct slice rest = slice_of(pattern);
    const bool is_folder = slice_eat_end(&rest, "/");
    struct branch *parent = top, *branch = top;
    for (struct slice name; slice_field(&rest, '/', &name);) {
        parent = branch;
        branch = child_named(parent, name);
    }
    assert(branch->route == &plain_folder && "two rows have one pattern");
    branch->route = route;
    const bool has_content = route->table || route->document || route->text || route->build;
    branch->kind = is_folder ? PATH_FOLDER : has_content ? PATH_FILE : PATH_LINK;
    if (takes(branch, "when"))
        add_when_links(parent, route);
}

static void add_route(struct branch *top, const struct route *route)
{
    struct slice before, optional, after;
    if (!slice_cut(slice_of(route->pattern), "[", &before, &optional) ||
        !slice_cut(optional, "]", &optional, &after)) {
        add_pattern(top, route->pattern, route);
        return;
    }
    add_pattern(top, arena_printf(&tree_arena, "%.*s%s", SLICE_ARG(before), after.data), route);
    add_pattern(
        top,
        arena_printf(&tree_arena, "%.*s%.*s%s", SLICE_ARG(before), SLICE_ARG(optional), after.data),
        route);
}

static const struct branch *tree(void)
{
    static struct branch top = { "", .route = &plain_folder };
    if (top.children.count == 0)
        for (size_t i = 0; route_tables[i]; i++)
            for (const struct route *route = route_tables[i]; route->pattern; route++)
                add_route(&top, route);
    return &top;
}

bool branch_is_certain(const struct branch *branch)
{
    return branch->kind != PATH_LINK && !branch->route->exists && !branch->route->link;
}

/* An id in any scheduler's spelling, and perhaps @system or @date */
static bool looks_like_job(struct slice text)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct job_id id;
    struct slice qualifier;
    if (slice_cut(text, "@", &text, &qualifier) && qualifier.size == 0)
        return false;
    return jobs_parse_id(NULL, &scratch, text, &id);
}

static void add_arg(struct match *match, const char *name, struct slice text)
{
    size_t count = 0;
    while (match->args[count].name)
        count++;
    assert(count + 1 < VIEW_MAX_ARGS);
    char *copy = match->texts + match->texts_used;
    *(char *)mempcpy(copy, text.data, text.size) = '\0';
    match->texts_used += text.size + 1;
    match->args[count] = (struct view_arg){ name, copy };
}

/* Leaves `err` alone unless it has more to say than that the name does not fit. */
static bool fits(const struct branch *branch, struct slice name, int64_t now_s, struct match *match,
                 struct error *err)
{
    const size_t around = branch->prefix.size + branch->suffix.size;
    if (name.size <= around ||
        !slice_equal(slice_head(name, branch->prefix.size), branch->prefix) ||
        !slice_ends(name, branch->suffix.data))
        return false;
    const struct slice text = { name.data + branch->prefix.size, name.size - around };
    if (takes(branch, "job") && !looks_like_job(text))
        return false;
    if (takes(branch, "when") && when_parse(text, now_s, &match->when, err) < 0)
        return false;
    add_arg(match, branch->placeholder, text);
    return true;
}

static const struct branch *find_child(struct match *match, struct slice name, int64_t now_s,
                                       struct error *err)
{
    struct branch *const *children = match->branch->children.items;
    const size_t count = match->branch->children.count;
    for (size_t i = 0; i < count; i++)
        if (!children[i]->placeholder && slice_is(name, children[i]->name))
            return children[i];
    for (size_t i = 0; i < count; i++)
        if (children[i]->placeholder && fits(children[i], name, now_s, match, err))
            return children[i];
    return NULL;
}

/* NAME.epoch.csv and NAME.local.csv are NAME.csv, which goes to `plain`. */
static enum time_style style_of(struct slice *name, char plain[static NAME_MAX + 1])
{
    struct slice stem = *name;
    const enum time_style style = slice_eat_end(&stem, ".epoch.csv")   ? TIME_EPOCH
                                  : slice_eat_end(&stem, ".local.csv") ? TIME_LOCAL
                                                                       : TIME_ISO;
    if (style != TIME_ISO) {
        stpcpy(mempcpy(plain, stem.data, stem.size), ".csv");
        *name = slice_of(plain);
    }
    return style;
}

static int descend(struct match *match, struct slice name, int64_t now_s, struct error *err)
{
    if (name.size > NAME_MAX)
        return fail(err, ENAMETOOLONG, "a name has more than %d bytes", NAME_MAX);
    char plain[NAME_MAX + 1];
    struct slice wanted = name;
    match->time_style = style_of(&wanted, plain);

    err->code = 0;
    const struct branch *child = find_child(match, wanted, now_s, err);
    if (!child && err->code)
        return -1;
    if (!child || (match->time_style != TIME_ISO && child->kind != PATH_FILE))
        return fail(err, ENOENT, "nothing here can be named '%.*s'; see /README.txt",
                    SLICE_ARG(name));
    match->branch = child;
    return 0;
}

int router_match(const char *path, int64_t now_s, struct match *match, struct error *err)
{
    memset(match, 0, offsetof(struct match, texts));
    match->texts_used = 0;
    match->branch = tree();
    if (strlen(path) >= sizeof match->texts)
        return fail(err, ENAMETOOLONG, "the path is too long");

    struct slice rest = slice_of(*path ? path : NULL);
    for (struct slice name; slice_field(&rest, '/', &name);) {
        if (descend(match, name, now_s, err) < 0)
            return -1;
        const enum audience audience = match->branch->route->audience;
        if (audience != AUDIENCE_SAME)
            match->audience = audience;
        if (audience == AUDIENCE_OWNER && !match->owner_length)
            match->owner_length = (size_t)(name.data + name.size - path);
    }
    return 0;
}

const char *view_arg(const struct view *view, const char *name)
{
    for (const struct view_arg *arg = view->args; arg->name; arg++)
        if (strcmp(arg->name, name) == 0)
            return arg->text;
    return NULL;
}
