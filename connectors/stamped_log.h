/* stamped_log.h: a log to which a cron job appends "BEGIN <epoch seconds>" and a command's output.
 *
 *     struct stamped_log log = stamped_log_start(in);
 *     while ((more = stamped_log_next(&log, err)) > 0)
 *         while ((more = stamped_log_line(&log, &line, err)) > 0)
 *             ...
 *
 * Block 0 is whatever precedes the first BEGIN: usually nothing, and all of a bare output. */
#pragma once

#include "common/input.h"

struct stamped_log {
    struct input *in;
    size_t blocks; /* how many have been started; the current one is number `blocks - 1` */
    int64_t at_s;  /* its stamp; MISSING for block 0 and after a BEGIN line with a bad time */

    bool is_between_blocks;
    bool has_ended;
    int64_t next_s;
};

struct stamped_log stamped_log_start(struct input *in);

/* Skips what is left of the current block. 1 at the start of the next; 0 at the end of the log. */
int stamped_log_next(struct stamped_log *log, struct error *err);

/* 1 with the block's next line, trimmed and never empty; 0 at the end of the block. */
int stamped_log_line(struct stamped_log *log, struct slice *line, struct error *err);
