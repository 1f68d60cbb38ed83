#include "connectors/lustre/job_stats.h"

#include "connectors/lustre/job_stats_entry.h"
#include "connectors/lustre/unnamed_targets.h"

#define PARAMETER_END ".job_stats="

enum parser_state {
    OUTSIDE,    /* no target has begun */
    AFTER_NAME, /* the name has come, and "job_stats:" has not */
    IN_ENTRIES,
};

#define KNOWN_LINES 40
#define KNOWN_LINE_BYTES 176

/* Most lines are those of counters that are still zero, and are the same in every entry. This is
 * one that the first entry of a target had at some position. */
struct known_line {
    size_t size;
    int counter; /* that it sets to zero, or -1 */
    char text[KNOWN_LINE_BYTES];
};

/* What is known while one target is read. */
struct parser {
    const struct job_stats_query *query;
    struct stamped_log *log;
    struct arena *arena; /* holds the current target */
    struct known_line *known;
    uint64_t host;
    struct job_stats_target target;
    enum parser_state state;
    struct slice parameter;        /* obdfilter.fs-OST0000.job_stats= */
    bool repeats_parameter;        /* before each line, as with `lctl get_param -H` */
    bool skips_entries;            /* its entries are not wanted */
    struct job_stats_entry *entry; /* NULL between entries */
    size_t members;                /* how many of its lines have come */

    size_t unread_lines; /* rejected lines that seem to be parts of entries */
    struct log_line first_unread;
    uint32_t unread_counters; /* a bit for each one that had a whole line and was rejected */
};

static size_t count_counters(const struct job_stats_entry *entry)
{
    size_t count = 0;
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        count += entry->counters[i] != MISSING;
    return count;
}

/* One garbled line does no harm, since the totals come again in the next sample. But a counter that
 * can be read in no entry would pass for zero, and a list without any counter for an idle target.
 */
static bool is_unreadable(const struct parser *parser)
{
    if (parser->unread_lines == 0)
        return false;
    uint32_t read = 0;
    vec_each(const struct job_stats_entry, entry, &parser->target.entries)
        for (int i = 0; i < JOB_STATS_COUNTERS; i++)
            read |= (uint32_t)(entry->counters[i] != MISSING) << i;
    return parser->unread_counters & ~read || (!read && parser->unread_lines > 1);
}

static int end_target(struct parser *parser, struct error *err)
{
    struct job_stats_target *target = &parser->target;
    struct stamped_log *log = parser->log;
    if (is_unreadable(parser)) {
        const struct log_line reached = log->line;
        log->line = parser->first_unread;
        stamped_log_refuse(log, "a target's name and then its entries of job_stats", err);
        log->line = reached;
        return -1;
    }
    if (target->entries.count) {
        /* A server lists the same counters for every entry. */
        const struct job_stats_entry *first = target->entries.items;
        if (count_counters(first + target->entries.count - 1) < MAX(count_counters(first), 1))
            target->is_cut = true;
        if (target->fs && !*target->fs && first->counters[JOB_STATS_OPEN] != MISSING)
            target->id.role = TARGET_METADATA;
    }
    target->is_cut |= parser->state == AFTER_NAME;
    vec_each(const struct job_stats_entry, entry, &target->entries)
        log->last_work_s = MAX(log->last_work_s, entry->snapshot_s);
    if (target->fs && !*target->fs && parser->query->skims)
        unnamed_targets_add(log, parser->host, target);
    if (target->fs)
        parser->query->visit(parser->query->context, target);
    arena_free(parser->arena);
    *parser = (struct parser){ parser->query, log, parser->arena, parser->known, log->line.host };
    return 0;
}

/* obdfilter.fs-OST0000.job_stats= */
static int start_named_target(struct parser *parser, struct slice parameter, struct error *err)
{
    if (end_target(parser, err) < 0 || stamped_log_expect_once(parser->log, parameter, err) < 0)
        return -1;
    parser->parameter = (struct slice){ slice_dup(parser->arena, parameter), parameter.size };
    parser->state = AFTER_NAME;
    struct slice name, fs;
    parameter.size -= strlen(PARAMETER_END);
    if (!slice_cut_last(parameter, ".", NULL, &name) ||
        !lustre_target_parse(name, &fs, &parser->target.id) || fs.size == 0)
        return stamped_log_refuse(parser->log, "a name like obdfilter.fs-OST0000.job_stats", err);
    parser->target.fs = slice_dup(parser->arena, fs);
    parser->skips_entries = parser->query->fs && !slice_is(fs, parser->query->fs);
    return 0;
}

/* Takes a parameter's name off the front of the line, if it is there:
 * mdt.fs-MDT0000.job_stats=job_stats:
 * mdt.fs-MDT0000.job_stats=- job_id: dd.0 */
static int read_name(struct parser *parser, struct slice *line, struct error *err)
{
    struct slice before, value;
    if (!slice_cut(*line, PARAMETER_END, &before, &value))
        return 0;
    const struct slice parameter = slice_head(*line, line->size - value.size);
    *line = slice_trim(value);
    const bool starts_list = line->size == 0 || slice_is(*line, "job_stats:");
    if (slice_equal(parameter, parser->parameter) &&
        (!starts_list || parser->repeats_parameter || parser->state == AFTER_NAME)) {
        parser->repeats_parameter |= !starts_list;
        return 0;
    }
    return start_named_target(parser, parameter, err);
}

/* job_stats:
 * Lustre 2.17 may print it again in mid-list, when two programs read the list at once. */
static int read_heading(struct parser *parser, struct error *err)
{
    if (!parser->parameter.size) {
        if (end_target(parser, err) < 0)
            return -1;
        parser->target = (struct job_stats_target){ "", .id.role = TARGET_DATA };
    }
    parser->state = IN_ENTRIES;
    return 0;
}

char *job_stats_unquote(struct arena *arena, struct slice text)
{
    const bool is_quoted = text.size >= 2 && slice_ends(text, "\"") && slice_eat(&text, "\"");
    text.size -= is_quoted;
    char *id = arena_alloc(arena, text.size + 1, 1), *end = id;
    while (text.size) {
        uint64_t byte;
        const bool is_escape = is_quoted && text.size >= 4 && slice_starts(text, "\\x") &&
                               slice_to_hex(slice_head(slice_from(text, 2), 2), &byte);
        if (!is_escape)
            byte = (unsigned char)text.data[0];
        *end++ = (char)(byte ? byte : '?');
        text = slice_from(text, is_escape ? 4 : 1);
    }
    return id;
}

/* - job_id:          dd.0
 * - job_id:          "my\x20app:0:node1" */
static bool start_entry(struct parser *parser, struct slice id)
{
    parser->entry = NULL;
    id = slice_trim(id);
    if (parser->state == OUTSIDE || id.size > JOB_STATS_MAX_ID)
        return false;
    parser->state = IN_ENTRIES;
    parser->entry = vec_push(parser->arena, &parser->target.entries);
    *parser->entry = job_stats_blank(job_stats_unquote(parser->arena, id));
    parser->members = 0;
    return true;
}

static void remember_line(struct parser *parser, struct slice raw, int counter)
{
    if (raw.size > KNOWN_LINE_BYTES || parser->members >= KNOWN_LINES)
        return;
    struct known_line *known = &parser->known[parser->members];
    memcpy(known->text, raw.data, raw.size);
    known->size = raw.size;
    known->counter = counter;
}

/* The size of the first line of `bytes` if it is the known one, which is then applied; or 0. */
static size_t take_known_line(struct parser *parser, struct slice bytes)
{
    const struct known_line *known = &parser->known[MIN(parser->members, KNOWN_LINES - 1)];
    if (!known->size ||
        !slice_equal(slice_head(bytes, known->size), (struct slice){ known->text, known->size }))
        return 0;
    if (known->counter < 0)
        return known->size;
    if (parser->entry->counters[known->counter] != MISSING)
        return 0;
    job_stats_entry_set_unused(parser->entry, known->counter);
    return known->size;
}

/* The same for any sound line of the current entry. */
static size_t take_member(struct parser *parser, struct slice bytes)
{
    struct slice line;
    int counter;
    const size_t size = stamped_log_list_line(bytes, &line);
    if (size == 0 || line.data[0] != ' ')
        return 0;
    const enum entry_line kind = job_stats_entry_read(parser->entry, slice_from(line, 2), &counter);
    if (kind == ENTRY_LINE_IDLE && parser->target.entries.count == 1)
        remember_line(parser, slice_head(bytes, size), counter);
    return kind == ENTRY_LINE_READ || kind == ENTRY_LINE_IDLE ? size : 0;
}

static bool read_member(struct parser *parser, struct slice line)
{
    int counter = -1;
    const enum entry_line kind =
        parser->entry ? job_stats_entry_read(parser->entry, line, &counter) : ENTRY_LINE_BAD;
    if (kind == ENTRY_LINE_REPEATED) /* a job_id line was lost, so it is another job's */
        parser->entry = NULL;
    else if (kind == ENTRY_LINE_BAD && counter >= 0)
        parser->unread_counters |= UINT32_C(1) << counter;
    parser->members++;
    return kind == ENTRY_LINE_READ || kind == ENTRY_LINE_IDLE;
}

static void reject_line(struct parser *parser, struct slice line)
{
    stamped_log_reject(parser->log, "a line of job_stats");
    parser->target.is_cut |= !parser->entry && parser->target.entries.count;
    const bool is_of_entry = parser->unread_counters || memchr(line.data, '{', line.size) ||
                             slice_cut(line, "job_id", NULL, NULL) ||
                             slice_cut(line, "samples", NULL, NULL);
    if (is_of_entry && parser->unread_lines++ == 0) {
        parser->first_unread = parser->log->line;
        parser->first_unread.whole.data = slice_dup(parser->arena, parser->log->line.whole);
    }
}

/* A skim reads a named target's first entry, to learn whether the list can be read at all. An
 * output without a stamp is read whole, since its entries tell when it was taken. */
static bool has_skimmed_enough(const struct parser *parser)
{
    return parser->query->skims && parser->parameter.size && parser->target.entries.count &&
           !parser->unread_lines && parser->log->blocks > 1;
}

static int read_line(struct parser *parser, struct slice line, struct error *err)
{
    if (parser->log->line.host != parser->host && end_target(parser, err) < 0)
        return -1;
    const bool may_have_name =
        parser->repeats_parameter || (!slice_ends(line, "}") && memchr(line.data, '=', line.size));
    if (parser->skips_entries && !may_have_name && parser->state == IN_ENTRIES)
        return 0;
    if (may_have_name && !slice_starts(line, "- job_id:") && read_name(parser, &line, err) < 0)
        return -1;
    if (slice_is(line, "job_stats:"))
        return read_heading(parser, err);
    if (line.size == 0)
        return 0;

    struct slice value = line;
    if (slice_eat(&value, "- job_id:")) {
        if (parser->parameter.size)
            parser->state = IN_ENTRIES;
        parser->skips_entries |= has_skimmed_enough(parser);
        if (!parser->skips_entries && !start_entry(parser, value))
            reject_line(parser, line);
    } else if (!parser->skips_entries && !read_member(parser, line)) {
        reject_line(parser, line);
    }
    return 0;
}

/* Takes the ordinary lines that come next straight from the input's buffer, which is several times
 * as fast. Anything doubtful is left for read_line(). */
static void read_ahead(struct parser *parser)
{
    if (parser->repeats_parameter || parser->state != IN_ENTRIES ||
        (!parser->entry && !parser->skips_entries))
        return;
    const struct slice bytes = stamped_log_peek(parser->log);
    size_t taken = 0, lines = 0;
    for (size_t size;; taken += size, lines++, parser->members++) {
        const struct slice rest = slice_from(bytes, taken);
        struct slice line;
        if (parser->skips_entries)
            size = stamped_log_list_line(rest, &line);
        else if ((size = take_known_line(parser, rest)) == 0)
            size = take_member(parser, rest);
        if (size == 0)
            break;
    }
    input_skip(parser->log->in, taken, lines);
}

int job_stats_read(struct stamped_log *log, const struct job_stats_query *query, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct known_line known[KNOWN_LINES] = { 0 };
    struct parser parser = { query, log, &arena, known };
    struct slice line;
    int more;
    log->last_work_s = 0;
    while ((more = stamped_log_line(log, &line, err)) > 0) {
        if (read_line(&parser, line, err) < 0)
            return -1;
        if (parser.target.entries.count > LUSTRE_MAX_ROWS)
            return fail_at(err, EFBIG, log->in->name, log->in->line,
                           "more than %d jobs on one target", LUSTRE_MAX_ROWS);
        read_ahead(&parser);
    }
    return more < 0 || end_target(&parser, err) < 0 ? -1 : unnamed_targets_check(log, err);
}

/* The entry with the most counters goes last, or the reader would take the list to be cut short. */
void job_stats_write(struct out *out, const struct job_stats_target *target)
{
    out_printf(out, "%s.%s-%s.job_stats=\njob_stats:\n",
               target->id.role == TARGET_METADATA ? "mdt" : "obdfilter", target->fs,
               target->id.name);
    const struct job_stats_entry *fullest = target->entries.items;
    vec_each(const struct job_stats_entry, entry, &target->entries)
        if (count_counters(entry) >= count_counters(fullest))
            fullest = entry;
    vec_each(const struct job_stats_entry, entry, &target->entries)
        if (entry != fullest)
            job_stats_entry_write(out, entry);
    if (target->entries.count > 0)
        job_stats_entry_write(out, fullest);
}
