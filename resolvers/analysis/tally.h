/* tally.h: the keys that weigh the most in a stream, in bounded memory.
 *
 * The sums are exact for up to TALLY_MAX_KEYS keys. Past that the lighter half is dropped now and
 * then, as in Misra and Gries's algorithm. A sum can then be too low, but by no more than
 * 2 / TALLY_MAX_KEYS of all the weight. */
#pragma once

#include "common/vec.h"

#define TALLY_MAX_KEYS 16384

struct tally_entry {
    uint64_t key;
    double sum;
};

/* It lasts as long as `arena`. */
struct tally *tally_new(struct arena *arena);

/* `weight` is finite and not negative. */
void tally_add(struct tally *tally, uint64_t key, double weight);

/* Copies up to `wanted` entries to `top`, and returns how many. The heaviest is first, and the
 * lower key wins a tie. Nothing may be added afterwards. */
size_t tally_top(struct tally *tally, struct tally_entry *top, size_t wanted);

bool tally_is_exact(const struct tally *tally);
