/* shared_state.h: the memory that the daemon shares with its workers.
 *
 * A worker writes only its own slot, to say which source it is reading; that costs no system call.
 * The daemon writes the rest, which lets ordinary views serve /status. Each side treats what the
 * other wrote as untrusted, because a crashing library may have overwritten it. */
#pragma once

#include "common/error.h"
#include "resolvers/config/config.h"

#include <stdatomic.h>

#define WORKER_SLOTS (2 * CONFIG_MAX_WORKERS) /* an unkillable worker keeps its slot */
#define SHARED_LOG_LINES 1000
#define SOURCE_KEY_MAX 128

struct worker_slot {
    _Atomic uint64_t source_id; /* a hash of `source_key`, or 0 outside any source */
    _Atomic uint64_t steps;     /* counts the times that it has entered a source */
    _Atomic uint64_t moves;     /* counts those that took it to another place */
    atomic_bool is_working;     /* the daemon has just seen it compute or move */
    atomic_bool is_stuck;       /* it has hung and was killed, and has not exited */
    char source_key[SOURCE_KEY_MAX];
    char place[512]; /* the file, server or command that it is reading */
};

/* How many workers may wait for one source. Those that are working do not count. */
static inline int64_t source_share(const struct config *config)
{
    return MAX(config->workers / 4, 1);
}

enum counter {
    COUNT_LOOKUPS,
    COUNT_LISTINGS,
    COUNT_RENDERS,
    COUNT_CACHE_HITS,
    COUNT_ERRORS,
    COUNT_WARNINGS,
    COUNT_TIMEOUTS,
    COUNT_WAITING,
    COUNT_NODES,
    COUNT_HELD_FILES,
    COUNT_WORKERS,
    COUNT_WORKERS_LOST,
    COUNT_RELOADS,
    COUNT_HEAVY,
    COUNT_PUT_OFF,
    COUNTERS,
};

struct log_line {
    int64_t at_s;
    uid_t owner; /* of the job that the path stood for at the time */
    char path[400];
    struct error err; /* the code is 0 for a warning */
};

struct shared_state {
    int64_t started_s;
    pid_t daemon_pid;
    atomic_bool is_restricted; /* others can enter the mount, and not everything is published */
    _Atomic int64_t counters[COUNTERS];

    _Atomic size_t slots_in_use; /* the highest ever taken, plus one */
    struct worker_slot slots[WORKER_SLOTS];

    _Atomic uint64_t lines_written;
    struct log_line lines[SHARED_LOG_LINES + 1]; /* a ring; the spare is the one being written */
};

/* Also puts a descriptor in `*fd`, which workers pass to shared_state_attach(). */
struct shared_state *shared_state_create(int *fd, struct error *err);
struct shared_state *shared_state_attach(int fd, struct error *err);

static inline void shared_state_count(struct shared_state *shared, enum counter counter,
                                      int64_t change)
{
    atomic_fetch_add_explicit(&shared->counters[counter], change, memory_order_relaxed);
}

/* For the daemon alone. Returns the new line, or NULL for a warning that the log holds already. */
const struct log_line *shared_state_log(struct shared_state *shared, const char *path, uid_t owner,
                                        int code, const char *text);

/* Copies line `number`, counted from the first ever written. False if it has been overwritten. */
bool shared_state_read_line(const struct shared_state *shared, uint64_t number,
                            struct log_line *line);

/* "EIO", or "warning" for 0. */
const char *error_code_name(int code);
