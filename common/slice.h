/* slice.h: a view of bytes that someone else owns. Slices are not NUL-terminated, and nothing here
 * changes the bytes. The functions that take a pointer consume from the front. */
#pragma once

#include "common/arena.h"

#include <string.h>
#include <strings.h>

struct slice {
    const char *data;
    size_t size;
};

/* For "%.*s". Shows 200 bytes at most, so that a very long line cannot fill an error message. */
#define SLICE_ARG(s) (int)MIN((s).size, 200), ((s).data ? (s).data : "")

/* The bytes of an object, as a map key. */
#define SLICE_OF_OBJECT(object) ((struct slice){ (const char *)&(object), sizeof(object) })

static inline struct slice slice_of(const char *text)
{
    return (struct slice){ text, text ? strlen(text) : 0 };
}

/* The first `count` bytes, and all but those. `count` may exceed the size. */
static inline struct slice slice_head(struct slice s, size_t count)
{
    return (struct slice){ s.data, MIN(count, s.size) };
}

static inline struct slice slice_from(struct slice s, size_t count)
{
    count = MIN(count, s.size);
    return count ? (struct slice){ s.data + count, s.size - count } : s;
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(struct slice s, const char *text)
{
    return slice_equal(s, slice_of(text));
}

static inline bool slice_starts(struct slice s, const char *prefix)
{
    return slice_is(slice_head(s, strlen(prefix)), prefix);
}

static inline bool slice_is_nocase(struct slice s, const char *text)
{
    return s.size == strlen(text) && (s.size == 0 || strncasecmp(s.data, text, s.size) == 0);
}

static inline bool slice_ends(struct slice s, const char *suffix)
{
    const size_t size = strlen(suffix);
    return size <= s.size && slice_is(slice_from(s, s.size - size), suffix);
}

/* Whether `s` is one or more of the letters A to Z, and nothing else. */
bool slice_is_upper(struct slice s);

/* Whether every byte of `text`, which may be empty, is in `alphabet`. */
bool slice_has_only(struct slice text, const char *alphabet);

int slice_compare(struct slice a, struct slice b);

/* Remove the prefix or suffix if it is there, and say whether it was. */
static inline bool slice_eat(struct slice *s, const char *prefix)
{
    if (!slice_starts(*s, prefix))
        return false;
    *s = slice_from(*s, strlen(prefix));
    return true;
}

static inline bool slice_eat_end(struct slice *s, const char *suffix)
{
    if (!slice_ends(*s, suffix))
        return false;
    s->size -= strlen(suffix);
    return true;
}

struct slice slice_trim(struct slice s); /* of ASCII white space, at both ends */

/* Take the next or the last run of non-blanks; it is empty when none is left. */
struct slice slice_word(struct slice *s);
struct slice slice_last_word(struct slice *s);

/* Takes the text up to the next `separator`, and the separator. False once the last field, which
 * may be empty, has been taken. */
bool slice_field(struct slice *s, char separator, struct slice *field);

/* Split around the first or the last `separator`. False, with nothing set, if there is none.
 * `before` and `after` may be NULL. */
bool slice_cut(struct slice s, const char *separator, struct slice *before, struct slice *after);
bool slice_cut_last(struct slice s, const char *separator, struct slice *before,
                    struct slice *after);

/* The whole slice as a number: no blanks, no overflow, and for doubles no inf, nan or hex. */
bool slice_to_u64(struct slice s, uint64_t *value);
bool slice_to_i64(struct slice s, int64_t *value);
bool slice_to_hex(struct slice s, uint64_t *value); /* digits only, without 0x */
bool slice_to_double(struct slice s, double *value);

/* The length of the well-formed UTF-8 character that `s` starts with, or 0. */
size_t slice_utf8_length(struct slice s);

/* A NUL-terminated copy. */
static inline char *slice_dup(struct arena *arena, struct slice s)
{
    return arena_copy(arena, s.data, s.size);
}
