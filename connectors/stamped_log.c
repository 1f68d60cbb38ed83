#include "connectors/stamped_log.h"

#include "common/calendar.h"

/* The year 3000. A later stamp is probably in milliseconds, and is rejected. */
#define LAST_STAMP_S INT64_C(32503680000)

struct stamped_log stamped_log_start(struct input *in)
{
    return (struct stamped_log){ in, .at_s = MISSING, .is_between_blocks = true,
                                 .next_s = MISSING };
}

/* 1709640000, 1709640000.25 or 2024-03-05T12:00:00Z */
static int64_t read_stamp(struct slice text, int64_t previous_s)
{
    double seconds;
    int64_t at_s = MISSING;
    if (slice_to_double(text, &seconds))
        at_s = seconds >= 1 && seconds < (double)LAST_STAMP_S ? (int64_t)seconds : MISSING;
    else if (!time_parse(text, previous_s, &at_s))
        return MISSING;
    return at_s > 0 && at_s < LAST_STAMP_S ? at_s : MISSING;
}

/* A writer that died in mid-line leaves the next run's stamp on the end of that line:
 * pika-OST0001_UUID    23035169280  8053BEGIN 1709641800 */
static bool find_trailing_stamp(struct slice *line)
{
    const size_t size = sizeof "BEGIN 1709641800" - 1;
    if (line->size <= size || line->data[line->size - size] != 'B')
        return false;
    const struct slice tail = slice_from(*line, line->size - size);
    uint64_t stamp;
    if (!slice_starts(tail, "BEGIN ") || !slice_to_u64(slice_from(tail, strlen("BEGIN ")), &stamp))
        return false;
    *line = tail;
    return true;
}

/* BEGIN 1709640000 */
static bool ends_block(struct stamped_log *log, struct slice line)
{
    if (line.data[0] != 'B') {
        if (!find_trailing_stamp(&line))
            return false;
        input_reject(log->in, "the line was cut short by the next BEGIN");
    }
    if (!slice_is(slice_word(&line), "BEGIN"))
        return false;
    line = slice_trim(line);
    log->next_s = read_stamp(line, log->at_s);
    if (log->next_s == MISSING)
        input_reject(log->in, "expected epoch seconds after BEGIN, got %s", error_quote(line).text);
    return true;
}

int stamped_log_line(struct stamped_log *log, struct slice *line, struct error *err)
{
    while (!log->is_between_blocks) {
        const int more = input_line(log->in, line, err);
        if (more < 0)
            return -1;
        if (more == 0) {
            log->is_between_blocks = log->has_ended = true;
            break;
        }
        if (slice_starts(*line, "\xef\xbb\xbf")) /* files with byte-order marks, concatenated */
            *line = slice_from(*line, 3);
        *line = slice_trim(*line);
        if (line->size == 0)
            continue;
        if (!ends_block(log, *line))
            return 1;
        log->is_between_blocks = true;
    }
    return 0;
}

int stamped_log_next(struct stamped_log *log, struct error *err)
{
    struct slice line;
    while (!log->is_between_blocks)
        if (stamped_log_line(log, &line, err) < 0)
            return -1;
    if (log->has_ended)
        return 0;
    log->blocks++;
    log->at_s = log->next_s;
    log->is_between_blocks = false;
    return 1;
}
