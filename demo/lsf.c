/* LSF's lsb.acct, which has a line for each job that has ended. It was last rotated when the last
 * whole day began. */
#include "demo/job_ids.h"
#include "demo/sources.h"

#include <inttypes.h>

enum {
    STATUS_EXIT = 32,
    STATUS_DONE = 64,
};

static int by_end(const void *left, const void *right)
{
    const struct scenario_job *a = left, *b = right;
    return a->run.end_s != b->run.end_s ? COMPARE(a->run.end_s, b->run.end_s)
                                        : COMPARE(a->id, b->id);
}

static void put_string(struct out *out, const char *text)
{
    out_str(out, " \"");
    for (; *text; text++)
        out_printf(out, *text == '"' ? "\"%c" : "%c", *text);
    out_char(out, '"');
}

/* "JOB_FINISH" "10.1" END 4100123 61001 33554450 128 SUBMIT 0 0 START "user01" "regular" ... */
static void put_job(struct out *out, const struct scenario *scenario,
                    const struct scenario_job *job)
{
    const struct program *program = job->program;
    const int64_t number = job_number(scenario, job);
    const int slots = program->nodes * CPUS_PER_NODE, index = job->array_id ? job->task + 1 : 0;
    const bool has_failed = scenario_job_has_failed(job);

    out_printf(out,
               "\"JOB_FINISH\" \"10.1\" %" PRId64 " %" PRId64 " %d 33554450 %d %" PRId64
               " 0 0 %" PRId64 " \"%s\" \"regular\" \"\" \"\" \"\" \"login01\" \"run\" \"\" "
               "\"%%J.out\" \"\" \"%" PRId64 ".%" PRId64 "\" 0 %d",
               job->run.end_s, number, FIRST_UID + job->user - 1, slots, job->submit_s,
               job->run.start_s, scenario_user(job->user).text, job->submit_s, number,
               program->nodes);
    for (int i = 0; i < program->nodes; i++)
        out_printf(out, " \"%d*nid%05d\"", CPUS_PER_NODE, job->first_node + i);
    out_printf(out, " %d 60.0", has_failed ? STATUS_EXIT : STATUS_DONE);
    put_string(out,
               index ? arena_printf(out->arena, "%s[%d]", program->name, index) : program->name);
    put_string(out, program->command);
    out_printf(
        out,
        " 1.000000 0.100000 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 \"\" \"%s\" %d %d \"\" \"\" %d "
        "2048 0 \"\" \"\" \"\" \"\" 0 \"\" 0 \"\" -1 \"\" \"\"\n",
        scenario_account(job->user), has_failed << 8, slots, index);
}

int demo_write_lsf(struct arena *arena, const struct site *site, struct error *err)
{
    const struct scenario *scenario = site->scenario;
    VEC(struct scenario_job) ended = { 0 };
    vec_each(const struct scenario_job, job, &scenario->jobs)
        if (!scenario_job_is_running(scenario, job))
            *vec_push(arena, &ended) = *job;
    vec_sort(&ended, by_end);

    const int64_t rotated_s = day_start_s(scenario->last_whole_day);
    struct out older = out_to_memory(arena), newer = out_to_memory(arena);
    vec_each(const struct scenario_job, job, &ended)
        put_job(job->run.end_s < rotated_s ? &older : &newer, scenario, job);
    if (rotated_s > scenario->window.start_s &&
        site_save(site, "lsf/logdir/lsb.acct.1", &older, err) < 0)
        return -1;
    return site_save(site, "lsf/logdir/lsb.acct", &newer, err);
}
