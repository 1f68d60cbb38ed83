#include "resolvers/sources/isdct/ssd.h"

#include "resolvers/files/check.h"

/* A dump's time is known only from reading all of it, so a listing does that for the newest few,
 * and takes the dates in the others' names at their word. */
#define LISTING_READS 32

extern const struct source ssd_source;

static struct template_query query_of(const struct config *config)
{
    return (struct template_query){ &ssd_source, config_of(config, &ssd_source), NULL,
                                    TEMPLATE_FIRST };
}

bool ssd_is_configured(const struct config *config)
{
    return query_of(config).templates->count > 0;
}

static void depend(void *req, const char *path, const struct stat *st)
{
    request_depend(req, &ssd_source, path, st);
}

int ssd_load(struct request *req, struct arena *arena, const struct ssd_place *place,
             struct isdct_dump *dump, struct error *err)
{
    struct isdct_reader reader = { arena, &req->notes };
    for (size_t i = 0; i < place->count; i++) {
        const char *path = place->files[i].path;
        if (request_enter(req, &ssd_source, NULL, path, err) < 0)
            return -1;
        AUTO_BUNDLE struct bundle *bundle = bundle_open(
            path, (struct bundle_options){ &req->notes, depend, req, .keeps_empty = true });
        if (isdct_read(&reader, bundle, path, err) < 0)
            return -1;
    }
    *dump = isdct_finish(&reader);
    return 0;
}

static int make_time(struct request *req, const void *place, struct slice *bytes, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct isdct_dump dump;
    if (ssd_load(req, &scratch, place, &dump, err) < 0)
        return -1;
    *bytes =
        (struct slice){ arena_copy(req->arena, &dump.at_s, sizeof dump.at_s), sizeof dump.at_s };
    return 0;
}

static struct window widened(struct window window)
{
    return (struct window){ day_start_s(day_of(window.start_s) - 1),
                            day_start_s(day_of(window.end_s - 1) + 2) };
}

/* Sets `at_s`. A time that is more than a day from the file's name, as after a copy that reset the
 * mtimes, would be found by no window, so the name stands in for it. */
static int date_place(struct request *req, struct ssd_place *place, struct error *err)
{
    const struct dated_file *first = place->files;
    struct names paths = { 0 };
    for (size_t i = 0; i < place->count; i++)
        names_add(req->arena, &paths, place->files[i].path);
    const char *key = arena_printf(req->arena, "ssd time %s", names_join(req->arena, &paths, "\n"));
    struct slice bytes;
    place->at_s = first->start_s;
    if (request_memo(req, key, make_time, place, &bytes, err) < 0)
        return error_is_outage(err) || first->start_s == MISSING ? -1 : 0;

    int64_t at_s;
    memcpy(&at_s, bytes.data, sizeof at_s);
    if (first->start_s == MISSING && at_s == MISSING)
        return fail(err, EIO, "%s: nothing says when this dump was taken", first->path);
    if (first->start_s == MISSING ||
        window_holds(widened((struct window){ first->start_s, first->end_s }), at_s))
        place->at_s = at_s;
    else
        request_note(req, "%s: seems to date from %s, but is shown under the date in its name",
                     first->path, time_text(at_s, TIME_ISO).text);
    return 0;
}

/* `at_s` is yet the time in the name. */
static struct ssd_places group(struct arena *arena, const struct dated_files *files)
{
    struct ssd_places places = { 0 };
    vec_each(const struct dated_file, file, files) {
        if (places.count && file->start_s != MISSING && file->start_s == file[-1].start_s)
            places.items[places.count - 1].count++;
        else
            *vec_push(arena, &places) = (struct ssd_place){ file->start_s, file, 1 };
    }
    return places;
}

int ssd_days(struct request *req, struct days *days, struct error *err)
{
    const struct template_query query = query_of(req->config);
    struct dated_files files = { 0 };
    if (template_find_all(req, &query, &files, err) < 0)
        return -1;
    const struct ssd_places places = group(req->arena, &files);
    for (size_t i = 0; i < places.count; i++) {
        struct ssd_place *place = &places.items[i];
        const bool is_read = place->at_s == MISSING || i + LISTING_READS >= places.count;
        if (is_read && date_place(req, place, err) < 0)
            return -1;
        days_add(req->arena, days, day_of(place->at_s));
    }
    days_sort_unique(days);
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct ssd_place *a = left, *b = right;
    return a->at_s != b->at_s ? COMPARE(a->at_s, b->at_s) : strcmp(a->files->path, b->files->path);
}

/* The undated dumps and those named for `names`, oldest first. */
static int find_named(struct request *req, struct window names, struct ssd_places *places,
                      struct error *err)
{
    const struct template_query query = query_of(req->config);
    struct dated_files files = { 0 };
    if (template_find(req, &query, names, &files, err) < 0)
        return -1;
    *places = group(req->arena, &files);
    vec_each(struct ssd_place, place, places)
        if (date_place(req, place, err) < 0)
            return -1;
    vec_sort(places, by_time);
    return 0;
}

int ssd_find(struct request *req, struct window window, struct ssd_places *places,
             struct error *err)
{
    struct ssd_places near;
    if (find_named(req, widened(window), &near, err) < 0)
        return -1;
    vec_each(const struct ssd_place, place, &near)
        if (window_holds(window, place->at_s))
            *vec_push(req->arena, places) = *place;
    return 0;
}

int ssd_find_pair(struct request *req, struct window window, struct ssd_place pair[2],
                  struct error *err)
{
    /* A dump that is named for a day before `names` was surely taken before the window. */
    const struct template_query query = query_of(req->config);
    struct window names = widened(window);
    struct dated_file earlier;
    const int has_earlier = template_newest(req, &query, names.start_s, &earlier, err);
    if (has_earlier > 0 && earlier.start_s != MISSING)
        names.start_s = MIN(names.start_s, earlier.start_s);
    struct ssd_places near;
    if (has_earlier < 0 || find_named(req, names, &near, err) < 0)
        return -1;

    size_t before = 0, until = 0;
    vec_each(const struct ssd_place, place, &near) {
        before += place->at_s < window.start_s;
        until += place->at_s < window.end_s;
    }
    if (until == before || until < 2)
        return 0;
    pair[0] = near.items[before ? before - 1 : 0];
    pair[1] = near.items[until - 1];
    return 1;
}

static int probe(struct request *req, const char *path, const char **found, struct error *err)
{
    const struct ssd_place place = { .files = &(struct dated_file){ path }, .count = 1 };
    struct isdct_dump dump;
    if (ssd_load(req, req->arena, &place, &dump, err) < 0)
        return -1;
    *found = arena_printf(req->arena, "%zu device%s at %s", dump.devices.count,
                          dump.devices.count == 1 ? "" : "s", time_text(dump.at_s, TIME_ISO).text);
    return 0;
}

static void check(struct checkup *checkup)
{
    checkup_files(checkup, query_of(checkup->req->config).templates, probe);
}

static const struct setting settings[] = {
    { "isdct_files", setting_templates, 0, NULL,
      "Intel DCT dumps as folders, tarballs or JSON; the first template to match is read",
      SNAPSHOT_COPY_FILES, NAMES_NOBODY },
    { 0 },
};

const struct source ssd_source = {
    .name = "isdct",
    .doc = "SSD counters, from dumps of Intel's Data Center Tool",
    .settings = settings,
    .settings_size = sizeof(struct templates),
    .check = check,
};
