#include "common/notes.h"

#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_NOTES 40

void notes_add(struct notes *notes, const char *format, ...)
{
    if (!notes)
        return;
    struct error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text, sizeof note.text, format, arguments);
    va_end(arguments);

    if (names_contain(&notes->lines, note.text))
        return;
    if (notes->lines.count < MAX_NOTES || (strchr(note.text, MARK_LOSS) && !notes_loss(notes)))
        names_add(notes->arena, &notes->lines, arena_strdup(notes->arena, note.text));
    else
        notes->dropped++;
}

void notes_merge(struct notes *into, const struct notes *from)
{
    vec_each(const char *const, line, &from->lines)
        notes_add(into, "%s", *line);
    into->dropped += from->dropped;
}

const char *notes_loss(const struct notes *notes)
{
    vec_each(const char *const, line, &notes->lines)
        if (strchr(*line, MARK_LOSS))
            return "incomplete: some records could not be read; see errors.log";
    return NULL;
}
