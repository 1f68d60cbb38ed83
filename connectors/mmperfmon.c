#include "connectors/mmperfmon.h"

#include <ctype.h>
#include <math.h>

#define MAX_UNIT 8

struct parser {
    struct input *in;
    mmperfmon_fn *use;
    void *context;
    bool has_values;

    /* The current answer. */
    struct arena arena;
    bool has_legend;
    struct mmperfmon_answer keys;
    int64_t values;

    /* The current table, which is for `width` keys from `first`. */
    size_t first, width;
    size_t heading_end; /* the column in which the heading's last word ends */
    VEC(struct clock_reading) ends;
    VEC(uint64_t) numbers;
    double *row;
    struct slice *units; /* of the values in `row` */
};

/* The bucket length is the least time per row between two neighbouring rows, because rejected rows
 * and clock changes can only add time. */
static int64_t bucket_length_s(const struct parser *p, bool by_wall)
{
    int64_t step_s = INT64_MAX;
    for (size_t i = 1; i < p->ends.count; i++) {
        const struct clock_reading *end = &p->ends.items[i];
        const int64_t apart_s = by_wall ? end->wall_s - end[-1].wall_s : end->at_s - end[-1].at_s;
        const uint64_t rows = p->numbers.items[i] - p->numbers.items[i - 1];
        if (apart_s > 0 && (uint64_t)apart_s % rows == 0)
            step_s = MIN(step_s, (int64_t)((uint64_t)apart_s / rows));
    }
    return step_s == INT64_MAX ? MISSING : step_s;
}

static void end_table(struct parser *p)
{
    zone_resolve_readings(NULL, p->ends.items, p->ends.count, bucket_length_s(p, true));
    const int64_t step_s = bucket_length_s(p, false);
    for (size_t i = 0; i < p->width; i++) {
        p->keys.items[p->first + i].ends = p->ends.items;
        p->keys.items[p->first + i].step_s = step_s;
    }
    p->first += p->width;
    p->width = 0;
    memset(&p->ends, 0, sizeof p->ends);
    p->numbers.count = 0;
}

static int end_answer(struct parser *p, struct error *err)
{
    end_table(p);
    if (p->first < p->keys.count)
        input_reject(p->in, "no table follows for the last %zu keys of the legend",
                     p->keys.count - p->first);
    p->keys.count = p->first;
    const int status = p->values ? p->use(p->context, &p->keys, err) : 0;
    arena_free(&p->arena);
    *p = (struct parser){ p->in, p->use, p->context, p->has_values || p->values };
    return status;
}

/* nsd01|CPU|cpu_user, or nsd01|GPFSFilesystem|cluster1|fs1|gpfs_fs_bytes_read */
static struct mmperfmon_key parse_key(struct arena *arena, struct slice text)
{
    struct slice host, sensor, device, middle, metric;
    if (!slice_cut_last(text, "|", &middle, &metric))
        return (struct mmperfmon_key){ .metric = slice_dup(arena, text) };
    struct mmperfmon_key key = { .metric = slice_dup(arena, metric) };
    if (!slice_cut(middle, "|", &host, &sensor))
        return key;
    if (slice_cut(sensor, "|", &sensor, &device))
        key.device = slice_dup(arena, device);
    key.host = slice_dup(arena, host);
    key.sensor = slice_dup(arena, sensor);
    return key;
}

/*  3:	nsd01.example.org|Network|ib0|net_r */
static int read_key(struct parser *p, uint64_t number, struct slice text, struct error *err)
{
    if (p->width || number != p->keys.count + 1)
        return fail_at(err, EIO, p->in->name, p->in->line, "this legend entry is out of place");
    if (number > MMPERFMON_MAX_KEYS)
        return fail_at(err, EFBIG, p->in->name, p->in->line, "a legend has over %d entries",
                       MMPERFMON_MAX_KEYS);
    const struct mmperfmon_key key = parse_key(&p->arena, slice_trim(text));
    *vec_push(&p->arena, &p->keys) = key;
    return 0;
}

/* Row           Timestamp cpu_user  mem_free  net_r */
static int read_heading(struct parser *p, struct slice metrics, struct error *err)
{
    end_table(p);
    for (struct slice word; (word = slice_word(&metrics)).size; p->width++) {
        const size_t index = p->first + p->width;
        if (index == p->keys.count)
            return fail_at(err, EIO, p->in->name, p->in->line,
                           "the legend has no entry for the column %s", error_quote(word).text);
        if (p->keys.items[index].host && !slice_is(word, p->keys.items[index].metric))
            return fail_at(err, EIO, p->in->name, p->in->line,
                           "column %zu is %s, but the legend says %s", index + 1,
                           error_quote(word).text,
                           error_quote(slice_of(p->keys.items[index].metric)).text);
    }
    p->row = arena_array(&p->arena, double, p->width);
    p->units = arena_array(&p->arena, struct slice, p->width);
    return 0;
}

/* mmperfmon's kB is 1024 bytes. 0 for a word that is no unit. */
static double unit_bytes(struct slice unit)
{
    static const char prefixes[] = "kKMGTP";
    static const double sizes[] = { 0x1p10, 0x1p10, 0x1p20, 0x1p30, 0x1p40, 0x1p50 };
    if (!unit.size || unit.data[unit.size - 1] != 'B')
        return 0;
    if (unit.size == 1)
        return 1;
    const char *prefix = memchr(prefixes, unit.data[0], sizeof prefixes - 1);
    const bool is_whole = unit.size == 2 || (unit.size == 3 && unit.data[1] == 'i');
    return prefix && is_whole ? sizes[prefix - prefixes] : 0;
}

/* ms, % or kB/s */
static bool is_other_unit(struct slice word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!isalpha((unsigned char)word.data[i]) && word.data[i] != '%' && word.data[i] != '/')
            return false;
    return word.size > 0 && word.size <= MAX_UNIT && !slice_is(word, "null") &&
           !slice_ends(word, "B");
}

/* Sizes convert to each other. Nothing is known of any other unit, so a key keeps its first. */
static bool suits_key(const struct mmperfmon_key *key, struct slice unit)
{
    return key->other_unit ? slice_is(unit, key->other_unit)
                           : !key->has_number || !is_other_unit(unit);
}

/* 1.25 2048.0 MB null */
static bool read_values(struct parser *p, struct slice cells)
{
    struct slice word = slice_word(&cells);
    for (size_t i = 0; i < p->width; i++) {
        double *value = &p->row[i];
        if (slice_is(word, "null"))
            *value = (double)NAN;
        else if (!slice_to_double(word, value) || *value < 0 || *value > 0x1p64)
            return false;
        word = slice_word(&cells);
        p->units[i] = unit_bytes(word) > 0 || is_other_unit(word) ? word : (struct slice){ 0 };
        if (p->units[i].size)
            word = slice_word(&cells);
    }
    return !word.size;
}

static void add_value(struct parser *p, struct mmperfmon_key *key, double value, struct slice unit)
{
    struct arena *arena = &p->arena;
    if (!isnan(value) && !suits_key(key, unit)) {
        input_reject(p->in, "%s changes its unit", error_quote(slice_of(key->metric)).text);
        value = NAN;
    }
    const double bytes = unit_bytes(unit);
    if (!isnan(value) && !key->has_number && is_other_unit(unit))
        key->other_unit = slice_dup(arena, unit);
    key->has_number |= !isnan(value);
    key->has_unit |= bytes > 0;
    *vec_push(arena, &key->values) = bytes > 0 ? value * bytes : value;
}

/*   1 2024-03-05-12:01:00     1.25 2048.0 MB 3.5 kB */
static int read_row(struct parser *p, uint64_t number, struct slice rest, struct error *err)
{
    struct civil civil;
    const struct slice time = slice_word(&rest);
    if (time.size != sizeof "2024-03-05-12:01:00" - 1 || !civil_parse(time, &civil)) {
        input_reject(p->in, "expected a time like 2024-03-05-12:01:00, got %s",
                     error_quote(time).text);
        return 0;
    }
    if (p->numbers.count && number <= p->numbers.items[p->numbers.count - 1])
        return fail_at(err, EIO, p->in->name, p->in->line, "rows start again without a heading");
    if (!read_values(p, rest)) {
        input_reject(p->in, "expected %zu values, got %s", p->width, error_quote(rest).text);
        return 0;
    }
    if ((p->values += (int64_t)p->width) > MMPERFMON_MAX_VALUES)
        return fail_at(err, EFBIG, p->in->name, p->in->line, "one answer has over %d values",
                       (int)MMPERFMON_MAX_VALUES);
    *vec_push(&p->arena, &p->numbers) = number;
    vec_push(&p->arena, &p->ends)->wall_s = civil_to_utc(civil);
    for (size_t i = 0; i < p->width; i++)
        add_value(p, &p->keys.items[p->first + i], p->row[i], p->units[i]);
    return 0;
}

static size_t end_column(struct slice line)
{
    const struct slice text = slice_trim(line);
    return text.size ? (size_t)(text.data - line.data) + text.size : 0;
}

static int read_line(struct parser *p, struct slice line, struct error *err)
{
    struct slice rest = line, before, after;
    const struct slice first = slice_word(&rest);
    uint64_t number;
    if (!first.size)
        return 0;
    if (p->width && slice_to_u64(first, &number))
        return read_row(p, number, rest, err);
    if (slice_is(first, "Legend:")) {
        const int status = end_answer(p, err);
        p->has_legend = true;
        return status;
    }
    if (p->has_legend && slice_is(first, "Row") && slice_is(slice_word(&rest), "Timestamp")) {
        p->heading_end = end_column(line);
        return read_heading(p, rest, err);
    }
    if (p->has_legend && slice_cut(slice_trim(line), ":", &before, &after) &&
        slice_to_u64(before, &number))
        return read_key(p, number, after, err);
    input_reject(p->in, "expected the output of mmperfmon query, got %s", error_quote(line).text);
    return 0;
}

int mmperfmon_parse(struct input *in, mmperfmon_fn *use, void *context, struct error *err)
{
    struct parser parser = { in, use, context };
    struct slice line;
    int status;
    while ((status = input_line(in, &line, err)) > 0)
        if ((status = read_line(&parser, line, err)) < 0)
            break;
    /* Columns are aligned to the right, so a row that ends where its heading does is whole. */
    if (status == 0 && parser.width && end_column(in->unfinished) == parser.heading_end)
        status = read_line(&parser, in->unfinished, err);
    else if (status == 0)
        input_reject_unfinished(in);
    if (status == 0)
        status = end_answer(&parser, err);
    arena_free(&parser.arena);
    return status < 0 ? -1 : parser.has_values;
}
