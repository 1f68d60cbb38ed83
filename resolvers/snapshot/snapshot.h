/* snapshot.h: what a recorder has recorded, saved as a site that needs no server.
 *
 * Every later release must open what this one writes. A snapshot is only a config and sources in
 * their documented forms, and neither ever loses a meaning; SNAPSHOT_FORMAT goes up when an earlier
 * release would misread a new snapshot. */
#pragma once

#include "resolvers/files/snapshot_writer.h"

#define SNAPSHOT_FORMAT 1
#define SNAPSHOT_CONFIG "tokiofs.conf"

/* Takes over the site's settings. This touches no source, so call it before recording starts. */
int snapshot_begin(struct snapshot *snapshot, struct error *err);

/* Whether it will have what `lfs df` or `lctl dl` says now, dated just after its window. */
bool snapshot_asks_commands(const struct snapshot *snapshot);

/* Fills the folder with the sources and SNAPSHOT_CONFIG. */
int snapshot_write(struct snapshot *snapshot, struct error *err);
