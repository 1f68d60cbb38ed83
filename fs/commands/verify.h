/* verify.h: a snapshot's main files. They are made from the site while a witness listens, which
 * tells what must be saved, and then from the snapshot, which tells whether that was enough. */
#pragma once

#include "fs/answer.h"
#include "resolvers/request/recorder.h"

struct surveyed_file {
    const char *path;
    bool is_there; /* and then its content is in the survey's folder, under its position */
};

struct survey_of_site {
    struct arena *arena;
    struct desk desk; /* with the witness for its gate */
    struct witness *witness;
    const char *folder;
    VEC(struct surveyed_file) files;
};

extern const char *const survey_parts[]; /* the values of --with; NULL-terminated */

/* Each returns how many of the files were there. One that cannot be made is a gap of the witness's,
 * and no failure. `when` is a name for paths. */
int survey_job(struct survey_of_site *survey, const char *id, const struct names *filesystems,
               struct error *err);
int survey_filesystem(struct survey_of_site *survey, const char *fs, const char *when,
                      struct error *err);
int survey_part(struct survey_of_site *survey, const char *part, const char *when,
                struct error *err);

/* Appends a sentence for each file that `desk` makes otherwise. Returns how many it compared. */
size_t survey_compare(const struct survey_of_site *survey, const struct desk *desk,
                      struct names *differences);
