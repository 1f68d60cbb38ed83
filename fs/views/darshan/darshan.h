/* darshan.h: what the files under jobs/{job}/darshan/ share. */
#pragma once

#include "fs/route.h"
#include "resolvers/darshan/job.h"

/* Starts the pattern of a file that is there for the job, and again for each of its logs. */
#define DARSHAN_FOLDER "jobs/{job}/darshan/[logs/{log}/]"

/* The logs that the path names. ENOENT if there are none. */
int darshan_view_job(struct view *view, struct darshan_job *job, struct error *err);

/* An `exists` for routes whose `variant` is a set of modules: whether some log has one of them. */
int darshan_view_exists(struct view *view, struct error *err);

/* Visits the path's logs that have one of the route's modules. */
int darshan_view_each(struct view *view, darshan_part_visit *visit, void *context,
                      struct error *err);

/* Writes the caveats' keys in one cell, separated by blanks. */
void darshan_csv_caveats(struct csv *csv, uint32_t caveats);

/* Whether Darshan is known to have garbled the field, so that it is shown as missing. */
static inline bool darshan_is_garbled(const struct darshan_field *field, uint32_t caveats)
{
    return field->is_pattern && (caveats & DARSHAN_BIT(DARSHAN_CAVEAT_GARBLED_PATTERNS));
}

/* Numbers in one cell, separated by blanks. */
void darshan_csv_numbers(struct csv *csv, const int64_t *numbers, size_t count);

/* clang-format off */
#define DARSHAN_CAVEATS_COLUMN \
    { "caveats", "reasons to doubt the row, such as `partial`; the manual explains each" }
#define DARSHAN_LOG_COLUMN { "log", "the log's name" }
#define DARSHAN_RANK_COLUMN { "rank", "the rank, or -1 for a record merged over all ranks" }
#define DARSHAN_RECORD_COLUMN { "record_id", "Darshan's hash of the name" }
#define DARSHAN_FILE_COLUMN { "file", "the record's name, which is usually a path" }
/* clang-format on */
