/* subprocess_input.h: runs a program, and parses its output as it comes, so that the output is
 * never whole in memory and never on disk. */
#pragma once

#include "common/input.h"
#include "common/subprocess.h"

typedef int subprocess_reader(struct input *in, void *context, struct error *err);

/* subprocess_run(), where `reader` is given the output, which stays empty in `run`. The time for
 * which the program waits for `reader` does not count against its limit. If both fail, the failure
 * is the program's. So what `reader` has taken can be trusted only once this has returned 0. */
int subprocess_read(struct arena *arena, struct subprocess *run, subprocess_reader *reader,
                    void *context, struct error *err);
