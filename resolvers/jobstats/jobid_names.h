/* jobid_names.h: the config key `lustre_jobid_name`. */
#pragma once

#include "connectors/lustre/jobid_name.h"
#include "resolvers/config/setting.h"

struct jobid_name_rule {
    const char *fs; /* NULL for all */
    struct jobid_name pattern;
};
struct jobid_name_rules VEC_OF(struct jobid_name_rule);

/* struct jobid_name_rules, from one pattern or an object of them by file system. */
setting_type setting_jobid_names;

/* The pattern for `fs`. It is a zeroed one if the config has none. */
const struct jobid_name *jobid_name_for(const struct jobid_name_rules *rules, const char *fs);
