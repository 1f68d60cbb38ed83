/* The part of a job's report on its files and file systems. */
#include "fs/views/pictures/report_job.h"
#include "resolvers/darshan/file_digest.h"

static void put_file_table(const struct report *report, const struct digest_files *files)
{
    static const struct column columns[] = {
        { "File", NULL, CELL(PATH, struct darshan_used_file, name) },
        { "Read", NULL, CELL(BYTES, struct darshan_used_file, traffic.top_read_bytes) },
        { "Written", NULL, CELL(BYTES, struct darshan_used_file, traffic.top_write_bytes) },
        { "Time", NULL, CELL(SECONDS, struct darshan_used_file, traffic.top_time_s) },
        { "Ranks", NULL, CELL(COUNT, struct darshan_used_file, ranks) },
        { "Stripes", NULL, CELL(COUNT, struct darshan_used_file, stripe_count) },
        { 0 },
    };
    table_html(report->out, columns, ROWS(files->items, files->count));
}

static void put_filesystems(const struct report *report, const struct file_digest *digest)
{
    static const struct column columns[] = {
        { "File system", NULL, CELL(PATH, struct digest_filesystem, filesystem.name) },
        { "Read", NULL, CELL(BYTES, struct digest_filesystem, filesystem.traffic.top_read_bytes) },
        { "Written", NULL,
          CELL(BYTES, struct digest_filesystem, filesystem.traffic.top_write_bytes) },
        { "Time", NULL, CELL(SECONDS, struct digest_filesystem, filesystem.traffic.top_time_s) },
        { "Files", NULL, CELL(COUNT, struct digest_filesystem, filesystem.files) },
        { "Files read", NULL, CELL(COUNT, struct digest_filesystem, files_read) },
        { "Files written", NULL, CELL(COUNT, struct digest_filesystem, files_written) },
        { 0 },
    };
    vec_each(struct digest_filesystem, row, &digest->filesystems)
        if (row->filesystem.mounts.count == 0)
            row->filesystem.name = "(none, such as <STDOUT>)";
    table_html(report->out, columns, ROWS(digest->filesystems.items, digest->filesystems.count));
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
    html_aside(report->out,
               "Each file counts at the highest layer that was used for it, as in the job's "
               "totals. A time is that of the slowest rank, so times can overlap.");
    if (digest.slower_count == 0)
        return;
    html_paragraph(report->out,
                   arena_printf(report->arena,
                                "Files that took over twice as long as any of those (%zu of %zu):",
                                digest.slower.count, digest.slower_count));
    put_file_table(report, &digest.slower);
}
