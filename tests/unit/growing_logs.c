/* Logs that grow in random pieces must give the answers of logs that are read once. */
#include "tests/unit/unit.h"

#include "connectors/lustre/job_stats.h"
#include "resolvers/fullness/fullness.h"
#include "resolvers/jobstats/deltas.h"
#include "resolvers/jobstats/jobstats.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

enum {
    SERVERS = 2,
    LOGS = SERVERS + 1, /* the last is of `lfs df` */
    IDS = 4,
    SAMPLES = 24,
    PERIOD_S = 600,
    START_S = 1709640000,
    END_S = START_S + (SAMPLES * PERIOD_S),
};

enum form {
    FORM_PLAIN,
    FORM_GATHERED,   /* by pdsh, under one stamp */
    FORM_HOST_STAMP, /* by pdsh, with the stamp */
    FORM_UNNAMED,    /* by `lctl get_param -n` */
    FORMS,
};

struct site {
    struct arena arena;
    uint64_t random;
    enum form form;
    char root[40];
    struct config *config;
    struct cache *kept, *empty; /* the second keeps nothing */
    struct slice texts[LOGS];
    size_t written[LOGS];
};

static bool chance(struct site *site, uint64_t one_in)
{
    return random_below(&site->random, one_in) == 0;
}

struct totals {
    long long start_s, writes;
};

static void print_target(struct site *site, struct out *out, int target, long long at_s,
                         struct totals totals[IDS])
{
    const char *host = site->form == FORM_GATHERED || site->form == FORM_HOST_STAMP ? "oss: " : "";
    if (site->form != FORM_UNNAMED)
        out_printf(out, "%sobdfilter.fs-OST%04x.job_stats=\n", host, target);
    out_printf(out, "%sjob_stats:\n", host);
    for (int id = 0; id < IDS; id++) {
        struct totals *now = &totals[id];
        if (site->form != FORM_UNNAMED && chance(site, 12))
            *now = (struct totals){ at_s, 0 };
        now->writes += (long long)random_below(&site->random, 3);
        if (site->form != FORM_UNNAMED && chance(site, 6))
            continue;
        out_printf(out, "%s- job_id: dd%d.0\n%s  start_time: %lld\n", host, id, host, now->start_s);
        out_printf(out,
                   "%s  write_bytes: { samples: %lld, unit: bytes, min: 1, max: 9, sum: %lld }\n",
                   host, now->writes, now->writes * 2048);
        if (chance(site, 40))
            out_printf(out, "%sLustre: a stray message\n", host);
        out_printf(out, "%s  write: { samples: %lld, unit: usecs, min: 1, max: 9, sum: %lld }\n",
                   host, now->writes, now->writes * 7);
        out_printf(out, "%s  punch: { samples: 0, unit: usecs, min: 0, max: 0, sum: 0 }\n", host);
    }
}

/* The second server is silent for hours, and meanwhile the first has its target. */
static void write_job_stats(struct site *site)
{
    struct out outs[SERVERS] = { out_to_memory(&site->arena), out_to_memory(&site->arena) };
    struct totals totals[3][IDS] = { 0 };
    const int silent_from = (int)random_below(&site->random, SAMPLES);
    for (int sample = 0; sample < SAMPLES; sample++) {
        const bool is_silent = sample >= silent_from && sample < silent_from + 10;
        const bool has_second = site->form != FORM_UNNAMED && !is_silent;
        for (int server = 0; server <= has_second; server++) {
            const long long at_s = START_S + (sample * PERIOD_S) + server;
            out_printf(&outs[server], "%sBEGIN %lld\n",
                       site->form == FORM_HOST_STAMP ? "oss: " : "", at_s);
            print_target(site, &outs[server], server, at_s, totals[server]);
            if (server == has_second)
                print_target(site, &outs[server], 2, at_s, totals[2]);
        }
    }
    for (int server = 0; server < SERVERS; server++)
        site->texts[server] = out_contents(&outs[server]);
}

static void write_lfs_df(struct site *site)
{
    struct out out = out_to_memory(&site->arena);
    for (int sample = 0; sample < SAMPLES; sample++) {
        out_printf(&out, "BEGIN %d\nUUID 1K-blocks Used Available Use%% Mounted on\n",
                   START_S + ((sample - (3 * chance(site, 9))) * PERIOD_S));
        for (int ost = 0; ost < 3; ost++)
            out_printf(&out, "fs-OST%04x_UUID 1000 %d 1 1%% /fs[OST:%d]\n%s", ost,
                       (int)random_below(&site->random, 1000), ost,
                       chance(site, 20) ? "lfs: a stray message\n" : "");
        out_str(&out, "\nfilesystem_summary: 1 1 1 1% /fs\n\n");
    }
    site->texts[SERVERS] = out_contents(&out);
}

static const char *path_of(struct site *site, const char *name)
{
    return arena_printf(&site->arena, "%s/%s", site->root, name);
}

/* The mtime is old, or nothing that is made from the file would be trusted. */
static void append(struct site *site, const char *name, struct slice text)
{
    AUTO_CLOSE int fd = open(path_of(site, name), O_WRONLY | O_APPEND | O_CREAT, 0600);
    assert_int_equal(write_all(fd, text.data, text.size), 0);
    if (!chance(site, 4))
        futimens(fd, (const struct timespec[]){ { END_S }, { END_S } });
}

static void start_site(struct site *site, uint64_t seed)
{
    struct error err;
    *site = (struct site){ .random = seed,
                           .form = (enum form)(seed % FORMS),
                           .root = "/tmp/tokiofs-growing.XXXXXX" };
    assert_non_null(mkdtemp(site->root));
    append(site, "tokiofs.conf",
           slice_of("{\"timezone\": \"UTC\", \"lustre_jobstats_files\": {\"fs\": \"%F.oss*\"},"
                    " \"lfsstatus_fullness_files\": \"%F.df\"}"));
    struct config_origin origin;
    assert_int_equal(config_locate(&site->arena, path_of(site, "tokiofs.conf"),
                                   &(struct names){ 0 }, &origin, &err),
                     0);
    site->config = config_load(&origin, &err);
    site->kept = cache_open(path_of(site, "kept"), GIB, &err);
    site->empty = cache_open(path_of(site, "empty"), 0, &err);
    assert_true(site->config && site->kept && site->empty);
    config_use(site->config);
    write_job_stats(site);
    write_lfs_df(site);
}

static int remove_one(const char *path, UNUSED const struct stat *st, UNUSED int type,
                      UNUSED struct FTW *walk)
{
    return remove(path);
}

static void end_site(struct site *site)
{
    config_free(&site->config);
    cache_close(&site->kept);
    cache_close(&site->empty);
    assert_int_equal(nftw(site->root, remove_one, 8, FTW_DEPTH | FTW_PHYS), 0);
    arena_free(&site->arena);
}

/* Adds a piece that ends anywhere, at the end of a line, or before a stamp. */
static bool grow(struct site *site, int log)
{
    static const char *const names[] = { "2024-03-05.oss1", "2024-03-05.oss2", "2024-03-05.df" };
    const struct slice rest = slice_from(site->texts[log], site->written[log]);
    size_t size =
        1 + random_below(&site->random, site->texts[log].size / (chance(site, 2) ? 7 : 60) + 1);
    const uint64_t ending = random_below(&site->random, 3);
    struct slice before;
    if (ending && slice_cut(slice_from(rest, size), ending == 1 ? "\n" : "\nBEGIN", &before, NULL))
        size += before.size + 1;
    size = MIN(size, rest.size);
    if (size)
        append(site, names[log], slice_head(rest, size));
    site->written[log] += size;
    return size > 0;
}

static int print_fullness(void *out, const struct fullness_sample *sample, UNUSED struct error *err)
{
    vec_each(const struct fullness_target, target, &sample->targets)
        out_printf(out, "%lld %s %lld\n", (long long)sample->at_s, target->id.name,
                   (long long)target->used);
    return 0;
}

/* All that the site says of a window, with its failures and warnings. */
static const char *answers(struct site *site, struct cache *cache, struct window window)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct request *req = request_new(&arena, site->config, cache);
    struct out out = out_to_memory(&site->arena);
    struct jobstats_ranking ranking = { 0 };
    struct error err;
    if (jobstats_rank(req, "fs", window, &ranking, &err) < 0)
        out_printf(&out, "%s\n", err.text);
    vec_each(const struct jobstats_entry, entry, &ranking.entries)
        out_printf(&out, "%s %lld %lld\n", entry->jobid, (long long)entry->load.write_bytes,
                   (long long)entry->load.write_time.sum_us);
    out_printf(&out, "%s\n", ranking.notes ? ranking.notes : "whole");
    if (fullness_each(req, "fs", FULLNESS_BYTES, window, print_fullness, &out, &err) < 0)
        out_printf(&out, "%s\n", err.text);
    out_str(&out, names_join(&arena, &req->notes.lines, "\n"));
    return out_contents(&out).data;
}

static struct window random_window(struct site *site)
{
    const int64_t start_s = START_S - 1 + (int64_t)random_below(&site->random, END_S - START_S);
    return chance(site, 3) ? (struct window){ start_s, start_s + HOUR_S }
                           : (struct window){ chance(site, 2) ? START_S - 1 : start_s, END_S };
}

/* One replay of both servers' texts from their start, with no index and no cache. */
struct replay {
    struct delta_tracker tracker;
    struct window window;
    int64_t at_s;
    struct job_load total;
};

static void replay_target(void *context, const struct job_stats_target *target)
{
    struct replay *replay = context;
    const struct target_delta delta =
        delta_tracker_update(&replay->tracker, target->id.name, replay->at_s, target);
    if (replay->at_s > replay->window.start_s && replay->at_s <= replay->window.end_s)
        job_load_add(&replay->total, &delta.total);
}

static struct job_load replay_texts(const struct site *site, struct window window)
{
    struct error err;
    struct replay replay = { .window = window };
    struct stamped_log logs[SERVERS];
    for (int i = 0; i < SERVERS; i++) {
        logs[i] = stamped_log_start(input_from_memory(site->texts[i], "log", NULL, &err));
        stamped_log_next(&logs[i], &err);
        stamped_log_next(&logs[i], &err);
    }
    const struct job_stats_query query = { .visit = replay_target, .context = &replay };
    for (replay.at_s = START_S; replay.at_s < END_S; replay.at_s++)
        for (int i = 0; i < SERVERS; i++)
            if (logs[i].at_s == replay.at_s && job_stats_read(&logs[i], &query, &err) == 0)
                stamped_log_next(&logs[i], &err);
    for (int i = 0; i < SERVERS; i++) {
        input_close(&logs[i].in);
        stamped_log_free(&logs[i]);
    }
    delta_tracker_free(&replay.tracker);
    return replay.total;
}

static void check_against_replay(struct site *site, struct window window)
{
    struct error err;
    struct jobstats_ranking ranking = { 0 };
    struct request *req = request_new(&site->arena, site->config, site->kept);
    assert_true(jobstats_rank(req, "fs", window, &ranking, &err) >= 0);
    const struct job_load total = replay_texts(site, window);
    assert_int_equal(ranking.total.write_bytes, total.write_bytes);
    assert_int_equal(ranking.total.write_time.sum_us, total.write_bytes / 2048 * 7);
}

static void pieces_give_the_answers_of_the_whole(UNUSED void **state)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct site site;
        start_site(&site, seed);
        for (bool has_grown = true; has_grown;) {
            has_grown = false;
            for (int log = 0; log < LOGS; log++)
                has_grown |= grow(&site, log);
            const struct window window = random_window(&site);
            const char *kept = answers(&site, site.kept, window);
            const char *fresh = answers(&site, site.empty, window);
            if (strcmp(kept, fresh) != 0)
                fail_msg("seed %d: expected\n%s\ngot\n%s", (int)seed, fresh, kept);
        }
        assert_true(replay_texts(&site, (struct window){ START_S, END_S }).write_bytes > 0);
        for (int i = 0; i < 5 && site.form != FORM_UNNAMED; i++)
            check_against_replay(&site, random_window(&site));
        end_site(&site);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_give_the_answers_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
