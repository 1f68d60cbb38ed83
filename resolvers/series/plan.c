/* What the providers have between them. Each day is planned by itself, so that an archive can serve
 * the past and a server the present within one window. */
#include "resolvers/request/fallback.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/series/span.h"

int series_days(struct request *req, const struct series_query *query, struct days *days,
                struct error *err)
{
    const struct series_provider_list providers = providers_for(req, query);
    struct fallback fallback = { req };
    vec_each(const struct series_provider *, provider, &providers)
        if ((*provider)->days(req, query->fs, days, err) < 0)
            fallback_failed(&fallback, err);
    days_sort_unique(days);
    return fallback_finish(&fallback, days->count > 0, err);
}

static bool is_found(const struct series_set *stored, enum series_id id)
{
    return id == SERIES_NONE ? !series_set_is_empty(stored) : series_set_has_or_twin(stored, id);
}

/* Gathers offers until `id` is among them or, if `wants_all`, to the end of the window. */
static int gather_offers(struct request *req, const struct series_query *query, enum series_id id,
                         bool wants_all, struct series_set *stored, struct error *err)
{
    const struct series_provider_list providers = providers_for(req, query);
    const int32_t last_day = day_of(query->window.end_s - 1);
    struct fallback fallback = { req };

    vec_each(const struct series_provider *, provider, &providers) {
        for (int32_t day = day_of(query->window.start_s); day <= last_day; day++) {
            if (!wants_all && is_found(stored, id))
                break;
            const struct window window = window_on_day(query->window, day);
            if ((*provider)->offers(req, query->fs, window, stored, err) == 0)
                continue;
            fallback_failed(&fallback, err);
            if (error_is_outage(err))
                break;
        }
    }
    return fallback_finish(&fallback, is_found(stored, id), err);
}

int series_stored(struct request *req, const struct series_query *query, struct series_set *stored,
                  struct error *err)
{
    *stored = (struct series_set){ 0 };
    return gather_offers(req, query, SERIES_NONE, true, stored, err);
}

int series_is_offered(struct request *req, const struct series_query *query, enum series_id id,
                      struct error *err)
{
    struct series_set stored = { 0 };
    return gather_offers(req, query, id, false, &stored, err) < 0 ? -1 : is_found(&stored, id);
}

/* A stored dataset beats a derived one. */
static int search_provider(struct span_search search, struct error *err)
{
    const struct series_provider *provider = search.provider;
    struct series_set stored = { 0 };
    if (search.id == SERIES_EXTRA && !provider->has_extras)
        return 0;
    if (provider->offers(search.buffers->req, search.fs, search.window, &stored, err) < 0)
        return -1;

    const enum series_id ids[] = { search.id, series_datasets[search.id].twin };
    for (size_t i = 0; i < COUNT_OF(ids) && !spans_cover(search.spans, search.window); i++) {
        search.id = ids[i];
        if (series_set_has(&stored, search.id) &&
            (provider->fetch ? fetched_search : provider->search)(&search, err) < 0)
            return -1;
    }
    return 0;
}

/* An answer may take thousands of searches, and waits only once for a provider that is down. */
static int search_unless_down(struct span_search search, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct request *whole = subrequest_parent(search.buffers->req);
    void **outage = request_handle(
        whole, arena_printf(&scratch, "outage %s %s", search.provider->base.name, search.fs));
    if (*outage) {
        *err = *(const struct error *)*outage;
        return -1;
    }
    const int status = search_provider(search, err);
    if (status < 0 && error_is_outage(err))
        *outage = arena_copy(whole->arena, err, sizeof *err);
    return status;
}

/* Later providers fill what earlier ones leave of the day. One that fails might have had any part
 * of it, so only a day that the others fill completely can do without. */
static int plan_day(const struct series_provider_list *providers, struct span_search search,
                    struct error *err)
{
    struct request *req = search.buffers->req;
    struct fallback fallback = { req };
    vec_each(const struct series_provider *, provider, providers) {
        search.provider = *provider;
        if (!spans_cover(search.spans, search.window) && search_unless_down(search, err) < 0)
            fallback_failed(&fallback, err);
    }
    /* Nobody can be expected to have the last few minutes. */
    search.window.end_s = MIN(search.window.end_s, req->now_s - 5 * MINUTE_S);
    const bool is_whole = search.spans->count > 0 && spans_cover(search.spans, search.window);
    return fallback_finish(&fallback, is_whole, err);
}

int series_extras(struct request *req, const struct series_query *query, struct names *names,
                  struct error *err)
{
    const struct series_provider_list providers = providers_for(req, query);
    const int32_t last_day = day_of(query->window.end_s - 1);
    struct fallback fallback = { req };
    struct series_spans none = { 0 };
    struct extra_names listing = { .names = names };
    struct span_search search = { series_buffers_of(req), .fs = query->fs, .id = SERIES_EXTRA,
                                  .spans = &none, .listing = &listing };

    vec_each(const struct series_provider *, provider, &providers) {
        search.provider = *provider;
        for (int32_t day = day_of(query->window.start_s); day <= last_day; day++) {
            search.window = window_on_day(query->window, day);
            if (search_unless_down(search, err) < 0)
                fallback_failed(&fallback, err);
        }
    }
    names_sort_unique(names);
    return fallback_finish(&fallback, false, err);
}

int series_plan(struct request *req, const struct series_query *query, enum series_id id,
                struct series_spans *spans, struct error *err)
{
    const struct series_provider_list providers = providers_for(req, query);
    const int32_t last_day = day_of(query->window.end_s - 1);
    struct series_spans of_day = { 0 };
    struct span_search search = { series_buffers_of(req), .fs = query->fs, .id = id,
                                  .spans = &of_day, .extra = query->extra };

    for (int32_t day = day_of(query->window.start_s); day <= last_day; day++) {
        of_day.count = 0;
        search.window = window_on_day(query->window, day);
        if (plan_day(&providers, search, err) < 0)
            return -1;
        vec_each(const struct series_span, span, &of_day)
            *vec_push(req->arena, spans) = *span;
    }
    return 0;
}
