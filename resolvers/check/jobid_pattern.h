/* jobid_pattern.h: works out a `jobid_name` from Lustre's ids and the jobs that ran. */
#pragma once

#include "connectors/lustre/jobid_name.h"
#include "resolvers/check/runs.h"

struct lustre_ids VEC_OF(const struct lustre_id *);

/* How many jobs the ids name when they are read by a pattern. */
struct id_count {
    size_t known, unknown;
};

struct id_count jobid_pattern_count(struct audit *audit, const struct sampled_runs *runs,
                                    const struct lustre_ids *ids, const struct jobid_name *pattern);

/* The pattern under which the ids name the most known jobs, and that count; or NULL. */
const char *jobid_pattern_guess(struct audit *audit, const struct sampled_runs *runs,
                                const struct lustre_ids *ids, struct id_count *count);
