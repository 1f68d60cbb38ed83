#include "connectors/host_lines.h"

#include <ctype.h>

struct held_line {
    struct log_line line;
    struct held_line *next;
};

/* What one host printed in one round. Without a stamp of its own, it takes the one before it. */
struct host_sample {
    const char *host;
    bool follows_stamp; /* in its round; otherwise it continues the block that is being read */
    bool has_own_stamp;
    int64_t at_s;
    struct held_line *first, **end;
};

bool host_prefix_eat(struct slice *line, struct slice *host)
{
    static const char *const own_endings[] = { "_stats", "_time", "_UUID", "_summary",
                                               "Filesystem" };
    size_t size = 0;
    while (size < line->size && (isalnum((unsigned char)line->data[size]) ||
                                 (size && line->data[size] && strchr("-._", line->data[size]))))
        size++;
    const struct slice name = slice_head(*line, size);
    struct slice rest = slice_from(*line, size);
    if (size == 0 || !slice_eat(&rest, ":") || (rest.size && !isblank((unsigned char)rest.data[0])))
        return false;
    rest = slice_trim(rest);
    for (size_t i = 0; i < COUNT_OF(own_endings); i++)
        if (slice_ends(name, own_endings[i]))
            return false;
    if (slice_starts(rest, "{")) /* a counter of job_stats */
        return false;
    *host = name;
    *line = rest;
    return true;
}

static int compare_samples(const void *left, const void *right)
{
    const struct host_sample *a = *(struct host_sample *const *)left;
    const struct host_sample *b = *(struct host_sample *const *)right;
    if (a->follows_stamp != b->follows_stamp)
        return COMPARE(a->follows_stamp, b->follows_stamp);
    if (a->at_s != b->at_s)
        return COMPARE(a->at_s, b->at_s);
    if (a->has_own_stamp != b->has_own_stamp)
        return COMPARE(b->has_own_stamp, a->has_own_stamp);
    return strcmp(a->host, b->host);
}

bool host_lines_release(struct host_lines *lines)
{
    if (lines->current.samples.count == 0 && lines->previous.samples.count == 0)
        return false;
    arena_free(&lines->ready.arena);
    *lines = (struct host_lines){ .previous = lines->current, .ready = lines->previous };
    vec_sort(&lines->ready.samples, compare_samples);
    return true;
}

static struct host_sample *find_sample(const struct host_round *round, const struct map *hosts,
                                       struct slice host)
{
    const size_t i = map_find(hosts, host);
    return i < round->samples.count ? round->samples.items[i] : NULL;
}

static struct host_sample *start_sample(struct host_round *round, struct slice host,
                                        struct stamp stamp)
{
    const bool has_stamp = stamp.kind != STAMP_NONE;
    if (has_stamp) {
        round->has_stamp = true;
        round->at_s = stamp.at_s;
    }
    struct host_sample *sample = arena_new(&round->arena, struct host_sample);
    *sample = (struct host_sample){ slice_dup(&round->arena, host), round->has_stamp, has_stamp,
                                    round->at_s, .end = &sample->first };
    map_intern(&round->arena, has_stamp ? &round->stamped : &round->unstamped, host,
               round->samples.count);
    *vec_push(&round->arena, &round->samples) = sample;
    return sample;
}

bool host_lines_add(struct host_lines *lines, struct slice host, const struct log_line *line)
{
    struct host_round *round = &lines->current;
    struct host_sample *sample = find_sample(round, &round->stamped, host);
    if (line->stamp.kind != STAMP_NONE) {
        if (sample)
            host_lines_release(lines);
        sample = start_sample(round, host, line->stamp);
    }
    if (!sample && (sample = find_sample(&lines->previous, &lines->previous.stamped, host)))
        round = &lines->previous;
    if (!sample && !(sample = find_sample(round, &round->unstamped, host)))
        sample = start_sample(round, host, line->stamp);

    struct held_line *held = arena_new(&round->arena, struct held_line);
    held->line = *line;
    held->line.whole.data = slice_dup(&round->arena, line->whole);
    held->line.text.data = held->line.whole.data + (line->text.data - line->whole.data);
    *sample->end = held;
    sample->end = &held->next;
    round->bytes += (int64_t)(line->whole.size + sizeof *held);
    return round->bytes <= HOST_LINES_MAX_BYTES;
}

const struct log_line *host_lines_next(struct host_lines *lines)
{
    if (!lines->next_line && lines->next_sample < lines->ready.samples.count)
        lines->next_line = lines->ready.samples.items[lines->next_sample++]->first;
    const struct held_line *held = lines->next_line;
    if (!held)
        return NULL;
    lines->next_line = held->next;
    return &held->line;
}

void host_lines_free(struct host_lines *lines)
{
    arena_free(&lines->current.arena);
    arena_free(&lines->previous.arena);
    arena_free(&lines->ready.arena);
    *lines = (struct host_lines){ 0 };
}
