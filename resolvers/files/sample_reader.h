/* sample_reader.h: the log files that bear on one question, and the reading of chosen blocks from
 * them. */
#pragma once

#include "resolvers/files/sample_logs.h"

struct log_blocks VEC_OF(struct log_block);

struct shelf {
    const struct lustre_logs *logs;
    struct arena arena;
    VEC(const struct log_file *) files;
};

void shelf_free(struct shelf *shelf);
#define AUTO_SHELF CLEANUP(shelf_free)

/* Selects the templates under the file system's name if there are any, and otherwise all. */
struct template_query shelf_query(const struct lustre_logs *logs);

int shelf_add(struct shelf *shelf, const struct dated_files *files, enum outline_depth depth,
              struct error *err);

/* Adds the files that may have blocks in `window`. */
int shelf_gather(struct shelf *shelf, struct window window, enum outline_depth depth,
                 struct error *err);

/* Adds what the live command prints. */
int shelf_add_command(struct shelf *shelf, struct error *err);

/* Fails if a damaged file may have had blocks in `window`. */
int shelf_vouch(const struct shelf *shelf, struct window window, struct error *err);

/* The wanted blocks of `window` by time, and then in the order written; in the shelf's arena. */
struct log_blocks shelf_blocks(struct shelf *shelf, struct window window);

/* Visits `blocks`, which came from shelf_blocks(), in their order. */
int shelf_read(struct shelf *shelf, const struct log_blocks *blocks, log_block_fn *visit,
               void *context, struct error *err);
