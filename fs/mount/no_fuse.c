/* Takes the place of the daemon in a build without libfuse. No session can be prepared, so the
 * functions that need one are never called. */
#include "fs/mount/preflight.h"
#include "fs/mount/session.h"
#include "resolvers/files/check.h"

static const char no_fuse[] =
    "this build has no FUSE; `tokiofs cat` and `tokiofs ls` need no mount";

void preflight_check(struct checkup *checkup)
{
    checkup_report(checkup, NULL, SOURCE_WARNING, "%s", no_fuse);
}

const char *session_prepare(UNUSED struct arena *arena, const char *dir, struct error *err)
{
    error_set(err, EIO, "cannot mount on %s: %s", dir, no_fuse);
    return NULL;
}

int session_start(UNUSED struct daemon *daemon, UNUSED const char *dir,
                  UNUSED const struct names *options, UNUSED struct error *err)
{
    abort();
}

void session_end(UNUSED struct daemon *daemon)
{
    abort();
}

int daemon_run(UNUSED struct daemon *daemon, UNUSED struct error *err)
{
    abort();
}

void daemon_block_signals(void)
{
    abort();
}
