/* scoreboard.h: who read and wrote the most, by the Darshan logs that started in a window. */
#pragma once

#include "resolvers/site/server_bytes.h"

#define SCORE_UNKNOWN "UNKNOWN" /* in place of a name */

enum score_kind {
    SCORE_USERS,
    SCORE_FILESYSTEMS,
    SCORE_APPS,
    SCORE_USAGE, /* by all three */
    SCORE_ACCOUNTS,
    SCORE_KINDS,
};

/* POSIX and STDIO together. Names that its kind does not group by are NULL. */
struct score {
    const char *user, *filesystem, *app, *account;
    int64_t read_bytes, write_bytes; /* MISSING if they overflow */
    int64_t logs;
    int64_t partial_logs; /* of those, how many lack records, so that the bytes are a lower bound */
    int64_t impossible_logs; /* how many have negative bytes, which are left out */
    double window_bytes;     /* the part of both that was moved before the window ended */
    int64_t last_impossible_log;
    int64_t last_log; /* the number of the last log added, so that each counts once */
};
struct scores VEC_OF(struct score);

/* How much of a file system's traffic the logs account for. */
struct logged_share {
    struct server_bytes servers;
    double logged_bytes; /* within the window */
    double pct;          /* NAN if it is unknown, and `servers.unknown` then says why */
};

struct scoreboard {
    struct scores scores[SCORE_KINDS]; /* the most bytes first */
    int64_t logs;                      /* all, also those that are in no score */
    int64_t unreadable_logs, partial_logs, impossible_logs;
    VEC(struct logged_share) shares; /* of the file systems whose servers have data, by name */
    const struct error *no_accounts; /* why the scheduler could not be asked for them, or NULL */
};

/* Its memory grows with the number of scores, and not with the window. The accounts need the
 * scheduler's records, so they are left empty unless they are asked for. */
int scoreboard_load(struct request *req, struct window window, bool with_accounts,
                    struct scoreboard *board, struct error *err);
