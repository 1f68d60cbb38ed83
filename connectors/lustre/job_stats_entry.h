/* job_stats_entry.h: the lines of one entry of job_stats. For job_stats.c. */
#pragma once

#include "connectors/lustre/job_stats.h"

/* Only an MDT lists this counter. */
#define JOB_STATS_OPEN JOB_STATS_FIRST_OP

enum entry_line {
    ENTRY_LINE_READ,
    ENTRY_LINE_IDLE,     /* it is of no interest, or its counter is unused */
    ENTRY_LINE_REPEATED, /* the entry already has its key */
    ENTRY_LINE_BAD,
};

/* Reads a trimmed line into `entry`. `*counter` takes the counter that the line gives, or -1. For a
 * bad line, it is -1 also if the line is cut short. */
enum entry_line job_stats_entry_read(struct job_stats_entry *entry, struct slice line,
                                     int *counter);

/* Does what the line of an unused counter does. */
void job_stats_entry_set_unused(struct job_stats_entry *entry, int counter);

void job_stats_entry_write(struct out *out, const struct job_stats_entry *entry);
