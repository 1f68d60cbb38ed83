/* How `tokiofs init` finds Slurm. */
#include "resolvers/config/discovery.h"

#include "connectors/slurm/sacct.h"

/* A header with a job's id, a time and another of sacct's columns; sacct's JSON; or pytokio's. */
#define HAS_COLUMN(names) "(?=.{0,4000}\\b(?:" names ")\\b)"
#define HEADER                                                      \
    "^" HAS_COLUMN("jobid|jobidraw") HAS_COLUMN("start|end|submit") \
        HAS_COLUMN("jobidraw|jobname|user|state|elapsed|nodelist|nnodes|partition|account")
#define SIGN                                                          \
    "(?i)" HEADER "[^{\\n]*$|\"(?:allocation_nodes|jobidraw)\"\\s*:|" \
    "\"(?:openapi\\\\?/db|accounting_storage\\\\?/slurm)"

const struct discovery sacct_files_discovery = {
    FORMATS({ "sacct_files", "Saved output of Slurm's sacct.", SIGN, .read_jobs = sacct_read_on,
              .keyed_by = BY_SYSTEM, .reads_all_templates = true }),
    .benefit = BENEFIT_JOBS,
};

const struct discovery slurm_discovery = {
    .programs =
        PROGRAMS({ "sacct_command", "Slurm's accounting database is asked through sacct.", "sacct",
                   .proofs = "$SLURM_CONF $SLURM_CONF_SERVER /etc/slurm/slurm.conf "
                             "/etc/slurm-llnl/slurm.conf /run/slurm/conf/slurm.conf",
                   .also = { "jobinfo_jobid_providers", NULL, "[\"slurm\"]",
                             "sacct is run only if this list names slurm." } }),
    .left_out = LEFT_OUT({ "slurm_conf", "sacct finds its own" }),
    .benefit = BENEFIT_JOBS,
    .how_to_get =
        "Run `tokiofs init --machine` where the scheduler's commands are, or name a folder "
        "of its saved records. PBS, Flux and LSF do as well.",
};
