#include "connectors/elasticsearch/hits.h"

#include <ctype.h>

int es_reader_add_hit(struct es_reader *reader, const struct json_value *hit, struct error *err)
{
    const struct json_value *document = json_get(hit, "_source");
    int taken = 0;
    if (json_is(document, JSON_OBJECT))
        taken = reader->take(reader->context, document, err);
    else
        error_set(err, EIO, "it has no _source");

    if (taken > 0)
        reader->taken++;
    if (taken == 0 && reader->rejected++ == 0) {
        const char *id = json_get_text(hit, "_id");
        error_set(&reader->first_rejection, EIO, "document %lld%s%s: %s",
                  (long long)reader->taken + 1, id ? ", _id " : "",
                  id ? error_private(id).text : "", err->text);
    }
    return MIN(taken, 0);
}

int es_reader_finish(const struct es_reader *reader, const char *place, struct notes *notes,
                     struct error *err)
{
    const char *first = reader->first_rejection.text;
    if (reader->rejected && !reader->taken)
        return fail(err, EIO, "%s: holds no usable document; %s", place, first);
    if (reader->rejected)
        notes_add(notes, "%s: skipped %lld of %lld documents, the first being %s", place,
                  (long long)reader->rejected, (long long)reader->rejected + reader->taken, first);
    return 0;
}

/* Saved files. The arrays around the hits are followed here, and each hit goes to json_parse().
 *
 *     [[{"_id": "a1", "_source": {"plugin": "cpu", "value": 0.5}}, {"_id": ...}], [...]] */

enum place {
    AT_START,    /* of the file or of an array */
    AFTER_VALUE, /* a hit or an array */
    AFTER_COMMA,
};

struct splitter {
    struct es_reader *reader;
    const char *name;
    size_t line;
    enum place place;
    int arrays; /* that are open around the hits */

    struct out hit;
    int braces; /* that are open within it */
    bool in_string, after_backslash;
};

static int step_between_hits(struct splitter *s, char c, struct error *err)
{
    const bool takes_value = s->place != AFTER_VALUE || s->arrays == 0;
    if (c == '[' && takes_value && s->arrays < 2) {
        s->arrays++;
        s->place = AT_START;
    } else if (c == ']' && s->place != AFTER_COMMA && s->arrays > 0) {
        s->arrays--;
        s->place = AFTER_VALUE;
    } else if (c == ',' && !takes_value) {
        s->place = AFTER_COMMA;
    } else if (c == '{' && takes_value) {
        s->braces = 1;
        out_commit(&s->hit, s->hit.buffer);
        out_char(&s->hit, c);
    } else if (!isspace((unsigned char)c)) {
        return fail_at(err, EIO, s->name, s->line,
                       "expected a JSON array of pages of hits, got the byte 0x%02x",
                       (unsigned char)c);
    }
    s->line += c == '\n';
    return 0;
}

/* How many bytes of `text` belong to the current hit. */
static size_t span_of_hit(struct splitter *s, struct slice text)
{
    size_t at = 0;
    while (at < text.size && s->braces > 0) {
        const char c = text.data[at++];
        if (s->after_backslash)
            s->after_backslash = false;
        else if (c == '"')
            s->in_string = !s->in_string;
        else if (s->in_string)
            s->after_backslash = c == '\\';
        else if (c == '{' || c == '}')
            s->braces += c == '{' ? 1 : -1;
        else
            s->line += c == '\n';
    }
    return at;
}

static int step_within_hit(struct splitter *s, struct slice *text, struct error *err)
{
    const size_t size = span_of_hit(s, slice_head(*text, ES_MAX_HIT));
    out_bytes(&s->hit, text->data, size);
    *text = slice_from(*text, size);
    if (out_contents(&s->hit).size > ES_MAX_HIT)
        return fail_at(err, EFBIG, s->name, s->line, "a hit is larger than %lld bytes",
                       (long long)ES_MAX_HIT);
    if (s->braces > 0)
        return 0;

    s->place = AFTER_VALUE;
    AUTO_ARENA struct arena arena = { 0 };
    const struct json_value *hit = json_parse(&arena, out_contents(&s->hit), err);
    if (!hit)
        return fail_within(err, "%s:%zu: the hit that ends here", s->name, s->line);
    return es_reader_add_hit(s->reader, hit, err);
}

static int split(struct splitter *s, struct slice text, struct error *err)
{
    while (text.size) {
        if (s->braces > 0) {
            if (step_within_hit(s, &text, err) < 0)
                return -1;
        } else {
            if (step_between_hits(s, *text.data, err) < 0)
                return -1;
            text = slice_from(text, 1);
        }
    }
    return 0;
}

int es_read_saved(struct input *in, struct es_reader *reader, struct notes *notes,
                  struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct splitter s = { reader, in->name, .line = 1, .hit = out_to_memory(&arena) };
    struct slice chunk;
    int more;
    for (bool is_first = true; (more = input_chunk(in, &chunk, err)) > 0; is_first = false) {
        if (is_first)
            slice_eat(&chunk, "\xef\xbb\xbf");
        if (split(&s, chunk, err) < 0)
            return -1;
    }
    if (more < 0)
        return -1;
    if (s.arrays > 0 || s.braces > 0)
        return fail_at(err, EIO, in->name, s.line, "the JSON is cut short");
    if (s.place == AT_START)
        return input_fail_empty(in, "pages of hits", err);
    return es_reader_finish(reader, in->name, notes, err);
}

/* Takes the fraction of a second, if `text` starts with one. */
static int64_t take_micros(struct slice *text)
{
    int64_t micros = 0;
    if (!slice_eat(text, ".") && !slice_eat(text, ","))
        return 0;
    for (int64_t unit = MICROS_PER_S / 10; text->size && isdigit((unsigned char)*text->data);
         unit /= 10) {
        micros += unit * (*text->data - '0');
        *text = slice_from(*text, 1);
    }
    return micros;
}

/* 2017-12-13T08:26:20.677Z */
int64_t es_time_us(const struct json_value *field)
{
    const int64_t millis = json_as_int(field);
    if (millis != MISSING)
        return millis >= 0 && millis / 1000 < LAST_TIME_S ? millis * 1000 : MISSING;

    const struct slice text = slice_of(json_as_text(field));
    const struct slice clock = slice_head(text, strlen("2017-12-13T08:26:20"));
    struct slice zone = slice_from(text, clock.size);
    const int64_t micros = take_micros(&zone);
    struct civil civil;
    int64_t at_s;
    if ((zone.size == 0 || slice_is(zone, "Z")) && civil_parse(clock, &civil))
        at_s = civil_to_utc(civil);
    else if (!time_parse(text, MISSING, &at_s))
        return MISSING;
    return at_s >= 0 && at_s < LAST_TIME_S ? at_s * MICROS_PER_S + micros : MISSING;
}
