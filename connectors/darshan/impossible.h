/* impossible.h: values that no program can have caused, which Darshan nevertheless writes when a
 * counter wraps or a clock jumps. A sum that would include one is unknown. */
#pragma once

#include "connectors/darshan/records.h"

#include <math.h>

/* A timer is the difference of two readings of a clock, and may be this far below zero. */
#define DARSHAN_CLOCK_ERROR_S 1e-3

/* For a counter that Darshan always measures: MISSING if it is negative. */
static inline int64_t darshan_count(int64_t value)
{
    return value < 0 ? MISSING : value;
}

/* For any time that is stored in `record`: NAN if it is negative or far too long for the run. */
static inline double darshan_time(const struct darshan_record *record, double time_s)
{
    return time_s > -DARSHAN_CLOCK_ERROR_S && time_s <= record->longest_s ? time_s : (double)NAN;
}

/* The record's `longest_s`. */
double darshan_longest_s(const struct darshan_log *log, int64_t rank);

/* A field of the record, or MISSING or NAN if it is impossible. "Not measured" stays -1. */
union darshan_value darshan_checked(const struct darshan_record *record, size_t field);

/* IMPOSSIBLE_COUNTS and IMPOSSIBLE_TIMES, as far as any of the record's fields deserve them. */
uint32_t darshan_record_caveats(const struct darshan_record *record);
