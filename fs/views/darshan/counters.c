/* Darshan's records as they are: counters.csv has a row for each counter, and a module's own table
 * a row for each record. */
#include "common/number.h"
#include "fs/render/csv_run.h"
#include "fs/views/darshan/darshan.h"

#define LISTED_MODULES                                                           \
    ((DARSHAN_BIT(DARSHAN_MODULE_COUNT) - 1) & ~DARSHAN_BIT(DARSHAN_DXT_POSIX) & \
     ~DARSHAN_BIT(DARSHAN_DXT_MPIIO))

#define UNKNOWN "UNKNOWN" /* darshan-parser's word for the mount of a name that has none */
#define UUID_TEXT 36

struct table {
    struct view *view;
    struct csv *csv;
    darshan_visit *put_record;

    const struct darshan_part *part;
    struct darshan_names names;
    uint32_t caveats;          /* of the module */
    struct csv_run head, tail; /* what a record's rows start and end with */
};

/* Where a record is. */

static char *put_uuid(char *to, const union darshan_value halves[2])
{
    const unsigned char *bytes = (const unsigned char *)halves;
    for (size_t i = 0; i < 2 * sizeof *halves; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *to++ = '-';
        *to++ = "0123456789abcdef"[bytes[i] >> 4];
        *to++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return to;
}

static void put_container(struct csv *csv, const struct darshan_record *record)
{
    const bool is_dfs = record->module == DARSHAN_DFS;
    const union darshan_value *pool = &record->values[is_dfs ? DFS_POOL_UUID : DAOS_POOL_UUID];
    const union darshan_value *container = pool + 2;
    char text[2 * UUID_TEXT + 2] = UNKNOWN;
    if (!is_dfs || ((pool[0].u | pool[1].u) && (container[0].u | container[1].u))) {
        *put_uuid(text, pool) = ':';
        put_uuid(text + UUID_TEXT + 1, container);
    }
    csv_text(csv, text);
    csv_text(csv, "N/A");
}

static void put_object_id(struct csv *csv, const struct darshan_record *record)
{
    csv_u64(csv, record->values[DAOS_OID_HI].u);
    out_char(csv->out, '.');
    out_commit(csv->out,
               number_u64(out_reserve(csv->out, NUMBER_MAX), record->values[DAOS_OID_LO].u));
}

/* The cells mount, fs_type, log and file. */
static void put_location(const struct table *table, struct csv *csv,
                         const struct darshan_record *record)
{
    const char *name = darshan_name(&table->names, record->id);
    if (record->module == DARSHAN_DFS || record->module == DARSHAN_DAOS) {
        put_container(csv, record);
    } else {
        const struct darshan_mount *mount = darshan_mount_by_prefix(table->part->log, name);
        csv_text(csv, mount ? mount->path : UNKNOWN);
        csv_text(csv, mount ? mount->type : UNKNOWN);
    }
    csv_text(csv, table->part->entry->name);
    if (record->module == DARSHAN_DAOS)
        put_object_id(csv, record);
    else
        csv_text(csv, !name && record->module == DARSHAN_BGQ ? "darshan-bgq-record" : name);
}

static uint32_t caveats_of(const struct table *table, const struct darshan_record *record)
{
    return table->caveats | darshan_record_caveats(record);
}

/* Values. */

static void put_value(const struct table *table, const struct darshan_field *field,
                      union darshan_value value)
{
    if (field->type == DARSHAN_REAL)
        csv_real(table->csv, value.f);
    else if (field->type == DARSHAN_ID)
        csv_u64(table->csv, value.u);
    else
        csv_int(table->csv, darshan_is_garbled(field, table->caveats) ? MISSING : value.i);
}

static const char *pattern_name(int64_t pattern)
{
    static const char *const names[] = {
        [0] = "raid0", [2] = "mdt", [4] = "raid0,overstriped", [8] = "foreign"
    };
    return pattern >= 0 && pattern < (int64_t)COUNT_OF(names) ? names[pattern] : NULL;
}

#define FLAGS_TEXT 100

static const char *flag_names(char text[FLAGS_TEXT], int64_t flags)
{
    static const char *const names[] = { "stale",    "prefrd",  "prefwr",    "offline",
                                         "init",     "nosync",  "extension", "parity",
                                         "compress", "partial", "nocompr",   "neg" };
    char *to = text;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if ((uint64_t)flags >> i & 1)
            to = stpcpy(stpcpy(to, to == text ? "" : ","), names[i]);
    return flags == -1 ? NULL : to == text ? "0" : text;
}

/* counters.csv */

/* A counter's name is a fixed string, perhaps with numbers in it, and needs no quoting. */
static void add_to_name(const struct table *table, const char *text, const size_t *number)
{
    struct out *out = table->csv->out;
    const size_t size = strlen(text);
    char *to = mempcpy(out_reserve(out, size + NUMBER_MAX), text, size);
    out_commit(out, number ? number_u64(to, *number) : to);
}

static void start_row(const struct table *table, const char *name, const size_t *number)
{
    csv_run_put(table->csv, &table->head);
    csv_empty(table->csv);
    add_to_name(table, name, number);
}

static void end_row(const struct table *table)
{
    csv_run_put(table->csv, &table->tail);
    csv_end_row(table->csv);
}

static void put_int_row(const struct table *table, const char *name, int64_t value)
{
    start_row(table, name, NULL);
    csv_int(table->csv, value);
    end_row(table);
}

/* Heatmap bins are most of the rows of a recent log, so these skip the work of single cells. */
static void put_numbered_rows(const struct table *table, const char *name, const int64_t *values,
                              size_t count)
{
    struct out *out = table->csv->out;
    const struct slice head = csv_run_text(&table->head), tail = csv_run_text(&table->tail);
    const size_t name_size = strlen(name);
    for (size_t i = 0; i < count; i++) {
        char *to = out_reserve(out, head.size + name_size + tail.size + 2 * (size_t)NUMBER_MAX);
        to = mempcpy(to, head.data, head.size);
        *to++ = ',';
        to = number_u64(mempcpy(to, name, name_size), i);
        *to++ = ',';
        to = number_i64(to, values[i]);
        *to++ = ',';
        to = mempcpy(to, tail.data, tail.size);
        *to++ = '\n';
        out_commit(out, to);
    }
}

static void put_field_row(const struct table *table, const struct darshan_record *record, size_t i)
{
    const struct darshan_field *field = &darshan_modules[record->module].fields[i];
    start_row(table, field->name, NULL);
    put_value(table, field, record->values[i]);
    end_row(table);
}

static void put_field_rows(const struct table *table, const struct darshan_record *record)
{
    /* The id of a dataset's file is stored first, and listed last. */
    const struct darshan_module_info *info = &darshan_modules[record->module];
    const size_t file_id = record->module == DARSHAN_H5D           ? H5D_FILE_REC_ID
                           : record->module == DARSHAN_PNETCDF_VAR ? PNETCDF_VAR_FILE_REC_ID
                                                                   : 0;
    for (size_t i = file_id + 1; i < info->field_count; i++)
        if (darshan_is_counter(&info->fields[i]))
            put_field_row(table, record, i);
    if (file_id)
        put_field_row(table, record, file_id);
    put_numbered_rows(table, "MDHIM_SERVER_", record->servers, record->server_count);
}

/* `text` is the value, unless it is NULL. */
static void put_component_row(const struct table *table, size_t number, const char *name,
                              int64_t value, const char *text)
{
    start_row(table, "LUSTRE_COMP", &number);
    add_to_name(table, name, NULL);
    if (text)
        csv_text(table->csv, text);
    else
        csv_int(table->csv, value);
    end_row(table);
}

static const char *or_not_available(const char *text)
{
    return text && *text ? text : "N/A";
}

static void put_component_rows(const struct table *table, size_t n,
                               const struct darshan_component *c)
{
    char flags[FLAGS_TEXT];
    put_component_row(table, n, "_STRIPE_SIZE", c->stripe_size, NULL);
    put_component_row(table, n, "_STRIPE_COUNT", c->stripe_count, NULL);
    put_component_row(table, n, "_STRIPE_PATTERN", 0, or_not_available(pattern_name(c->pattern)));
    put_component_row(table, n, "_FLAGS", 0, or_not_available(flag_names(flags, c->flags)));
    put_component_row(table, n, "_EXT_START", c->start, NULL);
    put_component_row(table, n, "_EXT_END", c->end, NULL);
    put_component_row(table, n, "_MIRROR_ID", c->mirror_id, NULL);
    put_component_row(table, n, "_POOL_NAME", 0, or_not_available(c->pool));
    for (size_t i = 0; i < c->ost_count; i++) {
        start_row(table, "LUSTRE_COMP", &n);
        add_to_name(table, "_OST_ID_", &i);
        csv_int(table->csv, c->osts[i]);
        end_row(table);
    }
}

static void put_layout_rows(const struct table *table, const struct darshan_layout *layout)
{
    put_int_row(table, "LUSTRE_NUM_COMPONENTS", (int64_t)layout->component_count);
    put_int_row(table, "LUSTRE_NUM_STRIPES", (int64_t)layout->ost_count);
    for (size_t i = 0; i < layout->component_count; i++)
        put_component_rows(table, i + 1, &layout->components[i]);
}

static void put_heatmap_rows(const struct table *table, const struct darshan_heatmap *map)
{
    start_row(table, "HEATMAP_F_BIN_WIDTH_SECONDS", NULL);
    csv_real(table->csv, map->bin_width_s);
    end_row(table);
    put_numbered_rows(table, "HEATMAP_READ_BIN_", map->read_bytes, map->bin_count);
    put_numbered_rows(table, "HEATMAP_WRITE_BIN_", map->write_bytes, map->bin_count);
}

static int put_counter_rows(void *context, const struct darshan_record *record, struct error *err)
{
    struct table *table = context;
    struct csv *head = csv_run_start(&table->head, table->view->arena);
    csv_text(head, darshan_modules[record->module].name);
    csv_int(head, record->rank);
    csv_u64(head, record->id);
    struct csv *tail = csv_run_start(&table->tail, table->view->arena);
    put_location(table, tail, record);

    /* A module that had no space for any record has no rows of its own to say so. */
    const struct darshan_log *log = table->part->log;
    const bool lacks_module = log->partial & ~log->modules & LISTED_MODULES;
    darshan_csv_caveats(tail, caveats_of(table, record) |
                                  (lacks_module ? DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL) : 0));

    if (record->module == DARSHAN_LUSTRE)
        put_layout_rows(table, &record->layout);
    else if (record->module == DARSHAN_HEATMAP)
        put_heatmap_rows(table, &record->heatmap);
    else
        put_field_rows(table, record);
    return out_check(table->csv->out, err);
}

static int put_log(void *context, const struct darshan_part *part, struct error *err)
{
    struct table *table = context;
    const struct darshan_log *log = part->log;
    table->part = part;
    if (darshan_names_load(log, part->arena, &table->names, err) < 0)
        return -1;
    uint32_t left = (log->modules | log->partial) & (uint32_t)table->view->route->variant;
    while (left) {
        const enum darshan_module module = darshan_take(&left);
        table->caveats = log->regions[module].caveats;
        if (darshan_each(log, module, table->put_record, table, err) < 0)
            return -1;
    }
    return 0;
}

static int counters_csv(struct view *view, struct csv *csv, struct error *err)
{
    return darshan_view_each(view, put_log, &(struct table){ view, csv, put_counter_rows }, err);
}

/* A table for each module. */

/* clang-format off */
#define LOCATION_COLUMNS                                                           \
    { "mount", "the mount point that starts the name; for DAOS, pool:container" }, \
    { "fs_type", "its type" }, DARSHAN_LOG_COLUMN, DARSHAN_FILE_COLUMN
/* clang-format on */

static int end_record_row(const struct table *table, const struct darshan_record *record,
                          struct error *err)
{
    darshan_csv_caveats(table->csv, caveats_of(table, record));
    put_location(table, table->csv, record);
    csv_end_row(table->csv);
    return out_check(table->csv->out, err);
}

static int put_record_row(void *context, const struct darshan_record *record, struct error *err)
{
    const struct table *table = context;
    const struct darshan_module_info *info = &darshan_modules[record->module];
    csv_int(table->csv, record->rank);
    csv_u64(table->csv, record->id);
    for (size_t i = 0; i < info->field_count; i++)
        if (darshan_is_counter(&info->fields[i]))
            put_value(table, &info->fields[i], record->values[i]);
    if (record->module == DARSHAN_MDHIM)
        darshan_csv_numbers(table->csv, record->servers, record->server_count);
    return end_record_row(table, record, err);
}

static int module_csv(struct view *view, struct csv *csv, struct error *err)
{
    static const struct column first[] = { DARSHAN_RANK_COLUMN, DARSHAN_RECORD_COLUMN, { 0 } };
    static const struct column last[] = { DARSHAN_CAVEATS_COLUMN, LOCATION_COLUMNS, { 0 } };
    const enum darshan_module module = darshan_take(&(uint32_t){ (uint32_t)view->route->variant });
    const struct darshan_module_info *info = &darshan_modules[module];
    csv_names(csv, first);
    for (size_t i = 0; i < info->field_count; i++)
        if (darshan_is_counter(&info->fields[i]))
            csv_text(csv, info->fields[i].name);
    if (module == DARSHAN_MDHIM)
        csv_text(csv, "MDHIM_SERVER_COUNTS");
    csv_names(csv, last);
    csv_end_row(csv);
    return darshan_view_each(view, put_log, &(struct table){ view, csv, put_record_row }, err);
}

static void put_component(struct csv *csv, const struct darshan_component *c)
{
    char flags[FLAGS_TEXT];
    csv_int(csv, c->stripe_size);
    csv_int(csv, c->stripe_count);
    csv_int(csv, c->start);
    csv_int(csv, c->end == -1 ? MISSING : c->end);
    csv_int(csv, c->mirror_id == -1 ? MISSING : c->mirror_id);
    darshan_csv_numbers(csv, c->osts, c->ost_count);
    csv_text(csv, pattern_name(c->pattern));
    csv_text(csv, flag_names(flags, c->flags));
    csv_text(csv, c->pool);
}

static int put_lustre_rows(void *context, const struct darshan_record *record, struct error *err)
{
    const struct table *table = context;
    for (size_t i = 0; i < record->layout.component_count; i++) {
        csv_int(table->csv, record->rank);
        csv_u64(table->csv, record->id);
        csv_u64(table->csv, i + 1);
        put_component(table->csv, &record->layout.components[i]);
        if (end_record_row(table, record, err) < 0)
            return -1;
    }
    return 0;
}

static int lustre_csv(struct view *view, struct csv *csv, struct error *err)
{
    return darshan_view_each(view, put_log, &(struct table){ view, csv, put_lustre_rows }, err);
}

static const struct column counter_columns[] = {
    { "module", "Darshan's name for it, as in `MPI-IO`" },
    DARSHAN_RANK_COLUMN,
    DARSHAN_RECORD_COLUMN,
    { "counter", "Darshan's name for it" },
    { "value", "-1 if it was not measured; empty if Darshan is known to have garbled it" },
    LOCATION_COLUMNS,
    DARSHAN_CAVEATS_COLUMN,
    { 0 },
};

static const struct column lustre_columns[] = {
    DARSHAN_RANK_COLUMN,
    DARSHAN_RECORD_COLUMN,
    { "component", "of a progressive layout, from 1" },
    { "stripe_size", "in bytes" },
    { "stripe_count", "0 for data on the MDT" },
    { "extent_start", "the first byte of the file that the component holds" },
    { "extent_end", "the first that it does not; empty for the end of the file" },
    { "mirror_id", "empty before Darshan 3.4.6, as are the pattern, flags and pool" },
    { "osts", "the OST index of each stripe, separated by blanks" },
    { "stripe_pattern", "`raid0`, `mdt`, `raid0,overstriped` or `foreign`" },
    { "flags", "Lustre's, as in `init`" },
    { "pool", "the OST pool" },
    DARSHAN_CAVEATS_COLUMN,
    LOCATION_COLUMNS,
    { 0 },
};

#define MODULE_ROUTE(name, module, what)                                                       \
    {                                                                                          \
        DARSHAN_FOLDER name, "a row for each " what ", a column for each counter",             \
            .exists = darshan_view_exists, .table = module_csv, .variant = DARSHAN_BIT(module) \
    }

const struct route darshan_counter_routes[] = {
    { DARSHAN_FOLDER "counters.csv", "every counter of every record, as `darshan-parser --base`",
      .exists = darshan_view_exists, .table = counters_csv, .columns = counter_columns,
      .variant = LISTED_MODULES },
    MODULE_ROUTE("posix.csv", DARSHAN_POSIX, "POSIX record"),
    MODULE_ROUTE("mpiio.csv", DARSHAN_MPIIO, "MPI-IO record"),
    MODULE_ROUTE("stdio.csv", DARSHAN_STDIO, "STDIO record"),
    MODULE_ROUTE("h5f.csv", DARSHAN_H5F, "HDF5 file record"),
    MODULE_ROUTE("h5d.csv", DARSHAN_H5D, "HDF5 dataset record"),
    MODULE_ROUTE("pnetcdffile.csv", DARSHAN_PNETCDF_FILE, "PnetCDF file record"),
    MODULE_ROUTE("pnetcdfvar.csv", DARSHAN_PNETCDF_VAR, "PnetCDF variable record"),
    MODULE_ROUTE("dfs.csv", DARSHAN_DFS, "DAOS file record"),
    MODULE_ROUTE("daos.csv", DARSHAN_DAOS, "DAOS object record"),
    MODULE_ROUTE("mdhim.csv", DARSHAN_MDHIM, "MDHIM record"),
    MODULE_ROUTE("bgq.csv", DARSHAN_BGQ, "Blue Gene/Q record"),
    { DARSHAN_FOLDER "lustre.csv", "a row for each component of each Lustre layout",
      .exists = darshan_view_exists, .table = lustre_csv, .columns = lustre_columns,
      .variant = DARSHAN_BIT(DARSHAN_LUSTRE) },
    { 0 },
};
