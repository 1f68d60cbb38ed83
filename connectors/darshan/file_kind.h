/* file_kind.h: the records that are not the job's data. Darshan does not store the type of a file,
 * so these go by its name, which may be NULL. The bytes are those of the record or the file, and
 * may be MISSING. */
#pragma once

#include "common/base.h"

/* Whether it is code that an interpreter or the dynamic loader looked for or read. What the job
 * itself wrote is its data. */
bool darshan_is_import(const char *name, int64_t write_bytes);

/* Whether it is a pipe, socket or device, whose time is spent waiting for others and not for
 * storage. A large file that is merely named like a pipe is not. */
bool darshan_is_not_file(const char *name, int64_t read_bytes, int64_t write_bytes);
