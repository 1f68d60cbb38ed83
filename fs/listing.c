/* Lists a folder by asking the routes below it. */
#include "fs/route_call.h"

#include <sys/mman.h>

struct listing {
    struct route_call *folder;
    struct out out;
    struct map names;
};

const char *listing_path(struct arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, *folder ? "/" : "", name);
}

static void add_entry(struct listing *listing, const struct branch *branch, const char *name)
{
    if (!map_add(listing->folder->view.arena, &listing->names, slice_of(name)))
        return;
    out_char(&listing->out, (char)branch->kind);
    out_bytes(&listing->out, name, strlen(name) + 1);
}

static void add_literal(struct listing *listing, const struct branch *branch)
{
    const struct view *folder = &listing->folder->view;
    struct error err;
    if (branch->route->exists) {
        const char *path = listing_path(folder->arena, folder->path, branch->name);
        struct route_call *call = route_call_new(listing->folder->context, folder->req, path, &err);
        if (!call)
            return;
        call->view.owner = folder->owner;
        if (route_call_check_exists(call, &err) < 0) {
            if (err.code == ENOENT)
                return;
            request_do_without(folder->req, &err);
        }
    }
    add_entry(listing, branch, branch->name);
}

static int values_of(struct view *view, struct names *values, struct error *err)
{
    if (view->route->list)
        return view->route->list(view, values, err);
    struct days days = { 0 };
    if (view->route->days && view->route->days(view, &days, err) < 0)
        return -1;
    days_sort_unique(&days);
    vec_each(const int32_t, day, &days)
        names_add(view->arena, values, arena_strdup(view->arena, day_text(*day).text));
    return 0;
}

/* Names come from sources, which may hold anything. One is listed only if looking it up would reach
 * the same route. */
static bool routes_to(const struct view *folder, const char *name, const struct branch *branch)
{
    struct match match;
    struct error ignored;
    const char *path = listing_path(folder->arena, folder->path, name);
    return !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           router_match(path, folder->req->now_s, &match, &ignored) == 0 && match.branch == branch;
}

static int add_values(struct listing *listing, const struct branch *branch, struct error *err)
{
    struct view view = listing->folder->view;
    view.route = branch->route;
    struct names values = { 0 };
    if (values_of(&view, &values, err) < 0)
        return -1;
    for (size_t i = 0; i < values.count; i++) {
        const char *name = arena_printf(view.arena, "%.*s%s%s", SLICE_ARG(branch->prefix),
                                        values.items[i], branch->suffix.data);
        if (routes_to(&view, name, branch))
            add_entry(listing, branch, name);
        else
            request_note(view.req, "%s cannot be a name here, and is left out",
                         error_quote(slice_of(name)).text);
    }
    return 0;
}

int route_call_list(struct route_call *call, struct answer *answer, struct error *err)
{
    if (route_call_find_owner(call, err) < 0)
        return -1;
    AUTO_CLOSE int fd = memfd_create("listing", MFD_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot make a listing");
    struct listing listing = { call, out_to_fd(call->view.arena, fd, 256 * MIB) };

    const struct branch *folder = call->match.branch;
    for (size_t i = 0; i < folder->children.count; i++) {
        const struct branch *branch = folder->children.items[i];
        if (branch->route->is_unlisted || branch->is_when_link)
            continue;
        if (!branch->placeholder)
            add_literal(&listing, branch);
        else if (add_values(&listing, branch, err) < 0)
            return -1;
    }
    if (out_flush(&listing.out, err) < 0)
        return -1;
    answer->status.version.size = listing.out.flushed;
    answer->fd = take_fd(&fd);
    return 0;
}

bool listing_next(struct slice *listing, enum path_kind *kind, const char **name)
{
    const char *end = listing->size > 1 ? memchr(listing->data + 1, '\0', listing->size - 1) : NULL;
    if (!end)
        return false;
    *kind = (enum path_kind)listing->data[0];
    *name = listing->data + 1;
    *listing = slice_from(*listing, (size_t)(end + 1 - listing->data));
    return true;
}
