/* The functions of fullness.h that work on samples which have been read. */
#include "common/series.h"
#include "resolvers/fullness/fullness.h"

#include <math.h>
#include <stdio.h>

#define LONG_NAME_HEAD 50 /* bytes kept of a name that is too long for a target */

bool fullness_is_comparable(const struct fullness_sample *a, const struct fullness_sample *b)
{
    return (a->parts != PARTS_WHOLE && b->parts != PARTS_WHOLE) ||
           (a->parts == b->parts && strcmp(a->provider, b->provider) == 0);
}

struct target fullness_target_named(enum target_role role, const char *name)
{
    struct target id = { role, FULLNESS_NO_INDEX };
    if (snprintf(id.name, sizeof id.name, "%s", name) <= TARGET_NAME_MAX)
        return id;
    size_t kept = LONG_NAME_HEAD;
    while (kept > 0 && (name[kept] & 0xc0) == 0x80) /* within a UTF-8 character */
        kept--;
    snprintf(id.name + kept, sizeof id.name - kept, "...%08x",
             (unsigned)hash_bytes(slice_of(name), 0));
    return id;
}

int fullness_compare_targets(const struct target *a, const struct target *b)
{
    const int order = COMPARE(target_rank(*a), target_rank(*b));
    return order ? order : series_compare_names(a->name, b->name);
}

void fullness_sample_copy(struct arena *arena, struct fullness_sample *to,
                          const struct fullness_sample *from)
{
    *to = (struct fullness_sample){ from->at_s,  from->next_s,     from->provider,
                                    to->targets, from->has_states, from->parts };
    to->targets.count = 0;
    vec_each(const struct fullness_target, target, &from->targets)
        *vec_push(arena, &to->targets) =
            (struct fullness_target){ target->id, target->state, target->total, target->used,
                                      target->avail };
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
