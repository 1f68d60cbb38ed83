#include "resolvers/site/scoreboard.h"

#include "common/map.h"
#include "connectors/darshan/modules.h"
#include "resolvers/catalog/catalog.h"

#define UNKNOWN "UNKNOWN"

struct scorer {
    struct request *req;
    struct scoreboard *board;
    struct map positions[SCORE_KINDS];
};

static struct score names_of(enum score_kind kind, const struct catalog_log *log,
                             const struct catalog_usage *usage)
{
    struct score score = { 0 };
    if (kind == SCORE_USERS || kind == SCORE_USAGE)
        score.user = log->user ? log->user : UNKNOWN;
    if (kind == SCORE_FILESYSTEMS || kind == SCORE_USAGE)
        score.filesystem = usage->filesystem;
    if (kind == SCORE_APPS || kind == SCORE_USAGE)
        score.app = log->app ? log->app : UNKNOWN;
    return score;
}

/* The names with their NULs, which no name can hold. */
static struct slice key_of(struct arena *arena, const struct score *score)
{
    const struct slice names[] = { slice_of(score->user), slice_of(score->filesystem),
                                   slice_of(score->app) };
    const size_t size = names[0].size + names[1].size + names[2].size + COUNT_OF(names);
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
                            arena_strdup(arena, names.app) };
    return &scores->items[at];
}

static void count_usage(struct scorer *scorer, struct arena *scratch, const struct catalog_log *log,
                        const struct catalog_usage *usage)
{
    const int64_t *counts = usage->counts;
    for (enum score_kind kind = 0; kind < SCORE_KINDS; kind++) {
        struct score *score = find_score(scorer, scratch, kind, names_of(kind, log, usage));
        score->read_bytes = darshan_add(score->read_bytes, MAX(counts[CATALOG_BYTES_READ], 0));
        score->write_bytes = darshan_add(score->write_bytes, MAX(counts[CATALOG_BYTES_WRITTEN], 0));
        if (score->last_log != scorer->board->logs) {
            score->last_log = scorer->board->logs;
            score->logs++;
            score->partial_logs += catalog_is_partial(log);
        }
    }
}

static int count_day(void *context, struct arena *scratch, const struct catalog_logs *logs,
                     UNUSED struct error *err)
{
    struct scorer *scorer = context;
    struct scoreboard *board = scorer->board;
    vec_each(const struct catalog_log, log, logs) {
        board->logs++;
        if (log->problem) {
            board->unreadable_logs++;
            request_note(scorer->req, "%s", log->problem);
            continue;
        }
        board->partial_logs += catalog_is_partial(log);
        vec_each(const struct catalog_usage, usage, &log->summary->usage)
            count_usage(scorer, scratch, log, usage);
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
    return order ? order : slice_compare(slice_of(x->app), slice_of(y->app));
}

int scoreboard_load(struct request *req, struct window window, struct scoreboard *board,
                    struct error *err)
{
    *board = (struct scoreboard){ 0 };
    struct scorer scorer = { req, board };
    const struct catalog_selection selection = { window, .with_summaries = true };
    if (catalog_each_day(req, &selection, count_day, &scorer, err) < 0)
        return -1;
    for (enum score_kind kind = 0; kind < SCORE_KINDS; kind++)
        vec_sort(&board->scores[kind], most_bytes_first);
    return 0;
}
