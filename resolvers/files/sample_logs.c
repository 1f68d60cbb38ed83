/* The questions about times. Those about names and days are in sample_listing.c. */
#include "resolvers/files/sample_logs.h"

#include "common/map.h"
#include "resolvers/files/sample_reader.h"

/* Whether the command's answer belongs in `window`. One that ends now has it too: last-15m. */
static bool command_covers(const struct sample_logs *logs, struct window window)
{
    if (!logs->command.count || window.end_s < logs->req->now_s)
        return false;
    request_is_live(logs->req);
    return window.start_s <= logs->req->now_s;
}

static int find_blocks(struct sample_reader *reader, struct window window,
                       struct log_blocks *blocks, struct error *err)
{
    if (sample_reader_add_window(reader, window, INDEX_ALL_SAMPLES, err) < 0 ||
        sample_reader_check(reader, window, err) < 0)
        return -1;
    *blocks = sample_reader_blocks(reader, window);
    if (blocks->count == 0 && command_covers(reader->logs, window)) {
        if (sample_reader_add_command(reader, err) < 0)
            return -1;
        *blocks = sample_reader_blocks(reader, window);
    }
    return blocks->count > 0;
}

static void drop_replaced(struct log_blocks *blocks)
{
    size_t kept = 0;
    for (size_t i = 0; i < blocks->count; i++)
        if (i + 1 == blocks->count || blocks->items[i + 1].at_s != blocks->items[i].at_s)
            blocks->items[kept++] = blocks->items[i];
    blocks->count = kept;
}

int sample_logs_each(const struct sample_logs *logs, struct window window, log_block_fn *visit,
                     void *context, struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    struct log_blocks blocks;
    const int found = find_blocks(&reader, window, &blocks, err);
    if (found <= 0)
        return found;
    drop_replaced(&blocks);
    return sample_reader_read(&reader, &blocks, visit, context, err) < 0 ? -1 : 1;
}

int sample_logs_exist(const struct sample_logs *logs, struct window window, struct error *err)
{
    if (logs->kind->is_large) {
        AUTO_SAMPLE_READER struct sample_reader first_samples = { logs };
        if (sample_reader_add_window(&first_samples, window, INDEX_FIRST_SAMPLE, err) < 0)
            return -1;
        if (sample_reader_blocks(&first_samples, window).count)
            return 1;
    }
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    struct log_blocks blocks;
    return find_blocks(&reader, window, &blocks, err);
}

/* 1 with the last block before `end_s`, however old, and the files that were searched. */
static int find_last(struct sample_reader *reader, int64_t end_s, struct log_block *last,
                     struct error *err)
{
    const struct template_query query = sample_reader_query(reader->logs);
    int64_t before_s = end_s;
    for (int step = 0; step < SAMPLE_LOGS_MAX_STEPS_BACK && before_s != MISSING; step++) {
        struct dated_file newest;
        const int found = template_newest(reader->logs->req, &query, before_s, &newest, err);
        if (found <= 0)
            return found;
        before_s = newest.start_s;
        const int64_t start_s = before_s == MISSING ? reader->logs->req->now_s : before_s;
        if (sample_reader_add_window(reader, (struct window){ start_s, start_s + 1 },
                                     INDEX_ALL_SAMPLES, err) < 0)
            return -1;
        const struct log_blocks blocks = sample_reader_blocks(reader, (struct window){ 0, end_s });
        if (blocks.count) {
            *last = blocks.items[blocks.count - 1];
            return 1;
        }
    }
    return 0;
}

static int find_at(struct sample_reader *reader, int64_t at_s, struct log_block *last,
                   int64_t *next_s, struct error *err)
{
    const struct window around = { at_s - SAMPLE_MAX_AGE_S, at_s + DAY_S };
    if (sample_reader_add_window(reader, around, INDEX_ALL_SAMPLES, err) < 0)
        return -1;
    const struct log_blocks blocks = sample_reader_blocks(reader, around);
    size_t after = 0;
    while (after < blocks.count && blocks.items[after].at_s <= at_s)
        *last = blocks.items[after++];
    if (after < blocks.count)
        *next_s = blocks.items[after].at_s;
    return after > 0;
}

/* Replaces `last`, which `found` says may be none, by what the command says now. */
static int ask_command(struct sample_reader *reader, int found, struct log_block *last,
                       struct error *err)
{
    if (sample_reader_add_command(reader, err) < 0) {
        if (found)
            request_do_without(reader->logs->req, err);
        return found ? 1 : -1;
    }
    const struct log_blocks blocks = sample_reader_blocks(reader, (struct window){ 0, 0 });
    if (blocks.count)
        *last = blocks.items[blocks.count - 1];
    return found || blocks.count;
}

int sample_logs_at(const struct sample_logs *logs, int64_t at_s, int64_t *next_s,
                   log_block_fn *visit, void *context, struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    const bool is_latest = at_s == LATEST_SAMPLE;
    const int64_t end_s = is_latest ? INT64_MAX : at_s + 1;
    struct log_block last = { .at_s = is_latest ? 0 : at_s };
    *next_s = MISSING;
    int found = is_latest ? find_last(&reader, end_s, &last, err)
                          : find_at(&reader, at_s, &last, next_s, err);
    if (found < 0 || sample_reader_check(&reader, (struct window){ last.at_s, end_s }, err) < 0)
        return -1;

    if (command_covers(logs, (struct window){ 0, end_s }) &&
        (!found || last.at_s < logs->req->now_s - SAMPLE_FRESH_S))
        found = ask_command(&reader, found, &last, err);
    if (found <= 0)
        return found;
    const struct log_blocks blocks = { &last, 1, 1 };
    return sample_reader_read(&reader, &blocks, visit, context, err) < 0 ? -1 : 1;
}

/* Outside the window only the nearest block of each set of targets is needed. */
static void drop_distant(struct arena *arena, struct log_blocks *blocks, struct window window)
{
    struct map before = { 0 }, after = { 0 };
    for (size_t i = blocks->count; i-- > 0;)
        if (blocks->items[i].at_s < window.start_s)
            map_intern(arena, &before, SLICE_OF_OBJECT(blocks->items[i].target_set), i);

    size_t kept = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct log_block block = blocks->items[i];
        const struct slice target_set = SLICE_OF_OBJECT(block.target_set);
        if (block.at_s < window.start_s
                ? map_find(&before, target_set) == i
                : block.at_s < window.end_s || map_add(arena, &after, target_set))
            blocks->items[kept++] = block;
    }
    blocks->count = kept;
}

/* Where a replay of `window` starts: a day before the last sample that precedes it, since a server
 * that missed that sample has its own last one earlier. */
static int find_start(const struct sample_logs *logs, struct sample_logs_replay *replay,
                      int64_t *start_s, struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    struct log_block last = { .at_s = 0 };
    *start_s = replay->window.start_s;
    const int found = find_last(&reader, *start_s, &last, err);
    if (found < 0)
        return -1;
    replay->lacks_start =
        sample_reader_check(&reader, (struct window){ last.at_s, *start_s }, err) < 0;
    if (replay->lacks_start)
        request_note(logs->req, "%s; so what came before the next sample is left out", err->text);
    else if (found)
        *start_s = last.at_s - DAY_S;
    return 0;
}

int sample_logs_replay(const struct sample_logs *logs, struct sample_logs_replay *replay,
                       struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    const struct window window = replay->window;
    struct window wider = { .end_s = window.end_s + replay->lookahead_s };

    /* The window's last second is the first of the next day, whose damage must not fail this one.
     */
    if (find_start(logs, replay, &wider.start_s, err) < 0 ||
        sample_reader_add_window(&reader, wider, INDEX_ALL_SAMPLES, err) < 0 ||
        sample_reader_check(&reader, (struct window){ window.start_s, window.end_s - 1 }, err) < 0)
        return -1;
    struct log_blocks blocks = sample_reader_blocks(&reader, wider);
    if (blocks.count == 0 || blocks.items[blocks.count - 1].at_s < window.start_s)
        return 0;
    drop_distant(&reader.arena, &blocks, window);
    return sample_reader_read(&reader, &blocks, replay->visit, replay->context, err) < 0 ? -1 : 1;
}
