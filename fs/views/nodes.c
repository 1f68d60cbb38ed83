/* nodes/: the machine's nodes. */
#include "fs/route.h"
#include "resolvers/sources/cray/topology.h"

#include <inttypes.h>
#include <stdio.h>

static int has_nodes(struct view *view, UNUSED struct error *err)
{
    return topology_is_configured(view->req->config);
}

static const struct column topology_columns[] = {
    { "node", "its name, as in nodes.txt" },
    { "processor_id", "the number in that name" },
    { "x_coord", "its place in the network; on an XC, the group" },
    { "y_coord", "on an XC, the chassis" },
    { "z_coord", "on an XC, the blade" },
    { "cab_position", "its cabinet's place in the row" },
    { "cab_row", "its cabinet's row" },
    { "cabinet", "its cabinet, where they are numbered" },
    { "cage", "the chassis within the cabinet" },
    { "slot", "the blade within the chassis" },
    { "cpu", "the node within the blade" },
    { "process_slots", "how many processes it can hold" },
    { "process_slots_free", "how many of those are free" },
    { "od_allocator_id", "as the service database has it" },
    { "next_red_black_switch", "as the service database has it" },
    { "processor_status", "up, down or admindown" },
    { "processor_type", "compute or service" },
    { "alloc_mode", "batch or interactive" },
    { "processor_spec", "as the service database has it" },
    { 0 },
};

static void write_node(struct csv *csv, const struct xtdb_node *n)
{
    char name[32];
    snprintf(name, sizeof name, "nid%05" PRId64, n->numbers[XTDB_ID]);
    csv_text(csv, name);
    for (size_t i = 0; i < XTDB_NUMBERS; i++)
        csv_int(csv, n->numbers[i]);
    for (size_t i = 0; i < XTDB_TEXTS; i++)
        csv_text(csv, n->texts[i]);
    csv_end_row(csv);
}

static int topology_table(struct view *view, struct csv *csv, struct error *err)
{
    struct xtdb_nodes nodes = { 0 };
    if (topology_load(view->req, &nodes, err) < 0)
        return -1;
    vec_each(const struct xtdb_node, node, &nodes)
        write_node(csv, node);
    return 0;
}

const struct route nodes_routes[] = {
    { "nodes/", "the machine's nodes", .exists = has_nodes },
    { "nodes/topology.csv", "where each node of a Cray is", .table = topology_table,
      .columns = topology_columns, .notes_loss = true },
    { 0 },
};
