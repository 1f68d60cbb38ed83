/* command_line.h: which program a command line runs. */
#pragma once

#include "common/slice.h"

/* The base name of the first word or, if that is an interpreter or one of Python's launchers, of
 * the script, module, archive or class that it runs. The result is a part of `command`.
 *
 * It is empty if an interpreter runs none, as with `python3 -c CODE`, or runs only a library's
 * worker. Such a process is usually a child of some script. */
struct slice command_line_program(struct slice command);
