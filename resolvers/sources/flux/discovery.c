/* How `tokiofs init` finds Flux. */
#include "resolvers/config/discovery.h"

#include "connectors/flux/jobs.h"

const struct discovery flux_discovery = {
    FORMATS({ "flux_jobs_files", "Saved output of `flux jobs`.", "\"t_submit\"\\s*:",
              .read_jobs = flux_read_saved, .keyed_by = BY_SYSTEM, .reads_all_templates = true }),
    PROGRAMS({ "flux_command", "The jobs that Flux still remembers.", "flux",
               .proofs = "/run/flux/local /etc/flux/system" }),
    .benefit = BENEFIT_JOBS,
};
