#include "fs/render/heat.h"

#include <math.h>

#define LEGEND_STEPS 4
#define MAX_OCTAVES 12 /* below the peak; anything less has the lightest colour */
#define LABEL_HEIGHT 15
#define LABEL_CHARACTERS 32

enum {
    PIXEL_MISSING,
    PIXEL_ZERO,
    PIXEL_LIGHTEST,
    SHADES = 48,
};

static uint8_t blend(uint8_t from, uint8_t to, double share)
{
    return (uint8_t)lround(from + (to - from) * share);
}

/* Yellow through green and blue to navy, darker at every step. */
static struct rgb shade_colour(size_t shade)
{
    static const struct rgb stops[] = {
        { 250, 243, 185 }, { 170, 220, 160 }, { 64, 175, 180 }, { 36, 105, 175 }, { 18, 22, 84 },
    };
    const size_t last = COUNT_OF(stops) - 1;
    const double place = (double)(shade * last) / (SHADES - 1);
    const size_t stop = MIN((size_t)place, last - 1);
    const struct rgb from = stops[stop], to = stops[stop + 1];
    const double share = place - (double)stop;
    return (struct rgb){ blend(from.red, to.red, share), blend(from.green, to.green, share),
                         blend(from.blue, to.blue, share) };
}

void heat_scale_fit(struct heat_scale *scale, const struct heat *heat)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < heat->rows * heat->bins.count; i++) {
        if (heat->cells[i] > 0 && isfinite(heat->cells[i])) {
            least = MIN(least, heat->cells[i]);
            most = MAX(most, heat->cells[i]);
        }
    }
    if (most == 0)
        return;
    const int low = (int)floor(log2(least)), high = (int)ceil(log2(most));
    scale->low = scale->is_set ? MIN(scale->low, low) : low;
    scale->high = scale->is_set ? MAX(scale->high, high) : high;
    scale->is_set = true;
}

/* Gives each step of the legend a whole number of octaves, and ends none below a byte. */
static struct heat_scale rounded(struct heat_scale scale)
{
    const int steps = (scale.high - scale.low + LEGEND_STEPS - 1) / LEGEND_STEPS;
    const int octaves = MIN(MAX(steps, 1) * LEGEND_STEPS, MAX_OCTAVES);
    scale.high = MAX(scale.high, octaves);
    scale.low = scale.high - octaves;
    return scale;
}

static uint8_t pixel_of(double cell, struct heat_scale scale)
{
    if (!(cell > 0))
        return cell == 0 ? PIXEL_ZERO : PIXEL_MISSING;
    const double share = (log2(cell) - scale.low) / (scale.high - scale.low);
    return (uint8_t)(PIXEL_LIGHTEST + fmin(fmax(share * SHADES, 0), SHADES - 1));
}

static void put_image(struct svg *svg, struct box box, struct bitmap bitmap)
{
    struct rgb palette[PIXEL_LIGHTEST + SHADES] = { [PIXEL_ZERO] = { 255, 255, 255 } };
    for (size_t shade = 0; shade < SHADES; shade++)
        palette[PIXEL_LIGHTEST + shade] = shade_colour(shade);
    bitmap.palette = palette;
    bitmap.colours = COUNT_OF(palette);
    svg_bitmap(svg, box, &bitmap);
}

double heat_height(size_t rows)
{
    const size_t row_height = MIN(MAX(256 / MAX(rows, 1), 1), 24);
    return (double)(MAX(rows, 1) * row_height);
}

double heat_indent(const struct heat *heat)
{
    size_t longest = 0;
    for (size_t row = 0; row < heat->rows; row++) {
        AUTO_ARENA struct arena arena = { 0 };
        const size_t length =
            character_count(shortened(&arena, heat->labels[row], LABEL_CHARACTERS));
        longest = MAX(longest, length);
    }
    return fmax(SVG_MARGIN + 8 + (double)longest * SVG_CHARACTER_WIDTH - SVG_PLOT_LEFT, 0);
}

void heat_fit_width(struct arena *arena, struct heat *heat, double width)
{
    if ((double)heat->bins.count <= width)
        return;
    const struct timeline bins = { heat->bins.start_s, 2 * heat->bins.step_s,
                                   (heat->bins.count + 1) / 2 };
    double *cells = timeline_values(arena, &bins, heat->rows);
    for (size_t i = 0; i < heat->rows * heat->bins.count; i++) {
        double *cell = &cells[i / heat->bins.count * bins.count + i % heat->bins.count / 2];
        *cell = fmax(*cell, heat->cells[i]);
    }
    heat->bins = bins;
    heat->cells = cells;
}

void heat_label_rows(const struct panel *panel, const char *const *labels, size_t rows)
{
    const double row_height = panel->box.height / (double)rows, x = panel->box.x;
    size_t stride = 1;
    while ((double)stride * row_height < LABEL_HEIGHT)
        stride *= 2;
    for (size_t row = 0; row < rows; row += stride) {
        const double y = panel->box.y + ((double)row + 0.5) * row_height;
        svg_line(panel->svg, x - 4, y, x, y, SVG_GREY);
        svg_text(panel->svg, x - 8, y + 4, TEXT_TO_LEFT | TEXT_FAINT,
                 shortened(panel->svg->arena, labels[row], LABEL_CHARACTERS));
    }
}

void heat_draw(const struct panel *panel, const struct heat *heat, struct heat_scale scale)
{
    struct svg *svg = panel->svg;
    const size_t cells = heat->rows * heat->bins.count;
    uint8_t *pixels = arena_alloc_raw(svg->arena, cells, 1);
    scale = rounded(scale);
    for (size_t i = 0; i < cells; i++)
        pixels[i] = pixel_of(heat->cells[i], scale);

    /* The last bin may reach past the axis; an inner <svg> cuts it off. */
    const struct box box = panel->box;
    const double per_s = box.width / (panel->x_axis.high - panel->x_axis.low);
    const struct box image = { (heat->bins.start_s - panel->x_axis.low) * per_s, 0,
                               heat->bins.step_s * (double)heat->bins.count * per_s, box.height };
    markup(&svg->body, "<svg x='%g' y='%g' width='%g' height='%g'>\n", box.x, box.y, box.width,
           box.height);
    if (cells == 0 || memchr(pixels, PIXEL_MISSING, cells))
        svg_box(svg, image, svg->hatching, 1);
    if (cells > 0)
        put_image(svg, image, (struct bitmap){ heat->bins.count, heat->rows, pixels });
    markup(&svg->body, "</svg>\n");
    svg_frame(svg, box);
    if (cells > 0)
        heat_label_rows(panel, heat->labels, heat->rows);
}

static const char *power_label(struct arena *arena, int power)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    const int unit = MIN(power / 10, (int)COUNT_OF(units) - 1);
    return arena_printf(arena, "%g %s/s", ldexp(1, power - 10 * unit), units[unit]);
}

static void put_colour_bar(struct svg *svg, struct box bar, struct heat_scale scale)
{
    uint8_t pixels[SHADES];
    for (size_t shade = 0; shade < SHADES; shade++)
        pixels[shade] = (uint8_t)(PIXEL_LIGHTEST + shade);
    put_image(svg, bar, (struct bitmap){ SHADES, 1, pixels });

    for (int step = 0; step <= LEGEND_STEPS; step++) {
        const double x = bar.x + bar.width * step / LEGEND_STEPS, y = bar.y + bar.height;
        const int power = scale.low + (scale.high - scale.low) * step / LEGEND_STEPS;
        svg_line(svg, x, y, x, y + 4, SVG_GREY);
        svg_text(
            svg, x, y + 17, TEXT_CENTRED,
            arena_printf(svg->arena, "%s%s", step ? "" : "≤ ", power_label(svg->arena, power)));
    }
}

void heat_legend(struct svg *svg, struct heat_scale scale)
{
    const double y = svg->bottom + 12;
    const struct box missing = { SVG_PLOT_LEFT, y, 48, 12 },
                     zero = { SVG_PLOT_LEFT + 72, y, 48, 12 };
    svg_box(svg, missing, svg->hatching, 1);
    svg_text(svg, missing.x + missing.width / 2, y + 29, TEXT_CENTRED, "no data");
    svg_frame(svg, zero);
    svg_text(svg, zero.x + zero.width / 2, y + 29, TEXT_CENTRED, "zero");
    if (scale.is_set)
        put_colour_bar(svg, (struct box){ SVG_PLOT_LEFT + 168, y, 9 * SHADES, 12 }, rounded(scale));
    svg->bottom = y + 36;
}
