/* check.h: the `check` of a source of jobs. */
#pragma once

#include "resolvers/files/check.h"

/* Tries each of the source's providers that is configured. For saved records it counts the jobs in
 * the newest file, and for any other provider the runs of the last hour. */
void jobs_check_source(struct checkup *checkup);
