/* The fields of a JOB_FINISH record, which have no names, only their order:
 *   "JOB_FINISH" "10.1" 1700000070 77 5001 33554450 2 1700000000 0 0 1700000010 "ann" "normal" ""
 *   "" "" "login1" "run" "" "" "" "1700000000.77" 0 2 "n01" "n01" 64 60.0 "scan[1]" "./scan" ... */
#include "connectors/lsf/acct.h"

#include "common/hostlist.h"
#include "common/map.h"
#include "connectors/wait_status.h"

#include <inttypes.h>

#define STATUS_EXIT 0x20
#define STATUS_DONE 0x40
#define USAGE_FIELDS 19

/* The values of exitInfo that say more than that the job failed. */
static const struct {
    int64_t exit_info;
    const char *state;
    enum job_phase phase;
} reasons[] = {
    { 5, "TIMEOUT", JOB_PHASE_FAILED },     /* TERM_RUNLIMIT */
    { 8, "CANCELLED", JOB_PHASE_FAILED },   /* TERM_FORCE_OWNER */
    { 9, "CANCELLED", JOB_PHASE_FAILED },   /* TERM_FORCE_ADMIN */
    { 10, "REQUEUED", JOB_PHASE_REQUEUED }, /* TERM_REQUEUE_OWNER */
    { 11, "REQUEUED", JOB_PHASE_REQUEUED }, /* TERM_REQUEUE_ADMIN */
    { 14, "CANCELLED", JOB_PHASE_FAILED },  /* TERM_OWNER */
    { 15, "CANCELLED", JOB_PHASE_FAILED },  /* TERM_ADMIN */
};

/* The first fault sticks, and every field after it is missing. */
struct cursor {
    struct slice rest;
    size_t field; /* how many were taken, with the type */
    bool may_end; /* the fields from here on are not in every release */
    const char *fault;
};

static bool has_field(struct cursor *c)
{
    while (slice_eat(&c->rest, " ") || slice_eat(&c->rest, "\t"))
        continue;
    if (c->rest.size == 0 && !c->may_end && !c->fault)
        c->fault = "is absent";
    return c->rest.size > 0 && !c->fault;
}

static bool is_before_text(struct cursor *c)
{
    return has_field(c) && c->rest.data[0] == '"';
}

/* A text as it stands between its quotes. */
static struct slice take_text(struct cursor *c)
{
    if (!has_field(c))
        return (struct slice){ 0 };
    const struct slice start = slice_from(c->rest, 1);
    bool is_closed = slice_eat(&c->rest, "\"");
    do
        is_closed = is_closed && slice_cut(c->rest, "\"", NULL, &c->rest);
    while (is_closed && slice_eat(&c->rest, "\""));
    if (!is_closed || (c->rest.size > 0 && c->rest.data[0] != ' ' && c->rest.data[0] != '\t')) {
        c->fault = "is not a text in quotes";
        return (struct slice){ 0 };
    }
    c->field++;
    return slice_head(start, start.size - c->rest.size - 1);
}

static int64_t take_integer(struct cursor *c)
{
    int64_t value = MISSING;
    if (has_field(c) && !slice_to_i64(slice_word(&c->rest), &value))
        c->fault = "is not a whole number";
    c->field += !c->fault;
    return c->fault ? MISSING : value;
}

/* LSF writes -1 for a number that it does not know, and 0 for such a time. */
static int64_t take_count(struct cursor *c)
{
    const int64_t value = take_integer(c);
    return value >= 0 && value <= UINT32_MAX ? value : MISSING;
}

static int64_t take_time(struct cursor *c)
{
    const int64_t value = take_integer(c);
    return value > 0 && value < LAST_TIME_S ? value : MISSING;
}

static void skip_texts(struct cursor *c, int64_t count)
{
    for (; count > 0 && has_field(c); count--)
        take_text(c);
}

static void skip_numbers(struct cursor *c, int count)
{
    for (; count > 0 && has_field(c); count--) {
        const struct slice word = slice_word(&c->rest);
        if (slice_cut(word, "\"", NULL, NULL))
            c->fault = "is not a number";
        c->field += !c->fault;
    }
}

/* NULL for an empty text. */
static const char *unquote(struct arena *arena, struct slice text)
{
    char *copy = arena_alloc(arena, text.size + 1, 1), *to = copy;
    for (size_t i = 0; i < text.size; i += text.data[i] == '"' ? 2 : 1)
        *to++ = text.data[i];
    return *copy ? copy : NULL;
}

/* A host comes once for each slot, or once as "16*host". */
static void take_hosts(struct arena *arena, struct cursor *c, struct job_record *record)
{
    struct out list = out_to_memory(arena);
    struct map seen = { 0 };
    bool is_list = true;
    for (int64_t count = take_count(c); count > 0 && has_field(c); count--) {
        struct slice host = take_text(c);
        int64_t hosts;
        slice_cut(host, "*", NULL, &host);
        if (!map_add(arena, &seen, host))
            continue;
        is_list &= hostlist_count(host, &hosts) && hosts == 1;
        out_printf(&list, "%s%.*s", seen.count > 1 ? "," : "", (int)host.size,
                   host.size ? host.data : "");
    }
    if (record->start_s == MISSING) {
        record->nodes = "";
        record->node_count = 0;
    } else if (seen.count > 0) {
        record->nodes = is_list ? out_contents(&list).data : NULL;
        record->node_count = (int64_t)seen.count;
    }
}

/* A job without a name may be named for its command, or for the start of a long one. */
static bool is_command(struct slice name, struct slice command)
{
    const bool has_words = slice_cut(name, " ", NULL, NULL) || slice_cut(name, ";", NULL, NULL);
    return slice_equal(name, has_words ? slice_head(command, name.size) : command);
}

/* The 4 of scan[4], which it takes off; 0 if there is none. */
static int64_t take_index(struct slice *name)
{
    struct slice rest = *name, before, digits;
    int64_t index;
    if (!slice_eat_end(&rest, "]") || !slice_cut_last(rest, "[", &before, &digits) ||
        !slice_to_i64(digits, &index) || index <= 0)
        return 0;
    *name = before;
    return index;
}

struct ending {
    int64_t wait_status, index, exit_info;
};

/* OpenLava has no time event before the index, and none of the fields after the spool files. */
static struct ending take_ending(struct arena *arena, struct cursor *c, struct job_record *record)
{
    struct ending ending = { .exit_info = MISSING };
    c->may_end = true;
    skip_numbers(c, USAGE_FIELDS);
    skip_texts(c, 1); /* whom to mail */
    record->account = unquote(arena, take_text(c));
    ending.wait_status = take_count(c);
    skip_numbers(c, 1); /* the most slots that it asked for */
    skip_texts(c, 1);   /* the login shell */
    const bool has_time_event = is_before_text(c);
    skip_texts(c, has_time_event);
    ending.index = take_count(c);
    if (has_time_event) {
        skip_numbers(c, 2); /* memory and swap */
        skip_texts(c, 4);   /* two spool files, the reservation and the service class */
        skip_numbers(c, 1); /* exceptions */
        skip_texts(c, 1);   /* a text about them */
        ending.exit_info = take_count(c);
    }
    return ending;
}

static void set_state(struct job_record *record, int64_t status, int64_t exit_info)
{
    const bool is_done = status & STATUS_DONE;
    record->phase = is_done ? JOB_PHASE_COMPLETED : JOB_PHASE_FAILED;
    record->state = is_done ? "COMPLETED" : "FAILED";
    for (size_t i = 0; i < COUNT_OF(reasons) && !is_done; i++) {
        if (reasons[i].exit_info == exit_info) {
            record->state = reasons[i].state;
            record->phase = reasons[i].phase;
        }
    }
}

int lsf_finish_record(struct arena *arena, struct slice *fields, struct job_record *record,
                      int64_t *number, struct error *err)
{
    struct cursor c = { *fields, 1 };
    *record = job_record_blank();
    skip_texts(&c, 1); /* the release */
    record->end_s = take_time(&c);
    const int64_t id = take_count(&c);
    *number = has_field(&c) ? id : MISSING;
    record->uid = take_count(&c);
    skip_numbers(&c, 1); /* options */
    record->cpu_count = take_count(&c);
    record->submit_s = take_time(&c);
    skip_numbers(&c, 2); /* the times at which it was asked to begin and to end */
    record->start_s = take_time(&c);
    record->user = unquote(arena, take_text(&c));
    record->partition = unquote(arena, take_text(&c));
    while (is_before_text(&c)) /* requirements, commands and paths: nine, or more in some forks */
        take_text(&c);
    skip_texts(&c, take_count(&c)); /* the hosts that it asked for */
    take_hosts(arena, &c, record);
    const int64_t status = take_count(&c);
    skip_numbers(&c, 1); /* the host's speed */
    struct slice name = take_text(&c);
    const struct slice command = take_text(&c);
    const struct ending ending = take_ending(arena, &c, record);
    *fields = c.rest;
    if (c.fault)
        return fail(err, EIO, "field %zu of the JOB_FINISH record %s", c.field + 1, c.fault);
    if (id == MISSING || record->end_s == MISSING || !(status & (STATUS_DONE | STATUS_EXIT)))
        return fail(err, EIO, "the JOB_FINISH record lacks its job id, its time or its status");

    const int64_t named_index = ending.index != 0 ? take_index(&name) : 0;
    const int64_t index = ending.index != MISSING ? ending.index : named_index;
    record->id = index > 0 ? arena_printf(arena, "%" PRId64 "_%" PRId64, id, index)
                           : arena_printf(arena, "%" PRId64, id);
    record->name = is_command(name, command) ? NULL : unquote(arena, name);
    record->exit_code = wait_status_text(arena, ending.wait_status);
    set_state(record, status, ending.exit_info);
    if (record->start_s != MISSING) {
        record->end_s = MAX(record->end_s, record->start_s);
        record->elapsed_s = record->end_s - record->start_s;
    }
    return 0;
}
