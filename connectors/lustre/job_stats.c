#include "connectors/lustre/job_stats.h"

#include "connectors/lustre/unnamed_targets.h"

#include <ctype.h>
#include <inttypes.h>

/* Padded with zeros, so that a name is compared in one step. */
static const char counter_names[JOB_STATS_COUNTERS][16] = {
    "read_bytes", "write_bytes", "read_ops", "write_ops", "open",     "close",   "mknod",
    "link",       "unlink",      "mkdir",    "rmdir",     "rename",   "getattr", "setattr",
    "getxattr",   "setxattr",    "statfs",   "sync",      "punch",    "migrate", "fallocate",
    "destroy",    "create",      "get_info", "set_info",  "quotactl",
};

/* Only an MDT lists this one. */
#define COUNTER_OPEN JOB_STATS_FIRST_OP

int job_stats_counter(struct slice name)
{
    char padded[sizeof *counter_names] = { 0 };
    if (name.size == 0 || name.size >= sizeof padded)
        return -1;
    memcpy(padded, name.data, name.size);
    for (int i = 0; i < JOB_STATS_COUNTERS; i++)
        if (counter_names[i][0] == padded[0] &&
            memcmp(counter_names[i], padded, sizeof padded) == 0)
            return i;
    return -1;
}

struct job_stats_entry job_stats_blank(const char *id)
{
    struct job_stats_entry entry = {
        id, MISSING, MISSING, .least_bytes = { MISSING, MISSING }, { MISSING, MISSING },
    };
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        entry.counters[i] = MISSING;
    return entry;
}

#define PARAMETER_END ".job_stats="

enum parser_state {
    OUTSIDE,    /* no target has begun */
    AFTER_NAME, /* the name has come, and "job_stats:" has not */
    IN_ENTRIES,
};

/* What is known while one target is read. */
struct parser {
    const struct job_stats_query *query;
    struct stamped_log *log;
    struct arena *arena; /* holds the current target */
    uint64_t host;
    struct job_stats_target target;
    enum parser_state state;
    struct slice parameter;        /* obdfilter.fs-OST0000.job_stats= */
    bool repeats_parameter;        /* before each line, as with `lctl get_param -H` */
    bool skips_entries;            /* its entries are not wanted */
    struct job_stats_entry *entry; /* NULL between entries */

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
        if (target->fs && !*target->fs && first->counters[COUNTER_OPEN] != MISSING)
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
    *parser = (struct parser){ parser->query, log, parser->arena, log->line.host };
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

static char *unquote(struct arena *arena, struct slice text)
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
    *parser->entry = job_stats_blank(unquote(parser->arena, id));
    return true;
}

/* Reads the number after `key`. A wide number has no blank before it, as in "max:16777216,". */
static bool read_field(struct slice *fields, const char *key, int64_t *value)
{
    struct slice digits;
    uint64_t number;
    if (!slice_cut(*fields, key, NULL, &digits))
        return false;
    digits = slice_trim(digits);
    size_t size = 0;
    while (size < digits.size && digits.data[size] >= '0' && digits.data[size] <= '9')
        size++;
    *fields = slice_trim(slice_from(digits, size));
    if (!slice_to_u64(slice_head(digits, size), &number) || number > INT64_MAX ||
        !(slice_starts(*fields, ",") || slice_starts(*fields, "}")))
        return false;
    *value = (int64_t)number;
    return true;
}

/* { samples:    2, unit: bytes, min: 4096, max: 4096, sum: 8192 }
 * { samples:    0, unit:  reqs } */
static bool read_counter(struct job_stats_entry *entry, int counter, struct slice fields)
{
    int64_t samples, min, max, sum;
    if (!slice_ends(fields, "}") || !read_field(&fields, "samples:", &samples))
        return false;
    if (counter > JOB_STATS_WRITE_BYTES) {
        entry->counters[counter] = samples;
        return true;
    }
    if (!read_field(&fields, "min:", &min) || !read_field(&fields, "max:", &max) ||
        !read_field(&fields, "sum:", &sum))
        return false;
    entry->counters[counter] = sum;
    entry->counters[JOB_STATS_READ_OPS + counter] = samples;
    if (samples) {
        entry->least_bytes[counter] = min;
        entry->most_bytes[counter] = max;
    }
    return true;
}

/* 1510782606
 * 1724140459.176791282 secs.nsecs */
static bool read_time(struct slice value, int64_t *at_s)
{
    struct slice seconds = slice_word(&value);
    slice_cut(seconds, ".", &seconds, NULL);
    return slice_to_i64(seconds, at_s);
}

/* Up to Lustre 2.5 the bytes were called read and write, which are now the names of latencies. */
static int counter_of_line(const struct job_stats_entry *entry, struct slice key,
                           struct slice value)
{
    const int counter = job_stats_counter(key);
    if (counter >= 0 || !(slice_is(key, "read") || slice_is(key, "write")))
        return counter;
    const int bytes = key.data[0] == 'r' ? JOB_STATS_READ_BYTES : JOB_STATS_WRITE_BYTES;
    return entry->counters[bytes] == MISSING && slice_cut(value, "bytes,", NULL, NULL) ? bytes : -1;
}

/* A key that comes twice means that a job_id line was lost, and the lines belong to another job. */
static bool read_member(struct parser *parser, struct slice key, struct slice value)
{
    struct job_stats_entry *entry = parser->entry;
    if (!entry || memchr(key.data, ' ', key.size))
        return false;
    const int counter = counter_of_line(entry, key, value);
    int64_t *const member = counter >= 0                     ? &entry->counters[counter]
                            : slice_is(key, "snapshot_time") ? &entry->snapshot_s
                            : slice_is(key, "start_time")    ? &entry->start_s
                                                             : NULL;
    value = slice_trim(value);
    if (!member) /* a key of some other release, or else a stray message */
        return value.size &&
               (value.data[0] == '{' || (value.data[0] >= '0' && value.data[0] <= '9'));
    if (*member != MISSING) {
        parser->entry = NULL;
        return false;
    }
    if (counter < 0)
        return read_time(value, member);
    if (read_counter(entry, counter, value))
        return true;
    parser->unread_counters |= (uint32_t)(slice_ends(value, "}") || value.size == 0) << counter;
    return false;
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

    struct slice key, value = line;
    if (slice_eat(&value, "- job_id:")) {
        if (parser->parameter.size)
            parser->state = IN_ENTRIES;
        parser->skips_entries |= has_skimmed_enough(parser);
        if (!parser->skips_entries && !start_entry(parser, value))
            reject_line(parser, line);
    } else if (!parser->skips_entries && !(slice_cut(line, ":", &key, &value) &&
                                           read_member(parser, slice_trim(key), value))) {
        reject_line(parser, line);
    }
    return 0;
}

int job_stats_read(struct stamped_log *log, const struct job_stats_query *query, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct parser parser = { query, log, &arena };
    struct slice line;
    int more;
    log->last_work_s = 0;
    while ((more = stamped_log_line(log, &line, err)) > 0) {
        if (read_line(&parser, line, err) < 0)
            return -1;
        if (parser.target.entries.count > LUSTRE_MAX_ROWS)
            return fail_at(err, EFBIG, log->in->name, log->in->line,
                           "more than %d jobs on one target", LUSTRE_MAX_ROWS);
    }
    return more < 0 || end_target(&parser, err) < 0 ? -1 : unnamed_targets_check(log, err);
}

static void write_entry(struct out *out, const struct job_stats_entry *entry)
{
    out_str(out, "- job_id: \"");
    for (const unsigned char *c = (const unsigned char *)entry->id; *c; c++)
        out_printf(out, isalnum(*c) || strchr("._-", *c) ? "%c" : "\\x%02x", *c);
    out_str(out, "\"\n");

    for (int i = JOB_STATS_READ_BYTES; i <= JOB_STATS_WRITE_BYTES; i++)
        if (entry->counters[i] != MISSING)
            out_printf(out,
                       "  %s: { samples: %" PRId64 ", unit: bytes, min: 0, max: 0, sum: %" PRId64
                       " }\n",
                       counter_names[i], MAX(entry->counters[JOB_STATS_READ_OPS + i], 0),
                       entry->counters[i]);
    for (int i = JOB_STATS_READ_OPS; i < JOB_STATS_COUNTERS; i++)
        if (entry->counters[i] != MISSING &&
            (i >= JOB_STATS_FIRST_OP || entry->counters[i - JOB_STATS_READ_OPS] == MISSING))
            out_printf(out, "  %s: { samples: %" PRId64 ", unit: reqs }\n", counter_names[i],
                       entry->counters[i]);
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
            write_entry(out, entry);
    if (target->entries.count > 0)
        write_entry(out, fullest);
}
