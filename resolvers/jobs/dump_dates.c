#include "resolvers/jobs/dump_dates.h"

#include "resolvers/files/dated_name.h"

#define FROM_DUMPS " FROM files CROSS JOIN dumps ON id = dump "
#define IS_ITEM " kind = ?4 AND value BETWEEN ?5 AND ?6 "

static bool is_dated(const struct template *template)
{
    return dated_name_grain(slice_of(template->pattern)) != GRAIN_NONE;
}

/* 1 with the end of the latest dates of `key` that end by `by_s`. */
static int find_previous(struct dump_index *dumps, const char *key, int64_t by_s, int64_t *end_s,
                         struct error *err)
{
    for (int64_t from_s = by_s;; from_s = MISSING) {
        if (dump_index_list(dumps, from_s, err) < 0)
            return -1;
        const int found = index_int(
            dumps->index,
            "SELECT dated_end_s FROM files WHERE dated_end_s > ? AND dated_end_s <= ? AND key IS ?"
            " ORDER BY dated_end_s DESC",
            PARAMS(param_int(MAX(dumps->listed_from_s, -1)), param_int(by_s), param_text(key)),
            end_s, err);
        if (found != 0 || dumps->listed_from_s == MISSING)
            return found;
    }
}

/* Whether a dump whose dates end at `end_s` has a time after `at_s`. One that was last written
 * before then is not even read. */
static int reaches_past(struct dump_index *dumps, const char *key, int64_t end_s, int64_t at_s,
                        struct error *err)
{
    const struct param *params = PARAMS(param_int(end_s), param_text(key), param_int(at_s));
    const int may = index_run(
        dumps->index, "SELECT 1 FROM files WHERE dated_end_s = ? AND key IS ? AND mtime_s > ?",
        params, err);
    if (may <= 0)
        return may;
    if (dump_index_outline(dumps, (struct window){ end_s - 1, end_s }, err) < 0)
        return -1;
    return index_run(dumps->index,
                     "SELECT 1" FROM_DUMPS "WHERE dated_end_s = ? AND key IS ? AND newest_s > ?",
                     params, err);
}

int dump_dates_from(struct dump_index *dumps, int64_t at_s, int64_t *from_s, struct error *err)
{
    *from_s = at_s;
    vec_each(const struct template, template, dump_templates(dumps->format, dumps->req->config)) {
        int more = at_s != MISSING && is_dated(template);
        for (int64_t end_s = at_s; more > 0; end_s--) {
            more = find_previous(dumps, template->key, end_s, &end_s, err);
            if (more > 0)
                more = reaches_past(dumps, template->key, end_s, at_s, err);
            if (more > 0)
                *from_s = MIN(*from_s, end_s - 1);
        }
        if (more < 0)
            return -1;
    }
    return 0;
}

/* Whether the first dumps of `key` that are dated `*start_s` or later have a run that started
 * before `at_s`. Moves `*start_s` to their date. */
static int next_starts_before(struct dump_index *dumps, const char *key, int64_t *start_s,
                              int64_t at_s, struct error *err)
{
    const int found = index_int(
        dumps->index, "SELECT dated_s FROM files WHERE dated_s >= ? AND key IS ? ORDER BY dated_s",
        PARAMS(param_int(*start_s), param_text(key)), start_s, err);
    if (found <= 0)
        return found;
    if (dump_index_outline(dumps, (struct window){ *start_s, *start_s + 1 }, err) < 0)
        return -1;
    return index_run(dumps->index,
                     "SELECT 1" FROM_DUMPS "WHERE dated_s = ? AND key IS ? AND first_s < ?",
                     PARAMS(param_int(*start_s), param_text(key), param_int(at_s)), err);
}

int dump_dates_to(struct dump_index *dumps, int64_t at_s, int64_t *to_s, struct error *err)
{
    *to_s = INT64_MAX;
    if (at_s == INT64_MAX)
        return 0;
    const int64_t least_s = *to_s = MAX(at_s, 0) + (int64_t)DUMP_LONGEST_RUN_DAYS * DAY_S;
    if (dump_index_list(dumps, least_s, err) < 0)
        return -1;
    vec_each(const struct template, template, dump_templates(dumps->format, dumps->req->config)) {
        int64_t start_s = least_s;
        int more;
        while ((more = next_starts_before(dumps, template->key, &start_s, at_s, err)) > 0) {
            start_s++;
            *to_s = MAX(*to_s, start_s);
        }
        if (more < 0)
            return -1;
    }
    return 0;
}

/* The unread dumps are looked for first. Otherwise another worker could finish one between the two
 * queries, and neither would have it. */
int dump_search_back(struct dump_index *dumps, const struct dump_item *item, struct window dates,
                     int64_t *from_s, struct error *err)
{
    const char *find_item =
        item->is_common
            ? "SELECT dated_end_s FROM files INDEXED BY files_by_end WHERE dated_end_s <= ?3"
              " AND" IN_DATES "AND EXISTS (SELECT 1 FROM contents INDEXED BY contents_by_dump"
              " WHERE dump = files.dump AND" IS_ITEM ") ORDER BY dated_end_s DESC"
            : "SELECT max(dated_end_s) FROM contents CROSS JOIN files USING (dump)"
              " WHERE" IS_ITEM "AND dated_end_s <= ?3 AND" IN_DATES;
    for (int64_t unread_by_s = *from_s;;) {
        const struct window listed = { MAX(dates.start_s, dumps->listed_from_s), dates.end_s };
        int64_t unread_s = MISSING, found_s = MISSING;
        if (index_int(dumps->index,
                      "SELECT dated_end_s FROM files INDEXED BY stale_files WHERE is_stale"
                      " AND dated_end_s <= ?3 AND" IN_DATES "ORDER BY dated_end_s DESC",
                      PARAMS(DATES(listed), param_int(unread_by_s)), &unread_s, err) < 0 ||
            index_int(dumps->index, find_item,
                      PARAMS(DATES(listed), param_int(*from_s), param_int(item->kind), item->low,
                             item->high),
                      &found_s, err) < 0)
            return -1;

        if (found_s > unread_s) {
            *from_s = found_s - 1;
            return 1;
        }
        if (unread_s != MISSING) {
            unread_by_s = unread_s - 1;
            if (dump_index_outline(dumps, (struct window){ unread_by_s, unread_s }, err) < 0)
                return -1;
        } else if (dumps->listed_from_s <= dates.start_s) {
            return 0;
        } else if (dump_index_list(dumps, dates.start_s, err) < 0) {
            return -1;
        }
    }
}

int dump_step_back(struct dump_index *dumps, int64_t *from_s, struct error *err)
{
    const struct dump_item any_job = { DUMP_BLOCK, param_int(0), param_int(INT64_MAX),
                                       .is_common = true };
    return dump_search_back(dumps, &any_job, ANY_TIME, from_s, err);
}
