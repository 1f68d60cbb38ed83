/* id.h: the forms of a Slurm job id. */
#pragma once

#include "common/slice.h"

enum slurm_id_kind {
    SLURM_ID_PLAIN,     /* 12 */
    SLURM_ID_TASK,      /* 12_3, of an array */
    SLURM_ID_RANGE,     /* 12_[4-9,20-30:5%2], the tasks that have not started */
    SLURM_ID_COMPONENT, /* 12+1, of a heterogeneous job */
};

struct slurm_id {
    enum slurm_id_kind kind;
    int64_t number;
    int64_t index;      /* of a task or component */
    struct slice range; /* between the brackets */
    struct slice job;   /* the text without its step */
    struct slice step;  /* what follows the dot in 12.batch or 12_3.0; empty if nothing does */
};

bool slurm_id_parse(struct slice text, struct slurm_id *id);

/* The same for a string that is known to be an id, or NULL; that has the number MISSING. */
struct slurm_id slurm_id_of(const char *text);

/* Whether a range names that task. One that sacct cut short names only what can still be read. */
bool slurm_id_range_holds(const struct slurm_id *id, int64_t task);
