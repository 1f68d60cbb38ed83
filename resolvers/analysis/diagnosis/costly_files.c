#include "resolvers/analysis/diagnosis/costly_files.h"

#include <string.h>

/* Puts `file` in place of item `at`, which is `count` for a new one. NULL if it is too cheap. */
static struct costly_file *place(struct costly_files *files, size_t at, struct costly_file file)
{
    if (at == COSTLY_FILES && file.cost_s <= files->items[--at].cost_s)
        return NULL;
    files->count = MAX(files->count, at + 1);
    for (; at > 0 && files->items[at - 1].cost_s < file.cost_s; at--)
        files->items[at] = files->items[at - 1];
    files->items[at] = file;
    return &files->items[at];
}

void costly_files_offer(struct costly_files *files, const char *name, double cost_s)
{
    size_t at = 0;
    while (at < files->count && files->items[at].name != name)
        at++;
    if (name && cost_s > 0)
        place(files, at, (struct costly_file){ name, NULL, cost_s });
}

void costly_files_merge(struct arena *arena, struct costly_files *files,
                        const struct costly_files *from, const char *log)
{
    for (size_t i = 0; i < from->count; i++) {
        struct costly_file file = from->items[i];
        file.log = file.log ? file.log : log;
        size_t at = 0;
        while (at < files->count && strcmp(files->items[at].name, file.name) != 0)
            at++;
        const bool is_new = at == files->count;
        if (!is_new) {
            const struct costly_file known = files->items[at];
            file = (struct costly_file){ known.name,
                                         known.cost_s >= file.cost_s ? known.log : file.log,
                                         known.cost_s + file.cost_s };
        }
        struct costly_file *kept = place(files, at, file);
        if (kept && is_new && arena)
            kept->name = arena_strdup(arena, kept->name);
    }
}
