/* datasets.h: which dataset and column each key of an mmperfmon answer belongs to. */
#pragma once

#include "common/series_builder.h"
#include "connectors/mmperfmon.h"
#include "resolvers/config/setting.h"

/* Sorts answers into datasets. Fill in the first group of members, and leave the rest zero. */
struct mmperfmon_mapper {
    const struct patterns *lun_map;
    const struct patterns *server_map;
    const char *fs, *backend;       /* the names by which GPFS may know the file system */
    struct series_builder *builder; /* NULL to find out only what there is */
    struct notes *notes;            /* takes a warning for whatever is left out */

    /* The traffic of a whole file system is also in that of its LUNs, so it is used only for
     * datasets that no LUN reports. A first pass finds those. Set this for a second pass, which
     * reads only the file system's totals. */
    bool takes_fs_totals;

    bool
        takes_extras; /* the builder gets the metrics that no known dataset holds, and only those */

    struct series_set found;     /* in the first pass */
    struct series_set fs_totals; /* the datasets with a total for the file system */
    struct window extent;        /* of the rows; empty if there were none */
};

mmperfmon_fn mmperfmon_map_answer; /* its context is the sorter */
