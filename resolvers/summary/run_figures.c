#include "resolvers/summary/run_figures.h"

#include "connectors/darshan/file_kind.h"
#include "resolvers/darshan/files.h"
#include "resolvers/darshan/summed_io.h"
#include "resolvers/summary/conditions.h"
#include "resolvers/summary/diagnosis.h"

static const struct run_figures unknown_run = {
    .io_s = NAN,
    .io_pct = NAN,
    .mib_per_s = NAN,
    .reads = MISSING,
    .writes = MISSING,
    .opens = MISSING,
    .mean_read_bytes = NAN,
    .mean_write_bytes = NAN,
    .files = MISSING,
    .shared_files = MISSING,
    .osts = MISSING,
    .stripe_count = MISSING,
    .stripe_size = MISSING,
    .imports = MISSING,
    .syncs = MISSING,
    .collective_calls = MISSING,
    .independent_calls = MISSING,
    .others_pct = NAN,
    .others_mib_per_s = NAN,
    .mds_cpu_pct = NAN,
    .fullest_ost_pct = NAN,
    .degraded_osts = MISSING,
    .failed_over_osts = MISSING,
};

static void set_layout(struct arena *arena, struct run_figures *run,
                       const struct darshan_files *data)
{
    struct id_map osts = { 0 };
    size_t ost_count = 0;
    run->files = (int64_t)data->files.count;
    run->shared_files = 0;
    for (size_t i = 0; i < data->files.count; i++) {
        const struct darshan_used_file *file = data->files.items[i];
        run->shared_files += file->ranks > 1;
        vec_each(const uint16_t, ost, &file->osts)
            ost_count += id_map_intern(arena, &osts, *ost, ost_count) == ost_count;
    }
    run->osts = ost_count ? (int64_t)ost_count : MISSING;
    if (data->files.count) {
        run->filesystem = data->files.items[0]->filesystem->name;
        run->stripe_count = data->files.items[0]->stripe_count;
        run->stripe_size = data->files.items[0]->stripe_size;
    }
}

static void set_requests(struct run_figures *run, const struct darshan_files *data)
{
    double read_bytes = 0, write_bytes = 0;
    run->reads = run->writes = run->opens = 0;
    for (size_t i = 0; i < data->files.count; i++) {
        const struct darshan_traffic *traffic = &data->files.items[i]->traffic;
        run->reads = darshan_add(run->reads, traffic->reads);
        run->writes = darshan_add(run->writes, traffic->writes);
        run->opens = darshan_add(run->opens, traffic->opens);
        read_bytes += real_of(traffic->read_bytes);
        write_bytes += real_of(traffic->write_bytes);
    }
    run->mean_read_bytes = round(read_bytes / real_of(run->reads));
    run->mean_write_bytes = round(write_bytes / real_of(run->writes));
}

static void set_files(struct arena *arena, struct run_figures *run, const struct darshan_files *all)
{
    struct darshan_files data = { 0 };
    run->imports = 0;
    for (size_t i = 0; i < all->files.count; i++) {
        struct darshan_used_file *file = all->files.items[i];
        const int64_t read = file->traffic.read_bytes, written = file->traffic.write_bytes;
        if (darshan_is_import(file->name, written))
            run->imports++;
        else if (!slice_starts(slice_of(file->name), "<") &&
                 !darshan_is_not_file(file->name, read, written))
            *vec_push(arena, &data.files) = file;
    }
    set_requests(run, &data);
    set_layout(arena, run, &data);
}

/* The counters from `first` to `last`. A module that no log has made no calls. */
static int64_t calls_of(const struct darshan_totals *totals, size_t first, size_t last)
{
    int64_t calls = 0;
    for (size_t field = first; totals && field <= last; field++)
        calls = darshan_add(calls, darshan_count(totals->values[field].i));
    return calls;
}

static void set_calls(struct run_figures *run, const struct darshan_job_totals *all)
{
    const struct darshan_totals *mpiio = all->totals[DARSHAN_MPIIO];
    run->syncs = calls_of(all->totals[DARSHAN_POSIX], POSIX_FSYNCS, POSIX_FDSYNCS);
    run->independent_calls = calls_of(mpiio, MPIIO_INDEP_READS, MPIIO_INDEP_WRITES);
    run->collective_calls = calls_of(mpiio, MPIIO_COLL_READS, MPIIO_SPLIT_WRITES);
}

static int read_logs(struct run_figures *run, const struct darshan_job *logs, struct error *err)
{
    struct darshan_files files;
    struct darshan_job_totals totals;
    if (darshan_job_files(logs, &files, err) < 0 || darshan_job_totals(logs, &totals, err) < 0)
        return -1;
    if (!isnan(darshan_summed_io_time(logs).time_s)) {
        run->io_s = run->diagnosis->io_s;
        run->io_pct = run->diagnosis->io_pct;
        run->mib_per_s = run->diagnosis->mib_per_s;
    }
    set_files(logs->req->arena, run, &files);
    set_calls(run, &totals);
    return 0;
}

static void set_conditions(struct run_figures *run, const struct conditions *c)
{
    if (!c->no_traffic) {
        run->others_pct = 100 * c->others_bytes / (c->others_bytes + c->own_bytes);
        run->others_mib_per_s = c->others_bytes / MIB / fmax(c->traffic_s, 1);
    }
    if (!c->no_mds)
        run->mds_cpu_pct = c->mds_cpu_pct;

    double fullest_pct = 0;
    int64_t degraded = 0, failed_over = 0;
    vec_each(const struct abnormal_ost, ost, &c->osts) {
        fullest_pct = fmax(fullest_pct, ost->used_pct);
        degraded += ost->is_degraded;
        failed_over += ost->server_osts > 0;
    }
    if (!c->no_fullness) {
        run->fullest_ost_pct = fullest_pct;
        run->degraded_osts = degraded;
    }
    if (!c->no_map)
        run->failed_over_osts = failed_over;
}

struct run_figures run_figures_load(struct request *req, const struct job *job)
{
    const struct diagnosis *diagnosis = diagnosis_of_job(req, job);
    struct run_figures run = unknown_run;
    run.diagnosis = diagnosis;
    run.start_s = job->start_s;
    run.logs = diagnosis->logs;
    run.processes = diagnosis->processes;
    run.node_count = job->node_count;
    run.run_s = diagnosis->run_s;
    run.read_bytes = diagnosis->read_bytes;
    run.write_bytes = diagnosis->write_bytes;

    const struct job_summary *summary = job_summary_load(req, job, SUMMARY_BIT(SUMMARY_JOBSTATS));
    const struct catalog_log *main_log = darshan_main_log(&summary->logs);
    struct error err;
    run.app = main_log ? main_log->app : NULL;
    if (diagnosis->logs > 0 && read_logs(&run, &summary->logs, &err) < 0)
        request_do_without(req, &err);

    if (summary->fs) {
        const struct conditions conditions = conditions_load(req, job, summary->fs, NAN);
        run.filesystem = summary->fs;
        set_conditions(&run, &conditions);
    }
    return run;
}
