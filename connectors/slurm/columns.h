/* columns.h: sacct's columns, and how a row of them becomes a record. For this folder only. */
#pragma once

#include "connectors/job_record.h"

#define SACCT_NO_NODES "None assigned"

enum sacct_field {
    SACCT_ID,
    SACCT_RAW_ID,
    SACCT_CLUSTER,
    SACCT_USER,
    SACCT_UID,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_STATE,
    SACCT_EXIT_CODE,
    SACCT_SUBMIT,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_SUSPENDED,
    SACCT_NODE_COUNT,
    SACCT_CPU_COUNT,
    SACCT_NODES,
    SACCT_NAME,
    SACCT_OWN_FIELDS, /* those above are what we ask for and write */
    SACCT_TRES = SACCT_OWN_FIELDS,
    SACCT_FURTHER, /* all further columns in one: a snapshot has it, and a row is given it */
    SACCT_FIELDS,
    SACCT_UNUSED = SACCT_FIELDS,
};

struct sacct_column {
    const char *name;
    enum sacct_field field;
    bool (*fits)(struct slice cell); /* NULL if anything does */
    const char *expected;            /* what fits, for an error message */
    bool is_free_text;               /* users write it, so it may hold delimiters and newlines */
    bool has_commas;
    bool is_time;
};

/* The first SACCT_FIELDS are in the order of the enum. */
extern const struct sacct_column sacct_columns[];

/* By name, whatever the case. Never NULL: an unknown column has no field, and takes anything. */
const struct sacct_column *sacct_column(struct slice name);

static inline bool sacct_column_is_id(const struct sacct_column *column)
{
    return column->field == SACCT_ID || column->field == SACCT_RAW_ID;
}

/* Whether its text is passed on as it is. */
static inline bool sacct_column_is_further(const struct sacct_column *column)
{
    return column->field == SACCT_UNUSED || column->field == SACCT_TRES;
}

bool sacct_cell_fits(const struct sacct_column *column, struct slice cell);

/* A row's cells by field; those that it lacks are empty. */
struct sacct_row {
    struct slice cells[SACCT_FIELDS];
};

/* For a row whose cells all fit. False if it has no id. */
bool sacct_row_to_record(struct arena *arena, const struct sacct_row *row,
                         struct job_record *record);
