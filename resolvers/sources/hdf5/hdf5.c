/* The provider of `hdf5_files`: daily archives, read in place. */
#include "common/out.h"
#include "connectors/hdf5/archive.h"
#include "resolvers/files/file_set.h"
#include "resolvers/series/span.h"

extern const struct source hdf5_source;

struct hdf5_settings {
    struct templates files;
};

static void check(struct checkup *checkup);

static const struct setting hdf5_settings[] = {
    { "hdf5_files", setting_fs_templates, offsetof(struct hdf5_settings, files), NULL,
      "TOKIO Time Series or H5LMT files, as dated paths by file system; the first that exists is "
      "a day's file",
      SNAPSHOT_COPY_FILES, NAMES_NOBODY },
    { 0 },
};

static const struct templates *templates_of(const struct config *config)
{
    const struct hdf5_settings *settings = config_of(config, &hdf5_source);
    return &settings->files;
}

/* The archive at `path`, which `buffers` keeps open until another is wanted. */
static struct archive *open_archive(struct series_buffers *buffers, const char *path,
                                    struct error *err)
{
    if (buffers->archive && strcmp(archive_path(buffers->archive), path) == 0)
        return request_enter(buffers->req, &hdf5_source, NULL, path, err) < 0 ? NULL
                                                                              : buffers->archive;
    archive_close(&buffers->archive);

    /* libhdf5 opens the path itself. Opening it here first gives better errors, and refuses a FIFO.
     */
    AUTO_CLOSE int fd = request_open(buffers->req, &hdf5_source, path, err);
    if (fd < 0) {
        if (err->code == ENOENT)
            error_set(err, EIO, "%s: vanished while it was being read", path);
        return NULL;
    }
    return buffers->archive = archive_open(path, &buffers->req->notes, err);
}

/* The file is opened in the caller's buffers, since the caller is likely to read it next. */
static int scan_archive(UNUSED struct request *req, struct file_scan *scan, struct error *err)
{
    struct series_buffers *buffers = scan->set->context;
    archive_close(&buffers->archive); /* opening it again makes the memo depend on it */
    struct archive *archive = open_archive(buffers, scan->result.file->path, err);
    struct archive_contents contents = { 0 };
    if (!archive || archive_contents(archive, &contents, err) < 0)
        return -1;
    if (!series_set_is_empty(&contents.stored))
        file_scan_add(scan, contents.extent, contents.stored);
    return 0;
}

/* A file that was cut at another zone's midnight holds part of the day before or after its name. */
static struct file_set files_of(struct request *req, const char *fs)
{
    return (struct file_set){
        "hdf5_files",
        { &hdf5_source, templates_of(req->config), fs, TEMPLATE_FIRST },
        .before_s = DAY_S,
        .after_s = DAY_S,
        .scan = scan_archive,
        .context = series_buffers_of(req),
        .skips_neighbours = true,
    };
}

/* Paths under no name are those of the site's file system, if it has just the one. */
static void filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    struct names keys = { 0 };
    templates_keys(arena, templates_of(config), &keys);
    if (keys.count == 0 && templates_of(config)->count > 0) {
        vec_each(const struct pattern, mount, &config->mount_to_fsname)
            names_add(arena, &keys, mount->text);
        vec_each(const struct pair, backend, &config->fsname_to_backend_name)
            names_add(arena, &keys, backend->key);
        names_sort_unique(&keys);
        keys.count = keys.count == 1;
    }
    vec_each(const char *, key, &keys)
        names_add(arena, names, *key);
}

static int days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct file_set set = files_of(req, fs);
    return file_set_days(req, &set, days, err);
}

static int offers(struct request *req, const char *fs, struct window window,
                  struct series_set *stored, struct error *err)
{
    const struct file_set set = files_of(req, fs);
    return file_set_exists(req, &set, window, stored, err) < 0 ? -1 : 0;
}

static int claim_rows(const struct span_search *search, const char *path, struct error *err)
{
    struct archive *archive = open_archive(search->buffers, path, err);
    const struct archive_dataset *dataset;
    const int found =
        archive ? archive_describe(archive, search->id, search->extra, &dataset, err) : -1;
    if (found <= 0)
        return found;

    struct arena *arena = search->buffers->req->arena;
    const struct series_span span = {
        .provider = search->provider,
        .fs = search->fs,
        .file = path,
        .id = search->id,
        .start_s = dataset->shape.start_s,
        .step_s = dataset->shape.step_s,
        .rows = dataset->shape.rows,
        .columns = series_buffers_keep_names(search->buffers, &dataset->columns),
        .origin = arena_strdup(arena, dataset->origin),
        .extra = search->extra,
        .unit = arena_strdup(arena, dataset->unit),
    };
    spans_claim(arena, search->spans, span, search->window);
    return 0;
}

struct extras_task {
    struct series_buffers *buffers;
    const char *path;
    struct arena *arena;
};

/* For each extra dataset: its extent, and then its name with a NUL. */
static int pack_extras(UNUSED struct request *req, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct extras_task *task = context;
    struct archive_extras extras = { 0 };
    archive_close(&task->buffers->archive); /* as in scan_archive() */
    struct archive *archive = open_archive(task->buffers, task->path, err);
    if (!archive || archive_extras(archive, &extras, err) < 0)
        return -1;

    struct out packed = out_to_memory(task->arena);
    vec_each(const struct archive_extra, extra, &extras) {
        out_bytes(&packed, &extra->extent, sizeof extra->extent);
        out_bytes(&packed, extra->name, strlen(extra->name) + 1);
    }
    *bytes = out_contents(&packed);
    return 0;
}

static int list_extras(const struct span_search *search, const char *path, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct extras_task task = { search->buffers, path, &scratch };
    const char *key = arena_printf(&scratch, "hdf5 extras %s", path);
    struct slice rest;
    if (request_memo_in(search->buffers->req, &scratch, key, pack_extras, &task, &rest, err) < 0)
        return -1;
    for (struct window extent; rest.size > sizeof extent;) {
        const char *name = rest.data + sizeof extent;
        memcpy(&extent, rest.data, sizeof extent);
        if (span_list_extra(search, name, extent, err) < 0)
            return -1;
        rest = slice_from(rest, sizeof extent + strlen(name) + 1);
    }
    return 0;
}

static int search(const struct span_search *search, struct error *err)
{
    const struct file_set set = files_of(search->buffers->req, search->fs);
    struct scanned_files found = { 0 };
    if (file_set_find(search->buffers->req, &set, search->window, &found, err) < 0)
        return -1;
    vec_each(const struct scanned_file, scanned, &found)
        if (series_set_has(&scanned->periods.items->datasets, search->id) &&
            (search->listing ? list_extras : claim_rows)(search, scanned->file->path, err) < 0)
            return -1;
    return 0;
}

static int load(struct series_loading *loading, struct error *err)
{
    const struct series_span *span = loading->span;
    struct archive *archive = open_archive(loading->buffers, span->file, err);
    const struct archive_dataset *dataset;
    const int found =
        archive ? archive_describe(archive, span->id, span->extra, &dataset, err) : -1;
    if (found <= 0)
        return found < 0 ? -1 : span_fail_changed(span, err);

    size_t from;
    if (span_locate(span, loading->row, &dataset->shape, &dataset->columns, &from, err) < 0)
        return -1;
    loading->rows = MIN(archive_band_rows(archive, span->id, from), span->rows - loading->row);
    double *cells = cell_buffer_reserve(loading->buffer, loading->rows * loading_width(loading));
    if (loading->column == ALL_COLUMNS)
        return archive_read(archive, span->id, from, loading->rows, cells, err);
    return archive_read_column(archive, span->id, from, loading->rows, loading->column, cells, err);
}

static const struct series_provider hdf5_series = {
    .base = { PROVIDES_SERIES, "hdf5", .rank = 10 },
    .filesystems = filesystems,
    .days = days,
    .offers = offers,
    .has_extras = true,
    .search = search,
    .load = load,
};

/* Reads a row of each dataset, which shows up a missing filter as well as a wrong layout. */
static int try_dataset(struct archive *archive, enum series_id id, struct error *err)
{
    const struct archive_dataset *dataset;
    const int found = archive_describe(archive, id, NULL, &dataset, err);
    if (found <= 0)
        return found;

    AUTO_ARENA struct arena scratch = { 0 };
    double *cells = arena_array(&scratch, double, dataset->shape.columns);
    return archive_read(archive, id, 0, 1, cells, err) < 0 ? -1 : 1;
}

static int probe(struct request *req, const char *path, const char **found, int64_t *newest_s,
                 struct error *err)
{
    struct archive *archive = open_archive(series_buffers_of(req), path, err);
    struct archive_contents contents;
    if (!archive || archive_contents(archive, &contents, err) < 0)
        return -1;

    int count = 0;
    for (enum series_id id = 0; id < SERIES_IDS; id++) {
        const int works = series_set_has(&contents.stored, id) ? try_dataset(archive, id, err) : 0;
        if (works < 0)
            return -1;
        count += works;
    }
    struct archive_extras extras = { 0 };
    if (series_set_has(&contents.stored, SERIES_EXTRA) && archive_extras(archive, &extras, err) < 0)
        return -1;
    if (count == 0 && extras.count == 0)
        return fail(err, EIO, "%s: holds no dataset with rows and named columns", path);
    *newest_s = contents.extent.end_s - 1;
    *found = arena_printf(req->arena, "%s, %d datasets from %s to %s", archive_layout_name(archive),
                          count, time_text(contents.extent.start_s, TIME_ISO).text,
                          time_text(contents.extent.end_s, TIME_ISO).text);
    if (extras.count > 0)
        *found = arena_printf(req->arena, "%s, and %zu extra", *found, extras.count);
    return 0;
}

static void check(struct checkup *checkup)
{
    const struct templates *templates = templates_of(checkup->req->config);
    struct names served = { 0 };
    filesystems(checkup->req->config, checkup->req->arena, &served);
    if (templates->count > 0 && served.count == 0)
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "hdf5_files does not say whose files these are: write {\"NAME\": PATH}");
    checkup_files(checkup, templates, probe);
}

extern const struct discovery hdf5_discovery;

const struct source hdf5_source = {
    .name = "hdf5",
    .doc = "daily HDF5 archives of servers' time series",
    .settings = hdf5_settings,
    .settings_size = sizeof(struct hdf5_settings),
    .check = check,
    .discovery = &hdf5_discovery,
    .providers = PROVIDERS(&hdf5_series.base),
};
