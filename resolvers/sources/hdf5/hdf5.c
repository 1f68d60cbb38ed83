/* The provider of `hdf5_files`: daily archives, read in place. */
#include "connectors/hdf5/archive.h"
#include "resolvers/files/check.h"
#include "resolvers/files/template.h"
#include "resolvers/series/span.h"

extern const struct source hdf5_source;

#define MAX_DAYS_IN_FILE 36600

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

static struct template_query query_for(const struct request *req, const char *fs)
{
    return (struct template_query){ &hdf5_source, templates_of(req->config), fs, TEMPLATE_FIRST };
}

/* The archive at `path`, which the shelf keeps open until another is wanted. */
static struct archive *take_archive(struct series_buffers *buffers, const char *path,
                                    struct error *err)
{
    if (buffers->archive && strcmp(archive_path(buffers->archive), path) == 0)
        return request_enter(buffers->req, &hdf5_source, NULL, path, err) < 0 ? NULL
                                                                              : buffers->archive;
    archive_close(&buffers->archive);

    /* libhdf5 wants a name, but this says better what is wrong with one, and refuses a FIFO. */
    AUTO_CLOSE int fd = request_open(buffers->req, &hdf5_source, path, err);
    if (fd < 0) {
        if (err->code == ENOENT)
            error_set(err, EIO, "%s: vanished while it was being read", path);
        return NULL;
    }
    return buffers->archive = archive_open(path, &buffers->req->notes, err);
}

struct outline_question {
    struct series_buffers *buffers; /* the asker's, who is likely to want the file next */
    const char *path;
};

static int make_outline(struct request *req, const void *context, struct slice *bytes,
                        struct error *err)
{
    const struct outline_question *question = context;
    archive_close(&question->buffers->archive); /* the memo must rest on what it opens itself */
    struct archive *archive = take_archive(question->buffers, question->path, err);
    struct archive_contents *outline = arena_new(req->arena, struct archive_contents);
    *bytes = SLICE_OF_OBJECT(*outline);
    return archive ? archive_contents(archive, outline, err) : -1;
}

struct holder {
    const char *path;
    struct archive_contents outline;
};

/* Listings ask about the same files over and over, so a later request does not open them again to
 * answer. Each dataset of a summary asks too, so this request has the last one at hand. */
static int outline_of(struct request *req, const char *path, struct archive_contents *outline,
                      struct error *err)
{
    void **slot = request_local(req, "last hdf5 outline");
    struct holder *last = *slot = *slot ? *slot : arena_new(req->arena, struct holder);
    if (!last->path || strcmp(last->path, path) != 0) {
        AUTO_ARENA struct arena scratch = { 0 };
        const struct outline_question question = { series_buffers_of(req), path };
        struct slice bytes;
        if (request_memo_in(req, &scratch, arena_printf(&scratch, "hdf5 outline %s", path),
                            make_outline, &question, &bytes, err) < 0)
            return -1;
        last->path = arena_strdup(req->arena, path);
        memcpy(&last->outline, bytes.data, sizeof last->outline);
    }
    *outline = last->outline;
    return 0;
}

/* The files that have rows in a window, best first. */
struct holders {
    struct window window;
    VEC(struct holder) found;
    struct window covered;
};

/* A neighbour's damage is its own day's trouble, and not this one's. */
static int add_holders(struct request *req, const char *fs, struct window named, bool is_neighbour,
                       struct holders *holders, struct error *err)
{
    const struct template_query query = query_for(req, fs);
    struct dated_files files = { 0 };
    if (template_find(req, &query, named, &files, err) < 0)
        return -1;

    vec_each(const struct dated_file, file, &files) {
        struct holder holder = { file->path };
        if (is_neighbour && file->start_s == MISSING)
            continue;
        if (outline_of(req, file->path, &holder.outline, err) < 0) {
            if (is_neighbour && err->code == EIO)
                continue;
            return -1;
        }
        const struct window extent = holder.outline.extent;
        if (!window_overlaps(extent, holders->window))
            continue;
        *vec_push(req->arena, &holders->found) = holder;
        holders->covered.start_s = MIN(holders->covered.start_s, extent.start_s);
        holders->covered.end_s = MAX(holders->covered.end_s, extent.end_s);
    }
    return 0;
}

/* A file that was cut by another zone's midnight holds part of the day before or after its name,
 * so the neighbours are tried where the day's own file falls short. */
static int find_holders(struct request *req, const char *fs, struct window window,
                        struct holders *holders, struct error *err)
{
    const int32_t day = day_of(window.start_s);
    *holders = (struct holders){ window, .covered = { INT64_MAX, INT64_MIN } };
    if (add_holders(req, fs, day_window(day), false, holders, err) < 0)
        return -1;
    if (holders->covered.start_s > window.start_s &&
        add_holders(req, fs, day_window(day - 1), true, holders, err) < 0)
        return -1;
    if (holders->covered.end_s < window.end_s &&
        add_holders(req, fs, day_window(day + 1), true, holders, err) < 0)
        return -1;
    return 0;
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

static int add_outlined_days(struct request *req, UNUSED const void *context,
                             const struct dated_file *file, struct days *days, struct error *err)
{
    struct archive_contents outline;
    if (outline_of(req, file->path, &outline, err) < 0)
        return -1;
    if (series_set_is_empty(&outline.stored))
        return 0;

    const int32_t first = day_of(outline.extent.start_s);
    const int32_t last = day_of(outline.extent.end_s - 1);
    if (last - first > MAX_DAYS_IN_FILE)
        return fail(err, EFBIG, "%s: covers more than %d days", file->path, MAX_DAYS_IN_FILE);
    for (int32_t day = first; day <= last; day++)
        days_add(req->arena, days, day);
    return 0;
}

static int days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct template_query query = query_for(req, fs);
    return template_days(req, &query, add_outlined_days, NULL, days, err);
}

static int offers(struct request *req, const char *fs, struct window window,
                  struct series_set *stored, struct error *err)
{
    struct holders holders;
    if (find_holders(req, fs, window, &holders, err) < 0)
        return -1;
    vec_each(const struct holder, holder, &holders.found)
        for (size_t i = 0; i < COUNT_OF(stored->bits); i++)
            stored->bits[i] |= holder->outline.stored.bits[i];
    return 0;
}

static int survey_file(const struct span_search *search, const char *path, struct error *err)
{
    struct archive *archive = take_archive(search->buffers, path, err);
    const struct archive_dataset *dataset;
    const int found = archive ? archive_describe(archive, search->id, &dataset, err) : -1;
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
    };
    spans_claim(arena, search->spans, span, search->window);
    return 0;
}

static int search(const struct span_search *search, struct error *err)
{
    struct holders holders;
    if (find_holders(search->buffers->req, search->fs, search->window, &holders, err) < 0)
        return -1;
    vec_each(const struct holder, holder, &holders.found)
        if (series_set_has(&holder->outline.stored, search->id) &&
            survey_file(search, holder->path, err) < 0)
            return -1;
    return 0;
}

static int load(struct series_loading *loading, struct error *err)
{
    const struct series_span *span = loading->span;
    struct archive *archive = take_archive(loading->buffers, span->file, err);
    const struct archive_dataset *dataset;
    const int found = archive ? archive_describe(archive, span->id, &dataset, err) : -1;
    if (found <= 0)
        return found < 0 ? -1 : span_fail_changed(span, err);

    size_t from;
    if (span_locate(span, loading->row, &dataset->shape, &dataset->columns, &from, err) < 0)
        return -1;
    loading->rows = MIN(archive_band_rows(archive, span->id, from), span->rows - loading->row);
    double *cells = cell_buffer_reserve(loading->buffer, loading->rows * dataset->shape.columns);
    return archive_read(archive, span->id, from, loading->rows, cells, err);
}

static const struct series_provider hdf5_series = {
    .base = { PROVIDES_SERIES, "hdf5", .rank = 10 },
    .filesystems = filesystems,
    .days = days,
    .offers = offers,
    .search = search,
    .load = load,
};

/* Reads a row of each dataset, which shows up a missing filter as well as a wrong layout. */
static int try_dataset(struct archive *archive, enum series_id id, struct error *err)
{
    const struct archive_dataset *dataset;
    const int found = archive_describe(archive, id, &dataset, err);
    if (found <= 0)
        return found;

    AUTO_ARENA struct arena scratch = { 0 };
    double *cells = arena_array(&scratch, double, dataset->shape.columns);
    return archive_read(archive, id, 0, 1, cells, err) < 0 ? -1 : 1;
}

static int probe(struct request *req, const char *path, const char **found, struct error *err)
{
    struct archive *archive = take_archive(series_buffers_of(req), path, err);
    struct archive_contents outline;
    if (!archive || archive_contents(archive, &outline, err) < 0)
        return -1;

    int count = 0;
    for (enum series_id id = 0; id < SERIES_IDS; id++) {
        const int works = series_set_has(&outline.stored, id) ? try_dataset(archive, id, err) : 0;
        if (works < 0)
            return -1;
        count += works;
    }
    if (count == 0)
        return fail(err, EIO, "%s: holds no known dataset with rows and named columns", path);
    *found = arena_printf(req->arena, "%s, %d datasets from %s to %s", archive_format(archive),
                          count, time_text(outline.extent.start_s, TIME_ISO).text,
                          time_text(outline.extent.end_s, TIME_ISO).text);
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

const struct source hdf5_source = {
    .name = "hdf5",
    .doc = "daily HDF5 archives of servers' time series",
    .settings = hdf5_settings,
    .settings_size = sizeof(struct hdf5_settings),
    .check = check,
    .providers = PROVIDERS(&hdf5_series.base),
};
