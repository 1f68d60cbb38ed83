/* job_stats.h: what `lctl get_param obdfilter.*.job_stats mdt.*.job_stats` prints, with or without
 * -n or -H. It only resembles YAML, and vendors backport parts of it, so it is read by line and by
 * key. */
#pragma once

#include "common/out.h"
#include "connectors/lustre/operation_time.h"
#include "connectors/lustre/target.h"
#include "connectors/stamped_log.h"

#define JOB_STATS_ID_CUT_AT 31 /* Lustre keeps no more of an id than this */
#define JOB_STATS_MAX_ID 255   /* the longest that is read */

enum {
    JOB_STATS_READ_BYTES,
    JOB_STATS_WRITE_BYTES,
    JOB_STATS_READ_OPS,
    JOB_STATS_WRITE_OPS,
    JOB_STATS_FIRST_OP, /* from here on, operations that move no data: open, punch and so on */
    JOB_STATS_COUNTERS = JOB_STATS_FIRST_OP + 22,
};

/* The counter called `name`, or -1. There is none for lines that give latencies (read, write) or
 * that count a part of another line (samedir_rename). */
int job_stats_counter(struct slice name);

enum {
    JOB_STATS_TIME_READ,
    JOB_STATS_TIME_WRITE,
    JOB_STATS_TIME_OPS, /* of all the operations that move no data */
    JOB_STATS_TIMES,
};

/* The running totals of one id on one target. Whatever was not given is MISSING. */
struct job_stats_entry {
    const char *id;
    int64_t start_s;    /* when the server made the entry; perhaps counted from its boot */
    int64_t snapshot_s; /* when it last changed, likewise */
    int64_t counters[JOB_STATS_COUNTERS];
    int64_t least_bytes[2], most_bytes[2];        /* in one read, and in one write */
    struct operation_time times[JOB_STATS_TIMES]; /* without samples if they were not given */
};

struct job_stats_entry job_stats_blank(const char *id);

/* One target's entries at one moment. */
struct job_stats_target {
    const char *fs;   /* empty if the text does not name the target, as with `lctl get_param -n` */
    struct target id; /* and then only the role is known, from the operations listed */
    bool is_cut;      /* there may have been more entries than these */
    VEC(struct job_stats_entry) entries;
};

/* `target` lasts until this returns. */
typedef void job_stats_fn(void *context, const struct job_stats_target *target);

struct job_stats_query {
    const char *fs; /* the entries of targets named for any other are skipped; NULL skips none */
    bool skims;     /* named targets may lack all entries but the first */
    job_stats_fn *visit;
    void *context;
};

/* Visits each target of the log's current block. EFBIG past LUSTRE_MAX_ROWS entries on one, and EIO
 * if a list cannot be read. A skim also fails if unnamed targets change their positions. */
int job_stats_read(struct stamped_log *log, const struct job_stats_query *query, struct error *err);

/* Writes a named target's counters as text that job_stats_read() reads back. */
void job_stats_write(struct out *out, const struct job_stats_target *target);

/* What one of Lustre's free-text ids says. */
struct job_stats_owner {
    struct slice name; /* a job's id, in its scheduler's spelling, or a command */
    int64_t uid;       /* or MISSING */

    /* The word after a job's id and a dot, which may be its server: pbs01 in 12.pbs01.example. */
    struct slice server;
};

/* The first label of a server's name, or nothing if `text` starts with no such label. */
struct slice job_stats_server(struct slice text);

/* An id without the quotes and escapes of "123\x5B4\x5D.srv". One without quotes is left alone. */
char *job_stats_unquote(struct arena *arena, struct slice text);

/* Guesses from the usual forms. jobid_name.h reads ids by the site's own pattern. */
struct job_stats_owner job_stats_owner(const char *id);
