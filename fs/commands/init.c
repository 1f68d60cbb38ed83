/* init: prints a config for this machine, or for some folders. fs/init/ has its steps. */
#include "fs/init/init.h"

#include "common/files.h"
#include "common/out.h"
#include "fs/commands/command.h"

#include <signal.h>
#include <stdio.h>

#define MAX_ATTEMPTS 12
#define PLACE_LIMIT_S 120 /* for one file, folder or server that keeps the survey busy */

struct attempt {
    struct init init;
    bool looks_at_machine;
};

static bool may_touch(struct survey *survey, const char *path)
{
    static const char *const shunned[] = { "fuse.tokiofs", "proc", "sysfs", "devtmpfs" };
    struct init *init = (struct init *)survey;
    const struct mount_row *mount = mount_table_find(&init->mounts, path);
    for (size_t i = 0; mount && i < COUNT_OF(shunned); i++) {
        if (strcmp(mount->type, shunned[i]) == 0) {
            survey_note(survey, "%s was not entered, as it is a mount of %s", mount->path,
                        mount->type);
            return false;
        }
    }
    vec_each(const char *const, avoided, &init->avoided)
        if (path_is_within(path, *avoided))
            return false;
    guard_enter(init->guard, path);
    return true;
}

static int check_operands(struct survey *survey)
{
    vec_each(const char *const, root, &survey->roots)
        if (may_touch(survey, *root) && access(*root, R_OK) < 0)
            return cli_error("%s: %s", *root, strerror(errno));
    return 0;
}

/* Until the zone is known, clock times are read as UTC. */
static int survey_site(void *context)
{
    struct attempt *attempt = context;
    struct init *init = &attempt->init;
    struct survey *survey = &init->survey;
    struct error err;
    const char *own_zone = machine_zone(survey);
    const char *variable = arena_strdup(survey->arena, getenv("TZ"));
    zone_use("UTC");
    if (check_operands(survey))
        return EXIT_FAILURE;
    if (attempt->looks_at_machine)
        machine_survey(init);
    search_roots(init);
    guard_enter(init->guard, "");
    discoveries_each(discovery)
        if (discovery->ask_servers && discovery->ask_servers(survey, &err) < 0)
            return cli_error("%s", err.text);

    assign_members(init);
    assign_systems(init);
    suggest_paths(init);
    discoveries_each(discovery)
        if (discovery->conclude)
            discovery->conclude(survey);
    survey_suggest_filesystems(survey);
    suggest_zone(survey, own_zone);
    unsetenv("TZ");
    zone_use(variable);

    fputs(config_text(survey, false).data, stdout);
    vec_each(const char *const, note, &survey->notes)
        cli_error("%s", *note);
    return print_verdict(init);
}

/* When one path of a network mount hangs, so would the rest. */
static void avoid(struct init *init, enum guard_outcome outcome)
{
    struct survey *survey = &init->survey;
    const char *place = arena_strdup(survey->arena, init->guard->place);
    const struct mount_row *mount = mount_table_find(&init->mounts, place);
    if (outcome == GUARD_LATE && mount && strcmp(mount->path, "/") != 0 &&
        (survey_storage(mount->type) || slice_starts(slice_of(mount->type), "fuse")))
        place = mount->path;
    names_add(survey->arena, &init->avoided, place);
    survey_note(survey, "%s was left out, as it %s", place,
                outcome == GUARD_LATE ? "does not answer" : "crashes its reader");
}

static int survey_until_done(struct attempt *attempt)
{
    struct init *init = &attempt->init;
    for (int count = 0; count < MAX_ATTEMPTS; count++) {
        const enum guard_outcome outcome =
            guard_run(init->guard, PLACE_LIMIT_S, survey_site, attempt);
        if (outcome == GUARD_DONE || outcome == GUARD_FAILED)
            return outcome == GUARD_DONE ? EXIT_SUCCESS : EXIT_FAILURE;
        if (!*init->guard->place)
            return cli_error("the survey %s", outcome == GUARD_LATE ? "took too long" : "crashed");
        avoid(init, outcome);
    }
    vec_each(const char *const, note, &init->survey.notes)
        cli_error("%s", *note);
    return cli_error("gave up after %d such paths; name narrower folders", MAX_ATTEMPTS);
}

static int run(struct invocation *call)
{
    struct arena *arena = call->arena;
    struct error err;
    struct attempt attempt = {
        { { arena, call->flags, .may_touch = may_touch },
          guard_new(arena, &err),
          mount_table_read(arena) },
        call->operands.count == 0 || invocation_flag(call, "machine"),
    };
    if (!attempt.init.guard)
        return cli_error("%s", err.text);
    AUTO_FREE char *here = getcwd(NULL, 0);
    vec_each(const char *const, path, &call->operands)
        names_add(arena, &attempt.init.survey.roots,
                  **path == '/' || !here ? *path : arena_printf(arena, "%s/%s", here, *path));

    /* These wait until the cache has been removed. */
    sigset_t endings, before;
    sigemptyset(&endings);
    for (const int *number = (const int[]){ SIGINT, SIGTERM, SIGHUP, SIGPIPE, 0 }; *number;
         number++)
        sigaddset(&endings, *number);
    sigprocmask(SIG_BLOCK, &endings, &before);

    /* TMPDIR may well be on a mount that hangs. */
    char cache_dir[] = "/tmp/tokiofs-init-XXXXXX";
    if (!mkdtemp(cache_dir))
        return cli_error("cannot make a folder in /tmp: %s", strerror(errno));
    attempt.init.cache_dir = cache_dir;
    unset_site_variables(arena);
    const int status = survey_until_done(&attempt);
    remove_tree(cache_dir);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

static const struct flag flags[] = {
    { "prometheus", 0, "URL", "find the exporters and file systems of this Prometheus too" },
    { "machine", 0, NULL, "look at this machine as well as in the folders" },
    { 0 },
};

const struct command init_command = {
    "init",
    "[DIR...]",
    "print a config for this machine, or for the logs in some folders",
    flags,
    .most_operands = SIZE_MAX,
    .run = run,
    .needs_no_site = true,
};
