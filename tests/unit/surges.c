/* Seeded weeks of load, with routines that must be passed over and incidents that must be found. */
#include "tests/unit/unit.h"

#include "resolvers/analysis/events/episodes.h"

enum {
    DAYS = 16,
    DAY_MINUTES = 24 * 60,
    MINUTES = DAYS * DAY_MINUTES,
    FIRST_DAY = 19700,
    SEEDS = 40,
};

#define LEAST 100.0

struct site {
    double per_s[MINUTES];
    int sample_minutes;
};

static double uniform(uint64_t *state, double low, double high)
{
    return low + ((high - low) * (double)random_below(state, 10000) / 10000);
}

static int between(uint64_t *state, int low, int high)
{
    return low + (int)random_below(state, (uint64_t)(high - low));
}

static void add(struct site *site, int start, int minutes, double per_s)
{
    for (int minute = MAX(start, 0); minute < MIN(start + minutes, MINUTES); minute++)
        site->per_s[minute] += per_s;
}

/* Noise that follows the working day, and a checkpoint near `checkpoint` that some nights lack. */
static struct site *routine_site(struct arena *arena, uint64_t *state, double level, int checkpoint)
{
    struct site *site = arena_new(arena, struct site);
    site->sample_minutes = random_below(state, 2) ? 5 : 1;
    for (int minute = 0; minute < MINUTES; minute++) {
        const int hour = minute / 60 % 24;
        site->per_s[minute] = level * uniform(state, 0.6, 1.4) * (hour >= 8 && hour < 18 ? 2 : 1);
    }
    const int minutes = between(state, 10, 50);
    const double height = level * uniform(state, 5, 40);
    for (int day = 0; day < DAYS; day++)
        if (day % 6 != 4)
            add(site, (day * DAY_MINUTES) + checkpoint + between(state, -20, 20), minutes,
                height * uniform(state, 0.85, 1.15));
    return site;
}

static const struct day_load *load_of(struct arena *arena, const struct site *site, int day)
{
    struct day_load *load = arena_new(arena, struct day_load);
    load->day = day_window(FIRST_DAY + day);
    load->least = LEAST;
    const int step = site->sample_minutes;
    for (int minute = 0; minute < (int)LOAD_MAX_MINUTES; minute++) {
        double sum = minute < DAY_MINUTES ? 0 : (double)NAN;
        for (int i = 0; i < step && minute < DAY_MINUTES; i++)
            sum += site->per_s[(day * DAY_MINUTES) + (minute / step * step) + i];
        load->per_s[minute] = (float)(sum / step);
    }
    return load;
}

/* Those of the last two days. */
static struct episodes events_of(struct arena *arena, const struct site *site)
{
    const struct day_load *loads[DAYS];
    for (int day = 0; day < DAYS; day++)
        loads[day] = load_of(arena, site, day);
    struct episodes all = { 0 }, events = { 0 };
    for (int day = DAYS - 2; day < DAYS; day++) {
        struct load_history history = { .weeks_before = { loads[day - 7], loads[day - 14] } };
        for (; history.count < SURGE_HISTORY_DAYS; history.count++)
            history.days[history.count] = loads[day - 1 - (int)history.count];
        struct raised_runs runs = { 0 };
        assert_true(surges_find(arena, loads[day], &history, &runs));
        vec_each(const struct raised_run, run, &runs)
            *vec_push(arena, &all) = episode_of_run("surge", "", loads[day]->day, run);
    }
    episodes_join(&all);
    vec_each(const struct episode, episode, &all)
        if (episode_is_event(episode))
            *vec_push(arena, &events) = *episode;
    return events;
}

static void assert_near(const struct site *site, int64_t at_s, int minute)
{
    const int64_t true_s = day_start_s(FIRST_DAY) + ((int64_t)minute * MINUTE_S);
    assert_in_range(llabs(at_s - true_s), 0, 2 * site->sample_minutes * MINUTE_S);
}

static void quiet_days_have_no_events(UNUSED void **unused)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        AUTO_ARENA struct arena arena = { 0 };
        uint64_t state = seed;
        const double level = LEAST * uniform(&state, 0.5, 100);
        struct site *site = routine_site(&arena, &state, level, between(&state, 0, DAY_MINUTES));
        const int weekly = between(&state, 0, DAY_MINUTES - 200);
        for (int day = 1; day < DAYS; day += 7)
            add(site, (day * DAY_MINUTES) + weekly, 120, 30 * level);
        assert_int_equal(events_of(&arena, site).count, 0);
    }
}

static void incidents_are_found_within_two_samples(UNUSED void **unused)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        AUTO_ARENA struct arena arena = { 0 };
        uint64_t state = seed + 1000;
        const double level = LEAST * uniform(&state, 0.5, 100);
        struct site *site = routine_site(&arena, &state, level, 12 * 60);
        const int minutes = between(&state, 15, 240), midnight = (DAYS - 1) * DAY_MINUTES;
        const int start =
            midnight + (seed % 2 ? between(&state, -minutes, 0) : between(&state, -9 * 60, 6 * 60));
        add(site, start, minutes, level * uniform(&state, 10, 100));

        /* The same trouble on an earlier night is no routine. */
        add(site, start - (between(&state, 1, 7) * DAY_MINUTES) - DAY_MINUTES, minutes,
            100 * level);
        const struct episodes events = events_of(&arena, site);
        assert_int_equal(events.count, 1);
        assert_near(site, events.items->during.start_s, start);
        assert_near(site, events.items->during.end_s, start + minutes);
    }
}

static void a_checkpoint_that_does_not_end_is_an_event_from_its_start(UNUSED void **unused)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t state = 1;
    struct site *site = routine_site(&arena, &state, LEAST, 20 * 60);
    for (int day = 0; day < DAYS; day++)
        add(site, (day * DAY_MINUTES) + 120, day == DAYS - 1 ? 200 : 20, 20 * LEAST);
    const struct episodes events = events_of(&arena, site);
    assert_int_equal(events.count, 1);
    assert_near(site, events.items->during.start_s, ((DAYS - 1) * DAY_MINUTES) + 120);
}

static void an_idle_file_system_needs_a_heavy_load(UNUSED void **unused)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct site *site = arena_new(&arena, struct site);
    site->sample_minutes = 5;
    add(site, MINUTES - 600, 60, 5 * LEAST);
    assert_int_equal(events_of(&arena, site).count, 0);
    add(site, MINUTES - 300, 60, 20 * LEAST);
    assert_int_equal(events_of(&arena, site).count, 1);
}

static void bursts_that_every_day_has_are_no_events(UNUSED void **unused)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t state = 2;
    struct site *site = routine_site(&arena, &state, LEAST, 60);
    for (int day = 0; day < DAYS; day++)
        add(site, (day * DAY_MINUTES) + between(&state, 180, 1380), 20, 15 * LEAST);
    assert_int_equal(events_of(&arena, site).count, 0);
}

int main(void)
{
    zone_use("UTC");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quiet_days_have_no_events),
        cmocka_unit_test(incidents_are_found_within_two_samples),
        cmocka_unit_test(a_checkpoint_that_does_not_end_is_an_event_from_its_start),
        cmocka_unit_test(an_idle_file_system_needs_a_heavy_load),
        cmocka_unit_test(bursts_that_every_day_has_are_no_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
