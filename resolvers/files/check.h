/* check.h: how a source reports on itself, for `tokiofs check` and /status/sources.csv. */
#pragma once

#include "resolvers/files/template.h"

enum source_state {
    SOURCE_OK,
    SOURCE_WARNING, /* it works, but something deserves a look: no files yet, stale data */
    SOURCE_FAILED,
};

struct source_finding {
    const struct source *source;
    const char *instance; /* a file system, system or site; NULL if there is just the one */
    enum source_state state;
    const char *detail;    /* what was found or, if it is not well, what to fix */
    bool lacks_mount_name; /* it yields to a finding that says which name to give */
    const char *age_name;  /* if it is about files, the `name` of their data_age */
    struct names backends; /* if a server does not know the instance, the names that it has */
};

/* How old one source's data is. resolvers/check/ judges all of these together. */
struct data_age {
    const struct source *source;
    const char *name;      /* the source's, or the config key if it has several for files */
    const char *instance;  /* or NULL */
    int64_t newest_s;      /* by the data's own times; MISSING if only `complaint` tells */
    int64_t limit_s;       /* the age from which it is old */
    const char *complaint; /* if the source has itself found that it is old; or NULL */
};

/* Limits for data that may be saved only each night, and for records of what people do, which may
 * also pause for a weekend. */
#define NIGHTLY_LIMIT_S (INT64_C(2) * DAY_S)
#define ACTIVITY_LIMIT_S (INT64_C(3) * DAY_S)

struct checkup {
    struct request *req;
    const struct source *source;
    VEC(struct source_finding) findings;
    VEC(struct data_age) ages;
    struct data_age file_age; /* for checkup_file_age() */
};

void checkup_report(struct checkup *checkup, const char *instance, enum source_state state,
                    const char *format, ...) PRINTF_LIKE(4);

/* Says when an instance's newest data is from. Of several calls for one, the latest time counts. */
void checkup_age(struct checkup *checkup, const char *instance, int64_t newest_s, int64_t limit_s);

/* Turns the last finding into a complaint about old data, which the config can then excuse. */
void checkup_is_about_age(struct checkup *checkup, int64_t newest_s);

/* checkup_age() for a checkup_file_fn. `newest_s` is MISSING if the file has no records. If the
 * time is old, the function is then tried on a few other files, and its findings about those are
 * dropped. */
void checkup_file_age(struct checkup *checkup, int64_t newest_s, int64_t limit_s);

/* 1 with the files of the last step before `*before_s`, which becomes that step's start, or MISSING
 * if they have no date. */
int checkup_step_back(struct request *req, const struct template_query *query, int64_t *before_s,
                      struct dated_files *files, struct error *err);

/* Whether the files together hold too much text for a check to read. */
bool checkup_files_are_large(const struct dated_files *files);

/* Reports on the newest file of `query`, which is NULL if there is none. A failure is reported for
 * the function. */
typedef int checkup_file_fn(struct checkup *checkup, const struct template_query *query,
                            const struct dated_file *newest, const void *context,
                            struct error *err);

/* Calls `report` for each key of `templates`, and then for the templates under no key. */
void checkup_newest_files(struct checkup *checkup, const struct templates *templates,
                          checkup_file_fn *report, const void *context);

/* Warns that no file matches `query`, and returns 0. */
int checkup_no_file(struct checkup *checkup, const struct template_query *query);

/* Tries one file that is written at least each night. Returns 0 after describing it briefly in
 * `*found`, as in "70 samples", and setting the time of its newest data. */
typedef int checkup_probe(struct request *req, const char *path, const char **found,
                          int64_t *newest_s, struct error *err);

/* The usual check of dated files: for each key of `templates`, probes the newest file. */
void checkup_files(struct checkup *checkup, const struct templates *templates,
                   checkup_probe *probe);
