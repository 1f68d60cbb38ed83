/* naming.h: the state of the checks of file systems' names.
 *
 * Each rule finds at most one fault, and edits the config's copy to cure it. The rules then start
 * again from the edited config, so that one fault is reported once. */
#pragma once

#include "resolvers/check/audit.h"

/* An entry of `hdf5_files`, and the Lustre file system that its columns name. */
struct archive {
    struct value *entry;
    const char *backend;
};

struct naming {
    struct audit *audit;
    const struct config *config; /* with the edits so far */
    VEC(struct archive) archives;
};

typedef bool naming_rule(struct naming *naming);

/* In mount_names.c. */
naming_rule naming_find_mismatch, naming_find_wide_pattern, naming_find_unnamed_mounts;

/* Gives a backend to the mounts whose jobs job_stats saw on just one file system. */
void naming_link_by_jobs(struct audit *audit);

/* In archive_names.c. The archives are read once, before any rule has edited the config. */
void naming_read_archives(struct naming *naming);
naming_rule naming_find_misnamed_archives;

/* Whether `mount_to_fsname` or `fsname_to_backend_name` gives that name. */
bool naming_is_mapped(const struct config *config, const char *name);

/* How many of the config's keys have that name, or both names. */
size_t naming_uses(const struct naming *naming, const char *name);
size_t naming_keys_with(const struct naming *naming, const char *name, const char *other);

/* Whether two names differ in letter case or by one slip of the finger. Names that are numbered or
 * lettered, as scratch1 and scratch2 are, do not count. */
bool naming_is_slip(const char *a, const char *b);

/* Advises to replace a name in each key that has it. `why` is the first half of the sentence. */
void naming_rename(struct naming *naming, const char *from, const char *to, const char *why);

bool naming_is_parallel(const struct mount *mount); /* Lustre or GPFS */
