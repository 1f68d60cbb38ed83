/* What redact_message() lets a job's owner see. */
#include "tests/unit/unit.h"

#include "resolvers/jobs/redact.h"

#define OWN_LOG "/logs/2024/3/5/user01_sim_id7-1_3-5-28800-1_1.darshan"

static struct arena arena;
static struct config *config;
static struct request *req;
static struct job job = { .user = "user01" };

static int set_up(UNUSED void **state)
{
    struct config_origin origin = { 0 };
    struct error err;
    names_add(&arena, &origin.darshan_dirs, "/logs");
    names_add(&arena, &job.raw_ids, "7");
    config = config_load(&origin, &err);
    req = request_new(&arena, config, NULL);
    return config ? 0 : -1;
}

static int tear_down(UNUSED void **state)
{
    arena_free(&arena);
    config_free(&config);
    return 0;
}

/* The letter Z stands for what is private, and is in no other part of a message. */
static const char *random_name(uint64_t *seed)
{
    static const char *const pieces[] = { "Z",    "Z",    "; ",    ": ",      "'",
                                          " ",    "/",    "\n",    "_id7-1",  "\x1c",
                                          "\x1d", "\x1e", "/logs", ".darshan" };
    const char *name = "Z";
    for (uint64_t left = random_below(seed, 30); left > 0; left--)
        name = arena_printf(&arena, "%s%s", name, pieces[random_below(seed, COUNT_OF(pieces))]);
    return name;
}

struct part {
    const char *text, *redacted;
};

static struct part marked_part(struct marked marked, const char *redacted)
{
    return (struct part){ arena_strdup(&arena, marked.text), redacted };
}

static struct part random_part(uint64_t *seed)
{
    const char *name = random_name(seed);
    switch (random_below(seed, 6)) {
    case 0:
        return marked_part(error_path(arena_printf(&arena, "/logs/2024/3/5/%s", name)),
                           "/logs/2024/3/5/...");
    case 1:
        return marked_part(error_quote(slice_of(name)), "'...'");
    case 2:
        return marked_part(error_private(name), "...");
    case 3:
        return marked_part(error_path(OWN_LOG), OWN_LOG);
    case 4:
        return marked_part(error_path("/daily/a; b.txt"), "/daily/a; b.txt");
    default:
        return (struct part){ "it's cut short", "it's cut short" };
    }
}

static void private_parts_are_hidden_and_the_rest_is_kept(UNUSED void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        const struct part a = random_part(&seed), b = random_part(&seed);
        assert_string_equal(
            redact_message(req, &job, arena_printf(&arena, "%s: %s", a.text, b.text)),
            arena_printf(&arena, "%s: %s", a.redacted, b.redacted));
    }
}

static void a_message_that_is_cut_and_added_to_shows_nothing_private(UNUSED void **state)
{
    uint64_t seed = 2;
    for (int round = 0; round < 1000; round++) {
        const char *message = "";
        for (int i = 0; i < 3; i++) {
            const char *text = random_part(&seed).text;
            const int kept = (int)random_below(&seed, 2 * strlen(text));
            message = arena_printf(&arena, "%s%.*s; ", message, kept, text);
        }
        assert_null(strpbrk(redact_message(req, &job, message), "Z\x1c\x1d\x1e"));
    }
}

static void a_path_that_nobody_marked_hides_the_rest(UNUSED void **state)
{
    assert_string_equal(redact_message(req, NULL, "cannot read /logs/2024/Z; Z: damaged"),
                        "cannot read /logs/2024/...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(private_parts_are_hidden_and_the_rest_is_kept),
        cmocka_unit_test(a_message_that_is_cut_and_added_to_shows_nothing_private),
        cmocka_unit_test(a_path_that_nobody_marked_hides_the_rest),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
