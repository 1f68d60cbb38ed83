#include "resolvers/jobstats/gaps.h"

#include "resolvers/jobstats/deltas.h"

#define DEFAULT_PERIOD_S HOUR_S       /* until one has been seen */
#define LONGEST_PERIOD_S (4 * HOUR_S) /* rarer samples are sure to miss whole jobs */
#define JITTER_S 15                   /* how late a sample may be */
#define SAME_ROUND_S (2 * MINUTE_S)   /* servers are not all read in the same second */
#define GAPS_KEPT 64
#define GAPS_NAMED 4
#define RANGES_NAMED 8

struct target_times {
    struct target id;
    int64_t previous_s, last_s; /* its last two readings up to the window's end, or MISSING */
    int64_t next_s;             /* its first one after that, or MISSING */
    int64_t first_s, cut_s;
    int64_t intervals_s[GAPS_INTERVALS];
    size_t interval_count;
    bool is_first_reported;
};

struct gap_finder gap_finder_start(struct arena *arena, struct window window, int64_t lookahead_s,
                                   int64_t now_s)
{
    return (struct gap_finder){ arena,       window,
                                lookahead_s, MIN(window.end_s + lookahead_s, now_s),
                                MISSING,     .period_s = DEFAULT_PERIOD_S };
}

static int64_t length_of(struct window time)
{
    return time.end_s - time.start_s;
}

static bool is_late(const struct gap_finder *finder, const struct target_times *target,
                    int64_t waited_s)
{
    int64_t sorted_s[GAPS_INTERVALS];
    const size_t count = MIN(target->interval_count, GAPS_INTERVALS);
    memcpy(sorted_s, target->intervals_s, sizeof sorted_s);
    qsort(sorted_s, count, sizeof *sorted_s, compare_int64);
    const int64_t period_s = MIN(count ? sorted_s[count / 2] : finder->period_s, LONGEST_PERIOD_S);
    return waited_s > period_s + (period_s / 2) + JITTER_S;
}

/* Finds the gap of the same kind and time, or makes one. Of too many, the shortest gives way. */
static struct gap *gap_for(struct gap_finder *finder, enum gap_kind kind, struct window time)
{
    struct gap *shortest = NULL;
    vec_each(struct gap, gap, &finder->gaps) {
        if (gap->kind == kind && llabs(gap->time.start_s - time.start_s) < SAME_ROUND_S &&
            llabs(gap->time.end_s - time.end_s) < SAME_ROUND_S)
            return gap;
        if (!shortest || length_of(gap->time) < length_of(shortest->time))
            shortest = gap;
    }
    const bool is_full = shortest && finder->gaps.count == GAPS_KEPT;
    finder->has_more |= is_full;
    if (is_full && length_of(time) <= length_of(shortest->time))
        return NULL;
    struct gap *gap = is_full ? shortest : vec_push(finder->arena, &finder->gaps);
    gap->kind = kind;
    gap->time = time;
    gap->targets.count = 0;
    return gap;
}

static void add_gap(struct gap_finder *finder, enum gap_kind kind, struct target target,
                    struct window time)
{
    if (finder->only && map_find(finder->only, slice_of(target.name)) == MAP_ABSENT)
        return;
    struct gap *gap = gap_for(finder, kind, time);
    if (gap)
        *vec_push(finder->arena, &gap->targets) = target;
}

static void add_interval(struct gap_finder *finder, struct target_times *target, struct window time)
{
    const struct window window = finder->window;
    const bool matters = time.start_s < window.start_s || time.end_s > window.end_s ||
                         length_of(time) > DELTAS_CLEANUP_S + JITTER_S;
    if (window_overlaps(time, window) && matters && is_late(finder, target, length_of(time)))
        add_gap(finder, GAP_BETWEEN, target->id, time);
    target->intervals_s[target->interval_count++ % GAPS_INTERVALS] = length_of(time);
    finder->period_s = MIN(length_of(time), DEFAULT_PERIOD_S);
}

void gap_finder_add(struct gap_finder *finder, struct target id, int64_t at_s)
{
    const size_t count = finder->targets.count;
    const size_t i = map_intern(finder->arena, &finder->names, slice_of(id.name), count);
    struct target_times *target =
        i == count ? vec_push(finder->arena, &finder->targets) : &finder->targets.items[i];
    if (i == count || at_s < target->last_s)
        *target = (struct target_times){ id, MISSING, MISSING, MISSING, at_s, MISSING };
    if (target->next_s != MISSING || at_s == target->last_s)
        return;

    if (target->last_s != MISSING)
        add_interval(finder, target, (struct window){ target->last_s, at_s });
    if (at_s > finder->window.end_s) {
        target->next_s = at_s;
    } else {
        target->previous_s = target->last_s;
        target->last_s = at_s;
    }
}

static struct target_times *find_target(const struct gap_finder *finder, const char *name)
{
    const size_t i = map_find(&finder->names, slice_of(name));
    return i < finder->targets.count ? &finder->targets.items[i] : NULL;
}

void gap_finder_report(struct gap_finder *finder, enum gap_kind kind, const char *name,
                       int64_t at_s)
{
    struct target_times *target = find_target(finder, name);
    if (!target || at_s <= finder->window.start_s)
        return;
    target->is_first_reported = true;
    add_gap(finder, kind, target->id, (struct window){ at_s, at_s });
}

void gap_finder_mark_cut(struct gap_finder *finder, const char *name, int64_t at_s)
{
    struct target_times *target = find_target(finder, name);
    if (target)
        target->cut_s = at_s;
}

static bool is_remembered(const struct gap_finder *finder, const struct target_times *target)
{
    return target->last_s >= finder->window.start_s - GAPS_MEMORY_S;
}

/* Adds what can be told only once all the readings are in. */
static void finish_target(struct gap_finder *finder, const struct target_times *target)
{
    const struct window window = finder->window;
    const int64_t first_s = target->first_s, last_s = target->last_s;
    if (!target->is_first_reported && is_late(finder, target, first_s - window.start_s))
        add_gap(finder, GAP_BEFORE_FIRST, target->id, (struct window){ first_s, first_s });
    if (target->cut_s > window.start_s && target->cut_s >= MAX(last_s, target->next_s))
        add_gap(finder, GAP_CUT_SHORT, target->id, (struct window){ target->cut_s, target->cut_s });
    if (target->next_s != MISSING || !is_remembered(finder, target) || last_s >= window.end_s)
        return;

    /* Where servers are read at different times, a short window can lack one that is not late. */
    const bool is_left_out = last_s <= window.start_s && finder->lookahead_s == 0;
    if (is_left_out || is_late(finder, target, finder->until_s - last_s))
        add_gap(finder, GAP_AFTER_LAST, target->id, (struct window){ last_s, finder->until_s });
    else if (finder->damaged_from_s != MISSING)
        add_gap(finder, GAP_DAMAGE_NEXT, target->id, (struct window){ last_s, last_s });
}

static int compare_targets(const void *left, const void *right)
{
    const struct target *a = left, *b = right;
    return COMPARE(target_rank(*a), target_rank(*b));
}

/* "MDT0000 OST0004-OST0007 and 12 more" */
static void write_targets(struct out *out, struct gap *gap)
{
    vec_sort(&gap->targets, compare_targets);
    const struct target *targets = gap->targets.items;
    size_t first = 0;
    for (int range = 0; range < RANGES_NAMED && first < gap->targets.count; range++) {
        size_t last = first;
        while (last + 1 < gap->targets.count &&
               target_rank(targets[last + 1]) <= target_rank(targets[last]) + 1)
            last++;
        out_printf(out, "%s%s", first ? " " : "", targets[first].name);
        if (target_rank(targets[last]) != target_rank(targets[first]))
            out_printf(out, "%s%s", last == first + 1 ? " " : "-", targets[last].name);
        first = last + 1;
    }
    if (first < gap->targets.count)
        out_printf(out, " and %zu more", gap->targets.count - first);
}

static void write_gap(struct out *out, struct gap *gap)
{
    static const struct {
        const char *before_targets, *before_time, *ending;
    } phrases[] = {
        [GAP_BETWEEN] = { "no samples of", "between", "" },
        [GAP_AFTER_LAST] = { "no samples of", "after", "" },
        [GAP_BEFORE_FIRST] = { "no samples of", "before", "" },
        [GAP_FIRST_SAMPLE] = { "no samples of", "before", " (the first counts its whole totals)" },
        [GAP_AFTER_DAMAGE] = { "the traffic of", "up to", " is left out after a damaged log" },
        [GAP_CUT_SHORT] = { "the sample of", "at", " is cut short" },
        [GAP_DAMAGE_NEXT] = { "the samples of", "after", " may be in a damaged log" },
    };
    out_printf(out, "%s ", phrases[gap->kind].before_targets);
    write_targets(out, gap);
    out_printf(out, " %s %s%s", phrases[gap->kind].before_time,
               time_text(gap->time.start_s, TIME_ISO).text, phrases[gap->kind].ending);
    if (gap->kind == GAP_BETWEEN)
        out_printf(out, " and %s", time_text(gap->time.end_s, TIME_ISO).text);
}

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    if (length_of(a->time) != length_of(b->time))
        return COMPARE(length_of(b->time), length_of(a->time));
    return a->time.start_s != b->time.start_s ? COMPARE(a->time.start_s, b->time.start_s)
                                              : COMPARE(a->kind, b->kind);
}

static void drop_ignored(struct gap *gap, const struct names *ignored)
{
    size_t kept = 0;
    vec_each(const struct target, target, &gap->targets)
        if (!names_contain(ignored, target->name))
            gap->targets.items[kept++] = *target;
    gap->targets.count = kept;
}

const char *gap_finder_describe(struct gap_finder *finder, int64_t longer_than_s,
                                const struct names *ignored)
{
    vec_each(const struct target_times, target, &finder->targets)
        finish_target(finder, target);
    vec_sort(&finder->gaps, compare_gaps);

    struct out out = out_to_memory(finder->arena);
    size_t count = 0;
    vec_each(struct gap, gap, &finder->gaps) {
        if (ignored)
            drop_ignored(gap, ignored);
        if (!gap->targets.count || (longer_than_s && length_of(gap->time) <= longer_than_s) ||
            ++count > GAPS_NAMED)
            continue;
        out_str(&out, count > 1 ? "; " : "");
        write_gap(&out, gap);
    }
    if (count > GAPS_NAMED)
        out_printf(&out, "; and %s%zu more gaps", finder->has_more ? "over " : "",
                   count - GAPS_NAMED);
    return count ? slice_dup(finder->arena, out_contents(&out)) : NULL;
}

bool gap_finder_is_lossy(const struct gap_finder *finder, const char *name, int64_t interval_s)
{
    const struct target_times *target = find_target(finder, name);
    return interval_s > DELTAS_CLEANUP_S + JITTER_S && target &&
           is_late(finder, target, interval_s);
}

bool gap_finder_has_stopped(const struct gap_finder *finder, int64_t at_s)
{
    vec_each(const struct target_times, target, &finder->targets)
        if (target->last_s != MISSING && !is_late(finder, target, at_s - target->last_s))
            return false;
    return true;
}

const struct target *gap_finder_target(const struct gap_finder *finder, size_t position)
{
    const struct target_times *target = &finder->targets.items[position];
    return is_remembered(finder, target) || target->next_s != MISSING ? &target->id : NULL;
}

int64_t gap_finder_newest_s(const struct gap_finder *finder)
{
    int64_t newest_s = MISSING;
    vec_each(const struct target_times, target, &finder->targets)
        if (is_remembered(finder, target))
            newest_s = MAX(newest_s, target->last_s);
    return newest_s;
}

struct window gap_finder_nearest(const struct gap_finder *finder)
{
    int64_t previous_s = MISSING, last_s = MISSING, next_s = MISSING;
    vec_each(const struct target_times, target, &finder->targets) {
        previous_s = MAX(previous_s, target->previous_s);
        last_s = MAX(last_s, target->last_s);

        /* A target that is back from a gap must not stretch the interval of the others. */
        if (target->next_s != MISSING && target->last_s != MISSING &&
            !is_late(finder, target, target->next_s - target->last_s))
            next_s = MAX(next_s, target->next_s);
    }
    if (next_s != MISSING)
        return (struct window){ last_s, next_s };
    return (struct window){ previous_s == MISSING && last_s != MISSING ? last_s - 1 : previous_s,
                            last_s };
}
