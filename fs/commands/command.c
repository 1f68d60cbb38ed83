#include "fs/commands/command.h"

#include "cache/cache.h"
#include "common/out.h"

#include <stdarg.h>
#include <stdio.h>

extern const struct command init_command, mount_command, cat_command, ls_command, compare_command,
    check_command, health_command, warm_command, snapshot_command, help_command;

const struct command *const commands[] = {
    &init_command,  &mount_command,  &cat_command,  &ls_command,       &compare_command,
    &check_command, &health_command, &warm_command, &snapshot_command, &help_command,
    NULL,
};

const struct flag site_flags[] = {
    { "config", 'c', "FILE", "the site's config, in place of the search for one" },
    { "darshan", 0, "FILE_OR_DIR",
      "a Darshan log, or a folder to search for logs; needs no config" },
    { 0 },
};

const char *invocation_flag(const struct invocation *call, const char *name)
{
    const struct names all = invocation_flags(call, name);
    return all.count ? all.items[all.count - 1] : NULL;
}

struct names invocation_flags(const struct invocation *call, const char *name)
{
    struct names values = { 0 };
    vec_each(const struct pair, flag, &call->flags)
        if (strcmp(flag->key, name) == 0)
            names_add(call->arena, &values, flag->text);
    return values;
}

int invocation_when(const struct invocation *call, const char *text, struct when *when)
{
    const int64_t now_s = clock_now_s();
    struct error err;
    if (when_parse(slice_of(text), now_s, when, &err) < 0)
        return usage_error(call->command, "--when: %s", err.text);
    if (when->window.start_s > now_s)
        return usage_error(call->command, "--when: %s has not begun", text);
    return 0;
}

struct config *invocation_load_config(const struct invocation *call, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct names darshan_dirs = invocation_flags(call, "darshan");
    struct config_origin origin;
    if (config_locate(&scratch, invocation_flag(call, "config"), &darshan_dirs, &origin, err) < 0)
        return NULL;
    if (call->working_dir)
        origin.working_dir = call->working_dir;
    struct config *config = config_load(&origin, err);
    CLEANUP(cache_close)
    struct cache *cache =
        config ? cache_open(config->cache_dir, config->cache_size_bytes, err) : NULL;
    if (!cache)
        config_free(&config);
    return config;
}

int invocation_run_at_site(struct invocation *call, int (*run)(struct invocation *call))
{
    struct error err;
    if (!(call->config = invocation_load_config(call, &err)))
        return cli_error("%s", err.text);
    for (size_t i = 0; i < call->config->warnings.count; i++)
        cli_error("warning: %s", call->config->warnings.items[i]);
    config_use(call->config);
    const int status = run(call);
    config_free(&call->config);
    return status;
}

void unset_site_variables(struct arena *arena)
{
    struct names names = { 0 };
    for (char **setting = environ; *setting; setting++)
        if (slice_starts(slice_of(*setting), "PYTOKIO_") ||
            slice_starts(slice_of(*setting), "NERSC_"))
            names_add(arena, &names, arena_copy(arena, *setting, strcspn(*setting, "=")));
    vec_each(const char *const, name, &names)
        unsetenv(*name);
}

#define LONGEST_MESSAGE 2048

static void print_line(char *line)
{
    AUTO_ARENA struct arena arena = { 0 };
    fprintf(stderr, "tokiofs: %s\n", plain_text(&arena, error_unmark(line)));
}

int cli_error(const char *format, ...)
{
    char line[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    print_line(line);
    return EXIT_FAILURE;
}

int usage_error(const struct command *command, const char *format, ...)
{
    char line[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (command && command->is_plugin)
        return plugin_unknown(line);
    print_line(line);
    fprintf(stderr, "Try 'tokiofs %s%s--help'.\n", command ? command->name : "",
            command ? " " : "");
    return EXIT_MISUSE;
}

int plugin_finish(int status, const char *text, const char *figures)
{
    static const char *const words[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };
    AUTO_ARENA struct arena arena = { 0 };
    char *line = plain_text(&arena, error_unmark(arena_strdup(&arena, text)));
    for (char *bar = line; (bar = strchr(bar, '|'));) /* it would start the performance data */
        *bar = '/';
    printf("TOKIOFS %s - %s%s%s\n", words[status], line, figures ? " | " : "",
           figures ? figures : "");
    return fflush(stdout) == 0 ? status : EXIT_PLUGIN_UNKNOWN;
}
