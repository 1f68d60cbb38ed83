#include "connectors/gpfs/records.h"

#include <ctype.h>

struct gpfs_header {
    struct slice command, section;
    VEC(struct slice) names;
};

/* The fields before the named ones. */
struct prefix {
    struct slice command, section;
    bool is_header;
};

static bool is_word(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalpha((unsigned char)text.data[i]) &&
            (i == 0 || !isdigit((unsigned char)text.data[i])))
            return false;
    return true;
}

/* mmdf:nsd:HEADER:version:reserved:reserved:
 * mmrepquota::0:1::: */
static bool eat_prefix(struct slice *text, struct prefix *prefix)
{
    struct slice rest = *text, fields[6];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!slice_cut(rest, ":", &fields[i], &rest))
            return false;
    uint64_t number;
    *prefix = (struct prefix){ fields[0], fields[1], slice_is_nocase(fields[2], "HEADER") };
    if (!slice_starts(fields[0], "mm") || !is_word(fields[0]) || !is_word(fields[1]) ||
        !(prefix->is_header ||
          (slice_to_u64(fields[2], &number) && slice_to_u64(fields[3], &number))))
        return false;
    *text = rest;
    return true;
}

/* Two records of one command may run together on a line, even in the middle of a field. Takes the
 * first, and leaves the second in `text`. */
static struct slice take_record(struct slice *text, struct slice command)
{
    const struct slice whole = *text;
    for (size_t colon = command.size; colon < whole.size; colon++) {
        if (whole.data[colon] != ':')
            continue;
        struct slice next = *text = slice_from(whole, colon - command.size);
        struct prefix prefix;
        if (slice_equal(slice_head(next, command.size), command) && eat_prefix(&next, &prefix))
            return slice_head(whole, colon - command.size);
    }
    *text = (struct slice){ 0 };
    return whole;
}

static struct gpfs_header *find_header(const struct gpfs_reader *reader,
                                       const struct prefix *prefix)
{
    vec_each(struct gpfs_header, header, &reader->headers)
        if (slice_equal(header->command, prefix->command) &&
            slice_equal(header->section, prefix->section))
            return header;
    return NULL;
}

static struct slice copy(struct arena *arena, struct slice text)
{
    return (struct slice){ slice_dup(arena, text), text.size };
}

static int read_header(struct gpfs_reader *reader, const struct prefix *prefix, struct slice text,
                       struct error *err)
{
    const struct stamped_log *log = reader->log;
    struct gpfs_header *header = find_header(reader, prefix);
    if (!header) {
        header = vec_push(reader->arena, &reader->headers);
        header->command = copy(reader->arena, prefix->command);
        header->section = copy(reader->arena, prefix->section);
    }
    header->names.count = 0;
    text = copy(reader->arena, text);
    for (struct slice name;
         header->names.count <= GPFS_MAX_FIELDS && slice_cut(text, ":", &name, &text);)
        *vec_push(reader->arena, &header->names) = name;
    if (header->names.count > GPFS_MAX_FIELDS || reader->headers.count > GPFS_MAX_HEADERS)
        return fail_at(err, EFBIG, log->in->name, log->line.number,
                       "more than %d fields in a header, or %d kinds of header", GPFS_MAX_FIELDS,
                       GPFS_MAX_HEADERS);
    return 0;
}

/* Returns the end of what it wrote. */
static char *decode(char *to, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        uint64_t byte;
        const bool is_escape = text.data[i] == '%' && i + 2 < text.size &&
                               slice_to_hex((struct slice){ text.data + i + 1, 2 }, &byte) && byte;
        *to++ = (char)(is_escape ? (int)byte : text.data[i]);
        i += is_escape ? 2 : 0;
    }
    return to;
}

/* A field counts only if its colon follows, since it may otherwise have been cut. */
static void read_fields(struct gpfs_reader *reader, struct slice text)
{
    while (reader->decoded.count <= text.size)
        *vec_push(reader->arena, &reader->decoded) = 0;
    char *to = reader->decoded.items;
    const size_t named = reader->header->names.count;
    reader->fields.count = 0;
    for (struct slice field; reader->fields.count < named && slice_cut(text, ":", &field, &text);) {
        const char *start = to;
        to = decode(to, field);
        *vec_push(reader->arena, &reader->fields) = (struct slice){ start, (size_t)(to - start) };
    }
    reader->is_short = reader->fields.count < named;
}

static void pass_over(const struct gpfs_reader *reader, struct slice line)
{
    if (slice_starts(line, "***"))
        return;
    if (reader->other_line)
        reader->other_line(reader->context, line);
    else
        stamped_log_reject(reader->log, "a line of a GPFS command's -Y output");
}

int gpfs_next(struct gpfs_reader *reader, struct error *err)
{
    for (;;) {
        const int more = reader->rest.size ? 1 : stamped_log_line(reader->log, &reader->rest, err);
        if (more <= 0)
            return more;
        struct prefix prefix;
        if (!eat_prefix(&reader->rest, &prefix)) {
            pass_over(reader, reader->rest);
            reader->rest.size = 0;
            continue;
        }
        const struct slice text = take_record(&reader->rest, prefix.command);
        if (prefix.is_header) {
            if (read_header(reader, &prefix, text, err) < 0)
                return -1;
            continue;
        }
        reader->header = find_header(reader, &prefix);
        if (!reader->header)
            return stamped_log_refuse(reader->log, "a HEADER line before this record", err);
        reader->command = prefix.command;
        reader->section = prefix.section;
        read_fields(reader, text);
        return 1;
    }
}

bool gpfs_has_header(const struct gpfs_reader *reader, const char *command)
{
    vec_each(const struct gpfs_header, header, &reader->headers)
        if (slice_is(header->command, command))
            return true;
    return false;
}

struct slice gpfs_field(const struct gpfs_reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->fields.count; i++)
        if (slice_is_nocase(reader->header->names.items[i], name))
            return reader->fields.items[i];
    return (struct slice){ 0 };
}

bool gpfs_count(const struct gpfs_reader *reader, const char *name, int64_t unit, int64_t *count)
{
    uint64_t number;
    return slice_to_u64(gpfs_field(reader, name), &number) &&
           !__builtin_mul_overflow(number, unit, count);
}
