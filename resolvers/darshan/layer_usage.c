#include "resolvers/darshan/layer_usage.h"

#include "connectors/darshan/file_kind.h"
#include "resolvers/analysis/tally.h"
#include "resolvers/darshan/figures.h"

/* Where each layer keeps its figures. Field 0 is a record's id, so here it stands for none. */

enum call_kind {
    READS,
    WRITES,
    OPENS,
    OTHERS,
};

/* A list of these ends with { 0 }. */
struct call_fields {
    const char *name;
    enum call_kind kind;
    uint8_t fields[4]; /* to add up */
    bool is_of_file;   /* the fields are those of the layer's `file_module` */
};

/* clang-format off */
static const struct call_fields hdf5_calls[] = {
    { "Dataset reads", READS, { H5D_READS } },
    { "Dataset writes", WRITES, { H5D_WRITES } },
    { "Dataset opens", OTHERS, { H5D_OPENS } },
    { "Dataset flushes", OTHERS, { H5D_FLUSHES } },
    { "File opens", OPENS, { H5F_OPENS }, true },
    { "File flushes", OTHERS, { H5F_FLUSHES }, true },
    { 0 },
};

static const struct call_fields pnetcdf_calls[] = {
    { "Independent reads", READS, { PNETCDF_VAR_INDEP_READS } },
    { "Collective reads", READS, { PNETCDF_VAR_COLL_READS } },
    { "Nonblocking reads", READS, { PNETCDF_VAR_NB_READS } },
    { "Independent writes", WRITES, { PNETCDF_VAR_INDEP_WRITES } },
    { "Collective writes", WRITES, { PNETCDF_VAR_COLL_WRITES } },
    { "Nonblocking writes", WRITES, { PNETCDF_VAR_NB_WRITES } },
    { "Variable opens", OTHERS, { PNETCDF_VAR_OPENS } },
    { "File opens", OPENS, { PNETCDF_FILE_OPENS, PNETCDF_FILE_CREATES }, true },
    { "File syncs", OTHERS, { PNETCDF_FILE_SYNCS }, true },
    { "Independent waits", OTHERS, { PNETCDF_FILE_INDEP_WAITS }, true },
    { "Collective waits", OTHERS, { PNETCDF_FILE_COLL_WAITS }, true },
    { 0 },
};

static const struct call_fields mpiio_calls[] = {
    { "Independent reads", READS, { MPIIO_INDEP_READS } },
    { "Collective reads", READS, { MPIIO_COLL_READS } },
    { "Split or nonblocking reads", READS, { MPIIO_SPLIT_READS, MPIIO_NB_READS } },
    { "Independent writes", WRITES, { MPIIO_INDEP_WRITES } },
    { "Collective writes", WRITES, { MPIIO_COLL_WRITES } },
    { "Split or nonblocking writes", WRITES, { MPIIO_SPLIT_WRITES, MPIIO_NB_WRITES } },
    { "Independent opens", OPENS, { MPIIO_INDEP_OPENS } },
    { "Collective opens", OPENS, { MPIIO_COLL_OPENS } },
    { "Syncs", OTHERS, { MPIIO_SYNCS } },
    { 0 },
};

static const struct call_fields posix_calls[] = {
    { "Reads", READS, { POSIX_READS } },
    { "Writes", WRITES, { POSIX_WRITES } },
    { "Opens", OPENS, { POSIX_OPENS } },
    { "Stats", OTHERS, { POSIX_STATS } },
    { "Seeks", OTHERS, { POSIX_SEEKS } },
    { "Memory maps", OTHERS, { POSIX_MMAPS } },
    { "Syncs", OTHERS, { POSIX_FSYNCS, POSIX_FDSYNCS } },
    { 0 },
};

static const struct call_fields stdio_calls[] = {
    { "Reads", READS, { STDIO_READS } },
    { "Writes", WRITES, { STDIO_WRITES } },
    { "Opens", OPENS, { STDIO_OPENS } },
    { "Seeks", OTHERS, { STDIO_SEEKS } },
    { "Flushes", OTHERS, { STDIO_FLUSHES } },
    { 0 },
};

static const struct call_fields dfs_calls[] = {
    { "Reads", READS, { DFS_READS } },
    { "Strided reads", READS, { DFS_READXS } },
    { "Writes", WRITES, { DFS_WRITES } },
    { "Strided writes", WRITES, { DFS_WRITEXS } },
    { "Opens", OPENS, { DFS_OPENS } },
    { "Global opens", OPENS, { DFS_GLOBAL_OPENS } },
    { "Lookups", OPENS, { DFS_LOOKUPS } },
    { "Size queries", OTHERS, { DFS_GET_SIZES } },
    { "Stats", OTHERS, { DFS_STATS } },
    { "Punches", OTHERS, { DFS_PUNCHES } },
    { "Removals", OTHERS, { DFS_REMOVES } },
    { 0 },
};

static const struct call_fields daos_calls[] = {
    { "Object fetches", READS, { DAOS_OBJ_FETCHES } },
    { "Object updates", WRITES, { DAOS_OBJ_UPDATES } },
    { "Object opens", OPENS, { DAOS_OBJ_OPENS } },
    { "Object punches", OTHERS, { DAOS_OBJ_PUNCHES, DAOS_OBJ_DKEY_PUNCHES, DAOS_OBJ_AKEY_PUNCHES } },
    { "Object lists", OTHERS, { DAOS_OBJ_DKEY_LISTS, DAOS_OBJ_AKEY_LISTS, DAOS_OBJ_RECX_LISTS } },
    { "Array reads", READS, { DAOS_ARRAY_READS } },
    { "Array writes", WRITES, { DAOS_ARRAY_WRITES } },
    { "Array opens", OPENS, { DAOS_ARRAY_OPENS } },
    { "Array sizes and stats", OTHERS, { DAOS_ARRAY_GET_SIZES, DAOS_ARRAY_SET_SIZES, DAOS_ARRAY_STATS } },
    { "Array punches and destroys", OTHERS, { DAOS_ARRAY_PUNCHES, DAOS_ARRAY_DESTROYS } },
    { "Key-value gets", READS, { DAOS_KV_GETS } },
    { "Key-value puts", WRITES, { DAOS_KV_PUTS } },
    { "Key-value opens", OPENS, { DAOS_KV_OPENS } },
    { "Key-value lists", OTHERS, { DAOS_KV_LISTS } },
    { "Key-value removals and destroys", OTHERS, { DAOS_KV_REMOVES, DAOS_KV_DESTROYS } },
    { 0 },
};

#define TRAFFIC(M) \
    DARSHAN_##M, M##_BYTES_READ, M##_BYTES_WRITTEN, M##_F_READ_TIME, M##_F_WRITE_TIME, M##_F_META_TIME
#define SIZES(M, AGG) \
    M##_SIZE_READ##AGG##_0_100, M##_SIZE_WRITE##AGG##_0_100, \
    M##_ACCESS1_ACCESS, M##_ACCESS2_ACCESS, M##_ACCESS1_COUNT

static const struct layer_fields {
    const char *name;
    const struct call_fields *calls;
    enum darshan_module module;
    uint8_t read_bytes, write_bytes, read_time, write_time, meta_time;
    uint8_t first_read_bin, first_write_bin;
    uint8_t first_size, second_size, first_size_count; /* of the common sizes */

    enum darshan_module file_module; /* a library's second module, if `file_time` is set */
    uint8_t file_time, wait_time;
} layer_fields[] = {
    { "HDF5", hdf5_calls, TRAFFIC(H5D), SIZES(H5D, _AGG), DARSHAN_H5F, H5F_F_META_TIME },
    { "PnetCDF", pnetcdf_calls, TRAFFIC(PNETCDF_VAR), SIZES(PNETCDF_VAR, _AGG),
      DARSHAN_PNETCDF_FILE, PNETCDF_FILE_F_META_TIME, PNETCDF_FILE_F_WAIT_TIME },
    { "MPI-IO", mpiio_calls, TRAFFIC(MPIIO), SIZES(MPIIO, _AGG) },
    { "POSIX", posix_calls, TRAFFIC(POSIX), SIZES(POSIX, ) },
    { "STDIO", stdio_calls, TRAFFIC(STDIO) },
    { "DFS", dfs_calls, TRAFFIC(DFS), SIZES(DFS, ) },
    { "DAOS", daos_calls, TRAFFIC(DAOS), SIZES(DAOS, ) },
};
/* clang-format on */

/* Adding up the records. */

struct file_use {
    int64_t last_byte; /* -1 if none was used */
    bool is_read, is_written, is_shared;
};

struct module_sums {
    struct module_usage usage;
    uint32_t caveats;
    union darshan_value values[DARSHAN_MAX_FIELDS];
    bool is_measured[DARSHAN_MAX_FIELDS]; /* by some record */
    double pipe_s;
    struct tally *sizes;
    struct id_map file_ids;
    VEC(struct file_use) files;
};

struct loader {
    struct arena *scratch;
    struct module_sums modules[DARSHAN_MODULE_COUNT];
    const struct layer_fields *layer;
    struct darshan_names names;
};

static void add_fields(struct module_sums *sums, const struct darshan_record *record,
                       const union darshan_value *values)
{
    const struct darshan_module_info *info = &darshan_modules[record->module];
    for (size_t i = 0; i < info->field_count; i++) {
        if (info->fields[i].type == DARSHAN_INT) {
            sums->values[i].i = darshan_add(sums->values[i].i, darshan_count(values[i].i));
            sums->is_measured[i] |= values[i].i != -1;
        } else if (info->fields[i].type == DARSHAN_REAL) {
            sums->values[i].f += darshan_time(record, values[i].f);
            sums->is_measured[i] |= values[i].f != -1;
        }
    }
}

static void add_common_sizes(struct tally *sizes, const struct layer_fields *at,
                             const union darshan_value *values)
{
    const size_t stride = (size_t)at->second_size - at->first_size;
    for (size_t i = 0; at->first_size && i < LAYER_COMMON_SIZES; i++) {
        const int64_t bytes = values[at->first_size + i * stride].i;
        const int64_t count = values[at->first_size_count + i].i;
        if (bytes >= 0 && count > 0)
            tally_add(sizes, (uint64_t)bytes, (double)count);
    }
}

static int add_file(struct arena *arena, struct module_sums *sums, uint64_t id,
                    const struct darshan_io *io, struct error *err)
{
    const size_t count = sums->files.count, at = id_map_intern(arena, &sums->file_ids, id, count);
    if (at == DARSHAN_MAX_FILES)
        return fail(err, EFBIG, "takes the job past the limit of %d files", DARSHAN_MAX_FILES);
    if (at == count)
        vec_push(arena, &sums->files)->last_byte = -1;
    struct file_use *file = &sums->files.items[at];
    file->is_read |= io->read_bytes != 0;
    file->is_written |= io->write_bytes != 0;
    file->is_shared |= io->rank == DARSHAN_SHARED || at < count;
    if (io->read_bytes || io->write_bytes)
        file->last_byte = MAX(file->last_byte, io->max_offset);
    return 0;
}

static int add_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct loader *loader = context;
    const struct layer_fields *at = loader->layer;
    struct module_sums *sums = &loader->modules[record->module];
    if (record->module == at->module)
        add_common_sizes(sums->sizes, at, record->values);
    sums->caveats |= darshan_record_caveats(record);
    if (!(DARSHAN_BIT(record->module) & DARSHAN_IO_MODULES)) {
        add_fields(sums, record, record->values);
        return 0;
    }

    const struct darshan_io io = darshan_io_of(record);
    sums->caveats |= io.caveats;
    union darshan_value values[DARSHAN_MAX_FIELDS];
    memcpy(values, record->values, darshan_modules[record->module].field_count * sizeof *values);
    values[at->read_bytes].i = io.read_bytes;
    values[at->write_bytes].i = io.write_bytes;
    if (darshan_is_not_file(darshan_name(&loader->names, record->id), io.read_bytes,
                            io.write_bytes)) {
        sums->pipe_s += io.read_time_s + io.write_time_s + io.meta_time_s;
        values[at->read_time].f = values[at->write_time].f = values[at->meta_time].f = 0;
    }
    add_fields(sums, record, values);
    return add_file(loader->scratch, sums, record->id, &io, err);
}

static void note_modules(struct loader *loader, const struct darshan_log *log)
{
    for (uint32_t left = log->modules | log->partial; left;) {
        const enum darshan_module module = darshan_take(&left);
        const struct darshan_region *region = &log->regions[module];
        struct module_usage *usage = &loader->modules[module].usage;
        loader->modules[module].caveats |= region->caveats;
        usage->name = darshan_modules[module].name;
        usage->version = MAX(usage->version, region->version);
        usage->logs++;
        usage->partial_logs += (log->partial & DARSHAN_BIT(module)) != 0;
        usage->stored_bytes += (int64_t)region->extent.size;
    }
}

static uint32_t modules_of(const struct layer_fields *at)
{
    return DARSHAN_BIT(at->module) | (at->file_time ? DARSHAN_BIT(at->file_module) : 0);
}

static int add_log(void *context, const struct darshan_part *part, struct error *err)
{
    struct loader *loader = context;
    note_modules(loader, part->log);
    if (darshan_names_load(part->log, part->arena, &loader->names, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(layer_fields); i++) {
        loader->layer = &layer_fields[i];
        for (uint32_t left = part->log->modules & modules_of(loader->layer); left;)
            if (darshan_each(part->log, darshan_take(&left), add_record, loader, err) < 0)
                return -1;
    }
    return 0;
}

/* From the sums to the layers. */

/* The sum of those of the fields that this version of Darshan has, or MISSING if it has none. */
static int64_t count_of(const struct module_sums *sums, const uint8_t *fields)
{
    int64_t sum = 0;
    bool is_measured = false;
    for (; *fields; fields++) {
        is_measured |= sums->is_measured[*fields];
        sum = darshan_add(sum, sums->is_measured[*fields] ? sums->values[*fields].i : 0);
    }
    return is_measured ? sum : MISSING;
}

static int64_t count_at(const struct module_sums *sums, size_t field)
{
    return sums->is_measured[field] ? sums->values[field].i : MISSING;
}

static double time_at(const struct module_sums *sums, size_t field)
{
    return sums->is_measured[field] ? sums->values[field].f : (double)NAN;
}

static void count_calls(struct arena *arena, const struct loader *loader,
                        const struct layer_fields *at, struct layer_usage *layer)
{
    int64_t by_kind[OTHERS + 1] = { 0 };
    for (const struct call_fields *call = at->calls; call->name; call++) {
        const struct module_sums *sums =
            &loader->modules[call->is_of_file ? at->file_module : at->module];
        const int64_t count = count_of(sums, call->fields);
        by_kind[call->kind] = darshan_add(by_kind[call->kind], count);
        if (sums->usage.logs)
            *vec_push(arena, &layer->calls) = (struct layer_calls){ call->name, count };
    }
    layer->read.requests = by_kind[READS];
    layer->write.requests = by_kind[WRITES];
    layer->opens = by_kind[OPENS];
}

static void find_times(const struct loader *loader, const struct layer_fields *at, double processes,
                       struct layer_usage *layer)
{
    const struct module_sums *own = &loader->modules[at->module];
    const struct module_sums *file = &loader->modules[at->file_module];
    double meta_s = time_at(own, at->meta_time);
    if (at->file_time && file->is_measured[at->file_time])
        meta_s = (own->usage.logs ? meta_s : 0) + time_at(file, at->file_time);
    layer->read_s = time_at(own, at->read_time) / processes;
    layer->write_s = time_at(own, at->write_time) / processes;
    layer->meta_s = meta_s / processes;
    layer->wait_s = at->wait_time ? time_at(file, at->wait_time) / processes : 0;
    layer->pipe_s = own->pipe_s / processes;
}

static void find_sizes(struct arena *arena, const struct module_sums *sums,
                       const struct layer_fields *at, struct layer_usage *layer)
{
    for (size_t bin = 0; bin < DARSHAN_SIZE_BIN_COUNT; bin++) {
        layer->read.by_size[bin] = count_at(sums, at->first_read_bin + bin);
        layer->write.by_size[bin] = count_at(sums, at->first_write_bin + bin);
    }
    struct tally_entry top[LAYER_COMMON_SIZES];
    for (size_t i = 0, count = tally_top(sums->sizes, top, COUNT_OF(top)); i < count; i++)
        *vec_push(arena, &layer->common_sizes) =
            (struct layer_common_size){ (int64_t)top[i].key, top[i].sum };
}

static void set_order(struct layer_flow *flow, int64_t sequential, int64_t consecutive)
{
    flow->sequential = sequential;
    flow->consecutive = consecutive;
    flow->with_gaps =
        consecutive != MISSING && sequential >= consecutive ? sequential - consecutive : MISSING;
}

static void count_files(const struct module_sums *sums,
                        struct layer_files classes[DARSHAN_FILE_CLASS_COUNT])
{
    vec_each(const struct file_use, file, &sums->files) {
        const bool is_in[DARSHAN_FILE_CLASS_COUNT] = {
            [DARSHAN_FILES_TOTAL] = true,
            [DARSHAN_FILES_READ_ONLY] = file->is_read && !file->is_written,
            [DARSHAN_FILES_WRITE_ONLY] = file->is_written && !file->is_read,
            [DARSHAN_FILES_READ_WRITE] = file->is_read && file->is_written,
            [DARSHAN_FILES_UNIQUE] = !file->is_shared,
            [DARSHAN_FILES_SHARED] = file->is_shared,
        };
        const double bytes = (double)file->last_byte + 1;
        for (size_t i = 0; i < DARSHAN_FILE_CLASS_COUNT; i++) {
            struct layer_files *files = &classes[i];
            if (!is_in[i])
                continue;
            files->mean_bytes += (bytes - files->mean_bytes) / (double)++files->count;
            files->largest_bytes = MAX(files->largest_bytes, bytes);
        }
    }
}

static struct layer_usage finish_layer(struct arena *arena, const struct loader *loader,
                                       const struct layer_fields *at, double processes)
{
    const struct module_sums *own = &loader->modules[at->module];
    struct layer_usage layer = {
        .name = at->name,
        .caveats = own->caveats | (at->file_time ? loader->modules[at->file_module].caveats : 0),
        .read.bytes = count_at(own, at->read_bytes),
        .write.bytes = count_at(own, at->write_bytes),
        .has_sizes = at->first_size && own->usage.logs,
        .has_order = at->module == DARSHAN_POSIX,
        .has_file_sizes = at->module == DARSHAN_POSIX || at->module == DARSHAN_STDIO,
    };
    count_calls(arena, loader, at, &layer);
    find_times(loader, at, processes, &layer);
    if (layer.has_sizes)
        find_sizes(arena, own, at, &layer);
    if (layer.has_order) {
        set_order(&layer.read, count_at(own, POSIX_SEQ_READS), count_at(own, POSIX_CONSEC_READS));
        set_order(&layer.write, count_at(own, POSIX_SEQ_WRITES),
                  count_at(own, POSIX_CONSEC_WRITES));
    }
    count_files(own, layer.files);
    return layer;
}

int darshan_job_usage(const struct darshan_job *job, struct job_usage *usage, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct loader *loader = arena_new(&scratch, struct loader);
    loader->scratch = &scratch;
    for (size_t i = 0; i < COUNT_OF(layer_fields); i++)
        loader->modules[layer_fields[i].module].sizes = tally_new(&scratch);
    if (darshan_job_each(job, DARSHAN_ALL_LOGS, add_log, loader, err) < 0)
        return -1;

    struct arena *arena = job->req->arena;
    uint32_t present = 0;
    *usage = (struct job_usage){ 0 };
    for (size_t module = 0; module < DARSHAN_MODULE_COUNT; module++) {
        if (loader->modules[module].usage.logs) {
            present |= DARSHAN_BIT(module);
            *vec_push(arena, &usage->modules) = loader->modules[module].usage;
        }
    }
    const double processes = (double)MAX(darshan_job_processes(job), 1);
    for (size_t i = 0; i < COUNT_OF(layer_fields); i++)
        if (present & modules_of(&layer_fields[i]))
            *vec_push(arena, &usage->layers) =
                finish_layer(arena, loader, &layer_fields[i], processes);
    return 0;
}
