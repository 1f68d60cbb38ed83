/* ost_map.h: which server holds each target, from `lctl dl -t`, and the failovers that shows. */
#pragma once

#include "resolvers/files/sample_logs.h"
#include "resolvers/fullness/fullness.h"

struct ost_map_target {
    struct target id;
    unsigned state;     /* 0 if the device is UP, else TARGET_INACTIVE or the like */
    const char *server; /* from server_names, or else the NID up to its @; NULL without -t */
    const char *nid;
    int64_t server_osts; /* how many OSTs that server holds; MISSING for an MDT or no server */
};

struct ost_map_sample {
    int64_t at_s;
    int64_t next_s; /* from ost_map_at(): the stamp of the sample after it, or MISSING */
    VEC(struct ost_map_target) targets; /* MDTs, then OSTs, each by index */

    /* A server is overloaded if it holds more OSTs than is usual. Without addresses all of these
     * are MISSING or NAN: failover is then unknown, which is not the same as none. */
    int64_t servers;
    int64_t usual_osts;         /* the commonest count on a server; the lower wins a tie */
    int64_t overloaded_servers; /* ost_overloaded_oss_count */
    int64_t overloaded_osts;    /* ost_overloaded_ost_count */
    double osts_per_overloaded; /* ost_avg_overloaded_ost_per_oss; 0 if there are none */
    double overload_factor;     /* ost_avg_overloaded_overload_factor; 1 if there are none */

    int64_t not_up; /* targets with a state */
};

static inline bool ost_map_is_overloaded(const struct ost_map_sample *sample,
                                         const struct ost_map_target *target)
{
    return target->server_osts != MISSING && target->server_osts > sample->usual_osts;
}

/* `sample` lasts until this returns. */
typedef int ost_map_fn(void *context, const struct ost_map_sample *sample, struct error *err);

/* These three work like their namesakes in fullness.h. */

int ost_map_each(struct request *req, const char *fs, struct window window, ost_map_fn *visit,
                 void *context, struct error *err);
int ost_map_exists(struct request *req, const char *fs, struct window window, struct error *err);
int ost_map_at(struct request *req, const char *fs, int64_t at_s, struct ost_map_sample *sample,
               struct error *err);

struct sample_logs ost_map_logs(struct request *req, const char *fs);
