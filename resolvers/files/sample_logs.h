/* sample_logs.h: one file system's samples in a site's stamped logs, by time, whichever files hold
 * them.
 *
 * A damaged file fails the questions about its own day and about any other time that it was seen to
 * reach, and no others. Where the logs have nothing for the present, a live command is run. */
#pragma once

#include "resolvers/files/sample_index.h"

/* How many files back a file system is looked for, when the newest does not mention it. */
#define SAMPLE_LOGS_MAX_STEPS_BACK 31

/* As a time to look up: the newest sample there is, however old. */
#define LATEST_SAMPLE INT64_MAX

/* For any other time, a sample older than this says nothing. */
#define SAMPLE_MAX_AGE_S (2 * DAY_S)

/* A sample this young is used without asking a command or another provider for a newer one. */
#define SAMPLE_FRESH_S (2 * HOUR_S)

struct sample_logs {
    struct request *req;
    const struct sample_format *kind;
    const struct templates *templates;
    struct names command; /* empty for none */
    const char *fs;       /* NULL for the functions that are about all of them */
    unsigned wanted;      /* blocks count if they hold any of these: HOLDS_OSTS and kin */
};

struct log_block {
    int64_t at_s;
    const struct log_file *file;
    const struct sample_range *range;
    uint32_t number; /* within the file */
    uint32_t rank;   /* of the file, among those that are being read */
};

/* Reads the current block to its end. */
typedef int log_block_fn(void *context, struct stamped_log *log, const struct log_block *block,
                         struct error *err);

/* Visits the blocks of `window` by time; of several with one stamp, the one written last. Returns
 * 1, or 0 if there are none. */
int sample_logs_each(const struct sample_logs *logs, struct window window, log_block_fn *visit,
                     void *context, struct error *err);

/* The same, but `log` is NULL for all blocks between the first and the last, which are not read. */
int sample_logs_ends(const struct sample_logs *logs, struct window window, log_block_fn *visit,
                     void *context, struct error *err);

int sample_logs_exist(const struct sample_logs *logs, struct window window, struct error *err);

/* Visits the last block at or before `at_s`, which is as for fullness_at(), and returns 1; or 0.
 * `next_s` takes the stamp of the one after it, or MISSING. */
int sample_logs_at(const struct sample_logs *logs, int64_t at_s, int64_t *next_s,
                   log_block_fn *visit, void *context, struct error *err);

/* Appends the days with blocks, and those of damaged files. */
int sample_logs_days(const struct sample_logs *logs, struct days *days, struct error *err);

/* Appends the logical names in the newest sound file of each template key, or the command's. */
int sample_logs_filesystems(const struct sample_logs *logs, struct names *names, struct error *err);

/* The same from the cache. If the source is down, these are the names that it last gave. */
int sample_logs_last_filesystems(const struct sample_logs *logs, struct names *names,
                                 struct error *err);

/* As sample_logs_filesystems(), for the files that may have blocks in `window`. Fails if one of
 * those is damaged. */
int sample_logs_filesystems_in(const struct sample_logs *logs, struct window window,
                               enum index_depth depth, struct names *names, struct error *err);

/* Whether any file at all mentions the file system. Fails if none could be read. */
int sample_logs_have_fs(const struct sample_logs *logs, struct error *err);

/* Whether a name found in `file`, which may be empty, means the file system in question. */
bool sample_logs_match_fs(const struct sample_logs *logs, const struct log_file *file,
                          const char *backend);

/* For `tokiofs check`: reports on the newest files and on the command. */
void sample_logs_check(const struct sample_logs *logs, struct checkup *checkup);
