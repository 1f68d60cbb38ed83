/* How `tokiofs init` finds a Cray's table of nodes. */
#include "resolvers/config/discovery.h"

#include "connectors/xtdb2proc.h"

#define DOC "Where each node of the Cray stands."

static int examine(struct specimen *specimen, struct error *err)
{
    struct xtdb_nodes nodes = { 0 };
    struct input *in = specimen_input(specimen, err);
    return !in || xtdb_read(specimen->scratch, in, &nodes, err) < 0 ? -1 : 1;
}

const struct discovery xtdb2proc_discovery = {
    FORMATS({ "xtdb2proc_file", DOC, "^\\w+=.*,processor_id=\\d", examine, .takes = TAKES_PATH }),
    PROGRAMS({ "xtdb2proc_command", DOC, "xtdb2proc", "-f -" }),
};
