/* cat, ls and check: the tree without a mount. */
#include "fs/commands/client.h"
#include "fs/commands/command.h"
#include "fs/views/job/paragraph.h"

static int print_path_error(const char *path, const struct error *err)
{
    return cli_error("%s: %s: %s", path, strerror(err->code), err->text);
}

static int cat(struct invocation *call)
{
    AUTO_CLIENT struct client client;
    struct error err;
    if (client_open(&client, call->arena, call->config, &err) < 0)
        return cli_error("%s", err.text);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < call->operands.count; i++)
        if (client_print(&client, call->operands.items[i], &err) < 0)
            status = print_path_error(call->operands.items[i], &err);
    return status;
}

const struct command cat_command = {
    "cat",
    "PATH...",
    "print files, with no mount, or the full reason why one fails",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = cat,
};

struct lister {
    struct client client;
    struct out out;
    bool is_recursive;
    size_t prefix_length; /* of the folder that was asked for, which is not printed */
    int status;
};

struct item {
    const char *name;
    enum path_kind kind;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

static void list_folder(struct lister *lister, const char *folder)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct slice listing;
    struct error err;
    if (client_read(&lister->client, &arena, ASK_LIST, folder, &listing, &err) < 0) {
        lister->status = print_path_error(*folder ? folder : "/", &err);
        return;
    }
    VEC(struct item) items = { 0 };
    for (struct item item; listing_next(&listing, &item.kind, &item.name);)
        *vec_push(&arena, &items) = item;
    vec_sort(&items, by_name);

    vec_each(const struct item, item, &items) {
        const char *path = listing_path(&arena, folder, item->name);
        out_plain(&lister->out, slice_of(path + lister->prefix_length));
        out_char(&lister->out, '\n');
        if (lister->is_recursive && item->kind == PATH_FOLDER)
            list_folder(lister, path);
    }
    out_flush(&lister->out, &err); /* a failure sticks, and is reported at the end */
}

static int ls(struct invocation *call)
{
    struct lister lister = { .out = out_to_fd(call->arena, STDOUT_FILENO, INT64_MAX),
                             .is_recursive = invocation_flag(call, "recursive") != NULL };
    struct error err;
    if (client_open(&lister.client, call->arena, call->config, &err) < 0)
        return cli_error("%s", err.text);

    const char *given = call->operands.count ? call->operands.items[0] : "/", *path;
    enum path_kind kind;
    if (client_resolve(&lister.client, given, &path, &kind, &err) < 0) {
        lister.status = print_path_error(given, &err);
    } else if (kind == PATH_FOLDER) {
        lister.prefix_length = *path ? strlen(path) + 1 : 0;
        list_folder(&lister, path);
    } else {
        out_printf(&lister.out, "%s\n", plain_text(call->arena, given));
    }
    client_close(&lister.client);
    return out_flush(&lister.out, &err) < 0 ? cli_error("%s", err.text) : lister.status;
}

static const struct flag ls_flags[] = {
    { "recursive", 'R', NULL, "everything below it too, as paths from there" },
    { 0 },
};

const struct command ls_command = {
    "ls",     "[PATH]",           "list a folder, one name a line, with no mount",
    ls_flags, .most_operands = 1, .run = ls,
};

/* Puts a long finding below its state and source, and the line to paste on a line of its own. */
static void wrap_finding(struct arena *arena, struct out *out, struct slice line)
{
    static const char indent[] = "         ", before_paste[] = " the config: ";
    const size_t name_end = sizeof indent - 1 + 24, longest = 100;
    struct slice detail, paste = { 0 };
    const bool has_paste = slice_cut(line, before_paste, NULL, &paste);
    if ((!has_paste &&
         (line.size <= longest || slice_starts(line, "ok ") || slice_ends(line, "see below)"))) ||
        !slice_cut(slice_from(line, name_end), " ", NULL, &detail)) {
        out_printf(out, "%.*s\n", SLICE_ARG(line));
        return;
    }
    out_printf(out, "%.*s\n", SLICE_ARG(slice_trim(slice_head(line, line.size - detail.size))));
    detail.size -= has_paste ? paste.size : 0;
    paragraph_write(out, indent, slice_dup(arena, detail));
    if (has_paste)
        out_printf(out, "%s    %.*s\n", indent, SLICE_ARG(paste));
}

/* Scripts get one line for each finding, and a terminal gets them wrapped. */
static int check(struct invocation *call)
{
    AUTO_CLIENT struct client client;
    struct slice report;
    struct error err;
    if (client_open(&client, call->arena, call->config, &err) < 0 ||
        client_read(&client, call->arena, ASK_RENDER, "status/sources.txt", &report, &err) < 0)
        return cli_error("%s", err.text);

    struct out wrapped = out_to_memory(call->arena);
    bool has_failed = false;
    for (struct slice rest = report, line; slice_field(&rest, '\n', &line) && line.size;) {
        has_failed |= slice_starts(line, "failed ");
        wrap_finding(call->arena, &wrapped, line);
    }
    if (isatty(STDOUT_FILENO))
        report = out_contents(&wrapped);
    if (write_all(STDOUT_FILENO, report.data, report.size) < 0)
        return cli_error("cannot write: %s", strerror(errno));
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command check_command = {
    "check",
    "",
    "try the config and every source, and say what works and what to fix",
    .run = check,
};
