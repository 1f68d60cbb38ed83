/* xtdb2proc.h: the processor table of a Cray's service database, as xtdb2proc prints it. */
#pragma once

#include "common/input.h"

#define XTDB_MAX_NODES 1000000

/* A node's numbers and then its texts are in the order of the columns of nodes/topology.csv. */
enum {
    XTDB_ID,     /* the number in its name: nid05301 is 5301 */
    XTDB_COORDS, /* x, then y and z */
    XTDB_NUMBERS = 14,
    XTDB_TEXTS = 4,
};

/* What the table leaves null, or leaves out, is MISSING or NULL. */
struct xtdb_node {
    int64_t numbers[XTDB_NUMBERS];
    const char *texts[XTDB_TEXTS];
};

/* In order of id. Of two lines with one id, the later counts. */
struct xtdb_nodes VEC_OF(struct xtdb_node);

int xtdb_read(struct arena *arena, struct input *in, struct xtdb_nodes *nodes, struct error *err);

/* NULL if there is no such node. */
const struct xtdb_node *xtdb_find(const struct xtdb_nodes *nodes, int64_t processor_id);

/* False for a name that is not nid and digits. */
bool xtdb_id_of_name(const char *name, int64_t *processor_id);
