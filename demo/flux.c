/* What `flux jobs -A -a -c 0 --json` printed about each day's jobs, newest first. */
#include "demo/job_ids.h"
#include "demo/sources.h"

#include <inttypes.h>

static void put_outcome(struct out *out, const struct scenario_job *job)
{
    const bool has_failed = scenario_job_has_failed(job);
    const char *result = has_failed ? "FAILED" : "COMPLETED";
    out_printf(out,
               "\"t_cleanup\": %" PRId64 ".25, \"t_inactive\": %" PRId64 ".75, "
               "\"runtime\": %" PRId64 ".0, \"state\": \"INACTIVE\", \"result\": \"%s\", "
               "\"status\": \"%s\", \"waitstatus\": %d, \"returncode\": %d",
               job->run.end_s, job->run.end_s, job->run.end_s - job->run.start_s, result, result,
               has_failed << 8, has_failed);
}

static void put_job(struct out *out, const struct scenario *scenario,
                    const struct scenario_job *job)
{
    const struct program *program = job->program;
    out_printf(out,
               "{\"id\": %" PRId64 ", \"jobid\": \"%s\", \"name\": ", job_number(scenario, job),
               job_id_in_environment(scenario, job).text);
    site_put_json_text(out, program->name);
    out_printf(out,
               ", \"userid\": %d, \"username\": \"%s\", \"bank\": \"%s\", \"queue\": \"regular\", "
               "\"ntasks\": %d, \"ncores\": %d, \"nnodes\": %d, \"nodelist\": \"%s\", "
               "\"t_submit\": %" PRId64 ".125, \"t_run\": %" PRId64 ".25, ",
               FIRST_UID + job->user - 1, scenario_user(job->user).text,
               scenario_account(job->user), program->ranks, program->nodes * CPUS_PER_NODE,
               program->nodes, scenario_nodes(job->first_node, program->nodes).text, job->submit_s,
               job->run.start_s);
    if (scenario_job_is_running(scenario, job))
        out_printf(out, "\"runtime\": %" PRId64 ".0, \"state\": \"RUN\", \"status\": \"RUN\"",
                   scenario->window.end_s - job->run.start_s);
    else
        put_outcome(out, job);
    out_char(out, '}');
}

int demo_write_flux_day(struct arena *arena, const struct site *site, int32_t day,
                        struct error *err)
{
    const struct scenario *scenario = site->scenario;
    const struct window window = day_window(day);
    struct out out = out_to_memory(arena);
    const char *separator = "";
    out_str(&out, "{\"jobs\": [");
    for (size_t i = scenario->jobs.count; i-- > 0;) {
        if (!window_overlaps(scenario->jobs.items[i].run, window))
            continue;
        out_str(&out, separator);
        put_job(&out, scenario, &scenario->jobs.items[i]);
        separator = ", ";
    }
    out_str(&out, "]}\n");
    return site_save(site, site_daily(arena, day, "flux-jobs.json"), &out, err);
}
