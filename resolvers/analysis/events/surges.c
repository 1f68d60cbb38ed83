#include "resolvers/analysis/events/surges.h"

#include "resolvers/analysis/statistics.h"

enum {
    SLOT_MINUTES = 10, /* the day is compared in slots, and load is sustained if it fills one */
    SLOTS = 24 * 60 / SLOT_MINUTES,
    NEAR_SLOTS = 6, /* a routine may come this much earlier or later */

    LEAST_MINUTES = 60,       /* from which a baseline is made */
    ENOUGH_MINUTES = 12 * 60, /* of history, for the day itself to be left out of the baseline */
    ROUTINE_DAYS = 3,         /* what happens at the same hour on so many days is routine */
    BURST_DAYS = 4,           /* that it takes to know how bursty the days are */
};

#define OVER_MEDIAN 4.0
#define DEVIATIONS 6.0
#define DEVIATIONS_PER_MAD 1.4826
#define OVER_ROUTINE 2.0
#define OF_DAILY_PEAK 0.125

/* A median under IDLE_SHARE of the least load says nothing of what the file system can take. */
#define IDLE_SHARE 0.01
#define IDLE_FACTOR 10

size_t day_load_known_minutes(const struct day_load *load)
{
    size_t known = 0;
    for (size_t minute = 0; minute < LOAD_MAX_MINUTES; minute++)
        known += isnan(load->per_s[minute]) ? 0 : 1;
    return known;
}

static double peak_of(const struct day_load *load)
{
    double peak = NAN;
    for (size_t minute = 0; minute < LOAD_MAX_MINUTES; minute++)
        peak = fmax(peak, (double)load->per_s[minute]);
    return peak;
}

bool day_load_is_notable(const struct day_load *load)
{
    return peak_of(load) > load->least / 2;
}

static int64_t time_of(const struct day_load *load, size_t minute)
{
    return load->day.start_s + ((int64_t)minute * MINUTE_S);
}

/* By the wall clock, which is what cron goes by. */
static size_t slot_of(const struct day_load *load, size_t minute)
{
    if (load->day.end_s - load->day.start_s == DAY_S)
        return minute / SLOT_MINUTES % SLOTS;
    const struct civil clock = civil_of(time_of(load, minute));
    return (size_t)((clock.hour * 60) + clock.minute) / SLOT_MINUTES;
}

/* The mean of the minutes around one. Those that are unknown add nothing to it. */
static double sustained_at(const struct day_load *load, size_t minute)
{
    const size_t half = SLOT_MINUTES / 2;
    double sum = 0;
    for (size_t i = MAX(minute, half) - half; i < MIN(minute + half, LOAD_MAX_MINUTES); i++)
        sum += isnan(load->per_s[i]) ? 0 : (double)load->per_s[i];
    return sum / SLOT_MINUTES;
}

/* These two overwrite `values`, leave out NANs, and give NAN if nothing is left. */

static double lower_quantile(double *values, size_t count, double fraction)
{
    count = statistics_sort(values, count);
    return count ? values[(size_t)(fraction * (double)(count - 1))] : (double)NAN;
}

/* What was reached on ROUTINE_DAYS days, or on most days if there are few. */
static double often_reached(double *values, size_t count)
{
    count = statistics_sort(values, count);
    return count ? values[count - MIN((count / 2) + 1, ROUTINE_DAYS)] : (double)NAN;
}

/* One day of the history, by slot. */
struct day_outline {
    double highest[SLOTS]; /* sustained load */
    double highest_near[SLOTS], median_near[SLOTS];
};

static const struct day_outline *outline_of(struct arena *arena, const struct day_load *load)
{
    struct day_outline *outline = arena_new(arena, struct day_outline);
    double sums[SLOTS] = { 0 }, counts[SLOTS] = { 0 };
    for (size_t slot = 0; slot < SLOTS; slot++)
        outline->highest[slot] = outline->highest_near[slot] = NAN;
    for (size_t minute = 0; load && minute < LOAD_MAX_MINUTES; minute++) {
        if (isnan(load->per_s[minute]))
            continue;
        const size_t slot = slot_of(load, minute);
        outline->highest[slot] = fmax(outline->highest[slot], sustained_at(load, minute));
        sums[slot] += (double)load->per_s[minute];
        counts[slot]++;
    }
    for (size_t slot = 0; slot < SLOTS; slot++) {
        double means[(2 * NEAR_SLOTS) + 1];
        for (size_t i = 0; i < COUNT_OF(means); i++) {
            const size_t near = (slot + SLOTS - NEAR_SLOTS + i) % SLOTS;
            outline->highest_near[slot] = fmax(outline->highest_near[slot], outline->highest[near]);
            means[i] = counts[near] > 0 ? sums[near] / counts[near] : (double)NAN;
        }
        outline->median_near[slot] = lower_quantile(means, COUNT_OF(means), 0.5);
    }
    return outline;
}

struct baseline {
    double median; /* of all minutes */
    double limit;  /* that a surge passes at any hour */

    /* NAN where no day of the history has that time. */
    double typical[SLOTS]; /* the level at that time of day */
    double routine[SLOTS]; /* the sustained load that is often reached near it */
    double burst;          /* the sustained load beyond the routine that most days have somewhere */
};

static size_t copy_known(const struct day_load *load, double *to)
{
    size_t count = 0;
    for (size_t minute = 0; minute < LOAD_MAX_MINUTES; minute++)
        if (!isnan(load->per_s[minute]))
            to[count++] = (double)load->per_s[minute];
    return count;
}

/* Sets `median` and `limit`. Returns false if there are too few minutes. */
static bool measure_level(struct arena *arena, const struct day_load *today,
                          const struct load_history *history, struct baseline *baseline)
{
    double *rates = arena_array(arena, double, (history->count + 1) * LOAD_MAX_MINUTES);
    double peaks[SURGE_HISTORY_DAYS];
    size_t count = 0;
    for (size_t i = 0; i < history->count; i++) {
        count += copy_known(history->days[i], rates + count);
        peaks[i] = peak_of(history->days[i]);
    }
    if (count < ENOUGH_MINUTES)
        count += copy_known(today, rates + count);
    if (count < LEAST_MINUTES)
        return false;

    const double median = lower_quantile(rates, count, 0.5);
    for (size_t i = 0; i < count; i++)
        rates[i] = fabs(rates[i] - median);
    const double deviation = DEVIATIONS_PER_MAD * lower_quantile(rates, count, 0.5);
    const double least = today->least * (median < IDLE_SHARE * today->least ? IDLE_FACTOR : 1);
    baseline->median = median;
    baseline->limit = fmax(fmax(OVER_MEDIAN * median, median + (DEVIATIONS * deviation)),
                           fmax(OF_DAILY_PEAK * lower_quantile(peaks, history->count, 0.5), least));
    return true;
}

/* Sets the rest. */
static void measure_routine(struct arena *arena, const struct load_history *history,
                            struct baseline *baseline)
{
    const struct day_outline *days[SURGE_HISTORY_DAYS];
    const struct day_outline *week = outline_of(arena, history->weeks_before[0]);
    const struct day_outline *fortnight = outline_of(arena, history->weeks_before[1]);
    double bursts[SURGE_HISTORY_DAYS];
    for (size_t i = 0; i < history->count; i++) {
        days[i] = outline_of(arena, history->days[i]);
        bursts[i] = 0;
    }
    for (size_t slot = 0; slot < SLOTS; slot++) {
        double medians[SURGE_HISTORY_DAYS], highest[SURGE_HISTORY_DAYS];
        for (size_t i = 0; i < history->count; i++) {
            medians[i] = days[i]->median_near[slot];
            highest[i] = days[i]->highest_near[slot];
        }
        baseline->typical[slot] = lower_quantile(medians, history->count, 0.5);
        baseline->routine[slot] = often_reached(highest, history->count);

        /* A routine says nothing of what is usual at other hours. */
        for (size_t i = 0; i < history->count; i++)
            if (days[i]->highest[slot] > OVER_ROUTINE * baseline->routine[slot])
                bursts[i] = fmax(bursts[i], days[i]->highest[slot]);

        if (!isnan(week->highest_near[slot]) && !isnan(fortnight->highest_near[slot]))
            baseline->routine[slot] =
                fmax(baseline->routine[slot],
                     fmin(week->highest_near[slot], fortnight->highest_near[slot]));
    }
    baseline->burst =
        history->count >= BURST_DAYS ? lower_quantile(bursts, history->count, 0.25) : 0;
}

static void find_runs(struct arena *arena, const struct day_load *today,
                      const struct baseline *baseline, struct raised_runs *runs)
{
    struct raised_run *run = NULL;
    for (size_t minute = 0; minute < LOAD_MAX_MINUTES; minute++) {
        const double rate = (double)today->per_s[minute];
        if (isnan(rate))
            continue;
        const size_t slot = slot_of(today, minute);
        const int64_t at_s = time_of(today, minute);
        const double typical = baseline->typical[slot];
        if (rate <= fmax((baseline->median + baseline->limit) / 2, OVER_ROUTINE * typical)) {
            run = NULL;
            continue;
        }
        if (!run || run->during.end_s < at_s) {
            run = vec_push(arena, runs);
            run->during.start_s = at_s;
        }
        run->during.end_s = at_s + MINUTE_S;
        run->is_unusual = run->is_unusual ||
                          sustained_at(today, minute) >
                              fmax(baseline->limit,
                                   OVER_ROUTINE * fmax(baseline->routine[slot], baseline->burst));
        if (rate > run->peak) {
            run->peak = rate;
            run->peak_s = at_s;
            run->usual = isnan(typical) ? baseline->median : typical;
        }
    }
    if (run)
        run->ends_the_day = true;
}

bool surges_find(struct arena *arena, const struct day_load *today,
                 const struct load_history *history, struct raised_runs *runs)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct baseline baseline;
    if (!measure_level(&scratch, today, history, &baseline))
        return false;
    measure_routine(&scratch, history, &baseline);
    find_runs(arena, today, &baseline, runs);
    return true;
}
