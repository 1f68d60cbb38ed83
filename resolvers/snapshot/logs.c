/* Darshan's logs. Those of the jobs asked for are copied, and the others that were consulted, such
 * as a job's earlier runs, become rows of an index file. */
#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/job.h"
#include "resolvers/snapshot/parts.h"

#define INDEX_FILE "darshan_index.sqlite3"

struct sorter {
    struct snapshot *snapshot;
    struct map copied; /* by the log's path */
    struct map places; /* that are taken */
    struct map owners; /* by uid */
};

/* A log keeps its name, which says whose it is. One whose name is taken goes a folder deeper. */
static const char *place_for(struct sorter *sorter, const struct catalog_log *log)
{
    struct snapshot *snapshot = sorter->snapshot;
    const char *root = log->system ? snapshot_text(snapshot, "darshan-%s",
                                                   snapshot_component(snapshot, log->system))
                                   : "darshan";
    snapshot_add_template(snapshot, "darshan_log_dirs", log->system, root);

    const struct civil date = civil_of(log->filed_s);
    const char *name = strrchr(log->path, '/') + 1;
    const char *day = snapshot_text(snapshot, "%s/%d/%d/%d", root, date.year, date.month, date.day);
    const char *place = snapshot_text(snapshot, "%s/%s", day, name);
    for (size_t n = 2; !map_add(sorter->snapshot->req->arena, &sorter->places, slice_of(place));
         n++)
        place = snapshot_text(snapshot, "%s/more%zu/%s", day, n, name);
    if (name[0] == '.') /* a search of the folder may pass it over */
        snapshot_add_template(snapshot, "darshan_log_dirs", log->system, place);
    return place;
}

/* A log that cannot be read must stay unreadable: without it, its job's others would pass for the
 * whole. If it cannot even be opened, an empty file stands in for it. */
static int copy_log(struct sorter *sorter, const struct catalog_log *log, struct error *err)
{
    if (!map_add(sorter->snapshot->req->arena, &sorter->copied, slice_of(log->path)))
        return 0;
    struct catalog_log file = *log;
    file.problem = NULL;
    AUTO_CLOSE int fd = catalog_open_file(&file, err);
    if (fd >= 0)
        return snapshot_copy(sorter->snapshot, fd, log->path, place_for(sorter, log), err);
    if (!log->problem)
        return -1;
    return snapshot_put(sorter->snapshot, place_for(sorter, log), slice_of(""), err);
}

static int copy_job(struct sorter *sorter, const struct job *job, struct error *err)
{
    struct request *req = sorter->snapshot->req;
    const struct catalog_logs *logs = job_logs(req, job, err);
    const struct catalog_logs *ambiguous = logs ? job_ambiguous_logs(req, job, err) : NULL;
    if (!ambiguous)
        return -1;
    vec_each(const struct catalog_log, log, ambiguous)
        if (copy_log(sorter, log, err) < 0)
            return -1;
    const int64_t uid = job_owner(req, job);
    if (uid != MISSING)
        map_add(sorter->snapshot->req->arena, &sorter->owners, SLICE_OF_OBJECT(uid));
    vec_each(const struct catalog_log, log, logs) {
        map_add(sorter->snapshot->req->arena, &sorter->owners, SLICE_OF_OBJECT(log->uid));
        if (copy_log(sorter, log, err) < 0)
            return -1;
    }
    return 0;
}

/* In a snapshot every file has a trusted owner, so a log that was not believed must not be copied.
 */
static int sort_log(struct sorter *sorter, const struct catalog_log *log,
                    struct catalog_logs *indexed, struct error *err)
{
    struct snapshot *snapshot = sorter->snapshot;
    const bool is_own = map_find(&sorter->owners, SLICE_OF_OBJECT(log->uid)) != MAP_ABSENT;
    if (log->path && map_find(&sorter->copied, slice_of(log->path)) != MAP_ABSENT)
        return 0;
    if (snapshot->has_days && log->path && !log->is_refused) {
        snapshot_names_people(snapshot, "darshan*/: everyone's Darshan logs, with their command "
                                        "lines and file names");
        return copy_log(sorter, log, err);
    }
    if (!is_own && !snapshot_has_window(snapshot))
        return 0;
    if (!is_own)
        snapshot_names_people(snapshot, INDEX_FILE ": the users, programs and I/O totals of other "
                                                   "people's Darshan logs");
    *vec_push(snapshot->req->arena, indexed) = *log;
    return 0;
}

static int write_index(struct snapshot *snapshot, struct catalog_logs *logs, struct error *err)
{
    if (snapshot_put(snapshot, INDEX_FILE, slice_of(""), err) < 0)
        return -1;
    const char *path = snapshot_path(snapshot, INDEX_FILE, err);
    if (!path || catalog_export_logs(snapshot->req, logs, path, err) < 0)
        return -1;
    snapshot_add_template(snapshot, "darshan_index_files", NULL, INDEX_FILE);
    return 0;
}

int snapshot_save_logs(struct snapshot *snapshot, struct error *err)
{
    if (!catalog_is_configured(snapshot->req->config))
        return 0;
    struct sorter sorter = { snapshot };
    vec_each(const struct job *const, job, &snapshot->jobs)
        if (copy_job(&sorter, *job, err) < 0)
            return -1;
    struct catalog_logs indexed = { 0 };
    const struct catalog_logs *recorded = snapshot->recorder->logs;
    for (size_t i = 0; recorded && i < recorded->count; i++)
        if (sort_log(&sorter, &recorded->items[i], &indexed, err) < 0)
            return -1;

    /* Having no log is not the same as having no Darshan, so one of the two keys is set. */
    return indexed.count > 0 || sorter.copied.count == 0 ? write_index(snapshot, &indexed, err) : 0;
}
