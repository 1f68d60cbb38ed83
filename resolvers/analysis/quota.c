#include "resolvers/analysis/quota.h"

#include "common/number.h"
#include "common/out.h"

#define LEAST_SPAN_S (20 * HOUR_S) /* daily samples come a little early or late */
#define STEADY_FACTOR 4            /* by which a step's rate may differ from the whole's */

static double per_day(const struct quota *from, const struct quota *to, enum quota_measure measure)
{
    const double growth = (double)to->of[measure].used - (double)from->of[measure].used;
    return growth * DAY_S / (double)(to->at_s - from->at_s);
}

struct quota_growth quota_growth_of(const struct quota *latest, enum quota_measure measure,
                                    const struct quotas *earlier)
{
    const struct quota *first = NULL, *last = NULL;
    double slowest = INFINITY, fastest = -INFINITY;
    vec_each(const struct quota, sample, earlier) {
        if (sample->at_s >= latest->at_s || sample->of[measure].used == MISSING ||
            !quota_is_same(sample, latest))
            continue;
        if (last) {
            slowest = fmin(slowest, per_day(last, sample, measure));
            fastest = fmax(fastest, per_day(last, sample, measure));
        }
        first = first ? first : sample;
        last = sample;
    }
    if (!first || latest->of[measure].used == MISSING || latest->at_s - first->at_s < LEAST_SPAN_S)
        return (struct quota_growth){ NAN };

    const double rate = per_day(first, latest, measure), recent = per_day(last, latest, measure);
    return (struct quota_growth){
        rate,
        latest->at_s - first->at_s,
        rate > 0 && last != first && fmin(slowest, recent) >= rate / STEADY_FACTOR &&
            fmax(fastest, recent) <= rate * STEADY_FACTOR,
    };
}

const char *quota_amount_text(struct arena *arena, enum quota_measure measure, double amount)
{
    if (measure == QUOTA_BYTES)
        return arena_strdup(arena, human_bytes(round(amount)).text);
    const int64_t count = fabs(amount) < 9e18 ? llround(amount) : MISSING;
    return arena_printf(arena, "%s file%s", human_count(count).text, count == 1 ? "" : "s");
}

const char *quota_owner_text(struct arena *arena, const struct quota *quota)
{
    return arena_printf(arena, "%s %s%s%s", quota_kind_names[quota->kind],
                        plain_text(arena, quota->name), quota->fileset ? " in fileset " : "",
                        plain_text(arena, quota->fileset));
}

const char *quota_excess_text(struct arena *arena, const struct quota *quota,
                              enum quota_measure measure)
{
    const struct quota_use *use = &quota->of[measure];
    const enum quota_state state = quota_use_state(use);
    if (state == QUOTA_AT_HARD)
        return arena_printf(arena, "at the hard limit of %s%s",
                            quota_amount_text(arena, measure, real_of(use->hard)),
                            use->used < use->hard ? ", counting what is in doubt" : "");
    const char *grace = state == QUOTA_GRACE_EXPIRED ? ", and its grace had run out"
                        : use->grace_s == MISSING
                            ? ""
                            : arena_printf(arena, ", with %s of grace left",
                                           human_duration((double)use->grace_s).text);
    return arena_printf(arena, "past the soft limit of %s%s",
                        quota_amount_text(arena, measure, real_of(use->soft)), grace);
}

const char *quota_remedy_text(struct arena *arena, const struct quota *quota,
                              enum quota_measure measure)
{
    const struct quota_use *use = &quota->of[measure];
    const int64_t used = quota_use_charged(use);
    const bool has_soft = use->soft > 0 && (use->hard <= 0 || use->soft < use->hard);
    const int64_t limit = has_soft ? use->soft : use->hard;
    const char *excess =
        used > limit && limit > 0
            ? arena_printf(arena, " (it is %s over)",
                           quota_amount_text(arena, measure, (double)(used - limit)))
            : "";
    return arena_printf(
        arena, "%s to get below the %s limit%s, or ask the site's support for a larger quota.%s",
        measure == QUOTA_BYTES ? "Delete data or move it elsewhere"
                               : "Delete files or pack them into archives",
        has_soft ? "soft" : "hard", excess,
        quota->kind == QUOTA_USER ? ""
                                  : arena_printf(arena, " Everyone's files in the %s count.",
                                                 quota_kind_names[quota->kind]));
}
