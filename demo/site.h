/* site.h: the folder that the scenario is written into. Names are relative to it. */
#pragma once

#include "common/out.h"
#include "demo/scenario.h"

struct site {
    const struct scenario *scenario;
    const char *root;
};

/* The full path, once its folders exist; NULL if they cannot be made. */
const char *site_path(struct arena *arena, const struct site *site, const char *name,
                      struct error *err);

/* A descriptor of a new file, which the caller closes. */
int site_create(struct arena *arena, const struct site *site, const char *name, struct error *err);

/* Writes what the memory stream holds, gzipped if the name ends in "gz". */
int site_save(const struct site *site, const char *name, struct out *content, struct error *err);

/* daily/2024-03-05/NAME */
char *site_daily(struct arena *arena, int32_t day, const char *name);

/* Saves a day's log, gzipped and named so if it is from before yesterday, as log rotation would. */
int site_save_log(const struct site *site, int32_t day, const char *name, struct out *content,
                  struct error *err);

/* Writes `text` as a JSON string. */
void site_put_json_text(struct out *out, const char *text);

/* Calls `write` for each day, on all cores, with an arena for that day alone. */
typedef int site_day_fn(struct arena *arena, const struct site *site, int32_t day,
                        struct error *err);
int site_each_day(const struct site *site, site_day_fn *write, struct error *err);

struct site_member {
    const char *name;
    struct slice content;
};

struct site_members VEC_OF(struct site_member);

int site_save_tarball(struct arena *arena, const struct site *site, const char *name,
                      const struct site_members *members, struct error *err);

/* Sets the mtime of each file and folder to the time at which the scenario wrote it. */
int site_backdate(const struct site *site, struct error *err);
