#include "connectors/pbs/qstat_scan.h"

#include "common/out.h"
#include "connectors/pbs/values.h"

#include <ctype.h>

#define NO_LEVEL (-1)

enum string_state {
    NO_STRING,
    IN_STRING,
    AFTER_QUOTE, /* which has ended the string if the right thing follows */
    AFTER_COMMA, /* and likewise a quote and a comma */
};

struct scanner {
    struct input *in;
    struct qstat_sink sink;
    int depth; /* the level of the members that come next; 0 between replies */
    enum string_state string;
    bool is_indented;

    /* For indented text. */
    struct out host;     /* what pdsh has put before each line */
    size_t margin, step; /* the indent of the reply's brace, and of each level within it */
    bool follows_brace;  /* the last line ended in one that opens */
    bool follows_close;  /* the last line was a closing brace and a comma */
    size_t first_margin, first_step; /* of the first reply that was indented */

    /* For other text. */
    struct out token, key;
    size_t string_size; /* of `token`, as far as the last quote */
    bool is_escaped;
    uint64_t arrays; /* a bit for each depth at which an array is open */
};

static int give(const struct scanner *s, struct qstat_item item, struct error *err)
{
    return item.level > QSTAT_RESOURCE ? 0 : s->sink.take(s->sink.context, &item, err);
}

/* Text that is not indented, a byte at a time. */

static void clear(struct out *out)
{
    out->next = out->buffer;
}

static int end_value(struct scanner *s, struct error *err)
{
    const struct qstat_item item = { QSTAT_VALUE, s->depth, out_contents(&s->key),
                                     out_contents(&s->token) };
    clear(&s->token);
    clear(&s->key);
    return item.key.size > 0 ? give(s, item, err) : 0;
}

static uint64_t array_bit(int depth)
{
    return UINT64_C(1) << MIN(depth, 63);
}

static int take_outside_string(struct scanner *s, char c, struct error *err)
{
    if (c == ':') {
        const struct slice key = slice_from(out_contents(&s->token), 1);
        clear(&s->key);
        out_bytes(&s->key, key.data, key.size - (key.size > 0));
        clear(&s->token);
    } else if (c == '{' || c == '[') {
        const struct qstat_item item = { QSTAT_OPEN, s->depth, out_contents(&s->key) };
        s->depth = MIN(s->depth, INT32_MAX - 1) + 1;
        s->arrays = c == '[' ? s->arrays | array_bit(s->depth) : s->arrays & ~array_bit(s->depth);
        clear(&s->key);
        clear(&s->token);
        return give(s, item, err);
    } else if (c == ',' || c == '}' || c == ']') {
        if (end_value(s, err) < 0)
            return -1;
        if (c != ',' && s->depth > 0)
            return give(s, (struct qstat_item){ QSTAT_CLOSE, --s->depth }, err);
    } else if (!isspace((unsigned char)c)) {
        out_char(&s->token, c);
        s->string = c == '"' && s->depth > 0 ? IN_STRING : NO_STRING;
    }
    return 0;
}

static int take_byte(struct scanner *s, char c, struct error *err)
{
    const bool is_next_key = s->string == AFTER_COMMA && c == '"';
    const bool ends_string =
        s->string == AFTER_QUOTE &&
        (c == ':' || c == '}' || c == ']' || (c == ',' && (s->arrays & array_bit(s->depth))));
    if (is_next_key || ends_string) {
        s->token.next = s->token.buffer + s->string_size;
        s->string = NO_STRING;
    }
    if (is_next_key && end_value(s, err) < 0)
        return -1;
    if (s->string == NO_STRING)
        return take_outside_string(s, c, err);

    out_char(&s->token, c);
    if (c == '"' && !s->is_escaped) {
        s->string = AFTER_QUOTE;
        s->string_size = out_contents(&s->token).size;
    } else if (!isspace((unsigned char)c)) {
        s->string = s->string == AFTER_QUOTE && c == ',' ? AFTER_COMMA : IN_STRING;
    }
    s->is_escaped = c == '\\' && !s->is_escaped;
    return 0;
}

static int take_bytes(struct scanner *s, struct slice text, struct error *err)
{
    for (size_t i = 0; i < text.size; i++)
        if (take_byte(s, text.data[i], err) < 0)
            return -1;
    if (out_contents(&s->token).size > INPUT_MAX_LINE)
        return fail_at(err, EFBIG, s->in->name, s->in->line, "a value is longer than %d MiB",
                       (int)(INPUT_MAX_LINE / MIB));
    return 0;
}

/* Indented text, a line at a time. */

struct line {
    struct slice text; /* without its indent and its comma */
    size_t indent;
    int level;
    bool has_comma, is_close;
    struct slice key, value; /* the key is empty unless it reads as a member */
};

static struct line cut_line(const struct scanner *s, struct slice text)
{
    struct line line = { slice_trim(text), .level = NO_LEVEL };
    line.indent = line.text.size > 0 ? (size_t)(line.text.data - text.data) : 0;
    if (line.indent >= s->margin && s->step > 0 && (line.indent - s->margin) % s->step == 0)
        line.level = (int)((line.indent - s->margin) / s->step);
    line.has_comma = slice_eat_end(&line.text, ",");
    line.is_close = slice_is(line.text, "}") || slice_is(line.text, "]");
    if (slice_starts(line.text, "\"") &&
        slice_cut(slice_from(line.text, 1), "\":", &line.key, &line.value))
        line.value = slice_trim(line.value);
    return line;
}

/* A newline in a variable's name leaves its value, which may be a number, on a later line. */
static enum string_state state_after(const struct line *line)
{
    struct slice number;
    const bool may_end = slice_ends(line->text, "\"") ||
                         (slice_cut_last(line->text, "\":", NULL, &number) &&
                          slice_has_only(number, "0123456789+-. abcdefinptxyABCDEFINPTXY"));
    return !may_end ? IN_STRING : line->has_comma ? AFTER_COMMA : AFTER_QUOTE;
}

static bool is_past_string(const struct scanner *s, const struct line *line)
{
    if (s->string == AFTER_COMMA)
        return line->level == s->depth && slice_starts(line->text, "\"");
    if (s->string == AFTER_QUOTE)
        return line->level == s->depth - 1 && line->is_close;
    return s->string == NO_STRING;
}

static int give_misplaced(const struct scanner *s, const struct line *line, struct error *err)
{
    return give(s, (struct qstat_item){ QSTAT_MISPLACED, line->level, line->key }, err);
}

static int take_close(struct scanner *s, const struct line *line, struct error *err)
{
    if (line->level >= QSTAT_RESOURCE && s->depth == QSTAT_RESOURCE)
        return 0;
    if (line->level != s->depth - 1 && give_misplaced(s, line, err) < 0)
        return -1;
    if (line->level != s->depth - 1 && line->level != QSTAT_JOB)
        return 0;
    s->depth = line->level;
    return give(s, (struct qstat_item){ QSTAT_CLOSE, line->level }, err);
}

static int take_member(struct scanner *s, const struct line *line, struct error *err)
{
    const bool opens = slice_is(line->value, "{") || slice_is(line->value, "[");
    if (line->level != s->depth)
        return give_misplaced(s, line, err);
    if (opens) {
        s->depth = MIN(s->depth + 1, QSTAT_RESOURCE);
        return line->level == QSTAT_RESOURCE
                   ? 0
                   : give(s, (struct qstat_item){ QSTAT_OPEN, line->level, line->key }, err);
    }
    if (slice_starts(line->value, "{") && line->level < QSTAT_RESOURCE) {
        const int status = take_bytes(s, line->text, err);
        s->depth = line->level;
        s->string = NO_STRING;
        return status;
    }
    const bool is_string = slice_starts(line->value, "\"") || !line->value.data;
    if (is_string && line->level >= QSTAT_ATTRIBUTE)
        s->string =
            line->value.size > 1 && slice_ends(line->value, "\"") ? state_after(line) : IN_STRING;
    const struct slice value = s->string == IN_STRING ? (struct slice){ 0 } : line->value;
    return give(s, (struct qstat_item){ QSTAT_VALUE, line->level, line->key, value }, err);
}

static int take_line(struct scanner *s, const struct line *line, struct error *err)
{
    if (!is_past_string(s, line)) {
        s->string = state_after(line);
        const bool is_job = line->level == QSTAT_JOB && slice_is(line->value, "{");
        const bool ends_list =
            line->is_close && line->level == QSTAT_ATTRIBUTE && s->depth == QSTAT_ATTRIBUTE;
        return is_job || ends_list ? give_misplaced(s, line, err) : 0;
    }
    s->string = NO_STRING;
    if (line->level != NO_LEVEL && line->is_close)
        return take_close(s, line, err);
    if (line->level > QSTAT_REPLY && slice_starts(line->text, "\""))
        return take_member(s, line, err);
    if (s->depth == 0 && line->text.size > 0 && !line->is_close && !slice_is(line->text, "["))
        input_reject(s->in, "expected a reply of qstat -f -F json");
    return 0;
}

/* Replies. */

static void begin_reply(struct scanner *s, bool is_indented)
{
    s->depth = is_indented;
    s->is_indented = is_indented;
    s->string = NO_STRING;
    s->is_escaped = false;
    clear(&s->token);
    clear(&s->key);
}

/* login1: { */
static void find_host(struct scanner *s, struct slice text)
{
    struct slice host, rest;
    if (slice_cut(text, ": ", &host, &rest) && pbs_is_host(host) && slice_starts(rest, "{")) {
        clear(&s->host);
        out_bytes(&s->host, text.data, host.size + 2);
    }
}

/* A reply that was cut short is followed at once by the next, even in the middle of a line. */
static bool starts_next_reply(const struct scanner *s, const struct line *line)
{
    if (!s->is_indented)
        return line->indent == 0 && slice_starts(line->text, "{\"timestamp\":");
    return s->follows_brace && line->level == QSTAT_HEADER && slice_is(line->key, "timestamp");
}

/* A user's text may close the reply and open one that is laid out otherwise. The next true job then
 * shows where the first goes on. */
static bool resumes_first_reply(const struct scanner *s, const struct line *line)
{
    const bool has_changed =
        !s->is_indented || s->margin != s->first_margin || s->step != s->first_step;
    return has_changed && s->first_step > 0 && s->follows_close && slice_is(line->value, "{") &&
           line->indent == s->first_margin + QSTAT_JOB * s->first_step && line->key.size > 0 &&
           isdigit((unsigned char)*line->key.data);
}

static int read_line(struct scanner *s, struct slice text, struct error *err)
{
    static const struct qstat_item reply = { QSTAT_OPEN, QSTAT_REPLY };
    if (s->depth == 0 && s->step == 0)
        find_host(s, text);
    slice_eat(&text, out_contents(&s->host).data);
    struct line line = cut_line(s, text);
    if (line.text.size == 0 && s->string == NO_STRING && !line.has_comma)
        return 0;
    if (resumes_first_reply(s, &line)) {
        begin_reply(s, true);
        s->margin = s->first_margin;
        s->step = s->first_step;
        s->depth = line.level = QSTAT_JOB;
    }
    s->follows_close = line.is_close && line.has_comma;
    const bool starts_reply =
        s->depth == 0 ? slice_starts(line.text, "{") : s->step > 0 && starts_next_reply(s, &line);
    s->follows_brace = slice_ends(line.text, "{");
    if (starts_reply) {
        const bool is_brace = slice_is(line.text, "{");
        begin_reply(s, is_brace || line.key.size > 0);
        if (s->is_indented && give(s, reply, err) < 0)
            return -1;
        if (is_brace) {
            s->margin = line.indent;
            s->step = 0;
            return 0;
        }
        s->step = MAX(s->step, 1);
    } else if (s->depth > 0 &&
               s->step == 0) { /* the first member shows how the reply is laid out */
        s->is_indented = line.indent > s->margin;
        s->step = s->is_indented ? line.indent - s->margin : 1;
        line = cut_line(s, text);
        if (s->is_indented && s->first_step == 0) {
            s->first_margin = s->margin;
            s->first_step = s->step;
        }
    }
    if (!s->is_indented && (s->depth > 0 || starts_reply))
        return take_bytes(s, text, err);
    return take_line(s, &line, err);
}

/* A reply that is all on one line may be longer than any line is allowed to be. */
static int read_long_line(struct scanner *s, struct error *err)
{
    struct slice start;
    if (err->code != EFBIG || (s->depth > 0 && s->is_indented) ||
        input_chunk(s->in, &start, err) <= 0)
        return -1;
    if (s->depth == 0) {
        if (!slice_starts(start, "{"))
            return -1;
        begin_reply(s, false);
        s->step = 1;
    }
    return take_bytes(s, start, err);
}

int qstat_scan(struct input *in, struct qstat_sink sink, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct scanner s = { in, sink, .host = out_to_memory(&arena), .token = out_to_memory(&arena),
                         .key = out_to_memory(&arena) };
    in->is_complete = true; /* a closing brace shows that a reply is whole */
    for (bool is_rest_of_line = false;;) {
        struct slice line;
        const int more = input_line(in, &line, err);
        if (more == 0)
            return 0;
        if ((more < 0          ? read_long_line(&s, err)
             : is_rest_of_line ? take_bytes(&s, line, err)
                               : read_line(&s, line, err)) < 0)
            return -1;
        is_rest_of_line = more < 0;
    }
}
