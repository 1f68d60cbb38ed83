/* The bytes are, in the terms of packing.h:
 *
 *     the numbers of samples, readings and ids
 *     each id: its text, and as bytes the steps from each of its readings' numbers to the next
 *     each sample: its readings, each as bytes; no bytes; and its bad lines
 *
 * A reading is its target and flags, its interval, its total, an MDT's operations by kind, and
 * then for each row the position of its id and its load. */
#include "resolvers/jobstats/growth.h"

#include "resolvers/jobstats/packing.h"

#include <stdio.h>

enum {
    READING_IS_CUT = 1 << 0,
    READING_IS_FIRST = 1 << 1, /* it has no interval */
    READING_FLAG_BITS = 2,
};

struct written_id {
    const char *text;
    VEC(uint32_t) readings;
};

static enum target_role role_of(uint32_t number)
{
    return (enum target_role)(number >> 16 & 1);
}

uint32_t target_number(const struct job_stats_target *reading)
{
    return target_rank(reading->id) | (*reading->fs ? 0 : TARGET_UNNAMED);
}

struct target target_of_number(uint32_t number)
{
    struct target target = lustre_target_of(role_of(number), (uint16_t)number);
    if (number & TARGET_UNNAMED)
        snprintf(target.name, sizeof target.name, "#%u", target.index);
    return target;
}

void growth_writer_free(struct growth_writer *writer)
{
    arena_free(&writer->arena);
    *writer = (struct growth_writer){ 0 };
}

static void prepare(struct growth_writer *writer)
{
    if (writer->body.arena)
        return;
    writer->body = out_to_memory(&writer->arena);
    writer->rows = out_to_memory(&writer->arena);
}

static struct written_id *find_id(struct growth_writer *writer, const char *text)
{
    const size_t count = writer->ids.count;
    const size_t i = map_intern(&writer->arena, &writer->positions, slice_of(text), count);
    if (i == count)
        vec_push(&writer->arena, &writer->ids)->text = arena_strdup(&writer->arena, text);
    return &writer->ids.items[i];
}

/* Moves what is in `rows` to `out`. */
static void flush_rows(struct growth_writer *writer, struct out *out)
{
    pack_bytes(out, out_contents(&writer->rows));
    out_commit(&writer->rows, writer->rows.buffer);
}

void growth_add_reading(struct growth_writer *writer, const struct growth_reading *reading)
{
    prepare(writer);
    const struct target_delta *delta = &reading->delta;
    struct out *rows = &writer->rows;
    const bool is_first = delta->since_s == MISSING;
    pack_number(rows, reading->target << READING_FLAG_BITS |
                          (reading->is_cut ? READING_IS_CUT : 0) |
                          (is_first ? READING_IS_FIRST : 0));
    pack_number(rows, is_first ? 0 : (uint64_t)(delta->at_s - delta->since_s));
    job_load_pack(rows, &delta->total);
    if (delta->total.metadata_ops)
        pack_words(rows, (const char *)delta->operations, sizeof delta->operations);
    vec_each(const struct job_delta, job, &delta->jobs) {
        struct written_id *id = find_id(writer, job->id);
        *vec_push(&writer->arena, &id->readings) = (uint32_t)writer->readings;
        pack_number(rows, (size_t)(id - writer->ids.items));
        job_load_pack(rows, &job->load);
    }
    flush_rows(writer, &writer->body);
    writer->readings++;
}

void growth_end_sample(struct growth_writer *writer, const struct bad_lines *bad)
{
    prepare(writer);
    flush_rows(writer, &writer->body);
    pack_number(&writer->body, bad->count);
    if (bad->count) {
        pack_number(&writer->body, bad->first.number);
        pack_text(&writer->body, bad->first.reason);
    }
    writer->samples++;
}

void growth_write(struct growth_writer *writer, struct out *out)
{
    prepare(writer);
    pack_number(out, writer->samples);
    pack_number(out, writer->readings);
    pack_number(out, writer->ids.count);
    vec_each(const struct written_id, id, &writer->ids) {
        pack_text(out, id->text);
        for (size_t i = 0; i < id->readings.count; i++)
            pack_number(&writer->rows, id->readings.items[i] - (i ? id->readings.items[i - 1] : 0));
        flush_rows(writer, out);
    }
    const struct slice body = out_contents(&writer->body);
    out_bytes(out, body.data, body.size);
}

void growth_writer_load(struct growth_writer *writer, struct slice bytes)
{
    prepare(writer);
    writer->samples = unpack_number(&bytes);
    writer->readings = unpack_number(&bytes);
    for (uint64_t left = unpack_number(&bytes); left && bytes.size; left--) {
        struct written_id *id = find_id(writer, unpack_text(&bytes));
        uint32_t reading = 0;
        for (struct slice steps = unpack_bytes(&bytes); steps.size;)
            *vec_push(&writer->arena, &id->readings) = reading += (uint32_t)unpack_number(&steps);
    }
    out_bytes(&writer->body, bytes.data, bytes.size);
}

struct growth_reader growth_open(struct arena *arena, struct slice bytes, growth_id_fn *wants,
                                 void *context)
{
    struct growth_reader reader = { arena };
    unpack_number(&bytes); /* the caller knows the samples */
    reader.readings = unpack_number(&bytes);
    reader.has_wanted = wants ? arena_array(arena, bool, reader.readings) : NULL;
    for (uint64_t left = unpack_number(&bytes); left && bytes.size; left--) {
        const char *id = unpack_text(&bytes);
        struct slice steps = unpack_bytes(&bytes);
        const bool is_wanted = !wants || wants(context, id);
        *vec_push(arena, &reader.ids) = is_wanted ? id : NULL;
        for (size_t reading = 0; wants && is_wanted && steps.size;)
            if ((reading += unpack_number(&steps)) < reader.readings)
                reader.has_wanted[reading] = true;
    }
    reader.body = bytes;
    return reader;
}

static void read_rows(struct growth_reader *reader, struct slice rows)
{
    while (rows.size) {
        const size_t i = unpack_number(&rows);
        const struct job_load load = job_load_unpack(&rows);
        if (i < reader->ids.count && reader->ids.items[i])
            *vec_push(reader->arena, &reader->current.delta.jobs) =
                (struct job_delta){ reader->ids.items[i], load };
    }
}

/* The next reading's bytes. There are none at the sample's end, which is left in place. */
static struct slice take_reading(struct growth_reader *reader)
{
    struct slice rest = reader->body;
    const struct slice bytes = unpack_bytes(&rest);
    if (bytes.size == 0 || reader->next_reading == reader->readings)
        return (struct slice){ 0 };
    reader->body = rest;
    reader->next_reading++;
    return bytes;
}

struct growth_reading *growth_next_reading(struct growth_reader *reader, int64_t at_s)
{
    struct slice bytes = take_reading(reader);
    if (bytes.size == 0)
        return NULL;
    struct growth_reading *reading = &reader->current;
    struct target_delta *delta = &reading->delta;
    const uint32_t head = (uint32_t)unpack_number(&bytes);
    const int64_t interval_s = (int64_t)unpack_number(&bytes);
    reading->target = head >> READING_FLAG_BITS;
    reading->is_cut = head & READING_IS_CUT;
    delta->since_s = head & READING_IS_FIRST ? MISSING : at_s - interval_s;
    delta->at_s = at_s;
    delta->role = role_of(reading->target);
    delta->index = (uint16_t)reading->target;
    delta->is_unnamed = reading->target & TARGET_UNNAMED;
    delta->total = job_load_unpack(&bytes);
    if (delta->total.metadata_ops)
        unpack_words(&bytes, (char *)delta->operations, sizeof delta->operations);
    else if (delta->role == TARGET_METADATA)
        memset(delta->operations, 0, sizeof delta->operations);
    delta->has_grown = bytes.size > 0;
    delta->jobs.count = 0;
    if (!reader->has_wanted || reader->has_wanted[reader->next_reading - 1])
        read_rows(reader, bytes);
    return reading;
}

void growth_next_sample(struct growth_reader *reader, struct bad_lines *bad)
{
    while (take_reading(reader).size)
        continue;
    unpack_bytes(&reader->body);
    bad->count = unpack_number(&reader->body);
    if (bad->count == 0)
        return;
    bad->first.number = unpack_number(&reader->body);
    snprintf(bad->first.reason, sizeof bad->first.reason, "%s", unpack_text(&reader->body));
}
