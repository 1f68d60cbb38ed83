/* The URLs of servers, and of the places that they redirect to. */
#include "tests/unit/unit.h"

#include "connectors/http/url.h"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void a_url_is_split_into_its_parts(UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "http://db", "http://db:80 - -  -" },
        { "HTTPS://db:/a/b/#c?d", "https://db:443 - - /a/b/ -" },
        { "http://[::1]?a=/b@c#d", "http://[::1]:80 - -  a=/b@c" },
        { "http://token@[::1]:09090/", "http://[::1]:9090 token - / -" },
        { "http://a%40b:c:%2f%+@db:1/%2f?", "http://db:1 a@b c:/%+ /%2f -" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct url url;
        assert_true(url_parse(&arena, cases[i][0], &url));
        const char *parts = arena_printf(&arena, "%s %s %s %s %s", url.origin, or_dash(url.user),
                                         or_dash(url.password), url.path, or_dash(url.query));
        assert_string_equal(parts, cases[i][1]);
    }
}

static void an_unclear_url_is_refused(UNUSED void **state)
{
    static const char *const cases[] = {
        "",
        "db:80",
        "ftp://db",
        "http://",
        "http://:80",
        "http://db:65536",
        "http://db:x",
        "http://db/a b",
        "http://db/\r\n",
        "http://a@b@db",
        "http://u:12/34@db",
        "http://a\\b",
        "http://[::1",
        "http://::1",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct url url;
        if (url_parse(&arena, cases[i], &url))
            fail_msg("accepted %s", cases[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_url_is_split_into_its_parts),
        cmocka_unit_test(an_unclear_url_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
