#pragma once

#include "fs/commands/command.h"

/* Prints how to use `command`, or the program if that is NULL. Returns the exit status. */
int help_print(const struct command *command);
