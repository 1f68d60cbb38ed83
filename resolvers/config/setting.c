/* Reading objects by their tables. The types of single values are in setting_types.c. */
#include "resolvers/config/setting.h"

#include "common/map.h"

#include <stdarg.h>
#include <stdio.h>

int setting_fail(struct setting_reader *reader, const struct value *value, const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    return fail_at(reader->err, EINVAL, value->file, value->line, "%s%s%s",
                   reader->key ? reader->key : "", reader->key ? ": " : "", cause.text);
}

int setting_expect(struct setting_reader *reader, const struct value *value, enum value_kind kind,
                   const char *example)
{
    static const char *const kinds[] = {
        [VALUE_NULL] = "nothing",
        [VALUE_SCALAR] = "a single value",
        [VALUE_LIST] = "a list",
        [VALUE_OBJECT] = "an object",
    };
    if (value->kind == kind)
        return 0;
    return setting_fail(reader, value, "expected %s, got %s", example, kinds[value->kind]);
}

const char *setting_getenv(struct setting_reader *reader, const char *name)
{
    const char *text = getenv(name);
    reader->digest = hash_bytes(slice_of(text), reader->digest);
    return text && *text ? text : NULL;
}

static const char *dotted_key(const struct setting_reader *reader, const struct value *member)
{
    if (!reader->key || !member->key)
        return member->key ? member->key : reader->key;
    return arena_printf(reader->arena, "%s.%s", reader->key, member->key);
}

int setting_member(struct setting_reader *reader, const struct value *member, setting_type *type,
                   void *to)
{
    if (member->kind == VALUE_NULL)
        return 0;
    const char *outer = reader->key;
    reader->key = dotted_key(reader, member);
    const int result = type(reader, member, to);
    reader->key = outer;
    return result;
}

int setting_defaults(struct setting_reader *reader, const struct setting *table, void *to)
{
    for (; table && table->key; table++) {
        if (!table->fallback)
            continue;
        struct value value = { VALUE_SCALAR, .text = table->fallback, .file = "(default)" };
        if (*table->fallback && strchr("[{\"", *table->fallback) &&
            value_parse_json(reader->arena, slice_of(table->fallback), value.file, &value,
                             reader->err) < 0)
            return -1;
        value.key = table->key;
        if (setting_member(reader, &value, table->type, (char *)to + table->offset) < 0)
            return -1;
    }
    return 0;
}

const struct setting *setting_find(const struct setting *table, const char *key)
{
    for (; table && table->key; table++)
        if (slice_is_nocase(slice_of(key), table->key))
            return table;
    return NULL;
}

/* Levenshtein's distance, a row at a time. */
static size_t edit_distance(struct slice a, struct slice b)
{
    size_t row[65];
    b = slice_head(b, COUNT_OF(row) - 1);
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < MIN(a.size, COUNT_OF(row)); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.size; j++) {
            const size_t replaced = diagonal + (a.data[i] != b.data[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b.size];
}

void setting_warn_unknown(struct setting_reader *reader, const struct value *member,
                          const struct names *known)
{
    if (member->key[0] == '_') /* pytokio's way to write a comment */
        return;
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < known->count; i++) {
        const size_t distance = edit_distance(slice_of(member->key), slice_of(known->items[i]));
        if (distance < least) {
            least = distance;
            nearest = known->items[i];
        }
    }
    names_add(reader->arena, reader->warnings,
              arena_printf(reader->arena, "%s:%zu: %s: unknown key, ignored; the nearest is '%s'",
                           member->file, member->line, dotted_key(reader, member), nearest));
}

int setting_object(struct setting_reader *reader, const struct value *value,
                   const struct setting *table, void *to)
{
    struct names known = { 0 };
    for (const struct setting *row = table; row->key; row++)
        names_add(reader->arena, &known, row->key);
    const char *example = arena_printf(reader->arena, "an object with keys from: %s",
                                       names_join(reader->arena, &known, ", "));
    if (setting_expect(reader, value, VALUE_OBJECT, example) < 0 ||
        setting_defaults(reader, table, to) < 0)
        return -1;

    vec_each(const struct value, member, &value->members) {
        const struct setting *row = setting_find(table, member->key);
        if (!row)
            setting_warn_unknown(reader, member, &known);
        else if (setting_member(reader, member, row->type, (char *)to + row->offset) < 0)
            return -1;
    }
    return 0;
}
