#include "connectors/stamped_log.h"

#include "common/calendar.h"
#include "common/number.h"

#include <ctype.h>

struct stamped_log stamped_log_start(struct input *in)
{
    return (struct stamped_log){ in, .at_s = MISSING, .is_between_blocks = true,
                                 .next_s = MISSING };
}

/* Lines that are held back lie before the input's place. A parser that compares blocks also
 * compares their hosts, and a mark does not say whose heading came last. */
struct input_place stamped_log_tell(const struct stamped_log *log)
{
    struct input_place place;
    const bool can_resume = input_tell(log->in, &place) && !log->is_holding &&
                            !log->joined_stamp.size && !log->is_after_dashes &&
                            !(log->heading_host && log->parser_state);
    return can_resume ? place : (struct input_place){ 0 };
}

struct log_mark stamped_log_mark(const struct stamped_log *log)
{
    return (struct log_mark){ stamped_log_tell(log), log->at_s, log->has_begin };
}

struct stamped_log stamped_log_resume(struct input *in, const struct log_mark *mark, size_t number)
{
    return (struct stamped_log){ in,
                                 number + 1,
                                 mark->at_s,
                                 .stamp_line = mark->place.line,
                                 .last_work_s = MISSING,
                                 .has_begin = mark->has_begin };
}

void stamped_log_free(struct stamped_log *log)
{
    host_lines_free(&log->held);
    arena_free(&log->arena);
}

/* A line that was held back has an earlier number than the input has reached. */
static void reject_line(struct stamped_log *log, const char *what)
{
    const size_t reached = log->in->line;
    log->in->line = log->line.number;
    input_reject(log->in, "expected %s, got %s", what, error_quote(log->line.whole).text);
    log->in->line = reached;
}

void stamped_log_reject(struct stamped_log *log, const char *what)
{
    reject_line(log, what);
    log->unexplained += !slice_cut(log->line.whole, ": ", NULL, NULL);
}

int stamped_log_refuse(struct stamped_log *log, const char *what, struct error *err)
{
    log->is_refused = true;
    return fail_at(err, EIO, log->in->name, log->line.number,
                   "expected %s, got %s; mend or remove the line", what,
                   error_quote(log->line.whole).text);
}

int stamped_log_expect_once(struct stamped_log *log, struct slice key, struct error *err)
{
    const uint64_t hash = hash_bytes(key, log->line.host);
    if (log->blocks > 1 || map_add(&log->arena, &log->seen, SLICE_OF_OBJECT(hash)))
        return 0;
    log->is_refused = true;
    return fail_at(err, EIO, log->in->name, log->line.number,
                   "a second sample has begun, and neither has a time; write a line "
                   "`BEGIN <epoch seconds>` before each");
}

/* A writer that died in mid-line leaves the next run's stamp on the end of that line:
 * pika-OST0001_UUID    23035169280  8053BEGIN 1709641800 */
static inline bool find_trailing_stamp(struct slice *line)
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

static bool has_only(struct slice text, bool allows_alnum, const char *others)
{
    for (size_t i = 0; i < text.size; i++)
        if (!(allows_alnum && isalnum((unsigned char)text.data[i])) &&
            !strchr(others, text.data[i]))
            return false;
    return text.size > 0;
}

/* dshbak and `clush -b` put this above each host's output:
 * ---------------
 * oss[1-2] (2)
 * --------------- */
static bool read_heading(struct stamped_log *log, struct slice line)
{
    const bool is_after_dashes = log->is_after_dashes;
    log->is_after_dashes = slice_starts(line, "---") && has_only(line, false, "-");
    if (log->is_after_dashes || !is_after_dashes)
        return log->is_after_dashes;
    const struct slice hosts = slice_word(&line);
    if (!has_only(hosts, true, "-._,[]") || (line.size && !slice_starts(line, " (")))
        return false;
    log->heading_host = hash_bytes(hosts, 0);
    return true;
}

/* Beside BEGIN lines, a date is a remark unless it clearly stands for another sample. */
static struct stamp read_stamp(struct stamped_log *log, struct slice text, bool has_host)
{
    const struct stamp stamp = stamp_parse(text, log->at_s);
    log->has_begin |= stamp.kind == STAMP_BEGIN;
    if (stamp.kind == STAMP_DATE && log->has_begin &&
        (has_host || stamp.at_s == MISSING || log->at_s == MISSING ||
         log->in->line == log->stamp_line + 1 || stamp.at_s < log->at_s + MINUTE_S))
        return (struct stamp){ STAMP_NONE, MISSING };
    return stamp;
}

/* 1 if `log->line` is to be given now, and 0 if it is held back or says nothing. */
static int sort_line(struct stamped_log *log, struct error *err)
{
    struct log_line *line = &log->line;
    struct slice host = slice_of("");
    line->stamp = read_stamp(log, line->text, false);
    if (line->stamp.kind != STAMP_NONE)
        log->is_after_dashes = false;
    else if (read_heading(log, line->text))
        return 0;
    else if (host_prefix_eat(&line->text, &host))
        line->stamp = read_stamp(log, line->text, true);
    if (line->text.size == 0)
        return 0;

    if (line->stamp.kind == STAMP_NONE && find_trailing_stamp(&line->text)) {
        input_reject(log->in, "the line was cut short by the next BEGIN");
        line->stamp = read_stamp(log, line->text, false);
        host.size = 0;
    }
    if (host.size == 0 && line->stamp.kind != STAMP_NONE && log->is_holding) {
        log->waiting = *line; /* its text lasts, since no more input is read until it is given */
        log->is_releasing = true;
        return 0;
    }
    if (host.size == 0 && !log->held.current.has_stamp)
        return 1;
    line->host = hash_bytes(host, 0);
    log->is_holding = true;
    if (!host_lines_add(&log->held, host, line))
        return fail_at(
            err, EFBIG, log->in->name, line->number,
            "one sample has over %s of lines with a host's name; keep a log for each host",
            human_bytes(HOST_LINES_MAX_BYTES).text);
    return 0;
}

/* Whether a line that was held back has become `log->line`. */
static bool take_held_line(struct stamped_log *log)
{
    const struct log_line *line = host_lines_next(&log->held);
    while (!line && log->is_releasing && host_lines_release(&log->held))
        line = host_lines_next(&log->held);
    if (!line && log->is_releasing) {
        host_lines_free(&log->held);
        log->is_holding = log->is_releasing = false;
        line = log->waiting.number ? &log->waiting : NULL;
    }
    if (line)
        log->line = *line;
    return line != NULL;
}

/* /scratch 1024 0 0 - 12 10 20 6d23h59m57s */
static bool ends_like_quota(struct slice line)
{
    const struct slice grace = slice_last_word(&line);
    size_t words = 1;
    while (words < 8 && slice_word(&line).size)
        words++;
    return words == 8 &&
           (slice_is(grace, "-") || slice_is(grace, "none") || slice_is(grace, "expired") ||
            (slice_ends(grace, "s") && has_only(grace, false, "0123456789wdhms")));
}

/* nas:/home 1000 600 400 60% /home
 * A row of `lfs df` that was cut before its "]" ends in the same way. */
static bool ends_like_df(struct slice line)
{
    struct slice before;
    return slice_cut(line, " /", &before, NULL) &&
           (slice_ends(slice_trim(before), "%") || slice_ends(slice_trim(before), " -")) &&
           !slice_cut(before, "_UUID", NULL, NULL) && !slice_cut(before, "summary:", NULL, NULL);
}

/* 10.0.0.1@o2ib2 */
static bool ends_like_address(struct slice line)
{
    static const char *const networks[] = { "tcp", "o2ib", "gni", "kfi", "efa", "lo" };
    struct slice network;
    if (!slice_cut_last(slice_last_word(&line), "@", NULL, &network))
        return false;
    for (size_t i = 0; i < COUNT_OF(networks); i++)
        if (slice_starts(network, networks[i]))
            return true;
    return false;
}

/* Whether a line without its LF is whole all the same. The parsers of JSON, of GPFS's -Y output and
 * of `df` look further into whether such an end is the true one. */
static bool is_whole(struct slice line)
{
    const bool is_counter = slice_ends(line, " }");
    const bool is_target = slice_ends(line, "]") && memchr(line.data, '%', line.size);
    const bool is_json =
        slice_ends(line, "}") && (line.size == 1 || slice_cut(line, "{\"", NULL, NULL));
    const bool is_gpfs = slice_ends(line, ":") && slice_cut(line, ":::", NULL, NULL);
    return is_counter || is_target || is_json || is_gpfs || ends_like_quota(line) ||
           ends_like_df(line) || ends_like_address(line);
}

static int read_input(struct stamped_log *log, struct slice *text, struct error *err)
{
    struct input *in = log->in;
    if (log->joined_stamp.size) {
        *text = log->joined_stamp;
        log->joined_stamp.size = 0;
        return 1;
    }
    int more = input_line(in, text, err);
    if (more == 0 && is_whole(slice_trim(in->unfinished))) {
        in->is_complete = true;
        in->unfinished.size = 0;
        more = input_line(in, text, err);
        log->unended_line = in->line;
    }
    struct slice stamp = *text;
    if (more > 0 && find_trailing_stamp(&stamp) &&
        is_whole(slice_trim(slice_head(*text, text->size - stamp.size)))) {
        text->size -= stamp.size;
        log->joined_stamp = stamp;
        log->unended_line = in->line;
    }
    return more;
}

/* Nearly all of job_stats is lines of a list, which need none of the work of sort_line():
 * - job_id:          dd.0
 *   snapshot_time:   1709640000 */
static inline bool is_list_line(struct slice line)
{
    return line.size > 2 && (line.data[0] == ' ' || line.data[0] == '-') && line.data[1] == ' ' &&
           line.data[2] >= 'a' && line.data[2] <= 'z' && !find_trailing_stamp(&line);
}

struct slice stamped_log_peek(const struct stamped_log *log)
{
    return log->is_holding || log->is_between_blocks || log->joined_stamp.size
               ? (struct slice){ 0 }
               : input_peek(log->in);
}

size_t stamped_log_list_line(struct slice bytes, struct slice *line)
{
    const char *end = bytes.size ? memchr(bytes.data, '\n', bytes.size) : NULL;
    if (!end)
        return 0;
    struct slice text = slice_head(bytes, (size_t)(end - bytes.data));
    const size_t size = text.size + 1;
    slice_eat_end(&text, "\r");
    *line = text;
    if (!is_list_line(text) || text.data[text.size - 1] <= ' ')
        return 0;
    return text.data[text.size - 1] == '}' || !memchr(text.data, '=', text.size) ? size : 0;
}

/* 1 with `log->line` set; 0 at the end of the log. */
static int next_line(struct stamped_log *log, struct error *err)
{
    for (;;) {
        if (log->is_holding && take_held_line(log))
            return 1;
        struct slice text = { 0 };
        const int more = read_input(log, &text, err);
        if (more == 0 && log->is_holding) {
            log->waiting.number = 0;
            log->is_releasing = true;
            continue;
        }
        if (more <= 0)
            return more;

        const bool is_plain = is_list_line(text) && !log->held.current.has_stamp;
        if (!is_plain)
            slice_eat(&text, "\xef\xbb\xbf"); /* files with byte-order marks, concatenated */
        text = slice_trim(text);
        log->line = (struct log_line){ text, text, log->in->line, log->heading_host };
        const int is_given = is_plain ? 1 : text.size ? sort_line(log, err) : 0;
        if (is_given)
            return is_given;
    }
}

int stamped_log_line(struct stamped_log *log, struct slice *line, struct error *err)
{
    if (log->is_between_blocks)
        return 0;
    const int more = next_line(log, err);
    if (more < 0)
        return -1;
    if (more && log->line.stamp.kind == STAMP_NONE) {
        *line = log->line.text;
        return 1;
    }
    log->is_between_blocks = true;
    log->has_ended = !more;
    log->next_s = more ? log->line.stamp.at_s : MISSING;
    if (more && log->next_s == MISSING)
        reject_line(log, "BEGIN and epoch seconds");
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
    log->stamp_line = log->line.number;
    log->unexplained = 0;
    log->last_work_s = MISSING;
    log->is_between_blocks = log->is_refused = false;
    return 1;
}
