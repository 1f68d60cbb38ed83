#include "fs/commands/help.h"

#include "fs/manual.h"

static void write_flags(struct out *out, const struct flag *flags)
{
    for (; flags && flags->name; flags++) {
        const char *letter = flags->letter ? arena_printf(out->arena, "-%c,", flags->letter) : "";
        const char *form = arena_printf(out->arena, "%-3s --%s %s", letter, flags->name,
                                        flags->value ? flags->value : "");
        out_printf(out, "  %-24s %s\n", form, flags->doc);
    }
}

static void write_command(struct out *out, const struct command *command)
{
    out_printf(out, "Usage: tokiofs %s%s%s%s\n\n%c%s.\n", command->name,
               command->needs_no_site ? "" : " [OPTIONS]", *command->operands ? " " : "",
               command->operands, command->doc[0] - 'a' + 'A', command->doc + 1);
    out_char(out, '\n');
    write_flags(out, command->needs_no_site ? NULL : site_flags);
    write_flags(out, command->flags);
    if (command->is_plugin)
        out_str(out, "\nThe exit status is 0 OK, 1 WARNING, 2 CRITICAL or 3 UNKNOWN. Misuse and "
                     "failure are UNKNOWN.\n");
    for (size_t i = 0; command == &help_command && help_topics[i].name; i++)
        out_printf(out, "  %-24s %s\n", help_topics[i].name, help_topics[i].doc);
}

static void write_overview(struct out *out)
{
    out_str(out, "Usage: tokiofs COMMAND [OPTIONS] ...\n\n"
                 "An HPC centre's I/O telemetry as ordinary files.\n\n");
    for (size_t i = 0; commands[i]; i++)
        out_printf(out, "  %-24s %s\n",
                   arena_printf(out->arena, "%s %s", commands[i]->name, commands[i]->operands),
                   commands[i]->doc);
    out_char(out, '\n');
    write_flags(out, site_flags);
    write_flags(out, (const struct flag[]){
                         { "help", 'h', NULL, "this text, or a command's own" },
                         { "version", 'V', NULL, "the version, and the optional libraries" },
                         { 0 } });
    out_str(out, "\nWithout -c, the config is the first of $TOKIOFS_CONFIG, $PYTOKIO_CONFIG,\n"
                 "$XDG_CONFIG_HOME/tokiofs/tokiofs.conf and /etc/tokiofs.conf.\n"
                 "The exit status is 0, 1 on failure, or 2 on misuse, except for health.\n");
}

static int print(void (*write)(struct out *), const struct command *command)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_fd(&arena, STDOUT_FILENO, INT64_MAX);
    if (command)
        write_command(&out, command);
    else
        write(&out);
    struct error err;
    return out_flush(&out, &err) < 0 ? cli_error("%s", err.text) : EXIT_SUCCESS;
}

int help_print(const struct command *command)
{
    return print(write_overview, command);
}

const struct help_topic help_topics[] = {
    { "paths", "every path and name form, as in /README.txt", manual_write_readme },
    { "tree", "the same with each table's columns, in Markdown", manual_write_tree },
    { "config", "every config key, in Markdown", manual_write_keys },
    { "tokiofs.1", "the program's man page", man_write_program },
    { "tokiofs.conf.5", "the config's man page", man_write_config },
    { "completion", "completion for bash", completion_write_bash },
    { 0 },
};

static int help(struct invocation *call)
{
    if (call->operands.count == 0)
        return help_print(NULL);
    const char *topic = call->operands.items[0];
    for (size_t i = 0; help_topics[i].name; i++)
        if (strcmp(topic, help_topics[i].name) == 0)
            return print(help_topics[i].write, NULL);
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(topic, commands[i]->name) == 0)
            return help_print(commands[i]);
    return usage_error(call->command, "there is no help on '%s'", topic);
}

const struct command help_command = {
    "help",
    "[TOPIC]",
    "explain a command, or: paths, tree (with columns), config",
    .most_operands = 1,
    .run = help,
    .needs_no_site = true,
};
