/* The folders of fs/. Their files come from the views of each source. */
#include "resolvers/storage/filesystems.h"
#include "fs/route.h"

static int fs_exists(struct view *view, struct error *err)
{
    return filesystem_exists(view->req, view_arg(view, "fs"), err);
}

static int list_filesystems(struct view *view, struct names *names, struct error *err)
{
    return filesystems_list(view->req, names, err);
}

static int link_backend_name(struct view *view, const char **target, UNUSED struct error *err)
{
    const struct config *config = view->req->config;
    const char *name = view_arg(view, "fs");
    *target = config_logical_name(config, name);
    return !pairs_find(&config->fsname_to_backend_name, name) && strcmp(*target, name) != 0;
}

static int list_days(struct view *view, struct days *days, struct error *err)
{
    return filesystem_days(view->req, view_arg(view, "fs"), days, err);
}

const struct route filesystem_routes[] = {
    { "fs/", "the file systems, as their servers saw them" },
    { "fs/{fs}/", "one file system; its backend name is a link to it", .exists = fs_exists,
      .list = list_filesystems, .link = link_backend_name },
    { "fs/{fs}/{when}/", "one file system in a window of time; days with data are listed",
      .days = list_days },
    { 0 },
};
