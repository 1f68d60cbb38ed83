#include "fs/render/png.h"

#include <zlib.h>

_Static_assert(sizeof(struct rgb) == 3, "a palette is written as it lies in memory");

static void put_u32(struct out *out, size_t value)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        out_char(out, (char)(value >> shift & 0xff));
}

static void put_chunk(struct out *png, const char *type, struct slice data)
{
    put_u32(png, data.size);
    out_str(png, type);
    out_bytes(png, data.data, data.size);
    const size_t checked = strlen(type) + data.size;
    put_u32(png, crc32_z(0, (const Bytef *)png->next - checked, checked));
}

static struct slice header_of(struct arena *arena, const struct bitmap *bitmap)
{
    static const char eight_bit_palette[] = { 8, 3, 0, 0, 0 };
    struct out header = out_to_memory(arena);
    put_u32(&header, bitmap->width);
    put_u32(&header, bitmap->height);
    out_bytes(&header, eight_bit_palette, sizeof eight_bit_palette);
    return out_contents(&header);
}

/* Each row starts with its filter, and 0 is none. Empty if zlib has no memory. */
static struct slice deflated_rows(struct arena *arena, const struct bitmap *bitmap)
{
    const size_t stride = 1 + bitmap->width;
    uint8_t *rows = arena_alloc(arena, bitmap->height, stride);
    for (size_t row = 0; row < bitmap->height; row++)
        memcpy(rows + row * stride + 1, bitmap->pixels + row * bitmap->width, bitmap->width);

    uLongf size = compressBound(bitmap->height * stride);
    char *deflated = arena_alloc_raw(arena, size, 1);
    const bool is_done = compress((Bytef *)deflated, &size, rows, bitmap->height * stride) == Z_OK;
    return (struct slice){ deflated, is_done ? size : 0 };
}

static void put_base64(struct out *out, struct slice bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; bytes.size; bytes = slice_from(bytes, 3)) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < bytes.size ? (uint8_t)bytes.data[i] : 0U);
        for (size_t i = 0; i < 4; i++)
            out_char(out, (char)(i <= bytes.size ? digits[group >> (18 - 6 * i) & 63] : '='));
    }
}

void png_put_url(struct out *out, const struct bitmap *bitmap)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct slice rows = deflated_rows(&arena, bitmap);
    if (rows.size == 0 && !out->failure)
        out->failure = ENOMEM;

    struct out png = out_to_memory(&arena);
    out_str(&png, "\x89PNG\r\n\x1a\n");
    put_chunk(&png, "IHDR", header_of(&arena, bitmap));
    put_chunk(&png, "PLTE", (struct slice){ (const char *)bitmap->palette, 3 * bitmap->colours });
    put_chunk(&png, "tRNS", (struct slice){ "", 1 });
    put_chunk(&png, "IDAT", rows);
    put_chunk(&png, "IEND", slice_of(""));
    out_str(out, "data:image/png;base64,");
    put_base64(out, out_contents(&png));
}
