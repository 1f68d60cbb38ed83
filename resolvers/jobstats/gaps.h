/* gaps.h: which targets lack samples of job_stats in a window, from the times of their readings.
 *
 * A gap is a time between two readings of a target that is well over its usual period. It matters
 * if it crosses an end of the window, which moves traffic to another window, or if it is so long
 * that entries may have expired unseen. Memory grows only with the number of targets. */
#pragma once

#include "common/calendar.h"
#include "common/map.h"
#include "common/target.h"

/* A target that has had no reading for this long before a window is no longer missed. */
#define GAPS_MEMORY_S (2 * DAY_S)

/* A target's period is the median of its last few intervals. */
#define GAPS_INTERVALS 6

enum gap_kind {
    GAP_BETWEEN,      /* two readings are far apart */
    GAP_AFTER_LAST,   /* the readings stop */
    GAP_BEFORE_FIRST, /* the readings begin late */
    GAP_FIRST_SAMPLE, /* a first reading has totals from an unknown time */
    GAP_AFTER_DAMAGE, /* the reading before is in a damaged log */
    GAP_CUT_SHORT,    /* the last reading lacks entries */
    GAP_DAMAGE_NEXT,  /* the next reading may be in a damaged log */
};

/* The targets that lack the same time. */
struct gap {
    enum gap_kind kind;
    struct window time;
    VEC(struct target) targets;
};

struct gap_finder {
    struct arena *arena;
    struct window window; /* a reading is in it if it is after the start and not after the end */
    int64_t lookahead_s;
    int64_t until_s;        /* how far the source was searched */
    int64_t damaged_from_s; /* when a damaged log after the window begins, or MISSING */
    const struct map *only; /* the names of the targets whose gaps count, or NULL for all */

    int64_t period_s; /* the last that was seen, for a target that has shown none */
    struct map names;
    VEC(struct target_times) targets;
    VEC(struct gap) gaps;
    bool has_more; /* gaps than are kept */
};

struct gap_finder gap_finder_start(struct arena *arena, struct window window, int64_t lookahead_s,
                                   int64_t now_s);

/* Adds a reading. One that is older than the target's last starts the target afresh. */
void gap_finder_add(struct gap_finder *finder, struct target id, int64_t at_s);

/* For what the times do not show, about a reading that has been added. */
void gap_finder_report(struct gap_finder *finder, enum gap_kind kind, const char *name,
                       int64_t at_s);
void gap_finder_mark_cut(struct gap_finder *finder, const char *name, int64_t at_s);

/* After the last reading, and only once: "no samples of OST0004-OST0007 between ... and ...", or
 * NULL if nothing is lacking. With `longer_than_s` above 0, only such gaps between or after a
 * target's readings are named. `ignored` are the names of targets to leave out, or NULL. */
const char *gap_finder_describe(struct gap_finder *finder, int64_t longer_than_s,
                                const struct names *ignored);

/* Whether so long a time between two readings of a target is a gap in which entries may have
 * expired unseen. */
bool gap_finder_is_lossy(const struct gap_finder *finder, const char *name, int64_t interval_s);

/* Whether every target's next reading is overdue at `at_s`. */
bool gap_finder_has_stopped(const struct gap_finder *finder, int64_t at_s);

/* One of `targets`, or NULL if it was last read long before the window. */
const struct target *gap_finder_target(const struct gap_finder *finder, size_t position);

/* The newest reading up to the window's end, or MISSING if none is remembered. */
int64_t gap_finder_newest_s(const struct gap_finder *finder);

/* For a window without a reading: the window that holds each target's next one, or if there is
 * none, its last. It ends at MISSING if there is neither. */
struct window gap_finder_nearest(const struct gap_finder *finder);
