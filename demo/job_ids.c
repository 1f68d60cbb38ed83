#include "demo/job_ids.h"

#include <inttypes.h>

#define LUSTRE_ID_BYTES 31
#define FLUX_UPTIME_S (30 * DAY_S) /* when the story begins; its ids are then past 2^53 */

/* Milliseconds since Flux started, and then 24 bits that tell apart the jobs of a millisecond. */
static int64_t flux_id(const struct scenario *scenario, const struct scenario_job *job)
{
    const int64_t uptime_s = job->submit_s - scenario->window.start_s + FLUX_UPTIME_S;
    return (uptime_s * 1000) << 24 | (job->id & 0xffffff);
}

static struct label f58(int64_t id)
{
    static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    char text[16] = { 0 };
    char *first = text + sizeof text - 1;
    for (; id; id /= 58)
        *--first = digits[id % 58];
    return label_printf("\xc6\x92%s", first);
}

int64_t job_number(const struct scenario *scenario, const struct scenario_job *job)
{
    if (scenario->options.scheduler == SCHEDULER_FLUX)
        return flux_id(scenario, job);
    return job->array_id ? job->array_id : job->id;
}

struct label job_id_in_paths(const struct scenario *scenario, const struct scenario_job *job)
{
    const int64_t number = job_number(scenario, job);
    const int task = job->task + (scenario->options.scheduler == SCHEDULER_LSF); /* from 1 */
    return job->array_id && scenario->options.scheduler != SCHEDULER_FLUX
               ? label_printf("%" PRId64 "_%d", number, task)
               : label_printf("%" PRId64, number);
}

struct label job_id_in_environment(const struct scenario *scenario, const struct scenario_job *job)
{
    const int64_t number = job_number(scenario, job);
    switch (scenario->options.scheduler) {
    case SCHEDULER_PBS:
        return job->array_id ? label_printf("%" PRId64 "[%d]." PBS_SERVER, number, job->task)
                             : label_printf("%" PRId64 "." PBS_SERVER, number);
    case SCHEDULER_FLUX:
        return f58(number);
    case SCHEDULER_LSF:
        return label_printf("%" PRId64, number);
    default:
        return label_printf("%" PRId64, job->id);
    }
}

struct label job_id_in_lustre(const struct scenario *scenario, const struct scenario_job *job)
{
    struct label id = job_id_in_environment(scenario, job);
    id.text[LUSTRE_ID_BYTES] = '\0';
    return id;
}

int64_t job_id_in_darshan(const struct scenario *scenario, const struct scenario_job *job,
                          int64_t pid)
{
    switch (scenario->options.scheduler) {
    case SCHEDULER_SLURM:
        return job->id;
    case SCHEDULER_FLUX:
        return pid;
    default:
        return job_number(scenario, job);
    }
}
