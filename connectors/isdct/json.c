/* A dump that was parsed before, by pytokio or as our own devices.json:
 *
 *     {"CVF8527500014P0DGN-1": {"node_name": "bb01", "timestamp": 1709710200, ...}, ...} */
#include "connectors/isdct/reader.h"
#include "connectors/json_read.h"

/* An integer that does not fit in 64 bits is kept as text, so that it loses no digit. */
static struct scalar to_value(struct arena *arena, const struct json_value *item)
{
    const int64_t integer = json_as_int(item);
    if (item->kind == JSON_BOOL)
        return scalar_bool(json_is_true(item));
    if (item->kind == JSON_STRING || (integer == MISSING && json_is_integer(item)))
        return scalar_text(arena_strdup(arena, item->text));
    return integer != MISSING ? scalar_int(integer) : scalar_real(json_as_real(item));
}

static int read_device(struct isdct_reader *reader, const struct input *in,
                       const struct json_value *object, struct error *err)
{
    struct isdct_device *device = isdct_find_or_add_device(reader, slice_of(object->key), in, err);
    if (!device)
        return -1;
    json_each(item, object) {
        const char *key = isdct_shared_key(reader, slice_of(item->key));
        if (json_is(item, JSON_ARRAY) || json_is(item, JSON_OBJECT))
            notes_add(reader->notes, "%s: skipped %s, which is no plain value", in->name,
                      error_quote(slice_of(key)).text);
        else if (isdct_add(reader, device, key, to_value(reader->arena, item), in, err) < 0)
            return -1;
    }
    return 0;
}

int isdct_read_json(struct isdct_reader *reader, struct input *in, struct slice text,
                    struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct json_value *root = json_parse(&scratch, text, err);
    if (!root)
        return fail_within(err, "%s", in->name);
    bool has_found = false;
    json_each(object, root) {
        if (!json_is(object, JSON_OBJECT) || !object->first || !object->key || !*object->key) {
            notes_add(reader->notes, "%s: skipped %s, which is no device", in->name,
                      error_quote(slice_of(object->key)).text);
            continue;
        }
        if (read_device(reader, in, object, err) < 0)
            return -1;
        has_found = true;
    }
    return has_found;
}
