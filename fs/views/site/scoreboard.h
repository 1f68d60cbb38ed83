/* scoreboard.h: what a ranking of users, accounts or programs counts, in words. */
#pragma once

#include "resolvers/site/consumers.h"

const char *scoreboard_coverage(struct arena *arena, const struct scoreboard *board);
const char *consumers_coverage(struct arena *arena, const struct consumers *consumers);
