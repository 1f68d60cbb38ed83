#include "resolvers/jobs/record_text.h"

#include "resolvers/jobs/pack.h"

#include <inttypes.h>

#define TITLE "# tokiofs job records"

static void write_text(struct out *out, const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\\')
            out_printf(out, "\\x%02x", (unsigned)*text);
        else
            out_char(out, *text);
}

static void write_record(struct out *out, const struct job_record *record)
{
    out_str(out, "phase=");
    if (record->phase != JOB_PHASE_UNKNOWN)
        out_char(out, (char)record->phase);
    for (const struct job_field *field = job_fields; field->name; field++) {
        const void *value = (const char *)record + field->offset;
        if (field->is_text ? !*(const char *const *)value : *(const int64_t *)value == MISSING)
            continue;
        out_printf(out, "\t%s=", field->name);
        if (field->is_text)
            write_text(out, *(const char *const *)value);
        else
            out_printf(out, "%" PRId64, *(const int64_t *)value);
    }
    out_char(out, '\n');
}

void job_text_write(struct out *out, const struct job_records *records)
{
    out_str(out, TITLE "\n");
    vec_each(const struct job_record, record, records)
        write_record(out, record);
}

static const char *read_text(struct arena *arena, struct slice value)
{
    char *text = slice_dup(arena, value), *end = text;
    for (uint64_t byte; value.size > 0; value = slice_from(value, 1)) {
        if (slice_eat(&value, "\\x") && value.size >= 2 &&
            slice_to_hex(slice_head(value, 2), &byte))
            value = slice_from(value, 1);
        else
            byte = value.size > 0 && *value.data != '\\' ? (unsigned char)*value.data : 0;
        if (byte == 0)
            return NULL;
        *end++ = (char)byte;
    }
    *end = '\0';
    return text;
}

static bool read_field(struct arena *arena, struct slice name, struct slice value,
                       struct job_record *record)
{
    if (slice_is(name, "phase")) {
        record->phase = value.size > 0 ? (enum job_phase)value.data[0] : JOB_PHASE_UNKNOWN;
        return value.size == 0 || (value.size == 1 && strchr("PRQCF", value.data[0]));
    }
    const struct job_field *field = job_fields;
    while (field->name && !slice_is(name, field->name))
        field++;
    if (!field->name)
        return true;
    void *to = (char *)record + field->offset;
    if (field->is_text)
        return (*(const char **)to = read_text(arena, value)) != NULL;
    int64_t *number = to;
    return slice_to_i64(value, number) && *number >= 0 && *number <= LAST_TIME_S;
}

/* phase=C<tab>uid=1001<tab>start_s=1709640000<tab>id=123_4<tab>name=two\x09words */
static bool read_record(struct arena *arena, struct slice line, struct job_record *record)
{
    *record = job_record_blank();
    for (struct slice field, name, value; slice_field(&line, '\t', &field);)
        if (!slice_cut(field, "=", &name, &value) || !read_field(arena, name, value, record))
            return false;
    return job_id_of(record->id).number != MISSING;
}

int job_text_read(struct input *in, struct job_sink sink, UNUSED struct out *state,
                  struct error *err)
{
    struct slice line;
    int more = input_line(in, &line, err);
    if (more == 0 || (more > 0 && !slice_is(line, TITLE)))
        return fail(err, EIO, "%s: is not a snapshot's file of job records", in->name);
    while (more > 0 && (more = input_line(in, &line, err)) > 0) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct job_record record;
        if (line.size == 0)
            continue;
        if (!read_record(&scratch, line, &record))
            return fail_at(err, EIO, in->name, in->line, "expected a job record, got %s",
                           error_quote(line).text);
        if (sink.take(sink.context, &record, err) < 0)
            return -1;
    }
    if (more == 0 && in->unfinished.size > 0)
        return fail(err, EIO, "%s: the last job record is cut short", in->name);
    return more;
}
