#include "fs/views/storage/series_files.h"

#include "connectors/hdf5/writer.h"
#include "fs/render/bands.h"

#define EXTRAS_PER_REQUEST 16

struct request *series_request_for_extra(struct subrequest *sub, size_t position)
{
    return position % EXTRAS_PER_REQUEST == 0 ? subrequest_begin(sub) : sub->req;
}

int series_write_table(struct request *req, const struct series_query *query, enum series_id id,
                       struct csv *csv, struct error *err)
{
    AUTO_SERIES struct series *series = series_open(req, query, &id, 1, err);
    if (!series)
        return -1;

    csv_text(csv, "timestamp");
    vec_each(const char *, column, &series->tracks->columns)
        csv_text(csv, *column);
    csv_end_row(csv);

    CLEANUP(band_writer_free) struct band_writer writer = { csv };
    int more;
    while ((more = series_next(series, err)) > 0)
        if (band_writer_put(&writer, &series->tracks->band, err) < 0)
            return -1;
    band_writer_finish(&writer);
    return more;
}

/* The datasets of a group share their timestamps, so each group is one series. Each extra dataset
 * is a series by itself, so that it changes neither the step nor the rows of the known ones. */
struct groups {
    VEC(struct series *) series;
    struct names extras;
    struct names left_out; /* the extra datasets that cannot be read */
    struct window extent;
};

static void widen(struct window *extent, struct window by)
{
    *extent = (struct window){ MIN(extent->start_s, by.start_s), MAX(extent->end_s, by.end_s) };
}

static int open_group(struct request *req, const struct series_query *query, const char *group,
                      struct series_set *left, struct groups *groups, struct error *err)
{
    enum series_id ids[SERIES_IDS];
    size_t count = 0;
    for (enum series_id id = 0; id < SERIES_IDS; id++) {
        if (series_set_has(left, id) && strcmp(series_datasets[id].group, group) == 0) {
            series_set_remove(left, id);
            ids[count++] = id;
        }
    }

    struct series *series = series_open(req, query, ids, count, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;
    *vec_push(req->arena, &groups->series) = series;
    widen(&groups->extent, series->extent);
    return 0;
}

static void leave_out(struct request *req, struct groups *groups, const char *what,
                      const struct error *cause)
{
    request_do_without(req, cause);
    names_add(req->arena, &groups->left_out, what);
}

/* There may be thousands, so each is closed again until it is written. */
static void find_extras(struct request *req, const struct series_query *query,
                        struct groups *groups)
{
    struct names names = { 0 };
    struct error err;
    if (series_extras(req, query, &names, &err) < 0)
        leave_out(req, groups, "extra datasets that could not be listed", &err);
    AUTO_SUBREQUEST struct subrequest sub = { .outer = req };
    vec_each(const char *, name, &names) {
        struct request *own = series_request_for_extra(&sub, (size_t)(name - names.items));
        AUTO_SERIES struct series *series = series_open_extra(own, query, *name, &err);
        if (series)
            names_add(req->arena, &groups->extras, *name);
        else if (err.code != ENOENT)
            leave_out(req, groups, *name, &err);
        if (series && groups->series.count == 0)
            widen(&groups->extent, series->extent);
    }
}

/* Every group spans the file's whole extent, as far as its own step allows. */
static int64_t first_label_s(const struct series *series, struct window extent)
{
    return series_round_up(extent.start_s, series->extent.start_s, series->step_s);
}

static int open_groups(struct request *req, const struct series_query *query, struct groups *groups,
                       struct error *err)
{
    struct series_set left;
    if (series_stored(req, query, &left, err) < 0)
        return -1;
    for (enum series_id id = 0; id < SERIES_IDS; id++)
        if (series_set_has(&left, id) &&
            open_group(req, query, series_datasets[id].group, &left, groups, err) < 0)
            return -1;

    find_extras(req, query, groups);
    if (groups->series.count == 0 && groups->extras.count == 0)
        return fail(err, ENOENT, "%s has no series from %s to %s", query->fs,
                    time_text(query->window.start_s, TIME_ISO).text,
                    time_text(query->window.end_s, TIME_ISO).text);
    /* pytokio takes the step from the first two timestamps. */
    vec_each(struct series *, series, &groups->series)
        groups->extent.end_s = MAX(groups->extent.end_s,
                                   first_label_s(*series, groups->extent) + 2 * (*series)->step_s);
    return 0;
}

static int begin_group(struct tts_writer *writer, const struct series *series, struct window extent,
                       struct error *err)
{
    const int64_t start_s = first_label_s(series, extent);
    const size_t rows = (size_t)((extent.end_s - start_s) / series->step_s);

    const char *origin = NULL;
    for (size_t i = 0; i < series->count && !origin; i++)
        origin = series->tracks[i].origin;
    /* The origin is how a reader tells whether memused is in bytes. */
    for (size_t i = 0; i < series->count; i++)
        if (strcmp(series_unit(series->tracks[i].id, origin), series->tracks[i].unit) != 0 &&
            series->tracks[i].columns.count > 0)
            origin = series->tracks[i].origin;

    return tts_begin_group(writer, series_datasets[series->tracks->id].group, origin,
                           &(struct series_band){ start_s, series->step_s, rows }, err);
}

static int write_group(struct tts_writer *writer, struct series *opened, struct window extent,
                       struct error *err)
{
    AUTO_SERIES struct series *series = opened;
    if (begin_group(writer, series, extent, err) < 0)
        return -1;

    struct tts_dataset *sheets[SERIES_IDS] = { NULL };
    for (size_t i = 0; i < series->count; i++) {
        const struct series_track *track = &series->tracks[i];
        if (track->columns.count > 0 && !track->is_derived &&
            !(sheets[i] = tts_add_dataset(writer, track->id, &track->columns, track->unit, err)))
            return -1;
    }

    int more;
    while ((more = series_next(series, err)) > 0)
        for (size_t i = 0; i < series->count; i++)
            if (sheets[i] && tts_write(sheets[i], &series->tracks[i].band, err) < 0)
                return -1;
    return more < 0 ? -1 : tts_end_group(writer, err);
}

static int write_extra(struct tts_writer *writer, const char *extra, struct series *series,
                       struct window extent, struct error *err)
{
    const struct series_track *track = series->tracks;
    widen(&extent, series->extent);
    const int64_t start_s = first_label_s(series, extent);
    const size_t rows = (size_t)MAX((extent.end_s - start_s) / series->step_s, 2);
    const struct archive_dataset dataset = {
        { start_s, series->step_s, rows }, track->columns, track->origin, track->unit
    };

    struct tts_dataset *sheet = tts_begin_extra(writer, extra, &dataset, err);
    int more = sheet ? 1 : -1;
    while (more > 0 && (more = series_next(series, err)) > 0)
        more = tts_write(sheet, &track->band, err) < 0 ? -1 : more;
    return more < 0 ? -1 : tts_end_group(writer, err);
}

int series_write_hdf5(struct request *req, const struct series_query *query, const char *file,
                      struct error *err)
{
    const struct series_query as_stored = { query->fs, query->window, .provider = query->provider };
    struct groups groups = { .extent = { INT64_MAX, INT64_MIN } };
    if (open_groups(req, &as_stored, &groups, err) < 0)
        return -1;

    AUTO_TTS struct tts_writer *writer =
        tts_create(file, groups.extent, req->config->max_file_bytes, err);
    if (!writer)
        return -1;
    vec_each(struct series *, series, &groups.series) {
        struct window own = (*series)->extent;
        own.end_s =
            MAX(own.end_s, own.start_s + 2 * (*series)->step_s); /* two rows show the step */
        if (write_group(writer, *series, query->keeps_extents ? own : groups.extent, err) < 0)
            return -1;
    }
    AUTO_SUBREQUEST struct subrequest sub = { .outer = req };
    vec_each(const char *, extra, &groups.extras) {
        struct request *own = series_request_for_extra(&sub, (size_t)(extra - groups.extras.items));
        AUTO_SERIES struct series *series = series_open_extra(own, &as_stored, *extra, err);
        if (!series || write_extra(writer, *extra, series,
                                   query->keeps_extents ? series->extent : groups.extent, err) < 0)
            return -1;
    }
    if (groups.left_out.count > 0 &&
        tts_set_left_out(writer, names_join(req->arena, &groups.left_out, "\n"), err) < 0)
        return -1;
    return tts_finish(writer, err);
}
