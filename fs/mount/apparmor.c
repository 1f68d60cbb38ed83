#include "fs/mount/apparmor.h"

#include "common/out.h"
#include "common/vec.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>

#define PROFILES "/etc/apparmor.d/"

/* The lines of all the files that match, trimmed and without comments. */
static struct names read_lines(struct arena *arena, const char *pattern)
{
    struct names lines = { 0 };
    CLEANUP(globfree) glob_t found = { 0 };
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "re");
        for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
            line[strcspn(line, "#")] = '\0';
            names_add(arena, &lines, slice_dup(arena, slice_trim(slice_of(line))));
        }
        if (file)
            fclose(file);
    }
    return lines;
}

/* Writes a pattern for any home folder. Sites add to the places that hold them:
 * @{HOMEDIRS}+=/global/homes/ /u/ */
static void write_home(struct out *out)
{
    const struct names lines = read_lines(out->arena, PROFILES "tunables/{home,home.d/*}");
    out_str(out, "@(/root");
    vec_each(const char *, line, &lines) {
        struct slice rest = slice_of(*line), parent;
        if (!slice_eat(&rest, "@{HOMEDIRS}") || !slice_cut(rest, "=", NULL, &rest))
            continue;
        while ((parent = slice_word(&rest)).size) {
            slice_eat_end(&parent, "/");
            out_printf(out, "|%.*s/+([!/])", SLICE_ARG(parent));
        }
    }
    out_char(out, ')');
}

/* Turns one of AppArmor's patterns into an extended one of fnmatch(). */
static const char *translate(struct arena *arena, struct slice rest)
{
    static const struct {
        const char *theirs, *ours;
    } forms[] = {
        { "@{run}", "?(/var)/run" },
        { "@{uid}", "+([0-9])" },
        { "**", "*" },
        { "*", "*([!/])" },
        { "{", "@(" },
        { ",", "|" },
        { "}", ")" },
        { "\"", "" },
    };
    struct out out = out_to_memory(arena);
    while (rest.size) {
        if (slice_eat(&rest, "@{HOME}")) {
            write_home(&out);
            continue;
        }
        size_t i = 0;
        while (i < COUNT_OF(forms) && !slice_eat(&rest, forms[i].theirs))
            i++;
        if (i < COUNT_OF(forms)) {
            out_str(&out, forms[i].ours);
        } else {
            out_char(&out, rest.data[0]);
            rest = slice_from(rest, 1);
        }
    }
    return out_contents(&out).data;
}

/* mount fstype=@{fuse_types} options=(nosuid,nodev,ro) -> /mnt/{,**}, */
static bool allows(struct arena *arena, struct slice rule, const char *dir)
{
    slice_eat_end(&rule, ",");
    if (!slice_is(slice_word(&rule), "mount"))
        return false;
    if (!slice_cut(rule, "->", NULL, &rule))
        return true; /* anywhere */
    const char *folder = arena_printf(arena, "%s/", dir);
    return fnmatch(translate(arena, slice_trim(rule)), folder, FNM_EXTMATCH) == 0;
}

bool apparmor_forbids(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct names enabled = read_lines(&arena, "/sys/module/apparmor/parameters/enabled");
    if (!names_contain(&enabled, "Y") || access(PROFILES "fusermount3", R_OK) < 0 ||
        access(PROFILES "disable/fusermount3", F_OK) == 0)
        return false;

    const struct names lines = read_lines(&arena, PROFILES "{,local/}fusermount3");
    vec_each(const char *, line, &lines) {
        const bool is_unenforced = slice_starts(slice_of(*line), "profile ") &&
                                   (strstr(*line, "complain") || strstr(*line, "unconfined"));
        if (is_unenforced || allows(&arena, slice_of(*line), dir))
            return false;
    }
    return true;
}

const char *apparmor_advice(struct arena *arena, const char *dir)
{
    return arena_printf(arena,
                        "AppArmor's profile for fusermount3 does not allow that folder; use one "
                        "under /mnt or /tmp, or have root add the lines `mount fstype=fuse.tokiofs "
                        "-> \"%s/\",` and `umount \"%s/\",` to " PROFILES "local/fusermount3 and "
                        "run `apparmor_parser -r " PROFILES "fusermount3`",
                        dir, dir);
}
