/* base.h: the handful of macros and conventions that every layer shares.
 *
 * A function that can fail takes a `struct error *` last, and returns -1 (or NULL) after filling
 * it. One that answers a question returns 1 for yes, 0 for no and -1 if it could not find out. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN, MAX */
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define UNUSED __attribute__((unused))

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (MIB * KIB)

/* Missing is never zero. A missing integer or time is MISSING, a missing double is NAN and missing
 * text is NULL; the writers turn each into an empty cell or a null. */
#define MISSING INT64_MIN

static inline double real_of(int64_t value)
{
    return value == MISSING ? (double)NAN : (double)value;
}

static inline void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Returns the descriptor and sets `*fd` to -1, so that AUTO_CLOSE leaves it open. */
static inline int take_fd(int *fd)
{
    const int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

#define AUTO_CLOSE CLEANUP(close_fd)
#define AUTO_FREE CLEANUP(free_pointer)
