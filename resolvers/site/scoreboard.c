#include "resolvers/site/scoreboard.h"

#include "common/map.h"
#include "connectors/darshan/modules.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/log_ids.h"

#include <math.h>

#define MAX_SHARE_PCT 120 /* as for a job's coverage factor */

struct scorer {
    struct request *req;
    struct scoreboard *board;
    struct window window;
    bool with_accounts;
    const char *account; /* of the log that is being counted */
    struct map positions[SCORE_KINDS];
};

static struct score names_of(enum score_kind kind, const struct catalog_log *log,
                             const char *account, const struct catalog_usage *usage)
{
    struct score score = { 0 };
    if (kind == SCORE_USERS || kind == SCORE_USAGE)
        score.user = log->user ? log->user : SCORE_UNKNOWN;
    if (kind == SCORE_FILESYSTEMS || kind == SCORE_USAGE)
        score.filesystem = usage->filesystem;
    if (kind == SCORE_APPS || kind == SCORE_USAGE)
        score.app = log->app ? log->app : SCORE_UNKNOWN;
    if (kind == SCORE_ACCOUNTS)
        score.account = account && *account ? account : SCORE_UNKNOWN;
    return score;
}

/* The names with their NULs, which no name can hold. */
static struct slice key_of(struct arena *arena, const struct score *score)
{
    const struct slice names[] = { slice_of(score->user), slice_of(score->filesystem),
                                   slice_of(score->app), slice_of(score->account) };
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        size += names[i].size + 1;
    char *key = arena_alloc(arena, size, 1);
    for (size_t i = 0, at = 0; i < COUNT_OF(names); at += names[i++].size + 1)
        if (names[i].data)
            memcpy(key + at, names[i].data, names[i].size);
    return (struct slice){ key, size };
}

static struct score *find_score(struct scorer *scorer, struct arena *scratch, enum score_kind kind,
                                struct score names)
{
    struct arena *arena = scorer->req->arena;
    struct scores *scores = &scorer->board->scores[kind];
    const size_t at =
        map_intern(arena, &scorer->positions[kind], key_of(scratch, &names), scores->count);
    if (at == scores->count)
        *vec_push(arena, scores) =
            (struct score){ arena_strdup(arena, names.user), arena_strdup(arena, names.filesystem),
                            arena_strdup(arena, names.app), arena_strdup(arena, names.account) };
    return &scores->items[at];
}

/* A log says when its first and last transfers were. They are taken to be even in between. */
static double bytes_within(int64_t bytes, double first_s, double last_s, double limit_s)
{
    const double share = !(last_s > limit_s) ? 1
                         : first_s < limit_s ? (limit_s - first_s) / (last_s - first_s)
                                             : 0;
    return share * (double)MAX(bytes, 0);
}

static bool has_impossible_bytes(const struct catalog_usage *usage)
{
    return usage->counts[CATALOG_BYTES_READ] == MISSING ||
           usage->counts[CATALOG_BYTES_WRITTEN] == MISSING;
}

static void count_usage(struct scorer *scorer, struct arena *scratch, const struct catalog_log *log,
                        const struct catalog_usage *usage)
{
    const int64_t *counts = usage->counts;
    const double *at_s = usage->stamps_s, limit_s = (double)(scorer->window.end_s - log->filed_s);
    const double window_bytes =
        bytes_within(counts[CATALOG_BYTES_READ], at_s[CATALOG_READ_START], at_s[CATALOG_READ_END],
                     limit_s) +
        bytes_within(counts[CATALOG_BYTES_WRITTEN], at_s[CATALOG_WRITE_START],
                     at_s[CATALOG_WRITE_END], limit_s);
    for (enum score_kind kind = 0; kind < SCORE_KINDS; kind++) {
        if (kind == SCORE_ACCOUNTS && !scorer->with_accounts)
            continue;
        struct score *score =
            find_score(scorer, scratch, kind, names_of(kind, log, scorer->account, usage));
        score->read_bytes = darshan_add(score->read_bytes, MAX(counts[CATALOG_BYTES_READ], 0));
        score->write_bytes = darshan_add(score->write_bytes, MAX(counts[CATALOG_BYTES_WRITTEN], 0));
        score->window_bytes += window_bytes;
        if (has_impossible_bytes(usage) && score->last_impossible_log != scorer->board->logs) {
            score->last_impossible_log = scorer->board->logs;
            score->impossible_logs++;
        }
        if (score->last_log != scorer->board->logs) {
            score->last_log = scorer->board->logs;
            score->logs++;
            score->partial_logs += catalog_is_partial(log);
        }
    }
}

static int count_day(void *context, struct arena *scratch, const struct catalog_logs *logs,
                     struct error *err)
{
    struct scorer *scorer = context;
    struct scoreboard *board = scorer->board;
    const char **accounts =
        scorer->with_accounts ? log_accounts(scorer->req, scratch, logs, err) : NULL;
    if (scorer->with_accounts && !accounts) {
        board->no_accounts = arena_copy(scorer->req->arena, err, sizeof *err);
        scorer->with_accounts = false;
    }
    vec_each(const struct catalog_log, log, logs) {
        scorer->account = accounts ? accounts[log - logs->items] : NULL;
        board->logs++;
        if (log->problem) {
            board->unreadable_logs++;
            request_note(scorer->req, "%s", log->problem);
            continue;
        }
        board->partial_logs += catalog_is_partial(log);
        bool is_impossible = false;
        vec_each(const struct catalog_usage, usage, &log->summary->usage) {
            count_usage(scorer, scratch, log, usage);
            is_impossible |= has_impossible_bytes(usage);
        }
        board->impossible_logs += is_impossible;
    }
    return 0;
}

static uint64_t total_bytes(const struct score *score)
{
    if (score->read_bytes == MISSING || score->write_bytes == MISSING)
        return UINT64_MAX;
    return (uint64_t)score->read_bytes + (uint64_t)score->write_bytes;
}

static int most_bytes_first(const void *a, const void *b)
{
    const struct score *x = a, *y = b;
    int order = COMPARE(total_bytes(y), total_bytes(x));
    if (!order)
        order = slice_compare(slice_of(x->user), slice_of(y->user));
    if (!order)
        order = slice_compare(slice_of(x->filesystem), slice_of(y->filesystem));
    if (!order)
        order = slice_compare(slice_of(x->account), slice_of(y->account));
    return order ? order : slice_compare(slice_of(x->app), slice_of(y->app));
}

static struct logged_share share_of(const struct config *config, const struct scores *filesystems,
                                    const struct server_bytes *servers)
{
    struct logged_share share = { *servers, 0, NAN };
    bool has_unnamed_mounts = false;
    vec_each(const struct score, score, filesystems) {
        if (strcmp(score->filesystem, servers->fs) == 0)
            share.logged_bytes = score->window_bytes;
        has_unnamed_mounts |= *score->filesystem == '/' && score->window_bytes > 0;
    }
    bool has_mount = false;
    vec_each(const struct pattern, pattern, &config->mount_to_fsname)
        has_mount |= strcmp(pattern->text, servers->fs) == 0;

    if (servers->unknown)
        return share;
    if (!has_mount && has_unnamed_mounts && share.logged_bytes == 0)
        share.servers.unknown = "mount_to_fsname gives it no mount point";
    else if (100 * share.logged_bytes > MAX_SHARE_PCT * servers->bytes)
        share.servers.unknown = "the logs count more than its servers; caches may have served them";
    else if (servers->bytes == 0)
        share.servers.unknown = "it had no traffic";
    else
        share.pct = 100 * share.logged_bytes / servers->bytes;
    return share;
}

int scoreboard_load(struct request *req, struct window window, bool with_accounts,
                    struct scoreboard *board, struct error *err)
{
    *board = (struct scoreboard){ 0 };
    struct scorer scorer = { req, board, window, with_accounts };
    const struct catalog_selection selection = { window, .with_summaries = true };
    if (catalog_each_day(req, &selection, count_day, &scorer, err) < 0)
        return -1;
    for (enum score_kind kind = 0; kind < SCORE_KINDS; kind++)
        vec_sort(&board->scores[kind], most_bytes_first);
    const struct server_bytes_list *all = server_bytes_load(req, window);
    vec_each(const struct server_bytes, servers, all)
        *vec_push(req->arena, &board->shares) =
            share_of(req->config, &board->scores[SCORE_FILESYSTEMS], servers);
    return 0;
}
