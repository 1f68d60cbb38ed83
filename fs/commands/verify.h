/* verify.h: a snapshot's main files. They are made from the site while a witness listens, which
 * tells what must be saved, and then from the snapshot, which tells whether that was enough. */
#pragma once

#include "fs/answer.h"
#include "resolvers/request/recorder.h"

struct verified_file {
    const char *path;
    bool is_there; /* and then its content is in the survey's folder, under its position */
};

struct snapshot_verifier {
    struct arena *arena;
    struct answer_context context; /* with the witness for its gate */
    struct recorder *recorder;
    const char *folder;
    VEC(struct verified_file) files;
};

extern const char *const verifier_parts[]; /* the values of --with; NULL-terminated */

/* Each returns how many of the files were there. One that cannot be made is a gap of the witness's,
 * and no failure. `when` is a name for paths. */
int verifier_add_job(struct snapshot_verifier *verifier, const char *id,
                     const struct names *filesystems, struct error *err);
int verifier_add_filesystem(struct snapshot_verifier *verifier, const char *fs, const char *when,
                            struct error *err);
int verifier_add_part(struct snapshot_verifier *verifier, const char *part, const char *when,
                      struct error *err);

/* Appends a sentence for each file that `desk` makes otherwise. Returns how many it compared. */
size_t verifier_compare(const struct snapshot_verifier *verifier,
                        const struct answer_context *context, struct names *differences);
