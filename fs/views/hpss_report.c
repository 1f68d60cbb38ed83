/* hpss/: the daily report, whole and table by table. */
#include "fs/render/scalar.h"
#include "fs/route.h"
#include "resolvers/sources/hpss/hpss.h"

/* clang-format off */
#define FIRST_COLUMNS \
    { "date", "the day that the report is of" }, \
    { "system", "which of the site's HPSS systems" }

#define IO_COLUMNS \
    { "io_gb", "all traffic, in the report's own GB" }, \
    { "ops", "all operations" }, \
    { "write_gb", "traffic into HPSS" }, \
    { "w_ops", "operations into it" }, \
    { "read_gb", "traffic out of HPSS" }, \
    { "r_ops", "operations out of it" }, \
    { "copy_gb", "traffic within HPSS" }, \
    { "c_ops", "operations within it" }
/* clang-format on */

enum {
    FIRST_COLUMN_COUNT = 2
};

static const struct column host_columns[] = {
    FIRST_COLUMNS,
    { "host", "a host, or a group of them" },
    { "users", "how many used it" },
    IO_COLUMNS,
    { 0 },
};

static const struct column client_columns[] = {
    FIRST_COLUMNS,
    { "client", "hsi, htar, ftp and so on" },
    { "users", "how many used it" },
    IO_COLUMNS,
    { 0 },
};

static const struct column user_columns[] = {
    FIRST_COLUMNS,
    { "user", "the user's name" },
    { "app", "the client; a user has a row for each" },
    IO_COLUMNS,
    { 0 },
};

static const struct column migration_columns[] = {
    FIRST_COLUMNS,
    { "sc", "the storage class's number" },
    { "migfiles", "files migrated" },
    { "mig_gb", "their size, in the report's own GB" },
    { "migtime_s", "time spent migrating" },
    { "purfiles", "files purged" },
    { "purge_gb", "their size" },
    { "purgetime_s", "time spent purging" },
    { "storage_class", "the storage class's name" },
    { 0 },
};

static const struct column drive_columns[] = {
    FIRST_COLUMNS,
    { "drivetyp", "the type of tape drive" },
    { "count", "how many there are" },
    { "cleans", "cleanings" },
    { "locks", "times that one was locked" },
    { "mounts", "tapes mounted" },
    { "availtime_s", "time available, over all of them" },
    { "locktime_s", "time locked" },
    { "lock_pct", "the same, as a share of the time available" },
    { "mounttime_s", "time with a tape mounted" },
    { "mnt_pct", "the same, as a share of the time available" },
    { 0 },
};

enum table {
    BY_GATEWAY,
    BY_HOST,
    BY_CLIENT,
    USERS,
    MIGRATION,
    DRIVES,
};

static const char *const titles[] = {
    [BY_GATEWAY] = "io totals by hpss client gateway (ui) host",
    [BY_HOST] = "io totals by client host",
    [BY_CLIENT] = "io totals by client application",
    [USERS] = "largest users",
    [MIGRATION] = "migration purge report",
    [DRIVES] = "tape drive report",
};

/* A column is named after the report's heading, unless that heading makes a poor column name. */
static const char *heading_of(const struct column *column)
{
    static const char *const renamed[][2] = {
        { "mig_gb", "mig (gb)" },
        { "purge_gb", "purge(gb)" },
        { "migtime_s", "migtimesecs" },
        { "purgetime_s", "purgetimesecs" },
        { "locktime_s", "locktimesecs" },
        { "availtime_s", "availtimesecs" },
        { "lock_pct", "lock%" },
        { "mounttime_s", "mounttimesecs" },
        { "mnt_pct", "mnt%" },
        { "storage_class", "storage class" },
    };
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (strcmp(column->name, renamed[i][0]) == 0)
            return renamed[i][1];
    return column->name;
}

struct row_writer {
    struct csv *csv;
    const struct route *route;
};

/* Totals are left out, so that a column can be summed. */
static void write_rows(void *context, const struct hpss_report *report)
{
    const struct row_writer *writer = context;
    vec_each(const struct hpss_table, table, &report->tables) {
        if (strcmp(table->title, titles[writer->route->variant]) != 0)
            continue;
        for (size_t row = 0; row < table->rows.count; row++) {
            if (hpss_row_is_total(table, row))
                continue;
            csv_text(writer->csv, day_text(report->day).text);
            csv_text(writer->csv, table->system);
            for (const struct column *c = writer->route->columns + FIRST_COLUMN_COUNT; c->name; c++)
                csv_scalar(writer->csv, hpss_cell(table, row, heading_of(c)));
            csv_end_row(writer->csv);
        }
    }
}

static int report_table(struct view *view, struct csv *csv, struct error *err)
{
    struct row_writer writer = { csv, view->route };
    return hpss_each_report(view->req, view->window, write_rows, &writer, err);
}

static void write_table(struct json *json, const struct hpss_table *table)
{
    const bool is_keyed = table->key != SIZE_MAX;
    (is_keyed ? json_object : json_array)(json, table->title);
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct scalar *row = table->rows.items[i];
        json_object(json, is_keyed ? row[table->key].text : NULL);
        for (size_t column = 0; column < table->headings.count; column++)
            if (column != table->key)
                json_scalar(json, table->headings.items[column], row[column]);
        json_end(json);
    }
    json_end(json);
}

static void write_report(void *context, const struct hpss_report *report)
{
    struct json *json = context;
    const struct hpss_table *tables = report->tables.items;
    json_text(json, "date", day_text(report->day).text);
    for (size_t i = 0; i < report->tables.count; i++) {
        if (i == 0 || strcmp(tables[i - 1].system, tables[i].system) != 0)
            json_object(json, tables[i].system);
        write_table(json, &tables[i]);
        if (i + 1 == report->tables.count || strcmp(tables[i].system, tables[i + 1].system) != 0)
            json_end(json);
    }
}

static int whole_report(struct view *view, struct json *json, struct error *err)
{
    return hpss_last_report(view->req, view->window, write_report, json, err);
}

static int has_report(struct view *view, struct error *err)
{
    return hpss_has_report(view->req, view->window, err);
}

#define TABLE(which, its_columns)                                                              \
    .exists = has_report, .table = report_table, .columns = (its_columns), .variant = (which), \
    .notes_loss = true

const struct route hpss_report_routes[] = {
    { "hpss/{when}/report.json", "the window's last daily report: system, then table, then rows",
      .exists = has_report, .document = whole_report, .notes_loss = true },
    { "hpss/{when}/io_totals_by_hpss_client_gateway_ui_host.csv",
      "each day's reported traffic by gateway", TABLE(BY_GATEWAY, host_columns) },
    { "hpss/{when}/io_totals_by_client_host.csv", "the same by where the clients ran",
      TABLE(BY_HOST, host_columns) },
    { "hpss/{when}/io_totals_by_client_application.csv", "the same by client",
      TABLE(BY_CLIENT, client_columns) },
    { "hpss/{when}/largest_users.csv", "the same for the heaviest users",
      TABLE(USERS, user_columns) },
    { "hpss/{when}/migration_purge_report.csv", "each day's migration and purging by storage class",
      TABLE(MIGRATION, migration_columns) },
    { "hpss/{when}/tape_drive_report.csv", "each day's use of each type of tape drive",
      TABLE(DRIVES, drive_columns) },
    { 0 },
};
