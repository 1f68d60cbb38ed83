/* warm: fills the indexes and the cache ahead of time, or writes a Darshan index for each day. It
 * only asks the workers for files, so an interrupted run loses nothing that was finished. */
#include "common/number.h"
#include "common/parallel.h"
#include "fs/commands/client.h"
#include "fs/commands/command.h"
#include "fs/commands/day_files.h"
#include "fs/commands/progress.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/request/dependencies.h"

#include <stdio.h>

#define MAX_PARALLEL (CONFIG_MAX_WORKERS / 4) /* a source may hold a quarter of the workers */
#define MAX_SHARDS 1000000
#define REDRAW_MS 1000

/* What people and other files ask for first. A star stands for each name in its folder. */
static const struct pair main_files[] = {
    { "days", "darshan_index.sqlite3 jobs.csv scoreboard.txt" },
    { "fs/*", "summary.json io.csv daily.csv hourly.csv metadata.csv targets.csv top_jobs.csv "
              "fullness.json ost_fullness.csv failovers.csv health.json top_users.csv events.csv" },
    { "network/*", "summary.json" },
    { "globus", "summary.json" },
    { "hpss", "daily.csv" },
    { "ssd", "devices.csv" },
};

/* One file of each day: FOLDER/<day>/NAME. */
struct warm_item {
    const char *folder, *name;
};

struct outcome_counts {
    size_t made, current, absent, failed;
};

struct slot {
    struct pool_task task;
    struct warming *warming;
    size_t day; /* counted back from the last */
    char path[PATH_MAX];
};

struct warming {
    struct client client;
    const char *output; /* a template, or NULL */
    size_t parallel;
    int32_t last_day;
    size_t day_count;
    VEC(struct warm_item) items;

    size_t asked, done;
    struct outcome_counts *days;
    struct outcome_counts total;
    size_t failed_days;
    struct progress progress;
};

/* The plan. */

static int read_parallel(const struct invocation *call, struct warming *warming)
{
    const char *text = invocation_flag(call, "parallel");
    uint64_t count = parallel_width();
    if (text && (!slice_to_u64(slice_of(text), &count) || count < 1 || count > MAX_PARALLEL))
        return usage_error(call->command, "--parallel must be from 1 to %d", MAX_PARALLEL);
    warming->parallel = count;
    call->config->workers = MAX(call->config->workers, 4 * (int64_t)count);
    return 0;
}

/* A shard is a run of consecutive days, since a day's logs may be filed in the folder before or
 * after it. The split depends only on the window's name, so tasks agree whenever they start. */
static int take_shard(const struct invocation *call, const struct when *when, int32_t *first,
                      int32_t *last)
{
    const char *text = invocation_flag(call, "shard");
    struct slice left, right;
    uint64_t index, count;
    if (!text)
        return 0;
    if (!slice_cut(slice_of(text), "/", &left, &right) || !slice_to_u64(left, &index) ||
        !slice_to_u64(right, &count) || index >= count || count > MAX_SHARDS)
        return usage_error(call->command, "--shard must be I/N, with I from 0 to N-1");
    if (!invocation_flag(call, "output"))
        return usage_error(call->command, "--shard needs --output");
    if (when->moves)
        return usage_error(call->command,
                           "--shard needs a --when with fixed dates, such as 2022..2024");
    const uint64_t days = (uint64_t)(*last - *first) + 1;
    *last = *first + (int32_t)(days * (index + 1) / count) - 1;
    *first += (int32_t)(days * index / count);
    return 0;
}

static int read_days(const struct invocation *call, struct warming *warming)
{
    const char *text = invocation_flag(call, "when");
    struct when when;
    if (invocation_when(call, text ? text : "last-7d", &when) != 0)
        return EXIT_MISUSE;
    int32_t first = day_of(when.window.start_s), last = day_of(when.window.end_s - 1);
    if (take_shard(call, &when, &first, &last) != 0)
        return EXIT_MISUSE;

    /* Only a day that is over gets a file. */
    warming->last_day = MIN(last, day_of(clock_now_s()) - !!invocation_flag(call, "output"));
    warming->day_count = (size_t)MAX(warming->last_day - first + 1, 0);
    return 0;
}

static void add_items(struct warming *warming, const char *folder, const char *names)
{
    struct arena *arena = warming->client.arena;
    for (struct slice rest = slice_of(names), name; (name = slice_word(&rest)).size;)
        *vec_push(arena, &warming->items) = (struct warm_item){ folder, slice_dup(arena, name) };
}

/* A folder that cannot be listed costs only its own files. */
static void plan_folder(struct warming *warming, const struct pair *files)
{
    struct arena *arena = warming->client.arena;
    struct slice folder = slice_of(files->key), listing;
    const bool has_star = slice_eat_end(&folder, "/*");
    const char *path = slice_dup(arena, folder), *name;
    enum path_kind kind;
    struct error err;
    if (client_resolve(&warming->client, path, &path, &kind, &err) < 0 ||
        (has_star && client_read(&warming->client, arena, ASK_LIST, path, &listing, &err) < 0)) {
        if (err.code != ENOENT)
            cli_error("%s: %s", files->key, err.text);
        warming->total.failed += err.code != ENOENT;
        return;
    }
    if (!has_star)
        add_items(warming, path, files->text);
    while (has_star && listing_next(&listing, &kind, &name))
        if (kind == PATH_FOLDER)
            add_items(warming, arena_printf(arena, "%s/%s", path, name), files->text);
}

/* Whether a file is current is judged by the logs as they are now, and not by a cached answer. */
static int prepare_output(struct config *config, const char *output, struct error *err)
{
    if (!catalog_is_configured(config))
        return fail(err, ENOENT, "there are no logs to index; set darshan_log_dirs");
    catalog_plan_export(config, output);
    const int64_t now_ms = clock_wall_ms();
    config->digest = hash_bytes(SLICE_OF_OBJECT(now_ms), config->digest);

    CLEANUP(cache_close)
    struct cache *cache = cache_open(config->cache_dir, config->cache_size_bytes, err);
    AUTO_ARENA struct arena arena = { 0 };
    return cache ? catalog_force_refresh(request_new(&arena, config, cache), err) : -1;
}

/* The work. */

static int32_t day_at(const struct warming *warming, size_t position)
{
    return warming->last_day - (int32_t)position;
}

static size_t counts_sum(const struct outcome_counts *counts)
{
    return counts->made + counts->current + counts->absent + counts->failed;
}

static void print_counts(const struct warming *warming, const char *label,
                         const struct outcome_counts *counts)
{
    if (counts->absent == counts_sum(counts))
        printf("%s: no %s\n", label, warming->output ? "logs" : "data");
    else
        printf("%s: %zu %s, %zu current, %zu failed\n", label, counts->made,
               warming->output ? "written" : "made", counts->current, counts->failed);
    fflush(stdout);
}

static void end_day(struct warming *warming, size_t position)
{
    const struct outcome_counts *day = &warming->days[position];
    warming->total.made += day->made;
    warming->total.current += day->current;
    warming->total.absent += day->absent;
    warming->total.failed += day->failed;
    warming->failed_days += day->failed > 0;
    if (!warming->progress.has_terminal)
        print_counts(warming, day_text(day_at(warming, position)).text, day);
}

/* 1 if the file is new, 0 if it was current. */
static int store_reply(const struct slot *slot, const struct answer_status *status, int fd,
                       struct error *err)
{
    const struct warming *warming = slot->warming;
    *err = status->err;
    if (err->code)
        return -1;
    if (!warming->output)
        return !status->was_in_cache;
    return day_files_put(warming->output, day_at(warming, slot->day), fd, status->version.size,
                         err);
}

static void ask_next(struct slot *slot);

static void take_reply(struct pool_task *task, const struct reply *reply, int fd)
{
    AUTO_CLOSE int file = fd;
    struct slot *slot = task->context;
    struct warming *warming = slot->warming;
    struct outcome_counts *day = &warming->days[slot->day];
    if (reply_next_note(reply, NULL))
        progress_clear(&warming->progress);
    client_warn(&warming->client, reply);

    struct error err;
    const int is_new = store_reply(slot, &reply->status, file, &err);
    if (is_new >= 0) {
        ++*(is_new ? &day->made : &day->current);
    } else if (err.code == ENOENT) {
        day->absent++;
    } else {
        day->failed++;
        progress_clear(&warming->progress);
        cli_error("%s: %s", slot->path, err.text);
    }
    warming->done++;
    if (counts_sum(day) == warming->items.count)
        end_day(warming, slot->day);
    ask_next(slot);
}

/* The newest day comes first, as it is the likeliest to be read. */
static void ask_next(struct slot *slot)
{
    struct warming *warming = slot->warming;
    if (warming->asked == warming->progress.total)
        return;
    const struct warm_item *item = &warming->items.items[warming->asked % warming->items.count];
    slot->day = warming->asked++ / warming->items.count;
    snprintf(slot->path, sizeof slot->path, "%s/%s/%s", item->folder,
             day_text(day_at(warming, slot->day)).text, item->name);
    slot->task = (struct pool_task){ ASK_RENDER, slot->path, .done = take_reply, .context = slot };
    pool_ask(warming->client.pool, &slot->task);
}

static void run_items(struct warming *warming)
{
    struct arena *arena = warming->client.arena;
    warming->days = arena_array(arena, struct outcome_counts, warming->day_count);
    warming->progress = progress_begin(warming->day_count * warming->items.count);
    for (size_t i = 0; i < warming->parallel; i++) {
        struct slot *slot = arena_new(arena, struct slot);
        slot->warming = warming;
        ask_next(slot);
    }
    while (warming->done < warming->progress.total) {
        const int32_t day = day_at(warming, warming->done / warming->items.count);
        progress_draw(&warming->progress, warming->done, day_text(day).text);
        pool_wait(warming->client.pool, NULL, 0, REDRAW_MS);
    }
    progress_clear(&warming->progress);
}

static int print_summary(const struct warming *warming)
{
    const size_t count = warming->day_count;
    const double spent_s = (double)(clock_steady_ms() - warming->progress.started_ms) / 1000;
    print_counts(warming,
                 arena_printf(warming->client.arena, "%zu day%s in %s", count,
                              count == 1 ? "" : "s", human_duration(spent_s).text),
                 &warming->total);
    if (warming->failed_days)
        return cli_error("%zu of %zu days failed; the same command tries those again",
                         warming->failed_days, count);
    return warming->total.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int warm(struct invocation *call)
{
    struct warming warming = { 0 };
    struct error err;
    const char *output = invocation_flag(call, "output");
    if (read_parallel(call, &warming) != 0 || read_days(call, &warming) != 0)
        return EXIT_MISUSE;
    if (output && !(warming.output = day_files_pattern(call->arena, output, &err)))
        return usage_error(call->command, "%s", err.text);
    if ((output && prepare_output(call->config, warming.output, &err) < 0) ||
        client_open(&warming.client, call->arena, call->config, &err) < 0)
        return cli_error("%s", err.text);

    if (output)
        add_items(&warming, "days", "darshan_index.sqlite3");
    for (size_t i = 0; !output && i < COUNT_OF(main_files); i++)
        plan_folder(&warming, &main_files[i]);
    run_items(&warming);
    const int status = print_summary(&warming);
    client_close(&warming.client);
    return status;
}

static const struct flag flags[] = {
    { "when", 'w', "WHEN", "the days, as in the tree: 2024-03-05, 2024, A..B; by default last-7d" },
    { "parallel", 'P', "N", "how many files to make at once; by default one for each core" },
    { "output", 'o', "DIR", "write each day's Darshan index there instead; or a dated template" },
    { "shard", 0, "I/N", "take only part I, from 0, of N parts of the days; needs --output" },
    { 0 },
};

const struct command warm_command = {
    "warm", "", "index and pre-render a window, or write its Darshan indexes", flags, .run = warm,
};
