#include "resolvers/fullness/fullness.h"

#include "resolvers/fullness/provider.h"
#include "resolvers/request/fallback.h"

/* One provider's pass over a window. The days that it skips go to the providers after it. */
struct pass {
    const struct fullness_query *query;
    const struct fullness_provider *const *providers;
    fullness_fn *visit;
    void *context;
    int64_t unvisited_s; /* from here on nothing has been visited */
    bool has_samples;
};

static int run_pass(struct pass pass, struct window window, struct error *err);

static int ask_next_provider(const struct pass *pass, int64_t end_s, struct error *err)
{
    const struct pass next = { pass->query, pass->providers + 1, pass->visit, pass->context };
    return run_pass(next, (struct window){ pass->unvisited_s, end_s }, err);
}

static int take_sample(void *context, const struct fullness_sample *sample, struct error *err)
{
    struct pass *pass = context;
    pass->has_samples = true;
    if (sample->at_s >= pass->unvisited_s) {
        const struct window day = day_window(day_of(sample->at_s));
        if (ask_next_provider(pass, day.start_s, err) < 0)
            return -1;
        pass->unvisited_s = day.end_s;
    }
    return pass->visit(pass->context, sample, err);
}

/* A server that is down is skipped, but only if another provider has samples. */
static int skip_outage(const struct pass *pass, int64_t end_s, struct error *err)
{
    if (pass->has_samples || !error_is_outage(err))
        return -1;
    struct fallback fallback = { pass->query->req };
    fallback_failed(&fallback, err);
    const int found = ask_next_provider(pass, end_s, err);
    if (found < 0)
        fallback_failed(&fallback, err);
    return fallback_finish(&fallback, found > 0, err) < 0 ? -1 : 1;
}

static int run_pass(struct pass pass, struct window window, struct error *err)
{
    if (!*pass.providers || window.start_s >= window.end_s)
        return 0;
    pass.unvisited_s = window.start_s;
    const struct fullness_provider *provider = *pass.providers;
    if (fullness_may_ask(pass.query, provider) &&
        provider->each(provider, pass.query, window, take_sample, &pass, err) < 0 &&
        (pass.has_samples || !fullness_does_without(pass.query, provider, err)))
        return skip_outage(&pass, window.end_s, err);
    const int found = ask_next_provider(&pass, window.end_s, err);
    return found < 0 ? -1 : found || pass.has_samples;
}

int fullness_query_each(const struct fullness_query *query, struct window window,
                        fullness_fn *visit, void *context, struct error *err)
{
    return run_pass((struct pass){ query, fullness_providers(query), visit, context }, window, err);
}

int fullness_each(struct request *req, const char *fs, enum fullness_measure measure,
                  struct window window, fullness_fn *visit, void *context, struct error *err)
{
    const struct fullness_query query = { req, fs, measure };
    return fullness_query_each(&query, window, visit, context, err);
}

int fullness_each_with_inodes(struct request *req, const char *fs, struct window window,
                              fullness_fn *visit, void *context, struct error *err)
{
    const struct fullness_query query = { req, fs, FULLNESS_BYTES, .wants_inodes_too = true };
    return fullness_query_each(&query, window, visit, context, err);
}

int fullness_ends(struct request *req, const char *fs, enum fullness_measure measure,
                  struct window window, fullness_fn *visit, void *context, struct error *err)
{
    const struct fullness_query query = { req, fs, measure, .wants_only_ends = true };
    return fullness_query_each(&query, window, visit, context, err);
}

/* Whether Lustre's own logs have the file system then. That spares a listing asking the series, and
 * perhaps a server, for what only other storage has. */
static bool is_logged_as_lustre(const struct fullness_query *other, struct window window)
{
    const struct fullness_query query = { other->req, other->fs, FULLNESS_BYTES, SCOPE_LUSTRE };
    struct error ignored;
    for (const struct fullness_provider *const *p = fullness_providers(&query); *p; p++)
        if ((*p)->is_lustre_only && (*p)->exists(*p, &query, TARGET_DATA, window, &ignored) > 0)
            return true;
    return false;
}

int fullness_query_exists(const struct fullness_query *query, enum target_role role,
                          struct window window, struct error *err)
{
    struct fallback fallback = { query->req };
    int found = 0;
    for (const struct fullness_provider *const *p = fullness_providers(query); *p && found <= 0;
         p++) {
        if (query->scope == SCOPE_OTHERS && *p == &fullness_from_series &&
            is_logged_as_lustre(query, window))
            break;
        found = fullness_may_ask(query, *p) ? (*p)->exists(*p, query, role, window, err) : 0;
        if (found < 0 && !fullness_does_without(query, *p, err))
            fallback_failed(&fallback, err);
    }
    return fallback_finish(&fallback, found > 0, err) < 0 ? -1 : found > 0;
}

int fullness_exists(struct request *req, const char *fs, enum fullness_measure measure,
                    enum target_role role, struct window window, struct error *err)
{
    return fullness_query_exists(&(struct fullness_query){ req, fs, measure }, role, window, err);
}

/* The first provider's sample is used, unless it is stale and a later one's is hours newer. That
 * of df says less, so it replaces only one that is too old to say anything. */
static int find_sample(const struct fullness_query *query, int64_t at_s,
                       struct fullness_sample *sample, struct error *err)
{
    struct request *req = query->req;
    struct fallback fallback = { req };
    bool has_sample = false;
    for (const struct fullness_provider *const *p = fullness_providers(query); *p; p++) {
        struct fullness_sample candidate = { 0 };
        if (((*p)->is_df && has_sample &&
             sample->at_s >= MIN(at_s, req->now_s) - SAMPLE_MAX_AGE_S) ||
            !fullness_may_ask(query, *p))
            continue;
        const int found = (*p)->at(*p, query, at_s, &candidate, err);
        if (found < 0 && fullness_does_without(query, *p, err))
            continue;
        if (found < 0 && !has_sample && !error_is_outage(err))
            return -1;
        if (found < 0)
            fallback_failed(&fallback, err);
        if (found > 0 && (!has_sample || candidate.at_s > sample->at_s + SAMPLE_FRESH_S)) {
            *sample = candidate;
            has_sample = true;
        }
        if (has_sample && sample->at_s >= MIN(at_s, req->now_s) - SAMPLE_FRESH_S)
            break;
    }
    return fallback_finish(&fallback, has_sample, err) < 0 ? -1 : has_sample;
}

int fullness_at(struct request *req, const char *fs, enum fullness_measure measure, int64_t at_s,
                struct fullness_sample *sample, struct error *err)
{
    return find_sample(&(struct fullness_query){ req, fs, measure }, at_s, sample, err);
}

int fullness_at_next(struct request *req, const char *fs, struct fullness_cursor *cursor,
                     int64_t at_s, struct fullness_sample *sample, struct error *err)
{
    const struct fullness_query query = { req, fs, FULLNESS_BYTES, .cursor = cursor };
    return find_sample(&query, at_s, sample, err);
}

bool fullness_has_history(struct request *req, const struct fullness_sample *sample)
{
    for (size_t i = 0; sources[i]; i++)
        for (const struct provider *const *p = sources[i]->providers; p && *p; p++)
            if ((*p)->kind == PROVIDES_FULLNESS && strcmp((*p)->name, sample->provider) == 0)
                return !sources[i]->logs || sources[i]->logs(req, NULL).templates->count > 0;
    return false;
}

bool fullness_is_first_choice(struct request *req, const char *fs,
                              const struct fullness_sample *sample)
{
    const struct fullness_provider *first =
        *fullness_providers(&(struct fullness_query){ req, fs, FULLNESS_BYTES });
    return first && strcmp(first->base.name, sample->provider) == 0;
}
