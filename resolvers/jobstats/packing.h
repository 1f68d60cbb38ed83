/* packing.h: numbers and texts in few bytes, for what is kept of job_stats in the cache.
 *
 * A number takes a byte for each seven bits. Each unpack_ function takes its item off the front of
 * `bytes`, and gives zero or nothing once they are used up. */
#pragma once

#include "common/out.h"

static inline void pack_number(struct out *out, uint64_t number)
{
    char *next = out_reserve(out, 10);
    for (; number >= 0x80; number >>= 7)
        *next++ = (char)(number | 0x80);
    *next++ = (char)number;
    out_commit(out, next);
}

static inline uint64_t unpack_number(struct slice *bytes)
{
    uint64_t number = 0;
    for (unsigned shift = 0; bytes->size && shift < 64; shift += 7) {
        const unsigned char byte = (unsigned char)*bytes->data++;
        bytes->size--;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

static inline void pack_bytes(struct out *out, struct slice bytes)
{
    pack_number(out, bytes.size);
    out_bytes(out, bytes.data, bytes.size);
}

static inline struct slice unpack_bytes(struct slice *bytes)
{
    const size_t size = unpack_number(bytes);
    const struct slice taken = slice_head(*bytes, size);
    *bytes = slice_from(*bytes, size);
    return taken;
}

static inline void pack_text(struct out *out, const char *text)
{
    pack_bytes(out, (struct slice){ text, strlen(text) + 1 });
}

/* The result points into `bytes`. */
static inline const char *unpack_text(struct slice *bytes)
{
    const struct slice text = unpack_bytes(bytes);
    return text.size && text.data[text.size - 1] == '\0' ? text.data : "";
}

/* `size` bytes of 64-bit numbers. The sign bit goes last, so that MISSING is as short as zero. */
static inline void pack_words(struct out *out, const char *words, size_t size)
{
    for (uint64_t word; size; size -= sizeof word, words += sizeof word) {
        memcpy(&word, words, sizeof word);
        pack_number(out, word << 1 | word >> 63);
    }
}

static inline void unpack_words(struct slice *bytes, char *words, size_t size)
{
    for (uint64_t word; size; size -= sizeof word, words += sizeof word) {
        word = unpack_number(bytes);
        word = word >> 1 | word << 63;
        memcpy(words, &word, sizeof word);
    }
}
