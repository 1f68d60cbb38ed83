/* The job region: who ran what and when, Darshan's own notes, and the mount table. */
#include "common/calendar.h"
#include "connectors/darshan/header.h"

#include <inttypes.h>
#include <math.h>

enum {
    METADATA_BYTES = 1024,
    MAX_JOB_BYTES = 64 << 10, /* Darshan writes 4 KiB at most */
    NS_PER_S = 1000000000,
};

static struct slice up_to_nul(struct slice bytes)
{
    return slice_head(bytes, strnlen(bytes.data, bytes.size));
}

static bool is_time(int64_t at_s, int64_t ns)
{
    return at_s >= 0 && at_s < LAST_TIME_S && ns >= 0 && ns < NS_PER_S;
}

static double seconds(int64_t at_s, int64_t ns)
{
    return (double)at_s + (double)ns / NS_PER_S;
}

static int read_numbers(struct darshan_log *log, bool has_ns, struct cursor *cur, struct error *err)
{
    log->uid = cursor_value(cur).i;
    log->start_s = cursor_value(cur).i;
    log->start_ns = has_ns ? cursor_value(cur).i : 0;
    log->end_s = cursor_value(cur).i;
    log->end_ns = has_ns ? cursor_value(cur).i : 0;
    log->nprocs = cursor_value(cur).i;
    log->jobid = cursor_value(cur).i;

    /* A killed program leaves an end of 0, and a clock that is set back an end before the start. */
    const bool has_end =
        log->end_s != 0 && seconds(log->end_s, log->end_ns) >= seconds(log->start_s, log->start_ns);
    if (!is_time(log->start_s, log->start_ns) || (has_end && !is_time(log->end_s, log->end_ns)))
        return fail(err, EIO, "%s: claims to have run from %" PRId64 " to %" PRId64, log->name,
                    log->start_s, log->end_s);
    if (log->nprocs < 0 || log->nprocs > INT32_MAX)
        return fail(err, EIO, "%s: claims %" PRId64 " processes", log->name, log->nprocs);

    log->run_time_s = seconds(log->end_s, log->end_ns) - seconds(log->start_s, log->start_ns);
    if (!has_ns)
        log->run_time_s += 1;
    if (!has_end) {
        log->end_s = MISSING;
        log->run_time_s = NAN;
    }
    return 0;
}

/* "3.4.7", "3.1.0-pre1" */
static int release_number(struct slice text)
{
    uint64_t parts[3];
    struct slice part;
    slice_cut(text, "-", &text, &part);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!slice_field(&text, '.', &part) || !slice_to_u64(part, &parts[i]) || parts[i] > 99)
            return 0;
    return (int)DARSHAN_RELEASE(parts[0], parts[1], parts[2]);
}

/* "lib_ver=3.4.7\nh=romio_no_indep_rw=true;cb_nodes=4\n" */
static void read_metadata(struct arena *arena, struct darshan_log *log, struct slice text)
{
    struct slice line, key, value;
    while (slice_field(&text, '\n', &line)) {
        if (!slice_cut(line, "=", &key, &value))
            continue;
        struct darshan_metadatum *datum = vec_push(arena, &log->metadata);
        *datum = (struct darshan_metadatum){ slice_dup(arena, key), slice_dup(arena, value) };
        if (slice_is(key, "lib_ver")) {
            log->release = datum->value;
            log->release_number = release_number(value);
        }
    }
}

/* Longest first, and in stored order among equals. Darshan stores them nearly so. */
static void insert_mount(struct arena *arena, struct darshan_log *log, struct darshan_mount mount)
{
    struct darshan_mount *at = vec_push(arena, &log->mounts);
    for (; at != log->mounts.items && at[-1].path_size < mount.path_size; at--)
        *at = at[-1];
    *at = mount;
}

/* "./ior -a DFS\nlustre\t/lus/flare\noverlay\t/". Arguments are not escaped, so a line that is no
 * mount is more of the command. Cuts `text` up in place. */
static void read_command(struct arena *arena, struct darshan_log *log, char *text)
{
    log->exe = text;
    for (char *next = strchr(text, '\n'); next;) {
        char *line = next + 1;
        const size_t type_size = strcspn(line, "\t\n ");
        next = strchr(line, '\n');
        const bool is_mount = type_size > 0 && strncmp(line + type_size, "\t/", 2) == 0;
        if (is_mount || log->mounts.count > 0 || *line == '\0')
            line[-1] = '\0';
        if (!is_mount)
            continue;
        line[type_size] = '\0';
        const char *path = line + type_size + 1;
        insert_mount(arena, log, (struct darshan_mount){ path, line, strcspn(path, "\n") });
    }
}

int darshan_read_run(struct arena *arena, struct darshan_log *log,
                     const struct darshan_format *format, struct darshan_extent job,
                     struct error *err)
{
    AUTO_REGION struct region region = { 0 };
    if (region_open(&region, log, job, "job", err) < 0)
        return -1;
    const int is_too_long = region_want(&region, MAX_JOB_BYTES + 1, err);
    if (is_too_long < 0)
        return -1;
    if (is_too_long)
        return region_fail(&region, err, EFBIG, "inflates past the limit of %d bytes",
                           MAX_JOB_BYTES);

    const size_t number_bytes = (format->is_wide ? 7 : 5) * sizeof(int64_t);
    struct cursor cur = { region_take(&region, number_bytes + METADATA_BYTES, err),
                          log->is_big_endian };
    if (!cur.at || read_numbers(log, format->is_wide, &cur, err) < 0)
        return -1;
    read_metadata(arena, log, up_to_nul((struct slice){ cur.at, METADATA_BYTES }));

    /* A build from before a release, such as 3.2.0-pre1, may still have the old code and format. */
    if (format->last_release)
        log->release_number = MIN(log->release_number, format->last_release);
    read_command(arena, log, slice_dup(arena, up_to_nul(region.content)));
    return 0;
}
