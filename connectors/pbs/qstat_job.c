#include "connectors/pbs/qstat_job.h"

#include "connectors/json_read.h"
#include "connectors/pbs/id.h"
#include "connectors/pbs/values.h"

#include <time.h>

#define SUBSTATE_DELETED 91
#define SUBSTATE_FAILED 93
#define CLOCK_SKEW_S (10 * MINUTE_S) /* between the server and the host that runs qstat */

/* clang-format off */
enum field {
    NAME = QSTAT_TIMES, OWNER, STATE, SUBSTATE, QUEUE, SERVER, ACCOUNT, PROJECT, EXEC_HOST,
    EXIT_STATUS, HISTORY, INDICES, NCPUS, FIELDS
};

static const char *const keys[FIELDS] = {
    "ctime", "mtime", "stime", "obittime", "Job_Name", "Job_Owner", "job_state", "substate",
    "queue", "server", "Account_Name", "project", "exec_host", "Exit_status", "history_timestamp",
    "array_indices_submitted", "ncpus",
};
/* clang-format on */

_Static_assert(FIELDS == QSTAT_FIELDS, "the header gives their number");

/* A string with escapes that JSON lacks is kept as it is written. */
static struct slice text_of(struct arena *arena, struct slice value)
{
    struct error ignored;
    if (!slice_starts(value, "\""))
        return slice_of(slice_is(value, "null") ? "" : slice_dup(arena, value));
    const char *text = json_as_text(
        memchr(value.data, '\\', value.size) ? json_parse(arena, value, &ignored) : NULL);
    value = slice_from(value, 1);
    slice_eat_end(&value, "\"");
    return slice_of(text ? text : slice_dup(arena, value));
}

bool qstat_attributes_add(struct arena *arena, struct qstat_attributes *attributes,
                          struct slice list, struct slice key, struct slice value)
{
    size_t field = 0;
    while (field < FIELDS && !slice_is(key, keys[field]))
        field++;
    if (field == FIELDS || !slice_is(list, field == NCPUS ? "Resource_List" : ""))
        return true;
    if (field == SUBSTATE || field == EXIT_STATUS || field == HISTORY || field == NCPUS)
        slice_eat_end(&value, ".0"); /* as some tools write a whole number */
    const bool is_new = !attributes->was_seen[field];
    attributes->was_seen[field] = true;
    if (is_new)
        attributes->values[field] = text_of(arena, value);
    else if (field != OWNER && field != NAME)
        attributes->values[field] = (struct slice){ 0 };
    return is_new;
}

/* Tue Mar  5 09:07:02 2024 */
static struct civil read_time(const char *text)
{
    struct tm tm = { 0 };
    const char *end = text ? strptime(text, "%a %b %d %H:%M:%S %Y", &tm) : NULL;
    const struct civil civil = { tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday,
                                 tm.tm_hour,        tm.tm_min,     tm.tm_sec };
    const bool is_time = end && !*end && civil_is_valid(civil) && civil.year > 1970;
    return is_time ? civil : (struct civil){ 0 };
}

static void read_outcome(struct arena *arena, const struct slice *values, struct job_record *record)
{
    const int64_t substate = pbs_count(values[SUBSTATE]);
    pbs_set_exit(arena, values[EXIT_STATUS], false, record);
    if (substate == SUBSTATE_DELETED)
        pbs_set_deleted(record);
    else if (!record->exit_code && substate == SUBSTATE_FAILED)
        pbs_set_state(record, "FAILED", JOB_PHASE_FAILED);
}

static bool read_state(struct arena *arena, const struct slice *values, struct job_record *record)
{
    const char letter = values[STATE].size == 1 ? *values[STATE].data : '?';
    if (strchr("QHWT", letter))
        pbs_set_state(record, "PENDING", JOB_PHASE_PENDING);
    else if (strchr("REB", letter))
        pbs_set_state(record, "RUNNING", JOB_PHASE_RUNNING);
    else if (strchr("SU", letter))
        pbs_set_state(record, "SUSPENDED", JOB_PHASE_PENDING);
    else if (strchr("FX", letter))
        read_outcome(arena, values, record);
    else if (letter == 'M')
        pbs_set_state(record, "MOVED", JOB_PHASE_FAILED);
    return record->state != NULL;
}

bool qstat_job_read(struct arena *arena, const struct qstat_attributes *attributes,
                    struct qstat_job *job)
{
    const struct slice *values = attributes->values;
    struct job_record *record = &job->record;
    struct slice user = values[OWNER];
    slice_cut(user, "@", &user, NULL);
    if (user.size == 0 || !read_state(arena, values, record))
        return false;
    record->user = slice_dup(arena, user);
    record->name = pbs_text(arena, values[NAME]);
    record->partition = pbs_text(arena, values[QUEUE]);
    record->account = pbs_text(arena, values[values[ACCOUNT].size > 0 ? ACCOUNT : PROJECT]);
    record->cpu_count = pbs_count(values[NCPUS]);
    if (!record->system && pbs_is_host(values[SERVER]))
        record->system = record->server = slice_dup(arena, values[SERVER]);
    if (attributes->was_seen[ACCOUNT] && values[ACCOUNT].size == 0)
        record->account = NULL;

    job->history_s = pbs_epoch_s(values[HISTORY]);
    for (size_t i = 0; i < QSTAT_TIMES; i++)
        job->times[i] = read_time(values[i].data);

    /* A job that waits for a rerun still shows some of its last run. */
    const bool is_array = pbs_id_lacks_tasks(record->id);
    const bool is_elsewhere = slice_has_only(values[STATE], "QHWTM");
    if (is_array)
        pbs_id_set_tasks(arena, values[INDICES], record);
    if (is_array || is_elsewhere)
        job->times[QSTAT_STIME] = (struct civil){ 0 };
    if (is_array || is_elsewhere ||
        !(attributes->was_seen[EXEC_HOST] || attributes->was_seen[QSTAT_STIME])) {
        pbs_set_no_nodes(record);
    } else {
        AUTO_ARENA struct arena scratch = { 0 };
        pbs_set_nodes(&scratch, values[EXEC_HOST], record);
        record->nodes = arena_strdup(arena, record->nodes);
    }
    return true;
}

/* Zones. An offset is from UTC, and MISSING stands for the site's zone. */

/* A job is last modified as it becomes history, which is soon after it ends. */
static bool shows_offset(const struct qstat_job *job, int64_t *offset_s)
{
    *offset_s = MISSING;
    for (int i = QSTAT_MTIME; i <= QSTAT_OBITTIME && *offset_s == MISSING; i++)
        if (i != QSTAT_STIME && job->times[i].year > 0)
            *offset_s = pbs_clock_offset_s(job->times[i], job->history_s);
    return *offset_s != MISSING;
}

/* The offset that most jobs show. One user's job then cannot move the times of all. */
static bool find_shown_offset(const struct qstat_jobs *jobs, int64_t *offset_s)
{
    int64_t lead = 0, shown_s;
    bool is_shown = false;
    vec_each(const struct qstat_job, job, jobs) {
        if (!shows_offset(job, &shown_s))
            continue;
        is_shown = true;
        shown_s = shown_s == zone_offset_s(job->history_s) ? MISSING : shown_s;
        *offset_s = lead == 0 ? shown_s : *offset_s;
        lead += shown_s == *offset_s ? 1 : -1;
    }
    return is_shown;
}

static int64_t time_of(struct civil civil, int64_t offset_s, int64_t not_before_s)
{
    if (civil.year == 0)
        return MISSING;
    return offset_s == MISSING ? civil_to_time(civil, not_before_s)
                               : civil_to_utc(civil) - offset_s;
}

/* Whether the jobs were modified before the reply was made. A single exception among several could
 * be a user's text. */
static bool is_in_past(const struct qstat_jobs *jobs, int64_t offset_s, int64_t made_s)
{
    size_t late = 0;
    vec_each(const struct qstat_job, job, jobs)
        late += time_of(job->times[QSTAT_MTIME], offset_s, MISSING) > made_s + CLOCK_SKEW_S;
    return late == 0 || (late == 1 && jobs->count > 1);
}

static void set_times(struct qstat_job *job, int64_t offset_s)
{
    struct job_record *record = &job->record;
    record->submit_s = time_of(job->times[QSTAT_CTIME], offset_s, MISSING);
    record->start_s = time_of(job->times[QSTAT_STIME], offset_s, record->submit_s);
    if (record->phase == JOB_PHASE_PENDING || record->phase == JOB_PHASE_RUNNING)
        return;
    const int64_t near_s = job->history_s != MISSING ? job->history_s - HOUR_S / 2 : MISSING;
    record->end_s = time_of(job->times[QSTAT_OBITTIME], offset_s, MAX(record->start_s, near_s));
    if (record->end_s == MISSING || record->end_s < record->start_s || record->start_s == MISSING)
        record->end_s = job->history_s != MISSING ? job->history_s : record->end_s;
    if (record->end_s < record->start_s)
        record->end_s = MISSING;
    if (record->start_s != MISSING && record->end_s != MISSING)
        record->elapsed_s = record->end_s - record->start_s;
}

bool qstat_jobs_set_times(struct qstat_jobs *jobs, int64_t made_s, bool is_utc)
{
    int64_t offset_s = is_utc ? 0 : MISSING;
    if (!is_utc && !find_shown_offset(jobs, &offset_s) && made_s != MISSING &&
        !is_in_past(jobs, MISSING, made_s)) {
        offset_s = 0;
        if (!is_in_past(jobs, offset_s, made_s))
            return false;
    }
    vec_each(struct qstat_job, job, jobs) {
        int64_t own_s; /* another zone's summer time is known only from each job */
        set_times(job,
                  !is_utc && offset_s != MISSING && shows_offset(job, &own_s) ? own_s : offset_s);
    }
    return true;
}
