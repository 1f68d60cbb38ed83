/* host_lines.h: puts the lines that pdsh or clush has mixed back in order.
 *
 *     oss2: BEGIN 1709640001
 *     oss1: BEGIN 1709640000
 *     oss2: job_stats:
 *
 * They come out by time and then by host, as if each host had appended its sample to the log in
 * turn. A round ends when a host stamps a second sample. The round before it stays open for hosts
 * that are still printing, so at most two samples of each host are held. */
#pragma once

#include "common/map.h"
#include "common/vec.h"
#include "connectors/stamp.h"

#define HOST_LINES_MAX_BYTES GIB /* of one round */

struct log_line {
    struct slice whole; /* as in the file */
    struct slice text;  /* trimmed, and without the host */
    size_t number;
    uint64_t host; /* a hash of its name, or 0 */
    struct stamp stamp;
};

struct host_round {
    struct arena arena;
    VEC(struct host_sample *) samples;
    struct map stamped, unstamped; /* from a host to its sample */
    bool has_stamp;
    int64_t at_s; /* the latest stamp */
    int64_t bytes;
};

/* A zeroed one is empty. */
struct host_lines {
    struct host_round current, previous, ready;
    size_t next_sample; /* of those that are ready */
    const struct held_line *next_line;
};

/* Takes "host: " off the front of `line`, unless that is how a line of Lustre's own begins. */
bool host_prefix_eat(struct slice *line, struct slice *host);

/* Copies the line. Call it only when no line is ready. False past HOST_LINES_MAX_BYTES. */
bool host_lines_add(struct host_lines *lines, struct slice host, const struct log_line *line);

/* Makes the oldest round ready, because no more of it will come. False if nothing is held. */
bool host_lines_release(struct host_lines *lines);

/* The next line that is ready, or NULL. It lasts until the next call of any of these. */
const struct log_line *host_lines_next(struct host_lines *lines);

void host_lines_free(struct host_lines *lines);
