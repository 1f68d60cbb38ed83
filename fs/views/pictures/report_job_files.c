/* The part of a job's report on its files and file systems. */
#include "fs/views/pictures/report_job.h"
#include "resolvers/darshan/file_digest.h"

/* Of a file or a file system. */
struct row {
    const char *name;
    int64_t read_bytes, write_bytes;
    const char *time;
    int64_t counts[3];
};

/* clang-format off */
#define TRAFFIC_COLUMNS(heading)                               \
    { heading, NULL, CELL(PATH, struct row, name) },           \
    { "Read", NULL, CELL(BYTES, struct row, read_bytes) },     \
    { "Written", NULL, CELL(BYTES, struct row, write_bytes) }, \
    { "Time", NULL, CELL(SECONDS, struct row, time) }
/* clang-format on */

static struct row row_of(const struct report *report, const char *name,
                         const struct darshan_traffic *traffic)
{
    return (struct row){ name, traffic->top_read_bytes, traffic->top_write_bytes,
                         report_time_text(report, traffic->top_time_s) };
}

static void put_file_table(const struct report *report, const struct digest_files *files)
{
    static const struct column columns[] = {
        TRAFFIC_COLUMNS("File"),
        { "Ranks", NULL, CELL(COUNT, struct row, counts[0]) },
        { "Stripes", NULL, CELL(COUNT, struct row, counts[1]) },
        { 0 },
    };
    struct row *rows = arena_array(report->arena, struct row, files->count);
    for (size_t i = 0; i < files->count; i++) {
        const struct darshan_used_file *file = &files->items[i];
        rows[i] = row_of(report, file->name, &file->traffic);
        rows[i].counts[0] = file->ranks;
        rows[i].counts[1] = file->stripe_count;
    }
    table_html(report->out, columns, ROWS(rows, files->count));
}

static void put_filesystems(const struct report *report, const struct file_digest *digest)
{
    static const struct column columns[] = {
        TRAFFIC_COLUMNS("File system"),
        { "Files", NULL, CELL(COUNT, struct row, counts[0]) },
        { "Files read", NULL, CELL(COUNT, struct row, counts[1]) },
        { "Files written", NULL, CELL(COUNT, struct row, counts[2]) },
        { 0 },
    };
    struct row *rows = arena_array(report->arena, struct row, digest->filesystems.count);
    for (size_t i = 0; i < digest->filesystems.count; i++) {
        const struct digest_filesystem *counted = &digest->filesystems.items[i];
        const struct darshan_filesystem *fs = &counted->filesystem;
        rows[i] = row_of(report, fs->mounts.count ? fs->name : "(on no known mount)", &fs->traffic);
        rows[i].counts[0] = fs->files;
        rows[i].counts[1] = counted->files_read;
        rows[i].counts[2] = counted->files_written;
    }
    table_html(report->out, columns, ROWS(rows, digest->filesystems.count));
    if (digest->filesystem_count > digest->filesystems.count)
        html_aside(report->out, arena_printf(report->arena,
                                             "These are %zu of the %zu in darshan/filesystems.csv.",
                                             digest->filesystems.count, digest->filesystem_count));
}

void report_files(const struct report *report, const struct darshan_job *logs)
{
    struct error err;
    struct file_digest digest;
    html_heading(report->out, "files", "Its files");
    if (darshan_file_digest(logs, &digest, &err) < 0) {
        report_do_without(report, "the files", NO_LOG, &err);
        return;
    }
    if (digest.file_count == 0) {
        html_paragraph(report->out, "Darshan recorded no files.");
        return;
    }
    if (digest.is_partial)
        html_labelled(report->out, "Caution:",
                      "The log is partial, so files are missing and the sums are lower bounds.");
    put_filesystems(report, &digest);
    put_file_table(report, &digest.heaviest);
    if (digest.file_count > digest.heaviest.count)
        html_aside(report->out,
                   arena_printf(report->arena, "These are the heaviest of %s in darshan/files.csv.",
                                human_count((int64_t)digest.file_count).text));
    html_aside(
        report->out,
        arena_printf(report->arena,
                     "Bytes and times are those of the highest layer, as in the job's totals. "
                     "A time is the slowest rank's, so times can overlap. Ranks are those "
                     "that opened the file in the lowest layer%s.",
                     logs->log_count > 1 ? ", added up over the logs" : ""));
    if (digest.slower_count == 0)
        return;
    html_paragraph(report->out,
                   arena_printf(report->arena,
                                "Files that took over twice as long as any of those (%zu of %zu):",
                                digest.slower.count, digest.slower_count));
    put_file_table(report, &digest.slower);
}
