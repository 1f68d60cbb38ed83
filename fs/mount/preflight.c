#include "fs/mount/preflight.h"

#include "fs/mount/apparmor.h"
#include "fs/mount/session.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/files/check.h"
#include "resolvers/jobs/job.h"
#include "resolvers/request/accounts.h"

#include <grp.h>
#include <stdio.h>

static bool is_on_path(struct arena *arena, const char *program)
{
    struct slice rest =
        slice_of(arena_printf(arena, "/usr/bin:/bin:%s", getenv("PATH") ? getenv("PATH") : ""));
    for (struct slice folder; slice_field(&rest, ':', &folder);)
        if (access(arena_printf(arena, "%.*s/%s", SLICE_ARG(folder), program), X_OK) == 0)
            return true;
    return false;
}

static void check_fuse(struct checkup *checkup)
{
    const char *name;
    struct error err;
    if (access("/dev/fuse", R_OK | W_OK) < 0)
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "/dev/fuse: %s; it must be there with mode 0666 (modprobe fuse, or a "
                       "container's --device), or else only `tokiofs cat` and `ls` work",
                       strerror(errno));
    else if (geteuid() != 0 && !is_on_path(checkup->req->arena, "fusermount3"))
        checkup_report(checkup, NULL, SOURCE_WARNING, "fusermount3 is missing; install fuse3");
    else if (geteuid() != 0 && account_name(checkup->req->arena, geteuid(), &name, &err) == 0)
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "uid %u has no account, without which fusermount3 will not mount",
                       geteuid());
}

/* user_allow_other  # a comment */
static bool users_may_share(void)
{
    FILE *file = fopen("/etc/fuse.conf", "re");
    if (!file)
        return errno == EACCES; /* fusermount3 can read what we cannot */
    bool is_allowed = false;
    for (char line[256]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "#\n")] = '\0';
        is_allowed |= slice_is(slice_trim(slice_of(line)), "user_allow_other");
    }
    fclose(file);
    return is_allowed;
}

/* The daemon reads its callers' names and pending signals in /proc, whose options may forbid that:
 * rw,nosuid,nodev,noexec,relatime,gid=990,hidepid=invisible */
static void check_proc(struct checkup *checkup)
{
    struct slice rest = session_find_mount(checkup->req->arena, "/proc").options, hidepid = { 0 };
    uint64_t gid = 0;
    for (struct slice option; slice_field(&rest, ',', &option);) {
        if (slice_eat(&option, "hidepid="))
            hidepid = option;
        else if (slice_eat(&option, "gid="))
            slice_to_u64(option, &gid);
    }
    const bool exempts_group = !slice_is(hidepid, "ptraceable");
    if (hidepid.size == 0 || (exempts_group && (getegid() == gid || group_member((gid_t)gid))))
        return;

    const struct group *group = getgrgid((gid_t)gid);
    const char *name = group ? group->gr_name : arena_printf(checkup->req->arena, "%u", (gid_t)gid);
    checkup_report(checkup, NULL, SOURCE_WARNING,
                   "/proc has hidepid=%.*s, so other users' `ls -l` would make every file and any "
                   "signal would end their reads; %s%s",
                   SLICE_ARG(hidepid),
                   gid && exempts_group
                       ? "run tokiofs in group "
                       : "mount it with hidepid=invisible,gid=GROUP and run tokiofs "
                         "in that group",
                   gid && exempts_group ? name : "");
}

/* The mount point of tokiofs.service, which this line of its settings would change:
 * FOLDER="/mnt/tokio" */
static const char *service_folder(struct arena *arena)
{
    const char *folder = "/tokio";
    FILE *file = fopen("/etc/default/tokiofs", "re");
    if (!file)
        return folder;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        struct slice value = slice_trim(slice_of(line));
        if (!slice_eat(&value, "FOLDER="))
            continue;
        if (slice_starts(value, "\"") || slice_starts(value, "'"))
            value = slice_from(slice_head(value, value.size - 1), 1);
        slice_eat_end(&value, "/");
        folder = slice_dup(arena, value);
    }
    fclose(file);
    return folder;
}

/* `check` is given no mount point, so it tries that of the system's unit or of the user's. */
static void check_apparmor(struct checkup *checkup, bool is_for_sharing)
{
    struct arena *arena = checkup->req->arena;
    if (geteuid() == 0 || (!is_for_sharing && !getenv("HOME")))
        return;
    const char *dir =
        is_for_sharing ? service_folder(arena) : arena_printf(arena, "%s/tokio", getenv("HOME"));
    if (apparmor_forbids(dir))
        checkup_report(checkup, NULL, SOURCE_WARNING, "a mount on %s would fail: %s", dir,
                       apparmor_advice(arena, dir));
}

static void check_group(struct checkup *checkup, const char *key, const char *name)
{
    gid_t gid;
    struct error err;
    if (access_find_group(key, name, &gid, &err) < 0)
        checkup_report(checkup, NULL, SOURCE_WARNING, "%s, so a shared mount would not start",
                       err.text);
}

static void check_sharing(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    if (geteuid() != 0 && !users_may_share())
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "-o allow_other needs the line user_allow_other in /etc/fuse.conf");
    if (geteuid() != 0)
        check_proc(checkup);
    if (config->publish_everything)
        return;
    check_group(checkup, "admin_group", config->admin_group);
    if (config->support_group != config->admin_group)
        check_group(checkup, "support_group", config->support_group);
    if (catalog_is_configured(config) && !jobs_have_scheduler(checkup->req))
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "no scheduler says whose each job is, so any user can claim an id with a "
                       "log of their own; configure your scheduler's records or its command");
}

void preflight_check(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    const bool is_for_sharing = config->support_group || config->publish_everything;
    const size_t before = checkup->findings.count;
    check_fuse(checkup);
    check_apparmor(checkup, is_for_sharing);
    if (is_for_sharing)
        check_sharing(checkup);
    if (checkup->findings.count == before)
        checkup_report(checkup, NULL, SOURCE_OK, "this user can mount%s",
                       is_for_sharing ? ", and share the mount" : "");
}
