#include "connectors/lustre/job_stats_entry.h"

#include <ctype.h>
#include <inttypes.h>

/* For functions that are quick only where their key is a constant. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Padded with zeros, so that a name is compared in one step. */
static const char counter_names[JOB_STATS_COUNTERS][16] = {
    "read_bytes", "write_bytes", "read_ops", "write_ops", "open",     "close",   "mknod",
    "link",       "unlink",      "mkdir",    "rmdir",     "rename",   "getattr", "setattr",
    "getxattr",   "setxattr",    "statfs",   "sync",      "punch",    "migrate", "fallocate",
    "destroy",    "create",      "get_info", "set_info",  "quotactl",
};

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
#define FIVE_MISSING MISSING, MISSING, MISSING, MISSING, MISSING
    _Static_assert(JOB_STATS_COUNTERS == 26, "give every counter its first value");
    static const struct job_stats_entry blank = {
        .start_s = MISSING,
        .snapshot_s = MISSING,
        .counters = { FIVE_MISSING, FIVE_MISSING, FIVE_MISSING, FIVE_MISSING, FIVE_MISSING,
                      MISSING },
        .least_bytes = { MISSING, MISSING },
        .most_bytes = { MISSING, MISSING },
    };
    struct job_stats_entry entry = blank;
    entry.id = id;
    return entry;
}

/* Numbers are padded to columns, so about half of a line is blanks. */
static inline struct slice skip_blanks(struct slice text)
{
    const char *at = text.data, *const end = at + text.size;
    while (end - at >= 4 && memcmp(at, "    ", 4) == 0)
        at += 4;
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return (struct slice){ at, (size_t)(end - at) };
}

/* Takes the digits off the front of `text`. */
static inline bool take_number(struct slice *text, int64_t *value)
{
    size_t size = 0;
    uint64_t number = 0;
    for (; size < text->size && (unsigned)(text->data[size] - '0') <= 9; size++)
        number = (number * 10) + (unsigned)(text->data[size] - '0');
    const bool may_overflow = size > 18;
    if (size == 0 ||
        (may_overflow && (!slice_to_u64(slice_head(*text, size), &number) || number > INT64_MAX)))
        return false;
    *text = slice_from(*text, size);
    *value = (int64_t)number;
    return true;
}

/* Moves past the next `key`, which ends in a colon, and the blanks after it. It is nearly always
 * the very next word. */
static ALWAYS_INLINE bool find_field(struct slice *fields, const char *key)
{
    struct slice rest = slice_from(*fields, strlen(", "));
    if (!slice_eat(&rest, key) && !slice_cut(*fields, key, NULL, &rest))
        return false;
    *fields = skip_blanks(rest);
    return true;
}

/* Reads the number after `key`. A wide number has no blank before it, as in "max:16777216,". */
static ALWAYS_INLINE bool read_field(struct slice *fields, const char *key, int64_t *value)
{
    if (!find_field(fields, key) || !take_number(fields, value))
        return false;
    *fields = skip_blanks(*fields);
    return slice_starts(*fields, ",") || slice_starts(*fields, "}");
}

/* , unit: usecs, min: 20, max: 45, sum: 65, sumsq: 2425 }
 * Releases before 2.14 count only requests, and a time that cannot be read is left out. */
static void add_time(struct operation_time *time, int64_t samples, struct slice fields)
{
    int64_t min, max, sum;
    if (samples && slice_eat(&fields, ", unit: usecs") && read_field(&fields, "min:", &min) &&
        read_field(&fields, "max:", &max) && read_field(&fields, "sum:", &sum))
        operation_time_add(time, (struct operation_time){ samples, sum });
}

void job_stats_entry_set_unused(struct job_stats_entry *entry, int counter)
{
    entry->counters[counter] = 0;
    if (counter <= JOB_STATS_WRITE_BYTES)
        entry->counters[JOB_STATS_READ_OPS + counter] = 0;
}

/* { samples:    2, unit: bytes, min: 4096, max: 4096, sum: 8192 }
 * { samples:    0, unit:  reqs } */
static enum entry_line read_counter(struct job_stats_entry *entry, int counter, struct slice fields)
{
    int64_t samples, min, max, sum;
    if (!slice_ends(fields, "}") || !read_field(&fields, "samples:", &samples))
        return ENTRY_LINE_BAD;
    if (counter > JOB_STATS_WRITE_BYTES) {
        entry->counters[counter] = samples;
        add_time(&entry->times[JOB_STATS_TIME_OPS], samples, fields);
        return samples ? ENTRY_LINE_READ : ENTRY_LINE_IDLE;
    }
    slice_eat(&fields, ", unit: bytes");
    if (!read_field(&fields, "min:", &min) || !read_field(&fields, "max:", &max) ||
        !read_field(&fields, "sum:", &sum))
        return ENTRY_LINE_BAD;
    entry->counters[counter] = sum;
    entry->counters[JOB_STATS_READ_OPS + counter] = samples;
    if (samples) {
        entry->least_bytes[counter] = min;
        entry->most_bytes[counter] = max;
    }
    return samples || sum ? ENTRY_LINE_READ : ENTRY_LINE_IDLE;
}

/* 1510782606
 * 1724140459.176791282 secs.nsecs */
static enum entry_line read_time(struct slice value, int64_t *at_s)
{
    if (*at_s != MISSING)
        return ENTRY_LINE_REPEATED;
    int64_t seconds;
    if (!take_number(&value, &seconds) ||
        (value.size && value.data[0] != '.' && !isspace((unsigned char)value.data[0])))
        return ENTRY_LINE_BAD;
    *at_s = seconds;
    return ENTRY_LINE_READ;
}

/* A key of some other release, or else a stray message. */
static enum entry_line read_unknown(struct slice value)
{
    const bool is_value =
        value.size && (value.data[0] == '{' || (value.data[0] >= '0' && value.data[0] <= '9'));
    return is_value ? ENTRY_LINE_IDLE : ENTRY_LINE_BAD;
}

/* read:            { samples:   2, unit: usecs, min: 20, max: 45, sum: 65, sumsq: 2425 } */
static enum entry_line read_latency(struct operation_time *time, struct slice value)
{
    struct slice fields = value;
    int64_t samples;
    if (!slice_ends(fields, "}") || !read_field(&fields, "samples:", &samples))
        return read_unknown(value);
    if (time->samples == 0)
        add_time(time, samples, fields);
    return samples ? ENTRY_LINE_READ : ENTRY_LINE_IDLE;
}

static bool is_in_bytes(struct slice fields)
{
    int64_t samples;
    const bool is_latency =
        read_field(&fields, "samples:", &samples) && slice_starts(fields, ", unit: usecs");
    return !is_latency && slice_cut(fields, "bytes,", NULL, NULL);
}

enum entry_line job_stats_entry_read(struct job_stats_entry *entry, struct slice line, int *counter)
{
    size_t size = 0;
    while (size < line.size && line.data[size] != ':' && line.data[size] != ' ')
        size++;
    const struct slice key = slice_head(line, size);
    struct slice value = skip_blanks(slice_from(line, size));
    *counter = -1;
    if (!slice_eat(&value, ":"))
        return ENTRY_LINE_BAD;
    value = skip_blanks(value);

    if (slice_is(key, "snapshot_time"))
        return read_time(value, &entry->snapshot_s);
    if (slice_is(key, "start_time"))
        return read_time(value, &entry->start_s);
    if (slice_is(key, "read") || slice_is(key, "write")) {
        const bool is_read = key.data[0] == 'r';
        if (!is_in_bytes(value)) /* as they were up to Lustre 2.5 */
            return read_latency(&entry->times[is_read ? JOB_STATS_TIME_READ : JOB_STATS_TIME_WRITE],
                                value);
        *counter = is_read ? JOB_STATS_READ_BYTES : JOB_STATS_WRITE_BYTES;
        if (entry->counters[*counter] != MISSING) /* read_bytes or write_bytes has said it */
            return ENTRY_LINE_READ;
    } else if ((*counter = job_stats_counter(key)) < 0) {
        return read_unknown(value);
    }
    if (entry->counters[*counter] != MISSING)
        return ENTRY_LINE_REPEATED;
    const enum entry_line kind = read_counter(entry, *counter, value);
    if (kind == ENTRY_LINE_BAD && value.size && !slice_ends(value, "}"))
        *counter = -1;
    return kind;
}

void job_stats_entry_write(struct out *out, const struct job_stats_entry *entry)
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
