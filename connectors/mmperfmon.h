/* mmperfmon.h: the output of GPFS's `mmperfmon query`.
 *
 *     Legend:
 *      1: nsd01.example.org|CPU|cpu_user
 *      2: nsd01.example.org|Network|ib0|net_r
 *
 *     Row           Timestamp cpu_user  net_r
 *       1 2024-03-05-12:01:00     1.25 3.5 kB
 *       2 2024-03-05-12:02:00     null   null
 *
 * A wide answer goes on in further tables, and one file may hold many answers. */
#pragma once

#include "common/input.h"
#include "common/zone.h"

/* An answer that exceeds either limit fails with EFBIG. */
#define MMPERFMON_MAX_KEYS 200000
#define MMPERFMON_MAX_VALUES (16 * MIB)

struct mmperfmon_key {
    const char *host; /* NULL for a computed column, such as sum(cpu_user) */
    const char *sensor;
    const char *device; /* NULL if there is none; may itself hold a | */
    const char *metric;
    bool has_unit;          /* its values came with kB, MB and so on, and are now bytes */
    const char *other_unit; /* or NULL: a unit that is no size, in which its values stay */
    bool has_number;        /* some value is not null */

    VEC(double) values;               /* NAN for null */
    const struct clock_reading *ends; /* for each value, the end of its bucket */
    int64_t step_s;                   /* MISSING if there is just one row */
};
struct mmperfmon_answer VEC_OF(struct mmperfmon_key);

/* The answer is valid during the call only. */
typedef int mmperfmon_fn(void *context, const struct mmperfmon_answer *answer, struct error *err);

/* 1 after giving each answer to `use`; 0 if the text has none. A bad row is rejected, but anything
 * that leaves a doubt about which key a column belongs to is EIO. */
int mmperfmon_parse(struct input *in, mmperfmon_fn *use, void *context, struct error *err);
