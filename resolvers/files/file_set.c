#include "resolvers/files/file_set.h"

#include "common/map.h"

struct surveyed_day {
    int32_t day;
    int32_t unused; /* so that no byte of the cached survey is padding */
    uint64_t kinds;
};

struct survey {
    struct arena *arena;
    VEC(struct surveyed_day) days;
    struct map positions;

    /* The day last marked, which the next record is likely to share. */
    struct window recent;
    size_t recent_position;
};

/* A finished survey. */
struct coverage {
    const struct surveyed_day *items;
    size_t count;
};

void survey_mark(struct survey *survey, int64_t at_s, uint64_t kinds)
{
    if (!window_holds(survey->recent, at_s)) {
        const int32_t day = day_of(at_s);
        survey->recent = day_window(day);
        survey->recent_position =
            map_intern(survey->arena, &survey->positions, SLICE_OF_OBJECT(day), survey->days.count);
        if (survey->recent_position == survey->days.count)
            vec_push(survey->arena, &survey->days)->day = day;
    }
    survey->days.items[survey->recent_position].kinds |= kinds;
}

struct saved_file {
    const struct file_set *form;
    const char *path;
};

static int read_file(struct request *req, const struct saved_file *file, saved_reader *read,
                     void *context, struct error *err)
{
    AUTO_INPUT struct input *in = request_input(req, file->form->files.source, file->path, err);
    return in ? read(req, in, context, err) : -1;
}

static int make_survey(struct request *req, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct saved_file *file = context;
    struct survey survey = { req->arena };
    if (read_file(req, file, file->form->survey, &survey, err) < 0)
        return -1;
    *bytes = (struct slice){ survey.days.count ? (const char *)survey.days.items : "",
                             survey.days.count * sizeof *survey.days.items };
    return 0;
}

static int coverage_of(struct request *req, const struct saved_file *file,
                       struct coverage *coverage, struct error *err)
{
    const char *key = arena_printf(req->arena, "survey %s %s", file->form->name, file->path);
    struct slice bytes;
    if (request_memo(req, key, make_survey, file, &bytes, err) < 0)
        return -1;
    *coverage = (struct coverage){ (const void *)bytes.data, bytes.size / sizeof *coverage->items };
    return 0;
}

static bool touches_day(struct window window, int32_t day)
{
    return window_overlaps(window, day_window(day));
}

static bool is_named_for(const struct dated_file *file, struct window window)
{
    return dated_file_names_day(file) && dated_file_touches(file, window);
}

static int add_surveyed_kinds(struct request *req, const struct file_set *form,
                              const struct dated_file *file, struct window window, uint64_t *kinds,
                              struct error *err)
{
    struct coverage coverage;
    if (coverage_of(req, &(struct saved_file){ form, file->path }, &coverage, err) < 0) {
        if (err->code != EIO || dated_file_touches(file, window))
            return -1;
        request_do_without(req, err);
        return 0;
    }
    vec_each(const struct surveyed_day, surveyed, &coverage)
        if (touches_day(window, surveyed->day))
            *kinds |= surveyed->kinds;
    return 0;
}

static int find_files(struct request *req, const struct file_set *form, struct window window,
                      struct dated_files *files, struct error *err)
{
    const struct window wider = { day_start_s(day_of(window.start_s) - 1),
                                  day_start_s(day_of(window.end_s - 1 + form->ahead_s) + 1) };
    return template_find(req, &form->files, wider, files, err);
}

static int add_surveyed_days(struct request *req, const void *form, const struct dated_file *file,
                             struct days *days, struct error *err)
{
    struct coverage coverage;
    if (coverage_of(req, &(struct saved_file){ form, file->path }, &coverage, err) < 0)
        return -1;
    vec_each(const struct surveyed_day, surveyed, &coverage)
        days_add(req->arena, days, surveyed->day);
    return 0;
}

int saved_days(struct request *req, const struct file_set *form, struct days *days,
               struct error *err)
{
    return template_days(req, &form->files, add_surveyed_days, form, days, err);
}

int saved_kinds(struct request *req, const struct file_set *form, struct window window,
                uint64_t *kinds, struct error *err)
{
    struct dated_files files = { 0 };
    if (find_files(req, form, window, &files, err) < 0)
        return -1;

    bool has_own = false;
    vec_each(const struct dated_file, file, &files) {
        if (!is_named_for(file, window))
            continue;
        has_own = true;
        if (!form->listing_bytes || file->status.st_size > form->listing_bytes) {
            *kinds = SAVED_ALL_KINDS;
            return 0;
        }
    }
    vec_each(const struct dated_file, file, &files) {
        const bool counts = !has_own || dated_file_touches(file, window);
        if (counts && add_surveyed_kinds(req, form, file, window, kinds, err) < 0)
            return -1;
    }
    return 0;
}

int saved_read(struct request *req, const struct file_set *form, struct window window,
               saved_reader *read, void *context, struct error *err)
{
    struct dated_files files = { 0 };
    if (find_files(req, form, window, &files, err) < 0)
        return -1;

    bool has_own = false;
    vec_each(const struct dated_file, file, &files) {
        const bool is_own = is_named_for(file, window);
        uint64_t kinds = 0;
        if (!is_own && add_surveyed_kinds(req, form, file, window, &kinds, err) < 0)
            return -1;
        if (!is_own && !kinds)
            continue;
        if (read_file(req, &(struct saved_file){ form, file->path }, read, context, err) < 0)
            return -1;
        has_own |= dated_file_touches(file, window);
    }
    return has_own;
}

int saved_probe(struct request *req, const struct file_set *form, const char *path,
                const char **found, struct error *err)
{
    struct coverage coverage;
    if (coverage_of(req, &(struct saved_file){ form, path }, &coverage, err) < 0)
        return -1;
    int32_t first = INT32_MAX, last = INT32_MIN;
    vec_each(const struct surveyed_day, surveyed, &coverage) {
        first = MIN(first, surveyed->day);
        last = MAX(last, surveyed->day);
    }
    if (first > last)
        *found = "no records";
    else if (first == last)
        *found = arena_printf(req->arena, "records of %s", day_text(first).text);
    else
        *found = arena_printf(req->arena, "records of %s to %s", day_text(first).text,
                              day_text(last).text);
    return 0;
}

static int expect_names(struct setting_reader *reader, const struct value *value,
                        const struct templates *templates)
{
    vec_each(const struct template, template, templates)
        if (!template->key)
            return setting_fail(reader, value, "expected templates by name: {\"NAME\": \"PATH\"}");
    return 0;
}

int setting_named_templates(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_templates(reader, value, to) < 0 ? -1 : expect_names(reader, value, to);
}

int setting_named_fs_templates(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_fs_templates(reader, value, to) < 0 ? -1 : expect_names(reader, value, to);
}

int setting_step(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_duration(reader, value, to) < 0)
        return -1;
    const int64_t step_ms = *(const int64_t *)to;
    if (step_ms < 1000 || step_ms % 1000 || step_ms / 1000 > HOUR_S)
        return setting_fail(reader, value, "expected whole seconds, from 1 to %d", HOUR_S);
    return 0;
}
