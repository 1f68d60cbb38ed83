#include "resolvers/config/discovery.h"

#include "connectors/json_read.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_VARIABLE_LINES 10000

void survey_note(struct survey *survey, const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!names_contain(&survey->notes, line))
        names_add(survey->arena, &survey->notes, arena_strdup(survey->arena, line));
}

void survey_suggest(struct survey *survey, struct suggestion suggestion)
{
    vec_each(struct suggestion, old, &survey->suggestions) {
        if (strcmp(old->key, suggestion.key) != 0 || old->is_off != suggestion.is_off ||
            !slice_equal(slice_of(old->member), slice_of(suggestion.member)))
            continue;
        if (suggestion.is_single && suggestion.rank < old->rank)
            *old = suggestion;
        if (suggestion.is_single || strcmp(old->value, suggestion.value) == 0)
            return;
    }
    *vec_push(survey->arena, &survey->suggestions) = suggestion;
}

void survey_suggest_timestep(struct survey *survey, int64_t step_s, int rank)
{
    survey_suggest(survey, (struct suggestion){ "lmt_timestep", NULL,
                                                arena_printf(survey->arena, "%" PRId64, step_s),
                                                "Seconds between the Lustre servers' samples.",
                                                .rank = rank, .is_single = true });
}

bool survey_has_key(const struct survey *survey, const char *key)
{
    vec_each(const struct suggestion, suggestion, &survey->suggestions)
        if (!suggestion->is_off && strcmp(suggestion->key, key) == 0)
            return true;
    return false;
}

void *survey_memory(struct survey *survey, const char *name, size_t size)
{
    if (map_add(survey->arena, &survey->memory_keys, slice_of(name)))
        *vec_push(survey->arena, &survey->memories) = arena_alloc(survey->arena, 1, size);
    return survey->memories.items[map_find(&survey->memory_keys, slice_of(name))];
}

char *survey_json(struct survey *survey, const char *text)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out out = out_to_memory(&scratch);
    json_print_text(&out, text);
    return slice_dup(survey->arena, out_contents(&out));
}

char *survey_literal_expression(struct survey *survey, const char *text)
{
    char *quoted = arena_alloc(survey->arena, strlen(text) + 1, 2);
    for (char *to = quoted; *text; text++) {
        if (strchr("\\^$.|?*+()[]{}", *text))
            *to++ = '\\';
        *to++ = *text;
    }
    return quoted;
}

bool survey_exists(struct survey *survey, const char *path)
{
    return survey->may_touch(survey, path) && access(path, F_OK) == 0;
}

const char *survey_find_program(struct survey *survey, const char *name)
{
    struct names folders = { 0 };
    for (struct slice rest = slice_of(getenv("PATH")), part; slice_field(&rest, ':', &part);)
        names_add(survey->arena, &folders, slice_dup(survey->arena, part));
    for (size_t i = 0; i < folders.count + survey->program_folders.count; i++) {
        const char *folder =
            i < folders.count ? folders.items[i] : survey->program_folders.items[i - folders.count];
        const char *path = arena_printf(survey->arena, "%s/%s", folder, name);
        struct stat st;
        if (folder[0] == '/' && survey->may_touch(survey, folder) && stat(path, &st) == 0 &&
            S_ISREG(st.st_mode) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

const char *survey_read_variable(struct survey *survey, const char *path, const char *name)
{
    struct stat st;
    struct error err;
    if (!survey->may_touch(survey, path) || stat(path, &st) < 0 || !S_ISREG(st.st_mode))
        return NULL;
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_INPUT struct input *in = fd < 0 ? NULL : input_from_fd(fd, path, NULL, &err);
    if (!in)
        return NULL;
    in->is_complete = true;

    const char *found = NULL;
    for (struct slice line; in->line < MAX_VARIABLE_LINES && input_line(in, &line, &err) > 0;) {
        line = slice_trim(line);
        slice_eat(&line, "export ");
        if (!slice_eat(&line, name) || !slice_eat(&line, "="))
            continue;
        const char *end = slice_eat(&line, "\"") ? "\"" : slice_eat(&line, "'") ? "'" : " ";
        slice_cut(line, end, &line, NULL);
        found = line.size ? slice_dup(survey->arena, line) : NULL;
    }
    return found;
}

static void close_input(void *in)
{
    input_close(&(struct input *){ in });
}

struct input *specimen_input(struct specimen *specimen, struct error *err)
{
    struct slice text = specimen->head;
    if (!specimen->is_whole && slice_cut_last(text, "\n", &text, NULL))
        text.size++;
    struct input *in = input_from_memory(text, specimen->path, NULL, err);
    if (in) {
        in->is_complete = true;
        arena_defer(specimen->scratch, close_input, in);
    }
    return in;
}

void specimen_saw_target(struct specimen *specimen, const char *backend, const char *mount,
                         struct target target)
{
    survey_saw(specimen->survey,
               (struct sighting){ "lustre", mount, backend,
                                  .targets = target.role == TARGET_DATA ? target.index + 1 : 0 });
}

void specimen_saw_time(struct specimen *specimen, int64_t at_s)
{
    struct window *span = &specimen->span;
    if (at_s <= 0 || at_s == INT64_MAX)
        return;
    *span = span->start_s < span->end_s
                ? (struct window){ MIN(span->start_s, at_s), MAX(span->end_s, at_s + 1) }
                : (struct window){ at_s, at_s + 1 };
}
