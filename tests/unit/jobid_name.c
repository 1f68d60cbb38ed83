#include "tests/unit/unit.h"

#include "connectors/lustre/jobid_name.h"

#include <stdio.h>

static struct job_stats_owner owner_of(const char *format, const char *id)
{
    struct jobid_name pattern = { 0 };
    struct error err;
    if (format && jobid_name_parse(slice_of(format), &pattern, &err) < 0)
        fail_msg("%s: %s", format, err.text);
    return jobid_name_owner(&pattern, id);
}

static void ids_give_their_job_and_uid(UNUSED void **state)
{
    static const struct {
        const char *format, *id, *name;
        int64_t uid;
    } cases[] = {
        { NULL, "314.python3.6100", "314", 6100 },
        { NULL, "314:python3.11:6100", "314", 6100 },
        { NULL, "314_2.a.out.6100.n4", "314_2", 6100 },
        { NULL, "7z.6100", "7z", 6100 },
        { NULL, "3.11.6100", "3.11", 6100 },
        { "%j.%p", "314.2718", "314", MISSING },
        { "%j.%g", "314.100", "314", MISSING },
        { "S.%j.%e.%u.%H.E", "S.314.a.1.6100.n4.E", "314", 6100 },
        { "%e.%u", "9.6100", "", 6100 },
        { "%e.%u", "401.zip.6100", "", 6100 },
        { "%e.%u", "314", "314", MISSING },
        { "%e", "314", "314", MISSING },
        { "%e.%j", "python3.11.314", "314", MISSING },
        { "%e.%j", "python3.11.", "", MISSING },
        { "%u.%j", "6100.314.pbs01", "314", 6100 },
        { "%j.%u", ".6100", "", 6100 },
        { "%j:%u:%H", "SLURM_JOB10:0:n4", "SLURM_JOB10", 0 },
        { "%j?%H:%e:%u", "314:cp:6100", "314", 6100 },
        { "%j?%H:%e:%u", "n4:cp:6100", "", 6100 },
        { "jobid_name=%.4e %j\n", "pyth314", "314", MISSING },
        { "%.3j.%u", "314.6100", "", 6100 },
        { "%j%u", "3146100", "", MISSING },
        { "%h:%u:%j", "node0004.hpc.example:6100:31415", "", 6100 },
        { "%j:%h:%u", "314:node0004.hall2.hpc.example.", "314", MISSING },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct job_stats_owner owner = owner_of(cases[i].format, cases[i].id);
        if (!slice_is(owner.name, cases[i].name) || owner.uid != cases[i].uid)
            fail_msg("'%s' gave '%.*s' and %lld", cases[i].id, SLICE_ARG(owner.name),
                     (long long)owner.uid);
    }
}

static void a_bad_pattern_says_what_is_wrong(UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "", "lctl get_param jobid_name" },
        { "SLURM_JOB_ID", "lctl get_param jobid_name" },
        { "%j.%x.%u", "got '%x'" },
        { "%j.%", "got '%'" },
        { "%8e", "as in %.8e" },
        { "%j?H", "as in %j?%H" },
        { "%j?%.4H", "without a width" },
        { "a-text-that-leaves-no-room-for-it-%j", "31 bytes" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct jobid_name pattern;
        struct error err;
        assert_int_equal(jobid_name_parse(slice_of(cases[i][0]), &pattern, &err), -1);
        error_unmark(err.text);
        assert_error(&err, EINVAL, cases[i][1]);
    }
}

#define PICK(seed, choices) ((choices)[random_below(seed, COUNT_OF(choices))])

/* A random pattern, and the id that a client would make of it. */
struct example {
    const char *format, *id;
    const char *job; /* empty if the id has none */
    int64_t uid;
    bool is_plain; /* nothing was cut, and no value holds a separator */
};

static struct example make_example(struct arena *arena, uint64_t *seed)
{
    static const char *const separators[] = { ".", ":", "@", "-", "_x_", "/" };
    static const char *const commands[] = { "dd", "7", "python3.11", "a.out", "kworker/3:1" };
    static const char *const jobs[] = { "", "8", "31415", "2718281" };
    static const char *const hosts[] = { "n4", "gpu-12", "login01" };
    static const int uids[] = { 0, 500, 61000 };
    const char *job = PICK(seed, jobs), *host = PICK(seed, hosts);
    const int uid = PICK(seed, uids);
    struct {
        const char *field, *value;
    } fields[] = {
        { "j", job },
        { "u", arena_printf(arena, "%d", uid) },
        { "e", PICK(seed, commands) },
        { "g", "100" },
        { "p", "40961" },
        { "H", host },
        { "h", arena_printf(arena, "%s.hpc", host) },
    };
    struct example example = { "", "", "", MISSING, true };
    size_t left = COUNT_OF(fields);
    for (size_t count = 2 + random_below(seed, 4); count > 0; count--) {
        const size_t i = random_below(seed, left);
        const char *field = fields[i].field, *value = fields[i].value;
        fields[i] = fields[--left];
        if (*field == 'j')
            example.job = job;
        if (*field == 'u')
            example.uid = uid;
        if (random_below(seed, 8) == 0) {
            field = arena_printf(arena, ".4%s", field);
            example.is_plain &= strlen(value) < 4;
            value = arena_printf(arena, "%.4s", value);
        } else if (*field == 'j' && random_below(seed, 3) == 0) {
            field = "j?%H";
            value = *job ? job : host;
        }
        const char *text = count > 1 ? PICK(seed, separators) : "";
        example.is_plain &= !strpbrk(value, ".:-/");
        example.format = arena_printf(arena, "%s%%%s%s", example.format, field, text);
        example.id =
            arena_printf(arena, "%.31s", arena_printf(arena, "%s%s%s", example.id, value, text));
    }
    example.is_plain &= strlen(example.id) < JOB_STATS_ID_CUT_AT;
    return example;
}

static void ids_read_back_and_never_name_another_job_or_user(UNUSED void **state)
{
    uint64_t seed = 6;
    size_t plain = 0;
    for (int round = 0; round < 5000; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct example made = make_example(&arena, &seed);
        const struct job_stats_owner owner = owner_of(made.format, made.id);
        plain += made.is_plain;
        if ((!slice_is(owner.name, made.job) && (made.is_plain || owner.name.size)) ||
            (owner.uid != made.uid && (made.is_plain || owner.uid != MISSING)))
            fail_msg("'%s' by %s gave '%.*s' and %lld", made.id, made.format, SLICE_ARG(owner.name),
                     (long long)owner.uid);
    }
    assert_true(plain > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_give_their_job_and_uid),
        cmocka_unit_test(a_bad_pattern_says_what_is_wrong),
        cmocka_unit_test(ids_read_back_and_never_name_another_job_or_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
