/* What a file system's servers saw of one job. */
#include "resolvers/jobstats/jobstats.h"
#include "fs/views/storage/top.h"
#include "resolvers/jobs/job.h"

#include <math.h>

static double share_of(int64_t part, double whole)
{
    return part != MISSING && whole > 0 ? 100 * (double)part / whole : (double)NAN;
}

static int has_steps(struct view *view, struct error *err)
{
    const struct job *job;
    const int found = job_lookup(view->req, view_arg(view, "job"), &job, err);
    return found <= 0 ? found : jobstats_cover_job(view->req, job, err);
}

static const struct column step_columns[] = {
    { "timestamp", "when the sample was taken; the row covers the time since the one before" },
    { "filesystem", "its logical name" },
    { "read_bytes", "by this job, as the servers counted them" },
    { "write_bytes", "likewise" },
    { "metadata_ops", "its operations on MDTs" },
    { "share_pct", "its share of all bytes read and written" },
    { "read_ops", "its read requests that reached a server" },
    { "write_ops", "its write requests" },
    { "other_ops", "its other operations on OSTs, such as punch and sync" },
    { "interval_s", "the time since the sample before; empty for the first there is" },
    { "others_read_bytes", "by everyone else" },
    { "others_write_bytes", "likewise" },
    { "others_metadata_ops", "everyone else's operations on MDTs" },
    { "notes", "what the whole table lacks, such as the samples of some targets; or empty" },
    { 0 },
};

static void write_step(struct csv *csv, const char *fs, const struct jobstats_step *step,
                       const char *notes)
{
    const int64_t own_bytes = job_load_bytes(&step->own);
    const int64_t others_bytes = MAX(job_load_bytes(&step->others), 0);
    csv_time(csv, step->end_s);
    csv_text(csv, fs);
    csv_int(csv, step->own.read_bytes);
    csv_int(csv, step->own.write_bytes);
    csv_int(csv, step->own.metadata_ops);
    csv_fixed(csv, share_of(own_bytes, (double)own_bytes + (double)others_bytes), 2);
    csv_int(csv, step->own.read_ops);
    csv_int(csv, step->own.write_ops);
    csv_int(csv, step->own.other_ops);
    csv_int(csv, step->start_s == MISSING ? MISSING : step->end_s - step->start_s);
    csv_int(csv, step->others.read_bytes);
    csv_int(csv, step->others.write_bytes);
    csv_int(csv, step->others.metadata_ops);
    csv_text(csv, notes);
    csv_end_row(csv);
}

static int steps_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    struct jobstats_usages usages = { 0 };
    const int found = job ? jobstats_of_job(view->req, job, &usages, err) : -1;
    if (found < 0)
        return -1;
    if (found == 0)
        names_add(view->arena, &usages.notes, "no sample was taken while the job ran");
    const char *notes = names_join(view->arena, &usages.notes, "; ");
    if (usages.count == 0)
        top_write_only_notes(csv, step_columns, notes);
    vec_each(const struct jobstats_usage, usage, &usages)
        vec_each(const struct jobstats_step, step, &usage->steps)
            write_step(csv, usage->fs, step, notes);
    return 0;
}

const struct route jobstats_routes[] = {
    { "jobs/{job}/lustre_jobstats.csv",
      "what Lustre's servers saw of the job, a row for each file system and sample",
      .exists = has_steps, .table = steps_table, .columns = step_columns },
    { 0 },
};
