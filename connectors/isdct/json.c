/* A dump that was parsed before, by pytokio or as our own devices.json:
 *
 *     {"CVF8527500014P0DGN-1": {"node_name": "bb01", "timestamp": 1709710200, ...}, ...} */
#include "connectors/isdct/forms.h"
#include "connectors/json_read.h"

/* The fewest digits of an integer that json_parse() hands over as a string. */
#define LONG_NUMERAL 16

static struct scalar to_value(struct arena *arena, const cJSON *item)
{
    const char *text = cJSON_GetStringValue(item);
    const int64_t integer = json_as_int(item);
    if (cJSON_IsBool(item))
        return scalar_bool(cJSON_IsTrue(item));
    if (text && (integer == MISSING || strlen(text) < LONG_NUMERAL))
        return scalar_text(arena_strdup(arena, text));
    return integer != MISSING ? scalar_int(integer) : scalar_real(json_as_real(item));
}

static int read_device(struct isdct_reader *reader, const struct input *in, const cJSON *object,
                       struct error *err)
{
    struct isdct_device *device = isdct_claim(reader, slice_of(object->string), in, err);
    if (!device)
        return -1;
    for (const cJSON *item = object->child; item; item = item->next) {
        const char *key = isdct_shared_key(reader, slice_of(item->string));
        if (cJSON_IsArray(item) || cJSON_IsObject(item))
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
    AUTO_JSON cJSON *root = json_parse(text, err);
    if (!root)
        return fail_within(err, "%s", in->name);
    bool has_found = false;
    for (const cJSON *object = root->child; object; object = object->next) {
        if (!cJSON_IsObject(object) || !object->child || !*object->string) {
            notes_add(reader->notes, "%s: skipped %s, which is no device", in->name,
                      error_quote(slice_of(object->string)).text);
            continue;
        }
        if (read_device(reader, in, object, err) < 0)
            return -1;
        has_found = true;
    }
    return has_found;
}
