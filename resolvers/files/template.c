#include "resolvers/files/template.h"

#include "resolvers/files/dated_name.h"
#include "resolvers/files/template_search.h"
#include "resolvers/request/recorder.h"

#include <fnmatch.h>

#define FILED_WITHIN_S HOUR_S /* of a period's end, for the files that are written only then */

bool dated_file_names_day(const struct dated_file *file)
{
    return file->start_s != MISSING && day_of(file->start_s) == day_of(file->end_s - 1);
}

static bool is_empty(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size == 0;
}

/* request_stat(), but a broken link gets a warning, since its archive may be offline. Most names
 * that are tried are absent, and each of those costs a request one call. */
static int examine(const struct search *search, const char *path, struct stat *status,
                   struct error *err)
{
    struct request *req = search->req;
    const struct source *source = search->query->source;
    void **is_absent = request_local(req, arena_printf(req->arena, "absent %s", path));
    if (*is_absent)
        return 0;
    if (request_enter(req, source, NULL, path, err) < 0)
        return -1;
    const bool has_name = lstat(path, status) == 0;
    if (has_name ? !S_ISLNK(status->st_mode) : errno == ENOENT) {
        request_depend(req, source, path, has_name ? status : NULL);
        *is_absent = has_name ? NULL : req;
        return has_name;
    }
    const int is_there = request_stat(req, source, path, status, err);
    if (has_name && is_there == 0)
        request_note(req, "%s: is a link to nothing, so its data is missing", path);
    return is_there;
}

static void add_hit(struct search *search, const char *path, struct window period,
                    const struct stat *status)
{
    *vec_push(search->req->arena, &search->hits) =
        (struct hit){ { path, search->template->key, period.start_s, period.end_s, *status },
                      (size_t)(search->template - search->query->templates->items) };
}

static int try_path(struct search *search, const char *path, struct window period,
                    struct error *err)
{
    struct request *req = search->req;
    struct stat status;
    const int is_there = examine(search, path, &status, err);
    if (is_there <= 0)
        return is_there;
    if (is_empty(&status) && period.start_s != MISSING &&
        req->now_s < period.end_s + FILED_WITHIN_S) {
        request_is_live(req);
        return 0;
    }
    recorder_add_dated_file(req, path, !search->wants_newest && search->window.start_s == MISSING);
    add_hit(search, path, period, &status);
    if (search->wants_newest)
        search->window.start_s = MAX(search->window.start_s, period.start_s);
    return 0;
}

/* Without wildcards, each step of a window has just one name to try. */
static int step_through(struct search *search, enum grain grain, struct error *err)
{
    const int64_t end_s = MIN(search->window.end_s, search->req->now_s + INT64_C(2) * 366 * DAY_S);
    for (int64_t at_s = MAX(search->window.start_s, 0); at_s < end_s;) {
        const struct window period = grain_period(grain, civil_of(at_s));
        char *path = dated_name_fill(search->req->arena, search->template->pattern, at_s);
        if (try_path(search, dated_name_unquote(path), period, err) < 0)
            return -1;
        at_s = MAX(period.end_s, at_s + 1);
    }
    return 0;
}

static int scan_once(struct search *search, const char *path, const struct folder **folder,
                     struct error *err)
{
    struct request *req = search->req;
    void **known = request_local(req, arena_printf(req->arena, "folder %s", path));
    if (!*known) {
        struct folder *fresh = arena_new(req->arena, struct folder);
        if (request_scan(req, search->query->source, *path ? path : "/", fresh, err) < 0)
            return -1;
        *known = fresh;
    }
    *folder = *known;
    return 0;
}

static int try_if_matches(struct search *search, const char *path, struct window period,
                          struct error *err)
{
    const char *wanted =
        dated_name_fill(search->req->arena, search->template->pattern, MAX(period.start_s, 0));
    if (fnmatch(wanted, path, FNM_PATHNAME | FNM_PERIOD) != 0)
        return 0;
    return try_path(search, path, period, err);
}

/* Follows `rest` of the pattern down from `path`, into folders that may hold the window's files. */
static int walk(struct search *search, const char *path, struct slice rest,
                struct date_fields fields, struct error *err)
{
    struct arena *arena = search->req->arena;
    struct window period;
    if (!date_fields_period(fields, &period))
        return 0;
    if (period.end_s <= search->window.start_s)
        search->earlier_s = MAX(search->earlier_s, period.end_s);
    if (!window_overlaps(period, search->window))
        return 0;
    struct slice part;
    if (!slice_field(&rest, '/', &part))
        return try_if_matches(search, path, period, err);

    char *pattern = slice_dup(arena, part);
    const bool is_literal = dated_name_grain(part) == GRAIN_NONE && !dated_name_has_wildcard(part);
    if (search->old && (!is_literal || !rest.data)) {
        const int is_there =
            old_files_watch(search->req, search->query->source, search->old, path, err);
        if (is_there <= 0)
            return is_there;
    }
    if (is_literal) {
        const char *name = dated_name_unquote(dated_name_fill(arena, pattern, 0));
        return walk(search, arena_printf(arena, "%s/%s", path, name), rest, fields, err);
    }

    const struct folder *folder;
    if (scan_once(search, path, &folder, err) < 0)
        return -1;
    for (size_t i = folder->count; i-- > 0;) { /* backwards, as that is usually newest first */
        const char *name = folder->items[i].name;
        struct date_fields more = fields;
        if (dated_name_match(pattern, name, &more) &&
            walk(search, arena_printf(arena, "%s/%s", path, name), rest, more, err) < 0)
            return -1;
    }
    return 0;
}

static int walk_window(struct search *search, struct error *err)
{
    return walk(search, "", slice_from(slice_of(search->template->pattern), 1), NO_DATE_FIELDS,
                err);
}

/* Finds the template's files of the periods that ended by `old->end_s`. */
static int find_old_files(void *context, struct old_files *old, struct error *err)
{
    const struct search *outer = context;
    struct search search = {
        outer->req, outer->query, { MISSING, old->end_s }, .template = outer->template, .old = old
    };
    if (walk_window(&search, err) < 0)
        return -1;
    vec_each(const struct hit, hit, &search.hits)
        if (hit->file.end_s <= old->end_s)
            *vec_push(outer->req->arena, &old->files) = (struct old_file){
                hit->file.path, { hit->file.start_s, hit->file.end_s }, hit->file.status
            };
    return 1;
}

static int list_all_time(struct search *search, struct error *err)
{
    struct request *req = search->req;
    const struct source *source = search->query->source;
    const char *key =
        arena_printf(req->arena, "%s files of %s", source->name, search->template->pattern);
    struct old_files old = { old_files_end_s(req) };
    if (old_files_find(req, source, key, find_old_files, search, &old, err) < 0)
        return -1;
    vec_each(const struct old_file, file, &old.files)
        add_hit(search, file->path, file->period, &file->status);

    search->window.start_s = old.end_s;
    const int status = walk_window(search, err);
    search->window.start_s = MISSING;
    return status;
}

static int search_template(struct search *search, struct error *err)
{
    const struct window window = search->window;
    const struct slice pattern = slice_of(search->template->pattern);
    const enum grain grain = dated_name_grain(pattern);
    if (grain == GRAIN_NONE || search->wants_newest)
        return walk_window(search, err);
    if (window.start_s != MISSING && window.end_s != INT64_MAX && !dated_name_has_wildcard(pattern))
        return step_through(search, grain, err);
    const bool is_all_time = window.start_s == MISSING && window.end_s == INT64_MAX;
    if (is_all_time && search->query->is_for_listing && !search->req->recorder)
        return list_all_time(search, err);
    return walk_window(search, err);
}

static int by_time_then_rank(const void *left, const void *right)
{
    const struct hit *a = left, *b = right;
    if (a->file.start_s != b->file.start_s)
        return COMPARE(a->file.start_s, b->file.start_s);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->file.path, b->file.path);
}

static bool is_outranked(const struct hit *first, const struct hit *hit)
{
    for (const struct hit *other = hit; other != first;) {
        if ((--other)->file.start_s != hit->file.start_s)
            break;
        if (other->rank < hit->rank &&
            slice_equal(slice_of(other->file.key), slice_of(hit->file.key)))
            return true;
    }
    return false;
}

/* Without a date to go by, the log that rotation has just begun is the empty one that is about as
 * new as its newest sibling. */
static bool is_just_rotated(const struct search *search, const struct hit *hit)
{
    if (hit->file.start_s != MISSING || !is_empty(&hit->file.status))
        return false;
    bool has_sibling = false;
    vec_each(const struct hit, other, &search->hits) {
        if (is_empty(&other->file.status) ||
            !slice_equal(slice_of(other->file.key), slice_of(hit->file.key)))
            continue;
        if (other->rank == hit->rank &&
            other->file.status.st_mtime > hit->file.status.st_mtime + FILED_WITHIN_S)
            return false;
        has_sibling = true;
    }
    return has_sibling;
}

static void drop_just_rotated(struct search *search)
{
    for (size_t i = search->hits.count; i-- > 0;)
        if (is_just_rotated(search, &search->hits.items[i]))
            search->hits.items[i] = search->hits.items[--search->hits.count];
}

/* Leaves the hits in order, without repeats or those that an earlier template outranks. */
static void sort_hits(struct search *search)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map seen = { 0 };
    vec_sort(&search->hits, by_time_then_rank);
    size_t kept = 0;
    for (size_t i = 0; i < search->hits.count; i++) {
        struct hit *hit = &search->hits.items[kept];
        *hit = search->hits.items[i];
        if (search->query->match == TEMPLATE_FIRST && is_outranked(search->hits.items, hit))
            continue;
        kept += map_add(&scratch, &seen, slice_of(hit->file.path));
    }
    search->hits.count = kept;
}

int template_search_run(struct search *search, struct error *err)
{
    vec_each(const struct template, template, search->query->templates) {
        if (!template_is_selected(search->query->key, template))
            continue;
        search->template = template;
        if (search_template(search, err) < 0)
            return -1;
    }
    drop_just_rotated(search);
    sort_hits(search);
    return 0;
}

int template_find(struct request *req, const struct template_query *query, struct window window,
                  struct dated_files *files, struct error *err)
{
    struct search search = { req, query, window };
    if (template_search_run(&search, err) < 0)
        return -1;
    vec_each(const struct hit, hit, &search.hits)
        *vec_push(req->arena, files) = hit->file;
    return 0;
}

int template_find_all(struct request *req, const struct template_query *query,
                      struct dated_files *files, struct error *err)
{
    return template_find(req, query, ANY_TIME, files, err);
}

bool templates_have(const struct templates *templates, const char *key)
{
    vec_each(const struct template, template, templates)
        if (template_is_selected(key, template))
            return true;
    return false;
}

void templates_keys(struct arena *arena, const struct templates *templates, struct names *keys)
{
    vec_each(const struct template, template, templates)
        if (template->key && !names_contain(keys, template->key))
            names_add(arena, keys, template->key);
}

struct names templates_keys_or_null(struct arena *arena, const struct templates *templates)
{
    struct names keys = { 0 };
    templates_keys(arena, templates, &keys);
    bool has_keyless = false;
    vec_each(const struct template, template, templates)
        has_keyless |= !template->key;
    if (has_keyless)
        names_add(arena, &keys, NULL);
    return keys;
}

static int expect_names(struct setting_reader *reader, const struct value *value,
                        const struct templates *templates)
{
    vec_each(const struct template, template, templates)
        if (!template->key)
            return setting_fail(reader, value, "expected templates by name: {\"NAME\": \"PATH\"}");
    return 0;
}

int setting_named_templates(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_templates(reader, value, to) < 0 ? -1 : expect_names(reader, value, to);
}

int setting_named_fs_templates(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_fs_templates(reader, value, to) < 0 ? -1 : expect_names(reader, value, to);
}
