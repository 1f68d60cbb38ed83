/* Findings, and the config lines that cure them. */
#include "resolvers/check/audit.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_LISTED 32

static const struct source config_row = { "config" };

struct value *audit_key(struct audit *audit, const char *key)
{
    for (size_t i = audit->config.members.count; i-- > 0;)
        if (slice_is_nocase(slice_of(audit->config.members.items[i].key), key))
            return &audit->config.members.items[i];
    struct value *value = vec_push(audit->arena, &audit->config.members);
    value->key = key;
    return value;
}

void audit_set(struct audit *audit, const char *key, const char *member, const char *text)
{
    struct value *value = audit_key(audit, key);
    value->kind = member ? VALUE_OBJECT : VALUE_SCALAR;
    value->text = member ? NULL : text;
    if (!member)
        return;
    const struct value made = { VALUE_SCALAR, member, text };
    vec_each(struct value, old, &value->members)
        if (strcmp(old->key, member) == 0) {
            *old = made;
            return;
        }
    vec_push(audit->arena, &value->members);
    memmove(value->members.items + 1, value->members.items,
            (value->members.count - 1) * sizeof made);
    value->members.items[0] = made;
}

void audit_append(struct audit *audit, const char *key, const char *text)
{
    struct value *list = audit_key(audit, key);
    if (list->kind == VALUE_SCALAR)
        *vec_push(audit->arena, &list->members) = (struct value){ VALUE_SCALAR, NULL, list->text };
    list->kind = VALUE_LIST;
    vec_each(const struct value, item, &list->members)
        if (slice_is(slice_of(item->text), text))
            return;
    *vec_push(audit->arena, &list->members) = (struct value){ VALUE_SCALAR, NULL, text };
}

/* In the syntax that JSON and YAML share. */
static void print_value(struct out *out, const struct value *value)
{
    if (value->kind == VALUE_NULL)
        out_str(out, "null");
    if (value->kind == VALUE_SCALAR)
        value_print_text(out, value->text);
    if (value->kind == VALUE_NULL || value->kind == VALUE_SCALAR)
        return;
    out_char(out, value->kind == VALUE_LIST ? '[' : '{');
    vec_each(const struct value, member, &value->members) {
        out_str(out, member == value->members.items ? "" : ", ");
        if (member->key) {
            value_print_text(out, member->key);
            out_str(out, ": ");
        }
        print_value(out, member);
    }
    out_char(out, value->kind == VALUE_LIST ? ']' : '}');
}

struct config *audit_load_edited(struct audit *audit)
{
    struct out text = out_to_memory(audit->arena);
    struct config_origin origin = audit->req->config->origin;
    struct error ignored;
    audit->config.kind = VALUE_OBJECT;
    print_value(&text, &audit->config);
    origin.text = out_contents(&text);
    origin.path =
        origin.path ? origin.path : arena_printf(audit->arena, "%s/-", origin.working_dir);
    return config_load(&origin, &ignored);
}

static bool may_hold_secret(const struct value *value)
{
    static const char *const words[] = { "pass", "token", "secret", "header", "api_key" };
    bool may = value->text && strstr(value->text, "://") && strpbrk(value->text, "@?");
    vec_each(const struct value, member, &value->members) {
        for (size_t i = 0; i < COUNT_OF(words) && member->key && !may; i++)
            may = strcasestr(member->key, words[i]) && !strchr(member->key, '/');
        may |= may_hold_secret(member);
    }
    return may;
}

static void print_line(struct audit *audit, struct out *out, const struct advice *advice)
{
    const struct value *value = audit_key(audit, advice->key);
    const struct config_origin *origin = &audit->req->config->origin;
    const bool is_json = !origin->path || value_is_json(origin->text);
    if (may_hold_secret(value)) {
        out_printf(out, "The key %s is not shown, as it may hold a secret: correct it on line %zu",
                   value->key, value->line);
        return;
    }
    if (advice->condition)
        out_printf(out, "%s, %s", advice->condition, value->file ? "replace the key in" : "add to");
    else
        out_str(out, value->file ? "Replace the key in" : "Add to");
    out_printf(out, is_json ? " the config: \"%s\": " : " the config: %s: ", value->key);
    print_value(out, value);
    out_str(out, is_json ? "," : "");
}

void audit_advise(struct audit *audit, struct advice advice, const char *format, ...)
{
    char sentence[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);

    struct out detail = out_to_memory(audit->arena);
    out_printf(&detail, "%s. ", sentence);
    print_line(audit, &detail, &advice);
    *vec_push(audit->arena, &audit->checkup->findings) =
        (struct source_finding){ advice.source ? advice.source : &config_row, advice.instance,
                                 advice.is_optional ? SOURCE_OK : SOURCE_WARNING,
                                 out_contents(&detail).data };
}

struct advice audit_excuse(struct audit *audit, const struct source *source, const char *instance,
                           const char *name)
{
    audit_append(audit, "check_ignore", name);
    return (struct advice){ source, instance, "check_ignore", "To accept it as it is" };
}

const char *audit_list(struct audit *audit, const struct names *names)
{
    if (names->count < 2)
        return names->count ? names->items[0] : "none";
    const struct names first = { names->items, MIN(names->count - 1, MAX_LISTED) };
    const size_t left = names->count - first.count;
    return arena_printf(audit->arena, "%s and %s", names_join(audit->arena, &first, ", "),
                        left == 1 ? names->items[first.count]
                                  : arena_printf(audit->arena, "%zu more", left));
}
