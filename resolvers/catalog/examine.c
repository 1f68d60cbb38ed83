#include "resolvers/catalog/examine.h"

#include "common/out.h"
#include "connectors/darshan/filename.h"
#include "connectors/darshan/log.h"
#include "connectors/darshan/suffix.h"
#include "connectors/darshan/unpack.h"
#include "resolvers/catalog/symlink.h"
#include "resolvers/request/accounts.h"

#include <inttypes.h>

/* A log is known by its size and this much of its two ends. The header, at one end, has the size of
 * each region, and most logs are smaller altogether. */
enum {
    SAMPLE_BYTES = 32 * 1024,
};

#define TAR_MAGIC_OFFSET 257

/* One file being examined. */
struct log_file {
    struct arena *arena;
    const struct log_folder *dir;
    const char *path; /* marked, for messages */
    struct stat *st;
    struct catalog_log *log;
    bool is_named_log;
};

/* A compressed or unfinished log is taken by the name that it would have as a finished, plain one.
 */
static struct darshan_filename parse_name(const struct log_file *subject, const char *app)
{
    struct slice name = darshan_uncompressed_name(slice_of(subject->log->name));
    if (slice_eat_end(&name, DARSHAN_PARTIAL_SUFFIX))
        name = slice_of(arena_printf(subject->arena, "%.*s_1" DARSHAN_SUFFIX, SLICE_ARG(name)));
    return darshan_filename_parse(name, app);
}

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

static void keep_problem(const struct log_file *subject, const struct error *problem)
{
    subject->log->problem = arena_strdup(subject->arena, problem->text);
    subject->log->problem_code = problem->code == EFBIG ? EFBIG : EIO;
}

/* Describes a log by its name and its owner. */
static void describe_unreadable(const struct log_file *subject, const struct error *problem)
{
    struct catalog_log *log = subject->log;
    const struct darshan_filename name = parse_name(subject, NULL);
    keep_problem(subject, problem);
    log->jobid = name.jobid;
    log->filed_s = guess_start(subject, &name);
    log->is_dated = subject->dir->day != MISSING;

    /* Where the kernel allows it, anyone can link one of root's files in under a job's name. */
    if ((subject->dir->is_open_to_all || log->is_link) && subject->st->st_nlink > 1)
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
    log->app = catalog_own_app(subject->arena, header->exe);
    log->version = arena_strdup(subject->arena, header->format);
    log->modules = header->modules;
    log->partial = header->partial;

    const struct darshan_filename name = parse_name(subject, catalog_base_name(log->exe));
    take_user(subject, &name);
}

static void refuse(const struct log_file *subject, const struct darshan_log *header)
{
    struct error problem;
    error_set(&problem, EIO,
              "%s: not believed, since it belongs to uid %u but claims to be of uid %" PRId64
              "; copies of others' logs must belong to root or to the log folder's owner",
              subject->path, subject->st->st_uid, header->uid);
    describe_unreadable(subject, &problem);
    subject->log->jobid = header->jobid;
    subject->log->is_refused = true;
    subject->log->is_settled = false; /* the remedy need not touch the file */
}

static int take_header(const struct log_file *subject, const struct darshan_log *header,
                       struct error *err)
{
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
    if (darshan_check_whole(header, err) < 0)
        keep_problem(subject, err);
    return 0;
}

/* For a file that may hold logs or lead to some, but that stands for no job's log. */
static void skip(const struct log_file *subject, const char *reason)
{
    subject->log->problem = arena_printf(subject->arena, "%s: %s", subject->path, reason);
}

static bool is_tar_of_logs(struct slice start)
{
    return slice_starts(slice_from(start, TAR_MAGIC_OFFSET), "ustar") &&
           memmem(start.data, start.size, DARSHAN_SUFFIX, strlen(DARSHAN_SUFFIX));
}

/* Whether a file whose contents begin with `start` is a log, readable or not. */
static bool is_log(const struct log_file *subject, struct slice start)
{
    if (darshan_has_magic(start) || subject->is_named_log)
        return true;
    if (is_tar_of_logs(start))
        skip(subject, "is a tar archive of Darshan logs, and is skipped; unpack it");
    return false;
}

static uint64_t digest_of_start(struct slice sample)
{
    return hash_bytes(slice_head(sample, SAMPLE_BYTES / 2), 0) | 1;
}

/* Only the start is unpacked, so damage further on is found when the records are read. */
static int read_compressed(const struct log_file *subject, int fd, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_log *log = subject->log;
    struct slice start;
    struct error damage;
    const int has_more = darshan_unpack_start(&scratch, fd, log->size_bytes, subject->path,
                                              SAMPLE_BYTES, &start, &damage);
    log->is_compressed = true;
    if (has_more < 0 && error_is_outage(&damage))
        return fail(err, damage.code, "%s", damage.text);
    if (!is_log(subject, start))
        return 0;
    log->digest = has_more ? digest_of_start(start) : hash_bytes(start, start.size) | 1;

    AUTO_DARSHAN struct darshan_log *header =
        has_more ? darshan_open_start(&scratch, start, log->size_bytes, subject->path, err)
                 : darshan_open_memory(&scratch, start, subject->path, err);
    if (take_header(subject, header, err) < 0)
        describe_unreadable(subject, err);
    if (has_more < 0 && !log->is_refused)
        keep_problem(subject, &damage);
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
    if (darshan_is_compressed(sample))
        return read_compressed(subject, file, err);
    if (!is_log(subject, sample))
        return 0;
    const bool is_large = log->size_bytes > SAMPLE_BYTES;
    log->digest = hash_bytes(sample, (uint64_t)log->size_bytes) | 1;
    log->start_digest = is_large ? digest_of_start(sample) : 0;

    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_DARSHAN struct darshan_log *header =
        is_large ? darshan_open(&scratch, take_fd(&file), subject->path, err)
                 : darshan_open_memory(&scratch, sample, subject->path, err);
    if (take_header(subject, header, err) == 0)
        return 0;
    if (error_is_outage(err))
        return -1;
    describe_unreadable(subject, err);
    return 0;
}

/* Takes the facts that the file's status gives. */
static void take_status(const struct log_file *subject)
{
    const struct stat *st = subject->st;
    struct catalog_log *log = subject->log;
    log->size_bytes = S_ISREG(st->st_mode) ? st->st_size : MISSING;
    log->mtime_s = S_ISREG(st->st_mode) ? st->st_mtime : MISSING;
    log->fingerprint = catalog_fingerprint(st);
    log->arrived_ns =
        MAX(log->arrived_ns, st->st_ctim.tv_sec * CATALOG_NS_PER_S + st->st_ctim.tv_nsec);
    log->has_trusted_owner = is_trusted_owner(st->st_uid, subject->dir->root_owner);
}

/* Whether the link leads to a folder that is searched anyway, as `latest` may. */
static bool stays_within_root(const struct log_file *subject)
{
    const struct log_folder *dir = subject->dir;
    const struct slice root = slice_head(slice_of(dir->path), dir->trusted_length);
    AUTO_FREE char *real_root = realpath(slice_dup(subject->arena, root), NULL);
    AUTO_FREE char *target =
        realpath(arena_printf(subject->arena, "%s/%s", dir->path, subject->log->name), NULL);
    struct slice rest = slice_of(target);
    return real_root && target && !subject->log->is_configured && slice_eat(&rest, real_root) &&
           (rest.size == 0 || rest.data[0] == '/');
}

/* A link that is not followed is described by its own name and owner. */
static int read_link(const struct log_file *subject, struct error *err)
{
    struct catalog_log *log = subject->log;
    const int fd = symlink_open(subject->dir->fd, log->name, subject->path, subject->st, err);
    if (fd >= 0) {
        log->is_link = true;
        take_status(subject);
        return read_file(subject, fd, err);
    }
    if (subject->is_named_log || error_is_outage(err))
        return -1;
    if (err->code != EISDIR || !stays_within_root(subject))
        keep_problem(subject, err);
    return 0;
}

/* Darshan writes the header last, and then renames the file. */
static void explain_unfinished(const struct log_file *subject)
{
    struct catalog_log *log = subject->log;
    if (log->problem && log->problem_code == EIO && log->digest && !log->is_refused &&
        darshan_is_named_unfinished(slice_of(log->name)))
        log->problem = arena_printf(
            subject->arena,
            "%s: is an unfinished log; Darshan is still writing it, or the program failed while "
            "it shut down. Remove it to read the job's other logs without it",
            subject->path);
}

int examine_file(struct arena *arena, const struct log_folder *dir, const char *name,
                 struct catalog_log *log, struct stat *st, struct error *err)
{
    const struct marked path = error_path(arena_printf(arena, "%s/%s", dir->path, name));
    /* macOS leaves a ._x.darshan, which is no log, beside each x.darshan that it copies. */
    const bool is_named_log = name[0] != '.' && darshan_is_named_log(slice_of(name));
    const struct log_file subject = { arena, dir, path.text, st, log, is_named_log };
    AUTO_CLOSE int fd = openat(dir->fd, name, OPEN_FILE);
    const int open_errno = errno;
    if ((fd >= 0 ? fstat(fd, st) : fstatat(dir->fd, name, st, AT_SYMLINK_NOFOLLOW)) < 0)
        return path_is_absent(errno) ? 0 : fail_errno(err, "%s", subject.path);
    if (S_ISDIR(st->st_mode))
        return 0;

    *log = catalog_log_blank();
    log->name = name;
    log->is_configured = dir->only_name != NULL;
    take_status(&subject);

    int result = 0;
    errno = open_errno;
    if (S_ISLNK(st->st_mode))
        result = read_link(&subject, err);
    else if (!S_ISREG(st->st_mode))
        skip(&subject, "is not a regular file, and is skipped");
    else if (fd < 0)
        result = fail_to_open(subject.path, st, err);
    else
        result = read_file(&subject, take_fd(&fd), err);

    if (result < 0 && error_is_outage(err))
        return -1;
    if (result < 0 && is_named_log)
        describe_unreadable(&subject, err);
    else if (result < 0 && dir->must_be_log)
        keep_problem(&subject, err);
    else if (dir->must_be_log && log->filed_s == MISSING && !log->problem)
        skip(&subject, "is neither a folder nor a Darshan log");
    explain_unfinished(&subject);
    return 1;
}
