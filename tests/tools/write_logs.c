/* write_logs ROOT: writes a Darshan log for each line of standard input, and prints its path.
 *
 *     id=41 user=user01 start=2024-03-05T08:00 posix=/scratch/out:0:4096:3+7 stdio=<STDOUT>:0:80
 *
 * A file is NAME:READ_BYTES:WRITE_BYTES, then perhaps its OSTs; each direction takes a second. The
 * other keys are uid, run (seconds), nprocs, exe, name (below ROOT) and partial. Times are UTC. */
#include "common/calendar.h"
#include "demo/darshan_writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    MAX_OSTS = 16,
    FIRST_PID = 3000000, /* so that no job id of a test is also its pid */
};

/* The value of the first `key=` in the line. */
static struct slice value_of(struct slice line, const char *key, const char *fallback)
{
    for (struct slice word; (word = slice_word(&line)).size > 0;)
        if (slice_eat(&word, key) && slice_eat(&word, "="))
            return word;
    return slice_of(fallback);
}

static int64_t number_of(struct slice text)
{
    int64_t number;
    if (slice_to_i64(text, &number))
        return number;
    fprintf(stderr, "write_logs: expected a number, got '%.*s'\n", SLICE_ARG(text));
    exit(2);
}

static struct dw_transfer take_transfer(struct slice *file, double start_s)
{
    struct slice bytes = { 0 };
    slice_field(file, ':', &bytes);
    const struct dw_transfer transfer = { number_of(bytes), MIB, start_s, start_s + 1, 1 };
    return transfer.bytes ? transfer : (struct dw_transfer){ 0 };
}

static void add_file(struct arena *arena, struct darshan_writer *writer, struct slice file,
                     bool is_posix)
{
    struct slice name = { 0 }, ost;
    slice_field(&file, ':', &name);
    struct dw_activity activity = { darshan_writer_name(writer, slice_dup(arena, name)) };
    activity.read = take_transfer(&file, 1);
    activity.write = take_transfer(&file, 2);
    if (is_posix) {
        const struct dw_posix record = dw_posix_of(&activity);
        darshan_writer_posix(writer, &record);
    } else {
        const struct dw_stdio record = dw_stdio_of(&activity);
        darshan_writer_stdio(writer, &record);
    }

    int64_t osts[MAX_OSTS];
    size_t count = 0;
    while (count < MAX_OSTS && file.size > 0 && slice_field(&file, '+', &ost))
        osts[count++] = number_of(ost);
    if (count > 0)
        darshan_writer_lustre(writer, activity.id, 0, MIB, osts, count);
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
}

static int describe(struct arena *arena, struct slice line, struct dw_job *job, struct error *err)
{
    *job = (struct dw_job){
        .jobid = number_of(value_of(line, "id", "")),
        .uid = number_of(value_of(line, "uid", "54001")),
        .nprocs = number_of(value_of(line, "nprocs", "4")),
        .command = slice_dup(arena, value_of(line, "exe", "/opt/bin/sim")),
        .mounts = "lustre\t/scratch\nlustre\t/scratch10\nnfs\t/home",
    };
    if (!time_parse(value_of(line, "start", "2024-03-05T08:00"), MISSING, &job->start_s))
        return fail(err, EINVAL, "bad start in '%.*s'", SLICE_ARG(line));
    job->end_s = job->start_s + number_of(value_of(line, "run", "60"));
    return 0;
}

static int write_log(const char *root, struct slice line, int64_t serial, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct dw_job job;
    if (describe(&arena, line, &job, err) < 0)
        return -1;
    struct darshan_writer *writer = darshan_writer_new(&arena, &job);
    for (struct slice rest = line, word; (word = slice_word(&rest)).size > 0;) {
        const bool is_posix = slice_eat(&word, "posix=");
        if (is_posix || slice_eat(&word, "stdio="))
            add_file(&arena, writer, word, is_posix);
        else if (slice_is(word, "partial"))
            darshan_writer_mark_partial(writer, DW_POSIX);
    }

    const char *user = slice_dup(&arena, value_of(line, "user", "user01"));
    const struct slice name =
        value_of(line, "name", darshan_writer_path(&arena, &job, user, FIRST_PID + serial));
    char *path = arena_printf(&arena, "%s/%s", root, slice_dup(&arena, name));
    make_parents(path);
    if (darshan_writer_save(writer, path, err) < 0)
        return -1;
    const struct timespec times[] = { { job.end_s }, { job.end_s } };
    if (utimensat(AT_FDCWD, path, times, 0) < 0)
        return fail_errno(err, "%s", path);
    puts(path);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: write_logs ROOT <DESCRIPTIONS\n", stderr);
        return 2;
    }
    zone_use("UTC");
    static char line[256 * KIB];
    struct error err;
    for (int64_t serial = 1; fgets(line, sizeof line, stdin); serial++) {
        if (write_log(argv[1], slice_of(line), serial, &err) < 0) {
            fprintf(stderr, "write_logs: %s\n", err.text);
            return 1;
        }
    }
    return 0;
}
