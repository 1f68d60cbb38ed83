/* png.h: a grid of pixels as a data: URL, which keeps a heat map small and within its file. */
#pragma once

#include "common/out.h"

struct rgb {
    uint8_t red, green, blue;
};

struct bitmap {
    size_t width, height;  /* at least 1 */
    const uint8_t *pixels; /* row after row, as places in the palette; 0 is transparent */
    const struct rgb *palette;
    size_t colours;
};

void png_put_url(struct out *out, const struct bitmap *bitmap);
