#include "resolvers/analysis/ssd_changes.h"

#include "common/number.h"

#include <math.h>

static bool is_error_counter(const char *key)
{
    static const char *keys[] = {
        "crc_error_count",
        "critical_warnings",
        "end_to_end_error_detection_count",
        "erase_fail_count",
        "media_errors",
        "number_of_error_info_log_entries",
        "pci_link_gen_speed",
        "pci_link_width",
        "program_fail_count",
        "smart_crc_error_count_raw",
        "smart_endto_end_error_detection_count_raw",
        "smart_erase_fail_count_raw",
        "smart_pli_lock_loss_count_raw",
        "smart_program_fail_count_raw",
        "thermal_throttle_count",
    };
    return names_contain(&(struct names){ keys, COUNT_OF(keys) }, key);
}

static const char *as_text(struct arena *arena, struct scalar value)
{
    char digits[NUMBER_MAX];
    if (value.kind == SCALAR_TEXT)
        return value.text;
    const char *end = value.kind == SCALAR_REAL ? number_real(digits, value.real)
                                                : number_i64(digits, value.integer);
    return arena_copy(arena, digits, (size_t)(end - digits));
}

/* pytokio's JSON has 2333802800 for the bootloader that the tool calls 8B1B0130. */
static bool is_hex_of(struct scalar text, struct scalar number)
{
    uint64_t value;
    return text.kind == SCALAR_TEXT && number.kind == SCALAR_INT &&
           slice_to_hex(slice_of(text.text), &value) && value == (uint64_t)number.integer;
}

static struct scalar difference(struct arena *arena, struct scalar old, struct scalar now)
{
    if (old.kind == SCALAR_MISSING || now.kind == SCALAR_MISSING)
        return (struct scalar){ 0 };
    if (scalar_is_number(old) && scalar_is_number(now))
        return scalar_subtract(now, old);
    const char *before = as_text(arena, old), *after = as_text(arena, now);
    if (strcmp(before, after) == 0 || is_hex_of(old, now) || is_hex_of(now, old))
        return scalar_text("");
    return scalar_text(arena_printf(arena, "+++%s ---%s", after, before));
}

static bool is_unchanged(struct scalar change)
{
    return change.kind == SCALAR_TEXT ? !*change.text : scalar_to_real(change) == 0;
}

static void compare_device(struct arena *arena, const struct isdct_device *old,
                           const struct isdct_device *now, bool keeps_unchanged,
                           struct ssd_changes *changes)
{
    struct ssd_change change = { now };
    vec_each(const struct isdct_field, field, &now->fields) {
        const struct isdct_field changed = {
            field->key, difference(arena, isdct_value(old, field->key), field->value)
        };
        if (changed.value.kind == SCALAR_MISSING)
            continue;
        if (keeps_unchanged || !is_unchanged(changed.value))
            *vec_push(arena, &change.fields) = changed;
        if (!is_unchanged(changed.value) && is_error_counter(changed.key))
            *vec_push(arena, &changes->errors) = (struct ssd_error){ now, changed };
    }
    if (change.fields.count)
        *vec_push(arena, &changes->changed) = change;
}

/* NAN if it is unknown, or the counter was reset. */
static double growth(const struct isdct_device *old, const struct isdct_device *now,
                     const char *key, struct scalar *sum)
{
    const struct scalar grown = scalar_subtract(isdct_value(now, key), isdct_value(old, key));
    if (!scalar_is_number(grown) || scalar_to_real(grown) < 0)
        return NAN;
    if (sum)
        *sum = sum->kind == SCALAR_MISSING ? grown : scalar_add(*sum, grown);
    return scalar_to_real(grown);
}

static struct ssd_workload workload_between(const struct isdct_dump *old,
                                            const struct isdct_dump *now)
{
    struct ssd_workload workload = { 0 };
    double all_nand = 0, all_host = 0;
    vec_each(const struct isdct_device, device, &now->devices) {
        const struct isdct_device *before = isdct_device(old, device->serial);
        if (!before)
            continue;
        growth(before, device, "data_units_read_bytes", &workload.read_bytes);
        growth(before, device, "data_units_written_bytes", &workload.write_bytes);
        growth(before, device, "host_read_commands", &workload.read_ops);
        growth(before, device, "host_write_commands", &workload.write_ops);
        const double nand = growth(before, device, "smart_nand_bytes_written_raw", NULL);
        const double host = growth(before, device, "smart_host_bytes_written_raw", NULL);
        if (!isnan(nand + host)) {
            all_nand += nand;
            all_host += host;
        }
    }
    workload.write_amplification = all_host > 0 ? all_nand / all_host : NAN;
    return workload;
}

static void reduce_one(struct ssd_reduction *reduction, struct scalar value)
{
    reduction->count++;
    if (!scalar_is_number(value))
        return;
    const bool is_first = reduction->numbers++ == 0;
    reduction->sum = is_first ? value : scalar_add(reduction->sum, value);
    if (is_first || scalar_compare(value, reduction->min) < 0)
        reduction->min = value;
    if (is_first || scalar_compare(value, reduction->max) > 0)
        reduction->max = value;
}

static int by_key(const void *left, const void *right)
{
    const struct ssd_reduction *a = left, *b = right;
    return strcmp(a->key, b->key);
}

static void reduce(struct arena *arena, struct ssd_changes *changes)
{
    struct map positions = { 0 };
    vec_each(const struct ssd_change, change, &changes->changed) {
        vec_each(const struct isdct_field, field, &change->fields) {
            const size_t count = changes->reduced.count;
            const size_t position = map_intern(arena, &positions, slice_of(field->key), count);
            if (position == count)
                vec_push(arena, &changes->reduced)->key = field->key;
            reduce_one(&changes->reduced.items[position], field->value);
        }
    }
    vec_sort(&changes->reduced, by_key);
}

struct ssd_changes ssd_compare(struct arena *arena, const struct isdct_dump *old,
                               const struct isdct_dump *now, bool keeps_unchanged)
{
    struct ssd_changes changes = { .workload = workload_between(old, now) };
    vec_each(const struct isdct_device, device, &old->devices)
        if (!isdct_device(now, device->serial))
            *vec_push(arena, &changes.removed) = device;
    vec_each(const struct isdct_device, device, &now->devices) {
        const struct isdct_device *before = isdct_device(old, device->serial);
        if (before)
            compare_device(arena, before, device, keeps_unchanged, &changes);
        else
            *vec_push(arena, &changes.added) = device;
    }
    reduce(arena, &changes);
    return changes;
}
