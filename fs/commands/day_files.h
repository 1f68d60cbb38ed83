/* day_files.h: where `warm --output` puts each day's Darshan index, and how it is written. */
#pragma once

#include "common/arena.h"
#include "common/error.h"

/* The template, as darshan_index_files would hold it, for a folder or a template that was typed. */
const char *day_files_pattern(struct arena *arena, const char *typed, struct error *err);

/* Replaces the day's file with the first `size` bytes of `fd`, by rename, and returns 1. Returns 0
 * if the file has those bytes already. Also removes drafts that a killed writer left. */
int day_files_put(const char *pattern, int32_t day, int fd, int64_t size, struct error *err);
