/* records.h: what GPFS's commands print with -Y.
 *
 *     mmdf:inode:HEADER:version:reserved:reserved:usedInodes:freeInodes:allocatedInodes:maxInodes:
 *     mmdf:inode:0:1:::430741822:484301506:915043328:1332164000:
 *
 * A record's fields go by the names in the latest header of its command and section.
 *
 *     struct gpfs_reader reader = { log, scratch };
 *     while ((more = gpfs_next(&reader, err)) > 0)
 *         if (slice_is(reader.section, "inode") && gpfs_count(&reader, "maxInodes", 1, &max))
 *             ...
 */
#pragma once

#include "common/vec.h"
#include "connectors/stamped_log.h"

#define GPFS_MAX_FIELDS 256 /* of a header. A record's further fields have no name anyway. */
#define GPFS_MAX_HEADERS 256

/* Reads one block of a log. Its memory does not grow with the number of records. */
struct gpfs_reader {
    struct stamped_log *log;
    struct arena *arena;

    /* If set, it gets the lines that would be rejected: for logs of several commands. */
    void (*other_line)(void *context, struct slice line);
    void *context;

    /* Of the current record, until the next call. */
    struct slice command; /* mmdf */
    struct slice section; /* inode; it may be empty */
    bool is_short;        /* it has fewer fields than its header, so it may have been cut */

    /* The rest is private. */
    VEC(struct gpfs_header) headers;
    const struct gpfs_header *header;
    VEC(struct slice) fields;
    VEC(char) decoded;
    struct slice rest; /* of the line, if another record follows on it */
};

/* 1 with the block's next record, and 0 at its end. Titles (`*** Report for`) are skipped, and
 * other lines are rejected. EIO for a record without a header. A caller that cannot read a record
 * fails with stamped_log_refuse(). */
int gpfs_next(struct gpfs_reader *reader, struct error *err);

/* Whether the block has had a header of that command. One without records is an empty report. */
bool gpfs_has_header(const struct gpfs_reader *reader, const char *command);

/* The field with its %XX decoded. Its `data` is NULL if the record has no such field. */
struct slice gpfs_field(const struct gpfs_reader *reader, const char *name);

/* Whether the field is a whole number that is not negative, and fits when multiplied by `unit`. */
bool gpfs_count(const struct gpfs_reader *reader, const char *name, int64_t unit, int64_t *count);
