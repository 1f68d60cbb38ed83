/* What a Cray under Slurm knows: sacct's dumps, the jobs database and the table of nodes. */
#include "demo/job_ids.h"
#include "demo/sources.h"
#include "demo/sqlite_file.h"
#include "demo/workload.h"

#include <inttypes.h>

/* The job itself, or one of its steps. */
struct sacct_row {
    const char *suffix, *name;
    struct window run;
    int nodes;
};

/* 2024-03-05T08:00:00 */
static void put_time(struct out *out, int64_t at_s)
{
    out_printf(out, "%.19s|", time_text(at_s, TIME_ISO).text);
}

static const char *final_state(const struct scenario_job *job)
{
    return scenario_job_has_failed(job) ? "FAILED|1:0" : "COMPLETED|0:0";
}

/* 4100123|4100123|user01|61001|physics|regular|COMPLETED|0:0|SUBMIT|START|END|1520|2|128|
 * nid[00010-00011]|plasma */
static void put_row(struct out *out, const struct scenario *scenario,
                    const struct scenario_job *job, struct sacct_row row)
{
    const bool is_step = row.suffix[0], is_running = row.run.end_s > scenario->window.end_s;
    const char *account = scenario_account(job->user);
    out_printf(out, "%s%s|%" PRId64 "%s|", job_id_in_paths(scenario, job).text, row.suffix, job->id,
               row.suffix);
    if (is_step)
        out_printf(out, "||%s||", account);
    else
        out_printf(out, "%s|%d|%s|regular|", scenario_user(job->user).text,
                   FIRST_UID + job->user - 1, account);
    out_printf(out, "%s|", is_running ? "RUNNING|0:0" : final_state(job));
    put_time(out, is_step ? row.run.start_s : job->submit_s);
    put_time(out, row.run.start_s);
    if (is_running)
        out_str(out, "Unknown|");
    else
        put_time(out, row.run.end_s);
    out_printf(out, "%" PRId64 "|%d|%d|",
               MIN(row.run.end_s, scenario->window.end_s) - row.run.start_s, row.nodes,
               row.nodes * CPUS_PER_NODE);
    out_printf(out, "%s|%s\n", scenario_nodes(job->first_node, row.nodes).text, row.name);
}

static const char *step_name(struct arena *arena, const struct program *program)
{
    struct slice command = slice_of(program->command);
    struct slice name = slice_word(&command);
    slice_cut_last(name, "/", NULL, &name);
    return slice_dup(arena, name);
}

static void put_job(struct out *out, const struct scenario *scenario,
                    const struct scenario_job *job)
{
    const struct program *program = job->program;
    put_row(out, scenario, job, (struct sacct_row){ "", program->name, job->run, program->nodes });
    put_row(out, scenario, job, (struct sacct_row){ ".batch", "batch", job->run, 1 });
    for (int i = 0; i < workload_launch_count(job); i++) {
        const struct sacct_row step = { arena_printf(out->arena, ".%d", i),
                                        step_name(out->arena, program), workload_launch(job, i),
                                        program->nodes };
        if (step.run.start_s < scenario->window.end_s)
            put_row(out, scenario, job, step);
    }
}

int demo_write_sacct_day(struct arena *arena, const struct site *site, int32_t day,
                         struct error *err)
{
    const struct window window = day_window(day);
    struct out out = out_to_memory(arena);
    out_str(&out, "JobID|JobIDRaw|User|UID|Account|Partition|State|ExitCode|Submit|Start|End|"
                  "ElapsedRaw|NNodes|NCPUS|NodeList|JobName\n");
    vec_each(const struct scenario_job, job, &site->scenario->jobs)
        if (window_overlaps(job->run, window))
            put_job(&out, site->scenario, job);
    return site_save(site, site_daily(arena, day, "sacct.txt"), &out, err);
}

int demo_write_jobsdb(struct arena *arena, const struct site *site, struct error *err)
{
    sqlite3 *db = sqlite_file_create(arena, site, "db/jobs.sqlite3", err);
    if (!db)
        return -1;
    struct out sql = out_to_memory(arena);
    out_str(&sql, "CREATE TABLE summary (stepid TEXT PRIMARY KEY, hostname TEXT, start INTEGER,"
                  " completion INTEGER, numnodes INTEGER);");
    vec_each(const struct scenario_job, job, &site->scenario->jobs) {
        if (scenario_job_is_running(site->scenario, job))
            continue;
        out_printf(&sql,
                   "INSERT INTO summary VALUES ('%" PRId64 "." CLUSTER_NAME "', '" CLUSTER_NAME
                   "', %" PRId64 ", %" PRId64 ", %d);",
                   job->id, job->run.start_s, job->run.end_s, job->program->nodes);
        if (sqlite_file_run(db, &sql, err) < 0)
            return -1;
    }
    out_str(&sql, "COMMIT");
    return sqlite_file_run(db, &sql, err);
}

/* A Cray XC has four nodes to a blade, sixteen blades to a chassis, three chassis to a cabinet and
 * two cabinets to a group. */
int demo_write_xtdb2proc(struct arena *arena, const struct site *site, struct error *err)
{
    struct out out = out_to_memory(arena);
    out_str(&out, "#\n# The processor table of " CLUSTER_NAME "\n#\n");
    for (int node = 0; node < site->scenario->node_count; node++) {
        const int blade = node / 4, chassis = blade / 16, cabinet = chassis / 3;
        out_printf(&out,
                   "cpu=%d,slot=%d,cage=%d,cabinet=null,cab_position=%d,cab_row=%d,x_coord=%d,"
                   "y_coord=%d,z_coord=%d,process_slots=4,process_slots_free=4,"
                   "processor_status='up',processor_type='compute',alloc_mode='batch',"
                   "processor_id=%d,od_allocator_id=0,next_red_black_switch=null,"
                   "processor_spec=null\n",
                   node % 4, blade % 16, chassis % 3, cabinet % 8, cabinet / 8, cabinet / 2,
                   chassis % 6, blade % 16, node);
    }
    return site_save(site, "db/xtdb2proc.txt", &out, err);
}
