#include "fs/render/json.h"

#include "common/number.h"

#include <assert.h>
#include <math.h>

static uint32_t code_point(struct slice character)
{
    const unsigned char *bytes = (const unsigned char *)character.data;
    uint32_t code = character.size == 1 ? bytes[0] : bytes[0] & (0x7fU >> character.size);
    for (size_t i = 1; i < character.size; i++)
        code = code << 6 | (bytes[i] & 0x3fU);
    return code;
}

/* Writes the first character of `text`, which is not plain ASCII, and returns its length. */
static size_t put_special(struct out *out, struct slice text)
{
    const char c = text.data[0];
    const size_t length = slice_utf8_length(text);
    if (c == '"' || c == '\\')
        out_printf(out, "\\%c", c);
    else if (c == '\n' || c == '\t')
        out_str(out, c == '\n' ? "\\n" : "\\t");
    else if (plain_length(text))
        out_bytes(out, text.data, length);
    else
        out_printf(out, "\\u%04x", length ? code_point(slice_head(text, length)) : 0xfffd);
    return MAX(length, 1);
}

static bool is_ordinary(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static void put_string(struct out *out, struct slice text)
{
    out_char(out, '"');
    while (text.size) {
        size_t run = 0;
        while (run < text.size && is_ordinary(text.data[run]))
            run++;
        out_bytes(out, text.data, run);
        text = slice_from(text, run ? run : put_special(out, text));
    }
    out_char(out, '"');
}

static void new_line(struct json *json)
{
    const size_t indent = 2 * json->depth;
    char *to = out_reserve(json->out, 1 + indent);
    *to++ = '\n';
    memset(to, ' ', indent);
    out_commit(json->out, to + indent);
}

static struct out *start_member(struct json *json, const char *key)
{
    if (json->depth > 0) {
        if (!json->is_empty)
            out_char(json->out, ',');
        new_line(json);
    }
    json->is_empty = false;
    if (key) {
        put_string(json->out, slice_of(key));
        out_bytes(json->out, ": ", 2);
    }
    return json->out;
}

static void start_container(struct json *json, const char *key, const char brackets[2])
{
    assert(json->depth < JSON_MAX_DEPTH);
    out_char(start_member(json, key), brackets[0]);
    json->closers[json->depth++] = brackets[1];
    json->is_empty = true;
}

void json_object(struct json *json, const char *key)
{
    start_container(json, key, "{}");
}

void json_array(struct json *json, const char *key)
{
    start_container(json, key, "[]");
}

void json_end(struct json *json)
{
    assert(json->depth > 0);
    json->depth--;
    if (!json->is_empty)
        new_line(json);
    json->is_empty = false;
    out_char(json->out, json->closers[json->depth]);
    if (json->depth == 0)
        out_char(json->out, '\n');
}

void json_null(struct json *json, const char *key)
{
    out_str(start_member(json, key), "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    out_str(start_member(json, key), value ? "true" : "false");
}

static char *start_number(struct json *json, const char *key)
{
    return out_reserve(start_member(json, key), NUMBER_MAX);
}

void json_int(struct json *json, const char *key, int64_t value)
{
    if (value == MISSING)
        json_null(json, key);
    else
        out_commit(json->out, number_i64(start_number(json, key), value));
}

void json_u64(struct json *json, const char *key, uint64_t value)
{
    out_commit(json->out, number_u64(start_number(json, key), value));
}

void json_real(struct json *json, const char *key, double value)
{
    if (isfinite(value))
        out_commit(json->out, number_real(start_number(json, key), value));
    else
        json_null(json, key);
}

void json_time(struct json *json, const char *key, int64_t at_s)
{
    const struct time_text time = time_text(at_s, TIME_ISO);
    json_text(json, key, at_s == MISSING ? NULL : time.text);
}

void json_text(struct json *json, const char *key, const char *text)
{
    json_slice(json, key, slice_of(text));
}

void json_slice(struct json *json, const char *key, struct slice text)
{
    if (text.data)
        put_string(start_member(json, key), text);
    else
        json_null(json, key);
}

void json_names(struct json *json, const char *key, const struct names *names)
{
    json_array(json, key);
    for (size_t i = 0; i < names->count; i++)
        json_text(json, NULL, names->items[i]);
    json_end(json);
}
