/* html.h: a page that stands alone. It has no script, and forbids the browser any request. It is
 * well-formed XML too. All text that is passed in is escaped. */
#pragma once

#include "fs/render/markup.h"

void html_begin(struct out *out, const char *title, const char *subtitle);
void html_end(struct out *out, const char *footer);

void html_heading(struct out *out, const char *id, const char *text);
void html_subheading(struct out *out, const char *text);

/* These write nothing if `text` is NULL. */
void html_lead(struct out *out, const char *text); /* in large print */
void html_labelled(struct out *out, const char *label, const char *text);
void html_paragraph(struct out *out, const char *text);
void html_aside(struct out *out, const char *text); /* in small print */
void html_command(struct out *out, const char *text);
void html_advice(struct out *out, const char *text); /* with what is `quoted` set as code */

/* A row of links. Those without a path are left out. */
void html_links(struct out *out, const struct link *links, size_t count);

/* How much something matters. Its colour always comes with a word. */
enum tone {
    TONE_NEUTRAL,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
};

/* A framed block under a badge and a title, around whatever is written before its end. */
void html_card(struct out *out, enum tone tone, const char *badge, const char *title);
void html_card_end(struct out *out);

/* A block that the reader opens by clicking on its summary. */
void html_fold(struct out *out, const char *summary);
void html_fold_end(struct out *out);

/* Sets the tables before its end in two columns, if the window is wide enough. */
void html_columns(struct out *out);
void html_columns_end(struct out *out);

struct fact {
    const char *label;
    const char *value; /* NULL leaves the fact out */
    bool is_wide;      /* gets a line to itself, in a fixed-width font */
};

void html_facts(struct out *out, const struct fact *facts, size_t count);

/* Names under a label, one to a line, in a fixed-width font. Writes nothing if there are none. */
void html_paths(struct out *out, const char *label, const char *const *paths, size_t count);
