/* Lustre traffic in a file a day: as TOKIO Time Series, and as the older H5LMT. */
#include "demo/hdf5_file.h"
#include "demo/sources.h"
#include "demo/traffic.h"

#define MISSING_CELL (-0.0)

const bool demo_has_hdf5 = true;

enum measure {
    READ_BYTES,
    WRITE_BYTES,
    OPS,
    USED_KIB,
    TOTAL_KIB,
    USED_INODES,
    TOTAL_INODES,
    SERVER_CPU,
    SERVER_MEMORY,
    MDS_CPU,
};

struct dataset {
    const char *group, *name, *units;
    enum measure measure;
    int op;
};

static const struct dataset datasets[] = {
    { "datatargets", "readbytes", "bytes", READ_BYTES },
    { "datatargets", "writebytes", "bytes", WRITE_BYTES },
    { "fullness", "bytes", "KiB", USED_KIB },
    { "fullness", "bytestotal", "KiB", TOTAL_KIB },
    { "fullness", "inodes", "inodes", USED_INODES },
    { "fullness", "inodestotal", "inodes", TOTAL_INODES },
    { "dataservers", "cpuload", "%", SERVER_CPU },
    { "dataservers", "memused", "%", SERVER_MEMORY },
    { "mdservers", "cpuload", "%", MDS_CPU },
};

struct view {
    const struct traffic *traffic;
    enum measure measure;
    int op;
};

static bool is_count(enum measure measure)
{
    return measure <= OPS;
}

static bool is_of_servers(enum measure measure)
{
    return measure == SERVER_CPU || measure == SERVER_MEMORY;
}

static bool is_known(const struct view *view, size_t row, int column)
{
    if (is_count(view->measure))
        return traffic_has_row(view->traffic, row);
    return traffic_has_sample(view->traffic, row) &&
           (!is_of_servers(view->measure) || traffic_server_is_up(view->traffic, row, column));
}

static double value_of(const struct view *view, size_t row, int column)
{
    const struct traffic *t = view->traffic;
    switch (view->measure) {
    case READ_BYTES:
        return (double)traffic_count(t, row, FLOW_READ, column);
    case WRITE_BYTES:
        return (double)traffic_count(t, row, FLOW_WRITE, column);
    case OPS:
        return (double)traffic_count(t, row, FLOW_METADATA, view->op + column);
    case USED_KIB:
        return (double)traffic_ost_used_kib(t, row, column);
    case TOTAL_KIB:
        return (double)t->fs->target_kib;
    case USED_INODES:
        return (double)traffic_ost_used_inodes(t, row, column);
    case TOTAL_INODES:
        return (double)OST_INODES;
    case SERVER_CPU:
        return traffic_server_cpu(t, row, column);
    case SERVER_MEMORY:
        return traffic_server_memory(t, row, column);
    default:
        return traffic_mds_cpu(t, row);
    }
}

static struct names components(struct arena *arena, const struct scenario_fs *fs,
                               enum measure measure)
{
    struct names names = { 0 };
    if (measure == OPS || measure == MDS_CPU)
        names_add(arena, &names,
                  arena_strdup(arena, (measure == OPS ? scenario_mdt : scenario_mds)(fs).text));
    else if (is_of_servers(measure))
        for (int server = 0; server < scenario_server_count(fs); server++)
            names_add(arena, &names, arena_strdup(arena, scenario_server(fs, server).text));
    else
        for (int ost = 0; ost < fs->targets; ost++)
            names_add(arena, &names, arena_strdup(arena, scenario_ost(fs, ost).text));
    return names;
}

static void put_times(struct hdf5_file *file, const char *path, hid_t type, const struct traffic *t,
                      size_t count)
{
    int64_t *times = arena_array(file->arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        times[i] = traffic_time_s(t, i);
    hdf5_file_integers(file, path, type, times, count, 0);
}

static double tts_cell(const void *view, size_t row, size_t column)
{
    return is_known(view, row, (int)column) ? value_of(view, row, (int)column) : MISSING_CELL;
}

static void put_tts_dataset(struct hdf5_file *file, const struct traffic *t, struct dataset dataset)
{
    if (H5Lexists(file->id, dataset.group, H5P_DEFAULT) <= 0) {
        hdf5_file_group(file, dataset.group);
        hdf5_file_set_text(file, dataset.group, "source", "lmt");
        put_times(file, arena_printf(file->arena, "%s/timestamps", dataset.group), H5T_STD_I64LE, t,
                  t->rows);
    }
    const char *path = arena_printf(file->arena, "%s/%s", dataset.group, dataset.name);
    const struct names names = components(file->arena, t->fs, dataset.measure);
    const struct view view = { t, dataset.measure, dataset.op };
    hdf5_file_matrix(file, path, &(struct hdf5_matrix){ t->rows, names.count, tts_cell, &view });
    hdf5_file_set_names(file, path, "columns", &names);
    hdf5_file_set_text(file, path, "units", dataset.units);
    hdf5_file_set_integer(file, path, "updated", traffic_time_s(t, t->rows));
}

static void put_tts(struct hdf5_file *file, const struct traffic *t)
{
    hdf5_file_set_text(file, "/", "version", "1");
    hdf5_file_set_integer(file, "/", "start", t->start_s);
    hdf5_file_set_integer(file, "/", "end", traffic_time_s(t, t->rows));
    for (size_t i = 0; i < COUNT_OF(datasets); i++)
        put_tts_dataset(file, t, datasets[i]);
    for (int op = 0; op < OP_COUNT; op++) {
        const char *name = arena_printf(file->arena, "%ss", workload_op_names[op]);
        put_tts_dataset(file, t, (struct dataset){ "mdtargets", name, "ops", OPS, op });
    }
}

/* Components run down and time across. A rate is labelled by the end of its interval, and what is
 * unknown is a plain zero. */
static double h5lmt_cell(const void *context, size_t component, size_t step)
{
    const struct view *view = context;
    if (!is_count(view->measure))
        return is_known(view, step, (int)component) ? value_of(view, step, (int)component) : 0;
    if (step == 0 || !is_known(view, step - 1, (int)component))
        return 0;
    return value_of(view, step - 1, (int)component) / (double)view->traffic->step_s;
}

/* Makes the group NAMEGroup, and returns the path of a dataset in it. */
static const char *h5lmt_path(struct hdf5_file *file, const char *name, const char *dataset)
{
    const char *group = arena_printf(file->arena, "%sGroup", name);
    hdf5_file_group(file, group);
    return arena_printf(file->arena, "%s/%sDataSet", group, dataset);
}

static void put_h5lmt_matrix(struct hdf5_file *file, const char *path, const char *attribute,
                             struct view view)
{
    struct names names = { 0 };
    for (size_t op = 0; view.measure == OPS && op < OP_COUNT; op++)
        names_add(file->arena, &names, workload_op_names[op]);
    if (!names.count)
        names = components(file->arena, view.traffic->fs, view.measure);
    hdf5_file_matrix(
        file, path,
        &(struct hdf5_matrix){ names.count, view.traffic->rows + 1, h5lmt_cell, &view });
    hdf5_file_set_names(file, path, attribute, &names);
}

static void put_h5lmt(struct hdf5_file *file, const struct traffic *t)
{
    const size_t steps = t->rows + 1, servers = (size_t)scenario_server_count(t->fs);
    put_times(file, h5lmt_path(file, "FSSteps", "FSSteps"), H5T_STD_I32LE, t, steps);
    put_h5lmt_matrix(file, h5lmt_path(file, "OSTRead", "OSTBulkRead"), "OSTNames",
                     (struct view){ t, READ_BYTES });
    put_h5lmt_matrix(file, h5lmt_path(file, "OSTWrite", "OSTBulkWrite"), "OSTNames",
                     (struct view){ t, WRITE_BYTES });
    put_h5lmt_matrix(file, h5lmt_path(file, "OSSCPU", "OSSCPU"), "OSSNames",
                     (struct view){ t, SERVER_CPU });
    put_h5lmt_matrix(file, h5lmt_path(file, "MDSOps", "MDSOps"), "OpNames",
                     (struct view){ t, OPS });

    double *mds_cpu = arena_array(file->arena, double, steps);
    int64_t *is_missing = arena_array(file->arena, int64_t, servers * steps);
    for (size_t step = 0; step < steps; step++) {
        mds_cpu[step] = h5lmt_cell(&(struct view){ t, MDS_CPU }, 0, step);
        for (size_t server = 0; server < servers; server++)
            is_missing[(server * steps) + step] =
                !is_known(&(struct view){ t, SERVER_CPU }, step, (int)server);
    }
    hdf5_file_reals(file, h5lmt_path(file, "MDSCPU", "MDSCPU"), mds_cpu, steps);
    hdf5_file_integers(file, h5lmt_path(file, "FSMissing", "FSMissing"), H5T_STD_I32LE, is_missing,
                       servers, steps);
}

static int write_days(const struct site *site, enum fs_id fs, const char *extension,
                      void (*put)(struct hdf5_file *, const struct traffic *), struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct traffic traffic =
        traffic_begin(&arena, site->scenario, fs, site->scenario->options.step_s);
    const char *name = arena_printf(&arena, "%s.%s", traffic.fs->backend, extension);
    while (traffic_next_day(&traffic)) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct hdf5_file file;
        if (hdf5_file_create(&file, &scratch, site, site_daily(&scratch, traffic.day, name), err) <
            0)
            return -1;
        put(&file, &traffic);
        if (hdf5_file_close(&file, err) < 0)
            return -1;
    }
    return 0;
}

int demo_write_hdf5(struct arena *arena UNUSED, const struct site *site, struct error *err)
{
    for (enum fs_id fs = 0; fs < LUSTRE_FS_COUNT; fs++)
        if (write_days(site, fs, "hdf5", put_tts, err) < 0)
            return -1;
    return 0;
}

int demo_write_h5lmt(struct arena *arena UNUSED, const struct site *site, struct error *err)
{
    for (enum fs_id fs = 0; fs < LUSTRE_FS_COUNT; fs++)
        if (write_days(site, fs, "h5lmt", put_h5lmt, err) < 0)
            return -1;
    return 0;
}
