/* source.h: what the files of this folder share. */
#pragma once

#include "resolvers/files/sample_logs.h"
#include "resolvers/sources/quota/quotas.h"

extern const struct source quota_source;

/* The index of a log lists each sample's quotas as its targets, two numbers for each. The first is
 * a hash of the owner, and the second of the owner and the fileset. Together they are its key. */
#define QUOTA_KIND_SHIFT 30 /* the kind is in the top bits of the first */

uint32_t quota_owner_hash(enum quota_kind kind, const char *name);
uint64_t quota_key(const struct quota *quota);

static inline uint32_t quota_key_owner(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

static inline enum quota_kind quota_key_kind(uint64_t key)
{
    return (enum quota_kind)(quota_key_owner(key) >> QUOTA_KIND_SHIFT);
}

/* `fs` is NULL for all file systems. */
struct sample_logs quota_logs(struct request *req, const char *fs);

/* The name under which the index lists a path or a device. It starts with a slash if it is no name
 * of a file system. */
const char *quota_indexed_name(const struct config *config, struct arena *arena, const char *place);

/* The logical name that such a name has in `file`. */
const char *quota_logical_name(const struct config *config, const struct log_file *file,
                               const char *indexed_name);

/* Tells the request's recorder, if it has one. */
void quotas_record(struct request *req, const struct quotas *rows);
