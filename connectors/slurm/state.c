#include "connectors/slurm/state.h"

static const struct state {
    const char *name;
    enum job_phase phase;
} states[] = {
    { "COMPLETED", JOB_PHASE_COMPLETED }, { "FAILED", JOB_PHASE_FAILED },
    { "CANCELLED", JOB_PHASE_FAILED },    { "TIMEOUT", JOB_PHASE_FAILED },
    { "RUNNING", JOB_PHASE_RUNNING },     { "PENDING", JOB_PHASE_PENDING },
    { "BOOT_FAIL", JOB_PHASE_FAILED },    { "COMPLETING", JOB_PHASE_RUNNING },
    { "CONFIGURING", JOB_PHASE_RUNNING }, { "DEADLINE", JOB_PHASE_FAILED },
    { "NODE_FAIL", JOB_PHASE_FAILED },    { "OUT_OF_MEMORY", JOB_PHASE_FAILED },
    { "PREEMPTED", JOB_PHASE_FAILED },    { "REQUEUED", JOB_PHASE_REQUEUED },
    { "REQUEUE_FED", JOB_PHASE_FAILED },  { "REQUEUE_HOLD", JOB_PHASE_FAILED },
    { "RESIZING", JOB_PHASE_FAILED },     { "RESV_DEL_HOLD", JOB_PHASE_PENDING },
    { "REVOKED", JOB_PHASE_FAILED },      { "SIGNALING", JOB_PHASE_RUNNING },
    { "SPECIAL_EXIT", JOB_PHASE_FAILED }, { "STAGE_OUT", JOB_PHASE_RUNNING },
    { "STOPPED", JOB_PHASE_RUNNING },     { "SUSPENDED", JOB_PHASE_PENDING },
};

static const struct state *find(struct slice word)
{
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (slice_is_nocase(word, states[i].name))
            return &states[i];
    return NULL;
}

enum job_phase slurm_state_phase(struct slice state)
{
    struct slice word = slice_word(&state);
    slice_eat_end(&word, "+");
    const struct state *known = find(word);
    if (known)
        return known->phase;
    return word.size > 0 ? JOB_PHASE_FAILED : JOB_PHASE_UNKNOWN;
}

const char *slurm_state_named(struct slice word)
{
    const struct state *known = find(word);
    return known ? known->name : NULL;
}

const char *slurm_state_starting(struct slice start)
{
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (!slice_equal(slice_head(slice_of(states[i].name), start.size), start))
            continue;
        if (found)
            return NULL;
        found = states[i].name;
    }
    return found;
}
