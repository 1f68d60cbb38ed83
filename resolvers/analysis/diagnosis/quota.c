#include "resolvers/analysis/diagnosis/quota.h"

#include "resolvers/analysis/diagnosis/checks.h"

/* The state of a quota's bytes or files, by one sample. */
struct reading {
    const struct met_quota *met;
    const struct quota *sample;
    enum quota_measure measure;
    enum quota_state state;
    int64_t distance_s; /* from the run */
};

static int64_t distance_s(struct window run, const struct quota *sample)
{
    return MAX(MAX(run.start_s - sample->at_s, sample->at_s - run.end_s), 0);
}

/* Whether a quota that was found at a limit after the run can have got there by its end. */
static bool may_have_reached(const struct reading *after, const struct quota *previous,
                             struct window run)
{
    const struct quota_use *then = &previous->of[after->measure];
    if (after->state == QUOTA_GRACE_EXPIRED && then->grace_s > 0)
        return then->grace_s <= run.end_s - previous->at_s;
    if (after->distance_s <= run.end_s - previous->at_s)
        return true;
    const double room = real_of(after->sample->of[after->measure].hard) - real_of(then->used);
    return after->measure == QUOTA_BYTES && after->met->write_bytes >= room;
}

/* Whether the sample tells how things stood at some time during the run. Of those outside it, only
 * the nearest on each side can. */
static bool speaks_for_run(const struct reading *reading, struct window run)
{
    const struct met_quota *met = reading->met;
    const struct quota *sample = reading->sample;
    if (reading->distance_s == 0)
        return true;
    const bool is_before = sample->at_s < run.start_s;
    if (sample == (is_before ? &met->samples[met->count - 1] : met->samples))
        return reading->distance_s <= QUOTA_NEAR_S;

    const struct quota *inner = is_before ? sample + 1 : sample - 1;
    if (is_before ? inner->at_s <= run.start_s : inner->at_s >= run.end_s)
        return false;
    const enum quota_state other = quota_use_state(&inner->of[reading->measure]);
    if (other >= MIN(reading->state, QUOTA_GRACE_EXPIRED))
        return true;
    if (reading->distance_s > QUOTA_NEAR_S)
        return false;
    if (other == QUOTA_UNKNOWN)
        return true;
    return is_before ? reading->distance_s <= inner->at_s - run.start_s
                     : may_have_reached(reading, inner, run);
}

/* The worst that the samples show of the run; of equals, the nearest and then the first. Its
 * `sample` is NULL if none is near enough. */
static struct reading worst_reading(const struct met_quota *met, struct window run)
{
    struct reading worst = { met };
    for (const struct quota *sample = met->samples; sample < met->samples + met->count; sample++) {
        for (enum quota_measure measure = 0; measure < QUOTA_MEASURE_COUNT; measure++) {
            const struct reading reading = { met, sample, measure,
                                             quota_use_state(&sample->of[measure]),
                                             distance_s(run, sample) };
            const int order = COMPARE(MIN(reading.state, QUOTA_GRACE_EXPIRED),
                                      MIN(worst.state, QUOTA_GRACE_EXPIRED));
            const bool is_worse =
                !worst.sample || order > 0 || (order == 0 && reading.distance_s < worst.distance_s);
            const bool is_near = reading.state > QUOTA_UNKNOWN ? speaks_for_run(&reading, run)
                                                               : reading.distance_s <= QUOTA_NEAR_S;
            if (is_worse && is_near)
                worst = reading;
        }
    }
    return worst;
}

static const char *reading_text(struct arena *arena, const struct reading *reading,
                                struct window run)
{
    const struct quota *sample = reading->sample;
    const int64_t used = sample->of[reading->measure].used;
    const char *when =
        reading->distance_s == 0
            ? "during the run"
            : arena_printf(arena, "%s %s the run", human_roughly((double)reading->distance_s).text,
                           sample->at_s < run.start_s ? "before" : "after");
    return arena_printf(
        arena, "At %.16s, %s, %s was %s%s%s%s.%s%s", time_text(sample->at_s, TIME_LOCAL).text, when,
        arena_printf(arena, "%s on %s", quota_owner_text(arena, sample),
                     plain_text(arena, sample->fs)),
        quota_excess_text(arena, sample, reading->measure), used == MISSING ? "" : " (",
        used == MISSING ? "" : quota_amount_text(arena, reading->measure, (double)used),
        used == MISSING ? "" : " in use)", reading->met->tie ? " " : "",
        reading->met->tie ? reading->met->tie : "");
}

static struct finding make_finding(struct arena *arena, const struct reading *reading,
                                   struct window run)
{
    const struct quota *sample = reading->sample;
    const struct quota_use *use = &sample->of[reading->measure];
    const bool is_bytes = reading->measure == QUOTA_BYTES;
    struct check_run check = { arena };
    check.finding = (struct finding){
        .code = OVER_QUOTA,
        .area = "system",
        .severity = "possible",
        .title = "A quota was at its limit",
        .filesystem = plain_text(arena, sample->fs),
        .cost_s = NAN,
        .cost_pct = NAN,
        .at_most_s = NAN,
        .evidence =
            arena_printf(arena,
                         "%s %s then fail with \"Disk quota exceeded\". Nothing records "
                         "whether any of this job's did.",
                         reading_text(arena, reading, run), is_bytes ? "Writes" : "New files"),
        .remedy = arena_printf(arena, "Check that the job's output is whole. %s",
                               quota_remedy_text(arena, sample, reading->measure)),
    };
    check_run_name(&check, "kind", quota_kind_names[sample->kind]);
    check_run_name(&check, "name", sample->name);
    if (sample->fileset)
        check_run_name(&check, "fileset", sample->fileset);
    check_run_name(&check, "state", quota_state_names[reading->state]);
    check_run_name(&check, "sampled", arena_strdup(arena, time_text(sample->at_s, TIME_ISO).text));
    check_run_figure(&check, is_bytes ? "used_bytes" : "used_files", real_of(use->used));
    check_run_figure(&check, is_bytes ? "soft_bytes" : "soft_files", real_of(use->soft));
    check_run_figure(&check, is_bytes ? "hard_bytes" : "hard_files", real_of(use->hard));
    return check.finding;
}

static void add_remark(struct arena *arena, struct remarks *remarks, const char *code,
                       const char *text)
{
    *vec_push(arena, remarks) = (struct remark){ code, text };
}

static void put_first(struct arena *arena, struct diagnosis *d, size_t position,
                      struct finding finding)
{
    *vec_push(arena, &d->findings) = finding;
    struct finding *place = &d->findings.items[position];
    memmove(place + 1, place, (d->findings.count - 1 - position) * sizeof *place);
    *place = finding;
}

void diagnosis_check_quotas(struct arena *arena, const struct quota_input *input,
                            struct diagnosis *d)
{
    const char *gap = input->gap;
    size_t found = 0, sampled = 0;
    vec_each(const struct met_quota, met, &input->quotas) {
        const struct reading worst = worst_reading(met, input->run);
        if (!worst.sample)
            continue;
        sampled++;
        const char *owner = quota_owner_text(arena, worst.sample);
        if (worst.state == QUOTA_UNKNOWN)
            gap = arena_printf(arena, "the samples lack some figures of %s", owner);
        else if (met->is_uncertain && quota_state_blocks(worst.state))
            gap = arena_printf(arena, "%s was at a limit, but nothing shows if the job wrote there",
                               owner);
        else if (quota_state_blocks(worst.state))
            put_first(arena, d, found++, make_finding(arena, &worst, input->run));
        else if (worst.state == QUOTA_OVER_SOFT && !met->is_uncertain)
            add_remark(arena, &d->caveats, "soft_quota",
                       arena_printf(arena, "%s That blocks nothing until the grace runs out.",
                                    reading_text(arena, &worst, input->run)));
    }
    if (!gap && sampled == 0)
        gap = "no sample of its owner's quotas is near enough to the run";

    if (found) {
        d->verdict = "causes_found";
        d->headline = arena_printf(
            arena, "It wrote while a quota was at its limit, so some writes may have failed.%s",
            d->findings.count > found ? " The findings about lost time follow, worst first." : "");
    } else if (is_same_name(d->verdict, "little_io")) {
        return; /* such a diagnosis lists no checks */
    } else if (gap) {
        add_remark(arena, &d->unchecked, OVER_QUOTA, gap);
    } else {
        names_add(arena, &d->passed, OVER_QUOTA);
        names_sort_unique(&d->passed);
    }
}
