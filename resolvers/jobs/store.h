/* store.h: short ways to say things to the indexes of job records. */
#pragma once

#include "cache/statement.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/request/dependencies.h"
#include "resolvers/request/request.h"

struct job_store {
    struct request *req;
    struct index *index;
};

/* `identity` is whatever makes one site's index differ from another's in the same cache. */
int job_store_open(struct job_store *store, struct request *req, const char *kind,
                   struct slice identity, const char *schema, struct error *err);

/* Runs `write` in a transaction, which is undone if it fails. */
int job_store_write(const struct job_store *store,
                    int (*write)(const struct job_store *store, void *context, struct error *err),
                    void *context, struct error *err);

/* Copies of the current row's columns, in the request's arena. */
const char *job_store_text(const struct job_store *store, sqlite3_stmt *statement, int column);
int job_store_records(const struct job_store *store, sqlite3_stmt *statement, int column,
                      struct job_records *records, struct error *err);

/* Whether `at_ms`, by clock_wall_ms(), was less than `life_ms` ago. A time in the future proves
 * nothing. */
bool job_store_is_recent(int64_t at_ms, int64_t life_ms);
