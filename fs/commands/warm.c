/* warm: the indexes and the cache, filled ahead of time. */
#include "fs/commands/command.h"

static int warm(UNUSED struct invocation *call)
{
    return complain("warm is not implemented yet");
}

static const struct flag flags[] = {
    { "when", 'w', "WHEN", "the days, as in the tree: 2024-03-05, 2024, A..B; by default last-7d" },
    { "parallel", 'P', "N", "how many files to make at once; by default one for each core" },
    { "output", 'o', "DIR", "write each day's Darshan index there instead; or a dated template" },
    { "shard", 0, "I/N", "take only every Nth day, as part I of 0 to N-1; needs --output" },
    { 0 },
};

const struct command warm_command = {
    "warm", "", "index and pre-render a window, or write its Darshan indexes", flags, .run = warm,
};
