#include "resolvers/sources/globus/summary.h"

#include "common/map.h"

static const enum transfer_text grouped_by[GLOBUS_GROUPINGS] = {
    [GLOBUS_BY_USER] = TRANSFER_USER,
    [GLOBUS_BY_HOST] = TRANSFER_HOST,
    [GLOBUS_BY_PEER] = TRANSFER_DEST,
};

struct summary_builder {
    struct arena *arena;
    struct window window;
    struct globus_summary *summary;
    struct map positions[GLOBUS_GROUPINGS];
};

static uint64_t total_bytes(const struct transfer_totals *totals)
{
    return totals->bytes[TRANSFER_IN] + totals->bytes[TRANSFER_OUT];
}

static void count(struct transfer_totals *totals, const struct transfer *transfer,
                  enum transfer_direction way)
{
    totals->records++;
    totals->failed += transfer_has_failed(transfer);
    if (way != TRANSFER_NO_FILE) {
        totals->files[way]++;
        totals->bytes[way] += (uint64_t)transfer->numbers[TRANSFER_NBYTES];
    }
}

static struct transfer_share *share_of(struct summary_builder *builder, size_t grouping,
                                       struct slice name)
{
    struct transfer_shares *shares = &builder->summary->shares[grouping];
    const size_t position =
        map_intern(builder->arena, &builder->positions[grouping], name, shares->count);
    if (position == shares->count)
        vec_push(builder->arena, shares)->name = slice_dup(builder->arena, name);
    return &shares->items[position];
}

static int add_transfer(void *context, const struct transfer *transfer, struct error *err)
{
    struct summary_builder *builder = context;
    struct globus_summary *summary = builder->summary;
    const enum transfer_direction way = transfer_direction(transfer);
    if (way != TRANSFER_NO_FILE &&
        (uint64_t)transfer->numbers[TRANSFER_NBYTES] > UINT64_MAX - total_bytes(&summary->all))
        return fail(err, EFBIG, "the transfers add up to more than 2^64 bytes; see transfers.csv");

    count(&summary->all, transfer, way);
    if (window_holds(builder->window, transfer->end_us / MICROS_PER_S))
        count(&summary->ended, transfer, way);
    for (size_t i = 0; i < GLOBUS_GROUPINGS; i++) {
        count(&share_of(builder, i, transfer->texts[grouped_by[i]])->totals, transfer, way);
        if (summary->shares[i].count > GLOBUS_MAX_NAMES)
            return fail(err, EFBIG, "the transfers have over %d users, hosts or peers",
                        GLOBUS_MAX_NAMES);
    }
    return 0;
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct transfer_share *a = left, *b = right;
    const int order = COMPARE(total_bytes(&b->totals), total_bytes(&a->totals));
    return order ? order : strcmp(a->name, b->name);
}

int globus_summarize(struct request *req, const struct transfer_filter *filter,
                     struct globus_summary *summary, struct error *err)
{
    *summary = (struct globus_summary){ 0 };
    struct summary_builder summary_builder = { req->arena, filter->window, summary };
    if (globus_transfers(req, filter, &(struct transfer_sink){ add_transfer, &summary_builder },
                         err) < 0)
        return -1;
    for (size_t i = 0; i < GLOBUS_GROUPINGS; i++)
        vec_sort(&summary->shares[i], most_bytes_first);
    return 0;
}
