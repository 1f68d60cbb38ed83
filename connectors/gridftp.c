#include "connectors/gridftp.h"

#include <math.h>

#define UUID_LENGTH 36

/* The keys of a record: the numbers, then the texts, then the two times. */
enum {
    KEY_TEXTS = TRANSFER_NUMBERS,
    KEY_START = KEY_TEXTS + TRANSFER_TEXTS,
    KEY_DATE,
    KEYS,
};

/* clang-format off */
static const char *const keys[] = {
    "NBYTES", "CODE", "STREAMS", "STRIPES", "BUFFER", "BLOCK",
    "TYPE", "USER", "HOST", "DEST", "TASKID", "PROG", "NL.EVNT", "VOLUME", "FILE",
    "START", "DATE",

    /* Elasticsearch's documents have these too. All but the first two only go into saved pages. */
    GRIDFTP_START_FIELD, GRIDFTP_END_FIELD,
    "@timestamp", "DESTIP", "bandwidth_mbps", "duration", "host", NULL,
};
/* clang-format on */

enum transfer_direction transfer_direction(const struct transfer *transfer)
{
    const struct slice type = transfer->texts[TRANSFER_TYPE];
    if (slice_is(type, "STOR") || slice_is(type, "ESTO") || slice_is(type, "APPE") ||
        slice_is(type, "STOU"))
        return TRANSFER_IN;
    return slice_is(type, "RETR") || slice_is(type, "ERET") ? TRANSFER_OUT : TRANSFER_NO_FILE;
}

bool transfer_has_failed(const struct transfer *transfer)
{
    const int64_t code = transfer->numbers[TRANSFER_CODE];
    return code != MISSING && code / 100 != 2;
}

double transfer_duration_s(const struct transfer *transfer)
{
    const int64_t micros = transfer->end_us - transfer->start_us;
    return micros < 0 ? (double)NAN : (double)micros / MICROS_PER_S;
}

double transfer_bytes_per_s(const struct transfer *transfer)
{
    const double duration_s = transfer_duration_s(transfer);
    return duration_s > 0 ? (double)transfer->numbers[TRANSFER_NBYTES] / duration_s : (double)NAN;
}

bool transfer_matches(const struct transfer *transfer, const struct transfer_filter *filter)
{
    return transfer->start_us / MICROS_PER_S < filter->window.end_s &&
           transfer->end_us / MICROS_PER_S >= filter->window.start_s &&
           (!filter->user || slice_is(transfer->texts[TRANSFER_USER], filter->user)) &&
           (!filter->type || slice_is(transfer->texts[TRANSFER_TYPE], filter->type));
}

/* What both forms share. */

static bool reject(struct error *why, size_t key, const char *expected, struct slice got)
{
    error_set(why, EIO, "expected %s in %s, got %s", expected, keys[key], error_quote(got).text);
    return false;
}

/* 20240305120010.750000, in UTC. Old servers do not pad the microseconds, so ".75" is 75. */
static int64_t parse_time_us(struct slice text)
{
    struct slice clock = text, fraction = slice_of("0");
    slice_cut(text, ".", &clock, &fraction);
    uint64_t n, micros;
    if (clock.size != 14 || !slice_to_u64(clock, &n) || fraction.size > 6 ||
        !slice_to_u64(fraction, &micros))
        return MISSING;
    const int date = (int)(n / 1000000), time = (int)(n % 1000000);
    const struct civil civil = { date / 10000, date / 100 % 100, date % 100,
                                 time / 10000, time / 100 % 100, time % 100 };
    if (!civil_is_valid(civil) || civil.year < 1970 || civil.year == 9999)
        return MISSING;
    return civil_to_utc(civil) * MICROS_PER_S + (int64_t)micros;
}

/* Checks the required fields, and normalises those that the two forms spell differently. */
static bool complete(struct transfer *transfer, const struct slice values[KEYS], struct error *why)
{
    if (transfer->end_us == MISSING)
        return reject(why, KEY_DATE, "a time", values[KEY_DATE]);
    if (transfer->start_us == MISSING)
        return reject(why, KEY_START, "a time", values[KEY_START]);
    if (transfer->numbers[TRANSFER_NBYTES] == MISSING)
        return reject(why, TRANSFER_NBYTES, "a count", values[TRANSFER_NBYTES]);

    memcpy(transfer->texts, values + KEY_TEXTS, sizeof transfer->texts);
    if (!slice_is_upper(transfer->texts[TRANSFER_TYPE]))
        return reject(why, KEY_TEXTS + TRANSFER_TYPE, "an FTP verb like RETR",
                      transfer->texts[TRANSFER_TYPE]);
    if (slice_eat(&transfer->texts[TRANSFER_DEST], "["))
        slice_eat_end(&transfer->texts[TRANSFER_DEST], "]");
    if (slice_is(transfer->texts[TRANSFER_TASKID], "none"))
        transfer->texts[TRANSFER_TASKID].size = 0;
    return true;
}

/* The text log. Nothing is quoted, and this is one line:
 *
 *     DATE=20240305120010.750000 HOST=dtn01 PROG=globus-gridftp-server NL.EVNT=FTP_INFO
 *     START=20240305120000.250000 USER=user01 FILE=/data/T=300 final.h5 BUFFER=87040 BLOCK=262144
 *     NBYTES=4096 VOLUME=/ STREAMS=4 STRIPES=1 DEST=[192.0.2.7] TYPE=RETR CODE=226 TASKID=none */

static size_t find_key(struct slice name)
{
    size_t key = 0;
    while (key < KEYS && (!name.size || *name.data != *keys[key] || !slice_is(name, keys[key])))
        key++;
    return key;
}

/* A word without `=` continues a text, and unknown keys are passed over. */
static bool split_pairs(struct slice text, struct slice values[KEYS], struct error *why)
{
    size_t key = KEYS;
    for (struct slice word, name, value; (word = slice_word(&text)).size;) {
        if (!slice_cut(word, "=", &name, &value)) {
            if (key < KEYS)
                values[key].size = (size_t)(word.data + word.size - values[key].data);
        } else if ((key = find_key(name)) < KEYS) {
            if (values[key].data)
                return reject(why, key, "one value", word);
            values[key] = (struct slice){ word.data + name.size + 1, value.size };
        }
    }
    return true;
}

static bool split_line(struct slice line, struct slice values[KEYS], struct error *why)
{
    struct slice *file = &values[KEY_TEXTS + TRANSFER_FILE], head, rest, tail;
    if (!slice_cut(line, " FILE=", &head, &rest) ||
        !slice_cut_last(rest, " BUFFER=", file, &tail)) {
        error_set(why, EIO, "expected a transfer with FILE and BUFFER, got %s",
                  error_quote(line).text);
        return false;
    }

    /* A line that was cut within its path, with the next one written straight after it. */
    if (slice_cut(*file, " NL.EVNT=FTP_INFO START=", &tail, &tail))
        return reject(why, KEY_TEXTS + TRANSFER_FILE, "a path, not another record,", *file);
    return split_pairs(head, values, why) && split_pairs(slice_from(rest, file->size), values, why);
}

static bool parse_line(struct slice line, struct transfer *transfer, struct error *why)
{
    struct slice values[KEYS] = { { 0 } };
    if (!split_line(line, values, why))
        return false;
    for (size_t key = 0; key < TRANSFER_NUMBERS; key++) {
        int64_t *number = &transfer->numbers[key];
        *number = MISSING;
        if (values[key].data && (!slice_to_i64(values[key], number) || *number < 0))
            return reject(why, key, "a count", values[key]);
    }
    transfer->start_us = parse_time_us(values[KEY_START]);
    transfer->end_us = parse_time_us(values[KEY_DATE]);
    return complete(transfer, values, why);
}

/* Returns 1 if the line is a transfer, and 0 if not. */
static int read_line(struct input *in, struct slice line, const struct transfer_sink *sink,
                     struct error *err)
{
    struct transfer transfer;
    if (!slice_trim(line).size)
        return 0;
    if (parse_line(line, &transfer, err))
        return sink->take(sink->context, &transfer, err) < 0 ? -1 : 1;
    input_reject(in, "%s", err->text);
    in->has_lost_records |=
        slice_cut(line, "DATE=", NULL, NULL) || slice_cut(line, " TYPE=", NULL, NULL);
    return 0;
}

/* TASKID is the last key that is read, and is `none` or a UUID. A line that has all of it is whole
 * even without its line feed. */
static bool has_whole_task_id(struct slice line)
{
    if (!slice_cut_last(line, " TASKID=", NULL, &line))
        return false;
    const struct slice id = slice_word(&line);
    return slice_is(id, "none") || id.size == UUID_LENGTH;
}

int gridftp_read_log(struct input *in, const struct transfer_sink *sink, struct error *err)
{
    bool has_any = false;
    struct slice line;
    int status;
    while ((status = input_line(in, &line, err)) > 0 &&
           (status = read_line(in, line, sink, err)) >= 0)
        has_any |= status > 0;
    if (status == 0 && has_whole_task_id(in->unfinished))
        status = read_line(in, slice_trim(in->unfinished), sink, err);
    else if (status == 0)
        input_reject_unfinished(in);
    if (status < 0)
        return -1;
    return has_any || status > 0 ? 0 : input_fail_empty(in, "GridFTP transfer", err);
}

/* Elasticsearch.
 *
 *     {"DATE": "20240305120010.750000", "end_date": "2024-03-05T12:00:10.750Z", "NBYTES": 4096,
 *      "CODE": "226", "DEST": "192.0.2.7", "TYPE": "RETR", ...} */

/* The log's own stamps have microseconds, and the date fields only milliseconds. */
static int64_t document_time_us(const struct json_value *document, struct slice stamp,
                                const char *field)
{
    const int64_t at_us = parse_time_us(stamp);
    return at_us != MISSING ? at_us : es_time_us(json_get(document, field));
}

/* Log shippers turn [a,b] into a list, and a user name of digits into a number. */
static struct slice text_of(struct arena *arena, const struct json_value *field)
{
    if (!field || json_is(field, JSON_STRING))
        return slice_of(json_as_text(field));
    struct out out = out_to_memory(arena);
    if (!json_is(field, JSON_ARRAY)) {
        json_print(&out, field);
        return out_contents(&out);
    }
    json_each(item, field)
        out_printf(&out, "%s%s", text_of(arena, item).data, item->next ? "," : "");
    return out_contents(&out);
}

int gridftp_take(void *context, const struct json_value *document, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct transfer_sink *sink = context;
    struct transfer transfer;
    struct slice values[KEYS] = { { 0 } };
    for (size_t key = 0; key < TRANSFER_NUMBERS; key++) {
        const struct json_value *field = json_get(document, keys[key]);
        transfer.numbers[key] = json_as_int(field);
        if (field && transfer.numbers[key] < 0)
            return reject(err, key, "a count", text_of(&arena, field));
    }
    for (size_t key = KEY_TEXTS; key < KEYS; key++)
        values[key] = text_of(&arena, json_get(document, keys[key]));
    transfer.start_us = document_time_us(document, values[KEY_START], GRIDFTP_START_FIELD);
    transfer.end_us = document_time_us(document, values[KEY_DATE], GRIDFTP_END_FIELD);
    if (!complete(&transfer, values, err))
        return 0;
    return sink->take(sink->context, &transfer, err) < 0 ? -1 : 1;
}

struct es_query gridftp_query(struct arena *arena, const struct transfer_filter *filter)
{
    struct es_query query = { out_to_memory(arena), keys };
    if (filter) {
        es_where_before(&query, GRIDFTP_START_FIELD, filter->window.end_s);
        es_where_from(&query, GRIDFTP_END_FIELD, filter->window.start_s);
        es_where_is(&query, "USER", filter->user);
        es_where_is(&query, "TYPE", filter->type);
    }
    return query;
}
