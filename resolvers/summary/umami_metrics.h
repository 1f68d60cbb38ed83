/* umami_metrics.h: what runs are compared on: eight built-in metrics, and any figures of a job's
 * summary that the config chooses. */
#pragma once

#include "resolvers/config/setting.h"

#define UMAMI_MAX_CHOSEN 64

enum umami_metric {
    UMAMI_PERFORMANCE, /* of POSIX alone */
    UMAMI_COVERAGE,
    UMAMI_OSS_CPU,
    UMAMI_MDS_CPU,
    UMAMI_OPENS,
    UMAMI_FULLEST_OST,
    UMAMI_RADIUS,
    UMAMI_IO_RATE, /* at the highest layer, as io_time.h says; runs are compared by this */
    UMAMI_METRICS,
};

enum umami_direction {
    BIG_IS_NEITHER, /* the metric gets no grade */
    BIG_IS_GOOD,
    BIG_IS_BAD,
};

struct umami_metric_info {
    const char *key;   /* performance_gib_per_s */
    const char *label; /* Performance; in Lustre's words */
    const char *unit;  /* GiB/s; "" for a pure number */
    enum umami_direction direction;
};

struct umami_metrics {
    VEC(struct umami_metric_info) all; /* in the order of `enum umami_metric`, then the others */
    VEC(size_t) shown;                 /* positions in `all`, in the picture's order */
};

struct umami_metrics umami_default_metrics(struct arena *arena);

setting_type setting_umami_metrics; /* struct umami_metrics */
