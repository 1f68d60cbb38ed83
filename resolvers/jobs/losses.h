/* losses.h: asking a provider in such a way that a snapshot keeps its notes of lost records.
 *
 * A snapshot has only the records that could be read, and must not pass for whole where the site
 * did not. So it lists the questions that met a loss, and gives the same note for them. */
#pragma once

#include "resolvers/files/snapshot_writer.h"
#include "resolvers/jobs/provider.h"

#define JOB_LOSSES_KEY "saved_job_losses"

struct job_loss {
    const char *provider;
    int64_t number;       /* of the job that was asked for, or else MISSING */
    struct window window; /* that was asked for instead */
};
struct job_losses VEC_OF(struct job_loss);

/* The provider's `find` and `runs`. The first also sets each record's `logged_as`. */
job_find_fn job_provider_find;
job_runs_fn job_provider_give_runs;

/* struct job_losses, from {"provider": ["NUMBER", "START..END"]} in seconds since the epoch. */
setting_type setting_job_losses;

/* Puts the recorded losses into the snapshot's config. */
void job_losses_save(struct snapshot *snapshot);
