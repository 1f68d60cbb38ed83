/* arena.h: memory that is freed all at once.
 *
 * A zeroed `struct arena` is ready for use, by one thread at a time. Allocations never return
 * NULL: a worker that reaches its memory cap answers EFBIG and is replaced, which costs one
 * request. So check any count that comes from a source against a stated limit before allocating.
 * The daemon must outlive everything, and keeps only its config in an arena. */
#pragma once

#include "common/base.h"

struct arena {
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    char *next;
    size_t left;
};

/* Zeroed, and aligned for any type. `count * size` may overflow; that counts as exhaustion. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* The same without the zeroing, for large buffers that are about to be filled. */
void *arena_alloc_raw(struct arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

#define arena_array(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))
#define arena_new(arena, type) arena_array((arena), type, 1)

/* Enlarges an allocation of this arena (or NULL), perhaps moving it. New bytes are not zeroed. */
void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size)
    __attribute__((returns_nonnull));

/* Copies `size` bytes and puts a NUL after them. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size)
    __attribute__((returns_nonnull));

char *arena_strdup(struct arena *arena, const char *text); /* NULL stays NULL */
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));

/* Registers `cleanup(argument)` to run when the arena is freed, the latest first. Use it for
 * handles that live as long as the memory around them. */
void arena_defer(struct arena *arena, void (*cleanup)(void *), void *argument);

/* Frees everything, and leaves the arena ready for use again. */
void arena_free(struct arena *arena);
#define AUTO_ARENA CLEANUP(arena_free)

/* Sets what the process does when memory runs out. `handler` must not return; the default prints
 * a message and exits with status 1. */
void arena_on_exhaustion(void (*handler)(void));
