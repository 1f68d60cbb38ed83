/* topology.h: where a Cray's nodes are, from its service database. job.h has job_radius(). */
#pragma once

#include "common/out.h"
#include "connectors/xtdb2proc.h"
#include "resolvers/request/request.h"

bool topology_is_configured(const struct config *config);

/* Every node, from the file if one is configured, and else from the command. */
int topology_load(struct request *req, struct xtdb_nodes *nodes, struct error *err);

/* Writes the table as it came, for `xtdb2proc_file`. */
int topology_save(struct request *req, struct out *out, struct error *err);
