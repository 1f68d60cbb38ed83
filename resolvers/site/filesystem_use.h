/* filesystem_use.h: what one file system moved in a window, and how much it grew. */
#pragma once

#include "resolvers/storage/plot_data.h"

/* Whatever is unknown is NAN or NULL. */
struct fs_traffic {
    double read_bytes, write_bytes, metadata_ops;
    double missing_pct;  /* of all targets and the window's time, up to now */
    const char *sources; /* the providers' names */
    struct traffic_plot plot;
};

/* ENOENT if the window has no bytes read or written. */
int fs_traffic_load(struct request *req, const struct plot_query *query, struct fs_traffic *traffic,
                    struct error *err);

struct fs_growth {
    double used_bytes, total_bytes, used_pct; /* of the OSTs, in the last sample */
    double growth_bytes;                      /* since the first sample; NAN if they are the same */
    struct window between;                    /* the times of those two */

    /* An OST that only one of the two has figures for would look like a leap, so it is left out. */
    int64_t osts_left_out;
};

/* ENOENT if the window has no sample. */
int fs_growth_load(struct request *req, const char *fs, struct window window,
                   struct fs_growth *growth, struct error *err);
