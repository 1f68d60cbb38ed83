/* Converts the tool's labels, which come in several styles, to keys. */
#include "connectors/isdct/reader.h"

#include <ctype.h>

/* Spaces become single underscores, and hyphens go. */
static char *join_words(struct arena *arena, struct slice label)
{
    char *joined = arena_alloc(arena, label.size + 1, 1), *end = joined;
    for (size_t i = 0; i < label.size; i++) {
        const char c = label.data[i] == ' ' ? '_' : label.data[i];
        if (c && c != '-' && (c != '_' || end == joined || end[-1] != '_'))
            *end++ = c;
    }
    return joined;
}

/* The capitals in these names do not start a new word. */
static void lower_brands(char *text)
{
    static const char *const brands[] = { "NVMe", "SMBus" };
    for (size_t i = 0; i < COUNT_OF(brands); i++)
        for (char *found = text; (found = strstr(found, brands[i]));)
            for (const char *end = found + strlen(brands[i]); found < end; found++)
                *found = (char)tolower((unsigned char)*found);
}

/* In IOCompletionQueues, the C and the Q start words. */
static bool starts_word(const unsigned char *text, size_t at)
{
    if (at == 0 || !isupper(text[at]) || text[at - 1] == '_')
        return false;
    const unsigned char next = text[at + 1];
    return !isupper(text[at - 1]) || (next && next != '_' && !isupper(next));
}

char *isdct_key(struct arena *arena, struct slice label)
{
    char *joined = join_words(arena, slice_trim(label));
    lower_brands(joined);
    char *key = arena_alloc(arena, strlen(joined) + 1, 2), *end = key;
    for (size_t i = 0; joined[i]; i++) {
        if (starts_word((const unsigned char *)joined, i))
            *end++ = '_';
        *end++ = (char)tolower((unsigned char)joined[i]);
    }
    return key;
}

const char *isdct_shared_key(struct isdct_reader *reader, struct slice label)
{
    const size_t position = map_intern(reader->arena, &reader->labels, label, reader->keys.count);
    if (position == reader->keys.count)
        names_add(reader->arena, &reader->keys, isdct_key(reader->arena, label));
    return reader->keys.items[position];
}
