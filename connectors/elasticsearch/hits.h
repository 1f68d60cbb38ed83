/* hits.h: Elasticsearch documents on their way to a reader, from a server or from a saved file.
 *
 * The saved form is a JSON array of pages, each an array of hits. It is read one hit at a time, so
 * a file may be of any size. A flat array of hits, and one hit a line, are read too. */
#pragma once

#include "common/calendar.h"
#include "common/input.h"
#include "connectors/json_read.h"

#define ES_MAX_HIT (4 * MIB)
#define MICROS_PER_S INT64_C(1000000)

/* Gets a hit's `_source`. 1 if it is well formed, wanted or not; 0 if it is malformed, with the
 * reason in `err`; -1 to fail the whole read. */
typedef int es_take(void *context, const struct json_value *document, struct error *err);

struct es_reader {
    es_take *take;
    void *context;

    int64_t taken, rejected;
    struct error first_rejection;
};

int es_reader_add_hit(struct es_reader *reader, const struct json_value *hit, struct error *err);

/* After the last hit of `place`: leaves a note of those rejected, or fails if all were. */
int es_reader_finish(const struct es_reader *reader, const char *place, struct notes *notes,
                     struct error *err);

/* Gives every hit of a saved file to `reader`, and finishes it. An empty array is valid. */
int es_read_saved(struct input *in, struct es_reader *reader, struct notes *notes,
                  struct error *err);

/* A date field as epoch microseconds, or MISSING. As the server has it, the field is ISO 8601, in
 * UTC unless it says otherwise, or else epoch milliseconds. */
int64_t es_time_us(const struct json_value *field);
