/* verify.h: renders a snapshot's main files twice. Rendering them from the site, with a recorder,
 * shows what must be saved. Rendering them from the snapshot shows whether that was enough. */
#pragma once

#include "fs/answer.h"
#include "resolvers/request/recorder.h"

struct verified_file {
    const char *path;
    bool is_there; /* if so, a copy is in the verifier's folder, named by its position */
};

struct snapshot_verifier {
    struct arena *arena;
    struct answer_context context; /* of the site, with the recorder */
    struct recorder *recorder;
    const char *folder;
    VEC(struct verified_file) files;
};

/* Each value of --with, and the files that it stands for. The list ends with { 0 }. */
extern const struct pair verifier_parts[];

/* Each returns how many of the files were there. A file that fails to render is recorded as a gap,
 * and is not an error. `when` is the window's name in paths. */
int verifier_add_job(struct snapshot_verifier *verifier, const char *id,
                     const struct names *filesystems, struct error *err);
int verifier_add_filesystem(struct snapshot_verifier *verifier, const char *fs, const char *when,
                            struct error *err);
int verifier_add_part(struct snapshot_verifier *verifier, const char *part, const char *when,
                      struct error *err);

/* Appends a sentence for each file that differs when it is rendered in `context`. Returns how many
 * it compared. */
size_t verifier_compare(const struct snapshot_verifier *verifier,
                        const struct answer_context *context, struct names *differences);
