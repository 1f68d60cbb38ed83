#include "resolvers/darshan/job.h"

#include "resolvers/catalog/runs.h"
#include "resolvers/jobs/job.h"

#include <inttypes.h>
#include <math.h>

int darshan_job_find(struct request *req, const char *id, const char *log_name,
                     struct darshan_job *job, struct error *err)
{
    const struct job *found;
    const int is_known = job_lookup(req, id, &found, err);
    if (is_known <= 0)
        return is_known;
    const struct catalog_logs *logs = job_logs(req, found, err);
    if (!logs)
        return -1;

    *job = (struct darshan_job){ req, found->id, logs->items, logs->count };
    if (!log_name)
        return logs->count > 0;
    vec_each(const struct catalog_log, log, logs) {
        if (strcmp(log->name, log_name) == 0) {
            *job = (struct darshan_job){ req, found->id, log, 1 };
            return catalog_recheck(req, log, err) < 0 ? -1 : 1;
        }
    }
    return 0;
}

struct darshan_job darshan_job_of_log(struct request *req, const struct catalog_log *log)
{
    const char *id = log->jobid == MISSING
                         ? NULL
                         : arena_printf(req->arena, "%" PRId64, runs_number(log->jobid));
    return (struct darshan_job){ req, id, log, 1 };
}

bool darshan_job_has(const struct darshan_job *job, uint32_t modules)
{
    for (size_t i = 0; i < job->log_count; i++)
        if (job->logs[i].problem || (job->logs[i].modules & modules))
            return true;
    return false;
}

static struct run_interval interval_of(const struct darshan_log *log)
{
    const double start_s = (double)log->start_s + (double)log->start_ns / 1e9;
    const double end_s = (double)log->end_s + (double)log->end_ns / 1e9;
    return (struct run_interval){ start_s, log->end_s == MISSING
                                               ? start_s + darshan_last_activity_s(log)
                                               : end_s };
}

static int visit_log(struct request *req, const struct catalog_log *entry,
                     darshan_part_visit *visit, void *context, struct error *err)
{
    const int fd = catalog_open(req, entry, err);
    if (fd < 0)
        return -1;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_DARSHAN struct darshan_log *log =
        darshan_open(&arena, fd, error_path(entry->path).text, err);
    if (!log || darshan_check_whole(log, err) < 0)
        return -1;

    vec_each(const struct darshan_skipped, skipped, &log->skipped)
        if (skipped->is_unknown)
            request_note(req,
                         "%s: skipped %s, version %" PRIu32 " (%s); a newer tokiofs may read it",
                         log->name, skipped->name, skipped->version, skipped->reason);
    return visit(context, &(struct darshan_part){ entry, log, &arena, interval_of(log) }, err);
}

int darshan_job_each(const struct darshan_job *job, uint32_t modules, darshan_part_visit *visit,
                     void *context, struct error *err)
{
    for (const struct catalog_log *log = job->logs; log && log < job->logs + job->log_count;
         log++) {
        const bool is_wanted = modules == DARSHAN_ALL_LOGS || log->problem ||
                               ((log->modules | log->partial) & modules);
        if (is_wanted && visit_log(job->req, log, visit, context, err) < 0)
            return -1;
    }
    return 0;
}

static void add_caveats(uint32_t caveats[DARSHAN_MODULE_COUNT], const struct darshan_log *log)
{
    for (size_t module = 0; module < DARSHAN_MODULE_COUNT; module++)
        caveats[module] |= log->regions[module].caveats;
}

/* Performance. */

struct perf_loader {
    struct arena *arena;
    struct darshan_job_perf *job;
    VEC(struct run_interval) intervals[DARSHAN_MODULE_COUNT];
};

static struct darshan_log_perf *start_log_perf(struct perf_loader *loader,
                                               const struct darshan_part *part)
{
    const struct darshan_log *log = part->log;
    struct darshan_log_perf *own = vec_push(loader->arena, &loader->job->logs);
    own->name = part->entry->name;
    own->exe = arena_strdup(loader->arena, log->exe);
    own->nprocs = log->nprocs;
    own->start_s = log->start_s;
    own->end_s = log->end_s;
    own->is_partial = log->partial != 0;
    own->modules = log->modules & DARSHAN_IO_MODULES;
    add_caveats(own->caveats, log);
    vec_each(const struct darshan_skipped, skipped, &log->skipped)
        names_add(loader->arena, &own->skipped, arena_strdup(loader->arena, skipped->name));
    return own;
}

static int add_log_perf(void *context, const struct darshan_part *part, struct error *err)
{
    struct perf_loader *loader = context;
    struct darshan_job_perf *job = loader->job;
    struct darshan_log_perf *own = start_log_perf(loader, part);
    job->is_partial |= own->is_partial;
    job->modules |= own->modules;
    add_caveats(job->caveats, part->log);

    for (uint32_t left = own->modules; left;) {
        const enum darshan_module module = darshan_take(&left);
        struct darshan_perf *perf = &own->perf[module];
        if (darshan_perf_load(part->log, module, perf, err) < 0)
            return -1;
        own->caveats[module] |= perf->caveats;
        job->caveats[module] |= perf->caveats;
        struct darshan_combined_perf *sum = &job->perf[module];
        sum->read_bytes = darshan_add(sum->read_bytes, perf->read_bytes);
        sum->write_bytes = darshan_add(sum->write_bytes, perf->write_bytes);
        *vec_push(loader->arena, &loader->intervals[module]) =
            (struct run_interval){ part->interval.start_s, part->interval.end_s, perf->time_s };
    }
    return 0;
}

int darshan_job_perf(const struct darshan_job *job, struct darshan_job_perf *perf,
                     struct error *err)
{
    *perf = (struct darshan_job_perf){ 0 };
    struct perf_loader loader = { job->req->arena, perf };
    if (darshan_job_each(job, DARSHAN_ALL_LOGS, add_log_perf, &loader, err) < 0)
        return -1;
    for (uint32_t left = perf->modules; left;) {
        const enum darshan_module module = darshan_take(&left);
        struct darshan_combined_perf *sum = &perf->perf[module];
        sum->total_bytes = darshan_add(sum->read_bytes, sum->write_bytes);
        sum->time_s =
            overlap_combine(loader.intervals[module].items, loader.intervals[module].count);
        sum->mib_per_s = darshan_mib_per_s(sum->total_bytes, sum->time_s);
    }
    return 0;
}

/* Totals. */

struct totals_loader {
    struct arena *arena;
    struct darshan_job_totals *job;
    double first_start_s; /* NAN until a log has been seen */
    double delay_s;       /* of the current log after the first */
};

static int add_to_totals(void *context, const struct darshan_record *record, struct error *err)
{
    const struct totals_loader *loader = context;
    return darshan_totals_add(loader->arena, loader->job->totals[record->module], record,
                              loader->delay_s, err);
}

static int add_log_totals(void *context, const struct darshan_part *part, struct error *err)
{
    struct totals_loader *loader = context;
    struct darshan_job_totals *job = loader->job;
    if (isnan(loader->first_start_s))
        loader->first_start_s = part->interval.start_s;
    loader->delay_s = MAX(part->interval.start_s - loader->first_start_s, 0);
    job->is_partial |= part->log->partial != 0;
    job->modules |= part->log->modules & DARSHAN_IO_MODULES;
    add_caveats(job->caveats, part->log);

    for (uint32_t left = part->log->modules & DARSHAN_IO_MODULES; left;) {
        const enum darshan_module module = darshan_take(&left);
        if (!job->totals[module])
            job->totals[module] = arena_new(loader->arena, struct darshan_totals);
        if (darshan_each(part->log, module, add_to_totals, loader, err) < 0)
            return -1;
        job->caveats[module] |= job->totals[module]->caveats;
    }
    return 0;
}

int darshan_job_totals(const struct darshan_job *job, struct darshan_job_totals *totals,
                       struct error *err)
{
    *totals = (struct darshan_job_totals){ 0 };
    struct totals_loader loader = { job->req->arena, totals, NAN };
    return darshan_job_each(job, DARSHAN_ALL_LOGS, add_log_totals, &loader, err);
}
