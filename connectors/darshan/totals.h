/* totals.h: the figures of `darshan-parser --total` and `--file`, for one of the DARSHAN_IO_MODULES
 * over any number of logs. They follow Darshan's own folding, which depends on the order of the
 * records: its four "most common" sizes are not a true top four, and a -1 can add up. */
#pragma once

#include "connectors/darshan/perf.h"

#define DARSHAN_MAX_FILES 10000000

/* Start from zeroes. */
struct darshan_totals {
    union darshan_value values[DARSHAN_MAX_FIELDS]; /* as in a record; MISSING or NAN if unknown */
    int64_t records;
    uint32_t caveats; /* of the records */

    struct id_map by_id;
    VEC(struct darshan_file_sum) files;
};

/* `delay_s` is added to the record's timestamps: how long after the first log its own began. */
int darshan_totals_add(struct arena *arena, struct darshan_totals *totals,
                       const struct darshan_record *record, double delay_s, struct error *err);

enum darshan_file_class {
    DARSHAN_FILES_TOTAL,
    DARSHAN_FILES_READ_ONLY,
    DARSHAN_FILES_WRITE_ONLY,
    DARSHAN_FILES_READ_WRITE,
    DARSHAN_FILES_UNIQUE,
    DARSHAN_FILES_SHARED,
    DARSHAN_FILE_CLASS_COUNT,
};

struct darshan_file_count {
    int64_t files;
    int64_t bytes;

    /* -1 if the module does not track it. For shared files Darshan adds two maxima: of those that
     * all ranks opened, and of those that only some did. */
    int64_t max_offset;
};

void darshan_totals_count_files(const struct darshan_totals *totals,
                                struct darshan_file_count counts[DARSHAN_FILE_CLASS_COUNT]);
