/* markup.h: SVG and HTML in which a source's text can only ever be text. */
#pragma once

#include "common/out.h"
#include "fs/render/link.h"

/* Writes `format` as it is, so that must be a literal. It knows four conversions:
 *
 *   %s   text, as out_plain() shows it and with & < > " ' as entities; NULL is nothing
 *   %g   a double, to two decimals at most; 0 if it is not finite
 *   %d   an int
 *   %%   a percent sign
 *
 * The text is safe between tags and in a quoted attribute, unless that is a URL or a style. */
void markup(struct out *out, const char *format, ...) PRINTF_LIKE(2);

void markup_link(struct out *out, struct link link);

/* plain_text(), cut to `max_characters` by putting `ellipsis` in place of its middle. */
const char *elided(struct arena *arena, const char *text, size_t max_characters,
                   const char *ellipsis);

static inline const char *shortened(struct arena *arena, const char *text, size_t max_characters)
{
    return elided(arena, text, max_characters, "…");
}

/* How many characters well-formed UTF-8 has. */
size_t character_count(const char *text);
