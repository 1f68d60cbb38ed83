/* darshan_writer.h: writes Darshan logs of format 3.41, in this machine's byte order.
 *
 * It shares nothing with the reader, so each checks the other. Names and records may be added in
 * any order. A region that outgrows a megabyte is compressed into a temporary file, so a log of any
 * size takes a few megabytes of memory. The writer remembers its first failure, and saving reports
 * it.
 *
 *     struct darshan_writer *w = darshan_writer_new(arena, &job);
 *     const struct dw_posix record = dw_posix_of(&(struct dw_activity){
 *         .id = darshan_writer_name(w, "/scratch/out"), .write = { GIB, MIB, 1.0, 3.0, 2.0 } });
 *     darshan_writer_posix(w, &record);
 *     return darshan_writer_save(w, path, err);
 */
#pragma once

#include "common/arena.h"
#include "common/error.h"
#include "demo/darshan_records.h"

enum dw_compression {
    DW_ZLIB,
    DW_BZIP2,
    DW_UNCOMPRESSED,
};

/* The values are the header's slots. */
enum dw_module {
    DW_POSIX = 1,
    DW_MPIIO = 2,
    DW_LUSTRE = 8,
    DW_STDIO = 9,
    DW_DXT_POSIX = 10,
    DW_DXT_MPIIO = 11,
    DW_HEATMAP = 15,
};

struct dw_job {
    int64_t jobid;
    int64_t uid;
    int64_t nprocs;
    int64_t start_s, end_s;
    const char *command;
    const char *mounts; /* lines of "lustre\t/scratch", or NULL for that one */
    enum dw_compression compression;
};

struct darshan_writer;

/* The writer is freed with `arena`, and is used by one thread at a time. */
struct darshan_writer *darshan_writer_new(struct arena *arena, const struct dw_job *job);

/* Stores a name, and returns the id by which records refer to it. */
uint64_t darshan_writer_name(struct darshan_writer *writer, const char *name);

void darshan_writer_posix(struct darshan_writer *writer, const struct dw_posix *record);
void darshan_writer_mpiio(struct darshan_writer *writer, const struct dw_mpiio *record);
void darshan_writer_stdio(struct darshan_writer *writer, const struct dw_stdio *record);

/* A layout of one component. */
void darshan_writer_lustre(struct darshan_writer *writer, uint64_t id, int64_t rank,
                           int64_t stripe_bytes, const int64_t *osts, size_t ost_count);

/* `id` is that of a name such as "heatmap:POSIX". */
void darshan_writer_heatmap(struct darshan_writer *writer, uint64_t id, int64_t rank, double bin_s,
                            const int64_t *written, const int64_t *read, size_t bin_count);

/* Starts a trace. Its write segments and then its read segments must follow, before any other
 * trace of the same module. */
void darshan_writer_trace(struct darshan_writer *writer, enum dw_module module,
                          const struct dw_trace *trace);
void darshan_writer_segment(struct darshan_writer *writer, enum dw_module module,
                            struct dw_segment segment);

/* Says that the job outgrew the module's memory, so that records are missing. */
void darshan_writer_mark_partial(struct darshan_writer *writer, enum dw_module module);

/* Creates or replaces the file at `path`, whose folder must exist. Call it once. */
int darshan_writer_save(struct darshan_writer *writer, const char *path, struct error *err);

/* Where Darshan would put the log, below its root and by the process's time zone:
 * 2024/3/5/user01_sim_id4100-7_3-5-28800-1234567890_1.darshan */
char *darshan_writer_path(struct arena *arena, const struct dw_job *job, const char *user,
                          int64_t pid);
