#include "connectors/json_read.h"

#include "common/number.h"

#include <math.h>

#define MAX_EXACT_INT 9007199254740992.0 /* 2^53 */

const struct json_value *json_get(const struct json_value *object, const char *key)
{
    json_each(member, object)
        if (member->key && strcmp(member->key, key) == 0)
            return member->kind == JSON_NULL ? NULL : member;
    return NULL;
}

bool json_is_true(const struct json_value *value)
{
    return json_is(value, JSON_BOOL) && strcmp(value->text, "true") == 0;
}

bool json_is_integer(const struct json_value *value)
{
    return json_is(value, JSON_NUMBER) && !strpbrk(value->text, ".eE");
}

const char *json_as_text(const struct json_value *value)
{
    return json_is(value, JSON_STRING) ? value->text : NULL;
}

const char *json_get_text(const struct json_value *object, const char *key)
{
    return json_as_text(json_get(object, key));
}

int64_t json_as_int(const struct json_value *value)
{
    int64_t integer;
    if (value && slice_to_i64(slice_of(value->text), &integer))
        return integer;
    const double real = json_as_real(value);
    return fabs(real) < MAX_EXACT_INT && real == trunc(real) ? (int64_t)real : MISSING;
}

double json_as_real(const struct json_value *value)
{
    double real;
    return value && slice_to_double(slice_of(value->text), &real) ? real : (double)NAN;
}

void json_print_text(struct out *out, const char *text)
{
    out_char(out, '"');
    for (const char *c = text; *c; c++) {
        if (*c == '"' || *c == '\\')
            out_char(out, '\\');
        if ((unsigned char)*c < ' ')
            out_printf(out, "\\u%04x", (unsigned)*c);
        else
            out_char(out, *c);
    }
    out_char(out, '"');
}

static void print_members(struct out *out, const struct json_value *value)
{
    const bool is_object = json_is(value, JSON_OBJECT);
    out_char(out, is_object ? '{' : '[');
    json_each(member, value) {
        if (member != value->first)
            out_char(out, ',');
        if (is_object) {
            json_print_text(out, member->key);
            out_char(out, ':');
        }
        json_print(out, member);
    }
    out_char(out, is_object ? '}' : ']');
}

void json_print(struct out *out, const struct json_value *value)
{
    if (json_is(value, JSON_OBJECT) || json_is(value, JSON_ARRAY))
        print_members(out, value);
    else if (json_is(value, JSON_STRING))
        json_print_text(out, value->text);
    else if (json_is(value, JSON_BOOL) || json_is_integer(value))
        out_str(out, value->text);
    else if (isnan(json_as_real(value)))
        out_str(out, "null");
    else
        out_commit(out, number_real(out_reserve(out, NUMBER_MAX), json_as_real(value)));
}
