/* json_read.h: reads JSON into a tree in an arena.
 *
 * The usual libraries lose what sources and configs need kept. Here a number keeps all its digits,
 * a string keeps bytes that are not UTF-8, and an object keeps repeated keys, each with its line.
 * A NUL or half a surrogate pair in a string becomes U+FFFD.
 *
 * The functions that inspect a value accept NULL, and give the missing value for one of the wrong
 * kind. Those for numbers also take numerals in strings, as log shippers often store them. */
#pragma once

#include "common/out.h"

#define JSON_READ_MAX_VALUES 4000000
#define JSON_READ_MAX_DEPTH 64

enum json_kind {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
};

struct json_value {
    enum json_kind kind;
    uint32_t line;                  /* where the value, or its key, starts */
    const char *key;                /* NULL outside an object */
    const char *text;               /* a string's contents, or a number or bool as written */
    const struct json_value *first; /* member of an array or object */
    const struct json_value *next;  /* member of the same parent */
};

/* Reads all of `text` as one value. NaN and Infinity, which Python writes, are read as null. Fails
 * with EIO, or EFBIG past the limits, in a sentence for the caller to put a name before. */
const struct json_value *json_parse(struct arena *arena, struct slice text, struct error *err);

/* Reads JSON that a person wrote, in which comments and trailing commas are allowed. Fails with
 * EINVAL, in a sentence that starts with `file` and the line. */
const struct json_value *json_parse_config(struct arena *arena, struct slice text, const char *file,
                                           int max_depth, struct error *err);

static inline bool json_is(const struct json_value *value, enum json_kind kind)
{
    return value && value->kind == kind;
}

static inline const struct json_value *json_first(const struct json_value *parent)
{
    return parent ? parent->first : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name */
#define json_each(member, parent) \
    for (const struct json_value *member = json_first(parent); member; member = member->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first member with this key, or NULL if it is absent or null. */
const struct json_value *json_get(const struct json_value *object, const char *key);

bool json_is_true(const struct json_value *value);
bool json_is_integer(const struct json_value *value); /* a number of digits alone, however many */
const char *json_as_text(const struct json_value *value);
const char *json_get_text(const struct json_value *object, const char *key);
int64_t json_as_int(const struct json_value *value); /* MISSING for a fraction, too */
double json_as_real(const struct json_value *value); /* finite, or NAN */

/* Writes `value` on one line, without losing a digit of an integer or a bit of a double. */
void json_print(struct out *out, const struct json_value *value);
void json_print_text(struct out *out, const char *text); /* as a JSON string */
