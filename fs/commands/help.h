/* help.h: everything that explains the command line, written from the tables that parse it. */
#pragma once

#include "common/out.h"
#include "fs/commands/command.h"

/* Prints a command's --help or, given NULL, the program's. Returns the exit status. */
int help_print(const struct command *command);

/* What `tokiofs help NAME` prints. The table ends with { 0 }. */
struct help_topic {
    const char *name;
    const char *doc;
    void (*write)(struct out *out);
};
extern const struct help_topic help_topics[];
extern const struct command help_command;

void man_write_program(struct out *out);     /* tokiofs(1) */
void man_write_config(struct out *out);      /* tokiofs.conf(5) */
void completion_write_bash(struct out *out); /* a script to be sourced */
