/* file_set.h: files of timed records that must be read from end to end: logs and saved replies.
 *
 * A window selects by the time of each record, and a day's file can spill into the days beside it.
 * So a file is surveyed once for the days that it has records on, the survey is kept in the cache,
 * and only the files that matter are read. */
#pragma once

#include "resolvers/files/template.h"

#define SAVED_ALL_KINDS UINT64_MAX

struct survey;

/* Says that there is a record at `at_s`. `kinds` is a set of bits, which are the source's own. */
void survey_mark(struct survey *survey, int64_t at_s, uint64_t kinds);

/* Reads one whole file. */
typedef int saved_reader(struct request *req, struct input *in, void *context, struct error *err);

struct file_set {
    const char *name; /* its config key, which tells the surveys of one file apart */
    struct template_query files;
    saved_reader *survey; /* its context is the `struct survey` */
    int64_t ahead_s;      /* how long after a window its records may be filed */

    /* Listings survey a dated file up to this size, and take the name of any other at its word. */
    int64_t listing_bytes;
};

/* Appends the days that files are named for and those in the others, and sorts them. */
int saved_days(struct request *req, const struct file_set *form, struct days *days,
               struct error *err);

/* Adds the kinds of record that there may be on the days of `window`. Cheap enough for listings. */
int saved_kinds(struct request *req, const struct file_set *form, struct window window,
                uint64_t *kinds, struct error *err);

/* Has `read` go through each file that may have records on the days of `window`. Returns 1 if one
 * is named for such a day or has no date, and 0 if at most other days' files spill into them. A
 * damaged file of another day is noted and passed over. */
int saved_read(struct request *req, const struct file_set *form, struct window window,
               saved_reader *read, void *context, struct error *err);

/* For a checkup_probe. */
int saved_probe(struct request *req, const struct file_set *form, const char *path,
                const char **found, struct error *err);

/* setting_templates(), where each template must stand under a name. */
setting_type setting_named_templates;
setting_type setting_named_fs_templates; /* the same for setting_fs_templates() */

/* setting_duration() for the step of samples that do not state theirs: seconds, up to an hour. */
setting_type setting_step;
