/* day_files.h: where `warm --output` puts each day's Darshan index, and putting it there. */
#pragma once

#include "common/arena.h"
#include "common/error.h"

/* The template, as darshan_index_files would hold it, for a folder or a template that was typed. */
const char *day_files_pattern(struct arena *arena, const char *typed, struct error *err);

/* Gives the day's file the first `size` bytes of `fd`, by rename, and returns 1; or returns 0 if it
 * has them already. Removes what a killed writer of that file left. */
int day_files_put(const char *pattern, int32_t day, int fd, int64_t size, struct error *err);
