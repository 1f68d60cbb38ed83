/* layouts.h: a log's Lustre layouts by record id, and the OSTs that a request falls on. */
#pragma once

#include "connectors/darshan/id_map.h"
#include "connectors/darshan/records.h"

#define DARSHAN_MAX_LAYOUTS_BYTES GIB /* for all the files of a log */

struct darshan_layouts {
    struct id_map by_id;
    VEC(struct darshan_layout) list;
};

/* Of a file's records, keeps the one that knows of the most stripes. */
int darshan_layouts_load(const struct darshan_log *log, struct arena *arena,
                         struct darshan_layouts *layouts, struct error *err);

/* NULL if the file has none. */
const struct darshan_layout *darshan_layout_of(const struct darshan_layouts *layouts, uint64_t id);

/* Fills `osts`, which has space for all of the layout's, with those that hold `length` bytes from
 * `offset`, in the order of the file. Returns how many. */
size_t darshan_osts_at(const struct darshan_layout *layout, int64_t offset, int64_t length,
                       int64_t *osts);
