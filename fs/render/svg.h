/* svg.h: a picture, drawn from the top down. All have one width, and grow as long as they need.
 * The result is a whole SVG file that can also stand inside an HTML page. */
#pragma once

#include "fs/render/markup.h"
#include "fs/render/png.h"

enum {
    SVG_WIDTH = 840,
    SVG_MARGIN = 16,
    SVG_PLOT_LEFT = 88,
    SVG_PLOT_WIDTH = 720, /* so no more bins than this, or some could not be seen */
};

#define SVG_CHARACTER_WIDTH 7.0 /* on the wide side, as the reader's font is not known */

/* The colours are Okabe and Ito's, which every kind of colour vision tells apart. */
#define SVG_BLUE "#0072b2"
#define SVG_SKY "#56b4e9"
#define SVG_VERMILION "#d55e00"
#define SVG_GREEN "#009e73"
#define SVG_ORANGE "#e69f00"
#define SVG_INK "#1f2933"
#define SVG_GREY "#5f6b76"
#define SVG_RULE "#dde2e7"

struct svg {
    struct arena *arena;
    const char *id; /* no two pictures of a page may share one */
    const char *title;
    const char *hatching; /* as a fill: it stands for "no data", and nothing else does */
    struct out body;
    double bottom; /* of what has been drawn */
};

struct box {
    double x, y, width, height;
};

struct svg *svg_new(struct arena *arena, const char *id, const char *title, const char *subtitle);
int svg_finish(struct svg *svg, struct out *out, struct error *err);

/* For svg_text(), to be joined by |. By default text is dark, and starts at its point. */
enum {
    TEXT_CENTRED = 1 << 0,
    TEXT_TO_LEFT = 1 << 1,
    TEXT_BOLD = 1 << 2,
    TEXT_FAINT = 1 << 3,
};

void svg_text(struct svg *svg, double x, double y, unsigned style, const char *text);
void svg_box(struct svg *svg, struct box box, const char *fill, double opacity);
void svg_line(struct svg *svg, double x1, double y1, double x2, double y2, const char *colour);
void svg_frame(struct svg *svg, struct box box); /* a thin line just outside the box */
void svg_bitmap(struct svg *svg, struct box box, const struct bitmap *bitmap); /* fills the box */

/* A line or more of small print at the bottom. */
void svg_caption(struct svg *svg, const char *text);

struct legend_key {
    const char *label; /* NULL leaves the key out */
    const char *fill;
    double opacity;
    bool is_line;
};

/* A row of keys at the bottom. */
void svg_legend(struct svg *svg, const struct legend_key *keys, size_t count);
