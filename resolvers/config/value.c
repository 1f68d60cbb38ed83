#include "resolvers/config/value.h"

/* Both languages may open with # comments, so the first thing after those decides. */
static bool starts_like_json(struct slice text)
{
    for (struct slice line; slice_field(&text, '\n', &line);) {
        line = slice_trim(line);
        if (line.size && line.data[0] != '#')
            return line.data[0] == '{' || line.data[0] == '[' || line.data[0] == '/';
    }
    return false;
}

int value_parse(struct arena *arena, struct slice text, const char *file, struct value *root,
                struct error *err)
{
    if (starts_like_json(text))
        return value_parse_json(arena, text, file, root, err);
    return value_parse_yaml(arena, text, file, root, err);
}
