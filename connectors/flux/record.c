/* One job's JSON, as a record:
 *   {"id": 23689428992, "jobid": "ƒd6MWuu", "username": "ann", "userid": 5001, "state": "INACTIVE",
 *    "result": "COMPLETED", "t_run": 1798214404.43, "t_cleanup": 1798214405.52, ...} */
#include "connectors/flux/jobs.h"

#include "common/hostlist.h"
#include "common/map.h"
#include "connectors/flux/id.h"
#include "connectors/wait_status.h"

#include <inttypes.h>
#include <stdio.h>

#define LAST_EXACT_ID (INT64_C(1) << 53) /* a double holds every integer up to this one */
#define UNKNOWN_USERID INT64_C(0xffffffff)
#define MAX_COMPARED_HOSTS 65536

/* `flux jobs` prints the name of a state or result, and `flux job list-inactive` its number. */
struct state {
    const char *name;
    int64_t number;
    const char *shown; /* the word that Slurm has for it */
    enum job_phase phase;
};

static const struct state states[] = {
    { "NEW", 1, "PENDING", JOB_PHASE_PENDING },
    { "DEPEND", 2, "PENDING", JOB_PHASE_PENDING },
    { "PRIORITY", 4, "PENDING", JOB_PHASE_PENDING },
    { "SCHED", 8, "PENDING", JOB_PHASE_PENDING },
    { "RUN", 16, "RUNNING", JOB_PHASE_RUNNING },
    { "CLEANUP", 32, "RUNNING", JOB_PHASE_RUNNING },
    { "INACTIVE", 64, NULL, JOB_PHASE_UNKNOWN }, /* its result says more */
    { 0 },
};

static const struct state results[] = {
    { "COMPLETED", 1, "COMPLETED", JOB_PHASE_COMPLETED },
    { "FAILED", 2, "FAILED", JOB_PHASE_FAILED },
    { "CANCELED", 4, "CANCELLED", JOB_PHASE_FAILED },
    { "TIMEOUT", 8, "TIMEOUT", JOB_PHASE_FAILED },
    { 0 },
};

/* Flux writes "" for a value that is not set, where it does not leave the key out. */
static const struct json_value *value_of(const struct json_value *job, const char *key)
{
    const struct json_value *value = json_get(job, key);
    return value && value->text && *value->text ? value : NULL;
}

static const char *text_of(const struct json_value *job, const char *key)
{
    return json_as_text(value_of(job, key));
}

static int64_t count_of(const struct json_value *job, const char *key)
{
    const int64_t count = json_as_int(value_of(job, key));
    return count >= 0 && count < UNKNOWN_USERID ? count : MISSING;
}

/* The id. */

/* Whether `id` is what a program would print after holding some larger id in a double. */
static bool prints_as_double(int64_t id)
{
    char digits[24], rounded[32];
    int count = snprintf(digits, sizeof digits, "%" PRId64, id);
    while (digits[count - 1] == '0')
        count--;
    if (count > 17)
        return false;
    snprintf(rounded, sizeof rounded, "%.*e", count - 1, (double)id); /* 7.205759403792794e+16 */
    return rounded[0] == digits[0] && strncmp(rounded + 2, digits + 1, (size_t)count - 1) == 0;
}

/* Most true ids end in zero bits, and so fit a double, but seldom are printed whole from one. Any
 * other true id can look like a rounded one. But Flux writes every job's duration with a point, as
 * in 0.0, and the programs that hold all numbers in doubles write it as 0. For a job without a
 * duration, the ids before it decide. */
static bool is_rounded(const struct json_value *job, int64_t id, bool *has_exact_ids)
{
    const struct json_value *duration = value_of(job, "duration");
    if (id <= LAST_EXACT_ID)
        return false;
    if (!prints_as_double(id)) {
        *has_exact_ids = true;
        return false;
    }
    return (uint64_t)(double)id != (uint64_t)id &&
           (duration ? json_is_integer(duration) : !*has_exact_ids);
}

static int read_id(const struct json_value *job, int64_t *id, bool *has_exact_ids,
                   struct error *err)
{
    const struct json_value *spelt = value_of(job, "jobid");
    const struct json_value *value = spelt ? spelt : value_of(job, "id");
    if (!value)
        return fail(err, EIO, "the object has no id, so it is not a Flux job");
    const struct slice text = slice_of(value->text);
    const bool is_number = json_is(value, JSON_NUMBER);
    const bool is_id = flux_id_number(text, id);
    if (is_number &&
        (is_id ? is_rounded(job, *id, has_exact_ids) : strpbrk(text.data, ".eE") != NULL))
        return fail(err, EIO,
                    "the id %s has passed through a floating-point number, as in jq before 1.7, "
                    "and may be rounded; save Flux's own output",
                    error_quote(text).text);
    if (!is_id)
        return fail(err, EIO, "%s is not a Flux id below 2^63", error_quote(text).text);
    return 0;
}

/* The rest. */

static int read_time(const struct json_value *job, const char *key, int64_t *at_s,
                     struct error *err)
{
    const struct json_value *value = value_of(job, key);
    const double seconds = value ? json_as_real(value) : 0;
    if (!(seconds >= 0 && seconds < (double)LAST_TIME_S))
        return fail(err, EIO, "%s is not in epoch seconds", key);
    *at_s = seconds > 0 ? (int64_t)seconds : MISSING;
    return 0;
}

static int read_times(const struct json_value *job, struct job_record *record, struct error *err)
{
    int64_t inactive_s;
    if (read_time(job, "t_submit", &record->submit_s, err) < 0 ||
        read_time(job, "t_run", &record->start_s, err) < 0 ||
        read_time(job, "t_cleanup", &record->end_s, err) < 0 ||
        read_time(job, "t_inactive", &inactive_s, err) < 0)
        return -1;
    if (record->end_s == MISSING)
        record->end_s = inactive_s;
    if (record->start_s == MISSING)
        return record->submit_s != MISSING ? 0 : fail(err, EIO, "the job has no t_submit or t_run");

    const double runtime_s = json_as_real(value_of(job, "runtime"));
    if (record->end_s != MISSING) {
        record->end_s = MAX(record->end_s, record->start_s);
        record->elapsed_s = record->end_s - record->start_s;
    } else if (runtime_s >= 0 && runtime_s < (double)LAST_TIME_S) {
        record->elapsed_s = (int64_t)runtime_s;
    }
    return 0;
}

static int read_state(const struct json_value *job, const char *key, const struct state *table,
                      struct job_record *record, struct error *err)
{
    const struct json_value *value = value_of(job, key);
    if (!value)
        return 0;
    for (const struct state *state = table; state->name; state++) {
        if (json_as_int(value) == state->number || strcasecmp(value->text, state->name) == 0) {
            record->state = state->shown;
            record->phase = state->phase;
            return 0;
        }
    }
    return fail(err, EIO, "%s is not a %s of Flux", error_quote(slice_of(value->text)).text, key);
}

/* A list names a host once for each broker that runs on it. */
static int64_t count_distinct(const char *list, int64_t count)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct names hosts = { 0 };
    struct map seen = { 0 };
    struct error ignored; /* reading nodes.txt reports it */
    if (!strchr(list, ',') || count > MAX_COMPARED_HOSTS ||
        hostlist_expand(&scratch, slice_of(list), &hosts, &ignored) < 0)
        return count;
    vec_each(const char *const, host, &hosts)
        map_add(&scratch, &seen, slice_of(*host));
    return (int64_t)seen.count;
}

/* Until a job starts, its nnodes is what it asks for. */
static int read_nodes(const struct json_value *job, struct job_record *record, struct error *err)
{
    record->nodes = record->start_s == MISSING ? "" : text_of(job, "nodelist");
    record->node_count = count_of(job, "nnodes");
    if (!record->nodes)
        return 0;
    if (!hostlist_count(slice_of(record->nodes), &record->node_count))
        return fail(err, EIO, "its nodelist is not a host list");
    record->node_count = record->node_count > HOSTLIST_MAX_HOSTS
                             ? count_of(job, "nnodes")
                             : count_distinct(record->nodes, record->node_count);
    return 0;
}

int flux_job_record(struct arena *arena, const struct json_value *job, bool *has_exact_ids,
                    struct job_record *record, struct error *err)
{
    int64_t id;
    *record = job_record_blank();
    if (read_id(job, &id, has_exact_ids, err) < 0)
        return -1;
    record->id = arena_printf(arena, "%" PRId64, id);
    if (read_times(job, record, err) < 0 || read_nodes(job, record, err) < 0 ||
        read_state(job, "state", states, record, err) < 0 ||
        (!record->state && read_state(job, "result", results, record, err) < 0))
        return -1;
    if (record->phase == JOB_PHASE_RUNNING && record->start_s == MISSING) {
        record->state = "PENDING"; /* it is being cleaned up after it was cancelled in the queue */
        record->phase = JOB_PHASE_PENDING;
    }

    record->name = text_of(job, "name");
    record->uid = count_of(job, "userid");
    record->user = text_of(job, "username");
    if (record->user && json_as_int(value_of(job, "username")) == record->uid &&
        record->uid != MISSING)
        record->user = NULL; /* Flux found no name, and printed the uid */
    record->account = text_of(job, "bank") ? text_of(job, "bank") : text_of(job, "project");
    record->partition = text_of(job, "queue");
    record->cpu_count = count_of(job, "ncores");
    record->exit_code = wait_status_text(arena, count_of(job, "waitstatus"));
    return 0;
}
