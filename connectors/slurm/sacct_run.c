#include "connectors/slurm/sacct.h"

#include "common/subprocess.h"
#include "connectors/slurm/columns.h"

#include <inttypes.h>
#include <sys/random.h>

/* sacct says why it failed only in words:
 *   sacct: error: Problem talking to the database: Connection refused */
static bool reports_outage(const char *message)
{
    static const char *const signs[] = { "database", "connect", "timed out", "No route to host" };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(message, signs[i]))
            return true;
    return false;
}

/* The first is MaxQueryTimeRange, which binds accounts below AdminLevel=Operator. */
static bool reports_too_much(const char *message)
{
    return strstr(message, "Too wide of a date range") || strstr(message, "exceeds size limit");
}

/* Nothing is escaped, so the delimiter must be one that no job's name can be made to hold. */
static int add_format(struct arena *arena, const struct names *further, struct names *argv,
                      struct error *err)
{
    uint64_t token;
    if (getrandom(&token, sizeof token, 0) != (ssize_t)sizeof token)
        return fail_errno(err, "cannot choose a delimiter for sacct");

    struct names columns = { 0 };
    for (size_t i = 0; i < SACCT_OWN_FIELDS; i++)
        names_add(arena, &columns, sacct_columns[i].name);
    for (size_t i = 0; further && i < further->count; i++)
        if (sacct_column_is_further(sacct_column(slice_of(further->items[i]))))
            names_add(arena, &columns, further->items[i]);
    names_add(arena, argv, "--duplicates");
    names_add(arena, argv, "--noconvert");
    names_add(arena, argv, "--parsable");
    names_add(arena, argv, arena_printf(arena, "--delimiter=@%" PRIx64 "@", token));
    names_add(arena, argv, arena_printf(arena, "--format=%s", names_join(arena, &columns, ",")));
    return 0;
}

static int run(struct arena *arena, const struct sacct_command *command,
               const struct names *selection, struct job_sink sink, struct error *err)
{
    struct names argv = { 0 };
    vec_each(const char *const, word, command->argv)
        names_add(arena, &argv, *word);
    if (add_format(arena, command->further, &argv, err) < 0)
        return -1;
    vec_each(const char *const, word, selection)
        names_add(arena, &argv, *word);
    names_add(arena, &argv, NULL);

    const char *const settings[] = {
        "TZ=UTC",
        "SLURM_TIME_FORMAT=%s",
        "SLURM_BITSTR_LEN=0",
        command->slurm_conf ? arena_printf(arena, "SLURM_CONF=%s", command->slurm_conf) : NULL,
        NULL,
    };
    struct subprocess sacct = { argv.items, settings, command->timeout_ms, SACCT_MAX_REPLY_BYTES };
    if (subprocess_run(arena, &sacct, err) < 0) {
        const char *message = err->code == EIO ? sacct.stderr_text.data : NULL;
        if (message && reports_too_much(message))
            err->code = ERANGE;
        else if (message && reports_outage(message))
            err->code = EHOSTUNREACH;
        return -1;
    }
    AUTO_INPUT struct input *in = input_from_memory(sacct.output, "sacct", command->notes, err);
    return in ? sacct_read(in, sink, err) : -1;
}

/* False if none of the numbers can be a job's. */
static bool select_jobs(struct arena *arena, const int64_t *numbers, size_t count,
                        struct names *selection)
{
    struct names ids = { 0 };
    for (size_t i = 0; i < count; i++)
        if (sacct_is_job_number(numbers[i]))
            names_add(arena, &ids, arena_printf(arena, "%" PRId64, numbers[i]));
    names_add(arena, selection, arena_printf(arena, "--jobs=%s", names_join(arena, &ids, ",")));
    return ids.count > 0;
}

int sacct_ask_jobs(const struct sacct_command *command, const int64_t *numbers, size_t count,
                   struct job_sink sink, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct names selection = { 0 };
    names_add(&arena, &selection, "--allusers");
    if (!select_jobs(&arena, numbers, count, &selection))
        return 0;
    const int status = run(&arena, command, &selection, sink, err);
    if (status < 0 && err->code == ERANGE)
        err->code = EFBIG;
    return status;
}

static const char *time_option(struct arena *arena, const char *option, int64_t at_s)
{
    const struct civil t = civil_of_utc(MAX(at_s, DAY_S)); /* 0 would mean "since midnight" */
    return arena_printf(arena, "--%s=%04d-%02d-%02dT%02d:%02d:%02d", option, t.year, t.month, t.day,
                        t.hour, t.minute, t.second);
}

int sacct_ask_window(const struct sacct_command *command, struct window window,
                     const struct sacct_filter *filter, struct job_sink sink, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct names selection = { 0 };
    names_add(&arena, &selection,
              filter->uid ? arena_printf(&arena, "--user=%" PRId64, *filter->uid) : "--allusers");
    if (filter->numbers && !select_jobs(&arena, filter->numbers, filter->count, &selection))
        return 0;
    names_add(&arena, &selection, time_option(&arena, "starttime", window.start_s));
    names_add(&arena, &selection, time_option(&arena, "endtime", window.end_s));
    if (!filter->with_steps)
        names_add(&arena, &selection, "--allocations");
    return run(&arena, command, &selection, sink, err);
}
