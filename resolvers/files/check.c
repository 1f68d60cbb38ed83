#include "resolvers/files/check.h"

#include <stdarg.h>
#include <stdio.h>

void checkup_report(struct checkup *checkup, const char *instance, enum source_state state,
                    const char *format, ...)
{
    struct error detail;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail.text, sizeof detail.text, format, arguments);
    va_end(arguments);

    struct arena *arena = checkup->req->arena;
    *vec_push(arena, &checkup->findings) =
        (struct source_finding){ checkup->source, arena_strdup(arena, instance), state,
                                 arena_strdup(arena, error_unmark(detail.text)) };
}

void checkup_newest_files(struct checkup *checkup, const struct templates *templates,
                          checkup_file_fn *report, const void *context)
{
    struct arena *arena = checkup->req->arena;
    const struct names keys = templates_keys_or_null(arena, templates);
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        struct templates own = { 0 };
        vec_each(const struct template, template, templates)
            if (key && template->key ? strcmp(key, template->key) == 0 : key == template->key)
                *vec_push(arena, &own) = *template;
        const struct template_query query = { checkup->source, &own, key };
        struct dated_file file;
        struct error err;
        const int found = template_newest(checkup->req, &query, INT64_MAX, &file, &err);
        if (found < 0 || report(checkup, &query, found ? &file : NULL, context, &err) < 0)
            checkup_report(checkup, key, SOURCE_FAILED, "%s", err.text);
    }
}

int checkup_no_file(struct checkup *checkup, const struct template_query *query)
{
    checkup_report(checkup, query->key, SOURCE_WARNING, "no file matches %s",
                   query->templates->items[0].pattern);
    return 0;
}

static int report_probe(struct checkup *checkup, const struct template_query *query,
                        const struct dated_file *newest, const void *context, struct error *err)
{
    checkup_probe *const *probe = context;
    const char *found = "readable";
    if (!newest)
        return checkup_no_file(checkup, query);
    if (*probe && (*probe)(checkup->req, newest->path, &found, err) < 0)
        return -1;
    checkup_report(checkup, query->key, SOURCE_OK, "%s: %s", newest->path, found);
    return 0;
}

void checkup_files(struct checkup *checkup, const struct templates *templates, checkup_probe *probe)
{
    checkup_newest_files(checkup, templates, report_probe, (const void *)&probe);
}
