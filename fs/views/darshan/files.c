/* Where a job's I/O went: its files, its file systems, and the mounts that it saw. */
#include "resolvers/darshan/files.h"

#include "fs/views/darshan/darshan.h"

#include <math.h>

/* A damaged log can hold any double as a timestamp, so the range is checked. */
static void put_timestamp(struct csv *csv, double at_s)
{
    csv_time(csv, at_s >= 0 && at_s < 1e11 ? (int64_t)floor(at_s) : MISSING);
}

static void put_traffic(struct csv *csv, const struct darshan_traffic *traffic)
{
    csv_int(csv, traffic->read_bytes);
    csv_int(csv, traffic->write_bytes);
    csv_int(csv, traffic->reads);
    csv_int(csv, traffic->writes);
    csv_int(csv, traffic->opens);
    csv_real(csv, traffic->time_s);
    csv_real(csv, traffic->read_time_s);
    csv_real(csv, traffic->write_time_s);
    csv_real(csv, traffic->meta_time_s);
    put_timestamp(csv, traffic->first_s);
    put_timestamp(csv, traffic->last_s);
}

static void put_modules_and_caveats(struct csv *csv, const struct darshan_traffic *traffic)
{
    csv_empty(csv);
    for (uint32_t left = traffic->modules; left;) {
        out_str(csv->out, darshan_modules[darshan_take(&left)].key);
        if (left)
            out_char(csv->out, ' ');
    }
    darshan_csv_caveats(csv, traffic->caveats);
}

static int load_files(struct view *view, struct darshan_files *files, struct error *err)
{
    struct darshan_job job;
    return darshan_view_job(view, &job, err) < 0 ? -1 : darshan_job_files(&job, files, err);
}

static void put_file(struct csv *csv, const struct darshan_used_file *file, int64_t *scratch)
{
    put_traffic(csv, &file->traffic);
    csv_int(csv, file->ranks);
    csv_int(csv, file->stripe_count);
    csv_int(csv, file->stripe_size);
    for (size_t i = 0; i < file->osts.count; i++)
        scratch[i] = file->osts.items[i];
    darshan_csv_numbers(csv, scratch, file->osts.count);
    put_modules_and_caveats(csv, &file->traffic);
    csv_u64(csv, file->id);
    csv_text(csv, file->filesystem->name);
    csv_text(csv, file->name);
    csv_real(csv, file->traffic.top_time_s);
    csv_end_row(csv);
}

static int files_csv(struct view *view, struct csv *csv, struct error *err)
{
    struct darshan_files all;
    if (load_files(view, &all, err) < 0)
        return -1;
    int64_t *scratch = arena_alloc_raw(view->arena, DARSHAN_MAX_OST + 1, sizeof *scratch);
    for (size_t i = 0; i < all.files.count; i++)
        put_file(csv, all.files.items[i], scratch);
    return 0;
}

static int filesystems_csv(struct view *view, struct csv *csv, struct error *err)
{
    struct darshan_files all;
    if (load_files(view, &all, err) < 0)
        return -1;
    for (size_t i = 0; i < all.filesystems.count; i++) {
        const struct darshan_filesystem *filesystem = all.filesystems.items[i];
        csv_text(csv, filesystem->name);
        put_traffic(csv, &filesystem->traffic);
        csv_int(csv, filesystem->files);
        put_modules_and_caveats(csv, &filesystem->traffic);
        csv_text(csv, filesystem->type);
        csv_text(csv, names_join(view->arena, &filesystem->mounts, " "));
        csv_real(csv, filesystem->traffic.top_time_s);
        csv_end_row(csv);
    }
    return 0;
}

struct mount_table {
    struct view *view;
    struct csv *csv;
    struct map seen;
};

static int put_mounts(void *context, const struct darshan_part *part, UNUSED struct error *err)
{
    struct mount_table *table = context;
    vec_each(const struct darshan_mount, mount, &part->log->mounts) {
        const char *key = arena_printf(part->arena, "%s\t%s", mount->type, mount->path);
        if (!map_add(table->view->arena, &table->seen, slice_of(key)))
            continue;
        csv_text(table->csv, config_fsname_of_mount(table->view->req->config, mount->path));
        csv_text(table->csv, mount->type);
        csv_text(table->csv, mount->path);
        csv_end_row(table->csv);
    }
    return 0;
}

static int mounts_csv(struct view *view, struct csv *csv, struct error *err)
{
    return darshan_view_each(view, put_mounts, &(struct mount_table){ view, csv }, err);
}

/* clang-format off */
#define TRAFFIC_COLUMNS                                                                   \
    { "read_bytes", "through POSIX, STDIO or DFS; MPI-IO's where those lack records" }, \
    { "write_bytes", "likewise" },                                                        \
    { "reads", "operations" },                                                            \
    { "writes", "operations" },                                                           \
    { "opens", "operations" },                                                            \
    { "io_time_s", "reading, writing and metadata, by the slowest rank" },                \
    { "read_time_s", "summed over ranks" },                                               \
    { "write_time_s", "summed over ranks" },                                              \
    { "meta_time_s", "summed over ranks" },                                               \
    { "first_access", "the first open, read, write or close" },                           \
    { "last_access", "the last" }

#define MODULES_AND_CAVEATS_COLUMNS                                                                \
    { "modules", "those that recorded it, separated by blanks" }, DARSHAN_CAVEATS_COLUMN

#define FILESYSTEM_COLUMN                                                                 \
    { "filesystem", "through `mount_to_fsname`, else the mount point, else `UNKNOWN`" }

#define TOTAL_TIME_COLUMN \
    { "total_io_time_s", "the time at the highest layer that the program used; 0 for a pipe" }
/* clang-format on */

static const struct column file_columns[] = {
    TRAFFIC_COLUMNS,
    { "ranks", "how many used the file, summed over logs" },
    { "stripe_count", "of the layout's widest component; empty if not on Lustre" },
    { "stripe_size", "of that component, in bytes" },
    { "osts", "the indexes of all its OSTs, separated by blanks" },
    MODULES_AND_CAVEATS_COLUMNS,
    DARSHAN_RECORD_COLUMN,
    FILESYSTEM_COLUMN,
    DARSHAN_FILE_COLUMN,
    TOTAL_TIME_COLUMN,
    { 0 },
};

static const struct column filesystem_columns[] = {
    FILESYSTEM_COLUMN,
    TRAFFIC_COLUMNS,
    { "files", "distinct files" },
    MODULES_AND_CAVEATS_COLUMNS,
    { "fs_type", "as in `lustre`" },
    { "mounts", "the mount points that were used, separated by blanks" },
    TOTAL_TIME_COLUMN,
    { 0 },
};

static const struct column mount_columns[] = {
    { "filesystem", "through `mount_to_fsname`; empty if nothing matches" },
    { "fs_type", "as in `lustre`" },
    { "mount", "the mount point" },
    { 0 },
};

const struct route darshan_file_routes[] = {
    { DARSHAN_FOLDER "files.csv", "a row for each file, the heaviest first",
      .exists = darshan_view_exists, .table = files_csv, .columns = file_columns,
      .variant = DARSHAN_FILE_MODULES },
    { DARSHAN_FOLDER "filesystems.csv", "a row for each file system used, the heaviest first",
      .exists = darshan_view_exists, .table = filesystems_csv, .columns = filesystem_columns,
      .variant = DARSHAN_FILE_MODULES },
    { DARSHAN_FOLDER "mounts.csv", "the mounts that the job saw, used or not", .table = mounts_csv,
      .columns = mount_columns },
    { 0 },
};
