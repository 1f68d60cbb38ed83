/* A bounded sample of the jobs that Darshan and Lustre's servers have seen. */
#include "connectors/darshan/log.h"
#include "resolvers/catalog/sample.h"
#include "resolvers/check/audit.h"
#include "resolvers/files/sample_reader.h"
#include "resolvers/jobstats/stream.h"

#include <stdio.h>

#define MAX_LOGS 400
#define MAX_LOG_BYTES (8 * MIB)   /* of a log whose records are read, */
#define ALL_LOGS_BYTES (32 * MIB) /* and of all those together */
#define MAX_MOUNTS 2000

#define STATS_DAYS 3
#define STATS_FILES 8             /* of one day */
#define STATS_DAY_BYTES (8 * MIB) /* from the starts of those files */
#define LEAST_LINE_BYTES 16       /* to bound the text of a compressed file */
#define MAX_IDS 5000

static const char *type_in_log(struct audit *audit, const struct catalog_log *log, const char *path)
{
    struct error ignored;
    const int fd = log->path ? catalog_open(audit->req, log, &ignored) : -1;
    AUTO_DARSHAN struct darshan_log *opened =
        fd < 0 ? NULL : darshan_open(audit->arena, fd, log->name, &ignored);
    const struct darshan_mount *mount = opened ? darshan_mount_of(opened, path) : NULL;
    return mount ? mount->type : NULL;
}

static void add_usage(struct audit *audit, const struct catalog_log *log,
                      const struct catalog_usage *usage)
{
    const int64_t bytes = MIN(MAX(usage->counts[CATALOG_BYTES_READ], 0), INT64_MAX >> 16) +
                          MIN(MAX(usage->counts[CATALOG_BYTES_WRITTEN], 0), INT64_MAX >> 16);
    const bool is_named_by_index = strcmp(usage->filesystem, usage->mount) != 0 &&
                                   !config_fsname_of_mount(audit->req->config, usage->mount);
    if (bytes == 0 || *usage->mount != '/' || is_named_by_index ||
        audit->mounts.count >= MAX_MOUNTS)
        return;
    struct mount *mount = audit_mount(audit, usage->mount);
    if (mount->jobs++ == 0)
        mount->type = type_in_log(audit, log, usage->mount);
    mount->bytes += bytes;
}

void audit_darshan(struct audit *audit, int64_t end_s)
{
    struct error ignored;
    vec_each(const struct data_age, age, &audit->checkup->ages) {
        if (age->source != &darshan_source)
            continue;
        struct catalog_logs logs = { 0 }, small = { 0 };
        const int64_t until_s = MIN(age->newest_s + 1, end_s);
        if (catalog_sample(audit->req, age->instance, until_s, MAX_LOGS, &logs, &ignored) < 0 ||
            (logs.count == 0 && catalog_sample(audit->req, age->instance, age->newest_s + 1,
                                               MAX_LOGS, &logs, &ignored) < 0))
            continue;
        int64_t bytes = 0;
        vec_each(const struct catalog_log, log, &logs)
            if (log->size_bytes <= MAX_LOG_BYTES &&
                (bytes += MAX(log->size_bytes, 0)) <= ALL_LOGS_BYTES)
                *vec_push(audit->arena, &small) = *log;
            else
                *vec_push(audit->arena, &audit->logs) = *log;
        catalog_summarize(audit->req, audit->arena, &small, &ignored);
        vec_each(const struct catalog_log, log, &small) {
            *vec_push(audit->arena, &audit->logs) = *log;
            for (size_t i = 0; log->summary && i < log->summary->usage.count; i++)
                add_usage(audit, log, &log->summary->usage.items[i]);
        }
    }
}

struct id_reader {
    struct audit *audit;
    struct map positions; /* by file system and id */
    const char *backend;  /* of targets that the log does not name, or NULL */
    int64_t at_s, last_s;
    int64_t previous_s; /* of the sample before `at_s` in this file, or MISSING */
};

static void add_ids(void *context, const struct job_stats_target *target)
{
    struct id_reader *reader = context;
    struct audit *audit = reader->audit;
    const char *backend = *target->fs ? target->fs : reader->backend;
    for (size_t i = 0; backend && reader->at_s != MISSING && i < target->entries.count; i++) {
        const struct job_stats_entry *entry = &target->entries.items[i];
        char key[FS_NAME_MAX + JOB_STATS_MAX_ID + 2];
        snprintf(key, sizeof key, "%s %s", backend, entry->id);
        if (map_find(&reader->positions, slice_of(key)) == MAP_ABSENT) {
            if (audit->ids.count == MAX_IDS)
                continue;
            map_add(audit->arena, &reader->positions, slice_of(key));
            *vec_push(audit->arena, &audit->ids) =
                (struct lustre_id){ arena_strdup(audit->arena, entry->id),
                                    arena_strdup(audit->arena, backend),
                                    { reader->at_s, reader->at_s } };
            if (reader->previous_s != MISSING)
                audit->ids.items[audit->ids.count - 1].active =
                    (struct window){ reader->previous_s, reader->at_s };
        }
        struct lustre_id *id = &audit->ids.items[map_find(&reader->positions, slice_of(key))];
        id->seen = (struct window){ MIN(id->seen.start_s, reader->at_s),
                                    MAX(id->seen.end_s, reader->at_s) };
        id->has_moved_data |=
            entry->counters[JOB_STATS_READ_BYTES] > 0 || entry->counters[JOB_STATS_WRITE_BYTES] > 0;
        reader->last_s = MAX(reader->last_s, reader->at_s);
    }
}

/* The cut may well make an error, after the ids before it have been taken. */
static void read_start(struct id_reader *reader, const struct dated_file *file, int64_t bytes)
{
    struct request *req = reader->audit->req;
    struct error ignored;
    const int fd = request_open(req, &job_stats_source, file->path, &ignored);
    const struct input_part part = { .end = MIN(file->status.st_size, bytes),
                                     .buffer_bytes = SAMPLE_BUFFER_BYTES };
    AUTO_INPUT struct input *in =
        fd < 0 ? NULL : input_from_part(fd, file->path, part, NULL, &ignored);
    if (!in)
        return;
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    const struct job_stats_query query = { .visit = add_ids, .context = reader };
    reader->backend = file->key ? config_backend_name(req->config, file->key) : NULL;
    reader->at_s = reader->previous_s = MISSING;
    while (in->line < (size_t)bytes / LEAST_LINE_BYTES && stamped_log_next(&log, &ignored) > 0) {
        /* One run of a collector may write several stamps. */
        if (reader->at_s != MISSING && log.at_s >= reader->at_s + MINUTE_S)
            reader->previous_s = reader->at_s;
        reader->at_s = log.at_s;
        if (job_stats_read(&log, &query, &ignored) < 0)
            break;
    }
}

void audit_job_stats(struct audit *audit, int64_t end_s)
{
    const struct sample_logs logs = jobstats_logs(audit->req, NULL);
    const struct template_query query = sample_reader_query(&logs);
    struct id_reader reader = { audit, .last_s = MISSING };
    int64_t before_s = end_s;
    struct dated_files files;
    struct error ignored;
    for (int day = 0;
         day < STATS_DAYS && checkup_step_back(audit->req, &query, &before_s, &files, &ignored) > 0;
         day++) {
        const size_t count = MIN(files.count, STATS_FILES);
        for (size_t i = 0; i < count; i++)
            read_start(&reader, &files.items[i * files.count / count],
                       STATS_DAY_BYTES / (int64_t)count);
        if (before_s != MISSING) /* of hourly files, one hour of each day */
            before_s = MIN(before_s, files.items[files.count - 1].end_s - DAY_S + HOUR_S);
    }
    vec_each(struct lustre_id, id, &audit->ids)
        id->is_in_last_sample = id->seen.end_s >= reader.last_s - DELTAS_CLEANUP_S;
}
