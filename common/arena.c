#include "common/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SHARED_BLOCK_BYTES ((size_t)32 * 1024)

/* An allocation this large has a block to itself, and can grow in place. Under ASan they all do, so
 * that it sees every overrun. */
#ifdef TOKIOFS_SANITIZE
#define OWN_BLOCK_BYTES ((size_t)1)
#else
#define OWN_BLOCK_BYTES ((size_t)8 * 1024)
#endif

struct arena_block {
    alignas(max_align_t) struct arena_block *newer;
    struct arena_block *older;
};

struct arena_cleanup {
    void (*run)(void *);
    void *argument;
    struct arena_cleanup *next;
};

static void (*exhaustion_handler)(void);

void arena_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

static _Noreturn void out_of_memory(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    fputs("tokiofs: out of memory\n", stderr);
    _exit(1);
}

static size_t bytes_for(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        out_of_memory();
    return MAX(bytes, 1);
}

static void *add_block(struct arena *arena, size_t bytes, bool zeroed)
{
    const size_t total = sizeof(struct arena_block) + bytes;
    struct arena_block *block = zeroed ? calloc(1, total) : malloc(total);
    if (!block)
        out_of_memory();
    *block = (struct arena_block){ .older = arena->blocks };
    if (block->older)
        block->older->newer = block;
    arena->blocks = block;
    return block + 1;
}

void *arena_alloc_raw(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = bytes_for(count, size);
    if (bytes >= OWN_BLOCK_BYTES)
        return add_block(arena, bytes, false);

    bytes = roundup(bytes, alignof(max_align_t));
    if (bytes > arena->left) {
        arena->next = add_block(arena, SHARED_BLOCK_BYTES, false);
        arena->left = SHARED_BLOCK_BYTES;
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    const size_t bytes = bytes_for(count, size);
    if (bytes >= OWN_BLOCK_BYTES)
        return add_block(arena, bytes, true);
    return memset(arena_alloc_raw(arena, count, size), 0, bytes);
}

void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size)
{
    if (!old || old_size < OWN_BLOCK_BYTES) {
        void *fresh = arena_alloc_raw(arena, MAX(old_size, new_size), 1);
        return old ? memcpy(fresh, old, old_size) : fresh;
    }
    struct arena_block *block = (struct arena_block *)old - 1;
    block = realloc(block, sizeof *block + bytes_for(MAX(old_size, new_size), 1));
    if (!block)
        out_of_memory();
    *(block->newer ? &block->newer->older : &arena->blocks) = block;
    if (block->older)
        block->older->newer = block;
    return block + 1;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_alloc_raw(arena, bytes_for(size, 1) + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char first_try[512];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    if ((size_t)length < sizeof first_try)
        return arena_copy(arena, first_try, (size_t)length);

    char *text = arena_alloc_raw(arena, (size_t)length + 1, 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void arena_defer(struct arena *arena, void (*cleanup)(void *), void *argument)
{
    struct arena_cleanup *entry = arena_new(arena, struct arena_cleanup);
    *entry = (struct arena_cleanup){ cleanup, argument, arena->cleanups };
    arena->cleanups = entry;
}

void arena_free(struct arena *arena)
{
    while (arena->cleanups) {
        const struct arena_cleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->next;
        cleanup->run(cleanup->argument);
    }
    /* The arena may itself live in one of its blocks. */
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){ 0 };
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}
