/* topology.h: where a Cray's nodes are, from its service database. */
#pragma once

#include "connectors/xtdb2proc.h"
#include "resolvers/jobs/job.h"

bool topology_is_configured(const struct config *config);

/* Every node, from the file if one is configured, and else from the command. */
int topology_load(struct request *req, struct xtdb_nodes *nodes, struct error *err);

/* How far a job's nodes lie from their centre, in the Cray service database's coordinates. */
struct job_radius {
    double min, mean, max;
    double centre[3];
    size_t node_count;
};

/* 0 if no service database is configured, or the job has no nodes or one not named nidNNNNN. A node
 * that the database lacks is EIO. With `radius` NULL it only answers the question. */
int job_radius(struct request *req, const struct job *job, struct job_radius *radius,
               struct error *err);
