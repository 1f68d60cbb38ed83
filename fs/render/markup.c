#include "fs/render/markup.h"

#include "common/number.h"

#include <math.h>
#include <stdarg.h>

static void put_text(struct out *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };
    while (text && *text) {
        const size_t length = strcspn(text, special);
        out_plain(out, (struct slice){ text, length });
        text += length;
        if (*text)
            out_str(out, entities[strchr(special, *text++) - special]);
    }
}

static void put_number(struct out *out, double value)
{
    const double rounded = round(value * 100) / 100;
    out_commit(out, number_real(out_reserve(out, NUMBER_MAX),
                                isfinite(rounded) && rounded != 0 ? rounded : 0));
}

void markup(struct out *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%' || *++format == '%')
            out_char(out, *format);
        else if (*format == 's')
            put_text(out, va_arg(arguments, const char *));
        else if (*format == 'g')
            put_number(out, va_arg(arguments, double));
        else if (*format == 'd')
            out_printf(out, "%d", va_arg(arguments, int));
        else
            abort(); /* the rest of the arguments could not be found */
    }
    va_end(arguments);
}

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

size_t character_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += starts_character(*text);
    return count;
}

static const char *after_characters(const char *text, size_t count)
{
    for (; *text && (count > 0 || !starts_character(*text)); text++)
        count -= starts_character(*text);
    return text;
}

const char *elided(struct arena *arena, const char *text, size_t max_characters,
                   const char *ellipsis)
{
    const char *plain = plain_text(arena, text);
    const size_t count = character_count(plain);
    if (count <= max_characters)
        return plain;
    const size_t kept = max_characters - MIN(character_count(ellipsis), max_characters);
    const char *cut = after_characters(plain, (kept + 1) / 2);
    return arena_printf(arena, "%.*s%s%s", (int)(cut - plain), plain, ellipsis,
                        after_characters(cut, count - kept));
}

/* All else is escaped, so that no path can be read as a scheme, a query or a fragment. */
static bool is_safe_in_url(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           strchr("-._/", c);
}

void markup_link(struct out *out, struct link link)
{
    if (!link.path) {
        markup(out, "%s", link.text);
        return;
    }
    out_str(out, "<a href='");
    for (const char *c = link.path; *c; c++) {
        if (is_safe_in_url(*c))
            out_char(out, *c);
        else
            out_printf(out, "%%%02X", (unsigned char)*c);
    }
    markup(out, "'>%s</a>", link.text);
}
