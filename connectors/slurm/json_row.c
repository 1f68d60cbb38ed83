/* A job or step of `sacct --json` as a row. Its shapes change between releases, so each value is
 * read in whichever shape it has. Nothing else of a job is kept, such as its script. */
#include "connectors/slurm/json.h"
#include "connectors/slurm/state.h"

#include <inttypes.h>

#define NO_VALUE INT64_C(0xfffffffe) /* Slurm's "unset"; the next number is its "infinite" */

/* The value at a path such as "time.start", or NULL. */
static const struct json_value *at(const struct json_value *value, const char *path)
{
    for (struct slice rest = slice_of(path), key; slice_field(&rest, '.', &key);) {
        value = json_first(value);
        while (value && !slice_is(key, value->key))
            value = value->next;
    }
    return json_is(value, JSON_NULL) ? NULL : value;
}

/* 4 or null, or from 23.02 { "set": true, "infinite": false, "number": 4 } */
static int64_t number_of(const struct json_value *value)
{
    if (json_is(value, JSON_OBJECT))
        value = json_is_true(json_get(value, "set")) ? json_get(value, "number") : NULL;
    const int64_t number = json_as_int(value);
    return number >= 0 && number < NO_VALUE ? number : MISSING;
}

static struct slice number_cell(struct arena *arena, const struct json_value *value)
{
    const int64_t number = number_of(value);
    return slice_of(number == MISSING ? NULL : arena_printf(arena, "%" PRId64, number));
}

static struct slice text_cell(struct arena *arena, const struct json_value *value)
{
    return slice_of(arena_strdup(arena, json_as_text(value)));
}

static struct slice time_cell(struct arena *arena, const struct json_value *value)
{
    return value && number_of(value) == MISSING ? slice_of("None") : number_cell(arena, value);
}

/* "FAILED", or from 23.11 a state and its flags, as in ["PENDING", "REQUEUED"]. As in sacct's text,
 * a flag that is a state hides the one before it. */
static struct slice state_cell(struct arena *arena, const struct json_value *value)
{
    const struct json_value *state = json_is(value, JSON_ARRAY) ? value->first : value;
    json_each(flag, value)
        if (slurm_state_named(slice_of(json_as_text(flag))))
            state = flag;
    return text_cell(arena, state);
}

/* Before 23.11 "return_code" is a plain number, and is 0 whatever the program returned. */
static struct slice exit_cell(struct arena *arena, const struct json_value *code,
                              struct slice state)
{
    const int64_t signal =
        MAX(number_of(at(code, "signal.id")), number_of(at(code, "signal.signal_id")));
    const struct json_value *status = at(code, "return_code");
    if (signal > 0)
        return slice_of(arena_printf(arena, "0:%" PRId64, signal));
    if (number_of(status) == MISSING ||
        !(json_is(status, JSON_OBJECT) || slice_is(state, "COMPLETED")))
        return (struct slice){ 0 };
    return slice_of(arena_printf(arena, "%" PRId64 ":0", number_of(status)));
}

/* [{ "type": "cpu", "count": 4 }, ...] */
static struct slice tres_cell(struct arena *arena, const struct json_value *list, const char *type)
{
    json_each(item, list)
        if (slice_is(slice_of(json_get_text(item, "type")), type))
            return number_cell(arena, json_get(item, "count"));
    return (struct slice){ 0 };
}

/* What jobs and steps have in common. */
static struct sacct_row row_of(struct arena *arena, const struct json_value *run,
                               const struct json_value *state)
{
    struct sacct_row row = { {
        [SACCT_STATE] = state_cell(arena, state),
        [SACCT_START] = time_cell(arena, at(run, "time.start")),
        [SACCT_END] = time_cell(arena, at(run, "time.end")),
        [SACCT_ELAPSED] = number_cell(arena, at(run, "time.elapsed")),
        [SACCT_SUSPENDED] = number_cell(arena, at(run, "time.suspended")),
        [SACCT_CPU_COUNT] = tres_cell(arena, at(run, "tres.allocated"), "cpu"),
    } };
    row.cells[SACCT_EXIT_CODE] = exit_cell(arena, at(run, "exit_code"), row.cells[SACCT_STATE]);
    return row;
}

static bool has_bit(struct slice digits, size_t bit)
{
    uint64_t digit;
    return bit / 4 < digits.size &&
           slice_to_hex(slice_head(slice_from(digits, digits.size - 1 - bit / 4), 1), &digit) &&
           (digit >> bit % 4 & 1);
}

/* The tasks that wait are a bit mask: 0x3E becomes 1-5. */
static const char *task_ranges(struct arena *arena, const char *tasks)
{
    struct slice digits = slice_of(tasks);
    if (!slice_eat(&digits, "0x"))
        return tasks;
    struct out out = out_to_memory(arena);
    for (size_t bit = 0; bit < 4 * digits.size; bit++) {
        if (!has_bit(digits, bit))
            continue;
        if (bit == 0 || !has_bit(digits, bit - 1))
            out_printf(&out, "%s%zu", out_contents(&out).size > 0 ? "," : "", bit);
        else if (!has_bit(digits, bit + 1))
            out_printf(&out, "-%zu", bit);
    }
    return out_contents(&out).size > 0 ? out_contents(&out).data : tasks;
}

/* "job_id" is the raw id. */
static struct slice id_cell(struct arena *arena, const struct json_value *job)
{
    const int64_t array = number_of(at(job, "array.job_id"));
    const int64_t task = number_of(at(job, "array.task_id"));
    const int64_t leader = number_of(at(job, "het.job_id"));
    const int64_t offset = number_of(at(job, "het.job_offset"));
    const char *waiting = json_as_text(at(job, "array.task"));
    if (array > 0 && waiting && *waiting)
        return slice_of(
            arena_printf(arena, "%" PRId64 "_[%s]", array, task_ranges(arena, waiting)));
    if (array > 0 && task != MISSING)
        return slice_of(arena_printf(arena, "%" PRId64 "_%" PRId64, array, task));
    if (leader > 0 && offset != MISSING)
        return slice_of(arena_printf(arena, "%" PRId64 "+%" PRId64, leader, offset));
    return number_cell(arena, at(job, "job_id"));
}

struct sacct_row sacct_json_job(struct arena *arena, const struct json_value *job)
{
    struct sacct_row row = row_of(arena, job, at(job, "state.current"));
    row.cells[SACCT_ID] = id_cell(arena, job);
    row.cells[SACCT_RAW_ID] = number_cell(arena, at(job, "job_id"));
    row.cells[SACCT_CLUSTER] = text_cell(arena, at(job, "cluster"));
    row.cells[SACCT_USER] = text_cell(arena, at(job, "user"));
    row.cells[SACCT_ACCOUNT] = text_cell(arena, at(job, "account"));
    row.cells[SACCT_PARTITION] = text_cell(arena, at(job, "partition"));
    row.cells[SACCT_SUBMIT] = time_cell(arena, at(job, "time.submission"));
    row.cells[SACCT_NODE_COUNT] = number_cell(arena, at(job, "allocation_nodes"));
    row.cells[SACCT_NODES] = text_cell(arena, at(job, "nodes"));
    row.cells[SACCT_NAME] = text_cell(arena, at(job, "name"));
    return row;
}

/* 0 or "batch"; in 23.02 { "step_id": ... }; and from 23.11 "7.batch". */
static struct slice step_cell(struct arena *arena, const struct json_value *id)
{
    static const char *const reserved[] = { "interactive", "batch", "extern", "TBD" };
    if (json_is(id, JSON_OBJECT))
        id = json_get(id, "step_id");
    const int64_t number = json_as_int(id), first = NO_VALUE - (int64_t)COUNT_OF(reserved);
    if (number >= first && number < NO_VALUE)
        return slice_of(reserved[number - first]);
    struct slice text = slice_of(id ? arena_strdup(arena, id->text) : NULL);
    slice_cut_last(text, ".", NULL, &text);
    return text;
}

struct sacct_row sacct_json_step(struct arena *arena, const struct json_value *step)
{
    struct sacct_row row = row_of(arena, step, at(step, "state"));
    row.cells[SACCT_ID] = step_cell(arena, at(step, "step.id"));
    row.cells[SACCT_SUBMIT] = row.cells[SACCT_START];
    row.cells[SACCT_NODE_COUNT] = number_cell(arena, at(step, "nodes.count"));
    row.cells[SACCT_NODES] = text_cell(arena, at(step, "nodes.range"));
    row.cells[SACCT_NAME] = text_cell(arena, at(step, "step.name"));
    return row;
}
