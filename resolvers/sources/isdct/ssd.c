#include "resolvers/sources/isdct/ssd.h"

#include "resolvers/files/file_set.h"

/* A dump's time is known only from reading all of it, so a listing does that for the newest few,
 * and trusts the dates in the others' names. */
#define LISTING_SCANS 32

extern const struct source ssd_source;

bool ssd_is_configured(const struct config *config)
{
    return ((const struct templates *)config_of(config, &ssd_source))->count > 0;
}

static void depend(void *req, const char *path, const struct stat *st)
{
    request_depend(req, &ssd_source, path, st);
}

int ssd_load(struct request *req, struct arena *arena, const struct ssd_location *place,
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

/* A time that is more than a day from the file's name, as after a copy that reset the mtimes, would
 * be found by no window, so the date in the name is used instead. */
static int scan_dump(struct request *req, struct file_scan *scan, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct dated_file *first = scan->result.file;
    const struct ssd_location place = { .files = first, .count = scan->result.parts };
    struct isdct_dump dump;
    if (ssd_load(req, &scratch, &place, &dump, err) < 0)
        return -1;
    if (first->start_s == MISSING && dump.at_s == MISSING)
        return fail(err, EIO, "%s: nothing says when this dump was taken", first->path);

    const struct window named = { first->start_s, first->end_s };
    if (first->start_s != MISSING && !window_holds(file_set_margins(scan->set, named), dump.at_s)) {
        request_note(req, "%s: seems to date from %s, but is shown under the date in its name",
                     first->path, time_text(dump.at_s, TIME_ISO).text);
        dump.at_s = first->start_s;
    }
    file_scan_add(scan, (struct window){ dump.at_s, dump.at_s + 1 }, (struct series_set){ 0 });
    return 0;
}

static struct file_set files_of(const struct config *config)
{
    return (struct file_set){
        "isdct_files",
        { &ssd_source, config_of(config, &ssd_source), NULL, TEMPLATE_FIRST },
        .before_s = DAY_S,
        .after_s = DAY_S,
        .scan = scan_dump,
        .joins_parts = true,
        .defers_damage = true,
        .listing_scans = LISTING_SCANS,
    };
}

int ssd_days(struct request *req, struct days *days, struct error *err)
{
    const struct file_set set = files_of(req->config);
    return file_set_days(req, &set, days, err);
}

static int by_time(const void *left, const void *right)
{
    const struct ssd_location *a = left, *b = right;
    return a->at_s != b->at_s ? COMPARE(a->at_s, b->at_s) : strcmp(a->files->path, b->files->path);
}

/* The dumps taken in `window` whose names have no date or one in `dates`, oldest first. */
static int find_dumps(struct request *req, const struct file_set *set, struct window dates,
                      struct window window, struct ssd_locations *places, struct error *err)
{
    struct scanned_files found = { 0 };
    if (file_set_find_among(req, set, dates, window, &found, err) < 0)
        return -1;
    vec_each(const struct scanned_file, dump, &found) {
        const int64_t at_s = dump->damage ? dump->file->start_s : dump->periods.items->time.start_s;
        *vec_push(req->arena, places) = (struct ssd_location){ at_s, dump->file, dump->parts };
    }
    vec_sort(places, by_time);
    return 0;
}

int ssd_find(struct request *req, struct window window, struct ssd_locations *places,
             struct error *err)
{
    const struct file_set set = files_of(req->config);
    return find_dumps(req, &set, file_set_margins(&set, window), window, places, err);
}

int ssd_find_pair(struct request *req, struct window window, struct ssd_location pair[2],
                  struct error *err)
{
    /* A dump that is named for a day before `dates` was surely taken before the window. */
    const struct file_set set = files_of(req->config);
    struct window dates = file_set_margins(&set, window);
    struct dated_file earlier;
    const int has_earlier = template_newest(req, &set.files, dates.start_s, &earlier, err);
    if (has_earlier > 0 && earlier.start_s != MISSING)
        dates.start_s = MIN(dates.start_s, earlier.start_s);
    struct ssd_locations near = { 0 };
    const struct window until_end = { MISSING, window.end_s };
    if (has_earlier < 0 || find_dumps(req, &set, dates, until_end, &near, err) < 0)
        return -1;

    size_t before = 0, until = 0;
    vec_each(const struct ssd_location, place, &near) {
        before += place->at_s < window.start_s;
        until += place->at_s < window.end_s;
    }
    if (until == before || until < 2)
        return 0;
    pair[0] = near.items[before ? before - 1 : 0];
    pair[1] = near.items[until - 1];
    return 1;
}

static int probe(struct request *req, const char *path, const char **found, int64_t *newest_s,
                 struct error *err)
{
    const struct ssd_location place = { .files = &(struct dated_file){ path }, .count = 1 };
    struct isdct_dump dump;
    if (ssd_load(req, req->arena, &place, &dump, err) < 0)
        return -1;
    *newest_s = dump.at_s;
    *found = arena_printf(req->arena, "%zu device%s at %s", dump.devices.count,
                          dump.devices.count == 1 ? "" : "s", time_text(dump.at_s, TIME_ISO).text);
    return 0;
}

static void check(struct checkup *checkup)
{
    checkup_files(checkup, config_of(checkup->req->config, &ssd_source), probe);
}

static const struct setting settings[] = {
    { "isdct_files", setting_templates, 0, NULL,
      "Intel DCT dumps as folders, tarballs or JSON; the first template to match is read",
      SNAPSHOT_COPY_FILES, NAMES_NOBODY },
    { 0 },
};

extern const struct discovery ssd_discovery;

const struct source ssd_source = {
    .name = "isdct",
    .doc = "SSD counters, from dumps of Intel's Data Center Tool",
    .settings = settings,
    .settings_size = sizeof(struct templates),
    .check = check,
    .discovery = &ssd_discovery,
};
