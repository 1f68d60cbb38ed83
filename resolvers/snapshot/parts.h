/* parts.h: what the files of this folder share. */
#pragma once

#include "resolvers/snapshot/snapshot.h"

struct config_key {
    const struct setting *row;
    const void *loaded; /* what the row's type has made of the site's value */
};
struct config_keys VEC_OF(struct config_key);

struct config_keys config_keys(struct arena *arena, const struct config *config);

void snapshot_print_config(const struct snapshot *snapshot, struct out *out);

int snapshot_save_files(struct snapshot *snapshot, struct error *err);
int snapshot_save_logs(struct snapshot *snapshot, struct error *err);
