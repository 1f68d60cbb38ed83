#include "common/calendar.h"
#include "fs/commands/command.h"
#include "fs/commands/help.h"
#include "fs/workers/worker.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>

#define LONG_ONLY 256 /* getopt's value for flag N, if it has no letter, is this plus N */

struct parser {
    VEC(struct flag) flags;
    VEC(struct option) options;
    const char *letters;
};

static void add_flags(struct arena *arena, struct parser *parser, const struct flag *flags)
{
    for (; flags && flags->name; flags++) {
        const int value = flags->letter ? flags->letter : LONG_ONLY + (int)parser->flags.count;
        *vec_push(arena, &parser->options) =
            (struct option){ flags->name, flags->value ? required_argument : no_argument, NULL,
                             value };
        *vec_push(arena, &parser->flags) = *flags;
        if (flags->letter)
            parser->letters = arena_printf(arena, "%s%c%s", parser->letters, flags->letter,
                                           flags->value ? ":" : "");
    }
}

/* argv[0] is the command's name. Returns 0, or what usage_error() does. */
static int parse(struct invocation *call, int argc, char **argv)
{
    const struct command *command = call->command;
    struct parser parser = { .letters = ":" };
    add_flags(call->arena, &parser, (const struct flag[]){ { "help", 'h' }, { 0 } });
    add_flags(call->arena, &parser, command->needs_no_site ? NULL : site_flags);
    add_flags(call->arena, &parser, command->flags);
    *vec_push(call->arena, &parser.options) = (struct option){ 0 };

    for (int found;
         (found = getopt_long(argc, argv, parser.letters, parser.options.items, NULL)) != -1;) {
        if (found == ':')
            return usage_error(command, "%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt > 0 && optopt < LONG_ONLY)
            return usage_error(command, "unknown option -%c", optopt);
        if (found == '?')
            return usage_error(command, "unknown option %s", argv[optind - 1]);
        vec_each(const struct option, option, &parser.options)
            if (option->val == found)
                *vec_push(call->arena, &call->flags) =
                    (struct pair){ option->name, optarg ? optarg : "" };
    }
    for (; optind < argc; optind++)
        names_add(call->arena, &call->operands, argv[optind]);
    return 0;
}

static int run(const struct command *command, int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct invocation call = { &arena, command };
    const int misuse = parse(&call, argc, argv);
    if (misuse)
        return misuse;
    if (invocation_flag(&call, "help"))
        return help_print(command);
    if (call.operands.count < command->least_operands)
        return usage_error(command, "%s needs %s", command->name, command->operands);
    if (call.operands.count > command->most_operands)
        return usage_error(command, "did not expect '%s'",
                           call.operands.items[command->most_operands]);
    if (command->needs_no_site || command->loads_own_site)
        return command->run(&call);
    return invocation_run_at_site(&call, command->run);
}

int main(int argc, char **argv)
{
    /* If standard input, output or error is closed, another file would get its number. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_FAILURE;

    if (argc < 2)
        return usage_error(NULL, "a command is needed, such as mount, cat or ls");
    const struct slice verb = slice_of(argv[1]);
    if (slice_is(verb, "worker"))
        worker_main(argv[2]);
    if (slice_is(verb, "--help") || slice_is(verb, "-h"))
        return help_print(NULL);
    if (slice_is(verb, "--version") || slice_is(verb, "-V"))
        return puts("tokiofs " TOKIOFS_VERSION "\nwith: " TOKIOFS_WITH
                    "\nwithout: " TOKIOFS_WITHOUT) < 0;

    for (size_t i = 0; commands[i]; i++)
        if (slice_is(verb, commands[i]->name))
            return run(commands[i], argc - 1, argv + 1);
    return usage_error(NULL, "unknown command '%s'", argv[1]);
}
