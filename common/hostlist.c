#include "common/hostlist.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define TOO_MANY (HOSTLIST_MAX_HOSTS + 1)

struct range {
    uint64_t first, last;
    int width; /* as written, which keeps the zero padding */
};

/* 008-010, or 014 */
static bool parse_range(struct slice text, struct range *range)
{
    struct slice first = text, last = text;
    slice_cut(text, "-", &first, &last);
    range->width = (int)MIN(first.size, 19);
    return first.size <= 18 && last.size <= 18 && slice_to_u64(first, &range->first) &&
           slice_to_u64(last, &range->last) && range->first <= range->last;
}

/* Takes the text up to the next comma that is outside brackets. */
static struct slice take_item(struct slice *list)
{
    size_t size = 0;
    for (bool inside = false; size < list->size && (inside || list->data[size] != ','); size++)
        inside = list->data[size] == '[' || (inside && list->data[size] != ']');
    const struct slice item = slice_head(*list, size);
    *list = slice_from(*list, size + 1);
    return item;
}

static struct slice take_literal(struct slice *item)
{
    size_t size = 0;
    while (size < item->size && (isalnum((unsigned char)item->data[size]) ||
                                 (item->data[size] && strchr("-_.", item->data[size]))))
        size++;
    const struct slice literal = slice_head(*item, size);
    *item = slice_from(*item, size);
    return literal;
}

static bool take_ranges(struct slice *item, struct slice *ranges)
{
    return slice_eat(item, "[") && slice_cut(*item, "]", ranges, item);
}

static bool count_ranges(struct slice ranges, int64_t *count)
{
    *count = 0;
    for (struct slice text; slice_field(&ranges, ',', &text);) {
        struct range range;
        if (!parse_range(text, &range))
            return false;
        *count = MIN(*count + (int64_t)(range.last - range.first) + 1, TOO_MANY);
    }
    return *count > 0;
}

static bool count_item(struct slice item, int64_t *count)
{
    if (item.size == 0)
        return false;
    *count = 1;
    for (take_literal(&item); item.size > 0; take_literal(&item)) {
        struct slice ranges;
        int64_t factor;
        if (!take_ranges(&item, &ranges) || !count_ranges(ranges, &factor))
            return false;
        *count = MIN(*count * factor, TOO_MANY);
    }
    return true;
}

bool hostlist_count(struct slice list, int64_t *count)
{
    *count = 0;
    if (slice_ends(list, ","))
        return false;
    while (list.size > 0) {
        int64_t more;
        if (!count_item(take_item(&list), &more))
            return false;
        *count = MIN(*count + more, TOO_MANY);
    }
    return true;
}

struct expansion {
    struct arena *arena;
    struct names *hosts;
    char name[HOSTLIST_MAX_NAME + 24]; /* a number may overshoot before that is noticed */
};

/* Completes the first `size` bytes of the name in every way that `rest` allows. Each level adds a
 * digit at least, so the limit on a name also bounds the depth. False if one is too long. */
static bool expand(struct expansion *e, size_t size, struct slice rest)
{
    const struct slice literal = take_literal(&rest);
    if (size + literal.size > HOSTLIST_MAX_NAME)
        return false;
    memcpy(e->name + size, literal.data, literal.size);
    size += literal.size;

    struct slice ranges;
    if (!take_ranges(&rest, &ranges)) {
        names_add(e->arena, e->hosts, arena_copy(e->arena, e->name, size));
        return true;
    }
    struct range range;
    for (struct slice text; slice_field(&ranges, ',', &text) && parse_range(text, &range);) {
        for (uint64_t n = range.first; n <= range.last; n++) {
            const int digits =
                snprintf(e->name + size, sizeof e->name - size, "%0*" PRIu64, range.width, n);
            if (!expand(e, size + (size_t)digits, rest))
                return false;
        }
    }
    return true;
}

int hostlist_expand(struct arena *arena, struct slice list, struct names *hosts, struct error *err)
{
    int64_t count;
    if (!hostlist_count(list, &count))
        return fail(err, EIO, "%s is not a host list", error_quote(list).text);
    if (count > HOSTLIST_MAX_HOSTS)
        return fail(err, EFBIG, "the host list %s names more than %d hosts", error_quote(list).text,
                    HOSTLIST_MAX_HOSTS);

    struct expansion expansion = { arena, hosts };
    for (struct slice rest = list; rest.size > 0;)
        if (!expand(&expansion, 0, take_item(&rest)))
            return fail(err, EFBIG, "the host list %s has a name of more than %d bytes",
                        error_quote(list).text, HOSTLIST_MAX_NAME);
    return 0;
}
