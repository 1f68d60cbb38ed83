/* datasets.h: which dataset and column each key of an mmperfmon answer belongs to. */
#pragma once

#include "common/series_builder.h"
#include "connectors/mmperfmon.h"
#include "resolvers/config/setting.h"

/* Sorts answers into datasets. Fill in the first group of members, and leave the rest zero. */
struct mmperfmon_sorter {
    const struct patterns *lun_map;
    const struct patterns *server_map;
    const char *fs, *backend;       /* the names by which GPFS may know the file system */
    struct series_builder *builder; /* NULL to find out only what there is */
    struct notes *notes;            /* hears of what is left out */

    /* The traffic of a whole file system is also in that of its LUNs, so it may stand in only where
     * they are silent. A first pass finds that out; set this for a second, which takes
     * just that. */
    bool takes_stand_ins;

    struct series_set found;     /* in the first pass */
    struct series_set stand_ins; /* that were seen */
    struct window extent;        /* of the rows; empty if there were none */
};

mmperfmon_fn mmperfmon_sort; /* its context is the sorter */
