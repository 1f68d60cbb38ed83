/* story.json, the key to the site: docs/demo.md describes it. */
#include "demo/job_ids.h"
#include "demo/sources.h"
#include "demo/traffic.h"

#include <inttypes.h>

/* Writes each member of an object on its own line, indented by tabs, and an array on one line. */
struct printer {
    struct out out;
    int depth;
    bool has_members; /* whether the innermost open object or array does */
};

static void start_line(struct printer *p)
{
    out_char(&p->out, '\n');
    for (int i = 0; i < p->depth; i++)
        out_char(&p->out, '\t');
}

/* `key` is NULL for a member of an array. */
static void start_member(struct printer *p, const char *key)
{
    if (p->has_members)
        out_str(&p->out, key ? "," : ", ");
    if (key) {
        start_line(p);
        out_printf(&p->out, "\"%s\":\t", key);
    }
    p->has_members = true;
}

static void begin(struct printer *p, const char *key, char bracket)
{
    start_member(p, key);
    out_char(&p->out, bracket);
    p->depth++;
    p->has_members = false;
}

static void end(struct printer *p, char bracket)
{
    p->depth--;
    if (bracket == '}')
        start_line(p);
    out_char(&p->out, bracket);
    p->has_members = true;
}

static void add_integer(struct printer *p, const char *key, int64_t value)
{
    start_member(p, key);
    out_printf(&p->out, "%" PRId64, value);
}

static void add_text(struct printer *p, const char *key, const char *text)
{
    start_member(p, key);
    site_put_json_text(&p->out, text);
}

static void add_times(struct printer *p, struct window window)
{
    add_text(p, "start", time_text(window.start_s, TIME_ISO).text);
    add_text(p, "end", time_text(window.end_s, TIME_ISO).text);
    add_integer(p, "start_s", window.start_s);
    add_integer(p, "end_s", window.end_s);
}

static void add_window(struct printer *p, struct window window)
{
    add_text(p, "day", day_text(day_of(window.start_s)).text);
    add_times(p, window);
}

static void add_day_sums(struct printer *p, const struct traffic *t)
{
    int64_t sums[2] = { 0 }, missing_rows = 0;
    for (size_t row = 0; row < t->rows; row++) {
        missing_rows += !traffic_has_row(t, row);
        for (int ost = 0; traffic_has_row(t, row) && ost < t->fs->targets; ost++) {
            sums[FLOW_READ] += traffic_count(t, row, FLOW_READ, ost);
            sums[FLOW_WRITE] += traffic_count(t, row, FLOW_WRITE, ost);
        }
    }
    begin(p, day_text(t->day).text, '{');
    add_integer(p, "read_bytes", sums[FLOW_READ]);
    add_integer(p, "write_bytes", sums[FLOW_WRITE]);
    add_integer(p, "rows", (int64_t)t->rows);
    add_integer(p, "missing_rows", missing_rows);
    end(p, '}');
}

static void add_filesystem(struct printer *p, const struct scenario *scenario,
                           const struct scenario_fs *fs, bool has_series)
{
    AUTO_ARENA struct arena arena = { 0 };
    begin(p, fs->name, '{');
    add_text(p, "backend", fs->backend);
    add_text(p, "mount", fs->mount);
    add_integer(p, "targets", fs->targets);
    begin(p, "healthy_days", '[');
    for (int32_t day = scenario->first_day; day <= scenario->last_whole_day; day++)
        if (!scenario_is_troubled(scenario, fs->id, day_window(day)))
            add_text(p, NULL, day_text(day).text);
    end(p, ']');
    if (has_series) {
        begin(p, "days", '{');
        struct traffic traffic = traffic_begin(
            &arena, scenario, fs->id, fs->id == FS_PROJECT ? MINUTE_S : scenario->options.step_s);
        while (traffic_next_day(&traffic))
            add_day_sums(p, &traffic);
        end(p, '}');
    }
    end(p, '}');
}

static void add_filesystems(struct printer *p, const struct scenario *scenario,
                            const struct demo_choice *choice)
{
    bool has_lustre_series = choice->has[DEMO_HDF5];
    for (size_t i = DEMO_LMT; i < DEMO_SOURCE_COUNT; i++)
        has_lustre_series |= choice->has[i];
    begin(p, "filesystems", '{');
    for (size_t fs = 0; fs < LUSTRE_FS_COUNT; fs++)
        add_filesystem(p, scenario, &scenario->filesystems[fs], has_lustre_series);
    add_filesystem(p, scenario, &scenario->filesystems[FS_PROJECT], choice->has[DEMO_MMPERFMON]);
    end(p, '}');
}

static bool is_planted(const struct scenario_job *job)
{
    return strcmp(job->role, "ordinary") != 0 && strcmp(job->role, "routine") != 0 &&
           strcmp(job->role, "healthy") != 0;
}

/* Of several jobs in one role, the first stands for all. */
static void add_roles(struct printer *p, const struct scenario *scenario)
{
    struct names roles = { 0 };
    begin(p, "roles", '{');
    vec_each(const struct scenario_job, job, &scenario->jobs) {
        if (is_planted(job) && !names_contain(&roles, job->role)) {
            names_add(p->out.arena, &roles, job->role);
            add_text(p, job->role, label_printf("%" PRId64, job_number(scenario, job)).text);
        }
    }
    end(p, '}');
    begin(p, "healthy_jobs", '[');
    vec_each(const struct scenario_job, job, &scenario->jobs)
        if (strcmp(job->role, "healthy") == 0 && !scenario_job_is_running(scenario, job))
            add_text(p, NULL, job_id_in_paths(scenario, job).text);
    end(p, ']');
}

static void add_failover(struct printer *p, const struct scenario_fs *fs, int first_ost)
{
    const int server = first_ost / OSTS_PER_SERVER;
    add_text(p, "server", scenario_server(fs, server).text);
    add_text(p, "address", scenario_address(fs, server).text);
    add_text(p, "partner", scenario_server(fs, server ^ 1).text);
    add_text(p, "partner_address", scenario_address(fs, server ^ 1).text);
}

static void add_troubles(struct printer *p, const struct scenario *scenario)
{
    for (size_t i = 0; i < TROUBLE_COUNT; i++) {
        const struct trouble *trouble = &scenario->troubles[i];
        const struct scenario_fs *fs = &scenario->filesystems[trouble->fs];
        begin(p, trouble->name, '{');
        add_text(p, "filesystem", fs->name);
        add_window(p, trouble->window);
        if (trouble->target != NO_TARGET)
            add_text(p, "target", scenario_ost(fs, trouble->target).text + strlen(fs->backend) + 1);
        if (i == TROUBLE_FAILOVER)
            add_failover(p, fs, trouble->target);
        if (i == TROUBLE_FULL_POOL)
            add_text(p, "pool", FULL_POOL);
        end(p, '}');
    }
    begin(p, "ssd", '{');
    add_text(p, "day", day_text(scenario->last_whole_day).text);
    add_text(p, "failing", SSD_FAILING);
    add_text(p, "removed", SSD_REMOVED);
    add_text(p, "added", SSD_ADDED);
    end(p, '}');
}

static void add_job_sums(struct printer *p, const struct scenario *scenario,
                         const struct scenario_job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct flows flows = { 0 };
    int64_t sums[3] = { 0 };
    workload_flows(&arena, scenario, job, &flows);
    vec_each(const struct flow, flow, &flows)
        sums[flow->kind] += flow_amount_by(flow, scenario->window.end_s);
    add_integer(p, "read_bytes", sums[FLOW_READ]);
    add_integer(p, "write_bytes", sums[FLOW_WRITE]);
    add_integer(p, "metadata_ops", sums[FLOW_METADATA]);
}

static void add_job(struct printer *p, const struct scenario *scenario,
                    const struct scenario_job *job)
{
    const char *outcome = scenario_job_has_failed(job) ? "FAILED" : "COMPLETED";
    begin(p, NULL, '{');
    add_text(p, "jobid", job_id_in_paths(scenario, job).text);
    add_integer(p, "raw_id", job->id);
    add_text(p, "role", job->role);
    add_text(p, "name", job->program->name);
    add_text(p, "user", scenario_user(job->user).text);
    add_integer(p, "uid", FIRST_UID + job->user - 1);
    add_text(p, "state", scenario_job_is_running(scenario, job) ? "RUNNING" : outcome);
    add_window(p, window_common(job->run, scenario->window));
    add_integer(p, "node_count", job->program->nodes);
    add_text(p, "filesystem", scenario->filesystems[job->program->fs].name);
    add_integer(p, "logs", workload_log_count(scenario, job));
    add_job_sums(p, scenario, job);
    end(p, '}');
}

static void add_jobs(struct printer *p, const struct scenario *scenario)
{
    begin(p, "jobs", '[');
    vec_each(const struct scenario_job, job, &scenario->jobs)
        if (!scenario->options.has_tiny_logs || strcmp(job->role, "ordinary") != 0)
            add_job(p, scenario, job);
    end(p, ']');
}

int demo_write_story(struct arena *arena, const struct site *site, const struct demo_choice *choice,
                     struct error *err)
{
    const struct scenario *scenario = site->scenario;
    struct printer *p = &(struct printer){ out_to_memory(arena) };
    begin(p, NULL, '{');
    add_integer(p, "seed", scenario->options.seed);
    add_text(p, "timezone", scenario->options.timezone);
    add_integer(p, "step_s", scenario->options.step_s);
    add_times(p, scenario->window);
    add_text(p, "first_day", day_text(scenario->first_day).text);
    add_text(p, "last_whole_day", day_text(scenario->last_whole_day).text);
    begin(p, "troubles", '{');
    if (!scenario->options.is_healthy)
        add_troubles(p, scenario);
    end(p, '}');
    add_roles(p, scenario);
    add_filesystems(p, scenario, choice);
    add_jobs(p, scenario);
    end(p, '}');
    out_char(&p->out, '\n');
    return site_save(site, "story.json", &p->out, err);
}
