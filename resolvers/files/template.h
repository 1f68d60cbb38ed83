/* template.h: from dated path templates to the files that exist.
 *
 * A template is a path with strftime fields, in the site's zone, and perhaps shell wildcards. It
 * steps by its finest field: the hour, day, month or year. One without date fields names files
 * that may cover any time. `key` selects the templates under that object member and those under
 * none; NULL selects all.
 *
 * A log that its writer has only just created is empty, and is not found until it has a byte. */
#pragma once

#include "resolvers/request/request.h"

#define ANY_TIME ((struct window){ MISSING, INT64_MAX })

struct dated_file {
    const char *path;
    const char *key;    /* of its template, or NULL */
    int64_t start_s;    /* of the period that its name stands for; MISSING if it has no date */
    int64_t end_s;      /* INT64_MAX if it has none */
    struct stat status; /* it may be a folder */
};
struct dated_files VEC_OF(struct dated_file);

/* Whether the name tells which day the file is of, as a month's or an undated one does not. */
bool dated_file_names_day(const struct dated_file *file);

enum template_match {
    TEMPLATE_FIRST, /* for each key and step, what the first template that finds anything finds */
    TEMPLATE_ALL,
};

struct template_query {
    const struct source *source;
    const struct templates *templates;
    const char *key;
    enum template_match match;

    /* The search of all time may be answered from the cache while the old files' folders are
     * unchanged. The `status` of those files can then be an hour old. */
    bool is_for_listing;
};

/* Appends the files of every step that overlaps `window`, oldest first, after the undated ones and
 * without repeats. A day's log can run past midnight, so widen the window to suit the source. */
int template_find(struct request *req, const struct template_query *query, struct window window,
                  struct dated_files *files, struct error *err);

/* The same for all time, found by reading folders. */
int template_find_all(struct request *req, const struct template_query *query,
                      struct dated_files *files, struct error *err);

/* 1 with the file of the latest step before `before_s` (INT64_MAX for any), or else an undated one;
 * 0 if there is none. Reads only the folders it must. */
int template_newest(struct request *req, const struct template_query *query, int64_t before_s,
                    struct dated_file *file, struct error *err);

/* Whether `key` selects any template. */
bool templates_have(const struct templates *templates, const char *key);

/* Appends the keys that `keys` lacks. */
void templates_keys(struct arena *arena, const struct templates *templates, struct names *keys);

/* All the keys, followed by NULL if some template is under no key. */
struct names templates_keys_or_null(struct arena *arena, const struct templates *templates);

/* setting_templates() and setting_fs_templates(), where each template must stand under a name. */
setting_type setting_named_templates, setting_named_fs_templates;
