/* The parser of json_read.h. */
#include "connectors/json_read.h"

#define REPLACEMENT_CHARACTER 0xfffd

struct parser {
    struct arena *arena;
    const char *start, *at, *end;
    const char *config_file; /* NULL unless the text is a config */
    int max_depth;
    int values;
    uint32_t line;
    const char *last_key;
    struct error *err;
};

static struct slice rest(const struct parser *p)
{
    return (struct slice){ p->at, (size_t)(p->end - p->at) };
}

static bool take_char(struct parser *p, char c)
{
    const bool is_next = p->at < p->end && *p->at == c;
    p->at += is_next;
    return is_next;
}

static bool take_word(struct parser *p, const char *word)
{
    const bool is_next = slice_starts(rest(p), word);
    p->at += is_next ? strlen(word) : 0;
    return is_next;
}

/* Errors. */

static int fail_config(const struct parser *p, const char *problem)
{
    return fail_at(p->err, EINVAL, p->config_file, p->line, "%s", problem);
}

/* For a config, names the last key that was read and quotes the text where the parser stopped. */
static int fail_syntax(const struct parser *p)
{
    if (!p->config_file)
        return fail(p->err, EIO, "not JSON, or cut short, near byte %td", p->at - p->start);

    struct slice found = slice_head(rest(p), 30), later;
    slice_cut(found, "\n", &found, &later);
    found = slice_trim(found);
    return fail_at(p->err, EINVAL, p->config_file, p->line,
                   "%snot valid JSON at %s; look for a missing comma, quote or bracket",
                   p->last_key ? arena_printf(p->arena, "after %.200s: ", p->last_key) : "",
                   found.size ? arena_printf(p->arena, "'%.*s'", SLICE_ARG(found)) : "the end");
}

static int fail_depth(const struct parser *p)
{
    if (p->config_file)
        return fail_config(p, arena_printf(p->arena, "nested more than %d deep", p->max_depth));
    return fail(p->err, EFBIG, "JSON nested over %d deep", p->max_depth);
}

/* White space and comments. */

static void advance_to(struct parser *p, const char *place)
{
    for (; p->at < place; p->at++)
        p->line += *p->at == '\n';
}

/* 1 after passing a comment, and 0 if none starts here. */
static int skip_comment(struct parser *p)
{
    struct slice comment = rest(p), after;
    if (slice_eat(&comment, "#") || slice_eat(&comment, "//")) {
        slice_cut(comment, "\n", &comment, &after);
        p->at = comment.data + comment.size;
        return 1;
    }
    if (!slice_eat(&comment, "/*"))
        return 0;
    if (!slice_cut(comment, "*/", &comment, &after))
        return fail_config(p, "this comment is never closed");
    advance_to(p, comment.data + comment.size + strlen("*/"));
    return 1;
}

static int skip_space(struct parser *p)
{
    int status;
    do {
        while (p->at<p->end && * p->at> '\0' && *p->at <= ' ')
            p->line += *p->at++ == '\n';
    } while ((status = p->config_file ? skip_comment(p) : 0) > 0);
    return status;
}

/* Strings. */

static char *put_utf8(char *to, uint64_t code)
{
    static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

/* Takes \uXXXX if its value is from `low` to `high`. */
static bool take_code_unit(struct parser *p, uint64_t low, uint64_t high, uint64_t *unit)
{
    struct slice digits = slice_head(rest(p), 6);
    if (!slice_eat(&digits, "\\u") || digits.size != 4 || !slice_to_hex(digits, unit) ||
        *unit < low || *unit > high)
        return false;
    p->at += 6;
    return true;
}

/* Takes the escape whose backslash is next, and gives the character that it stands for. */
static bool take_escape(struct parser *p, uint64_t *code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, p->at[1], sizeof letters - 1);
    uint64_t low;
    if (letter) {
        *code = (unsigned char)meanings[letter - letters];
        p->at += 2;
    } else if (!take_code_unit(p, 0, 0xffff, code)) {
        return false;
    } else if (*code >= 0xd800 && *code < 0xdc00 && take_code_unit(p, 0xdc00, 0xdfff, &low)) {
        *code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
    } else if (*code == 0 || (*code >= 0xd800 && *code <= 0xdfff)) {
        *code = REPLACEMENT_CHARACTER;
    }
    return true;
}

/* Reads a string whose opening quote has been taken. */
static int parse_string(struct parser *p, const char **text)
{
    const char *close = p->at;
    size_t nuls = 0;
    for (; close < p->end && *close != '"' && !(*close == '\n' && p->config_file); close++) {
        nuls += *close == '\0';
        close += *close == '\\' && close + 1 < p->end;
    }
    if (close == p->end || *close != '"')
        return p->config_file ? fail_config(p, "this string is never closed") : fail_syntax(p);

    /* An escape is longer than what it stands for, so only a bare NUL needs more space. */
    char *to = arena_alloc_raw(p->arena, (size_t)(close - p->at) + 2 * nuls + 1, 1);
    *text = to;
    while (p->at < close) {
        uint64_t code = REPLACEMENT_CHARACTER;
        if (*p->at != '\\' && *p->at != '\0')
            *to++ = *p->at++;
        else if (take_char(p, '\0') || take_escape(p, &code))
            to = put_utf8(to, code);
        else
            return fail_syntax(p);
    }
    *to = '\0';
    p->at++;
    return 0;
}

/* Numbers. */

static bool take_digits(struct parser *p)
{
    const char *start = p->at;
    while (p->at < p->end && *p->at >= '0' && *p->at <= '9')
        p->at++;
    return p->at > start;
}

/* Beyond the standard, 007, 7. and -.7 are numbers, because configs may hold them. */
static bool take_number(struct parser *p)
{
    const char *start = p->at;
    const bool has_sign = take_char(p, '-');
    bool is_valid = take_digits(p);
    if ((is_valid || has_sign) && take_char(p, '.'))
        is_valid |= take_digits(p);
    if (is_valid && (take_char(p, 'e') || take_char(p, 'E'))) {
        if (!take_char(p, '+'))
            take_char(p, '-');
        is_valid = take_digits(p);
    }
    if (!is_valid)
        p->at = start;
    return is_valid;
}

/* Values. */

static int parse_value(struct parser *p, struct json_value *value, int depth);

static int parse_key(struct parser *p, struct json_value *member)
{
    if (!take_char(p, '"'))
        return fail_syntax(p);
    if (parse_string(p, &member->key) < 0 || skip_space(p) < 0)
        return -1;
    if (!take_char(p, ':'))
        return fail_syntax(p);
    p->last_key = member->key;
    return skip_space(p);
}

/* Reads an array or object whose opening bracket has been taken. */
static int parse_members(struct parser *p, struct json_value *parent, int depth)
{
    if (depth > p->max_depth)
        return fail_depth(p);
    const char closer = parent->kind == JSON_OBJECT ? '}' : ']';
    const struct json_value **link = &parent->first;
    do {
        if (skip_space(p) < 0)
            return -1;
        if ((!parent->first || p->config_file) && take_char(p, closer))
            return 0;
        if (!p->config_file && ++p->values > JSON_READ_MAX_VALUES)
            return fail(p->err, EFBIG, "JSON of over %d values", JSON_READ_MAX_VALUES);

        struct json_value *member = arena_alloc_raw(p->arena, 1, sizeof *member);
        *member = (struct json_value){ .line = p->line };
        *link = member;
        link = &member->next;
        if ((parent->kind == JSON_OBJECT && parse_key(p, member) < 0) ||
            parse_value(p, member, depth) < 0 || skip_space(p) < 0)
            return -1;
    } while (take_char(p, ','));
    return take_char(p, closer) ? 0 : fail_syntax(p);
}

static bool take_null(struct parser *p)
{
    if (take_word(p, "null"))
        return true;
    return !p->config_file &&
           (take_word(p, "NaN") || take_word(p, "Infinity") || take_word(p, "-Infinity"));
}

static int parse_value(struct parser *p, struct json_value *value, int depth)
{
    const char *start = p->at;
    if (take_char(p, '"')) {
        value->kind = JSON_STRING;
        return parse_string(p, &value->text);
    }
    if (take_char(p, '[') || take_char(p, '{')) {
        value->kind = *start == '[' ? JSON_ARRAY : JSON_OBJECT;
        return parse_members(p, value, depth + 1);
    }
    if (take_number(p))
        value->kind = JSON_NUMBER;
    else if (take_word(p, "true") || take_word(p, "false"))
        value->kind = JSON_BOOL;
    else
        return take_null(p) ? 0 : fail_syntax(p);
    value->text = arena_copy(p->arena, start, (size_t)(p->at - start));
    return 0;
}

static const struct json_value *parse_document(struct parser *p, struct slice text)
{
    p->start = p->at = text.size ? text.data : "";
    p->end = p->start + text.size;
    p->line = 1;
    const char *nul = p->config_file ? memchr(p->start, '\0', text.size) : NULL;
    if (nul) {
        advance_to(p, nul);
        fail_config(p, "holds a NUL byte");
        return NULL;
    }

    take_word(p, "\xef\xbb\xbf"); /* a byte order mark */
    if (skip_space(p) < 0)
        return NULL;
    struct json_value *root = arena_new(p->arena, struct json_value);
    root->line = p->line;
    if (parse_value(p, root, 0) < 0 || skip_space(p) < 0 || (p->at < p->end && fail_syntax(p) < 0))
        return NULL;
    return root;
}

const struct json_value *json_parse(struct arena *arena, struct slice text, struct error *err)
{
    struct parser parser = { arena, .max_depth = JSON_READ_MAX_DEPTH, .err = err };
    return parse_document(&parser, text);
}

const struct json_value *json_parse_config(struct arena *arena, struct slice text, const char *file,
                                           int max_depth, struct error *err)
{
    struct parser parser = { arena, .config_file = file, .max_depth = max_depth, .err = err };
    return parse_document(&parser, text);
}
