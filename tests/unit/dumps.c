/* The index of dumps reads only some of them, and only the new part of one that grows. Its answers
 * must be those of an index that has read everything. */
#include "tests/unit/unit.h"

#include "cache/index.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/jobs/stream.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

#define DAYS 70
#define JOBS 60
#define USERS 12
#define ID_STEP 100 /* so that ids lie in many blocks */
#define HEADER "JobID|JobIDRaw|User|State|Submit|Start|End\n"

/* How a site makes its dumps. */
enum habit {
    NIGHTLY,     /* each day's jobs, as they were at its end */
    AFTERWARDS,  /* the same, but all made at the end */
    NAMED_LATER, /* named for the day on which they were made */
    ENDED_ONLY,  /* a job is only in the dump of the day on which it ended */
    TRUNCATED,   /* with sacct -T */
    WEEKLY,      /* named for the week's first day */
    HABITS,
};

struct run {
    int64_t number, task, raw, user;
    int64_t submit_s, start_s, end_s;
    bool is_requeued;
};

struct site {
    struct arena arena;
    uint64_t seed;
    char folder[32];
    int64_t first_s, last_s;
    VEC(struct run) runs;
    int caches;
};

static int64_t below(struct site *site, int64_t bound)
{
    return (int64_t)random_below(&site->seed, (uint64_t)bound);
}

static int64_t some_time(struct site *site)
{
    return site->first_s + below(site, site->last_s - site->first_s);
}

/* Mostly hours, and now and then more than a week. */
static int64_t some_length(struct site *site)
{
    return 1 + below(site, below(site, 6) ? 20 * HOUR_S : 10 * DAY_S);
}

static void add_task(struct site *site, struct run run)
{
    do {
        run.start_s = run.submit_s + some_length(site) / 2;
        run.end_s = run.start_s + some_length(site);
        run.is_requeued = below(site, 5) == 0;
        *vec_push(&site->arena, &site->runs) = run;
        run.submit_s = run.end_s;
    } while (run.is_requeued);
}

/* A fifth of the jobs are arrays. The last few reuse the ids of the first. */
static void add_jobs(struct site *site)
{
    const int64_t spacing_s = (site->last_s - site->first_s) / JOBS;
    for (int64_t i = 0; i < JOBS; i++) {
        const int64_t number = (1 + i % (JOBS - 5)) * ID_STEP;
        const int64_t tasks = below(site, 5) ? 0 : 3;
        struct run run = { number, MISSING, number, below(site, USERS),
                           site->first_s + i * spacing_s + below(site, spacing_s) };
        if (tasks == 0)
            add_task(site, run);
        for (run.task = 0; run.task < tasks; run.task++) {
            run.raw = number + (tasks - 1 - run.task) * 45;
            add_task(site, run);
        }
    }
}

static void put_run(struct out *out, const struct run *run, const char *state, struct window times)
{
    out_printf(out, "%" PRId64, run->number);
    if (run->task != MISSING)
        out_printf(out, "_%" PRId64, run->task);
    out_printf(out, "|%" PRId64 "|u%" PRId64 "|%s|%" PRId64, run->raw, run->user, state,
               run->submit_s);
    const int64_t cells[] = { times.start_s, times.end_s };
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        if (cells[i] == MISSING)
            out_str(out, "|Unknown");
        else
            out_printf(out, "|%" PRId64, cells[i]);
    out_char(out, '\n');
}

static struct slice dump_text(struct site *site, enum habit habit, struct window period,
                              int64_t made_s)
{
    struct out out = out_to_memory(&site->arena);
    out_str(&out, HEADER);
    vec_each(const struct run, run, &site->runs) {
        struct window times = { run->start_s, run->end_s };
        const bool has_ended = run->end_s < (habit == TRUNCATED ? period.end_s : made_s);
        if (habit == ENDED_ONLY ? !window_holds(period, run->end_s)
            : habit == TRUNCATED
                ? !window_overlaps(period, times)
                : !window_overlaps(period, (struct window){ run->submit_s, run->end_s + 1 }))
            continue;
        if (habit == TRUNCATED)
            times = window_common(times, period);
        else if (!has_ended)
            times = (struct window){ run->start_s < made_s ? run->start_s : MISSING, MISSING };
        put_run(&out, run,
                has_ended                  ? (run->is_requeued ? "REQUEUED" : "COMPLETED")
                : times.start_s == MISSING ? "PENDING"
                                           : "RUNNING",
                times);
    }
    return out_contents(&out);
}

static void set_mtime(const char *path, int64_t at_s)
{
    const struct timespec times[] = { { at_s }, { at_s } };
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static void append(struct site *site, const char *name, struct slice text, int64_t mtime_s)
{
    const char *path = arena_printf(&site->arena, "%s/dumps/%s", site->folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    assert_int_equal(write_all(fd, text.data, text.size), 0);
    set_mtime(path, mtime_s);
    set_mtime(arena_printf(&site->arena, "%s/dumps", site->folder), site->first_s);
}

/* One of the dumps has no date in its name. */
static void write_dumps(struct site *site, enum habit habit)
{
    const int64_t step_s = (habit == WEEKLY ? 7 : 1) * (int64_t)DAY_S;
    const int64_t undated_s = some_time(site);
    for (int64_t at_s = site->first_s; at_s < site->last_s; at_s += step_s) {
        const struct window period = { at_s, at_s + step_s };
        const int64_t made_s = habit == AFTERWARDS ? site->last_s : period.end_s;
        const int32_t day = day_of(habit == NAMED_LATER ? period.end_s : at_s);
        const bool is_undated = habit == ENDED_ONLY && window_holds(period, undated_s);
        append(site,
               is_undated ? "other.txt" : arena_printf(&site->arena, "%s.txt", day_text(day).text),
               dump_text(site, habit, period, made_s), made_s);
    }
}

static void site_open(struct site *site, uint64_t seed)
{
    zone_use("UTC");
    *site = (struct site){ .seed = seed, .folder = "/tmp/tokiofs-dumps.XXXXXX" };
    site->last_s = day_start_s(day_of(clock_now_s()) - 1);
    site->first_s = site->last_s - (int64_t)DAYS * DAY_S;
    assert_non_null(mkdtemp(site->folder));
    assert_int_equal(mkdir(arena_printf(&site->arena, "%s/dumps", site->folder), 0700), 0);
    add_jobs(site);
}

static int remove_entry(const char *path, UNUSED const struct stat *st, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static void site_close(struct site *site)
{
    assert_int_equal(nftw(site->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    arena_free(&site->arena);
}

/* Asking. */

struct reader {
    struct config *config;
    struct cache *cache;
};

/* With an empty cache. A template without a date makes every question consult every dump. */
static struct reader reader_open(struct site *site, const char *templates)
{
    struct error err;
    const struct config_origin origin = {
        arena_printf(&site->arena, "%s/conf", site->folder),
        slice_of(
            arena_printf(&site->arena, "{\"timezone\": \"UTC\", \"sacct_files\": %s}", templates)),
        site->folder
    };
    struct reader reader = { config_load(&origin, &err) };
    if (!reader.config)
        fail_msg("%s", err.text);
    reader.cache = cache_open(
        arena_printf(&site->arena, "%s/cache%d", site->folder, site->caches++), GIB, &err);
    assert_non_null(reader.cache);
    return reader;
}

static void reader_close(struct reader *reader)
{
    cache_close(&reader->cache);
    config_free(&reader->config);
}

struct question {
    enum question_form {
        JOB,
        JOB_ON_DAY,
        WINDOW,
        USER_WINDOW,
        USER_DAYS,
        HAS_USER,
        NEWEST,
        KINDS
    } kind;
    int64_t number;
    const char *user;
    struct window window;
};

static struct question some_question(struct site *site)
{
    const struct run *run = &site->runs.items[below(site, (int64_t)site->runs.count)];
    struct question question = { (enum question_form)below(site, KINDS),
                                 run->raw + (below(site, 8) == 0),
                                 arena_printf(&site->arena, "u%" PRId64, below(site, USERS + 2)) };
    const int64_t start_s = question.kind == JOB_ON_DAY ? run->start_s : some_time(site);
    question.window = (struct window){ start_s, MIN(start_s + some_length(site), site->last_s) };
    return question;
}

static void put_runs(struct out *out, const struct job_records *runs, const char *user)
{
    vec_each(const struct job_record, run, runs)
        if (!user || strcmp(run->user, user) == 0)
            out_printf(out, "%s %s %s %" PRId64 " %" PRId64 " %" PRId64 "\n", run->id, run->user,
                       run->state, run->submit_s, run->start_s, run->end_s);
}

static int ask_job(struct request *req, const struct question *question, struct out *out,
                   struct error *err)
{
    const char *name = arena_printf(req->arena, "%" PRId64, question->number);
    if (question->kind == JOB_ON_DAY)
        name = arena_printf(req->arena, "%s@%s", name,
                            day_text(day_of(question->window.start_s)).text);
    const struct job *job;
    const int found = job_lookup(req, name, &job, err);
    if (found > 0)
        put_runs(out, &job->runs, NULL);
    return found;
}

/* The reader that reads everything is not told the user either. */
static int ask_window(struct request *req, const struct question *question, bool is_lazy,
                      struct out *out, struct error *err)
{
    const char *user = question->kind == USER_WINDOW ? question->user : NULL;
    const struct job_selection selection = { question->window, .is_narrow = user && is_lazy,
                                             .user = user };
    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    int more = job_stream_open(&stream, req, &selection, err);
    while (more >= 0 && (more = job_stream_next(&stream, err)) > 0)
        put_runs(out, &stream.runs, user);
    return more;
}

static int ask_listing(struct request *req, const struct question *question, struct out *out,
                       struct error *err)
{
    if (question->kind == HAS_USER)
        return jobs_have_user(req, question->user);
    struct days days = { 0 };
    struct names ids = { 0 };
    const int status = question->kind == NEWEST
                           ? jobs_newest(req, &ids, err)
                           : jobs_user_days(req, question->user, 9, &days, err);
    vec_each(const int32_t, day, &days)
        out_printf(out, "%s\n", day_text(*day).text);
    out_str(out, names_join(req->arena, &ids, " "));
    return status;
}

static const char *answer(struct site *site, const struct reader *reader,
                          const struct question *question, bool is_lazy)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct request *req = request_new(&arena, reader->config, reader->cache);
    struct out out = out_to_memory(&site->arena);
    struct error err;
    const int status = question->kind <= JOB_ON_DAY ? ask_job(req, question, &out, &err)
                       : question->kind <= USER_WINDOW
                           ? ask_window(req, question, is_lazy, &out, &err)
                           : ask_listing(req, question, &out, &err);
    out_printf(&out, "status %d, %s", status < 0 ? -err.code : status,
               notes_loss(&req->notes) ? "incomplete" : "whole");
    index_end_request(reader->cache);
    return out_contents(&out).data;
}

/* Returns whether the answer has any run. */
static bool compare(struct site *site, const struct reader *lazy, const struct reader *whole,
                    struct question question)
{
    const char *expected = answer(site, whole, &question, false);
    const char *got = answer(site, lazy, &question, true);
    if (strcmp(got, expected) != 0)
        fail_msg("in %s, question %d about %" PRId64 ", %s and %" PRId64 "..%" PRId64
                 " gave\n%s\nand not\n%s",
                 site->folder, (int)question.kind, question.number, question.user,
                 question.window.start_s, question.window.end_s, got, expected);
    return strstr(got, "COMPLETED") != NULL;
}

static void lazy_answers_are_those_from_all_dumps_in_any_order(UNUSED void **state)
{
    for (enum habit habit = 0; habit < HABITS; habit++) {
        struct site site;
        site_open(&site, (uint64_t)habit);
        write_dumps(&site, habit);
        struct reader whole = reader_open(&site, "\"dumps/*.txt\"");
        int answers_with_runs = 0;
        for (int order = 0; order < 4; order++) {
            struct reader lazy =
                reader_open(&site, "[\"dumps/%Y-%m-%d.txt\", \"dumps/other.txt\"]");
            for (int i = 0; i < 12; i++)
                answers_with_runs += compare(&site, &lazy, &whole, some_question(&site));
            reader_close(&lazy);
        }
        assert_in_range(answers_with_runs, 10, 48);
        reader_close(&whole);
        site_close(&site);
    }
}

/* The log has a line that cannot be read, and several headers. It is cut anywhere. */
static void a_growing_dump_gives_the_answers_of_one_read_whole(UNUSED void **state)
{
    struct site site;
    site_open(&site, 1);
    struct out log = out_to_memory(&site.arena);
    for (int64_t week = 0; week < 4; week++) {
        const struct window period = { site.first_s + week * 7 * DAY_S,
                                       site.first_s + (week + 1) * 7 * DAY_S };
        out_str(&log, dump_text(&site, NIGHTLY, period, period.end_s).data);
        out_str(&log, week == 2 ? "7|7|u1|COMPLETED|soon|later|never\n" : "");
    }

    struct reader growing = reader_open(&site, "\"dumps/log.txt\"");
    int64_t mtime_s = site.last_s;
    for (struct slice rest = out_contents(&log); rest.size > 0;) {
        struct slice piece = slice_head(rest, (size_t)(1 + below(&site, 250)));
        const char *newline = memrchr(piece.data, '\n', piece.size);
        if (newline && below(&site, 2))
            piece.size = (size_t)(newline - piece.data) + 1;
        rest = slice_from(rest, piece.size);
        append(&site, "log.txt", piece, mtime_s++);

        struct reader whole = reader_open(&site, "\"dumps/log.txt\"");
        compare(&site, &growing, &whole,
                (struct question){ WINDOW, 0, "", { site.first_s, site.last_s } });
        for (int64_t number = 1; number < 30; number++) /* which a cut id may seem to be */
            compare(&site, &growing, &whole, (struct question){ JOB, number, "" });
        compare(&site, &growing, &whole, some_question(&site));
        reader_close(&whole);
    }
    reader_close(&growing);
    site_close(&site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lazy_answers_are_those_from_all_dumps_in_any_order),
        cmocka_unit_test(a_growing_dump_gives_the_answers_of_one_read_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
