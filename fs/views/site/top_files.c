/* Which files are hot: top_files.csv. Its first columns are named as in PyDarshan's file_stats. */
#include "resolvers/site/top_files.h"

#include "common/number.h"
#include "fs/views/site/coverage.h"
#include "fs/views/site/days.h"

struct file_row {
    struct top_file file;
    double bytes_per_s;
    const char *notes, *coverage;
};

#define FILE_CELL(type, field) CELL(type, struct file_row, file.field)

static const struct column columns[] = {
    { "file", "its name in the logs", FILE_CELL(PATH, name) },
    { "total_bytes", "read and written", FILE_CELL(BYTES, total_bytes) },
    { "bytes_read", "read, as each log's files.csv has it", FILE_CELL(BYTES, totals.read_bytes) },
    { "bytes_written", "written likewise", FILE_CELL(BYTES, totals.write_bytes) },
    { "reads", "how many requests read it", FILE_CELL(COUNT, totals.reads) },
    { "writes", "how many wrote it", FILE_CELL(COUNT, totals.writes) },
    { "time_by_slowest", "the seconds that each log's slowest rank spent on it, added up",
      FILE_CELL(SECONDS, totals.time_s) },
    { "perf_by_slowest", "total_bytes over that time, in bytes a second",
      CELL(BYTES, struct file_row, bytes_per_s) },
    { "total_jobs", "how many jobs used it", FILE_CELL(COUNT, jobs) },
    { "logs", "how many logs have it", FILE_CELL(COUNT, totals.logs) },
    { "users", "how many users those belong to", FILE_CELL(COUNT, users) },
    { "filesystem", "by mount_to_fsname, else the mount point", FILE_CELL(PLAIN, filesystem) },
    { "kind", "data; import, for an interpreter's code; or stream, for <STDOUT>, pipes and devices",
      FILE_CELL(PLAIN, kind) },
    { "notes", "whether partial logs make its figures a lower bound",
      CELL(PLAIN, struct file_row, notes) },
    { "coverage", "which files and logs the whole table leaves out",
      CELL(PLAIN, struct file_row, coverage) },
    { 0 },
};

static const char *coverage_of(struct arena *arena, const struct top_files *top)
{
    struct names clauses = { 0 };
    if (top->all_files > TOP_FILES)
        names_add(arena, &clauses,
                  arena_printf(arena, "the first %s of %s files", human_count(TOP_FILES).text,
                               human_count(top->all_files).text));
    coverage_add_gaps(arena, &clauses, top->gaps);
    if (top->partial_logs)
        names_add(arena, &clauses,
                  arena_printf(arena, "without some files of %s",
                               days_note(arena, 0, top->partial_logs)));
    return coverage_text(arena, &clauses);
}

static int files_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct catalog_selection selection = days_selection(view);
    struct top_files top;
    if (top_files_load(view->req, &selection, &top, err) < 0)
        return -1;
    const char *coverage = coverage_of(view->arena, &top);
    vec_each(const struct top_file, file, &top.files) {
        const double bytes = real_of(file->total_bytes);
        const struct file_row row = { *file, bytes == 0 ? 0 : round(bytes / file->totals.time_s),
                                      days_note(view->arena, 0, file->totals.partial_logs),
                                      coverage };
        table_csv(csv, columns, ROWS(&row, 1));
    }
    coverage_finish(csv, coverage);
    return 0;
}

const struct route top_file_routes[] = {
    { "days/{when}/top_files.csv", "the 1,000 files with the most bytes, over all logs",
      .exists = days_have_logs, .table = files_table, .columns = columns },
    { "users/{user}/{when}/top_files.csv", "their 1,000 files with the most bytes",
      .exists = days_have_logs, .table = files_table, .columns = columns },
    { 0 },
};
