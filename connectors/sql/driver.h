/* driver.h: what sql.c needs of a database library. Only this folder includes it. */
#pragma once

#include "connectors/sql/sql.h"

struct sql_driver {
    int (*query)(struct sql *db, const char *query, struct sql_args args, struct error *err);
    int (*next)(struct sql *db, struct error *err);
    struct slice (*text)(struct sql *db, size_t column);

    /* Optional, for a library that holds numbers: false sends the value by way of its text. */
    bool (*integer)(struct sql *db, size_t column, int64_t *value);
    bool (*real)(struct sql *db, size_t column, double *value);

    const char *(*column_name)(struct sql *db, size_t column);
    bool is_file;
};

/* The first member of each driver's own state. */
struct sql {
    const struct sql_driver *driver;
    const char *name;
    size_t column_count;
};
