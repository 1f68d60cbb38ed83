/* story.json, the key to the site: docs/demo.md describes it. */
#include "demo/sources.h"
#include "demo/traffic.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdio.h>

/* cJSON would give the largest sums an exponent. */
static void add_integer(cJSON *object, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    cJSON_AddRawToObject(object, key, text);
}

static void add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddStringToObject(object, key, text);
}

static void append_text(cJSON *array, const char *text)
{
    cJSON_AddItemToArray(array, cJSON_CreateString(text));
}

static cJSON *append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static void add_window(cJSON *object, struct window window)
{
    add_text(object, "day", day_text(day_of(window.start_s)).text);
    add_text(object, "start", time_text(window.start_s, TIME_ISO).text);
    add_text(object, "end", time_text(window.end_s, TIME_ISO).text);
    add_integer(object, "start_s", window.start_s);
    add_integer(object, "end_s", window.end_s);
}

static void add_day_sums(cJSON *days, const struct traffic *t)
{
    int64_t sums[2] = { 0 }, missing_rows = 0;
    for (size_t row = 0; row < t->rows; row++) {
        missing_rows += !traffic_has_row(t, row);
        for (int ost = 0; traffic_has_row(t, row) && ost < t->fs->targets; ost++) {
            sums[FLOW_READ] += traffic_count(t, row, FLOW_READ, ost);
            sums[FLOW_WRITE] += traffic_count(t, row, FLOW_WRITE, ost);
        }
    }
    cJSON *day = cJSON_AddObjectToObject(days, day_text(t->day).text);
    add_integer(day, "read_bytes", sums[FLOW_READ]);
    add_integer(day, "write_bytes", sums[FLOW_WRITE]);
    add_integer(day, "rows", (int64_t)t->rows);
    add_integer(day, "missing_rows", missing_rows);
}

static void add_filesystem(cJSON *parent, const struct story *story, const struct story_fs *fs,
                           bool has_series)
{
    AUTO_ARENA struct arena arena = { 0 };
    cJSON *object = cJSON_AddObjectToObject(parent, fs->name);
    add_text(object, "backend", fs->backend);
    add_text(object, "mount", fs->mount);
    add_integer(object, "targets", fs->targets);
    cJSON *healthy = cJSON_AddArrayToObject(object, "healthy_days");
    for (int32_t day = story->first_day; day <= story->last_whole_day; day++)
        if (!story_is_troubled(story, fs->id, day_window(day)))
            append_text(healthy, day_text(day).text);
    if (!has_series)
        return;

    cJSON *days = cJSON_AddObjectToObject(object, "days");
    struct traffic traffic = traffic_begin(&arena, story, fs->id,
                                           fs->id == FS_PROJECT ? MINUTE_S : story->options.step_s);
    while (traffic_next_day(&traffic))
        add_day_sums(days, &traffic);
}

static void add_filesystems(cJSON *root, const struct story *story,
                            const struct demo_choice *choice)
{
    bool has_lustre_series = choice->has[DEMO_HDF5];
    for (size_t i = DEMO_LMT; i < DEMO_SOURCE_COUNT; i++)
        has_lustre_series |= choice->has[i];
    cJSON *object = cJSON_AddObjectToObject(root, "filesystems");
    for (size_t fs = 0; fs < LUSTRE_FS_COUNT; fs++)
        add_filesystem(object, story, &story->filesystems[fs], has_lustre_series);
    add_filesystem(object, story, &story->filesystems[FS_PROJECT], choice->has[DEMO_MMPERFMON]);
}

static bool is_planted(const struct story_job *job)
{
    return strcmp(job->role, "ordinary") != 0 && strcmp(job->role, "routine") != 0 &&
           strcmp(job->role, "healthy") != 0;
}

/* Of several jobs in one role, the first stands for all. */
static void add_roles(cJSON *root, const struct story *story)
{
    cJSON *roles = cJSON_AddObjectToObject(root, "roles");
    cJSON *healthy = cJSON_AddArrayToObject(root, "healthy_jobs");
    vec_each(const struct story_job, job, &story->jobs) {
        if (is_planted(job) && !cJSON_HasObjectItem(roles, job->role))
            add_text(roles, job->role, story_job_id(&(struct story_job){ .id = job->id }).text);
        if (strcmp(job->role, "healthy") == 0 && !story_job_is_running(story, job))
            append_text(healthy, story_job_id(job).text);
    }
}

static void add_failover(cJSON *object, const struct story_fs *fs, int first_ost)
{
    const int server = first_ost / OSTS_PER_SERVER;
    add_text(object, "server", story_server(fs, server).text);
    add_text(object, "address", story_address(fs, server).text);
    add_text(object, "partner", story_server(fs, server ^ 1).text);
    add_text(object, "partner_address", story_address(fs, server ^ 1).text);
}

static void add_troubles(cJSON *root, const struct story *story)
{
    const struct story_fs *fs = &story->filesystems[FS_SCRATCH];
    cJSON *troubles = cJSON_AddObjectToObject(root, "troubles");
    if (story->options.is_healthy)
        return;
    for (size_t i = 0; i < TROUBLE_COUNT; i++) {
        const struct trouble *trouble = &story->troubles[i];
        cJSON *object = cJSON_AddObjectToObject(troubles, trouble->name);
        add_text(object, "filesystem", fs->name);
        add_window(object, trouble->window);
        if (trouble->target != NO_TARGET)
            add_text(object, "target",
                     story_ost(fs, trouble->target).text + strlen(fs->backend) + 1);
        if (i == TROUBLE_FAILOVER)
            add_failover(object, fs, trouble->target);
    }
    cJSON *ssd = cJSON_AddObjectToObject(troubles, "ssd");
    add_text(ssd, "day", day_text(story->last_whole_day).text);
    add_text(ssd, "failing", SSD_FAILING);
    add_text(ssd, "removed", SSD_REMOVED);
    add_text(ssd, "added", SSD_ADDED);
}

static void add_job_sums(cJSON *object, const struct story *story, const struct story_job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct flows flows = { 0 };
    int64_t sums[3] = { 0 };
    workload_flows(&arena, story, job, &flows);
    vec_each(const struct flow, flow, &flows)
        sums[flow->kind] += flow_amount_by(flow, story->window.end_s);
    add_integer(object, "read_bytes", sums[FLOW_READ]);
    add_integer(object, "write_bytes", sums[FLOW_WRITE]);
    add_integer(object, "metadata_ops", sums[FLOW_METADATA]);
}

static void add_job(cJSON *object, const struct story *story, const struct story_job *job)
{
    const char *outcome = story_job_has_failed(job) ? "FAILED" : "COMPLETED";
    add_text(object, "jobid", story_job_id(job).text);
    add_integer(object, "raw_id", job->id);
    add_text(object, "role", job->role);
    add_text(object, "name", job->program->name);
    add_text(object, "user", story_user(job->user).text);
    add_integer(object, "uid", FIRST_UID + job->user - 1);
    add_text(object, "state", story_job_is_running(story, job) ? "RUNNING" : outcome);
    add_window(object, window_common(job->run, story->window));
    add_integer(object, "node_count", job->program->nodes);
    add_text(object, "filesystem", story->filesystems[job->program->fs].name);
    add_integer(object, "logs", workload_log_count(story, job));
    add_job_sums(object, story, job);
}

static void add_jobs(cJSON *root, const struct story *story)
{
    cJSON *jobs = cJSON_AddArrayToObject(root, "jobs");
    vec_each(const struct story_job, job, &story->jobs)
        if (!story->options.has_tiny_logs || strcmp(job->role, "ordinary") != 0)
            add_job(append_object(jobs), story, job);
}

int demo_write_story(struct arena *arena, const struct site *site, const struct demo_choice *choice,
                     struct error *err)
{
    const struct story *story = site->story;
    cJSON *root = cJSON_CreateObject();
    add_integer(root, "seed", story->options.seed);
    add_text(root, "timezone", story->options.timezone);
    add_integer(root, "step_s", story->options.step_s);
    add_window(root, story->window);
    cJSON_DeleteItemFromObject(root, "day");
    add_text(root, "first_day", day_text(story->first_day).text);
    add_text(root, "last_whole_day", day_text(story->last_whole_day).text);
    add_troubles(root, story);
    add_roles(root, story);
    add_filesystems(root, story, choice);
    add_jobs(root, story);

    AUTO_FREE char *text = cJSON_Print(root);
    cJSON_Delete(root);
    if (!text)
        return fail(err, EFBIG, "out of memory");
    struct out out = out_to_memory(arena);
    out_str(&out, text);
    out_char(&out, '\n');
    return site_save(site, "story.json", &out, err);
}
