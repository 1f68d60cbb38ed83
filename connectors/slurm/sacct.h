/* sacct.h: Slurm's accounting records, as sacct prints them or as pytokio caches them. */
#pragma once

#include "common/input.h"
#include "common/out.h"
#include "connectors/job_record.h"

#define SACCT_MAX_ROW_LINES 1000
#define SACCT_MAX_JSON_BYTES (256 * MIB) /* for one job */
#define SACCT_MAX_REPLY_BYTES (512 * MIB)

/* Reads sacct's output with any columns, whether it is padded, has any delimiter or is JSON, and
 * also pytokio's JSON. A new header may come at any point. A header alone means that there were no
 * jobs; any other text that yields no record is EIO, and the sentence names the flags to use. */
int sacct_read(struct input *in, struct job_sink sink, struct error *err);

/* The same for a file that may grow. Returns 1 if a later call may start after the last whole line,
 * and leaves in `header` the line that it will need. `header` is empty at the start of a file. */
int sacct_read_on(struct input *in, struct job_sink sink, struct out *header, struct error *err);

/* Writes a header and the records, so that sacct_read() gives them back whatever they hold. */
void sacct_write(struct out *out, const struct job_records *records);

/* Running sacct. */

struct sacct_command {
    const struct names *argv; /* the program, and arguments to come before ours */
    const char *slurm_conf;   /* or NULL */
    int64_t timeout_ms;
    struct notes *notes;
    const struct names *further; /* more columns to ask for, or NULL */
};

/* Whether a column could be called that. */
bool sacct_is_name(struct slice text);

/* Whether Slurm could have such a job. sacct takes 0 to mean every job, and wraps large numbers. */
static inline bool sacct_is_job_number(int64_t number)
{
    return number > 0 && number < INT64_C(0xfffffff0);
}

/* Every run and step of the jobs with those numbers; an array's number brings all its tasks.
 * Fails with ETIMEDOUT or EHOSTUNREACH if Slurm is late or down. */
int sacct_ask_jobs(const struct sacct_command *command, const int64_t *numbers, size_t count,
                   struct job_sink sink, struct error *err);

/* Which of a window's jobs are wanted. */
struct sacct_filter {
    bool with_steps;
    const int64_t *uid;     /* of their owner, who must have an account here; or NULL */
    const int64_t *numbers; /* as for sacct_ask_jobs(); or NULL */
    size_t count;
};

/* The same for the jobs that were eligible or running in `window`. Fails with ERANGE if
 * slurmdbd will only answer for a shorter one. */
int sacct_ask_window(const struct sacct_command *command, struct window window,
                     const struct sacct_filter *filter, struct job_sink sink, struct error *err);

/* 1 if slurmdbd's PrivateData hides other people's jobs from this process, which runs as `user` (or
 * NULL) and `uid`. sacct gives no sign of that. 0 if it does not, and -1 if that cannot be learnt.
 */
int sacct_jobs_are_private(const struct sacct_command *command, const char *user, int64_t uid,
                           struct error *err);
