/* Decides how the dates in paths are to be read, by comparing them with the files' data. */
#include "fs/init/init.h"

#include <sys/stat.h>

#define SLACK_S (INT64_C(2) * DAY_S) /* between a date in a name and its data, in any zone */
#define OVERRUN_S 300                /* by which a day's samples may pass its midnights */

/* A root is taken literally, but for the name of a file and for folders such as 2024/03/05 at its
 * end, if the data confirms their date. A shell makes those of logs/2024*. */
static size_t literal_size(struct slice path, size_t root_size)
{
    struct slice root = slice_head(path, root_size), above, last;
    if (root.size == path.size)
        slice_cut_last(root, "/", &root, NULL);
    while (slice_cut_last(root, "/", &above, &last) &&
           strspn(last.data, "0123456789-_.") >= last.size)
        root = above;
    return root.size;
}

/* Whether the path has a day, and the file no data of other days in any zone. */
static bool holds_just_its_day(const struct seen_file *file, const struct shape *shape)
{
    if (shape->grain < GRAIN_DAY || !has_span(file))
        return false;
    const struct civil date = shape->date;
    const struct window day =
        grain_period(GRAIN_DAY, (struct civil){ date.year, date.month, date.day });
    return file->span.start_s >= day.start_s - MAX_OFFSET_S &&
           file->span.end_s <= day.end_s + MAX_OFFSET_S;
}

struct shape shape_of_file(struct arena *arena, const struct seen_file *file,
                           struct date_style style)
{
    struct slice path = slice_of(file->rotated_from ? file->rotated_from : file->path);
    for (int i = 0; !file->is_tarball && i < file->format->folder_levels; i++)
        slice_cut_last(path, "/", &path, NULL);
    const char *text = slice_dup(arena, path);
    const struct shape shape = shape_of(arena, text, MIN(file->root_size, path.size), style);
    if (shape.grain >= GRAIN_DAY)
        return shape;
    const struct shape wide = shape_of(arena, text, literal_size(path, file->root_size), style);
    return holds_just_its_day(file, &wide) ? wide : shape;
}

/* logrotate's dateext gives the day of the rotation, and not that of the data. */
void find_rotated(struct init *init)
{
    struct survey *survey = &init->survey;
    vec_each(struct seen_file, file, &init->files) {
        struct slice stem;
        if (!file->format || file->is_tarball ||
            !expression_finds(survey,
                              "(?s)\\A(.*[^/])[-.]20\\d\\d-?\\d\\d-?\\d\\d[\\d-]*(?:\\.\\w+)?\\z",
                              slice_of(file->path), &stem))
            continue;
        const char *current = slice_dup(survey->arena, stem);
        struct stat st;
        if (survey->may_touch(survey, current) && lstat(current, &st) == 0 && S_ISREG(st.st_mode))
            file->rotated_from = current;
    }
}

/* How the dates in a group's paths, read in one style, compare with the files' data. */
struct date_fit {
    int overlaps;        /* the files with data near their date, less those without */
    int days, long_days; /* of the files with a day in their path: those that keep to it, and not */
    bool has_long_hours;
};

static struct date_fit fit_of(const struct file_list *files, enum date_order order)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct date_fit fit = { 0 };
    vec_each(const struct seen_file *const, file, files) {
        const struct shape shape =
            shape_of_file(&scratch, *file, (struct date_style){ GRAIN_HOUR, order });
        if (!shape.grain || !has_span(*file))
            continue;
        const struct window period = grain_period(shape.grain, shape.date), span = (*file)->span;
        const struct window near = { period.start_s - SLACK_S, period.end_s + SLACK_S };
        fit.overlaps += window_overlaps(near, span) ? 1 : -1;
        fit.days += holds_just_its_day(*file, &shape);
        fit.long_days += shape.grain >= GRAIN_DAY && !holds_just_its_day(*file, &shape);
        fit.has_long_hours |=
            shape.grain == GRAIN_HOUR && span.end_s - span.start_s > INT64_C(2) * HOUR_S;
    }
    return fit;
}

/* An unusual order must fit most files, and better than any other. A date or an hour tells nothing
 * if the files' data lies at other times, as with a week's samples under the day they were saved.
 */
static struct dating find_style(const struct file_list *files)
{
    struct date_fit fits[DATE_ORDERS];
    enum date_order best = YEAR_FIRST;
    bool is_tied = false;
    for (enum date_order order = YEAR_FIRST; order < DATE_ORDERS; order++) {
        fits[order] = fit_of(files, order);
        is_tied = order && fits[order].days <= fits[best].days &&
                  (is_tied || fits[order].days == fits[best].days);
        best = fits[order].days > fits[best].days ? order : best;
    }
    if (is_tied || 2 * (size_t)fits[best].days <= files->count)
        best = YEAR_FIRST;
    const struct date_fit *fit = &fits[best];
    const bool has_samples = files->items[0]->format->read_sample;
    return (struct dating){ { fit->has_long_hours ? GRAIN_DAY : GRAIN_HOUR, best },
                            fit->overlaps < 0 || (has_samples && fit->long_days > fit->days) };
}

/* A month or day from 10 on shows no padding, and goes by the others. */
struct dating dating_of(const struct file_list *files)
{
    struct dating dating = find_style(files);
    AUTO_ARENA struct arena scratch = { 0 };
    bool has[2][3] = { 0 }; /* for the month and the day: unpadded, unknown and padded */
    vec_each(const struct seen_file *const, file, files) {
        const struct shape shape = shape_of_file(&scratch, *file, dating.style);
        for (int i = 0; i < 2; i++)
            has[i][shape.padding[i] + 1] = true;
    }
    for (int i = 0; i < 2; i++)
        dating.is_unpadded[i] = has[i][0] || (!has[i][2] && has[1 - i][0]);
    return dating;
}

struct shape dated_shape(struct arena *arena, const struct seen_file *file,
                         const struct dating *dating)
{
    const struct shape shape = shape_of_file(arena, file, dating->style);
    const int *padding = shape.padding;
    if (dating->is_false)
        return shape_without_dates(arena, &shape);
    return shape_unpadded(arena, &shape, padding[0] ? padding[0] < 0 : dating->is_unpadded[0],
                          padding[1] ? padding[1] < 0 : dating->is_unpadded[1]);
}

/* A day's file holds that day's data only if the zone is right. */
void add_zone_clues(struct survey *survey, const struct file_list *files,
                    const struct dating *dating)
{
    vec_each(const struct seen_file *const, file, files) {
        const struct shape shape = shape_of_file(survey->arena, *file, dating->style);
        if (dating->is_false || shape.grain < GRAIN_DAY || !has_span(*file) ||
            !(*file)->span_has_zone)
            continue;
        const struct window period = grain_period(shape.grain, shape.date), span = (*file)->span;
        *vec_push(survey->arena, &survey->clues) =
            (struct zone_clue){ CLUE_DAYS, span.start_s, period.start_s - span.start_s - OVERRUN_S,
                                DAY_S };
        *vec_push(survey->arena, &survey->clues) =
            (struct zone_clue){ CLUE_DAYS, span.end_s - 1, -DAY_S,
                                period.end_s - span.end_s + OVERRUN_S };
    }
}
