#include "resolvers/config/value.h"

#include "common/out.h"

#include <yaml.h>

#define MAX_VALUES 200000 /* a few aliases of aliases can stand for billions */

struct walk {
    struct arena *arena;
    const char *file;
    yaml_document_t document;
    size_t values;
};

/* Takes ${NAME} or $NAME from the front of `text`, and gives NAME's value. If it is not set, or
 * there is no such thing there, gives NULL and leaves `text` alone. */
static const char *take_variable(struct arena *arena, const char **text)
{
    if (**text != '$')
        return NULL;
    const bool is_braced = (*text)[1] == '{';
    const char *name = *text + 1 + is_braced;
    const size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || (is_braced && name[length] != '}'))
        return NULL;
    const char *found = getenv(arena_copy(arena, name, length));
    if (found)
        *text = name + length + is_braced;
    return found;
}

static const char *expand(struct arena *arena, const char *text)
{
    if (!strchr(text, '$'))
        return text;
    struct out out = out_to_memory(arena);
    while (*text) {
        const char *found = take_variable(arena, &text);
        if (found)
            out_str(&out, found);
        else
            out_char(&out, *text++);
    }
    return out_contents(&out).data;
}

static const char *scalar_text(struct walk *walk, const yaml_node_t *node)
{
    return arena_copy(walk->arena, node->data.scalar.value, node->data.scalar.length);
}

static void convert_scalar(struct walk *walk, const yaml_node_t *node, struct value *value)
{
    const char *text = scalar_text(walk, node);
    const bool is_plain = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_plain && (!*text || strcmp(text, "~") == 0 || slice_is_nocase(slice_of(text), "null")))
        return;
    value->kind = VALUE_SCALAR;
    value->text = is_plain ? expand(walk->arena, text) : text;
}

static int convert(struct walk *walk, int id, size_t depth, struct value *value, struct error *err);

static int convert_pair(struct walk *walk, const yaml_node_pair_t *pair, size_t depth,
                        struct value *object, struct error *err)
{
    const yaml_node_t *key = yaml_document_get_node(&walk->document, pair->key);
    if (key->type != YAML_SCALAR_NODE)
        return fail_at(err, EINVAL, walk->file, key->start_mark.line + 1, "a key must be text");
    struct value member = { .key = scalar_text(walk, key) };
    if (convert(walk, pair->value, depth, &member, err) < 0)
        return -1;
    member.line = key->start_mark.line + 1;

    if (strcmp(member.key, "<<") != 0 || member.kind != VALUE_OBJECT)
        *vec_push(walk->arena, &object->members) = member;
    else
        vec_each(const struct value, merged, &member.members)
            *vec_push(walk->arena, &object->members) = *merged;
    return 0;
}

static int convert(struct walk *walk, int id, size_t depth, struct value *value, struct error *err)
{
    const yaml_node_t *node = yaml_document_get_node(&walk->document, id);
    value->file = walk->file;
    value->line = node ? node->start_mark.line + 1 : 1;
    if (!node)
        return 0;
    if (depth > VALUE_MAX_DEPTH || ++walk->values > MAX_VALUES)
        return fail_at(err, EINVAL, walk->file, value->line,
                       "nested more than %d deep, or more than %d values", VALUE_MAX_DEPTH,
                       MAX_VALUES);

    if (node->type == YAML_SCALAR_NODE) {
        convert_scalar(walk, node, value);
    } else if (node->type == YAML_SEQUENCE_NODE) {
        value->kind = VALUE_LIST;
        const yaml_node_item_t *item = node->data.sequence.items.start;
        for (; item < node->data.sequence.items.top; item++)
            if (convert(walk, *item, depth + 1, vec_push(walk->arena, &value->members), err) < 0)
                return -1;
    } else {
        value->kind = VALUE_OBJECT;
        const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
        for (; pair < node->data.mapping.pairs.top; pair++)
            if (convert_pair(walk, pair, depth + 1, value, err) < 0)
                return -1;
    }
    return 0;
}

/* The two usual slips, of which libyaml's own words name neither. */
static const char *advice_for(struct slice line)
{
    while (slice_eat(&line, " "))
        continue;
    if (slice_starts(line, "\t"))
        return "; the line is indented with a tab, where YAML needs spaces";
    slice_cut(line, ": ", NULL, &line);
    for (struct slice word; (word = slice_word(&line)).size;) {
        while (slice_eat(&word, "[") || slice_eat(&word, "{"))
            continue;
        if (word.size && strchr("%*@", *word.data))
            return "; quote a value that starts with %, * or @, as in \"%Y-%m-%d.txt\"";
    }
    return "";
}

/* Quotes the key of the line in question, and never its value, which may be a password. */
static int fail_syntax(const yaml_parser_t *parser, struct slice text, const char *file,
                       struct error *err)
{
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < MIN(parser->problem_offset, text.size); i++)
            line += text.data[i] == '\n';
    struct slice content = { 0 }, key = { 0 };
    for (size_t i = 0; i <= line && slice_field(&text, '\n', &content); i++)
        slice_cut(slice_trim(content), ":", &key, NULL);
    return fail_at(err, EINVAL, file, line + 1, "%s%.*s%snot valid YAML: %s%s",
                   key.size ? "near " : "", SLICE_ARG(key), key.size ? ": " : "",
                   parser->problem ? parser->problem : "out of memory", advice_for(content));
}

static int refuse_second_document(yaml_parser_t *parser, struct slice text, const char *file,
                                  struct error *err)
{
    yaml_document_t document;
    if (!yaml_parser_load(parser, &document))
        return fail_syntax(parser, text, file, err);
    const yaml_node_t *root = yaml_document_get_root_node(&document);
    const size_t line = root && root->type != YAML_SCALAR_NODE ? root->start_mark.line + 1 : 0;
    yaml_document_delete(&document);
    return line ? fail_at(err, EINVAL, file, line, "a second YAML document; remove the ---") : 0;
}

int value_parse_yaml(struct arena *arena, struct slice text, const char *file, struct value *root,
                     struct error *err)
{
    CLEANUP(yaml_parser_delete) yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return fail(err, ENOMEM, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)(text.size ? text.data : ""),
                                 text.size);

    struct walk walk = { arena, file };
    if (!yaml_parser_load(&parser, &walk.document))
        return fail_syntax(&parser, text, file, err);
    *root = (struct value){ 0 };
    const int result = convert(&walk, 1, 0, root, err);
    yaml_document_delete(&walk.document);
    return result < 0 ? -1 : refuse_second_document(&parser, text, file, err);
}
