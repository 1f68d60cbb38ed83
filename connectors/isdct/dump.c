#include "common/calendar.h"
#include "connectors/isdct/reader.h"

#define DATA_UNIT_BYTES 512000
#define SMART_UNIT_BYTES (32 * MIB)

/* Reading. */

struct isdct_device *isdct_find_or_add_device(struct isdct_reader *reader, struct slice serial,
                                              const struct input *in, struct error *err)
{
    const size_t count = reader->dump.devices.count;
    const size_t position = map_intern(reader->arena, &reader->serials, serial, count);
    if (position == ISDCT_MAX_DEVICES) {
        error_set(err, EFBIG, "%s: the dump has over %d devices", in->name, ISDCT_MAX_DEVICES);
        return NULL;
    }
    if (position == count)
        vec_push(reader->arena, &reader->dump.devices)->serial = slice_dup(reader->arena, serial);
    return &reader->dump.devices.items[position];
}

static void push_field(struct arena *arena, struct isdct_device *device, const char *key,
                       struct scalar value)
{
    *vec_push(arena, &device->fields) = (struct isdct_field){ key, value };
}

/* 27 Celsius
 * Returns whether it was a number, with or without a unit. */
static bool split_unit(struct arena *arena, struct scalar *value, const char **unit)
{
    if (value->kind != SCALAR_TEXT)
        return scalar_is_number(*value);
    struct slice rest = slice_of(value->text);
    const struct scalar number = scalar_parse_number(slice_word(&rest));
    const struct slice word = slice_word(&rest);
    if (number.kind == SCALAR_MISSING || slice_word(&rest).size)
        return false;
    *value = number;
    *unit = word.size ? slice_dup(arena, word) : *unit;
    return true;
}

static int64_t to_time_s(struct scalar value)
{
    const double at_s = scalar_to_real(value);
    return at_s > 0 && at_s < (double)LAST_TIME_S ? (int64_t)at_s : MISSING;
}

int isdct_add(struct isdct_reader *reader, struct isdct_device *device, const char *key,
              struct scalar value, const struct input *in, struct error *err)
{
    if (++reader->field_count > ISDCT_MAX_FIELDS)
        return fail(err, EFBIG, "%s: the dump has over %d values", in->name, ISDCT_MAX_FIELDS);
    if (strcmp(key, "temperature") == 0) {
        const char *unit = NULL;
        if (split_unit(reader->arena, &value, &unit) && unit)
            push_field(reader->arena, device, "temperature_unit", scalar_text(unit));
    } else if (strcmp(key, "endurance_analyzer") == 0) {
        const char *unit = "years";
        if (split_unit(reader->arena, &value, &unit))
            push_field(reader->arena, device, "endurance_analyzer_unit", scalar_text(unit));
        else
            value = (struct scalar){ 0 }; /* a new drive has a sentence in its place */
    }
    if (strcmp(key, "timestamp") == 0 && to_time_s(value) == MISSING)
        notes_add(reader->notes, "%s: skipped a timestamp that is not epoch seconds", in->name);
    else
        push_field(reader->arena, device, key, value);
    return 0;
}

static void keep_earliest(int64_t *earliest_s, int64_t at_s)
{
    if (at_s > 0 && at_s < LAST_TIME_S && (!*earliest_s || at_s < *earliest_s))
        *earliest_s = at_s;
}

/* timestamp_20240305233000 */
static bool read_timestamp_name(struct isdct_reader *reader, struct slice name)
{
    struct slice text = name;
    uint64_t digits;
    if (!slice_eat(&text, "timestamp_") || text.size != 14 || !slice_to_u64(text, &digits))
        return false;
    const int date = (int)(digits / 1000000), clock = (int)(digits % 1000000);
    const struct civil civil = { date / 10000,  date / 100 % 100,  date % 100,
                                 clock / 10000, clock / 100 % 100, clock % 100 };
    if (civil_is_valid(civil))
        keep_earliest(&reader->stamp_s, civil_to_time(civil, MISSING));
    else
        notes_add(reader->notes, "an Intel DCT dump's %s is no time", error_quote(name).text);
    return true;
}

/* The folder that holds a file is named for its node. */
static const char *node_of(struct arena *arena, const struct bundle_member *member)
{
    const bool is_on_disk = slice_ends(slice_of(member->in->name), member->path);
    struct slice folder;
    if (!slice_cut_last(slice_of(is_on_disk ? member->in->name : member->path), "/", &folder, NULL))
        return NULL;
    slice_cut_last(folder, "/", NULL, &folder);
    return slice_dup(arena, folder);
}

/* 1 if the member has a device. If it has none, `err` says why. */
static int read_member(struct isdct_reader *reader, const struct bundle_member *member,
                       struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct input *in = member->in;
    struct slice text;
    if (input_rest_of_report(in, &scratch, BUNDLE_MAX_MEMBER_BYTES, &text, err) < 0)
        return -1;
    const int found = slice_starts(slice_trim(text), "{")
                          ? isdct_read_json(reader, in, text, err)
                          : isdct_read_text(reader, in, text, node_of(reader->arena, member), err);
    if (found > 0)
        keep_earliest(&reader->oldest_mtime_s, member->mtime_s);
    if (found == 0)
        input_fail_empty(in, "output of Intel DCT", err);
    if (found == 0 && !in->rejected)
        notes_add(reader->notes, "%s", err->text);
    return found;
}

int isdct_read(struct isdct_reader *reader, struct bundle *bundle, const char *name,
               struct error *err)
{
    struct bundle_member member;
    struct error first_empty = { 0 };
    bool has_found = false;
    int status;
    while ((status = bundle_next(bundle, &member, err)) > 0) {
        struct slice base_name = slice_of(member.path);
        slice_cut_last(base_name, "/", NULL, &base_name);
        if (read_timestamp_name(reader, base_name))
            continue;
        const int found = read_member(reader, &member, err);
        if (found < 0)
            return -1;
        if (!found && !first_empty.code)
            first_empty = *err;
        has_found |= found > 0;
    }
    if (status < 0 || has_found)
        return status;
    if (first_empty.code)
        return fail(err, EIO, "%s", first_empty.text);
    return fail(err, EIO, "%s: holds no output of Intel DCT", name);
}

/* Merging. */

/* Reading a drive changes its counters, so its files disagree, and the result must not depend on
 * their order. The largest number wins, as it is the latest reading. A text that reports a problem
 * wins over "Healthy". */
static int by_precedence(struct scalar a, struct scalar b)
{
    if (scalar_is_number(a) && scalar_is_number(b) && scalar_compare(a, b))
        return scalar_compare(b, a);
    if (a.kind != b.kind || a.kind != SCALAR_TEXT)
        return COMPARE(b.kind, a.kind);
    const bool a_is_healthy = !*a.text || strcmp(a.text, "Healthy") == 0;
    const bool b_is_healthy = !*b.text || strcmp(b.text, "Healthy") == 0;
    return a_is_healthy != b_is_healthy ? COMPARE(a_is_healthy, b_is_healthy)
                                        : strcmp(b.text, a.text);
}

static int by_key(const void *left, const void *right)
{
    const struct isdct_field *a = left, *b = right;
    return strcmp(a->key, b->key);
}

static int by_key_then_precedence(const void *left, const void *right)
{
    const struct isdct_field *a = left, *b = right;
    const int order = by_key(a, b);
    return order ? order : by_precedence(a->value, b->value);
}

static struct isdct_field *find_field(const struct isdct_device *device, const char *key)
{
    if (!device->fields.count)
        return NULL;
    return bsearch(&(struct isdct_field){ key }, device->fields.items, device->fields.count,
                   sizeof(struct isdct_field), by_key);
}

struct scalar isdct_value(const struct isdct_device *device, const char *key)
{
    const struct isdct_field *field = find_field(device, key);
    return field ? field->value : (struct scalar){ 0 };
}

/* Keeps the fields in order. A missing value changes nothing. */
static void set_field(struct arena *arena, struct isdct_device *device, const char *key,
                      struct scalar value)
{
    if (value.kind == SCALAR_MISSING)
        return;
    struct isdct_field *field = find_field(device, key);
    if (!field) {
        field = vec_push(arena, &device->fields);
        for (; field > device->fields.items && strcmp(field[-1].key, key) > 0; field--)
            *field = field[-1];
    }
    *field = (struct isdct_field){ key, value };
}

static void derive_fields(struct arena *arena, struct isdct_device *device)
{
    static const struct {
        const char *key, *from;
        int64_t unit_bytes;
    } sizes[] = {
        { "data_units_read_bytes", "data_units_read", DATA_UNIT_BYTES },
        { "data_units_written_bytes", "data_units_written", DATA_UNIT_BYTES },
        { "smart_nand_bytes_written_bytes", "smart_nand_bytes_written_raw", SMART_UNIT_BYTES },
        { "smart_host_bytes_written_bytes", "smart_host_bytes_written_raw", SMART_UNIT_BYTES },
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const int64_t units = scalar_to_int(isdct_value(device, sizes[i].from));
        int64_t bytes;
        if (units >= 0 && !__builtin_mul_overflow(units, sizes[i].unit_bytes, &bytes))
            set_field(arena, device, sizes[i].key, scalar_int(bytes));
    }
    const double nand = scalar_to_real(isdct_value(device, "smart_nand_bytes_written_raw"));
    const double host = scalar_to_real(isdct_value(device, "smart_host_bytes_written_raw"));
    if (host > 0)
        set_field(arena, device, "write_amplification_factor", scalar_real(nand / host));
}

static int by_serial(const void *left, const void *right)
{
    const struct isdct_device *a = left, *b = right;
    return strcmp(a->serial, b->serial);
}

static int64_t own_time_s(const struct isdct_device *device)
{
    return to_time_s(isdct_value(device, "timestamp"));
}

struct isdct_dump isdct_finish(struct isdct_reader *reader)
{
    struct isdct_dump dump = reader->dump;
    int64_t stated_s = reader->stamp_s;
    vec_sort(&dump.devices, by_serial);
    vec_each(struct isdct_device, device, &dump.devices) {
        vec_sort(&device->fields, by_key_then_precedence);
        vec_unique(&device->fields, by_key);
        derive_fields(reader->arena, device);
        keep_earliest(&stated_s, own_time_s(device));
    }
    dump.at_s = stated_s ? stated_s : reader->oldest_mtime_s;
    if (!dump.at_s)
        dump.at_s = MISSING;
    vec_each(struct isdct_device, device, &dump.devices) {
        const int64_t own_s = own_time_s(device);
        set_field(reader->arena, device, "timestamp",
                  scalar_int(own_s == MISSING ? dump.at_s : own_s));
    }
    return dump;
}

const struct isdct_device *isdct_device(const struct isdct_dump *dump, const char *serial)
{
    if (!dump->devices.count)
        return NULL;
    return bsearch(&(struct isdct_device){ serial }, dump->devices.items, dump->devices.count,
                   sizeof(struct isdct_device), by_serial);
}
