/* jobid_name.h: reads Lustre's job ids by the pattern that made them, which is what
 * `lctl get_param jobid_name` prints on a client. */
#pragma once

#include "connectors/lustre/job_stats.h"

/* One field of the pattern, or one byte of the text between its fields. */
struct jobid_part {
    char field;     /* the letter after %, or 0 for text */
    char text;      /* that byte */
    char otherwise; /* the H of %j?%H, or 0 */
    uint8_t width;  /* the 8 of %.8e, or 0 */
};

/* It holds no pointers. A zeroed one stands for a site whose pattern is not known. */
struct jobid_name {
    struct jobid_part parts[JOB_STATS_ID_CUT_AT];
    size_t count;
};

/* EINVAL with a sentence that says what is wrong with the pattern. */
int jobid_name_parse(struct slice text, struct jobid_name *pattern, struct error *err);

bool jobid_name_has_job(const struct jobid_name *pattern); /* as %j */

/* If `id` fits the pattern, the name is a job's id or is empty; it is never a command. A job or uid
 * that may have been cut short, or that can be read in two ways, is left out. Any other id goes to
 * job_stats_owner(), since Lustre uses a bare job id in place of a pattern that has no %j. */
struct job_stats_owner jobid_name_owner(const struct jobid_name *pattern, const char *id);
