/* ssd/: the drives' counters, and what changed between dumps. */
#include "resolvers/sources/isdct/ssd.h"

#include "common/number.h"
#include "fs/render/scalar.h"
#include "fs/route.h"
#include "resolvers/analysis/ssd_changes.h"

#include <math.h>

enum {
    FIXED_COLUMNS = 2 /* the others are named for their keys */
};

static const struct column device_columns[] = {
    { "timestamp", "when the dump was taken" },
    { "serial", "the device's serial number; a card may be two devices" },
    { "node_name", "the node that it is in" },
    { "physical_size", "its capacity, in bytes" },
    { "power_on_hours", "its age" },
    { "percentage_used", "its own estimate of its wear" },
    { "available_spare", "the percentage of spare capacity left" },
    { "temperature_celsius", "its temperature" },
    { "data_units_read_bytes", "read in its lifetime" },
    { "data_units_written_bytes", "written in its lifetime" },
    { "host_read_commands", "reads in its lifetime" },
    { "host_write_commands", "writes in its lifetime" },
    { "smart_host_bytes_written_bytes", "written by the host, as SMART counts it" },
    { "smart_nand_bytes_written_bytes", "written to flash" },
    { "write_amplification_factor", "the second over the first" },
    { "power_cycles", "times that it was switched on" },
    { "unsafe_shutdowns", "times that it lost power unwarned" },
    { "critical_warnings", "NVMe's warning bits" },
    { "media_errors", "data that could not be recovered" },
    { "number_of_error_info_log_entries", "errors that the controller has logged" },
    { "crc_error_count", "checksum errors on the link" },
    { "end_to_end_error_detection_count", "errors found on the way through the device" },
    { "erase_fail_count", "failures to erase flash" },
    { "program_fail_count", "failures to write flash" },
    { "smart_pli_lock_loss_count_raw", "times that the link's clock lost its lock" },
    { "thermal_throttle_count", "times that it slowed down to cool" },
    { "pci_link_gen_speed", "the link's PCIe generation" },
    { "pci_link_width", "its lanes" },
    { "firmware", "the firmware's version" },
    { "device_path", "the block device on its node" },
    { "product_family", "what kind of drive it is" },
    { "device_status", "Healthy, or what is wrong" },
    { 0 },
};

static void write_row(struct csv *csv, const struct isdct_device *device)
{
    csv_time(csv, scalar_to_int(isdct_value(device, "timestamp")));
    csv_text(csv, device->serial);
    for (const struct column *column = device_columns + FIXED_COLUMNS; column->name; column++)
        csv_scalar(csv, isdct_value(device, column->name));
    csv_end_row(csv);
}

static int devices_table(struct view *view, struct csv *csv, struct error *err)
{
    struct ssd_locations places = { 0 };
    if (ssd_find(view->req, view->window, &places, err) < 0)
        return -1;
    vec_each(const struct ssd_location, place, &places) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct isdct_dump dump;
        if (ssd_load(view->req, &scratch, place, &dump, err) < 0 || out_check(csv->out, err) < 0)
            return -1;
        vec_each(const struct isdct_device, device, &dump.devices)
            write_row(csv, device);
    }
    return 0;
}

static void write_fields(struct json *json, const char *serial, const struct isdct_fields *fields)
{
    json_object(json, serial);
    vec_each(const struct isdct_field, field, fields)
        json_scalar(json, field->key, field->value);
    json_end(json);
}

static int devices_document(struct view *view, struct json *json, struct error *err)
{
    struct ssd_locations places = { 0 };
    struct isdct_dump dump;
    if (ssd_find(view->req, view->window, &places, err) < 0)
        return -1;
    if (!places.count)
        return fail(err, ENOENT, "isdct_files has no dump of this time");
    if (ssd_load(view->req, view->arena, &places.items[places.count - 1], &dump, err) < 0)
        return -1;
    vec_each(const struct isdct_device, device, &dump.devices)
        write_fields(json, device->serial, &device->fields);
    return 0;
}

/* Changes. */

enum {
    CHANGED_KEYS,
    ALL_KEYS
};

static int load_changes(struct view *view, struct window *span, struct ssd_changes *changes,
                        struct error *err)
{
    struct ssd_location pair[2];
    struct isdct_dump old, now;
    const int found = ssd_find_pair(view->req, view->window, pair, err);
    if (found == 0)
        return fail(err, ENOENT, "isdct_files has no earlier dump to compare with");
    if (found < 0 || ssd_load(view->req, view->arena, &pair[0], &old, err) < 0 ||
        ssd_load(view->req, view->arena, &pair[1], &now, err) < 0)
        return -1;
    *span = (struct window){ pair[0].at_s, pair[1].at_s };
    *changes = ssd_compare(view->arena, &old, &now, view->route->variant == ALL_KEYS);
    return 0;
}

static void write_serials(struct json *json, const char *key, const struct ssd_devices *devices)
{
    json_array(json, key);
    for (size_t i = 0; i < devices->count; i++)
        json_text(json, NULL, devices->items[i]->serial);
    json_end(json);
}

static void write_errors(struct json *json, const struct ssd_changes *changes)
{
    json_array(json, "errors");
    vec_each(const struct ssd_error, error, &changes->errors) {
        json_object(json, NULL);
        json_scalar(json, "node_name", isdct_value(error->device, "node_name"));
        json_text(json, "serial", error->device->serial);
        json_text(json, "counter", error->change.key);
        json_scalar(json, "change", error->change.value);
        json_end(json);
    }
    json_end(json);
}

static void write_workload(struct json *json, const struct ssd_workload *workload)
{
    json_object(json, "workload");
    json_scalar(json, "read_bytes", workload->read_bytes);
    json_scalar(json, "write_bytes", workload->write_bytes);
    json_scalar(json, "read_ops", workload->read_ops);
    json_scalar(json, "write_ops", workload->write_ops);
    json_real(json, "write_amplification_factor", workload->write_amplification);
    json_end(json);
}

static void write_reduced(struct arena *arena, struct json *json, const struct ssd_changes *changes)
{
    json_object(json, "reduced");
    vec_each(const struct ssd_reduction, r, &changes->reduced) {
        json_int(json, arena_printf(arena, "count_%s", r->key), r->count);
        if (!r->numbers)
            continue;
        json_scalar(json, arena_printf(arena, "sum_%s", r->key), r->sum);
        json_scalar(json, arena_printf(arena, "min_%s", r->key), r->min);
        json_scalar(json, arena_printf(arena, "max_%s", r->key), r->max);
        json_real(json, arena_printf(arena, "ave_%s", r->key),
                  scalar_to_real(r->sum) / (double)r->numbers);
    }
    json_end(json);
}

static int changes_document(struct view *view, struct json *json, struct error *err)
{
    struct window span;
    struct ssd_changes changes;
    if (load_changes(view, &span, &changes, err) < 0)
        return -1;
    json_time(json, "start", span.start_s);
    json_time(json, "end", span.end_s);
    write_errors(json, &changes);
    write_serials(json, "added_devices", &changes.added);
    write_serials(json, "removed_devices", &changes.removed);
    write_workload(json, &changes.workload);
    write_reduced(view->arena, json, &changes);
    json_object(json, "devices");
    vec_each(const struct ssd_change, change, &changes.changed)
        write_fields(json, change->device->serial, &change->fields);
    json_end(json);
    return 0;
}

/* errors.txt: the same changes as text. */

static void print_device(struct out *out, const struct isdct_device *device)
{
    const struct scalar node = isdct_value(device, "node_name");
    out_str(out, "  ");
    out_plain(out, slice_of(node.kind == SCALAR_TEXT ? node.text : "unknown"));
    out_char(out, ' ');
    out_plain(out, slice_of(device->serial));
}

static void print_devices(struct out *out, const char *heading, const struct ssd_devices *devices)
{
    out_printf(out, "\n%s: %zu\n", heading, devices->count);
    for (size_t i = 0; i < devices->count; i++) {
        print_device(out, devices->items[i]);
        out_char(out, '\n');
    }
}

static void print_error(struct out *out, const struct ssd_error *error)
{
    const struct scalar change = error->change.value;
    print_device(out, error->device);
    out_printf(out, " %s ", error->change.key);
    if (change.kind == SCALAR_TEXT)
        out_plain(out, slice_of(change.text));
    else if (change.kind == SCALAR_INT)
        out_commit(out, number_i64(out_reserve(out, NUMBER_MAX), change.integer));
    else
        out_commit(out, number_real(out_reserve(out, NUMBER_MAX), change.real));
    out_char(out, '\n');
}

static void print_workload(struct out *out, const struct ssd_workload *workload)
{
    out_printf(out, "\nRead: %s in %s commands\n",
               human_bytes(scalar_to_real(workload->read_bytes)).text,
               human_count(scalar_to_int(workload->read_ops)).text);
    out_printf(out, "Written: %s in %s commands\n",
               human_bytes(scalar_to_real(workload->write_bytes)).text,
               human_count(scalar_to_int(workload->write_ops)).text);
    if (isfinite(workload->write_amplification))
        out_printf(out, "Write amplification: %.2f\n", workload->write_amplification);
    else
        out_str(out, "Write amplification: unknown\n");
}

static int errors_text(struct view *view, struct out *out, struct error *err)
{
    struct window span;
    struct ssd_changes changes;
    if (load_changes(view, &span, &changes, err) < 0)
        return -1;
    out_printf(out, "SSDs from %s to %s\n\nErrors: %zu\n", time_text(span.start_s, TIME_ISO).text,
               time_text(span.end_s, TIME_ISO).text, changes.errors.count);
    vec_each(const struct ssd_error, error, &changes.errors)
        print_error(out, error);
    print_devices(out, "Removed", &changes.removed);
    print_devices(out, "Installed", &changes.added);
    print_workload(out, &changes.workload);
    return 0;
}

static int is_configured(struct view *view, UNUSED struct error *err)
{
    return ssd_is_configured(view->req->config);
}

static int list_days(struct view *view, struct days *days, struct error *err)
{
    return ssd_days(view->req, days, err);
}

static int has_dump(struct view *view, struct error *err)
{
    struct ssd_locations places = { 0 };
    return ssd_find(view->req, view->window, &places, err) < 0 ? -1 : places.count > 0;
}

static int has_pair(struct view *view, struct error *err)
{
    struct ssd_location pair[2];
    return ssd_find_pair(view->req, view->window, pair, err);
}

const struct route ssd_routes[] = {
    { "ssd/", "SSDs, as Intel's Data Center Tool saw them", .exists = is_configured },
    { "ssd/{when}/", "the dumps taken in a window", .exists = has_dump, .days = list_days },
    { "ssd/{when}/devices.csv", "one row a dump and device: wear, traffic and error counters",
      .table = devices_table, .columns = device_columns, .notes_loss = true },
    { "ssd/{when}/devices.json", "every key of every device, in the window's last dump",
      .document = devices_document, .notes_loss = true },
    { "ssd/{when}/changes.json", "what changed from the dump before the window to its last",
      .exists = has_pair, .document = changes_document, .notes_loss = true,
      .variant = CHANGED_KEYS },
    { "ssd/{when}/changes-all.json", "the same with the unchanged keys too", .exists = has_pair,
      .document = changes_document, .notes_loss = true, .variant = ALL_KEYS, .is_unlisted = true },
    { "ssd/{when}/errors.txt", "the new errors, swapped devices and traffic of that time",
      .exists = has_pair, .text = errors_text, .notes_loss = true },
    { 0 },
};
