/* snapshot: a self-contained site, to mount elsewhere. */
#include "fs/commands/command.h"

static int snapshot(UNUSED struct invocation *call)
{
    return complain("snapshot is not implemented yet");
}

static const struct flag flags[] = {
    { "job", 'j', "ID", "a job, with what its summary, diagnosis and UMAMI rest on; repeatable" },
    { "when", 'w', "WHEN", "a window, as in the tree: 2024-03-05, 2024-03, A..B, last-6h" },
    { "fs", 0, "NAME", "a file system to take that window of; repeatable; by default all" },
    { "with", 0, "PART", "also days, globus, hpss, network or ssd of that window; repeatable" },
    { 0 },
};

const struct command snapshot_command = {
    "snapshot",
    "OUTDIR",
    "write jobs, or a window, as a site that mounts elsewhere with no server",
    flags,
    .least_operands = 1,
    .most_operands = 1,
    .run = snapshot,
};
