#include "resolvers/events/day.h"

#include "resolvers/analysis/health/checks.h"
#include "resolvers/events/events.h"
#include "resolvers/health/health.h"
#include "resolvers/request/subrequest.h"

#define WEEK_DAYS 7
#define ENOUGH_DAYS 3        /* of history, to tell a routine from an accident */
#define LEAST_DAY_MINUTES 60 /* for a day to count as history */

/* A gap that begins with a day's last sample, or ends with its first, is the other day's. */
#define LAST_INTERVAL_S (15 * MINUTE_S)

static const struct {
    const char *name, *code, *unit;
} loads[LOAD_KINDS] = {
    [LOAD_TRAFFIC] = { "traffic", EVENT_TRAFFIC_SURGE, "bytes_per_s" },
    [LOAD_METADATA] = { "metadata", EVENT_METADATA_STORM, "ops_per_s" },
};

bool event_input_has_code(size_t input, const char *code)
{
    if (input >= HEALTH_INPUTS)
        return strcmp(loads[input - HEALTH_INPUTS].code, code) == 0;
    if (input == HEALTH_SERIES && strcmp(code, health_checks[CHECK_SLOW].code) == 0)
        return true; /* latency comes from there, or from job_stats */
    for (size_t id = 0; id < HEALTH_CHECKS; id++)
        if ((size_t)health_checks[id].input == input && strcmp(health_checks[id].code, code) == 0)
            return true;
    return false;
}

struct day_task {
    struct arena *arena;
    const char *fs;
    size_t input;
    int32_t day;
};

struct history_reader {
    struct request *req;
    const char *fs;
    enum load_kind kind;
    struct load_history history;
    bool has_failed, is_down;
};

/* NULL if there is too little of it. */
static const struct day_load *read_other_day(struct history_reader *reader, int32_t day)
{
    struct request *req = reader->req;
    struct error err;
    if (reader->is_down)
        return NULL;
    if (day_start_s(day) > req->now_s) {
        request_is_live(req);
        return NULL;
    }
    const struct day_load *load = load_of_day(req, req->arena, reader->fs, reader->kind, day, &err);
    if (!load) {
        request_do_without(req, &err);
        reader->has_failed = true;
        reader->is_down = error_is_outage(&err);
    }
    return load && day_load_known_minutes(load) >= LEAST_DAY_MINUTES ? load : NULL;
}

static const struct day_load *add_to_history(struct history_reader *reader, int32_t day)
{
    const struct day_load *load = read_other_day(reader, day);
    if (load)
        reader->history.days[reader->history.count++] = load;
    return load;
}

/* The first days of a site's records have no past, and are compared with the days after them. */
static enum episode_doubt read_history(struct history_reader *reader, int32_t day)
{
    struct load_history *history = &reader->history;
    for (int32_t back = 1; back <= SURGE_HISTORY_DAYS; back++) {
        const struct day_load *load = add_to_history(reader, day - back);
        if (back == WEEK_DAYS)
            history->weeks_before[0] = load;
    }
    if (history->weeks_before[0])
        history->weeks_before[1] = read_other_day(reader, day - (2 * WEEK_DAYS));
    for (int32_t on = 1; on <= ENOUGH_DAYS && history->count < ENOUGH_DAYS; on++)
        add_to_history(reader, day + on);

    if (history->count < ENOUGH_DAYS)
        return history->count ? DOUBT_SHORT_HISTORY : DOUBT_NO_HISTORY;
    return reader->has_failed ? DOUBT_UNREADABLE_HISTORY : DOUBT_NONE;
}

/* Says that a kind of load could not be judged on this day. */
static void add_unjudged(const struct request *req, const struct day_task *task, const char *code,
                         enum episode_doubt doubt, struct episodes *episodes)
{
    const struct window day = day_window(task->day);
    const char *subject = loads[task->input - HEALTH_INPUTS].name;
    const struct health_episode finding = {
        .code = code,
        .status = HEALTH_UNKNOWN,
        .during = { day.start_s, MIN(day.end_s, req->now_s) },
        .subjects = { &subject, 1 },
        .peak = NAN,
        .peak_s = MISSING,
    };
    episodes_add_finding(task->arena, episodes, day, &finding);
    episodes->items[episodes->count - 1].doubt = doubt;
}

static void find_surges(struct request *req, const struct day_task *task, struct episodes *episodes)
{
    const enum load_kind kind = (enum load_kind)(task->input - HEALTH_INPUTS);
    struct error err;
    const struct day_load *today = load_of_day(req, req->arena, task->fs, kind, task->day, &err);
    if (!today) {
        request_do_without(req, &err);
        add_unjudged(req, task, "source_failed", DOUBT_NONE, episodes);
        return;
    }
    if (!day_load_is_notable(today))
        return;

    struct history_reader reader = { req, task->fs, kind };
    const enum episode_doubt doubt = read_history(&reader, task->day);
    struct raised_runs runs = { 0 };
    if (!surges_find(req->arena, today, &reader.history, &runs))
        add_unjudged(req, task, "no_data", DOUBT_NO_BASELINE, episodes);
    vec_each(const struct raised_run, run, &runs) {
        struct episode *episode = vec_push(task->arena, episodes);
        *episode = episode_of_run(loads[kind].code, loads[kind].unit, today->day, run);
        episode->doubt = doubt;
    }
}

static void find_findings(struct request *req, const struct day_task *task,
                          struct episodes *episodes)
{
    const struct window day = day_window(task->day);
    const struct health_episodes findings =
        health_episodes_of(req, task->fs, (enum health_input)task->input, day);
    bool has_gap = false;
    vec_each(const struct health_episode, finding, &findings) {
        const struct window part = window_common(finding->during, day);
        if (strcmp(finding->code, "data_gap") == 0 && part.end_s - part.start_s > LAST_INTERVAL_S) {
            episodes_add_finding(task->arena, episodes, day, finding);
            has_gap = true;
        }
    }

    /* A gap says when the samples were missing, which the check of the whole day does not. */
    vec_each(const struct health_episode, finding, &findings)
        if (strcmp(finding->code, "data_gap") != 0 &&
            !(has_gap && strcmp(finding->code, "missing_samples") == 0))
            episodes_add_finding(task->arena, episodes, day, finding);
}

static int make_day(struct request *outer, const void *context, struct slice *bytes,
                    UNUSED struct error *err)
{
    const struct day_task *task = context;
    AUTO_SUBREQUEST struct subrequest sub = { .outer = outer };
    struct request *req = subrequest_begin(&sub);
    struct episodes episodes = { 0 };
    if (task->input < HEALTH_INPUTS)
        find_findings(req, task, &episodes);
    else
        find_surges(req, task, &episodes);
    *bytes =
        (struct slice){ (const char *)episodes.items, episodes.count * sizeof *episodes.items };
    return 0;
}

int episodes_of_day(struct request *req, struct arena *arena, const char *fs, size_t input,
                    int32_t day, struct episodes *episodes, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct day_task task = { &scratch, fs, input, day };
    const char *key = arena_printf(&scratch, "episodes %zu %d %s", input, (int)day, fs);
    struct slice bytes;
    if (request_memo_in(req, &scratch, key, make_day, &task, &bytes, err) < 0)
        return -1;
    const struct episode *found = (const void *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof *found; i++)
        *vec_push(arena, episodes) = found[i];
    return 0;
}
