/* JSON with comments. cJSON does the parsing; a first pass blanks what it would refuse and notes
 * the line of each key and value, which it does not keep. */
#include "resolvers/config/value.h"

#include <cjson/cJSON.h>

struct token {
    size_t line;
    struct slice text;
};

struct scan {
    struct arena *arena;
    const char *file;
    char *text;
    size_t size;
    VEC(struct token) tokens; /* the keys and values, in order */
    size_t next_token;
};

static size_t line_at(const struct scan *scan, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < MIN(offset, scan->size); i++)
        line += scan->text[i] == '\n';
    return line;
}

/* The length of the comment that `text` starts with: 0 for none, SIZE_MAX if it never ends. */
static size_t comment_length(const char *text)
{
    if (text[0] == '#' || (text[0] == '/' && text[1] == '/'))
        return strcspn(text, "\n");
    if (text[0] != '/' || text[1] != '*')
        return 0;
    const char *end = strstr(text + 2, "*/");
    return end ? (size_t)(end - text) + 2 : SIZE_MAX;
}

static size_t token_length(const char *text)
{
    if (text[0] != '"')
        return MAX(strcspn(text, " \t\r\n{}[],:\"/#"), 1);
    size_t length = 1;
    while (text[length] && text[length] != '"' && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

static int prepare(struct scan *scan, struct error *err)
{
    char *comma = NULL; /* the last token, if it was one */
    size_t line = 1, depth = 0;
    for (char *at = scan->text; *at;) {
        const size_t comment = comment_length(at);
        if (comment == SIZE_MAX)
            return fail_at(err, EINVAL, scan->file, line, "this comment is never closed");
        if (comment || strchr(" \t\r\n", *at)) {
            for (const char *end = at + MAX(comment, 1); at < end; at++) {
                line += *at == '\n';
                *at = *at == '\n' ? '\n' : ' ';
            }
            continue;
        }
        const size_t length = token_length(at);
        if (*at == '"' && (length < 2 || at[length - 1] != '"'))
            return fail_at(err, EINVAL, scan->file, line, "this string is never closed");
        if (strchr("[{", *at) && ++depth > VALUE_MAX_DEPTH)
            return fail_at(err, EINVAL, scan->file, line, "nested more than %d deep",
                           VALUE_MAX_DEPTH);
        if (strchr("]}", *at) && depth)
            depth--;
        if (strchr("]}", *at) && comma)
            *comma = ' ';
        if (!strchr("]},:", *at))
            *vec_push(scan->arena, &scan->tokens) = (struct token){ line, { at, length } };
        comma = *at == ',' ? at : NULL;
        at += length;
    }
    return 0;
}

static struct token take_token(struct scan *scan)
{
    if (scan->next_token < scan->tokens.count)
        return scan->tokens.items[scan->next_token++];
    return (struct token){ .line = 1 };
}

static void convert(struct scan *scan, const cJSON *json, struct value *value)
{
    const size_t key_line = json->string ? take_token(scan).line : 0;
    const struct token token = take_token(scan);
    value->key = arena_strdup(scan->arena, json->string);
    value->file = scan->file;
    value->line = key_line ? key_line : token.line;
    value->kind = cJSON_IsObject(json)  ? VALUE_OBJECT
                  : cJSON_IsArray(json) ? VALUE_LIST
                  : cJSON_IsNull(json)  ? VALUE_NULL
                                        : VALUE_SCALAR;
    if (value->kind == VALUE_SCALAR)
        value->text = cJSON_IsString(json) ? arena_strdup(scan->arena, json->valuestring)
                                           : slice_dup(scan->arena, token.text);
    for (const cJSON *child = json->child; child; child = child->next)
        convert(scan, child, vec_push(scan->arena, &value->members));
}

/* Names the last key before the trouble, and what stands where the parser stopped. */
static int fail_syntax(const struct scan *scan, const char *stop, struct error *err)
{
    struct slice key = { 0 };
    vec_each(const struct token, token, &scan->tokens) {
        const char *end = token->text.data + token->text.size;
        if (end < stop && end[strspn(end, " \n")] == ':')
            key = token->text;
    }
    slice_eat(&key, "\"");
    slice_eat_end(&key, "\"");
    const size_t offset = (size_t)(stop - scan->text);
    const struct slice found = slice_trim((struct slice){ stop, MIN(strcspn(stop, "\n"), 30) });
    return fail_at(err, EINVAL, scan->file, line_at(scan, offset),
                   "%s%.*s%snot valid JSON at %s%.*s%s; look for a missing comma, quote or bracket",
                   key.size ? "after " : "", SLICE_ARG(key), key.size ? ": " : "",
                   found.size ? "'" : "the end", SLICE_ARG(found), found.size ? "'" : "");
}

int value_parse_json(struct arena *arena, struct slice text, const char *file, struct value *root,
                     struct error *err)
{
    struct scan scan = { arena, file, slice_dup(arena, text), text.size };
    if (strlen(scan.text) != text.size)
        return fail_at(err, EINVAL, file, line_at(&scan, strlen(scan.text)), "holds a NUL byte");
    if (prepare(&scan, err) < 0)
        return -1;

    const char *stop = scan.text;
    cJSON *json = cJSON_ParseWithOpts(scan.text, &stop, true);
    if (!json)
        return fail_syntax(&scan, stop, err);
    *root = (struct value){ 0 };
    convert(&scan, json, root);
    cJSON_Delete(json);
    return 0;
}
