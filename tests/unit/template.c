#include "tests/unit/unit.h"

#include "common/when.h"
#include "resolvers/files/dated_name.h"
#include "resolvers/files/template.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

static const struct source source = { "test" };

struct site {
    struct arena arena;
    const char *root;
    struct config config;
    struct cache *cache;
    struct templates templates;
};

static int set_up(void **state)
{
    static struct site site;
    char root[] = "/tmp/tokiofs-template.XXXXXX";
    site = (struct site){ 0 };
    site.root = arena_strdup(&site.arena, mkdtemp(root));
    *state = &site;
    zone_use("America/Los_Angeles");
    struct error err;
    site.cache = cache_open(arena_printf(&site.arena, "%s/.cache", site.root), MIB, &err);
    return site.cache ? 0 : -1;
}

static int remove_one(const char *path, UNUSED const struct stat *st, UNUSED int type,
                      UNUSED struct FTW *walk)
{
    return remove(path);
}

static int tear_down(void **state)
{
    struct site *site = *state;
    cache_close(&site->cache);
    const int result = nftw(site->root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&site->arena);
    return result;
}

static void make(struct site *site, const char *names)
{
    struct slice rest = slice_of(names);
    for (struct slice name; (name = slice_word(&rest)).size;) {
        char *path = arena_printf(&site->arena, "%s/%.*s", site->root, SLICE_ARG(name));
        for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        close(creat(path, 0600));
    }
}

static void add(struct site *site, const char *key, const char *pattern)
{
    *vec_push(&site->arena, &site->templates) =
        (struct template){ key, arena_printf(&site->arena, "%s/%s", site->root, pattern) };
}

/* The files of a window, or of all time, without the root. */
static const char *find(struct site *site, const char *key, enum template_match match,
                        const char *name)
{
    struct request *req = request_new(&site->arena, &site->config, site->cache);
    const struct template_query query = { &source, &site->templates, key, match };
    struct when when;
    struct dated_files files = { 0 };
    struct error err;
    assert_int_equal(name ? when_parse(slice_of(name), 0, &when, &err) : 0, 0);
    assert_int_equal(name ? template_find(req, &query, when.window, &files, &err)
                          : template_find_all(req, &query, &files, &err),
                     0);
    struct names names = { 0 };
    vec_each(const struct dated_file, file, &files)
        names_add(&site->arena, &names, file->path + strlen(site->root) + 1);
    return names_join(&site->arena, &names, " ");
}

static void the_first_template_that_exists_wins_each_day(void **state)
{
    struct site *site = *state;
    add(site, NULL, "%Y-%m-%d/a.gz");
    add(site, NULL, "%Y-%m-%d/a");
    add(site, "other", "undated");
    make(site, "2018-01-01/a 2018-01-01/a.gz 2018-01-02/a 2018-01-04/a.gz 2018-02-31/a undated");
    assert_string_equal(find(site, "x", TEMPLATE_FIRST, "2018-01-01..2018-01-03"),
                        "2018-01-01/a.gz 2018-01-02/a");
    assert_string_equal(find(site, "other", TEMPLATE_ALL, "2018-01-01"),
                        "undated 2018-01-01/a.gz 2018-01-01/a");
    assert_string_equal(find(site, "x", TEMPLATE_FIRST, NULL),
                        "2018-01-01/a.gz 2018-01-02/a 2018-01-04/a.gz");
}

static void hours_and_wildcards_come_in_time_order_and_stop_at_the_end(void **state)
{
    struct site *site = *state;
    add(site, NULL, "*/n[0-9].%F-%H.out");
    make(site, "b/n1.2018-11-04-00.out a/n2.2018-11-04-01.out b/n1.2018-11-04-01.out "
               "a/n2.2018-11-04-02.out a/nx.2018-11-04-00.out .hidden/n1.2018-11-04-00.out");
    assert_string_equal(find(site, NULL, TEMPLATE_ALL, "2018-11-04T00:30..2018-11-04T01:30-08:00"),
                        "b/n1.2018-11-04-00.out a/n2.2018-11-04-01.out b/n1.2018-11-04-01.out");
}

static void reading_folders_finds_what_stepping_does(void **state)
{
    static const char *const patterns[] = {
        "a/%Y/%-m/%-d/x", "b/%Y%m%d", "c/%y.%j", "d/%b/%d-%Y", "e/%Y-%m/100%%", "f/%F/%a_%Y%m%d%H",
    };
    struct site *site = *state;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        site->templates.count = 0;
        add(site, NULL, patterns[i]);
        int64_t newest_s = 0;
        for (int n = 0; n < 12; n++) {
            const int64_t at_s = INT64_C(1514793600) + (int64_t)random_below(&seed, 360 * DAY_S);
            make(site, dated_name_fill(&site->arena, patterns[i], at_s));
            newest_s = MAX(newest_s, at_s);
        }
        assert_string_equal(find(site, NULL, TEMPLATE_ALL, NULL),
                            find(site, NULL, TEMPLATE_ALL, "2018"));

        struct request *req = request_new(&site->arena, &site->config, site->cache);
        const struct template_query query = { &source, &site->templates };
        struct dated_file file;
        struct error err;
        assert_int_equal(template_newest(req, &query, INT64_MAX, &file, &err), 1);
        assert_string_equal(file.path + strlen(site->root) + 1,
                            dated_name_fill(&site->arena, patterns[i], newest_s));
        assert_int_equal(template_newest(req, &query, 1000, &file, &err), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_first_template_that_exists_wins_each_day, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(hours_and_wildcards_come_in_time_order_and_stop_at_the_end,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(reading_folders_finds_what_stepping_does, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
