/* quota.h: how fast a quota fills, and the words that people are told about it. */
#pragma once

#include "common/calendar.h"
#include "connectors/quota/quota.h"

/* A sample this close to a job's run can speak for it. Hourly ones come a little late. */
#define QUOTA_NEAR_S (HOUR_S + 5 * MINUTE_S)

/* Two samples this close, one on each side of a run, can do so together. */
#define QUOTA_FAR_S (DAY_S + HOUR_S)

struct quota_growth {
    double per_day; /* NAN if the samples are too few, or too close together */
    int64_t span_s; /* from the first that was used to the last */
    bool is_steady; /* it grew at much that rate from each sample to the next, of three or more */
};

/* From the samples in `earlier` that are of the same quota as `latest`. They are sorted by time. */
struct quota_growth quota_growth_of(const struct quota *latest, enum quota_measure measure,
                                    const struct quotas *earlier);

/* "1.50 GiB" or "1,234 files" */
const char *quota_amount_text(struct arena *arena, enum quota_measure measure, double amount);

/* "user ada", or "group optics in fileset work"; safe for a terminal. */
const char *quota_owner_text(struct arena *arena, const struct quota *quota);

/* For a measure that is past a limit, a clause such as "at the hard limit of 2.00 GiB". */
const char *quota_excess_text(struct arena *arena, const struct quota *quota,
                              enum quota_measure measure);

/* What to do about that, in sentences. */
const char *quota_remedy_text(struct arena *arena, const struct quota *quota,
                              enum quota_measure measure);
