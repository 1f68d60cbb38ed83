/* Writes the suggestions as a config, in the order of the manual's keys. */
#include "fs/init/init.h"

#include "common/out.h"
#include "resolvers/config/config.h"

#define WIDTH 100
#define INDENT "    "

struct entries VEC_OF(const struct suggestion *);

struct writer {
    struct survey *survey;
    struct out out;
    bool is_for_trial;
    bool is_off; /* the key that is being written */
};

static void put_comment(struct writer *writer, const char *indent, const char *sentences)
{
    struct slice rest = slice_of(plain_text(writer->survey->arena, sentences));
    size_t column = 0;
    for (struct slice word; (word = slice_word(&rest)).size; column += 1 + word.size) {
        if (!column || column + 1 + word.size > WIDTH) {
            out_printf(&writer->out, "%s%s//", column ? "\n" : "", indent);
            column = strlen(indent) + 2;
        }
        out_char(&writer->out, ' ');
        out_bytes(&writer->out, word.data, word.size);
    }
    out_str(&writer->out, column ? "\n" : "");
}

static void put_line(struct writer *writer, bool is_off, int depth, const char *text)
{
    const int outside = writer->is_off ? 1 : depth;
    out_printf(&writer->out, "%*s%s%*s%s\n", 4 * outside, "", is_off ? "// " : "",
               4 * (depth - outside), "", text);
}

static const char *values_text(struct arena *arena, struct entries place)
{
    struct names values = { 0 };
    vec_each(const struct suggestion *const, entry, &place)
        names_add(arena, &values, (*entry)->value);
    const char *list = names_join(arena, &values, ", ");
    return values.count > 1 ? arena_printf(arena, "[%s]", list) : list;
}

/* `name` with its values, on one line if they fit. */
static void put_values(struct writer *writer, int depth, const char *name, struct entries place)
{
    struct arena *arena = writer->survey->arena;
    const bool is_off = place.items[0]->is_off;
    name = survey_json(writer->survey, name);
    const char *line = arena_printf(arena, "%s: %s,", name, values_text(arena, place));
    if (place.count == 1 || strlen(line) + 4 * (size_t)depth <= WIDTH) {
        put_line(writer, is_off, depth, line);
        return;
    }
    put_line(writer, is_off, depth, arena_printf(arena, "%s: [", name));
    vec_each(const struct suggestion *const, entry, &place)
        put_line(writer, is_off, depth + 1, arena_printf(arena, "%s,", (*entry)->value));
    put_line(writer, is_off, depth, "],");
}

static int by_place(const struct suggestion *a, const struct suggestion *b)
{
    if (a->is_last != b->is_last)
        return COMPARE(a->is_last, b->is_last);
    const int order = slice_compare(slice_of(a->member), slice_of(b->member));
    return order ? order : COMPARE(a->is_off, b->is_off);
}

static int by_place_then_rank(const void *left, const void *right)
{
    const struct suggestion *a = *(const struct suggestion *const *)left;
    const struct suggestion *b = *(const struct suggestion *const *)right;
    const int order = by_place(a, b);
    return order ? order : a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a, b);
}

/* Takes the entries of one place from the front. */
static struct entries take_place(struct entries *rest)
{
    struct entries place = { rest->items, 1 };
    while (place.count < rest->count && by_place(place.items[0], place.items[place.count]) == 0)
        place.count++;
    *rest = (struct entries){ rest->items + place.count, rest->count - place.count };
    return place;
}

/* The remark that they all have, or NULL. */
static const char *shared_remark(struct entries entries)
{
    vec_each(const struct suggestion *const, entry, &entries)
        if (!slice_is(slice_of((*entry)->remark), entries.items[0]->remark))
            return NULL;
    return entries.items[0]->remark;
}

static void put_remarks(struct writer *writer, const char *indent, struct entries place)
{
    struct names remarks = { 0 };
    vec_each(const struct suggestion *const, entry, &place)
        if ((*entry)->remark && !names_contain(&remarks, (*entry)->remark))
            names_add(writer->survey->arena, &remarks, (*entry)->remark);
    put_comment(writer, indent, names_join(writer->survey->arena, &remarks, " "));
}

static void put_members(struct writer *writer, const char *key, struct entries all)
{
    struct arena *arena = writer->survey->arena;
    const bool is_remark_shared = shared_remark(all) != NULL;
    if (is_remark_shared)
        put_remarks(writer, INDENT, all);
    if (all.count == 1) {
        const char *line =
            arena_printf(arena, "\"%s\": {%s: %s},", key,
                         survey_json(writer->survey, all.items[0]->member), all.items[0]->value);
        if (strlen(line) + strlen(INDENT) <= WIDTH) {
            put_line(writer, writer->is_off, 1, line);
            return;
        }
    }
    put_line(writer, writer->is_off, 1, arena_printf(arena, "\"%s\": {", key));
    while (all.count) {
        const struct entries place = take_place(&all);
        if (!is_remark_shared)
            put_remarks(writer, INDENT INDENT, place);
        put_values(writer, 2, place.items[0]->member, place);
    }
    put_line(writer, writer->is_off, 1, "},");
}

/* Templates under no name stand in a list, beside an object of the others. */
static void put_mixed(struct writer *writer, const char *key, struct entries all)
{
    struct arena *arena = writer->survey->arena;
    put_line(writer, writer->is_off, 1, arena_printf(arena, "\"%s\": [", key));
    while (all.count) {
        const struct entries place = take_place(&all);
        const struct suggestion *first = place.items[0];
        const char *values = values_text(arena, place);
        put_remarks(writer, INDENT INDENT, place);
        put_line(writer, first->is_off, 2,
                 first->member ? arena_printf(arena, "{%s: %s},",
                                              survey_json(writer->survey, first->member), values)
                               : arena_printf(arena, "%s,", values));
    }
    put_line(writer, writer->is_off, 1, "],");
}

static void put_key(struct writer *writer, const char *key)
{
    struct entries all = { 0 };
    bool has_members = false;
    writer->is_off = true;
    vec_each(const struct suggestion, entry, &writer->survey->suggestions) {
        if (strcmp(entry->key, key) != 0 || (writer->is_for_trial && entry->is_live))
            continue;
        *vec_push(writer->survey->arena, &all) = entry;
        has_members |= entry->member != NULL;
        writer->is_off &= entry->is_off;
    }
    if (!all.count)
        return;

    vec_sort(&all, by_place_then_rank);
    out_str(&writer->out, out_contents(&writer->out).size ? "\n" : "");
    put_comment(writer, INDENT, all.items[0]->doc);
    if (has_members && !all.items[0]->member)
        put_mixed(writer, key, all);
    else if (has_members)
        put_members(writer, key, all);
    while (!has_members && all.count) {
        const struct entries place = take_place(&all);
        put_remarks(writer, INDENT, place);
        put_values(writer, 1, key, place);
    }
}

struct slice config_text(struct survey *survey, bool is_for_trial)
{
    struct writer writer = { survey, out_to_memory(survey->arena), is_for_trial };
    rows_each(struct setting, setting, config_settings)
        put_key(&writer, setting->key);
    for (size_t i = 0; sources[i]; i++)
        rows_each(struct setting, setting, sources[i]->settings)
            put_key(&writer, setting->key);
    return slice_of(
        arena_printf(survey->arena,
                     "// Written by `tokiofs init`. Run `tokiofs check` after each change.\n"
                     "// `tokiofs help config` lists every key.\n{\n%s}\n",
                     out_contents(&writer.out).data));
}
