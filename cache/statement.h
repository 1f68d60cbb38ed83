/* statement.h: short ways to put values into SQL statements, run them on an index, and take values
 * out of their rows. */
#pragma once

#include "cache/index.h"
#include "common/arena.h"
#include "common/slice.h"

/* A statement's parameter. MISSING, NAN and NULL are bound as NULL. Bytes are not copied. */
struct param {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list */
    int64_t integer;
    double real;
    struct slice bytes;
};

struct param param_int(int64_t value);
struct param param_bits(uint64_t value);
struct param param_real(double value);
struct param param_text(const char *text);
struct param param_blob(struct slice bytes);

#define PARAMS(...) ((const struct param[]){ __VA_ARGS__, { 0 } })

void params_bind(sqlite3_stmt *statement, const struct param *params); /* accepts NULL */

int64_t column_int(sqlite3_stmt *row, int column);
const char *peek_text(sqlite3_stmt *row, int column); /* valid until the next step */
const char *column_text(struct arena *arena, sqlite3_stmt *row, int column);

/* index_statement(), with `params` bound. Step it to its end or reset it: an open query would keep
 * this process from writing. */
sqlite3_stmt *index_query(struct index *index, const char *sql, const struct param *params,
                          struct error *err);

/* 1 with the first cell of the first row, unless `value` is NULL; 0 if there is no row. */
int index_int(struct index *index, const char *sql, const struct param *params, int64_t *value,
              struct error *err);

/* Runs a statement as far as its first row, and says whether it has one. */
int index_run(struct index *index, const char *sql, const struct param *params, struct error *err);

/* A transaction that writes. index_end() commits it, or undoes it if `status` is negative. */
int index_begin(struct index *index, struct error *err);
int index_end(struct index *index, int status, struct error *err);

/* Evaluates the call `write` between those two. It must not touch a source. */
#define INDEX_TRANSACTION(index, write, err) \
    (index_begin(index, err) < 0 ? -1 : index_end(index, write, err))
