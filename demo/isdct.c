/* Intel DCT dumps of the burst buffer's drives, taken late on each whole day: the last two as the
 * tool's own text in a tarball, and earlier ones as the JSON that pytokio makes of it. */
#include "demo/noise.h"
#include "demo/sources.h"

#include <inttypes.h>

#define DUMP_MINUTE (23 * 60 + 30)
#define DRIVES_PER_NODE 2
#define MODEL "Intel SSD DC P3608 Series"

static const char *const serials[] = {
    "CVF8527500014P0DGN-1", "CVF8527500014P0DGN-2", SSD_FAILING,
    "CVF8527500024P0DGN-2", "CVF8527500034P0DGN-1", SSD_REMOVED,
};

enum metric {
    ZERO,
    HUNDRED,
    LINK_SPEED,
    LINK_WIDTH,
    SIZE_BYTES,
    TEMPERATURE,
    HOURS,
    UNITS_READ, /* of 512,000 bytes */
    UNITS_WRITTEN,
    READ_COMMANDS,
    WRITE_COMMANDS,
    HOST_WRITTEN, /* in 32 MiB */
    NAND_WRITTEN,
    CRC_ERRORS,
    MEDIA_ERRORS,
    METRIC_COUNT,
};

struct drive {
    const char *serial, *node;
    int index;
    int64_t metrics[METRIC_COUNT];
};

enum page {
    DRIVE_INFO,
    SENSOR_INFO,
    PERFORMANCE_INFO,
    HEALTH_INFO,
    SMART_INFO,
    PAGE_COUNT
};

static const struct {
    const char *file, *title;
} pages[PAGE_COUNT] = {
    { "drive_info", MODEL },
    { "sensor_info", MODEL },
    { "performance_info", MODEL },
    { "smarthealthinfo", "SMART and Health Information" },
    { "smart_info", "SMART Attributes" },
};

static const struct field {
    enum page page;
    const char *label, *key; /* in the text, and in JSON */
    enum metric metric;
    bool is_hex;
    unsigned smart_id;
} fields[] = {
    { DRIVE_INFO, "PCILinkGenSpeed", "pci_link_gen_speed", LINK_SPEED },
    { DRIVE_INFO, "PCILinkWidth", "pci_link_width", LINK_WIDTH },
    { DRIVE_INFO, "PhysicalSize", "physical_size", SIZE_BYTES },
    { SENSOR_INFO, "AvailableSpare", "available_spare", HUNDRED },
    { SENSOR_INFO, "CrcErrorCount", "crc_error_count", CRC_ERRORS },
    { SENSOR_INFO, "EraseFailCount", "erase_fail_count", ZERO },
    { SENSOR_INFO, "PercentageUsed", "percentage_used", ZERO },
    { SENSOR_INFO, "PowerOnHours", "power_on_hours", HOURS, true },
    { SENSOR_INFO, "ProgramFailCount", "program_fail_count", ZERO },
    { SENSOR_INFO, "Temperature", "temperature", TEMPERATURE },
    { SENSOR_INFO, "ThermalThrottleCount", "thermal_throttle_count", ZERO },
    { PERFORMANCE_INFO, "DataUnitsRead", "data_units_read", UNITS_READ, true },
    { PERFORMANCE_INFO, "DataUnitsWritten", "data_units_written", UNITS_WRITTEN, true },
    { PERFORMANCE_INFO, "HostReadCommands", "host_read_commands", READ_COMMANDS, true },
    { PERFORMANCE_INFO, "HostWriteCommands", "host_write_commands", WRITE_COMMANDS, true },
    { HEALTH_INFO, "Critical Warnings", "critical_warnings", ZERO },
    { HEALTH_INFO, "Media Errors", "media_errors", MEDIA_ERRORS, true },
    { HEALTH_INFO, "Temperature - Celsius", "temperature_celsius", TEMPERATURE },
    { SMART_INFO, "CRC Error Count", "smart_crc_error_count", CRC_ERRORS, .smart_id = 0xC7 },
    { SMART_INFO, "NAND Bytes Written", "smart_nand_bytes_written", NAND_WRITTEN,
      .smart_id = 0xF4 },
    { SMART_INFO, "Host Bytes Written", "smart_host_bytes_written", HOST_WRITTEN,
      .smart_id = 0xF5 },
};

/* One drive gains errors on each of the last three days, and another is replaced on the last. */
static struct drive drive_on(struct arena *arena, const struct scenario *scenario, size_t slot,
                             int32_t day)
{
    const int days_back = scenario->last_whole_day - day;
    const bool has_troubles = !scenario->options.is_healthy;
    const bool is_new = has_troubles && days_back == 0 && strcmp(serials[slot], SSD_REMOVED) == 0;
    const int64_t bad_days =
        has_troubles && strcmp(serials[slot], SSD_FAILING) == 0 ? MAX(3 - days_back, 0) : 0;
    const uint64_t noise = noise_for(scenario->noise, serials[slot]);
    const int64_t age_days = is_new ? 1 : noise_int(noise, 500, 700) + day - scenario->first_day;
    const int64_t units = (age_days * 850000) + noise_int(noise_mix(noise, day), 0, 200000);
    const int64_t host_written = units * 512000 / (32 * MIB);
    return (struct drive){
        .serial = is_new ? SSD_ADDED : serials[slot],
        .node = arena_printf(arena, "bb%02zu.example.org", (slot / DRIVES_PER_NODE) + 1),
        .index = (int)(slot % DRIVES_PER_NODE),
        .metrics = {
            [HUNDRED] = 100,
            [LINK_SPEED] = 3,
            [LINK_WIDTH] = 4,
            [SIZE_BYTES] = INT64_C(1600319143936),
            [TEMPERATURE] = noise_int(noise_mix(~noise, day), 25, 32),
            [HOURS] = 24 * age_days,
            [UNITS_READ] = units * 5 / 3,
            [UNITS_WRITTEN] = units,
            [READ_COMMANDS] = units * 20 / 3,
            [WRITE_COMMANDS] = units * 4,
            [HOST_WRITTEN] = host_written,
            [NAND_WRITTEN] = host_written * noise_int(noise, 110, 140) / 100,
            [CRC_ERRORS] = 3 * bad_days * bad_days,
            [MEDIA_ERRORS] = bad_days,
        },
    };
}

/* DataUnitsRead : 0x03443809 */
static void put_field(struct out *out, const struct field *field, int64_t value)
{
    if (field->page == SMART_INFO)
        out_printf(out,
                   "- %02X -\n\nAction : Pass\nDescription : %s\nID : %02X\nNormalized : 100\n"
                   "Raw : %" PRId64 "\n\n",
                   field->smart_id, field->label, field->smart_id, value);
    else if (field->is_hex)
        out_printf(out, "%s : 0x0%" PRIX64 "\n", field->label, (uint64_t)value);
    else
        out_printf(out, "%s : %" PRId64 "%s\n", field->label, value,
                   strcmp(field->label, "Temperature") == 0 ? " Celsius" : "");
}

static struct slice page_text(struct arena *arena, const struct drive *drive, enum page page)
{
    struct out out = out_to_memory(arena);
    out_printf(&out, "\n- %s %s -\n\n", pages[page].title, drive->serial);
    if (page == DRIVE_INFO)
        out_printf(&out,
                   "DevicePath : /dev/nvme%dn1\nDeviceStatus : Healthy\nFirmware : 8DV10170\n"
                   "ProductFamily : " MODEL "\nSerialNumber : %s\nSMARTEnabled : True\n",
                   drive->index, drive->serial);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (field->page == page)
            put_field(&out, field, drive->metrics[field->metric]);
    return out_contents(&out);
}

static int write_tarball(struct arena *arena, const struct site *site, int32_t day,
                         const char *date, struct error *err)
{
    struct site_members members = { 0 };
    *vec_push(arena, &members) = (struct site_member){
        arena_printf(arena, "Intel_DCT_%s/timestamp_%s%02d%02d00", date, date, DUMP_MINUTE / 60,
                     DUMP_MINUTE % 60),
        slice_of(""),
    };
    for (size_t slot = 0; slot < COUNT_OF(serials); slot++) {
        const struct drive drive = drive_on(arena, site->scenario, slot, day);
        for (enum page page = 0; page < PAGE_COUNT; page++)
            *vec_push(arena, &members) = (struct site_member){
                arena_printf(arena, "Intel_DCT_%s/%s/ssd%d_%s.txt", date, drive.node, drive.index,
                             pages[page].file),
                page_text(arena, &drive, page),
            };
    }
    const char *name = site_daily(arena, day, arena_printf(arena, "Intel_DCT_%s.tgz", date));
    return site_save_tarball(arena, site, name, &members, err);
}

static void put_json_drive(struct out *out, const struct drive *drive, int64_t at_s)
{
    out_printf(
        out,
        "\"%s\": {\"node_name\": \"%s\", \"timestamp\": %" PRId64 ", "
        "\"device_path\": \"/dev/nvme%dn1\", \"device_status\": \"Healthy\", "
        "\"firmware\": \"8DV10170\", \"product_family\": \"" MODEL "\", "
        "\"serial_number\": \"%s\", \"smart_enabled\": true, \"temperature_unit\": \"Celsius\"",
        drive->serial, drive->node, at_s, drive->index, drive->serial);
    for (const struct field *f = fields; f < fields + COUNT_OF(fields); f++) {
        if (f->page == SMART_INFO)
            out_printf(out, ",\n\"%s_action\": \"Pass\", \"%s_id\": %u, \"%s_normalized\": 100",
                       f->key, f->key, f->smart_id, f->key);
        out_printf(out, ",\n\"%s%s\": %" PRId64, f->key, f->page == SMART_INFO ? "_raw" : "",
                   drive->metrics[f->metric]);
    }
    out_char(out, '}');
}

int demo_write_isdct_day(struct arena *arena, const struct site *site, int32_t day,
                         struct error *err)
{
    const struct civil civil = day_to_civil(day);
    const char *date = arena_printf(arena, "%d%02d%02d", civil.year, civil.month, civil.day);
    if (day > site->scenario->last_whole_day)
        return 0;
    if (day >= site->scenario->last_whole_day - 1)
        return write_tarball(arena, site, day, date, err);

    struct out out = out_to_memory(arena);
    for (size_t slot = 0; slot < COUNT_OF(serials); slot++) {
        const struct drive drive = drive_on(arena, site->scenario, slot, day);
        out_str(&out, slot ? ",\n" : "{");
        put_json_drive(&out, &drive, scenario_time_s(day, DUMP_MINUTE));
    }
    out_str(&out, "}\n");
    return site_save(
        site, site_daily(arena, day, arena_printf(arena, "Intel_DCT_%s.json.gz", date)), &out, err);
}
