/* bundle.h: the files in a tarball or a folder, or one file alone, each read as an input.
 *
 *     while ((status = bundle_next(bundle, &member, err)) > 0)
 *         if (parse(member.in, err) < 0)
 *             return -1;
 *
 * The type of a file is detected from its content. A tarball and its members may each be
 * compressed. The checksum of a tarball comes at its end, so results can be trusted only after
 * bundle_next() has returned 0. Folders are walked in name order, and tarballs within them are
 * opened too. Hidden files (.x), empty files and whatever is not a regular file are skipped.
 * Nothing is written anywhere. */
#pragma once

#include "common/input.h"

#include <sys/stat.h>

/* Input that exceeds one of these limits fails with EFBIG. */
#define BUNDLE_MAX_MEMBERS 1000000
#define BUNDLE_MAX_MEMBER_BYTES (256 * MIB) /* of one file in a tarball */
#define BUNDLE_MAX_BYTES (64 * GIB)         /* of one tarball, unpacked */
#define BUNDLE_MAX_DEPTH 16                 /* of folders */

struct bundle;

/* Valid until the next call. */
struct bundle_member {
    const char *path; /* within the tarball or folder, without "./"; a lone file's base name */
    int64_t mtime_s;
    struct input *in; /* the bundle's to close; named "tarball(path)" or by its own path */
};

/* Called before each file or folder on disk is read, to record it as a dependency. */
typedef void bundle_stat_fn(void *context, const char *path, const struct stat *st);

struct bundle_options {
    struct notes *notes; /* for the members' rejected lines, or NULL */
    bundle_stat_fn *on_stat;
    void *context;
    bool keeps_empty; /* empty files are members too, for formats that store data in names */
};

/* Neither touches its source before the first bundle_next(). `bytes` must outlive the bundle. */
struct bundle *bundle_open(const char *path, struct bundle_options options);
struct bundle *bundle_from_memory(struct slice bytes, const char *name, struct notes *notes);

/* 1 with the next member; 0 at the end. A member need not be read to its end. */
int bundle_next(struct bundle *bundle, struct bundle_member *member, struct error *err);

void bundle_close(struct bundle **bundle); /* accepts NULL */
#define AUTO_BUNDLE CLEANUP(bundle_close)
