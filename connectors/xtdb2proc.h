/* xtdb2proc.h: the processor table of a Cray's service database, as xtdb2proc prints it. */
#pragma once

#include "common/input.h"

#define XTDB_MAX_NODES 1000000

/* What the table leaves null, or leaves out, is MISSING or NULL. */
struct xtdb_node {
    int64_t processor_id; /* the number in its name: nid05301 is 5301 */
    int64_t coords[3];    /* x, y and z */
    int64_t cab_position, cab_row, cabinet, cage, slot, cpu;
    int64_t process_slots, process_slots_free;
    int64_t od_allocator_id, next_red_black_switch;
    const char *processor_status, *processor_type, *alloc_mode, *processor_spec;
};

/* In order of id. Of two lines with one id, the later counts. */
struct xtdb_nodes VEC_OF(struct xtdb_node);

int xtdb_read(struct arena *arena, struct input *in, struct xtdb_nodes *nodes, struct error *err);

const struct xtdb_node *xtdb_find(const struct xtdb_nodes *nodes,
                                  int64_t processor_id); /* or NULL */

/* False for a name that is not nid and digits. */
bool xtdb_id_of_name(const char *name, int64_t *processor_id);
