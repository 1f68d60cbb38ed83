/* The search for a template's newest file, which may have to go back a long way. */
#include "resolvers/files/dated_name.h"
#include "resolvers/files/template_search.h"

/* 1 with the newest file of `window`, or else an undated one. */
static int find_newest(struct search *search, struct window window, struct dated_file *file,
                       struct error *err)
{
    search->window = window;
    search->earlier_s = 0;
    search->hits.count = 0;
    if (template_search_run(search, err) < 0)
        return -1;
    vec_each(const struct hit, hit, &search->hits)
        if (hit == search->hits.items || hit->file.start_s > file->start_s)
            *file = hit->file;
    return search->hits.count > 0;
}

/* Whether a search of `window` leaves no doubt that `file` is the newest, or that there is none. */
static bool is_settled(const struct search *search, struct window window, int found,
                       const struct dated_file *file)
{
    return found < 0 || (found && file->start_s >= window.start_s) ||
           (search->earlier_s == 0 && (!found || file->start_s == MISSING));
}

/* The window grows step by step, so that a template which matches nothing, such as that of the logs
 * once they are compressed, is searched little further back than the others need to be. */
static int find_newest_since(struct search *search, struct window window, struct dated_file *file,
                             struct error *err)
{
    for (int64_t step_s = DAY_S;; step_s *= 4) {
        const int64_t next_s = search->earlier_s ? search->earlier_s : window.start_s;
        window.start_s = next_s > step_s ? next_s - step_s : MISSING;
        const int found = find_newest(search, window, file, err);
        if (window.start_s == MISSING || is_settled(search, window, found, file))
            return found;
    }
}

/* The key under which it is kept that the query has no old file. NULL if it has no dates. */
static const char *key_of_absence(struct request *req, const struct template_query *query)
{
    struct names words = { 0 };
    vec_each(const struct template, template, query->templates)
        if (template_is_selected(query->key, template) &&
            dated_name_grain(slice_of(template->pattern)) != GRAIN_NONE)
            names_add(req->arena, &words, template->pattern);
    return words.count ? arena_printf(req->arena, "%s has none of %s", query->source->name,
                                      names_join(req->arena, &words, "\n"))
                       : NULL;
}

struct newest_old {
    struct search *search;
    struct dated_file *file;
    bool is_found;
};

/* Only a search that finds nothing is kept, since one that finds a file stops there. */
static int find_newest_old(void *context, struct old_files *old, struct error *err)
{
    struct newest_old *newest = context;
    newest->search->old = old;
    const int found = find_newest_since(newest->search, (struct window){ old->end_s, old->end_s },
                                        newest->file, err);
    newest->is_found = found > 0;
    return found < 0 ? -1 : !found;
}

int template_newest(struct request *req, const struct template_query *query, int64_t before_s,
                    struct dated_file *file, struct error *err)
{
    struct search search = { req, query, .wants_newest = true };
    struct old_files old = { old_files_end_s(req) };
    const struct window recent = { MIN(old.end_s, before_s - DAY_S), before_s };
    const char *key = key_of_absence(req, query);
    const int found = find_newest(&search, recent, file, err);
    if (!key || is_settled(&search, recent, found, file))
        return found;
    if (found || before_s < old.end_s || req->recorder)
        return find_newest_since(&search, recent, file, err);

    struct newest_old newest = { &search, file };
    if (old_files_find(req, query->source, key, find_newest_old, &newest, &old, err) < 0)
        return -1;
    return newest.is_found;
}
