#include "tests/unit/unit.h"

#include "common/series_builder.h"
#include "resolvers/series/row_grid.h"
#include "resolvers/series/span.h"

#include <math.h>

static void catalogue_is_consistent(void **state UNUSED)
{
    for (enum series_id id = 0; id < SERIES_IDS; id++) {
        const struct series_dataset *dataset = &series_datasets[id];
        assert_int_equal(series_find(slice_of(dataset->path)), id);
        if (dataset->twin != SERIES_NONE) {
            assert_int_equal(series_datasets[dataset->twin].twin, id);
            assert_int_not_equal(series_datasets[dataset->twin].kind, dataset->kind);
        }
        if (id != SERIES_FAILOVER)
            assert_string_equal(series_datasets[series_for_metadata(id)].name, dataset->name);
    }
    for (size_t op = 0; op < SERIES_OPS; op++)
        assert_true(
            slice_starts(slice_of(series_datasets[series_op_rates(op)].name), series_op_names[op]));
    assert_string_equal(series_datasets[series_for_metadata(SERIES_NET_OUT_BYTES)].group,
                        "mdservers");
}

static void names_sort_as_people_would(void **state UNUSED)
{
    const char *const names[] = {
        "", "a", "a1", "a02", "a2", "a2b", "a10", "a10:9", "a10:11", "b"
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (size_t j = 0; j < COUNT_OF(names); j++)
            assert_int_equal(COMPARE(series_compare_names(names[i], names[j]), 0), COMPARE(i, j));
}

static struct series_column *column(struct series_builder *builder, enum series_id id,
                                    const char *name)
{
    struct error err;
    struct series_column *found = series_builder_column(builder, id, 10, slice_of(name), &err);
    assert_non_null(found);
    return found;
}

static void builder_gathers_samples_into_rows(void **state UNUSED)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct series_builder builder = { &arena, { 100, 200 }, .sorts_columns = true };
    series_put(column(&builder, SERIES_CPU_LOAD, "n10"), 99, 1);
    series_put(column(&builder, SERIES_CPU_LOAD, "n10"), 200, 1);
    series_put(column(&builder, SERIES_CPU_LOAD, "n10"), 119, 7);
    series_put(column(&builder, SERIES_CPU_LOAD, "n10"), 110, 0);
    series_put(column(&builder, SERIES_CPU_LOAD, "n10"), 110, NAN);
    series_put_mean(column(&builder, SERIES_CPU_LOAD, "n2"), 130, 1);
    series_put_mean(column(&builder, SERIES_CPU_LOAD, "n2"), 139, 2);
    series_put(column(&builder, SERIES_CPU_LOAD, "n10"), 139, 3);
    column(&builder, SERIES_MEM_FREE, "n2");

    struct series_tables tables = { 0 };
    assert_true(series_unpack(series_builder_pack(&builder, &arena), &arena, &tables));
    assert_int_equal(tables.count, 2);
    const struct series_band *load = &tables.items[0].band, *memory = &tables.items[1].band;
    const double expected[] = { NAN, 0, NAN, NAN, 1.5, 3 };
    assert_string_equal(names_join(&arena, &tables.items[0].columns, " "), "n2 n10");
    assert_int_equal(load->start_s, 110);
    assert_int_equal(load->rows, 3);
    assert_memory_equal(load->cells, expected, sizeof expected);
    assert_int_equal(memory->rows, 3);
    assert_true(isnan(series_band_sum(memory, 0, NULL)));
}

static void builder_has_limits(void **state UNUSED)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct series_builder builder = { &arena, { 0, SERIES_BUILDER_MAX_CELLS + 1 } };
    struct error err;
    assert_null(series_builder_column(&builder, SERIES_OPENS, 1, slice_of("a"), &err));
    assert_error(&err, EFBIG, "cells");
    assert_null(series_builder_column(&builder, SERIES_OPENS, 0, slice_of("a"), &err));
    assert_error(&err, EIO, "cannot be a time step");
}

static void a_cut_pack_is_refused(void **state UNUSED)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct series_builder builder = { &arena, { 0, 100 } };
    series_put(column(&builder, SERIES_OPENS, "mds"), 50, 1);
    const struct slice packed = series_builder_pack(&builder, &arena);
    for (size_t size = 1; size < packed.size; size++)
        assert_false(series_unpack(slice_head(packed, size), &arena, &(struct series_tables){ 0 }));
}

/* Whatever is claimed in whatever order, each second goes to the first span that has it. */
static void earlier_claims_win(void **state UNUSED)
{
    enum {
        SECONDS = 100,
        CLAIMS = 5
    };
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct series_spans spans = { 0 };
        const struct window window = { 20, 80 };
        int owners[SECONDS] = { 0 }, got[SECONDS] = { 0 };

        for (int claim = 1; claim <= CLAIMS; claim++) {
            const int64_t start_s = (int64_t)random_below(&seed, SECONDS / 2);
            const size_t rows = random_below(&seed, SECONDS / 2);
            const struct series_span span = {
                .id = (enum series_id)claim, .start_s = start_s, .step_s = 1, .rows = rows
            };
            spans_claim(&arena, &spans, span, window);
            for (int64_t at_s = start_s; at_s < span_end_s(&span); at_s++)
                if (window_holds(window, at_s) && !owners[at_s])
                    owners[at_s] = claim;
        }
        size_t owned = 0;
        vec_each(const struct series_span, span, &spans)
            for (int64_t at_s = span->start_s; at_s < span_end_s(span); at_s++, owned++)
                got[at_s] += (int)span->id;
        assert_memory_equal(got, owners, sizeof got);
        assert_int_equal(spans_cover(&spans, window), owned == 60);
    }
}

static void grid_rows_tile_time_across_clock_changes(void **state UNUSED)
{
    const int64_t steps_s[] = { 300, 420, HOUR_S, 6 * HOUR_S, DAY_S, 7 * DAY_S };
    const int64_t starts_s[] = { 1709971200, 1730530800 }; /* the days before the 2024 changes */
    zone_use("America/Los_Angeles");
    for (size_t i = 0; i < COUNT_OF(steps_s) * COUNT_OF(starts_s); i++) {
        const int64_t start_s = starts_s[i % 2];
        const struct row_grid grid = row_grid_for_step(steps_s[i / 2], start_s);
        for (int64_t at_s = start_s; at_s < start_s + 4 * DAY_S;) {
            const struct window row = row_grid_row(&grid, at_s);
            assert_int_equal(row.start_s, at_s);
            assert_int_equal(row_grid_row(&grid, row.end_s - 1).start_s, at_s);
            if (row_grid_run(&grid, row) > 1)
                assert_int_equal(row_grid_row(&grid, row.end_s).end_s - row.end_s,
                                 row.end_s - at_s);
            at_s = row.end_s;
        }
    }
}

static void steps_round_up_to_what_is_possible(void **state UNUSED)
{
    assert_int_equal(row_grid_round_step(0, 5), 5);
    assert_int_equal(row_grid_round_step(87, 5), 120);
    assert_int_equal(row_grid_round_step(700, 600), 1200);
    assert_int_equal(row_grid_round_step(100, 7), 105);
    assert_int_equal(row_grid_round_step(100000, 5), 2 * DAY_S);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(catalogue_is_consistent),
        cmocka_unit_test(names_sort_as_people_would),
        cmocka_unit_test(builder_gathers_samples_into_rows),
        cmocka_unit_test(builder_has_limits),
        cmocka_unit_test(a_cut_pack_is_refused),
        cmocka_unit_test(earlier_claims_win),
        cmocka_unit_test(grid_rows_tile_time_across_clock_changes),
        cmocka_unit_test(steps_round_up_to_what_is_possible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
