/* quotas.h: the quotas in a site's logs. Whatever is returned lives in the request's arena.
 *
 * A row's `fs` is a logical name, or else the path that the config gives no name. No log can fail a
 * question about the others: what was lost is told beside the rows. */
#pragma once

#include "resolvers/analysis/quota.h"
#include "resolvers/request/accounts.h"
#include "resolvers/request/request.h"

/* Whose quotas are wanted. A row that has only the id gets the name. */
struct quota_owner {
    enum quota_kind kind;
    const char *name;
    int64_t id; /* or MISSING */
};
struct quota_owners VEC_OF(struct quota_owner);

struct quota_answer {
    struct quotas rows; /* by file system, kind, name, fileset and time */
    bool has_lost_records;
    bool has_group_quotas; /* the last samples have some, of whichever groups */

    /* The first log that could not be read, or NULL; and the file systems that such logs stand
     * under in the config. */
    const struct error *failure;
    struct names failed_filesystems;
};

bool quotas_are_configured(const struct config *config);

/* The user's groups, the primary one first. False if the user database failed. */
bool quotas_groups_of(struct request *req, const char *user, struct account_groups *groups);

/* Whether `window` has a sample of `fs`. Cheap enough for a listing. */
int quotas_exist(struct request *req, const char *fs, struct window window, struct error *err);

/* Everyone's, by the last sample of each log in `window`; see selection.h. */
struct quota_answer quotas_last(struct request *req, const char *fs, struct window window);

/* A user, their groups, and the projects and filesets that are named after either. `*has_groups`
 * is false if the user database failed. */
struct quota_owners quota_owners_of(struct request *req, const char *user, bool *has_groups);

/* Those of `owners`, or with NULL everyone's, on every file system, by the newest sample of each
 * log, however old. With `earlier`, also a few samples of the same quotas from the week before. */
struct quota_answer quotas_latest(struct request *req, const struct quota_owners *owners,
                                  struct quotas *earlier);

/* Appends the users who store anything, by those samples. */
void quotas_users(struct request *req, struct names *users);

/* Whether any of those quotas is the user's. If `*uid` is MISSING, it takes the id in the logs,
 * unless that is some other account's here. */
int quotas_have_user(struct request *req, const char *user, int64_t *uid, struct error *err);

/* All samples of the quotas of `owners` during `run`, and the nearest within `reach_s` before and
 * after it. A snapshot keeps these rows, as it does those of quotas_last(). */
struct quota_answer quotas_around(struct request *req, const char *fs,
                                  const struct quota_owners *owners, struct window run,
                                  int64_t reach_s);

/* Each quota of any file system that was at a limit in `window`, once. */
struct quota_answer quotas_blocked(struct request *req, struct window window);
