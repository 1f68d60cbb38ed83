/* unit.h: cmocka, and seeded random numbers for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* error.h has its own; use fail_msg() */
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#include "common/arena.h"
#include "common/error.h"

#include <string.h>

/* SplitMix64. Start `state` from a constant, so that a failure can be run again. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = (*state += UINT64_C(0x9e3779b97f4a7c15));
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}

static inline void assert_error(const struct error *err, int code, const char *part)
{
    if (err->code != code || !strstr(err->text, part))
        fail_msg("expected errno %d and '%s', got %d: %s", code, part, err->code, err->text);
}
