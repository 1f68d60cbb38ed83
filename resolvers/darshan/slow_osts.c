#include "resolvers/darshan/slow_osts.h"

#include "resolvers/darshan/files.h"
#include "resolvers/request/subrequest.h"

#define NEEDED_MODULES (DARSHAN_BIT(DARSHAN_POSIX) | DARSHAN_BIT(DARSHAN_LUSTRE))

static bool has_needed_records(const struct catalog_log *log)
{
    return log->problem || (log->path && (log->modules & NEEDED_MODULES) == NEEDED_MODULES);
}

bool slow_osts_has_records(const struct darshan_job *job)
{
    for (size_t i = 0; i < job->log_count; i++)
        if (has_needed_records(&job->logs[i]))
            return true;
    return false;
}

static int add_log(struct request *req, struct ost_correlation *all, const struct catalog_log *log,
                   struct error *err)
{
    const struct darshan_job job = darshan_job_of_log(req, log);
    struct darshan_files used;
    if (darshan_job_files(&job, &used, err) < 0)
        return -1;

    struct ost_observation *files =
        arena_array(req->arena, struct ost_observation, used.files.count);
    vec_each(struct darshan_filesystem *const, filesystem, &used.filesystems) {
        size_t count = 0;
        for (size_t i = 0; i < used.files.count; i++) {
            const struct darshan_used_file *file = used.files.items[i];
            if (file->filesystem == *filesystem &&
                (file->traffic.modules & DARSHAN_BIT(DARSHAN_POSIX)))
                files[count++] =
                    (struct ost_observation){ (double)darshan_traffic_bytes(&file->traffic),
                                              file->traffic.time_s, file->osts.items,
                                              file->osts.count };
        }
        ost_correlation_add(all, (*filesystem)->name, log->name, files, count);
    }
    return 0;
}

int slow_osts_of_job(const struct darshan_job *job, struct ost_findings *findings,
                     struct error *err)
{
    struct ost_correlation all = { job->req->arena };
    AUTO_SUBREQUEST struct subrequest sub = { job->req };
    for (const struct catalog_log *log = job->logs; log && log < job->logs + job->log_count; log++)
        if (has_needed_records(log) && add_log(subrequest_begin(&sub), &all, log, err) < 0)
            return -1;
    *findings = ost_correlation_finish(&all);
    return 0;
}

struct ost_search {
    struct request *req;
    struct ost_correlation all;
    int64_t unreadable_logs;
};

/* The index spares opening the many logs that have too few files to say anything. */
static bool has_enough_files(const struct catalog_log *log)
{
    int64_t files = 0;
    if (!log->summary)
        return true;
    vec_each(const struct catalog_usage, usage, &log->summary->usage)
        files = darshan_add(files, MAX(usage->counts[CATALOG_POSIX_FILES], 0));
    return files == MISSING || files >= OST_CORRELATION_MIN_FILES;
}

static int add_day(void *context, UNUSED struct arena *scratch, const struct catalog_logs *logs,
                   struct error *err)
{
    struct ost_search *search = context;
    AUTO_SUBREQUEST struct subrequest sub = { search->req };
    vec_each(const struct catalog_log, log, logs) {
        if (!has_needed_records(log) || !has_enough_files(log) ||
            add_log(subrequest_begin(&sub), &search->all, log, err) == 0)
            continue;
        if (error_is_outage(err))
            return -1;
        request_note(search->req, "%s", err->text);
        search->unreadable_logs++;
    }
    return 0;
}

int slow_osts_of_logs(struct request *req, const struct catalog_selection *selection,
                      struct ost_findings *findings, int64_t *unreadable_logs, struct error *err)
{
    struct ost_search search = { req, { req->arena } };
    const struct catalog_selection summarized = { selection->window, selection->user, true };
    if (catalog_each_day(req, &summarized, add_day, &search, err) < 0)
        return -1;
    *findings = ost_correlation_finish(&search.all);
    *unreadable_logs = search.unreadable_logs;
    return 0;
}
