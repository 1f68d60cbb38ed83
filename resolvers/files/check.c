#include "resolvers/files/check.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_EMPTY_STEPS 8 /* of files without records, behind which the newest is looked for */
#define LARGE_TEXT_BYTES (64 * MIB)
#define COMPRESSION_RATIO 16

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
                                 arena_strdup(arena, error_unmark(detail.text)),
                                 .age_name = checkup->file_age.name };
}

static void add_age(struct checkup *checkup, struct data_age age)
{
    struct arena *arena = checkup->req->arena;
    vec_each(struct data_age, known, &checkup->ages)
        if (!known->complaint && !age.complaint && strcmp(known->name, age.name) == 0 &&
            slice_equal(slice_of(known->instance), slice_of(age.instance))) {
            known->limit_s = age.newest_s > known->newest_s ? age.limit_s : known->limit_s;
            known->newest_s = MAX(known->newest_s, age.newest_s);
            return;
        }
    age.instance = arena_strdup(arena, age.instance);
    *vec_push(arena, &checkup->ages) = age;
}

void checkup_age(struct checkup *checkup, const char *instance, int64_t newest_s, int64_t limit_s)
{
    const struct source *source = checkup->source;
    if (newest_s != MISSING)
        add_age(checkup, (struct data_age){ source, source->name, instance, newest_s, limit_s });
}

void checkup_is_about_age(struct checkup *checkup, int64_t newest_s)
{
    const struct source_finding *last = &checkup->findings.items[--checkup->findings.count];
    add_age(checkup, (struct data_age){ last->source, last->source->name, last->instance, newest_s,
                                        .complaint = last->detail });
}

void checkup_file_age(struct checkup *checkup, int64_t newest_s, int64_t limit_s)
{
    checkup->file_age.newest_s = MAX(checkup->file_age.newest_s, newest_s);
    checkup->file_age.limit_s = limit_s;
}

int checkup_step_back(struct request *req, const struct template_query *query, int64_t *before_s,
                      struct dated_files *files, struct error *err)
{
    struct dated_file newest;
    const int found =
        *before_s == MISSING ? 0 : template_newest(req, query, *before_s, &newest, err);
    if (found <= 0)
        return found;
    *before_s = newest.start_s;
    const int64_t at_s = newest.start_s == MISSING ? req->now_s : newest.start_s;
    *files = (struct dated_files){ 0 };
    return template_find(req, query, (struct window){ at_s, at_s + 1 }, files, err) < 0
               ? -1
               : files->count > 0;
}

bool checkup_files_are_large(const struct dated_files *files)
{
    static const char *const suffixes[] = { ".gz", ".bz2", ".xz", ".zst" };
    int64_t bytes = 0;
    vec_each(const struct dated_file, file, files) {
        bool is_compressed = false;
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            is_compressed |= slice_ends(slice_of(file->path), suffixes[i]);
        bytes += file->status.st_size * (is_compressed ? COMPRESSION_RATIO : 1);
    }
    return bytes > LARGE_TEXT_BYTES;
}

/* Which of a step's files has the newest data is not known. It is the first or the last by name if
 * they are rotated or numbered, and otherwise most likely the one that was written last. */
static void try_other_files(struct checkup *checkup, const struct template_query *query,
                            const struct dated_file *tried, checkup_file_fn *report,
                            const void *context)
{
    struct data_age *age = &checkup->file_age;
    const size_t reported = checkup->findings.count;
    int64_t before_s = INT64_MAX;
    struct dated_files files;
    struct error ignored;
    for (int step = 0; step < MAX_EMPTY_STEPS && (step == 0 || age->newest_s == MISSING) &&
                       checkup_step_back(checkup->req, query, &before_s, &files, &ignored) > 0;
         step++) {
        const struct dated_file *last = &files.items[files.count - 1], *written = last;
        vec_each(const struct dated_file, file, &files)
            written = file->status.st_mtime > written->status.st_mtime ? file : written;
        vec_each(const struct dated_file, file, &files)
            if ((file == files.items || file == last || file == written) &&
                strcmp(file->path, tried->path) != 0)
                report(checkup, query, file, context, &ignored);
    }
    checkup->findings.count = reported;
    if (age->newest_s == MISSING && before_s != MISSING &&
        before_s < checkup->req->now_s - age->limit_s)
        age->complaint = arena_printf(checkup->req->arena, "no file from %s on has any records",
                                      day_text(day_of(before_s)).text);
}

static void add_file_age(struct checkup *checkup, const struct template_query *query,
                         const struct dated_file *newest, checkup_file_fn *report,
                         const void *context)
{
    struct data_age *age = &checkup->file_age;
    if (age->newest_s < checkup->req->now_s - age->limit_s)
        try_other_files(checkup, query, newest, report, context);
    if (newest->start_s != MISSING) /* a month's file may be written when the month is over */
        age->limit_s = MAX(age->limit_s, newest->end_s - newest->start_s + DAY_S);
    if (age->newest_s != MISSING || age->complaint)
        add_age(checkup, *age);
}

static const char *name_of_files(const struct checkup *checkup, const struct templates *templates)
{
    const struct source *source = checkup->source;
    const char *block = config_of(checkup->req->config, source), *key = NULL;
    size_t keys = 0;
    for (const struct setting *row = source->settings; row && row->key; row++) {
        keys += slice_ends(slice_of(row->key), "_files");
        key = block + row->offset == (const char *)templates ? row->key : key;
    }
    return key && keys > 1 ? key : source->name;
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
        checkup->file_age =
            (struct data_age){ checkup->source, name_of_files(checkup, templates), key, MISSING };
        if (found < 0 || report(checkup, &query, found ? &file : NULL, context, &err) < 0)
            checkup_report(checkup, key, SOURCE_FAILED, "%s", err.text);
        else if (found && checkup->file_age.limit_s)
            add_file_age(checkup, &query, &file, report, context);
    }
    checkup->file_age.name = NULL;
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
    const char *found;
    int64_t newest_s;
    if (!newest)
        return checkup_no_file(checkup, query);
    if ((*probe)(checkup->req, newest->path, &found, &newest_s, err) < 0)
        return -1;
    checkup_file_age(checkup, newest_s, NIGHTLY_LIMIT_S);
    checkup_report(checkup, query->key, SOURCE_OK, "%s: %s", newest->path, found);
    return 0;
}

void checkup_files(struct checkup *checkup, const struct templates *templates, checkup_probe *probe)
{
    checkup_newest_files(checkup, templates, report_probe, (const void *)&probe);
}
