/* day.h: the episodes that one kind of data shows on one day. Each day is kept in the cache. */
#pragma once

#include "resolvers/analysis/events/episodes.h"
#include "resolvers/events/load.h"

/* The kinds of data: each `enum health_input`, and then each `enum load_kind`. */
#define EVENT_INPUTS ((size_t)HEALTH_INPUTS + LOAD_KINDS)

/* Whether episodes with that code come from `input`. */
bool event_input_has_code(size_t input, const char *code);

/* Appends them, in `arena`. A source that fails is an episode itself. */
int episodes_of_day(struct request *req, struct arena *arena, const char *fs, size_t input,
                    int32_t day, struct episodes *episodes, struct error *err);
