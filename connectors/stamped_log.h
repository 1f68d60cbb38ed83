/* stamped_log.h: a log to which a cron job appends "BEGIN <epoch seconds>" and a command's output.
 *
 *     AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
 *     while ((more = stamped_log_next(&log, err)) > 0)
 *         while ((more = stamped_log_line(&log, &line, err)) > 0)
 *             ...
 *
 * Block 0 is whatever precedes the first BEGIN: usually nothing, and all of a bare output. The
 * output of `date` does for a BEGIN line. What pdsh, clush or dshbak gathered from many hosts is
 * given host by host, without the hosts' names.
 *
 * A line that lacks its LF, at the end of the log or before a BEGIN, is given only if it ends as a
 * whole row of one of the commands does. */
#pragma once

#include "common/input.h"
#include "connectors/host_lines.h"

struct stamped_log {
    struct input *in;
    size_t blocks;        /* how many have been started; the current one is number `blocks - 1` */
    int64_t at_s;         /* its stamp; MISSING for block 0 and after a stamp with a bad time */
    struct log_line line; /* the last one given; a parser starts afresh when its `host` changes */

    /* Of the current block. */
    size_t unended_line; /* the number of a line that lacked its LF but looked whole, or 0 */
    size_t stamp_line;   /* the number of the line that began it, or 0 */
    size_t unexplained;  /* rejected lines, other than messages such as "lfs: no such device" */
    bool is_refused;     /* a failure was about this block alone, and the next can be read */
    int64_t last_work_s; /* for running totals: the latest time in them, or 0; else MISSING */

    struct arena arena; /* lasts until stamped_log_free() */
    void *parser_state; /* in that arena, for a parser that compares one block with the next */

    /* The rest is private. */
    bool is_between_blocks;
    bool has_ended;
    bool has_begin;       /* a BEGIN line has come */
    bool is_after_dashes; /* so a host's name may follow */
    bool is_holding;      /* `held` may have lines */
    bool is_releasing;    /* they come first, and then `waiting` or the end */
    uint64_t heading_host;
    int64_t next_s;
    struct slice joined_stamp; /* from the end of the last line; it is the next line */
    struct log_line waiting;
    struct host_lines held;
    struct map seen; /* by stamped_log_expect_once() */
};

/* All that is needed to read a log from one of its blocks on. */
struct log_mark {
    struct input_place place; /* just after the block's stamp; zero if it cannot be reached */
    int64_t at_s;
    bool has_begin;
};

struct stamped_log stamped_log_start(struct input *in);

/* The mark of the block that has just been started. Block 0 and those of a compressed file cannot
 * be reached by a mark, and neither can a block whose stamp was printed by one of many hosts. */
struct log_mark stamped_log_mark(const struct stamped_log *log);

/* Starts block `number`, which has that mark. `in` must be at the mark's place, or at a later one
 * that stamped_log_tell() gave in the same block. */
struct stamped_log stamped_log_resume(struct input *in, const struct log_mark *mark, size_t number);

/* The place after the last line that was given, if reading could be resumed there; or else zero. */
struct input_place stamped_log_tell(const struct stamped_log *log);

/* Leaves the input open. Accepts a zeroed log, and one that was freed before. */
void stamped_log_free(struct stamped_log *log);
#define AUTO_STAMPED_LOG CLEANUP(stamped_log_free)

/* Skips what is left of the current block. 1 at the start of the next; 0 at the end of the log. */
int stamped_log_next(struct stamped_log *log, struct error *err);

/* 1 with the block's next line, trimmed and never empty; 0 at the end of the block. */
int stamped_log_line(struct stamped_log *log, struct slice *line, struct error *err);

/* A quick way through the lists of job_stats: the bytes from which the block's next lines come, as
 * far as they have been fetched. There are none while lines are held back. Take lines off them with
 * stamped_log_list_line(), and then give the sum to input_skip(). */
struct slice stamped_log_peek(const struct stamped_log *log);

/* Returns the size of the first line of `bytes`, with its end, if it is a plain line of a list that
 * can hold neither a stamp nor a parameter's name. Otherwise returns 0. `line` starts with a blank
 * or a dash, a blank and a small letter, and does not end in white space. */
size_t stamped_log_list_line(struct slice bytes, struct slice *line);

/* Skips the last line, which held no data, with the warning "expected WHAT, got LINE". */
void stamped_log_reject(struct stamped_log *log, const char *what);

/* Fails the block with EIO, because the last line held data that cannot be read. */
int stamped_log_refuse(struct stamped_log *log, const char *what, struct error *err);

/* An output without any stamp must be one sample. Fails it if one host prints `key` twice. */
int stamped_log_expect_once(struct stamped_log *log, struct slice key, struct error *err);
