/* That `tokiofs init` can find every source, and the templates that it works out. */
#include "tests/unit/unit.h"

#include "fs/init/init.h"
#include "resolvers/files/template.h"

#include <fnmatch.h>

static bool is_accounted_for(const struct discovery *discovery, const char *key)
{
    bool is_found = false;
    rows_each(struct file_format, format, discovery->formats)
        is_found |= strcmp(format->key, key) == 0;
    rows_each(struct program, program, discovery->programs)
        is_found |= strcmp(program->key, key) == 0;
    rows_each(struct pair, reason, discovery->left_out)
        is_found |= strcmp(reason->key, key) == 0;
    return is_found;
}

static bool names_files_or_command(const struct setting *setting)
{
    setting_type *const types[] = { setting_templates,       setting_fs_templates,
                                    setting_command,         setting_path,
                                    setting_named_templates, setting_named_fs_templates };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (setting->type == types[i])
            return true;
    return slice_ends(slice_of(setting->key), "_files") ||
           slice_ends(slice_of(setting->key), "_file");
}

static void every_key_for_files_or_a_command_can_be_found_or_says_why_not(UNUSED void **state)
{
    int count = 0;
    for (size_t i = 0; sources[i]; i++) {
        rows_each(struct setting, setting, sources[i]->settings) {
            if (!names_files_or_command(setting))
                continue;
            count++;
            if (!sources[i]->discovery || !is_accounted_for(sources[i]->discovery, setting->key))
                fail_msg("%s needs a row in its source's discovery, or a reason in `left_out`",
                         setting->key);
        }
    }
    assert_true(count > 25);
}

static void every_row_is_of_its_own_source_and_has_a_sign_that_can_fail(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct survey survey = { &arena };
    discoveries_each(discovery) {
        rows_each(struct file_format, format, discovery->formats) {
            assert_non_null(setting_find((*source)->settings, format->key));
            assert_non_null(format->doc);
            assert_true(format->keyed_by != BY_FILESYSTEM || format->storage);
            assert_false(expression_finds(&survey, format->sign, slice_of("a letter\n"), NULL));
        }
        rows_each(struct program, program, discovery->programs)
            assert_non_null(setting_find((*source)->settings, program->key));
    }
}

static void dates_become_fields_and_other_numbers_stay(UNUSED void **state)
{
    static const struct pair cases[] = {
        { "/2024-03-05/osts.txt", "/%Y-%m-%d/osts.txt" },
        { "/2024/03/05/a", "/%Y/%m/%d/a" },
        { "/2024/03/a_20240305.tgz", "/%Y/%m/a_%Y%m%d.tgz" },
        { "/202403/05.txt", "/%Y%m/%d.txt" },
        { "/osts20240305", "/osts%Y%m%d" },
        { "/2024-03-05/rpt_20240304", "/%Y-%m-%d/rpt_*" },
        { "/n1.2024-03-05-13:00:00.out", "/n1.%Y-%m-%d-%H*.out" },
        { "/a.2024030513", "/a.%Y%m%d%H" },
        { "/a.20240305T130000", "/a.%Y%m%dT%H*" },
        { "/a-2024-03-05.1", "/a-%Y-%m-%d.1" },
        { "/sacct-2024-03.txt", "/sacct-%Y-%m.txt" },
        { "/2024/0305/a", "/%Y/%m%d/a" },
        { "/2024/Mar/05", "/%Y/%b/%d" },
        { "/a_03-05-2024.txt", "/a_*.txt" },
        { "/a25Mar2024", "/a*" },
        { "/a-03-2024.txt", "/a-*.txt" },
        { "/10.0.1.2.2024-03-05", "/10.0.1.2.%Y-%m-%d" },
        { "/oss-01/2024/03/a", "/oss-01/%Y/%m/a" },
        { "/snx11035.hdf5", "/snx11035.hdf5" },
        { "/snx2024/id202403", "/snx2024/id202403" },
        { "/4478544.sacct", "/4478544.sacct" },
        { "/20241305/20240230", "/20241305/20240230" },
        { "/1709640000.txt", "/1709640000.txt" },
        { "/50% [a]*?\\", "/50%% \\[a]\\*\\?\\\\" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct shape shape = shape_of(&arena, cases[i].key, 0, USUAL_DATES);
        assert_string_equal(shape_template(&arena, &shape), cases[i].text);
    }
}

static char *random_path(struct arena *arena, unsigned *seed)
{
    static const char *const parts[] = { "/d", "2024", "03", "05", "-", "_", ".", "13", "20240305",
                                         "%",  "*",    "[",  "\\", "a", "T", ":", "\n", "%d" };
    char *path = arena_strdup(arena, "/root/x");
    for (int count = 1 + rand_r(seed) % 8; count > 0; count--)
        path = arena_printf(arena, "%s%s", path, parts[(size_t)rand_r(seed) % COUNT_OF(parts)]);
    return path;
}

/* The test is that of template.c. */
static void assert_covers(struct arena *arena, const struct shape *shape, const char *path)
{
    const struct shape own = shape_of(arena, path, 5, USUAL_DATES);
    const int64_t at_s = own.grain ? civil_to_time(own.date, MISSING) : 0;
    const char *template = shape_template(arena, shape);
    if (fnmatch(dated_name_fill(arena, template, at_s), path, FNM_PATHNAME) != 0 ||
        fnmatch(template_as_glob(arena, template), path, FNM_PATHNAME) != 0)
        fail_msg("%s does not match %s", template, path);
}

static void a_template_matches_every_path_that_it_was_made_from(UNUSED void **state)
{
    unsigned seed = 20;
    int merges = 0;
    for (int i = 0; i < 5000; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        const char *paths[] = { random_path(&arena, &seed), random_path(&arena, &seed) };
        const struct shape a = shape_of(&arena, paths[0], 5, USUAL_DATES);
        const struct shape b = shape_of(&arena, paths[1], 5, USUAL_DATES);
        struct shape merged;
        assert_covers(&arena, &a, paths[0]);
        if (shape_merge(&arena, &a, &b, &merged)) {
            assert_covers(&arena, &merged, paths[0]);
            assert_covers(&arena, &merged, paths[1]);
            merges++;
        }
    }
    assert_true(merges > 500);
}

static bool touch_nothing(UNUSED struct survey *survey, UNUSED const char *path)
{
    return false;
}

/* `layout` has @ for the name. */
static char *filed_at(struct arena *arena, const char *layout, const char *name, int64_t at_s)
{
    const char *mark = strchr(layout, '@');
    return dated_name_fill(
        arena, arena_printf(arena, "/root/%.*s%s%s", (int)(mark - layout), layout, name, mark + 1),
        at_s);
}

/* Two sources are filed alike for some days, and one has a server in its names. */
static void templates_find_the_files_of_later_days_and_no_other_sources(UNUSED void **state)
{
    static const char *const layouts[] = {
        "%Y-%m-%d/@", "%Y/%-m/%-d/@", "@.%Y%m%d.txt", "%Y-%m/@-%d",    "%Y/@_%m%d.log", "@-%y%m%d",
        "@_%m-%d-%Y", "%d.%m.%Y/@",   "@_%d%b%Y.txt", "%Y/%b/%d/@.gz", "@/%Y/%m%d",     "@.%m%d%Y",
    };
    static const struct file_format formats[] = { { "a", .server_in_path = "(oss\\d+)" }, { "b" } };
    static const char *const names[][2] = { { "stats-oss1", "stats-oss22" }, { "df", "df" } };
    uint64_t seed = 20;
    for (size_t round = 0; round < 50 * COUNT_OF(layouts); round++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct init init = { { &arena, .may_touch = touch_nothing } };
        const char *layout = layouts[round % COUNT_OF(layouts)];
        const int64_t first_s = (19000 + (int64_t)random_below(&seed, 2000)) * DAY_S;

        /* Only a month or day before the 10th shows whether it is padded. */
        const int64_t days = strstr(layout, "%-") ? 31 : 1 + (int64_t)random_below(&seed, 5);
        for (int64_t at_s = first_s; at_s < first_s + days * DAY_S; at_s += DAY_S)
            for (size_t i = 0; i < 2; i++)
                *vec_push(&arena, &init.files) =
                    (struct seen_file){ filed_at(&arena, layout, names[i][0], at_s), 5,
                                        .format = &formats[i], .span = { at_s, at_s + DAY_S } };
        suggest_paths(&init);

        if (init.survey.suggestions.count != 2)
            fail_msg("%s and its like got several templates", init.files.items[0].path);
        const int64_t later_s = first_s + (int64_t)random_below(&seed, 800) * DAY_S;
        for (size_t i = 0; i < 2; i++) {
            const char *quoted = init.survey.suggestions.items[i].value;
            const char *pattern = dated_name_fill(
                &arena, arena_copy(&arena, quoted + 1, strlen(quoted) - 2), later_s);
            for (size_t j = 0; j < 2; j++) {
                const char *path = filed_at(&arena, layout, names[j][1], later_s);
                if ((fnmatch(pattern, path, FNM_PATHNAME) == 0) != (i == j))
                    fail_msg("%s is wrong about %s", quoted, path);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_for_files_or_a_command_can_be_found_or_says_why_not),
        cmocka_unit_test(every_row_is_of_its_own_source_and_has_a_sign_that_can_fail),
        cmocka_unit_test(dates_become_fields_and_other_numbers_stay),
        cmocka_unit_test(a_template_matches_every_path_that_it_was_made_from),
        cmocka_unit_test(templates_find_the_files_of_later_days_and_no_other_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
