/* The accounting log of PBS Professional: a file for each day, and a line for each event. */
#include "demo/job_ids.h"
#include "demo/sources.h"

#include <ctype.h>
#include <inttypes.h>

struct event {
    int64_t at_s;
    char type; /* Q, S or E */
    const struct scenario_job *job;
    bool is_of_parent; /* of the job's array, and not of the job itself */
};

struct events VEC_OF(struct event);

static int by_time(const void *left, const void *right)
{
    static const char order[] = "QSE";
    const struct event *a = left, *b = right;
    if (a->at_s != b->at_s)
        return COMPARE(a->at_s, b->at_s);
    if (a->type != b->type)
        return COMPARE(strchr(order, a->type), strchr(order, b->type));
    return a->job != b->job ? COMPARE(a->job->id, b->job->id)
                            : COMPARE(a->is_of_parent, b->is_of_parent);
}

/* An array is queued as a whole, begins with its first subjob and ends with its last. */
static void add_events(struct arena *arena, const struct scenario_job *job, struct window day,
                       struct events *events)
{
    const bool is_first = job->task == 0, is_last = job->task == job->program->tasks - 1;
    const struct event all[] = {
        { is_first ? job->submit_s : MISSING, 'Q', job, job->array_id != 0 },
        { job->run.start_s, 'S', job },
        { job->run.end_s, 'E', job },
        { job->array_id && is_first ? job->run.start_s : MISSING, 'S', job, true },
        { is_last ? job->run.end_s : MISSING, 'E', job, true },
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (window_holds(day, all[i].at_s))
            *vec_push(arena, events) = all[i];
}

/* qsub allows few characters in a name. */
static void put_name(struct out *out, const char *name)
{
    for (; *name; name++)
        out_printf(out, "%c", isalnum((unsigned char)*name) || strchr("-_+.", *name) ? *name : '_');
}

static void put_nodes(struct out *out, const struct scenario_job *job)
{
    for (int i = 0; i < job->program->nodes; i++)
        out_printf(out, "%snid%05d/0*%d", i ? "+" : " exec_host=", job->first_node + i,
                   CPUS_PER_NODE);
    for (int i = 0; i < job->program->nodes; i++)
        out_printf(out, "%s(nid%05d:ncpus=%d)", i ? "+" : " exec_vnode=", job->first_node + i,
                   CPUS_PER_NODE);
}

/* 03/05/2024 08:00:00;S;4100123.SERVER;user=user01 group=physics account="physics" ... */
static void put_event(struct out *out, const struct scenario *scenario, const struct event *event)
{
    const struct scenario_job *job = event->job;
    const struct civil at = civil_of(event->at_s);
    const char *account = scenario_account(job->user);
    const int nodes = job->program->nodes;

    out_printf(out, "%02d/%02d/%d %02d:%02d:%02d;%c;", at.month, at.day, at.year, at.hour,
               at.minute, at.second, event->type);
    if (event->is_of_parent)
        out_printf(out, "%" PRId64 "[]." PBS_SERVER, job->array_id);
    else
        out_str(out, job_id_in_environment(scenario, job).text);
    out_printf(out, ";user=%s group=%s account=\"%s\" project=_pbs_project_default jobname=",
               scenario_user(job->user).text, account, account);
    put_name(out, job->program->name);
    out_printf(out, " queue=regular ctime=%" PRId64 " qtime=%" PRId64 " etime=%" PRId64,
               job->submit_s, job->submit_s, job->submit_s);
    if (event->type != 'Q')
        out_printf(out, " start=%" PRId64, job->run.start_s);
    if (event->is_of_parent)
        out_printf(out, " array_indices=0-%d", job->program->tasks - 1);
    else if (event->type != 'Q')
        put_nodes(out, job);
    out_printf(out, " Resource_List.ncpus=%d Resource_List.nodect=%d", nodes * CPUS_PER_NODE,
               nodes);
    out_printf(out, " Resource_List.select=%d:ncpus=%d", nodes, CPUS_PER_NODE);
    if (event->type == 'E')
        out_printf(out, " session=0 end=%" PRId64 " Exit_status=%d run_count=1", job->run.end_s,
                   scenario_job_has_failed(job));
    out_char(out, '\n');
}

int demo_write_pbs_day(struct arena *arena, const struct site *site, int32_t day, struct error *err)
{
    const struct scenario *scenario = site->scenario;
    struct window window = scenario_day_window(scenario, day);
    window.end_s += day == scenario->last_day; /* a job that ends with the scenario has ended */
    struct events events = { 0 };
    vec_each(const struct scenario_job, job, &scenario->jobs)
        add_events(arena, job, window, &events);
    vec_sort(&events, by_time);

    struct out out = out_to_memory(arena);
    vec_each(const struct event, event, &events)
        put_event(&out, scenario, event);
    const struct civil date = day_to_civil(day);
    return site_save(site,
                     arena_printf(arena, "pbs/server_priv/accounting/%d%02d%02d", date.year,
                                  date.month, date.day),
                     &out, err);
}
