/* Percentiles, p-values, UMAMI's grades and the OST correlation, by closed forms and chance. */
#include "tests/unit/unit.h"

#include "resolvers/analysis/ost_correlation.h"
#include "resolvers/analysis/quartiles.h"
#include "resolvers/analysis/statistics.h"

#include <math.h>

#define OSTS 24
#define MAX_FILES 480
#define NONE_SLOW OSTS

static void assert_close(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance * fmax(1, fabs(expected))))
        fail_msg("expected %.17g, got %.17g", expected, actual);
}

static double uniform(uint64_t *seed)
{
    return ((double)(random_next(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
    const double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

/* With an even number of degrees of freedom, p is the tail of a series in 1 - r^2. */
static double log_p_by_series(double r, int freedom)
{
    const double x = 1 - r * r;
    double log_first = log(fabs(r)), sum = 0, term = 1;
    for (int k = 1; k <= freedom / 2; k++)
        log_first += log(x * (k - 0.5) / k);
    for (int k = freedom / 2 + 1; term > 1e-18; k++) {
        sum += term;
        term *= x * (k - 0.5) / k;
    }
    return log_first + log(sum);
}

static void p_values_match_closed_forms(UNUSED void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 500; i++) {
        const double r = 0.03 + 0.969 * uniform(&seed);
        const int freedom = 2 + 2 * (int)random_below(&seed, i % 2 ? 10 : 3000);
        assert_close(statistics_log_p(r, 1), log(1 - asin(r) / M_PI_2), 1e-10);
        assert_close(statistics_log_p(r, freedom), log_p_by_series(r, freedom), 1e-9);
        assert_close(statistics_log_p(-r, freedom), statistics_log_p(r, freedom), 0);
    }
}

static void p_values_outlast_a_double(UNUSED void **state)
{
    assert_close(statistics_log_p(0.9, 20000), log_p_by_series(0.9, 20000), 1e-10);
    assert_true(statistics_log_p(0.9, 20000) / M_LN10 < -7000);
    assert_true(isfinite(statistics_log_p(-1, 1e9)));
    assert_close(statistics_log_p(0, 5), 0, 0);
    assert_close(exp(statistics_log_p(1.959964e-4, 1e8)), 0.05, 1e-6); /* the normal's 5% point */
}

static void percentiles_interpolate_and_skip_nans(UNUSED void **state)
{
    double values[] = { 40, NAN, 10, 30, INFINITY, 20 };
    const size_t count = statistics_sort(values, COUNT_OF(values));
    assert_int_equal(count, 4);
    assert_close(statistics_percentile(values, count, 0), 10, 0);
    assert_close(statistics_percentile(values, count, 0.25), 17.5, 0);
    assert_close(statistics_percentile(values, count, 1), 40, 0);
    assert_true(isnan(statistics_percentile(values, 0, 0.5)));
}

static void a_band_holds_a_quarter_of_the_history(UNUSED void **state)
{
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        double history[40];
        const size_t count = QUARTILES_MIN_HISTORY + random_below(&seed, 37);
        const double value = normal(&seed);
        double below = 0;
        for (size_t j = 0; j < count; j++) {
            history[j] = normal(&seed);
            below += history[j] < value;
        }
        const struct quartiles up = quartiles_place(value, history, count, true);
        const struct quartiles down = quartiles_place(value, history, count, false);
        assert_true(below >= (up.band - 1) * (double)(count - 1) / 4);
        assert_true(below <= up.band * (double)(count - 1) / 4 + 1);
        assert_int_equal(up.grade, up.band);
        assert_int_equal(down.grade, 5 - up.band);
    }
}

static void nothing_to_compare_gives_no_grade(UNUSED void **state)
{
    assert_int_equal(quartiles_place(NAN, (double[]){ 1, 2, 3 }, 3, true).grade, GRADE_NONE);
    assert_int_equal(quartiles_place(1, (double[]){ 1, NAN, 3 }, 3, true).grade, GRADE_NONE);
    assert_int_equal(quartiles_place(1, NULL, 0, true).grade, GRADE_NONE);
    assert_int_equal(quartiles_place(2, (double[]){ 2, 2, 2 }, 3, true).grade, GRADE_NONE);
    assert_int_equal(quartiles_place(1, (double[]){ 2, 2, 2 }, 3, true).grade, GRADE_WORST);
    assert_int_equal(quartiles_place(2, (double[]){ 1, 2, 3 }, 3, true).band, 2);
}

/* A file for each process, as fast as its slowest stripe. */
struct run {
    struct ost_observation files[MAX_FILES];
    uint16_t osts[MAX_FILES][4];
    size_t count;
};

struct recipe {
    size_t files, stripes;
    double noise; /* of the logarithm of the time */
    uint16_t slow;
};

static void invent(struct run *run, struct recipe recipe, uint64_t *seed)
{
    const double bytes = exp(18 + 6 * uniform(seed)), time_s = 5 + 100 * uniform(seed);
    run->count = recipe.files;
    for (size_t i = 0; i < run->count; i++) {
        const size_t first = i < 3 * (size_t)OSTS ? i : random_below(seed, OSTS);
        run->files[i] = (struct ost_observation){ bytes, time_s * exp(recipe.noise * normal(seed)),
                                                  run->osts[i], recipe.stripes };
        for (size_t stripe = 0; stripe < recipe.stripes; stripe++) {
            run->osts[i][stripe] = (uint16_t)((first + stripe) % OSTS);
            run->files[i].time_s *= run->osts[i][stripe] == recipe.slow ? 6 : 1;
        }
    }
}

static struct ost_findings examine(struct arena *arena, const struct run *run)
{
    struct ost_correlation all = { arena };
    ost_correlation_add(&all, "scratch", "run", run->files, run->count);
    return ost_correlation_finish(&all);
}

static size_t count_slow(const struct ost_findings *findings)
{
    size_t count = 0;
    vec_each(const struct ost_finding, finding, findings)
        count += finding->verdict == OST_SLOW;
    return count;
}

static double pearson(const struct run *run, uint16_t ost)
{
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < run->count; i++) {
        const struct ost_observation *file = &run->files[i];
        double share = 0;
        for (size_t j = 0; j < file->ost_count; j++)
            share += (file->osts[j] == ost) / (double)file->ost_count;
        const double speed = file->bytes / file->time_s;
        x += share;
        y += speed;
        xx += share * share;
        yy += speed * speed;
        xy += share * speed;
    }
    const double n = (double)run->count;
    return (n * xy - x * y) / sqrt((n * xx - x * x) * (n * yy - y * y));
}

static void one_run_gives_pearsons_r(UNUSED void **state)
{
    static struct run run;
    uint64_t seed = 3;
    for (size_t i = 0; i < 40; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        invent(&run, (struct recipe){ OSTS + 10 * i, 1 + i % 4, 0.3, (uint16_t)i }, &seed);
        const struct ost_findings findings = examine(&arena, &run);
        assert_int_equal(findings.count, OSTS);
        vec_each(const struct ost_finding, finding, &findings) {
            const double r = pearson(&run, finding->index);
            assert_close(finding->correlation, r, 1e-9);
            assert_close(finding->log_p, statistics_log_p(r, (double)run.count - 2), 1e-8);
        }
    }
}

static void a_slow_ost_is_named_and_no_other(UNUSED void **state)
{
    static struct run run;
    uint64_t seed = 4;
    for (size_t i = 0; i < 200; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        const uint16_t slow = (uint16_t)random_below(&seed, OSTS);
        invent(&run, (struct recipe){ 72 + 2 * i, 1 + i % 4, 0.15, slow }, &seed);
        const struct ost_findings findings = examine(&arena, &run);
        assert_int_equal(findings.items->index, slow);
        assert_int_equal(findings.items->verdict, OST_SLOW);
        assert_int_equal(count_slow(&findings), 1);
    }
}

static void all_osts_of_a_slow_server_are_named(UNUSED void **state)
{
    static struct run run;
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t seed = 10;
    invent(&run, (struct recipe){ MAX_FILES, 1, 0.15, NONE_SLOW }, &seed);
    for (size_t i = 0; i < run.count; i++)
        run.files[i].time_s *= run.osts[i][0] < 4 ? 6 : 1;
    const struct ost_findings findings = examine(&arena, &run);
    assert_int_equal(count_slow(&findings), 4);
    for (size_t i = 0; i < 4; i++)
        assert_in_range(findings.items[i].index, 0, 3);
}

static void chance_seldom_earns_a_verdict(UNUSED void **state)
{
    static struct run run;
    uint64_t seed = 5;
    size_t alarms = 0;
    for (size_t i = 0; i < 1000; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        invent(&run, (struct recipe){ 3 + i % 200, 1 + i % 3, uniform(&seed), NONE_SLOW }, &seed);
        const struct ost_findings findings = examine(&arena, &run);
        alarms += count_slow(&findings) > 0;
    }
    assert_in_range(alarms, 0, 10);
}

static void healthy_runs_do_not_hide_a_slow_one(UNUSED void **state)
{
    static struct run run;
    AUTO_ARENA struct arena arena = { 0 };
    struct ost_correlation all = { &arena };
    uint64_t seed = 6;
    for (size_t i = 0; i < 300; i++) {
        invent(&run, (struct recipe){ 240, 1, 0.15, i == 100 ? 14 : NONE_SLOW }, &seed);
        ost_correlation_add(&all, i % 2 ? "work" : "scratch", i == 100 ? "slowed" : "other",
                            run.files, run.count);
    }
    const struct ost_findings findings = ost_correlation_finish(&all);
    assert_int_equal(findings.count, 2 * OSTS);
    assert_int_equal(count_slow(&findings), 1);
    assert_string_equal(findings.items->filesystem, "scratch");
    assert_string_equal(findings.items->witness, "slowed");
    assert_int_equal(findings.items->index, 14);
}

static void runs_too_small_to_tell_add_up(UNUSED void **state)
{
    static struct run run;
    AUTO_ARENA struct arena arena = { 0 };
    struct ost_correlation all = { &arena };
    uint64_t seed = 7;
    for (size_t i = 0; i < 10; i++) {
        invent(&run, (struct recipe){ OSTS, 1, 0.15, 3 }, &seed);
        const struct ost_findings alone = examine(&arena, &run);
        assert_int_equal(count_slow(&alone), 0);
        ost_correlation_add(&all, "scratch", "run", run.files, run.count);
    }
    const struct ost_findings findings = ost_correlation_finish(&all);
    assert_int_equal(count_slow(&findings), 1);
    assert_int_equal(findings.items->index, 3);
    assert_int_equal(findings.items->runs, 10);
    assert_null(findings.items->witness);
}

static void small_and_idle_files_accuse_nobody(UNUSED void **state)
{
    static struct run run;
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t seed = 8;
    invent(&run, (struct recipe){ 72, 1, 0.05, NONE_SLOW }, &seed);
    for (size_t i = 0; i < run.count; i += OSTS) {
        run.files[i].bytes = 4096;
        run.files[i + 1].bytes = 0;
        run.files[i + 2].time_s = 0;
    }
    const struct ost_findings findings = examine(&arena, &run);
    assert_int_equal(findings.count, OSTS - 2);
    assert_true(findings.items->correlation < -0.9);
    assert_int_equal(count_slow(&findings), 0);
}

static void what_never_varies_gives_no_row(UNUSED void **state)
{
    static struct run run;
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t seed = 9;
    invent(&run, (struct recipe){ 100, 2, 0, NONE_SLOW }, &seed);
    assert_int_equal(examine(&arena, &run).count, 0);

    invent(&run, (struct recipe){ 100, 3, 0.3, NONE_SLOW }, &seed);
    for (size_t i = 0; i < run.count; i++)
        run.files[i].osts = run.osts[0];
    assert_int_equal(examine(&arena, &run).count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_values_match_closed_forms),
        cmocka_unit_test(p_values_outlast_a_double),
        cmocka_unit_test(percentiles_interpolate_and_skip_nans),
        cmocka_unit_test(a_band_holds_a_quarter_of_the_history),
        cmocka_unit_test(nothing_to_compare_gives_no_grade),
        cmocka_unit_test(one_run_gives_pearsons_r),
        cmocka_unit_test(a_slow_ost_is_named_and_no_other),
        cmocka_unit_test(all_osts_of_a_slow_server_are_named),
        cmocka_unit_test(chance_seldom_earns_a_verdict),
        cmocka_unit_test(healthy_runs_do_not_hide_a_slow_one),
        cmocka_unit_test(runs_too_small_to_tell_add_up),
        cmocka_unit_test(small_and_idle_files_accuse_nobody),
        cmocka_unit_test(what_never_varies_gives_no_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
