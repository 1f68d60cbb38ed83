/* What slurmdbd lets an account see, as sacctmgr tells it. */
#include "connectors/slurm/sacct.h"

#include "common/subprocess.h"

#include <inttypes.h>

/* Only the sacctmgr beside a plain sacct is sure to ask the same slurmdbd as the same account. */
static const char *sacctmgr_beside(struct arena *arena, const char *sacct)
{
    struct slice name = slice_of(sacct);
    slice_cut_last(name, "/", NULL, &name);
    return slice_is(name, "sacct") ? arena_printf(arena, "%smgr", sacct) : NULL;
}

static int run(struct arena *arena, const struct sacct_command *command, const char *const *argv,
               struct slice *output, struct error *err)
{
    const char *const settings[] = {
        command->slurm_conf ? arena_printf(arena, "SLURM_CONF=%s", command->slurm_conf) : NULL,
        NULL,
    };
    struct subprocess sacctmgr = { argv, settings, command->timeout_ms, MIB };
    const int status = subprocess_run(arena, &sacctmgr, err);
    *output = sacctmgr.output;
    return status;
}

/* PrivateData            = accounts,jobs
 * slurm.conf's keys come first and slurmdbd's after them, so the last is the one that counts. */
static struct slice last_value(struct slice config, const char *key)
{
    struct slice found = { 0 }, name, value;
    for (struct slice line; slice_field(&config, '\n', &line);)
        if (slice_cut(line, "=", &name, &value) && slice_is(slice_trim(name), key))
            found = slice_trim(value);
    return found;
}

int sacct_jobs_are_private(const struct sacct_command *command, const char *user, int64_t uid,
                           struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *sacctmgr = sacctmgr_beside(&arena, command->argv->items[0]);
    if (uid == 0)
        return 0;
    if (!sacctmgr || !user)
        return fail(err, EIO, "%s",
                    user ? "sacct_command is not sacct itself" : "this account has no name");

    struct slice config, level;
    const char *const show_config[] = { sacctmgr, "show", "config", NULL };
    if (run(&arena, command, show_config, &config, err) < 0)
        return -1;
    if (!slice_cut(last_value(config, "PrivateData"), "jobs", NULL, NULL) ||
        slice_ends(last_value(config, "SlurmUser"), arena_printf(&arena, "(%" PRId64 ")", uid)))
        return 0;

    const char *const show_user[] = {
        sacctmgr, "-nP", "show", "user", arena_printf(&arena, "name=%s", user), "format=adminlevel",
        NULL,
    };
    if (run(&arena, command, show_user, &level, err) < 0)
        return -1;
    return !slice_starts(level, "Operator") && !slice_starts(level, "Admin");
}
