#include "connectors/slurm/id.h"

/* A range may be a bit mask, as in 12_[0x3E], or be cut short with dots. */
bool slurm_id_parse(struct slice text, struct job_id *id, struct slice *step)
{
    struct slice number, tasks;
    if (!job_id_take(&text, id) || (slice_cut(id->text, "[", &number, &tasks) &&
                                    !slice_has_only(tasks, "0123456789,-:%.xABCDEF]")))
        return false;
    *step = slice_from(text, 1);
    return text.size == 0 || (slice_starts(text, ".") && step->size > 0 &&
                              slice_has_only(*step, "0123456789+abcdefghijklmnopqrstuvwxyzTBD"));
}

bool slurm_id_parse_prefixed(UNUSED struct arena *arena, struct slice text, struct job_id *id)
{
    if (!slice_eat(&text, "SLURM_JOB") && !slice_eat(&text, "slurm_job"))
        return false;
    slice_eat(&text, "_");
    return job_id_parse(text, id);
}
