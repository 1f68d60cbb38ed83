/* pack.h: job records as bytes, for indexes and memos. Packed records may be laid end to end. */
#pragma once

#include "common/out.h"
#include "connectors/job_record.h"

/* The names of the packed fields, in order. Whatever keeps records across builds depends on it. */
extern const char job_pack_layout[];

/* The numbers and strings of a record. Snapshots store these names, so never change one. */
struct job_field {
    const char *name; /* NULL after the last */
    size_t offset;
    bool is_text; /* a string, and otherwise an int64_t */
};
extern const struct job_field job_fields[];

void job_pack(struct out *out, const struct job_record *record);

/* The same as a `take` for a job_sink, whose context is the `struct out`. */
int job_pack_each(void *out, const struct job_record *record, struct error *err);

/* Adds the records to `digest`. */
uint64_t job_records_digest(const struct job_records *records, uint64_t digest);

/* Appends the records, whose strings point into `bytes`. EIO if they are damaged. */
int job_unpack(struct arena *arena, struct slice bytes, struct job_records *records,
               struct error *err);

/* The same for the first record alone, which it takes off `bytes`. */
int job_unpack_next(struct slice *bytes, struct job_record *record, struct error *err);

/* The record, with its strings copied into `arena`. */
struct job_record job_record_copy(struct arena *arena, const struct job_record *record);
