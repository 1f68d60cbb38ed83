#include "resolvers/config/value.h"

#include "connectors/json_read.h"

/* Both languages may open with # comments, so the first thing after those decides. */
bool value_is_json(struct slice text)
{
    for (struct slice line; slice_field(&text, '\n', &line);) {
        line = slice_trim(line);
        if (line.size && line.data[0] != '#')
            return line.data[0] == '{' || line.data[0] == '[' || line.data[0] == '/';
    }
    return false;
}

static struct value from_json(struct arena *arena, const struct json_value *json, const char *file)
{
    static const enum value_kind kinds[] = {
        [JSON_NULL] = VALUE_NULL,     [JSON_BOOL] = VALUE_SCALAR, [JSON_NUMBER] = VALUE_SCALAR,
        [JSON_STRING] = VALUE_SCALAR, [JSON_ARRAY] = VALUE_LIST,  [JSON_OBJECT] = VALUE_OBJECT,
    };
    struct value value = { kinds[json->kind], json->key, json->text, file, json->line };
    json_each(member, json)
        *vec_push(arena, &value.members) = from_json(arena, member, file);
    return value;
}

int value_parse_json(struct arena *arena, struct slice text, const char *file, struct value *root,
                     struct error *err)
{
    const struct json_value *json = json_parse_config(arena, text, file, VALUE_MAX_DEPTH, err);
    if (!json)
        return -1;
    *root = from_json(arena, json, file);
    return 0;
}

int value_parse(struct arena *arena, struct slice text, const char *file, struct value *root,
                struct error *err)
{
    if (value_is_json(text))
        return value_parse_json(arena, text, file, root, err);
    return value_parse_yaml(arena, text, file, root, err);
}

/* Bytes that are not UTF-8 go through as they are, since a path may have them. */
void value_print_text(struct out *out, const char *text)
{
    out_char(out, '"');
    for (; *text; text++) {
        if ((unsigned char)*text < ' ')
            out_printf(out, "\\u%04x", (unsigned)*text);
        else
            out_printf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    }
    out_char(out, '"');
}
