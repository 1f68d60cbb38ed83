#include "resolvers/catalog/examine.h"

#include "common/out.h"
#include "connectors/darshan/filename.h"
#include "connectors/darshan/log.h"
#include "resolvers/request/accounts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <math.h>
#include <sys/syscall.h>

/* A FIFO must not block, nor a terminal become ours. */
#define OPEN_FILE (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
#define OPEN_FOLDER (O_PATH | O_DIRECTORY | O_CLOEXEC)

/* A log is known by its size and this much of its two ends. The header, at one end, has the size of
 * each region, and most logs are smaller altogether. */
enum {
    SAMPLE_BYTES = 32 * 1024,
};

/* Goes down from `fd`, which it takes over. */
static int descend(int fd, struct slice path)
{
    struct slice component;
    while (fd >= 0 && slice_field(&path, '/', &component)) {
        if (component.size == 0)
            continue;
        char name[NAME_MAX + 1] = { 0 };
        memcpy(name, component.data, MIN(component.size, NAME_MAX));
        const int below = openat(fd, name, OPEN_FOLDER | O_NOFOLLOW);
        const int cause = errno;
        close(fd);
        errno = cause;
        fd = below;
    }
    return fd;
}

int place_open(struct place *place, const char *path, size_t trusted_length)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct slice whole = slice_of(path);
    struct stat st;
    place->path = path;
    place->fd = open(slice_dup(&scratch, slice_head(whole, trusted_length)), OPEN_FOLDER);
    if (place->fd < 0 || fstat(place->fd, &st) < 0)
        return -1;
    place->keeper = st.st_uid;
    place->fd = descend(place->fd, slice_from(whole, trusted_length));
    if (place->fd < 0 || fstat(place->fd, &st) < 0)
        return -1;
    place->is_open_to_all = st.st_mode & S_IWOTH;
    return 0;
}

void place_close(struct place *place)
{
    close_fd(&place->fd);
}

bool is_keeper(uid_t owner, uid_t root_owner)
{
    return owner == 0 || owner == root_owner || owner == geteuid();
}

static bool may_read_anything(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { { 0 } };
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[0].effective & (CAP_TO_MASK(CAP_DAC_READ_SEARCH) | CAP_TO_MASK(CAP_DAC_OVERRIDE));
}

int fail_to_open(const char *path, const struct stat *st, struct error *err)
{
    const struct marked marked = error_path(path);
    if (errno != EACCES || !st)
        return fail_errno(err, "%s", marked.text);

    const unsigned mode = st->st_mode & ALLPERMS;
    if (may_read_anything())
        return fail(err, EIO,
                    "%s: permission denied in spite of CAP_DAC_READ_SEARCH, as under root squash; "
                    "it must be readable by a group of ours (it has mode %04o and group %u)",
                    marked.text, mode, st->st_gid);
    if (mode & S_IRGRP && !group_member(st->st_gid) && getegid() != st->st_gid)
        return fail(err, EIO,
                    "%s: permission denied; run tokiofs in group %u, which may read it, or with "
                    "CAP_DAC_READ_SEARCH",
                    marked.text, st->st_gid);
    return fail(err, EIO,
                "%s: permission denied; it has mode %04o and owner %u, so make it readable by a "
                "group of ours, or run tokiofs with CAP_DAC_READ_SEARCH",
                marked.text, mode, st->st_uid);
}

/* Follows no symlink past `trusted_length`. Linux has had one call for that since 5.6. Any failure
 * of it, such as a sandbox's refusal, is left to the long way to confirm. */
static int open_below(const char *path, size_t trusted_length)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct slice folder = { 0 }, name = { 0 };
    slice_cut_last(slice_of(path), "/", &folder, &name);
    const struct slice trusted = slice_head(folder, trusted_length);
    const int root = open(slice_dup(&scratch, trusted), OPEN_FOLDER);

    const struct open_how how = { .flags = OPEN_FILE, .resolve = RESOLVE_NO_SYMLINKS };
    const long fd =
        root < 0 ? -1 : syscall(SYS_openat2, root, path + trusted.size + 1, &how, sizeof how);
    if (fd >= 0) {
        close(root);
        return (int)fd;
    }
    AUTO_CLOSE int parent = descend(root, slice_from(folder, trusted_length));
    return parent < 0 ? -1 : openat(parent, name.data, OPEN_FILE);
}

int catalog_open_file(const struct catalog_log *log, struct error *err)
{
    if (log->problem)
        return fail(err, log->problem_code, "%s", log->problem);
    if (!log->path)
        return fail(err, ENOENT, "%s: only an index file tells of this log",
                    error_private(log->name).text);

    AUTO_CLOSE int fd = open_below(log->path, log->trusted_length);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return fail_errno(err, "%s", error_path(log->path).text);
    if (!S_ISREG(st.st_mode) || catalog_fingerprint(&st) != log->fingerprint)
        return fail(err, EIO, "%s: changed while it was being read; try again",
                    error_path(log->path).text);
    return take_fd(&fd);
}

int catalog_open(struct request *req, const struct catalog_log *log, struct error *err)
{
    if (log->path && !log->problem) {
        if (request_enter(req, &darshan_source, log->system, log->path, err) < 0)
            return -1;
        struct stat st;
        request_depend(req, &darshan_source, log->path, stat(log->path, &st) == 0 ? &st : NULL);
    }
    return catalog_open_file(log, err);
}

/* One file being looked at. */
struct visit {
    struct arena *arena;
    const struct place *place;
    const char *path; /* marked, for messages */
    struct stat *st;
    struct catalog_log *log;
};

/* A name gives no year. Outside a dated folder, take the last that the mtime allows. */
static int64_t guess_start(const struct visit *visit, const struct darshan_filename *name)
{
    const int64_t day = visit->place->day;
    const int64_t mtime_s = MIN(MAX(visit->st->st_mtime, 0), CATALOG_LAST_S - DAY_S);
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
static void take_user(const struct visit *visit, const struct darshan_filename *name)
{
    if (!name->is_standard)
        return;
    struct catalog_log *log = visit->log;
    const char *user = slice_dup(visit->arena, name->user);
    int64_t uid;
    struct error ignored; /* loading the row reports a database that is still down */
    const int is_account = log->has_trusted_owner ? 0 : account_uid(user, &uid, &ignored);
    log->user = is_account == 0 ? user : NULL;
    log->has_unchecked_user = is_account < 0;
}

/* Describes a log by its name and its owner. */
static void take_problem(const struct visit *visit, const struct error *problem)
{
    struct catalog_log *log = visit->log;
    const struct darshan_filename name = darshan_filename_parse(slice_of(log->name), NULL);
    log->problem = arena_strdup(visit->arena, problem->text);
    log->problem_code = problem->code == EFBIG ? EFBIG : EIO;
    log->jobid = name.jobid;
    log->filed_s = guess_start(visit, &name);
    log->is_dated = visit->place->day != MISSING;

    /* Where the kernel allows it, anyone can link one of root's files in under a job's name. */
    if (visit->place->is_open_to_all && visit->st->st_nlink > 1)
        log->has_trusted_owner = false;
    if (!log->has_trusted_owner)
        log->uid = visit->st->st_uid;
    take_user(visit, &name);
}

static void take_header(const struct visit *visit, const struct darshan_log *header)
{
    struct catalog_log *log = visit->log;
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
    log->exe = exe.size ? slice_dup(visit->arena, exe) : NULL;
    log->version = arena_strdup(visit->arena, header->format);
    log->modules = header->modules;
    log->partial = header->partial;

    const struct darshan_filename name =
        darshan_filename_parse(slice_of(log->name), catalog_base_name(log->exe));
    take_user(visit, &name);
}

static void refuse(const struct visit *visit, const struct darshan_log *header)
{
    struct error problem;
    error_set(&problem, EIO,
              "%s: not believed, since it belongs to uid %u but claims to be of uid %" PRId64
              "; copies of others' logs must belong to root or to the log folder's owner",
              visit->path, visit->st->st_uid, header->uid);
    take_problem(visit, &problem);
    visit->log->jobid = header->jobid;
    visit->log->is_refused = true;
    visit->log->is_settled = false; /* the remedy need not touch the file */
}

/* Takes over `fd`. `whole` is all of the file if that has been read, or else empty. */
static int read_header(const struct visit *visit, int fd, struct slice whole, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_CLOSE int file = fd;
    AUTO_DARSHAN struct darshan_log *header =
        whole.data ? darshan_open_memory(&scratch, whole, visit->path, err)
                   : darshan_open(&scratch, take_fd(&file), visit->path, err);
    if (!header)
        return -1;
    if (header->start_s < 0 || header->start_s >= CATALOG_LAST_S)
        return fail(err, EIO, "%s: its start, %" PRId64 ", is not a time", visit->path,
                    header->start_s);
    if (!visit->log->has_trusted_owner && header->uid != visit->st->st_uid) {
        refuse(visit, header);
        return 0;
    }
    take_header(visit, header);
    if (darshan_check_whole(header, err) < 0) {
        visit->log->problem = arena_strdup(visit->arena, err->text);
        visit->log->problem_code = err->code;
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
static int read_file(const struct visit *visit, int fd, struct error *err)
{
    AUTO_CLOSE int file = fd;
    struct catalog_log *log = visit->log;
    char bytes[SAMPLE_BYTES];
    const struct slice sample = { bytes, (size_t)MIN(log->size_bytes, SAMPLE_BYTES) };
    if (read_sample(file, log->size_bytes, bytes, sample.size) < 0)
        return fail_errno(err, "%s", visit->path);

    log->is_settled = true;
    if (!darshan_has_magic(sample) && !slice_ends(slice_of(log->name), DARSHAN_SUFFIX))
        return 0;
    log->digest = hash_bytes(sample, (uint64_t)log->size_bytes) | 1;

    const struct slice whole = log->size_bytes <= SAMPLE_BYTES ? sample : (struct slice){ 0 };
    if (read_header(visit, take_fd(&file), whole, err) == 0)
        return 0;
    if (error_is_outage(err))
        return -1;
    take_problem(visit, err);
    return 0;
}

int examine_file(struct arena *arena, const struct place *place, const char *name,
                 struct catalog_log *log, struct stat *st, struct error *err)
{
    const struct marked path = error_path(arena_printf(arena, "%s/%s", place->path, name));
    const struct visit visit = { arena, place, path.text, st, log };
    AUTO_CLOSE int fd = openat(place->fd, name, OPEN_FILE);
    const int open_errno = errno;
    if ((fd >= 0 ? fstat(fd, st) : fstatat(place->fd, name, st, AT_SYMLINK_NOFOLLOW)) < 0)
        return path_is_absent(errno) ? 0 : fail_errno(err, "%s", visit.path);
    if (!S_ISREG(st->st_mode))
        return 0;

    *log = catalog_log_blank();
    log->name = name;
    log->size_bytes = st->st_size;
    log->fingerprint = catalog_fingerprint(st);
    log->arrived_ns = st->st_ctim.tv_sec * CATALOG_NS_PER_S + st->st_ctim.tv_nsec;
    log->has_trusted_owner = is_keeper(st->st_uid, place->keeper);

    errno = open_errno;
    if ((fd < 0 ? fail_to_open(visit.path, st, err) : read_file(&visit, take_fd(&fd), err)) == 0)
        return 1;
    if (error_is_outage(err))
        return -1;
    if (slice_ends(slice_of(name), DARSHAN_SUFFIX))
        take_problem(&visit, err);
    return 1;
}
