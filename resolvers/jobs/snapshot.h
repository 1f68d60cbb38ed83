/* snapshot.h: the job records that go into a snapshot. */
#pragma once

#include "resolvers/files/snapshot_writer.h"
#include "resolvers/jobs/provider.h"

/* Tells the request's recorder, if it has one, what `provider` said. `were_looked_up` means that
 * their job was asked for by id, and did not merely run at some time. */
void jobs_record(struct request *req, const char *provider, bool were_looked_up,
                 const struct job_records *records);

/* For the `save` of a source of saved records. Returns whether any provider in use is saved as
 * `provider`. If so it gives their records, which may be none, and notes what `file` will say of
 * people. */
bool jobs_to_save(struct snapshot *snapshot, const struct job_provider *provider, const char *file,
                  struct job_records *records);
