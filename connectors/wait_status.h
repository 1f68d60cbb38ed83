/* wait_status.h: how a process ended, where a scheduler gives the status that wait() returned. */
#pragma once

#include "common/arena.h"

/* As a job record's `exit_code`: 768 is "3:0", and 9 is "0:9". NULL for MISSING. */
static inline const char *wait_status_text(struct arena *arena, int64_t status)
{
    if (status == MISSING)
        return NULL;
    return arena_printf(arena, "%d:%d", (int)(status >> 8 & 0xff), (int)(status & 0x7f));
}
