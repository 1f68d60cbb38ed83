/* topology.h: where a Cray's nodes are, from its service database. job.h has job_radius(). */
#pragma once

#include "connectors/xtdb2proc.h"
#include "resolvers/request.h"

bool topology_is_configured(const struct config *config);

/* Every node, from the file if one is configured, and else from the command. */
int topology_load(struct request *req, struct xtdb_nodes *nodes, struct error *err);
