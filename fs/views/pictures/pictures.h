/* pictures.h: the pictures, for their own files and for the reports. Each is drawn from what a
 * resolver has loaded, and is left for the caller to finish. */
#pragma once

#include "fs/render/heat.h"
#include "resolvers/darshan/job.h"
#include "resolvers/events/events.h"
#include "resolvers/storage/plot_data.h"
#include "resolvers/summary/umami.h"

/* Asks for as much as a picture can show. */
static inline struct plot_query picture_query(const char *fs, struct window window)
{
    return (struct plot_query){ fs, window, SVG_PLOT_WIDTH, HEAT_MAX_ROWS };
}

/* Starts a picture of `fs`, with the time that it shows under the title. */
struct svg *plot_picture(struct arena *arena, const char *id, const char *fs, const char *subject,
                         const struct plot_frame *frame);

/* `job` is a window to mark with dashed lines, or NULL. */
struct svg *io_picture(struct arena *arena, const char *fs, const struct traffic_plot *plot,
                       const struct window *job);
struct svg *io_picture_with_events(struct arena *arena, const char *fs,
                                   const struct traffic_plot *plot, const struct events *events);
struct svg *targets_picture(struct arena *arena, const char *fs, const struct traffic_plot *plot,
                            const struct window *job);
struct svg *fullness_picture(struct arena *arena, const char *fs, const struct fullness_plot *plot);

struct svg *umami_picture(struct arena *arena, const struct umami *umami);

/* These two give NULL if they fail. */
struct svg *ranks_picture(const struct darshan_job *job, struct error *err);
struct svg *trace_picture(const struct darshan_job *job, struct error *err);

/* The first rank of each row. */
const char *const *rank_labels(struct arena *arena, size_t rows, int64_t ranks_per_row);

/* A sentence on the ranks in a picture of `logs` of the job's logs. */
const char *ranks_text(struct arena *arena, const struct darshan_job *job, int64_t ranks,
                       size_t logs);

/* "1.50 GiB/s", or NULL for NAN. */
const char *rate_text(struct arena *arena, double bytes_per_s);

/* A sentence for a sum of operations that lacks those named. */
const char *lacking_ops_text(struct arena *arena, const char *lacking);
