#include "fs/render/svg.h"

#define LINE_HEIGHT 17
#define TITLE_CHARACTERS 80
#define LINE_CHARACTERS 122

struct svg *svg_new(struct arena *arena, const char *id, const char *title, const char *subtitle)
{
    struct svg *svg = arena_new(arena, struct svg);
    *svg = (struct svg){ arena, id, shortened(arena, title, TITLE_CHARACTERS),
                         arena_printf(arena, "url(#%s-missing)", id), out_to_memory(arena) };
    markup(&svg->body, "<text x='%d' y='28' font-size='16' font-weight='bold'>%s</text>\n",
           SVG_MARGIN, svg->title);
    svg->bottom = 30;
    svg_caption(svg, subtitle);
    svg->bottom += 4;
    return svg;
}

int svg_finish(struct svg *svg, struct out *out, struct error *err)
{
    if (out_check(&svg->body, err) < 0)
        return -1;
    const double height = svg->bottom + SVG_MARGIN;
    markup(out,
           "<svg xmlns='http://www.w3.org/2000/svg' xmlns:xlink='http://www.w3.org/1999/xlink' "
           "id='%s' role='img' width='%d' height='%g' viewBox='0 0 %d %g' fill='" SVG_INK "' "
           "font-family='Helvetica, Arial, sans-serif' font-size='12'>\n<title>%s</title>\n",
           svg->id, SVG_WIDTH, height, SVG_WIDTH, height, svg->title);
    markup(out,
           "<defs><pattern id='%s-missing' width='6' height='6' patternUnits='userSpaceOnUse' "
           "patternTransform='rotate(45)'><rect width='6' height='6' fill='#e4e4e4'/>"
           "<rect width='1.5' height='6' fill='#b0b0b0'/></pattern></defs>\n"
           "<rect width='%d' height='%g' fill='#fff'/>\n",
           svg->id, SVG_WIDTH, height);
    const struct slice body = out_contents(&svg->body);
    out_bytes(out, body.data, body.size);
    out_str(out, "</svg>\n");
    return 0;
}

void svg_text(struct svg *svg, double x, double y, unsigned style, const char *text)
{
    if (!text || !*text)
        return;
    markup(&svg->body, "<text x='%g' y='%g'", x, y);
    if (style & (TEXT_CENTRED | TEXT_TO_LEFT))
        markup(&svg->body, " text-anchor='%s'", style & TEXT_CENTRED ? "middle" : "end");
    if (style & TEXT_BOLD)
        markup(&svg->body, " font-weight='bold'");
    if (style & TEXT_FAINT)
        markup(&svg->body, " fill='" SVG_GREY "'");
    markup(&svg->body, ">%s</text>\n", text);
}

void svg_box(struct svg *svg, struct box box, const char *fill, double opacity)
{
    markup(&svg->body, "<rect x='%g' y='%g' width='%g' height='%g' fill='%s'", box.x, box.y,
           MAX(box.width, 0), MAX(box.height, 0), fill);
    if (opacity < 1)
        markup(&svg->body, " opacity='%g'", opacity);
    markup(&svg->body, "/>\n");
}

void svg_line(struct svg *svg, double x1, double y1, double x2, double y2, const char *colour)
{
    markup(&svg->body, "<path d='M%g %gL%g %g' stroke='%s' shape-rendering='crispEdges'/>\n", x1,
           y1, x2, y2, colour);
}

void svg_frame(struct svg *svg, struct box box)
{
    markup(&svg->body,
           "<rect x='%g' y='%g' width='%g' height='%g' fill='none' stroke='#aab3bb'/>\n",
           box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
}

void svg_bitmap(struct svg *svg, struct box box, const struct bitmap *bitmap)
{
    markup(&svg->body,
           "<image x='%g' y='%g' width='%g' height='%g' preserveAspectRatio='none' "
           "image-rendering='optimizeSpeed' style='image-rendering:pixelated' xlink:href='",
           box.x, box.y, box.width, box.height);
    png_put_url(&svg->body, bitmap);
    markup(&svg->body, "'/>\n");
}

/* Takes as many words as fit on a line. One that is too long is shortened later. */
static struct slice take_line(struct slice *text)
{
    struct slice line = *text, rest;
    if (text->size > LINE_CHARACTERS &&
        !slice_cut_last(slice_head(*text, LINE_CHARACTERS), " ", &line, &rest))
        slice_cut(*text, " ", &line, &rest);
    *text = slice_from(*text, line.size + 1);
    return line;
}

void svg_caption(struct svg *svg, const char *text)
{
    for (struct slice rest = slice_of(text); rest.size;) {
        const char *line = slice_dup(svg->arena, take_line(&rest));
        svg->bottom += LINE_HEIGHT;
        svg_text(svg, SVG_MARGIN, svg->bottom, TEXT_FAINT,
                 shortened(svg->arena, line, LINE_CHARACTERS));
    }
}

void svg_legend(struct svg *svg, const struct legend_key *keys, size_t count)
{
    const double y = svg->bottom + 22;
    double x = SVG_PLOT_LEFT;
    for (const struct legend_key *key = keys; key < keys + count; key++) {
        if (!key->label)
            continue;
        const double height = key->is_line ? 3 : 12;
        svg_box(svg, (struct box){ x, y - 4 - height / 2, 18, height }, key->fill, key->opacity);
        svg_text(svg, x + 24, y, 0, key->label);
        x += 36 + SVG_CHARACTER_WIDTH * (double)character_count(key->label);
    }
    svg->bottom = y + 6;
}
