/* keys.h: a summary as one flat record, under the keys of pytokio's summarize_job. */
#pragma once

#include "resolvers/summary/job_summary.h"

enum summary_type {
    SUMMARY_INT,
    SUMMARY_TIME, /* in `integer`, as epoch seconds */
    SUMMARY_REAL,
    SUMMARY_NAME,
    SUMMARY_FREE_TEXT, /* a path or a command */
};

struct summary_field {
    char key[48];
    enum summary_type type;
    int64_t integer;
    double real;
    const char *text;
    bool is_known;
    bool is_permanent; /* it is shown even if it is not known */
};
struct summary_fields VEC_OF(struct summary_field);

/* Every key, known or not, so the same ones in the same order for every summary: pytokio's sorted
 * by name, then ours. With `summary` NULL none is known. */
struct summary_fields summary_fields_of(struct arena *arena, const struct job_summary *summary);

const struct summary_field *summary_field_find(const struct summary_fields *fields,
                                               const char *key); /* or NULL */

/* The SUMMARY_BITs that a summary needs for the key to be known. */
unsigned summary_parts_for(const char *key);
