#include "resolvers/catalog/examine.h"

#include "common/out.h"
#include "connectors/darshan/filename.h"
#include "connectors/darshan/log.h"
#include "resolvers/request/accounts.h"

#include <inttypes.h>

/* A log is known by its size and this much of its two ends. The header, at one end, has the size of
 * each region, and most logs are smaller altogether. */
enum {
    SAMPLE_BYTES = 32 * 1024,
};

/* One file being examined. */
struct log_file {
    struct arena *arena;
    const struct log_folder *dir;
    const char *path; /* marked, for messages */
    struct stat *st;
    struct catalog_log *log;
};

/* A name gives no year. Outside a dated folder, take the last that the mtime allows. */
static int64_t guess_start(const struct log_file *subject, const struct darshan_filename *name)
{
    const int64_t day = subject->dir->day;
    const int64_t mtime_s = MIN(MAX(subject->st->st_mtime, 0), CATALOG_LAST_S - DAY_S);
    const int64_t fallback_s = day == MISSING ? mtime_s : day_start_s((int32_t)day);
    if (!name->is_standard)
        return fallback_s;

    struct civil date = { civil_of(fallback_s).year, name->month, name->day };
    if (civil_is_valid(date) && day_from_civil(date) > day_of(fallback_s) + 1)
        date.year--;
    if (!civil_is_valid(date) || (day != MISSING && day_from_civil(date) != day))
        return fallback_s;
    return MAX(day_start_s(day_from_civil(date)) + name->second, 0);
}

/* The user in a file's name is believed unless that could pass the log off as another account's. */
static void take_user(const struct log_file *subject, const struct darshan_filename *name)
{
    if (!name->is_standard)
        return;
    struct catalog_log *log = subject->log;
    const char *user = slice_dup(subject->arena, name->user);
    int64_t uid;
    struct error ignored; /* loading the row reports a database that is still down */
    const int is_account = log->has_trusted_owner ? 0 : account_uid(user, &uid, &ignored);
    log->user = is_account == 0 ? user : NULL;
    log->has_unchecked_user = is_account < 0;
}

/* Describes a log by its name and its owner. */
static void set_problem(const struct log_file *subject, const struct error *problem)
{
    struct catalog_log *log = subject->log;
    const struct darshan_filename name = darshan_filename_parse(slice_of(log->name), NULL);
    log->problem = arena_strdup(subject->arena, problem->text);
    log->problem_code = problem->code == EFBIG ? EFBIG : EIO;
    log->jobid = name.jobid;
    log->filed_s = guess_start(subject, &name);
    log->is_dated = subject->dir->day != MISSING;

    /* Where the kernel allows it, anyone can link one of root's files in under a job's name. */
    if (subject->dir->is_open_to_all && subject->st->st_nlink > 1)
        log->has_trusted_owner = false;
    if (!log->has_trusted_owner)
        log->uid = subject->st->st_uid;
    take_user(subject, &name);
}

static void copy_header(const struct log_file *subject, const struct darshan_log *header)
{
    struct catalog_log *log = subject->log;
    struct slice command = slice_of(header->exe);
    const struct slice exe = slice_word(&command);
    const bool has_ended = header->end_s >= 0 && header->end_s < CATALOG_LAST_S;

    log->jobid = header->jobid;
    log->uid = header->uid;
    log->nprocs = header->nprocs;
    log->start_s = log->filed_s = header->start_s;
    log->is_dated = true;
    log->end_s = has_ended ? header->end_s : MISSING;
    log->walltime_s = has_ended ? (int64_t)header->run_time_s : MISSING;
    log->exe = exe.size ? slice_dup(subject->arena, exe) : NULL;
    log->version = arena_strdup(subject->arena, header->format);
    log->modules = header->modules;
    log->partial = header->partial;

    const struct darshan_filename name =
        darshan_filename_parse(slice_of(log->name), catalog_base_name(log->exe));
    take_user(subject, &name);
}

static void refuse(const struct log_file *subject, const struct darshan_log *header)
{
    struct error problem;
    error_set(&problem, EIO,
              "%s: not believed, since it belongs to uid %u but claims to be of uid %" PRId64
              "; copies of others' logs must belong to root or to the log folder's owner",
              subject->path, subject->st->st_uid, header->uid);
    set_problem(subject, &problem);
    subject->log->jobid = header->jobid;
    subject->log->is_refused = true;
    subject->log->is_settled = false; /* the remedy need not touch the file */
}

/* Takes over `fd`. `whole` is all of the file if that has been read, or else empty. */
static int read_header(const struct log_file *subject, int fd, struct slice whole,
                       struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_CLOSE int file = fd;
    AUTO_DARSHAN struct darshan_log *header =
        whole.data ? darshan_open_memory(&scratch, whole, subject->path, err)
                   : darshan_open(&scratch, take_fd(&file), subject->path, err);
    if (!header)
        return -1;
    if (header->start_s < 0 || header->start_s >= CATALOG_LAST_S)
        return fail(err, EIO, "%s: its start, %" PRId64 ", is not a time", subject->path,
                    header->start_s);
    if (!subject->log->has_trusted_owner && header->uid != subject->st->st_uid) {
        refuse(subject, header);
        return 0;
    }
    copy_header(subject, header);
    if (darshan_check_whole(header, err) < 0) {
        subject->log->problem = arena_strdup(subject->arena, err->text);
        subject->log->problem_code = err->code;
    }
    return 0;
}

static int read_sample(int fd, int64_t file_size, char sample[SAMPLE_BYTES], size_t size)
{
    if (file_size <= SAMPLE_BYTES)
        return read_all_at(fd, sample, size, 0);
    const size_t half = SAMPLE_BYTES / 2;
    if (read_all_at(fd, sample, half, 0) < 0)
        return -1;
    return read_all_at(fd, sample + half, half, file_size - (int64_t)half);
}

/* Takes over `fd`. */
static int read_file(const struct log_file *subject, int fd, struct error *err)
{
    AUTO_CLOSE int file = fd;
    struct catalog_log *log = subject->log;
    char bytes[SAMPLE_BYTES];
    const struct slice sample = { bytes, (size_t)MIN(log->size_bytes, SAMPLE_BYTES) };
    if (read_sample(file, log->size_bytes, bytes, sample.size) < 0)
        return fail_errno(err, "%s", subject->path);

    log->is_settled = true;
    if (!darshan_has_magic(sample) && !slice_ends(slice_of(log->name), DARSHAN_SUFFIX))
        return 0;
    log->digest = hash_bytes(sample, (uint64_t)log->size_bytes) | 1;

    const struct slice whole = log->size_bytes <= SAMPLE_BYTES ? sample : (struct slice){ 0 };
    if (read_header(subject, take_fd(&file), whole, err) == 0)
        return 0;
    if (error_is_outage(err))
        return -1;
    set_problem(subject, err);
    return 0;
}

int examine_file(struct arena *arena, const struct log_folder *dir, const char *name,
                 struct catalog_log *log, struct stat *st, struct error *err)
{
    const struct marked path = error_path(arena_printf(arena, "%s/%s", dir->path, name));
    const struct log_file subject = { arena, dir, path.text, st, log };
    AUTO_CLOSE int fd = openat(dir->fd, name, OPEN_FILE);
    const int open_errno = errno;
    if ((fd >= 0 ? fstat(fd, st) : fstatat(dir->fd, name, st, AT_SYMLINK_NOFOLLOW)) < 0)
        return path_is_absent(errno) ? 0 : fail_errno(err, "%s", subject.path);
    if (!S_ISREG(st->st_mode))
        return 0;

    *log = catalog_log_blank();
    log->name = name;
    log->size_bytes = st->st_size;
    log->fingerprint = catalog_fingerprint(st);
    log->arrived_ns = st->st_ctim.tv_sec * CATALOG_NS_PER_S + st->st_ctim.tv_nsec;
    log->has_trusted_owner = is_trusted_owner(st->st_uid, dir->root_owner);

    errno = open_errno;
    if ((fd < 0 ? fail_to_open(subject.path, st, err) : read_file(&subject, take_fd(&fd), err)) ==
        0)
        return 1;
    if (error_is_outage(err))
        return -1;
    if (slice_ends(slice_of(name), DARSHAN_SUFFIX))
        set_problem(&subject, err);
    return 1;
}
