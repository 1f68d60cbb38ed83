/* store.h: short ways to say things to the indexes of job records. */
#pragma once

#include "cache/index.h"
#include "resolvers/job/pack.h"
#include "resolvers/request.h"

struct job_store {
    struct request *req;
    sqlite3 *db;
};

/* `identity` is whatever makes one site's index differ from another's in the same cache. */
int job_store_open(struct job_store *store, struct request *req, const char *kind,
                   struct slice identity, const char *schema, struct error *err);

/* The statement, with its first parameters set to `numbers`. */
sqlite3_stmt *job_store_prepare(const struct job_store *store, const char *sql,
                                const int64_t *numbers, size_t count, struct error *err);

/* The last two arguments but one of job_store_prepare() and job_store_run(). */
#define NUMBERS(...) (const int64_t[]){ __VA_ARGS__ }, COUNT_OF(((const int64_t[]){ __VA_ARGS__ }))
#define NO_NUMBERS NULL, 0

/* 1 for a row and 0 at the end. `statement` may be the NULL of a failed job_store_prepare(). */
int job_store_step(const struct job_store *store, sqlite3_stmt *statement, struct error *err);

/* For a statement that gives no rows. */
int job_store_run(const struct job_store *store, const char *sql, const int64_t *numbers,
                  size_t count, struct error *err);

/* Runs `write` in a transaction, which is undone if it fails. */
int job_store_write(const struct job_store *store,
                    int (*write)(const struct job_store *store, void *context, struct error *err),
                    void *context, struct error *err);

void job_store_bind_text(sqlite3_stmt *statement, int parameter, const char *text);
void job_store_bind_bytes(sqlite3_stmt *statement, int parameter, struct slice bytes);

/* Copies of the current row's columns, in the request's arena. */
const char *job_store_text(const struct job_store *store, sqlite3_stmt *statement, int column);
int job_store_records(const struct job_store *store, sqlite3_stmt *statement, int column,
                      struct job_records *records, struct error *err);

/* Wall-clock time, since an index outlasts a reboot. */
int64_t job_store_now_ms(void);

/* Whether `at_ms` was less than `life_ms` ago. A time in the future proves nothing. */
bool job_store_is_recent(int64_t at_ms, int64_t life_ms);
