#include "resolvers/fullness/fullness.h"

#include "resolvers/fullness/provider.h"
#include "resolvers/request/fallback.h"

#include <math.h>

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
    if ((*pass.providers)->each(pass.query, window, take_sample, &pass, err) < 0)
        return skip_outage(&pass, window.end_s, err);
    const int found = ask_next_provider(&pass, window.end_s, err);
    return found < 0 ? -1 : found || pass.has_samples;
}

int fullness_each(struct request *req, const char *fs, enum fullness_measure measure,
                  struct window window, fullness_fn *visit, void *context, struct error *err)
{
    const struct fullness_query query = { req, fs, measure };
    return run_pass((struct pass){ &query, fullness_providers_for(&query), visit, context }, window,
                    err);
}

int fullness_each_with_inodes(struct request *req, const char *fs, struct window window,
                              fullness_fn *visit, void *context, struct error *err)
{
    const struct fullness_query query = { req, fs, FULLNESS_BYTES, .wants_inodes_too = true };
    return run_pass((struct pass){ &query, fullness_providers_for(&query), visit, context }, window,
                    err);
}

int fullness_ends(struct request *req, const char *fs, enum fullness_measure measure,
                  struct window window, fullness_fn *visit, void *context, struct error *err)
{
    const struct fullness_query query = { req, fs, measure, .wants_only_ends = true };
    return run_pass((struct pass){ &query, fullness_providers_for(&query), visit, context }, window,
                    err);
}

int fullness_exists(struct request *req, const char *fs, enum fullness_measure measure,
                    enum target_role role, struct window window, struct error *err)
{
    const struct fullness_query query = { req, fs, measure };
    struct fallback fallback = { req };
    int found = 0;
    for (const struct fullness_provider *const *p = fullness_providers_for(&query);
         *p && found <= 0; p++)
        if ((found = (*p)->exists(&query, role, window, err)) < 0)
            fallback_failed(&fallback, err);
    return fallback_finish(&fallback, found > 0, err) < 0 ? -1 : found > 0;
}

/* The first provider's sample is used, unless it is stale and a later one's is hours newer. */
static int find_sample(const struct fullness_query *query, int64_t at_s,
                       struct fullness_sample *sample, struct error *err)
{
    struct request *req = query->req;
    struct fallback fallback = { req };
    bool has_sample = false;
    for (const struct fullness_provider *const *p = fullness_providers_for(query); *p; p++) {
        struct fullness_sample candidate = { 0 };
        const int found = (*p)->at(query, at_s, &candidate, err);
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

void fullness_sample_copy(struct arena *arena, struct fullness_sample *to,
                          const struct fullness_sample *from)
{
    *to = (struct fullness_sample){ from->at_s,  from->next_s,     from->provider,
                                    to->targets, from->has_states, from->parts };
    to->targets.count = 0;
    vec_each(const struct fullness_target, target, &from->targets)
        *vec_push(arena, &to->targets) = *target;
}

static double percent(int64_t part, int64_t whole)
{
    return part != MISSING && whole > 0 ? 100.0 * (double)part / (double)whole : (double)NAN;
}

double fullness_pct(const struct fullness_target *target)
{
    return target ? percent(target->used, target->total) : (double)NAN;
}

double fullness_left(int64_t avail, int64_t total, int64_t used)
{
    return avail != MISSING ? (double)avail : fmax((double)total - (double)used, 0);
}

/* A sum with a term missing is missing, and so is one past eight exbibytes. */
static void add_figure(int64_t *sum, int64_t figure)
{
    if (*sum == MISSING || figure == MISSING || __builtin_add_overflow(*sum, figure, sum))
        *sum = MISSING;
}

static void rank_target(struct fullness_summary *summary, const struct fullness_target *target)
{
    const double pct = fullness_pct(target);
    if (isnan(pct))
        return;
    if (!summary->most || pct > fullness_pct(summary->most))
        summary->most = target;
    if (!summary->least || pct < fullness_pct(summary->least))
        summary->least = target;
}

struct fullness_summary fullness_summarize(const struct fullness_sample *sample,
                                           enum target_role role)
{
    struct fullness_summary summary = { .avg_kib = MISSING, .avg_pct = (double)NAN };
    vec_each(const struct fullness_target, target, &sample->targets) {
        if (target->id.role != role)
            continue;
        summary.faulty += (target->state & TARGET_FAULTS) != 0;
        if (target->used == MISSING)
            continue;
        summary.count++;
        add_figure(&summary.total, target->total);
        add_figure(&summary.used, target->used);
        add_figure(&summary.avail, target->avail);
        rank_target(&summary, target);
    }
    if (summary.count == 0) {
        summary.total = summary.used = summary.avail = MISSING;
    } else if (summary.used != MISSING) {
        summary.avg_kib = summary.used / KIB / summary.count;
        summary.avg_pct = percent(summary.avg_kib * summary.count, summary.total / KIB);
    }
    summary.used_pct = percent(summary.used, summary.total);
    return summary;
}
