/* The questions about times. Those about names and days are in sample_listing.c. */
#include "resolvers/files/sample_logs.h"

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

static int visit_window(const struct sample_logs *logs, struct window window, bool reads_only_ends,
                        log_block_fn *visit, void *context, struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    struct log_blocks blocks;
    const int found = find_blocks(&reader, window, &blocks, err);
    if (found <= 0)
        return found;
    drop_replaced(&blocks);
    sample_reader_expect(&reader, &blocks);
    for (size_t i = 0; i < blocks.count; i++) {
        const bool is_read = !reads_only_ends || i == 0 || i + 1 == blocks.count;
        if ((is_read ? sample_reader_visit(&reader, &blocks.items[i], visit, context, err)
                     : visit(context, NULL, &blocks.items[i], err)) < 0)
            return -1;
    }
    return 1;
}

int sample_logs_each(const struct sample_logs *logs, struct window window, log_block_fn *visit,
                     void *context, struct error *err)
{
    return visit_window(logs, window, false, visit, context, err);
}

int sample_logs_ends(const struct sample_logs *logs, struct window window, log_block_fn *visit,
                     void *context, struct error *err)
{
    return visit_window(logs, window, true, visit, context, err);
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
    int found = is_latest ? sample_reader_last(&reader, end_s, &last, err)
                          : find_at(&reader, at_s, &last, next_s, err);
    if (found < 0 || sample_reader_check(&reader, (struct window){ last.at_s, end_s }, err) < 0)
        return -1;

    if (command_covers(logs, (struct window){ 0, end_s }) &&
        (!found || last.at_s < logs->req->now_s - SAMPLE_FRESH_S))
        found = ask_command(&reader, found, &last, err);
    if (found <= 0)
        return found;
    sample_reader_expect(&reader, &(struct log_blocks){ &last, 1, 1 });
    return sample_reader_visit(&reader, &last, visit, context, err) < 0 ? -1 : 1;
}
