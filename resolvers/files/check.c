#include "resolvers/files/check.h"

#include "resolvers/files/template.h"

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

static void check_newest(struct checkup *checkup, const struct templates *templates,
                         const char *key, checkup_probe *probe)
{
    const struct template_query query = { checkup->source, templates, key };
    struct dated_file file;
    struct error err;
    const char *found = "readable";
    const int has_file = template_newest(checkup->req, &query, INT64_MAX, &file, &err);
    if (has_file == 0)
        checkup_report(checkup, key, SOURCE_WARNING, "no file matches %s",
                       templates->items[0].pattern);
    else if (has_file < 0 || (probe && probe(checkup->req, file.path, &found, &err) < 0))
        checkup_report(checkup, key, SOURCE_FAILED, "%s", err.text);
    else
        checkup_report(checkup, key, SOURCE_OK, "%s: %s", file.path, found);
}

void checkup_files(struct checkup *checkup, const struct templates *templates, checkup_probe *probe)
{
    struct arena *arena = checkup->req->arena;
    struct names keys = { 0 };
    templates_keys(arena, templates, &keys);
    names_add(arena, &keys, NULL); /* for the templates that are under no key */

    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        struct templates own = { 0 };
        vec_each(const struct template, template, templates)
            if (key && template->key ? strcmp(key, template->key) == 0 : key == template->key)
                *vec_push(arena, &own) = *template;
        if (own.count)
            check_newest(checkup, &own, key, probe);
    }
}
