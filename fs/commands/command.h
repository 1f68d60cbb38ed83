/* command.h: the verbs of `tokiofs`. Parsing, --help and the manual all come from these tables. */
#pragma once

#include "common/when.h"
#include "resolvers/config/config.h"

enum {
    EXIT_MISUSE = 2,
    EXIT_PLUGIN_UNKNOWN = 3,
};

/* A table of these ends with { 0 }. */
struct flag {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what its argument is called, or NULL if it takes none */
    const char *doc;
};

struct invocation {
    struct arena *arena;
    const struct command *command;
    struct pairs flags; /* by long name, in order; the text is "" for one without an argument */
    struct names operands;
    const char *working_dir; /* where it was typed, if that is no longer the current folder */
    struct config *config;   /* loaded, with its zone in use; a command may replace it */
};

struct command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    const char *doc;
    const struct flag *flags; /* besides site_flags */
    size_t least_operands, most_operands;
    int (*run)(struct invocation *call); /* returns the exit status */
    bool needs_no_site;
    bool loads_own_site; /* it takes site_flags, but may do without a config */
    bool is_plugin;      /* of a monitoring system, to which status 2 would mean CRITICAL */
};

extern const struct command *const commands[]; /* NULL-terminated */
extern const struct flag site_flags[];         /* of every command that needs a site */

/* The last value given for a flag, or NULL; and all of them. */
const char *invocation_flag(const struct invocation *call, const char *name);
struct names invocation_flags(const struct invocation *call, const char *name);

/* Reads the value of --when. Returns 0, or what usage_error() does. */
int invocation_when(const struct invocation *call, const char *text, struct when *when);

/* Reads the config that the flags point to, as it is now, and checks its cache folder. */
struct config *invocation_load_config(const struct invocation *call, struct error *err);

/* Returns what `run` does, which is called with `call->config` loaded; or EXIT_FAILURE. */
int invocation_run_at_site(struct invocation *call, int (*run)(struct invocation *call));

/* Removes the environment variables that describe a site. */
void unset_site_variables(struct arena *arena);

/* Print "tokiofs: " and a line to standard error, as plain text. The first returns EXIT_FAILURE.
 * The second adds where to find help, and returns EXIT_MISUSE; for a plugin it is
 * plugin_unknown(). */
int cli_error(const char *format, ...) PRINTF_LIKE(1);
int usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/* Prints a monitoring plugin's line, and returns `status`, which is from 0 to 3. `figures` is the
 * performance data, or NULL. */
int plugin_finish(int status, const char *text, const char *figures);

static inline int plugin_unknown(const char *reason)
{
    return plugin_finish(EXIT_PLUGIN_UNKNOWN, reason, NULL);
}
