/* value.h: a config file as a tree that remembers its line numbers. */
#pragma once

#include "common/error.h"
#include "common/out.h"
#include "common/slice.h"
#include "common/vec.h"

#define VALUE_MAX_DEPTH 32

enum value_kind {
    VALUE_NULL,
    VALUE_SCALAR, /* a string, number or truth value: the key's type says how to read it */
    VALUE_LIST,
    VALUE_OBJECT,
};

struct value {
    enum value_kind kind;
    const char *key;  /* within an object */
    const char *text; /* of a scalar */
    const char *file;
    size_t line;
    VEC(struct value) members; /* in the file's order */
};

/* JSON, with comments and trailing commas allowed, if the text starts like it; otherwise YAML, in
 * whose unquoted scalars ${NAME} and $NAME come from the environment. Failures are EINVAL. */
int value_parse(struct arena *arena, struct slice text, const char *file, struct value *root,
                struct error *err);

/* The same, where the language is known. */
int value_parse_yaml(struct arena *arena, struct slice text, const char *file, struct value *root,
                     struct error *err);
int value_parse_json(struct arena *arena, struct slice text, const char *file, struct value *root,
                     struct error *err);

bool value_is_json(struct slice text); /* as value_parse() decides */

/* Writes `text` as a quoted string, which both languages read back. */
void value_print_text(struct out *out, const char *text);
