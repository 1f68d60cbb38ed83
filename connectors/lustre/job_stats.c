#include "connectors/lustre/job_stats.h"

#include <ctype.h>
#include <inttypes.h>

static const char *const counter_names[JOB_STATS_COUNTERS] = {
    "read_bytes", "write_bytes", "read_ops", "write_ops", "open",     "close",   "mknod",
    "link",       "unlink",      "mkdir",    "rmdir",     "rename",   "getattr", "setattr",
    "getxattr",   "setxattr",    "statfs",   "sync",      "punch",    "migrate", "fallocate",
    "destroy",    "create",      "get_info", "set_info",  "quotactl",
};

/* Only an MDT lists this one. */
#define COUNTER_OPEN JOB_STATS_FIRST_OP

int job_stats_counter(struct slice name)
{
    for (int i = 0; i < JOB_STATS_COUNTERS && name.size; i++)
        if (counter_names[i][0] == name.data[0] && slice_is(name, counter_names[i]))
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

enum parser_state {
    OUTSIDE,    /* no target has begun */
    AFTER_NAME, /* the name has come, and "job_stats:" has not */
    IN_ENTRIES,
};

struct parser {
    const struct job_stats_query *query;
    struct input *in;
    struct arena *arena; /* holds the current target */
    struct job_stats_target target;
    enum parser_state state;
    bool skips_entries;            /* its entries are not wanted */
    struct job_stats_entry *entry; /* NULL between entries */
};

static size_t count_counters(const struct job_stats_entry *entry)
{
    size_t count = 0;
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        count += entry->counters[i] != MISSING;
    return count;
}

static void end_target(struct parser *parser)
{
    struct job_stats_target *target = &parser->target;
    if (target->entries.count) {
        /* A server lists the same counters for every entry. */
        const struct job_stats_entry *first = target->entries.items;
        if (count_counters(first + target->entries.count - 1) < MAX(count_counters(first), 1))
            target->is_cut = true;
        if (target->fs && !*target->fs && first->counters[COUNTER_OPEN] != MISSING)
            target->id.role = TARGET_METADATA;
    }
    target->is_cut |= parser->state == AFTER_NAME;
    if (target->fs)
        parser->query->visit(parser->query->context, target);
    arena_free(parser->arena);
    *parser = (struct parser){ parser->query, parser->in, parser->arena };
}

/* obdfilter.fs-OST0000.job_stats=
 * mdt.fs-MDT0000.job_stats=job_stats: */
static bool read_name(struct parser *parser, struct slice line)
{
    struct slice parameter, value, name, fs;
    if (!slice_cut(line, ".job_stats=", &parameter, &value))
        return false;
    end_target(parser);
    parser->state = value.size ? IN_ENTRIES : AFTER_NAME;
    parser->skips_entries = true;
    if (!slice_cut_last(parameter, ".", NULL, &name) ||
        !lustre_target_parse(name, &fs, &parser->target.id) || fs.size == 0)
        return false;
    const struct job_stats_query *query = parser->query;
    parser->target.fs = slice_dup(parser->arena, fs);
    parser->skips_entries = query->skims || (query->fs && !slice_is(fs, query->fs));
    return true;
}

/* job_stats: */
static void start_entries(struct parser *parser)
{
    if (parser->state != AFTER_NAME) {
        end_target(parser);
        parser->target = (struct job_stats_target){ "", .id.role = TARGET_DATA };
    }
    parser->state = IN_ENTRIES;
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

/* A key that comes twice means that a job_id line was lost, and the lines belong to another job. */
static bool read_member(struct parser *parser, struct slice key, struct slice value)
{
    struct job_stats_entry *entry = parser->entry;
    if (!entry || memchr(key.data, ' ', key.size))
        return false;
    const int counter = job_stats_counter(key);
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
    return counter >= 0 ? read_counter(entry, counter, value) : read_time(value, member);
}

static bool read_line(struct parser *parser, struct slice line)
{
    struct slice key, value;
    if (slice_eat(&line, "- job_id:"))
        return parser->skips_entries || start_entry(parser, line);
    if (slice_is(line, "job_stats:")) {
        start_entries(parser);
        return true;
    }
    if (line.data[line.size - 1] != '}' && read_name(parser, line))
        return true;
    if (parser->skips_entries)
        return parser->target.fs != NULL;
    if (slice_cut(line, ":", &key, &value) && read_member(parser, slice_trim(key), value))
        return true;
    parser->target.is_cut |= !parser->entry && parser->target.entries.count;
    return false;
}

int job_stats_read(struct stamped_log *log, const struct job_stats_query *query, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct parser parser = { query, log->in, &arena };
    struct slice line;
    int more;
    while ((more = stamped_log_line(log, &line, err)) > 0) {
        if (!read_line(&parser, line))
            input_reject(log->in, "expected a line of job_stats, got %s", error_quote(line).text);
        if (parser.target.entries.count > LUSTRE_MAX_ROWS)
            return fail_at(err, EFBIG, log->in->name, log->in->line,
                           "more than %d jobs on one target", LUSTRE_MAX_ROWS);
    }
    if (more == 0)
        end_target(&parser);
    return more;
}

static void write_entry(struct out *out, const struct job_stats_entry *entry)
{
    out_str(out, "- job_id: \"");
    for (const unsigned char *c = (const unsigned char *)entry->id; *c; c++)
        out_printf(out, isalnum(*c) || strchr("._-", *c) ? "%c" : "\\x%02x", *c);
    out_str(out, "\"\n");

    for (int i = JOB_STATS_READ_BYTES; i <= JOB_STATS_WRITE_BYTES; i++)
        if (entry->counters[i] != MISSING || entry->counters[JOB_STATS_READ_OPS + i] != MISSING)
            out_printf(out,
                       "  %s: { samples: %" PRId64 ", unit: bytes, min: 0, max: 0, sum: %" PRId64
                       " }\n",
                       counter_names[i], MAX(entry->counters[JOB_STATS_READ_OPS + i], 0),
                       MAX(entry->counters[i], 0));
    for (int i = JOB_STATS_FIRST_OP; i < JOB_STATS_COUNTERS; i++)
        if (entry->counters[i] != MISSING)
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
