/* job_reading.h: runs a reader of saved job records on a text, and keeps what it gives. */
#pragma once

#include "tests/unit/unit.h"

#include "common/input.h"
#include "resolvers/jobs/pack.h"

struct reading {
    struct arena arena;
    struct job_records records;
    int status;
    bool has_loss;
    size_t unfinished;
    const char *notes; /* joined by line feeds */
    struct error err;
};

static inline void reading_free(struct reading *reading)
{
    arena_free(&reading->arena);
}

#define READING CLEANUP(reading_free) struct reading

static inline int reading_keep(void *context, const struct job_record *record,
                               UNUSED struct error *err)
{
    struct reading *reading = context;
    const struct job_record copy = job_record_copy(&reading->arena, record);
    *vec_push(&reading->arena, &reading->records) = copy;
    return 0;
}

typedef int saved_reader(struct input *, struct job_sink, struct out *, struct error *);

static inline struct reading reading_of(saved_reader *reader, const char *text)
{
    struct reading reading = { 0 };
    struct notes notes = { &reading.arena };
    struct out state = out_to_memory(&reading.arena);
    struct input *in = input_from_memory(slice_of(text), "saved", &notes, &reading.err);
    reading.status = reader(in, (struct job_sink){ reading_keep, &reading }, &state, &reading.err);
    reading.unfinished = in->unfinished.size;
    input_close(&in);
    reading.has_loss = notes_loss(&notes) != NULL;
    reading.notes = names_join(&reading.arena, &notes.lines, "\n");
    return reading;
}

/* Each record as "id/user", between blanks. */
static inline const char *reading_owners(struct reading *reading)
{
    struct names owners = { 0 };
    vec_each(const struct job_record, record, &reading->records)
        names_add(
            &reading->arena, &owners,
            arena_printf(&reading->arena, "%s/%s", record->id, record->user ? record->user : ""));
    return names_join(&reading->arena, &owners, " ");
}
