/* noise.h: pseudo-random numbers without state. A number depends only on the seed and on what it is
 * drawn for, so sources agree with each other whichever of them are written, in whatever order or
 * thread. */
#pragma once

#include "common/map.h"

/* A new, well-mixed value from an old one and a key (the finaliser of SplitMix64). */
static inline uint64_t noise_mix(uint64_t noise, int64_t key)
{
    uint64_t z = noise + ((uint64_t)key + 1) * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

static inline uint64_t noise_for(uint64_t noise, const char *purpose)
{
    return hash_bytes(slice_of(purpose), noise);
}

/* From `low` up to, and not including, `high`. */
static inline int64_t noise_int(uint64_t noise, int64_t low, int64_t high)
{
    return low + (int64_t)(noise % (uint64_t)(high - low));
}

static inline double noise_real(uint64_t noise, double low, double high)
{
    return low + ((high - low) * (double)(noise >> 11) * 0x1p-53);
}

/* Mostly small and now and then large, with a mean near 1, as sizes and rates are. */
static inline double noise_skewed(uint64_t noise)
{
    const double even = noise_real(noise, 0, 1);
    return even * even * (noise % 64 ? 2.4 : 40);
}

/* Varies smoothly between 0 and 1, by interpolating values that are drawn `period_s` apart. */
static inline double noise_drift(uint64_t noise, int64_t at_s, int64_t period_s)
{
    const double from = noise_real(noise_mix(noise, at_s / period_s), 0, 1);
    const double to = noise_real(noise_mix(noise, (at_s / period_s) + 1), 0, 1);
    return from + ((to - from) * (double)(at_s % period_s) / (double)period_s);
}
