/* snapshot.h: what a witness has heard, saved as a site that needs no server.
 *
 * Every later release must open what this one writes. A snapshot is only a config and sources in
 * their documented forms, and neither ever loses a meaning; SNAPSHOT_FORMAT goes up when an earlier
 * release would misread a new snapshot. */
#pragma once

#include "resolvers/request/recorder.h"
#include "resolvers/series/series.h"

#define SNAPSHOT_FORMAT 1
#define SNAPSHOT_CONFIG "tokiofs.conf"

struct job;

typedef int series_writer(struct request *req, const struct series_query *query, const char *file,
                          struct error *err);

struct snapshot {
    struct request *req; /* without a gate */
    const struct recorder *recorder;
    const char *folder;           /* absolute */
    VEC(const struct job *) jobs; /* those asked for */
    struct window window;         /* the one asked for; both ends are MISSING for none */
    bool has_present;             /* it ran up to the moment of asking */
    bool has_days;                /* everyone's Darshan logs are wanted */
    bool has_globus;
    struct names
        *gaps; /* if set, a server or command that fails is done without, and this says why */
    series_writer *write_series; /* as a TOKIO Time Series file */

    /* Results. */
    size_t file_count;
    int64_t bytes;
    struct names people; /* a clause for each thing in it that names others than the jobs' owners */
    struct value config;
};

/* Takes over the site's settings, or fails if it has one that a snapshot cannot carry. This touches
 * no source, so call it before the witness listens. */
int snapshot_begin(struct snapshot *snapshot, struct error *err);

/* Whether it will have what `lfs df` or `lctl dl` says now, dated just after its window. */
bool snapshot_asks_commands(const struct snapshot *snapshot);

/* Fills the folder with the sources and SNAPSHOT_CONFIG. */
int snapshot_write(struct snapshot *snapshot, struct error *err);
