/* The tool's own output: a title that names a device, then "Label : value" lines. */
#include "connectors/isdct/reader.h"

#include <stdio.h>

#define MAX_LINE 4096

struct attribute_field {
    struct slice label, value;
};

struct parser {
    struct isdct_reader *reader;
    struct input *in;
    const char *node;
    struct arena *scratch;
    bool has_found;

    struct slice serial;         /* of the title above, or empty */
    struct isdct_device *device; /* NULL until its first value */
    bool has_attributes;

    /* A SMART attribute's keys start with its description, which is not its first line. */
    struct slice attribute;
    VEC(struct attribute_field) attribute_fields;
};

static struct scalar to_hex(struct slice digits)
{
    uint64_t value;
    const bool fits = slice_to_hex(digits, &value) && value <= INT64_MAX;
    return scalar_int(fits ? (int64_t)value : MISSING);
}

/* 42, 1349.20, 0x03443809, True, or text such as 8B1B0130 */
static struct scalar to_value(struct arena *arena, const char *key, struct slice text)
{
    const bool is_name = !strcmp(key, "serial_number") || !strcmp(key, "firmware") ||
                         !strcmp(key, "bootloader") || !strcmp(key, "model_number");
    struct slice digits = text;
    const bool is_hex = slice_eat(&digits, "0x") || slice_eat(&digits, "0X");
    const struct scalar number = is_hex ? to_hex(digits) : scalar_parse_number(text);
    if (number.kind != SCALAR_MISSING && !is_name)
        return number;
    if (slice_is(text, "True") || slice_is(text, "False"))
        return scalar_bool(slice_is(text, "True"));
    return scalar_text(slice_is(text, "null") ? NULL : slice_dup(arena, text));
}

static int add_value(struct parser *parser, const char *key, struct scalar value, struct error *err)
{
    if (!parser->device) {
        parser->device = isdct_find_or_add_device(parser->reader, parser->serial, parser->in, err);
        if (!parser->device || isdct_add(parser->reader, parser->device, "node_name",
                                         scalar_text(parser->node), parser->in, err) < 0)
            return -1;
    }
    parser->has_found = true;
    return isdct_add(parser->reader, parser->device, key, value, parser->in, err);
}

/* Description : CRC Error Count
 * ID : C7
 * Raw : 0 */
static int end_attribute(struct parser *parser, struct error *err)
{
    struct slice name = parser->attribute;
    vec_each(const struct attribute_field, field, &parser->attribute_fields)
        if (slice_is(field->label, "Description") && field->value.size)
            name = field->value;

    vec_each(const struct attribute_field, field, &parser->attribute_fields) {
        char label[512];
        snprintf(label, sizeof label, "SMART_%.*s_%.*s", SLICE_ARG(name), SLICE_ARG(field->label));
        const char *key = isdct_shared_key(parser->reader, slice_of(label));
        struct scalar value = { 0 };
        if (slice_is(field->label, "ID"))
            value = to_hex(field->value);
        if (value.kind == SCALAR_MISSING)
            value = to_value(parser->reader->arena, key, field->value);
        if (add_value(parser, key, value, err) < 0)
            return -1;
    }
    parser->attribute_fields.count = 0;
    parser->attribute = (struct slice){ 0 };
    return 0;
}

static bool contains(struct slice text, const char *words)
{
    return slice_cut(text, words, NULL, NULL);
}

/* - Intel SSD DC P3608 Series CVF8527500014P0DGN-1 -
 * - SMART Attributes CVF8527500014P0DGN-1 -
 * - C7 - */
static void begin_section(struct parser *parser, struct slice title)
{
    struct slice kind = title;
    const struct slice last = slice_last_word(&kind);
    if (parser->has_attributes && !slice_trim(kind).size) {
        parser->attribute = last;
        return;
    }
    parser->has_attributes = contains(kind, "SMART Attributes");
    const bool is_known = parser->has_attributes || contains(kind, "SSD") ||
                          contains(kind, "SMART and Health Information");
    parser->serial = is_known ? last : (struct slice){ 0 };
    parser->device = NULL;
    if (!is_known)
        input_reject(parser->in, "expected the title of a device, got %s", error_quote(title).text);
}

/* DataUnitsRead : 0x03443809 */
static int read_line(struct parser *parser, struct slice line, struct error *err)
{
    struct slice title = line, label, value;
    if (line.size > MAX_LINE || memchr(line.data, 0, line.size)) {
        input_reject(parser->in, "expected a line of text of up to %d bytes", MAX_LINE);
    } else if (slice_eat(&title, "-") && slice_eat_end(&title, "-")) {
        if (end_attribute(parser, err) < 0)
            return -1;
        begin_section(parser, slice_trim(title));
    } else if (!parser->serial.size || (parser->has_attributes && !parser->attribute.size)) {
        input_reject(parser->in, "expected a title between dashes, got %s", error_quote(line).text);
    } else if (!slice_cut(line, ":", &label, &value) || !label.size) {
        input_reject(parser->in, "expected 'Label : value', got %s", error_quote(line).text);
    } else if (parser->has_attributes) {
        *vec_push(parser->scratch, &parser->attribute_fields) =
            (struct attribute_field){ slice_trim(label), slice_trim(value) };
    } else {
        const char *key = isdct_shared_key(parser->reader, label);
        return add_value(parser, key, to_value(parser->reader->arena, key, slice_trim(value)), err);
    }
    return 0;
}

int isdct_read_text(struct isdct_reader *reader, struct input *in, struct slice text,
                    const char *node, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct parser parser = { reader, in, node, &scratch };
    for (struct slice line; slice_field(&text, '\n', &line);) {
        in->line++;
        line = slice_trim(line);
        const size_t rejected = in->rejected;
        if (line.size && read_line(&parser, line, err) < 0)
            return -1;
        in->has_lost_records |= in->rejected > rejected && slice_cut(line, " : ", NULL, NULL);
    }
    return end_attribute(&parser, err) < 0 ? -1 : parser.has_found;
}
