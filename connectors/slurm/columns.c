#include "connectors/slurm/columns.h"

#include "common/hostlist.h"
#include "connectors/slurm/id.h"
#include "connectors/slurm/state.h"

#include <ctype.h>
#include <inttypes.h>

static bool is_absent(struct slice cell)
{
    return cell.size == 0 || slice_is_nocase(cell, "Unknown") || slice_is_nocase(cell, "None") ||
           slice_is_nocase(cell, "N/A") || slice_is_nocase(cell, "INVALID");
}

static bool read_number(struct slice cell, int64_t *number)
{
    return slice_to_i64(cell, number) && *number >= 0 && *number <= UINT32_MAX;
}

/* 128. Without --noconvert, multiples of 512 are printed as 1K, 1.50K or 2M. Old releases round any
 * large count, as in 9.47K, which is not worth keeping. */
static bool read_count(struct slice cell, int64_t *count)
{
    if (read_number(cell, count))
        return true;
    *count = MISSING;
    const int64_t unit = slice_eat_end(&cell, "K") ? KIB : slice_eat_end(&cell, "M") ? MIB : 0;
    double rounded;
    if (unit == 0 || !slice_to_double(cell, &rounded))
        return unit == 0 && is_absent(cell);
    const int64_t half = slice_eat_end(&cell, ".50") ? unit / 2 : 0;
    int64_t units;
    if (read_number(cell, &units) && units < KIB)
        *count = units * unit + half;
    return true;
}

/* One count from billing=256,cpu=256,mem=900G,node=4 */
static int64_t tres_count(struct slice tres, const char *prefix)
{
    int64_t count = MISSING;
    for (struct slice item; slice_field(&tres, ',', &item);)
        if (slice_eat(&item, prefix))
            read_count(item, &count);
    return count;
}

/* 2024-03-05T09:00:04, or 1709629204 under SLURM_TIME_FORMAT=%s. Slurm's "never" is 0. */
static bool read_time(struct slice cell, int64_t not_before_s, int64_t *at_s)
{
    if (is_absent(cell) || slice_is(cell, "0")) {
        *at_s = MISSING;
        return true;
    }
    if (slice_to_i64(cell, at_s))
        return cell.size >= 9 && *at_s > 0 && *at_s < LAST_TIME_S;
    return cell.size > strlen("2024-03-05") && time_parse(cell, not_before_s, at_s);
}

/* 84, 01:24, 00:01:24 or 2-00:01:24 */
static bool read_duration(struct slice cell, int64_t *seconds)
{
    *seconds = MISSING;
    if (is_absent(cell))
        return true;
    struct slice day_text;
    int64_t days = 0, total = 0, part;
    if (slice_cut(cell, "-", &day_text, &cell) && !read_number(day_text, &days))
        return false;
    int parts = 0;
    for (struct slice text; slice_field(&cell, ':', &text); total = total * 60 + part)
        if (++parts > 3 || !read_number(text, &part))
            return false;
    *seconds = days * DAY_S + total;
    return true;
}

static bool has_no_nodes(struct slice cell)
{
    return slice_is_nocase(cell, SACCT_NO_NODES) || slice_is(cell, "(null)");
}

static bool is_id(struct slice cell)
{
    struct job_id id;
    struct slice step;
    return slurm_id_parse(cell, &id, &step);
}

/* Snapshots of release 0.1.0 repeat a task's id here if its raw id is not known. */
static bool is_raw_id(struct slice cell)
{
    return cell.size == 0 || is_id(cell);
}

static bool is_count(struct slice cell)
{
    int64_t count;
    return read_count(cell, &count);
}

static bool is_time(struct slice cell)
{
    int64_t at_s;
    return read_time(cell, MISSING, &at_s);
}

static bool is_duration(struct slice cell)
{
    int64_t seconds;
    return read_duration(cell, &seconds);
}

/* 00:00:00, or 01:02.345 */
static bool is_cpu_time(struct slice cell)
{
    slice_cut(cell, ".", &cell, NULL);
    return is_absent(cell) || (memchr(cell.data, ':', cell.size) && is_duration(cell));
}

static bool is_host_list(struct slice cell)
{
    int64_t count;
    return has_no_nodes(cell) || hostlist_count(cell, &count);
}

/* OUT_OF_MEMORY, or CANCELLED by 50001 */
static bool is_state(struct slice cell)
{
    const struct slice word = slice_word(&cell);
    for (size_t i = 0; i < word.size; i++)
        if (!isupper((unsigned char)word.data[i]) && word.data[i] != '_' && word.data[i] != '+')
            return slurm_state_named(word) != NULL;
    return true;
}

/* 0:15 */
static bool is_exit_code(struct slice cell)
{
    struct slice status, signal;
    int64_t number;
    return cell.size == 0 || (slice_cut(cell, ":", &status, &signal) &&
                              slice_to_i64(status, &number) && slice_to_i64(signal, &number));
}

#define A_TIME "a time such as 2024-03-05T09:00:04 (unset SLURM_TIME_FORMAT, or set it to %s)"

const struct sacct_column sacct_columns[] = {
    { "JobID", SACCT_ID, is_id, "a job id", .has_commas = true },
    { "JobIDRaw", SACCT_RAW_ID, is_raw_id, "a job number" },
    { "Cluster", SACCT_CLUSTER },
    { "User", SACCT_USER },
    { "UID", SACCT_UID, is_count, "a number" },
    { "Account", SACCT_ACCOUNT },
    { "Partition", SACCT_PARTITION, .has_commas = true },
    { "State", SACCT_STATE, is_state, "a state such as COMPLETED" },
    { "ExitCode", SACCT_EXIT_CODE, is_exit_code, "status:signal" },
    { "Submit", SACCT_SUBMIT, is_time, A_TIME, .is_time = true },
    { "Start", SACCT_START, is_time, A_TIME, .is_time = true },
    { "End", SACCT_END, is_time, A_TIME, .is_time = true },
    { "ElapsedRaw", SACCT_ELAPSED, is_duration, "seconds" },
    { "Suspended", SACCT_SUSPENDED, is_duration, "a duration" },
    { "NNodes", SACCT_NODE_COUNT, is_count, "a number" },
    { "NCPUS", SACCT_CPU_COUNT, is_count, "a number" },
    { "NodeList", SACCT_NODES, is_host_list, "a host list", .has_commas = true },
    { "JobName", SACCT_NAME, .is_free_text = true },
    { "AllocTRES", SACCT_TRES, .has_commas = true },
    { "FurtherColumns", SACCT_FURTHER },

    { "Elapsed", SACCT_ELAPSED, is_duration, "a duration such as 1-02:03:04" },
    { "AllocNodes", SACCT_NODE_COUNT, is_count, "a number" },
    { "AllocCPUS", SACCT_CPU_COUNT, is_count, "a number" },

    /* These have no field, but they help to tell where a row's free text ends. */
    { "Eligible", SACCT_UNUSED, is_time, A_TIME, .is_time = true },
    { "NTasks", SACCT_UNUSED, is_count, "a number" },
    { "GID", SACCT_UNUSED, is_count, "a number" },
    { "SystemCPU", SACCT_UNUSED, is_cpu_time, "a duration" },
    { "TotalCPU", SACCT_UNUSED, is_cpu_time, "a duration" },
    { "UserCPU", SACCT_UNUSED, is_cpu_time, "a duration" },
    { "WCKeyID", SACCT_UNUSED, is_count, "a number" },
    { "ReqTRES", SACCT_UNUSED, .has_commas = true },
    { "Flags", SACCT_UNUSED, .has_commas = true },
    { "AdminComment", SACCT_UNUSED, .is_free_text = true },
    { "Comment", SACCT_UNUSED, .is_free_text = true },
    { "Constraints", SACCT_UNUSED, .is_free_text = true },
    { "Container", SACCT_UNUSED, .is_free_text = true },
    { "Extra", SACCT_UNUSED, .is_free_text = true },
    { "StdErr", SACCT_UNUSED, .is_free_text = true },
    { "StdIn", SACCT_UNUSED, .is_free_text = true },
    { "StdOut", SACCT_UNUSED, .is_free_text = true },
    { "SubmitLine", SACCT_UNUSED, .is_free_text = true },
    { "SystemComment", SACCT_UNUSED, .is_free_text = true },
    { "WCKey", SACCT_UNUSED, .is_free_text = true },
    { "WorkDir", SACCT_UNUSED, .is_free_text = true },
    { NULL, SACCT_UNUSED },
};

const struct sacct_column *sacct_column(struct slice name)
{
    const struct sacct_column *column = sacct_columns;
    while (column->name && !slice_is_nocase(name, column->name))
        column++;
    return column;
}

bool sacct_cell_fits(const struct sacct_column *column, struct slice cell)
{
    return !column->fits || column->fits(slice_trim(cell));
}

static const char *text_of(struct arena *arena, struct slice cell)
{
    return cell.size > 0 ? slice_dup(arena, cell) : NULL;
}

static bool read_ids(struct arena *arena, const struct slice *cells, struct job_record *record)
{
    const struct slice raw_text = cells[SACCT_RAW_ID];
    struct job_id id, raw;
    struct slice step;
    if (!slurm_id_parse(cells[SACCT_ID].size > 0 ? cells[SACCT_ID] : raw_text, &id, &step))
        return false;
    record->id = slice_dup(arena, id.text);
    record->step = text_of(arena, step);

    /* Components are numbered on from their leader, but a task's number cannot be worked out. */
    int64_t number;
    if (slurm_id_parse(raw_text, &raw, &step) && raw.kind == JOB_ID_PLAIN)
        record->raw_id = slice_dup(arena, raw.text);
    else if (id.kind == JOB_ID_PLAIN)
        record->raw_id = record->id;
    else if (id.kind == JOB_ID_COMPONENT && !__builtin_add_overflow(id.number, id.index, &number))
        record->raw_id = arena_printf(arena, "%" PRId64, number);
    return true;
}

/* An hour of local time repeats when daylight saving ends. The order of events and the elapsed time
 * show which of the two is meant. */
static void read_times(const struct slice *cells, struct job_record *record)
{
    read_duration(cells[SACCT_ELAPSED], &record->elapsed_s);
    read_duration(cells[SACCT_SUSPENDED], &record->suspended_s);
    read_time(cells[SACCT_SUBMIT], MISSING, &record->submit_s);
    read_time(cells[SACCT_START], record->submit_s, &record->start_s);
    const bool has_start = record->start_s != MISSING;
    const int64_t elapsed_s = MAX(record->elapsed_s, 0) + MAX(record->suspended_s, 0);
    read_time(cells[SACCT_END], has_start ? record->start_s + elapsed_s : record->submit_s,
              &record->end_s);

    int64_t later_s;
    if (has_start && record->elapsed_s != MISSING && record->end_s != MISSING &&
        record->end_s - elapsed_s > record->start_s &&
        read_time(cells[SACCT_START], record->end_s - elapsed_s, &later_s) &&
        later_s == record->end_s - elapsed_s)
        record->start_s = later_s;
}

/* Any two of the start, the end and the elapsed time give the third. */
static void derive_times(const struct slice *cells, struct job_record *r)
{
    if (r->end_s != MISSING && r->end_s < r->start_s) /* sacct -T, of a job that started later */
        r->end_s = r->elapsed_s = MISSING;
    if (r->elapsed_s == MISSING)
        return;
    const int64_t length_s = r->elapsed_s + MAX(r->suspended_s, 0);
    const bool has_ended = r->phase == JOB_PHASE_UNKNOWN
                               ? cells[SACCT_END].size == 0
                               : r->phase != JOB_PHASE_PENDING && r->phase != JOB_PHASE_RUNNING;
    if (r->start_s == MISSING && r->end_s > length_s)
        r->start_s = r->end_s - length_s;
    else if (r->end_s == MISSING && r->start_s != MISSING && has_ended)
        r->end_s = MIN(r->start_s + length_s, LAST_TIME_S - 1);
    else if (r->suspended_s == MISSING && r->start_s != MISSING &&
             r->end_s >= r->start_s + length_s)
        r->suspended_s = r->end_s - r->start_s - length_s;
}

static void read_sizes(struct arena *arena, const struct slice *cells, struct job_record *record)
{
    read_count(cells[SACCT_NODE_COUNT], &record->node_count);
    read_count(cells[SACCT_CPU_COUNT], &record->cpu_count);
    if (record->node_count == MISSING)
        record->node_count = tres_count(cells[SACCT_TRES], "node=");
    if (record->cpu_count == MISSING)
        record->cpu_count = tres_count(cells[SACCT_TRES], "cpu=");

    record->nodes = text_of(arena, cells[SACCT_NODES]);
    int64_t count;
    if (record->nodes && hostlist_count(cells[SACCT_NODES], &count) && count <= HOSTLIST_MAX_HOSTS)
        record->node_count = count;
}

/* A job that never ran may still show the nodes it asked for, and a start. Without a list of nodes,
 * the signs are a start of None, or a cancellation with no time or no CPUs. */
static bool never_ran(const struct slice *cells, const struct job_record *r)
{
    if (has_no_nodes(cells[SACCT_NODES]) || slice_is_nocase(cells[SACCT_STATE], "PENDING"))
        return true;
    if (r->nodes || r->step || r->elapsed_s > 0)
        return false;
    const bool is_cancelled = slice_starts(slice_of(r->state), "CANCELLED");
    return slice_is_nocase(cells[SACCT_START], "None") ||
           (is_cancelled && (r->cpu_count == 0 || (r->start_s == MISSING && r->elapsed_s == 0)));
}

static void clear_run(struct job_record *record)
{
    record->nodes = "";
    record->node_count = record->cpu_count = 0;
    record->start_s = record->elapsed_s = record->suspended_s = MISSING;
    if (record->phase == JOB_PHASE_PENDING) /* sacct -T gives it an end */
        record->end_s = MISSING;
}

/* In Slurm's own letter case. */
static const char *state_of(struct arena *arena, struct slice cell)
{
    struct slice rest = cell;
    const struct slice word = slice_word(&rest);
    const char *known = slurm_state_named(word);
    if (!known || slice_is(word, known))
        return text_of(arena, cell);
    return arena_printf(arena, "%s%.*s", known, SLICE_ARG(slice_from(cell, word.size)));
}

bool sacct_row_to_record(struct arena *arena, const struct sacct_row *row,
                         struct job_record *record)
{
    struct slice cells[SACCT_FIELDS];
    for (size_t i = 0; i < SACCT_FIELDS; i++)
        cells[i] = i == SACCT_NAME ? row->cells[i] : slice_trim(row->cells[i]);

    *record = job_record_blank();
    if (!read_ids(arena, cells, record))
        return false;
    record->system = text_of(arena, cells[SACCT_CLUSTER]);
    record->name = text_of(arena, cells[SACCT_NAME]);
    record->user = text_of(arena, cells[SACCT_USER]);
    record->account = text_of(arena, cells[SACCT_ACCOUNT]);
    record->partition = text_of(arena, cells[SACCT_PARTITION]);
    record->state = state_of(arena, cells[SACCT_STATE]);
    record->phase = slurm_state_phase(cells[SACCT_STATE]);
    record->exit_code = text_of(arena, cells[SACCT_EXIT_CODE]);
    record->further = text_of(arena, cells[SACCT_FURTHER]);
    read_count(cells[SACCT_UID], &record->uid);
    read_times(cells, record);
    read_sizes(arena, cells, record);
    if (never_ran(cells, record))
        clear_run(record);
    derive_times(cells, record);
    return true;
}
