/* store.h: indexes that hold packed job records. */
#pragma once

#include "cache/statement.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/request/dependencies.h"
#include "resolvers/request/request.h"

/* index_open() for such an index. A build that packs other fields gets another file. `identity` is
 * whatever makes one site's index differ from another's in the same cache. */
struct index *job_store_open(struct request *req, const char *kind, const char *identity,
                             const char *schema, struct error *err);

/* The bytes in one column of the current row, which are valid until the next step. */
struct slice job_store_bytes(sqlite3_stmt *row, int column);

/* Appends copies of the records in one column of the current row. */
int job_store_records(struct arena *arena, sqlite3_stmt *row, int column,
                      struct job_records *records, struct error *err);

/* Whether `at_ms`, by clock_wall_ms(), is in the past by less than `life_ms`. */
bool job_store_is_recent(int64_t at_ms, int64_t life_ms);
