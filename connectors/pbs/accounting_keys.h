/* accounting_keys.h: the keys in the text of an accounting record. For accounting.c.
 *
 * PBS escapes nothing, so a user's account, project or resource may hold what looks like keys. The
 * server writes its own keys in three places, and each is taken from there:
 *
 *   user=u group=g  ACCOUNT PROJECT  jobname=j queue=q ctime=1 start=2 exec_host=h  RESOURCES
 *   end=3 Exit_status=0
 *
 * The middle ones are found by `ctime`. If that is there twice, either may be the user's. */
#pragma once

#include "common/slice.h"

/* Each value is empty if it is absent, or if it cannot be told from a user's text. */
struct pbs_keys {
    struct slice user, account, name, queue;
    struct slice ctime, qtime, start, end;
    struct slice array_indices, exec_host, ncpus, walltime, exit_status;
    bool is_torque;
    bool is_ambiguous; /* the keys in the middle are there twice */
};

struct pbs_keys pbs_keys_read(struct slice text);

/* How a record that seems to stop within a value has to go on. */
struct pbs_rest {
    char quote;      /* that it leaves open, or 0 */
    const char *key; /* that it should have had, or NULL */
};

/* False if `text` may be all of a record of that type. */
bool pbs_keys_stop_short(char type, struct slice text, struct pbs_rest *rest);

/* Whether a line that is no record starts with the end of a value, and goes on as a record does. */
bool pbs_keys_ends_value(struct slice line);

/* Whether `line` holds that rest. `type` and `text` are 0 and empty unless it reads as a record. */
bool pbs_keys_is_rest(struct pbs_rest rest, struct slice line, char type, struct slice text);
