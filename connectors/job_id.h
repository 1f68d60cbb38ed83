/* job_id.h: job ids in the one form that tokiofs uses for every scheduler, in paths and in records.
 * A connector writes its records' ids in this form. Its provider's `parse_id` reads the scheduler's
 * other spellings. */
#pragma once

#include "common/slice.h"

enum job_id_kind {
    JOB_ID_PLAIN,     /* 12 */
    JOB_ID_TASK,      /* 12_3, of an array */
    JOB_ID_RANGE,     /* 12_[4-9,20-30:5], the tasks that have not started */
    JOB_ID_COMPONENT, /* 12+1, of a heterogeneous job */
};

struct job_id {
    struct slice text; /* in the form above */
    enum job_id_kind kind;
    int64_t number;
    int64_t index; /* of a task or component; otherwise MISSING */

    struct slice server; /* the pbs01 of 1234.pbs01, if the spelling names one */
    bool is_cut;         /* the spelling may have been cut short, and `server` with it */
};

/* Takes an id from the front of `text`. */
bool job_id_take(struct slice *text, struct job_id *id);

/* The same, where the id must be all of `text`. */
bool job_id_parse(struct slice text, struct job_id *id);

/* The same for a record's id. NULL, or text that is no id, gets the number MISSING. */
struct job_id job_id_of(const char *text);

/* Whether a range names that task. A range that was cut short names only what can still be read,
 * and a limit on running tasks at its end, as in 12_[4-9%2], is ignored. */
bool job_id_range_holds(const struct job_id *range, int64_t task);

/* Whether the id can be that of a job of `server`, which is NULL for a job that has none. An id
 * that names no server fits any. Either name may lack the other's domain. */
bool job_id_fits_server(const struct job_id *id, const char *server);
