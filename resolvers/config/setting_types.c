#include "resolvers/config/config.h"
#include "resolvers/config/setting.h"

#include <math.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

int setting_text(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_SCALAR, "a string") < 0)
        return -1;
    *(const char **)to = value->text;
    return 0;
}

/* `text` with `folder` or, for ~/, the home folder before it. `quote` prepares the added part. */
static int absolute(struct setting_reader *reader, const struct value *value,
                    char *(*quote)(struct arena *, const char *), const char **path)
{
    if (setting_expect(reader, value, VALUE_SCALAR, "a path") < 0)
        return -1;
    struct slice rest = slice_of(value->text);
    if (rest.size == 0)
        return setting_fail(reader, value, "expected a path, got an empty string");
    const char *start = reader->folder;
    if (getenv("HOME") && slice_eat(&rest, "~/"))
        start = setting_getenv(reader, "HOME");
    while (slice_eat(&rest, "./"))
        continue;
    *path = value->text[0] == '/' || !start
                ? value->text
                : arena_printf(reader->arena, "%s/%s",
                               strcmp(start, "/") ? quote(reader->arena, start) : "", rest.data);
    return 0;
}

int setting_path(struct setting_reader *reader, const struct value *value, void *to)
{
    return absolute(reader, value, arena_strdup, to);
}

int setting_bool(struct setting_reader *reader, const struct value *value, void *to)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
    if (setting_expect(reader, value, VALUE_SCALAR, "true or false") < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (slice_is_nocase(slice_of(value->text), words[i])) {
            *(bool *)to = i % 2;
            return 0;
        }
    }
    return setting_fail(reader, value, "expected true or false, got '%s'", value->text);
}

struct unit {
    const char *suffix;
    double factor;
};

/* A number that is not negative, times the unit that follows it. */
static int quantity(struct setting_reader *reader, const struct value *value,
                    const struct unit *units, const char *example, double *amount)
{
    if (setting_expect(reader, value, VALUE_SCALAR, example) < 0)
        return -1;
    const struct slice text = slice_trim(slice_of(value->text));
    for (; units->suffix; units++) {
        const size_t digits = text.size - MIN(text.size, strlen(units->suffix));
        if (slice_is_nocase(slice_from(text, digits), units->suffix) &&
            slice_to_double(slice_trim(slice_head(text, digits)), amount)) {
            *amount *= units->factor;
            if (*amount >= 0 && *amount <= 0x1p53)
                return 0;
        }
    }
    return setting_fail(reader, value, "expected %s, got '%s'", example, value->text);
}

int setting_count(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct unit units[] = { { "", 1 }, { 0 } };
    double amount = 0;
    if (quantity(reader, value, units, "a whole number", &amount) < 0)
        return -1;
    if (amount != floor(amount))
        return setting_fail(reader, value, "expected a whole number, got '%s'", value->text);
    *(int64_t *)to = (int64_t)amount;
    return 0;
}

int setting_real(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_SCALAR, "a number") < 0)
        return -1;
    if (!slice_to_double(slice_trim(slice_of(value->text)), to))
        return setting_fail(reader, value, "expected a number, got '%s'", value->text);
    return 0;
}

int setting_duration(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct unit units[] = {
        { "", 1e3 },    { "ms", 1 },   { "s", 1e3 },   { "m", 6e4 },
        { "min", 6e4 }, { "h", 36e5 }, { "d", 864e5 }, { 0 },
    };
    double amount = 0;
    if (quantity(reader, value, units, "a duration such as \"30s\", \"5m\" or \"1h\"", &amount) < 0)
        return -1;
    *(int64_t *)to = llround(amount);
    return 0;
}

int setting_size(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct unit units[] = {
        { "", 1 },        { "B", 1 },        { "K", 0x1p10 },
        { "KB", 0x1p10 }, { "KiB", 0x1p10 }, { "M", 0x1p20 },
        { "MB", 0x1p20 }, { "MiB", 0x1p20 }, { "G", 0x1p30 },
        { "GB", 0x1p30 }, { "GiB", 0x1p30 }, { "T", 0x1p40 },
        { "TB", 0x1p40 }, { "TiB", 0x1p40 }, { 0 },
    };
    double amount = 0;
    if (quantity(reader, value, units, "a size such as \"512M\" or \"10G\"", &amount) < 0)
        return -1;
    *(int64_t *)to = llround(amount);
    return 0;
}

int setting_names(struct setting_reader *reader, const struct value *value, void *to)
{
    struct names *names = to;
    *names = (struct names){ 0 };
    if (value->kind == VALUE_SCALAR)
        return setting_text(reader, value, vec_push(reader->arena, names));
    if (setting_expect(reader, value, VALUE_LIST, "a list of strings") < 0)
        return -1;
    vec_each(const struct value, item, &value->members)
        if (setting_text(reader, item, vec_push(reader->arena, names)) < 0)
            return -1;
    return 0;
}

int setting_choices(struct setting_reader *reader, const struct value *value,
                    const char *const *choices, struct names *to)
{
    struct names allowed = { 0 };
    for (; *choices; choices++)
        names_add(reader->arena, &allowed, *choices);
    if (setting_names(reader, value, to) < 0)
        return -1;
    for (size_t i = 0; i < to->count; i++)
        if (!names_contain(&allowed, to->items[i]))
            return setting_fail(reader, value, "'%s' is not one of: %s", to->items[i],
                                names_join(reader->arena, &allowed, ", "));
    return 0;
}

int setting_command(struct setting_reader *reader, const struct value *value, void *to)
{
    struct names *words = to;
    *words = (struct names){ 0 };
    struct slice rest = slice_of(value->text);
    for (struct slice word; (word = slice_word(&rest)).size;)
        names_add(reader->arena, words, slice_dup(reader->arena, word));
    if (value->kind != VALUE_SCALAR && setting_names(reader, value, words) < 0)
        return -1;
    if (words->count == 0)
        return setting_fail(reader, value, "expected a command, got nothing");

    struct value program = { VALUE_SCALAR, .text = words->items[0] };
    if (strchr(program.text, '/') && setting_path(reader, &program, &words->items[0]) < 0)
        return -1;
    names_add(reader->arena, words, NULL);
    words->count--;
    return 0;
}

/* A folder's name is no template, whatever it holds. */
char *setting_quote_template(struct arena *arena, const char *folder)
{
    char *quoted = arena_alloc(arena, strlen(folder) + 1, 2);
    for (char *to = quoted; *folder; folder++) {
        if (strchr("%*?[\\", *folder))
            *to++ = *folder == '%' ? '%' : '\\';
        *to++ = *folder;
    }
    return quoted;
}

static int flatten(struct setting_reader *reader, const struct value *value, const char *key,
                   struct templates *templates)
{
    if (value->kind == VALUE_SCALAR) {
        struct template *template = vec_push(reader->arena, templates);
        template->key = key;
        return absolute(reader, value, setting_quote_template, &template->pattern);
    }
    vec_each(const struct value, member, &value->members) {
        const bool is_comment = member->key && member->key[0] == '_';
        if (!is_comment && flatten(reader, member, key ? key : member->key, templates) < 0)
            return -1;
    }
    return 0;
}

int setting_templates(struct setting_reader *reader, const struct value *value, void *to)
{
    *(struct templates *)to = (struct templates){ 0 };
    return flatten(reader, value, NULL, to);
}

int setting_fs_templates(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_templates(reader, value, to) < 0)
        return -1;
    vec_each(struct template, template, (struct templates *)to)
        if (template->key)
            template->key = config_logical_name(reader->config, template->key);
    return 0;
}

int setting_pairs(struct setting_reader *reader, const struct value *value, void *to)
{
    struct pairs *pairs = to;
    *pairs = (struct pairs){ 0 };
    if (setting_expect(reader, value, VALUE_OBJECT, "an object of strings") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        struct pair pair = { member->key };
        if (setting_member(reader, member, setting_text, &pair.text) < 0)
            return -1;
        if (pair.text)
            *vec_push(reader->arena, pairs) = pair;
    }
    return 0;
}

const char *pairs_find(const struct pairs *pairs, const char *key)
{
    vec_each(const struct pair, pair, pairs)
        if (strcmp(pair->key, key) == 0)
            return pair->text;
    return NULL;
}

static void free_code(void *code)
{
    pcre2_code_free(code);
}

static int setting_pattern(struct setting_reader *reader, const struct value *member, void *to)
{
    struct pattern pattern = { member->key };
    if (setting_text(reader, member, &pattern.text) < 0)
        return -1;
    int problem;
    size_t offset;
    pattern.code =
        pcre2_compile((PCRE2_SPTR)member->key, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);
    if (!pattern.code) {
        PCRE2_UCHAR message[200];
        pcre2_get_error_message(problem, message, sizeof message);
        return setting_fail(reader, member, "not a regular expression: %s, at character %zu",
                            (const char *)message, offset + 1);
    }
    arena_defer(reader->arena, free_code, pattern.code);
    struct patterns *patterns = to;
    *vec_push(reader->arena, patterns) = pattern;
    return 0;
}

int setting_patterns(struct setting_reader *reader, const struct value *value, void *to)
{
    *(struct patterns *)to = (struct patterns){ 0 };
    if (setting_expect(reader, value, VALUE_OBJECT, "an object of regular expressions") < 0)
        return -1;
    vec_each(const struct value, member, &value->members)
        if (setting_member(reader, member, setting_pattern, to) < 0)
            return -1;
    return 0;
}

/* The length of the match, or -1. */
static ptrdiff_t match_length(const struct pattern *pattern, struct slice subject, uint32_t options)
{
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    ptrdiff_t length = -1;
    if (match && pcre2_match(pattern->code, (PCRE2_SPTR)(subject.size ? subject.data : ""),
                             subject.size, 0, options, match, NULL) >= 0) {
        const size_t *ends = pcre2_get_ovector_pointer(match);
        length = (ptrdiff_t)(ends[1] - ends[0]);
    }
    pcre2_match_data_free(match);
    return length;
}

const char *patterns_first(const struct patterns *patterns, struct slice subject)
{
    vec_each(const struct pattern, pattern, patterns)
        if (match_length(pattern, subject, PCRE2_ANCHORED) >= 0)
            return pattern->text;
    return NULL;
}

const char *patterns_longest(const struct patterns *patterns, struct slice subject)
{
    const char *best = NULL;
    ptrdiff_t longest = -1;
    vec_each(const struct pattern, pattern, patterns) {
        const ptrdiff_t length = match_length(pattern, subject, 0);
        if (length > longest) {
            longest = length;
            best = pattern->text;
        }
    }
    return best;
}

int setting_fs_patterns(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_patterns(reader, value, to) < 0)
        return -1;
    vec_each(struct pattern, pattern, (struct patterns *)to)
        pattern->text = config_logical_name(reader->config, pattern->text);
    return 0;
}
