/* Who loaded a file system, and what its servers saw of one job. */
#include "resolvers/jobstats/jobstats.h"
#include "fs/route.h"
#include "resolvers/jobs/job.h"

#include <math.h>

/* A job on thousands of nodes may have an id for each. */
#define IDS_SHOWN 10

static double share_of(int64_t part, double whole)
{
    return part != MISSING && whole > 0 ? 100 * (double)part / whole : (double)NAN;
}

/* A table without rows would pass for an idle time, so its notes get a row of their own. */
static void write_only_notes(struct csv *csv, const struct column *columns, const char *notes)
{
    if (!notes || !*notes)
        return;
    for (; columns[1].name; columns++)
        csv_text(csv, NULL);
    csv_text(csv, notes);
    csv_end_row(csv);
}

static int has_ranking(struct view *view, struct error *err)
{
    return jobstats_exists(view->req, view_arg(view, "fs"), view->window, err);
}

static const struct column ranking_columns[] = {
    { "jobid", "the job, or Lustre's id if that names none, as in dd.1000" },
    { "user", "from the scheduler, or from the uid in Lustre's id" },
    { "read_bytes", "as the servers counted them" },
    { "write_bytes", "likewise" },
    { "metadata_ops", "operations on MDTs" },
    { "share_pct", "its share of all bytes read and written" },
    { "read_ops", "read requests that reached a server" },
    { "write_ops", "write requests" },
    { "other_ops", "other operations on OSTs, such as punch and sync" },
    { "metadata_share_pct", "its share of all operations on MDTs" },
    { "lustre_ids", "the first ten of the ids that Lustre had for it, separated by spaces" },
    { "notes", "what the whole table lacks, such as the samples of some targets; or empty" },
    { 0 },
};

static int ranking_table(struct view *view, struct csv *csv, struct error *err)
{
    const char *fs = view_arg(view, "fs");
    struct jobstats_ranking ranking = { .notes = "no sample falls in this window" };
    if (jobstats_rank_nearest(view->req, fs, view->window, &ranking, err) < 0)
        return -1;
    if (ranking.entries.count == 0)
        write_only_notes(csv, ranking_columns, ranking.notes);

    vec_each(const struct jobstats_entry, entry, &ranking.entries) {
        const struct job_load *load = &entry->load;
        struct names ids = entry->lustre_ids;
        ids.count = MIN(ids.count, IDS_SHOWN);
        csv_text(csv, entry->jobid);
        csv_text(csv, entry->user);
        csv_int(csv, load->read_bytes);
        csv_int(csv, load->write_bytes);
        csv_int(csv, load->metadata_ops);
        csv_fixed(csv, share_of(job_load_bytes(load), (double)job_load_bytes(&ranking.total)), 2);
        csv_int(csv, load->read_ops);
        csv_int(csv, load->write_ops);
        csv_int(csv, load->other_ops);
        csv_fixed(csv, share_of(load->metadata_ops, (double)ranking.total.metadata_ops), 2);
        csv_text(csv, names_join(view->arena, &ids, " "));
        csv_text(csv, ranking.notes);
        csv_end_row(csv);
    }
    return 0;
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
        write_only_notes(csv, step_columns, notes);
    vec_each(const struct jobstats_usage, usage, &usages)
        vec_each(const struct jobstats_step, step, &usage->steps)
            write_step(csv, usage->fs, step, notes);
    return 0;
}

const struct route jobstats_routes[] = {
    { "fs/{fs}/{when}/top_jobs.csv", "every job's load by Lustre's job_stats, heaviest first",
      .exists = has_ranking, .table = ranking_table, .columns = ranking_columns,
      .audience = AUDIENCE_ADMIN },
    { "jobs/{job}/lustre_jobstats.csv",
      "what Lustre's servers saw of the job, a row for each file system and sample",
      .exists = has_steps, .table = steps_table, .columns = step_columns },
    { 0 },
};
