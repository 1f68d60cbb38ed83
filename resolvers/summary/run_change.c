#include "resolvers/summary/run_change.h"

#include "common/number.h"
#include "common/out.h"

/* Two runs of one program on a shared machine commonly differ by this factor. */
#define NOISE 1.1

static const char *const run_names[] = { "A", "B" };

static bool is_near(double a, double b)
{
    return a <= NOISE * b && b <= NOISE * a;
}

/* The verdict. */

static void judge(struct arena *arena, struct run_change *change)
{
    const double a_s = change->runs[0].io_s, b_s = change->runs[1].io_s;
    change->saved_s = a_s - b_s;
    change->speedup = b_s > 0 ? a_s / b_s : (double)NAN;
    if (isnan(change->saved_s)) {
        change->verdict = "unknown";
        change->headline =
            arena_printf(arena, "The I/O time of %s is unknown, so neither can be called faster.",
                         !isnan(b_s)   ? "A"
                         : !isnan(a_s) ? "B"
                                       : "both runs");
        return;
    }
    const bool is_same = is_near(a_s, b_s);
    change->verdict = is_same ? "same" : b_s < a_s ? "faster" : "slower";
    change->headline = arena_printf(arena, "B spent %s A: %s, against %s.",
                                    is_same     ? "about as long in I/O as"
                                    : b_s < a_s ? "less time in I/O than"
                                                : "more time in I/O than",
                                    human_duration(b_s).text, human_duration(a_s).text);
}

/* Findings. */

static struct finding_change *change_of(struct arena *arena, struct run_change *change,
                                        const struct finding *finding)
{
    vec_each(struct finding_change, known, &change->findings)
        if (strcmp(known->code, finding->code) == 0)
            return known;
    struct finding_change *added = vec_push(arena, &change->findings);
    *added = (struct finding_change){ finding->code, finding->title, finding->area,
                                      .cost_s = { NAN, NAN } };
    return added;
}

/* A remark names a check or a whole area. Only a log shows what the program itself did. */
static bool was_checked(const struct diagnosis *diagnosis, const struct finding_change *finding)
{
    vec_each(const struct remark, remark, &diagnosis->unchecked)
        if (strcmp(remark->code, finding->code) == 0 || strcmp(remark->code, finding->area) == 0)
            return false;
    return diagnosis->logs > 0 || names_contain(&diagnosis->passed, finding->code);
}

static enum finding_fate fate_of(const struct run_change *change,
                                 const struct finding_change *finding)
{
    if (finding->is_found[0] && finding->is_found[1])
        return FATE_KEPT;
    const size_t without = finding->is_found[0] ? 1 : 0;
    if (!was_checked(change->runs[without].diagnosis, finding))
        return FATE_UNCHECKED;
    return without == 1 ? FATE_GONE : FATE_NEW;
}

static void match_findings(struct arena *arena, struct run_change *change)
{
    for (size_t side = 0; side < COUNT_OF(change->runs); side++) {
        vec_each(const struct finding, finding, &change->runs[side].diagnosis->findings) {
            struct finding_change *both = change_of(arena, change, finding);
            both->is_found[side] = true;
            if (!isnan(finding->cost_s))
                both->cost_s[side] = fmax(both->cost_s[side], 0) + finding->cost_s;
        }
    }
    vec_each(struct finding_change, finding, &change->findings)
        finding->fate = fate_of(change, finding);
}

/* Notes. */

static bool are_different(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static void note_differences(struct arena *arena, struct run_change *change)
{
    const struct run_figures *a = &change->runs[0], *b = &change->runs[1];
    const double a_bytes = real_of(a->read_bytes) + real_of(a->write_bytes);
    const double b_bytes = real_of(b->read_bytes) + real_of(b->write_bytes);
    if (are_different(a->app, b->app))
        names_add(arena, &change->notes, "The runs are of different programs.");
    if (!isnan(a_bytes + b_bytes) && !is_near(a_bytes, b_bytes))
        names_add(arena, &change->notes,
                  arena_printf(arena, "B moved %s and A moved %s, so compare their rates too.",
                               human_bytes(b_bytes).text, human_bytes(a_bytes).text));
    if (a->processes != MISSING && b->processes != MISSING && a->processes != b->processes)
        names_add(arena, &change->notes, "The runs had different numbers of processes.");
    if (are_different(a->filesystem, b->filesystem))
        names_add(arena, &change->notes, "The runs used different file systems.");
}

static void note_doubts(struct arena *arena, struct run_change *change, size_t side)
{
    const struct diagnosis *diagnosis = change->runs[side].diagnosis;
    if (strcmp(diagnosis->verdict, "not_started") == 0)
        names_add(arena, &change->notes, arena_printf(arena, "%s has not run.", run_names[side]));
    vec_each(const struct remark, remark, &diagnosis->unchecked)
        if (strcmp(remark->code, "application") == 0)
            names_add(arena, &change->notes,
                      arena_printf(arena, "%s: %s.", run_names[side], remark->text));
    vec_each(const struct remark, caveat, &diagnosis->caveats)
        names_add(arena, &change->notes,
                  arena_printf(arena, "%s: %s", run_names[side], caveat->text));
}

struct run_change run_change_between(struct arena *arena, const struct run_figures *a,
                                     const struct run_figures *b)
{
    struct run_change change = { { *a, *b } };
    judge(arena, &change);
    match_findings(arena, &change);
    note_differences(arena, &change);
    for (size_t side = 0; side < COUNT_OF(change.runs); side++)
        note_doubts(arena, &change, side);
    return change;
}
