/* saved.h: the providers of a snapshot whose scheduler has no writer of its own. */
#pragma once

#include "resolvers/jobs/provider.h"

/* A snapshot's stand-in for `provider`, or else `provider` itself. A stand-in has the same name and
 * the same spellings of ids, but reads the snapshot's file of its records. */
const struct job_provider *job_provider_or_saved(const struct config *config,
                                                 const struct job_provider *provider);

/* The type is losses.h's. */
const struct job_losses *job_saved_losses(const struct config *config);
