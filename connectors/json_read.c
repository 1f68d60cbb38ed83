#include "connectors/json_read.h"

#include "common/number.h"

#include <math.h>

#define MAX_EXACT_DIGITS 15
#define MAX_EXACT_INT 9007199254740992.0 /* 2^53 */

/* One pass over the text before cJSON sees it. Nothing is copied unless something must change. */
struct screen {
    struct slice text;
    struct arena *arena;
    struct out copy;
    size_t copied; /* how much of `text` the copy stands for */
};

static void replace(struct screen *screen, size_t at, size_t size, const char *with)
{
    if (!screen->copy.arena)
        screen->copy = out_to_memory(screen->arena);
    out_bytes(&screen->copy, screen->text.data + screen->copied, at - screen->copied);
    out_str(&screen->copy, with);
    screen->copied = at + size;
}

/* Gives the position after the string whose contents start at `at`. */
static size_t screen_string(struct screen *screen, size_t at)
{
    const struct slice text = screen->text;
    for (; at < text.size && text.data[at] != '"'; at++) {
        /* A NUL would silently end the C string that cJSON makes. */
        if (text.data[at] == '\0')
            replace(screen, at, 1, "\\ufffd");
        if (text.data[at] != '\\')
            continue;
        if (slice_starts(slice_from(text, at), "\\u0000"))
            replace(screen, at, 6, "\\ufffd");
        at++;
    }
    return at + 1;
}

static size_t screen_number(struct screen *screen, size_t start)
{
    size_t end = start + 1;
    bool is_integer = true;
    for (; end < screen->text.size; end++) {
        const char c = screen->text.data[end];
        if (c == '.' || c == 'e' || c == 'E' || c == '+' || c == '-')
            is_integer = false;
        else if (c < '0' || c > '9')
            break;
    }
    if (is_integer && end - start > MAX_EXACT_DIGITS) {
        replace(screen, start, 0, "\"");
        replace(screen, end, 0, "\"");
    }
    return end;
}

/* Python writes NaN, Infinity and -Infinity where JSON has only null. */
static size_t screen_word(struct screen *screen, size_t at)
{
    static const char *const words[] = { "NaN", "Infinity", "-Infinity" };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (slice_starts(slice_from(screen->text, at), words[i])) {
            replace(screen, at, strlen(words[i]), "null");
            return screen->copied;
        }
    }
    return screen->text.data[at] == '-' ? screen_number(screen, at) : at + 1;
}

static int screen_text(struct screen *screen, struct error *err)
{
    int depth = 0, values = 0;
    for (size_t at = 0; at < screen->text.size;) {
        const char c = screen->text.data[at];
        if (c == '"') {
            at = screen_string(screen, at + 1);
        } else if (c >= '0' && c <= '9') {
            at = screen_number(screen, at);
        } else if (c == 'N' || c == 'I' || c == '-') {
            at = screen_word(screen, at);
        } else {
            const bool opens = c == '[' || c == '{';
            depth += opens - (depth > 0 && (c == ']' || c == '}'));
            if (depth > JSON_READ_MAX_DEPTH)
                return fail(err, EFBIG, "JSON nested over %d deep", JSON_READ_MAX_DEPTH);
            if ((opens || c == ',') && ++values > JSON_READ_MAX_VALUES)
                return fail(err, EFBIG, "JSON of over %d values", JSON_READ_MAX_VALUES);
            at++;
        }
    }
    if (screen->copy.arena) {
        replace(screen, screen->text.size, 0, "");
        screen->text = out_contents(&screen->copy);
    }
    return 0;
}

cJSON *json_parse(struct slice text, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct screen screen = { .text = text.size ? text : slice_of(""), .arena = &arena };
    if (screen_text(&screen, err) < 0)
        return NULL;

    text = screen.text;
    const char *end = text.data;
    cJSON *root = cJSON_ParseWithLengthOpts(text.data, text.size, &end, false);
    const size_t used = (size_t)(end - text.data);
    if (root && slice_trim(slice_from(text, used)).size == 0)
        return root;
    cJSON_Delete(root);
    error_set(err, EIO, "not JSON, or cut short, near byte %zu", used);
    return NULL;
}

void json_free(cJSON **root)
{
    cJSON_Delete(*root);
    *root = NULL;
}

const cJSON *json_get(const cJSON *object, const char *key)
{
    const cJSON *item =
        cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(item) ? NULL : item;
}

const char *json_as_text(const cJSON *item)
{
    return cJSON_IsString(item) ? item->valuestring : NULL;
}

int64_t json_as_int(const cJSON *item)
{
    int64_t value;
    if (cJSON_IsString(item) && slice_to_i64(slice_of(item->valuestring), &value))
        return value;
    const double real = json_as_real(item);
    return fabs(real) < MAX_EXACT_INT && real == trunc(real) ? (int64_t)real : MISSING;
}

double json_as_real(const cJSON *item)
{
    double value;
    if (cJSON_IsNumber(item) && isfinite(item->valuedouble))
        return item->valuedouble;
    if (cJSON_IsString(item) && slice_to_double(slice_of(item->valuestring), &value))
        return value;
    return (double)NAN;
}

void json_print_text(struct out *out, const char *text)
{
    out_char(out, '"');
    for (const char *c = text; *c; c++) {
        if (*c == '"' || *c == '\\')
            out_char(out, '\\');
        if ((unsigned char)*c < ' ')
            out_printf(out, "\\u%04x", (unsigned)*c);
        else
            out_char(out, *c);
    }
    out_char(out, '"');
}

static void print_members(struct out *out, const cJSON *item)
{
    const bool is_object = cJSON_IsObject(item);
    out_char(out, is_object ? '{' : '[');
    for (const cJSON *member = item->child; member; member = member->next) {
        if (member != item->child)
            out_char(out, ',');
        if (is_object) {
            json_print_text(out, member->string);
            out_char(out, ':');
        }
        json_print(out, member);
    }
    out_char(out, is_object ? '}' : ']');
}

void json_print(struct out *out, const cJSON *item)
{
    if (cJSON_IsObject(item) || cJSON_IsArray(item))
        print_members(out, item);
    else if (cJSON_IsString(item))
        json_print_text(out, item->valuestring);
    else if (cJSON_IsNumber(item) && isfinite(item->valuedouble))
        out_commit(out, number_real(out_reserve(out, NUMBER_MAX), item->valuedouble));
    else if (cJSON_IsBool(item))
        out_str(out, cJSON_IsTrue(item) ? "true" : "false");
    else
        out_str(out, "null");
}
