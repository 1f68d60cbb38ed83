/* check.h: the `check` of a source of jobs. */
#pragma once

#include "resolvers/files/check.h"
#include "resolvers/jobs/provider.h"

/* Tries a provider of dump_provider.h or command_provider.h, if it is configured. */
void jobs_check_provider(struct checkup *checkup, const struct job_provider *provider);

/* The same for each provider of a source that has no other kind. */
void jobs_check_source(struct checkup *checkup);
