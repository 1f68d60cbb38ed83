/* What the schedulers said: Slurm's records as sacct's text, and the jobs database's as SQLite. */
#include "connectors/jobsdb.h"
#include "resolvers/jobs/provider.h"
#include "resolvers/snapshot/parts.h"
#include "resolvers/sources/cray/topology.h"

#define SACCT_FILE "sacct.txt"
#define JOBSDB_FILE "jobs.sqlite3"
#define TOPOLOGY_FILE "xtdb2proc.txt"

static bool is_own(struct snapshot *snapshot, const struct job_record *record)
{
    vec_each(const struct job *const, job, &snapshot->jobs)
        if (((*job)->uid != MISSING && (*job)->uid == record->uid) ||
            ((*job)->user && record->user && strcmp((*job)->user, record->user) == 0))
            return true;
    return false;
}

/* To a job, all that matters of its neighbours is when they ran and on how many nodes. */
static struct job_record without_names(struct job_record record)
{
    record.name = record.user = record.account = NULL;
    record.uid = MISSING;
    return record;
}

/* Of two accounts of a run the later wins, so the whole ones of jobs that were looked up
 * go last. */
static struct job_records records_of(struct snapshot *snapshot, bool of_jobsdb)
{
    struct job_records records = { 0 };
    for (int pass = 0; pass < 2; pass++) {
        vec_each(const struct recorded_job, recorded, &snapshot->recorder->records) {
            if (recorded->was_looked_up != pass ||
                (strcmp(recorded->provider, jobsdb_provider.name) == 0) != of_jobsdb)
                continue;
            const bool keeps_names = recorded->record.step || recorded->was_looked_up ||
                                     snapshot_has_window(snapshot) ||
                                     is_own(snapshot, &recorded->record);
            struct job_record *record = vec_push(snapshot->req->arena, &records);
            *record = keeps_names ? recorded->record : without_names(recorded->record);
            if (!record->system) /* as in a job that was looked up, or the two would not be one */
                record->system = snapshot->req->config->nersc_host;
        }
    }
    return records;
}

static bool is_asked_for(const struct snapshot *snapshot, const struct job_record *record)
{
    vec_each(const struct job *const, job, &snapshot->jobs)
        if (names_contain(&(*job)->raw_ids, record->raw_id ? record->raw_id : record->id))
            return true;
    return false;
}

static void tell_of_people(struct snapshot *snapshot, const char *file,
                           const struct job_records *records)
{
    bool has_others = false, has_names = false;
    vec_each(const struct job_record, record, records) {
        if (record->step || is_own(snapshot, record) || is_asked_for(snapshot, record))
            continue;
        has_others = true;
        has_names |= record->user || record->name;
    }
    if (has_others)
        snapshot_names_people(snapshot,
                              snapshot_text(snapshot,
                                            "%s: the ids, times and nodes of other jobs, %s", file,
                                            has_names ? "with their users, accounts and names"
                                                      : "without their users or names"));
}

static int fill_sacct(UNUSED struct request *req, const void *records, struct out *out,
                      UNUSED struct error *err)
{
    job_records_save(records, out);
    return 1;
}

static int save_sacct(struct snapshot *snapshot, struct error *err)
{
    const struct job_records records = records_of(snapshot, false);
    tell_of_people(snapshot, SACCT_FILE, &records);
    snapshot_add_template(snapshot, "sacct_files", NULL, SACCT_FILE);
    return snapshot_fill(snapshot, SACCT_FILE, fill_sacct, &records, err);
}

static int save_jobsdb(struct snapshot *snapshot, struct error *err)
{
    const struct job_records records = records_of(snapshot, true);
    const char *path = snapshot_path(snapshot, JOBSDB_FILE, err);
    if (!path || jobsdb_write(path, &records, err) < 0)
        return -1;
    snapshot_count(snapshot, path);
    tell_of_people(snapshot, JOBSDB_FILE, &records);
    snapshot_set(snapshot, snapshot_member(snapshot, &snapshot->config, "jobsdb", VALUE_OBJECT),
                 "sqlite", JOBSDB_FILE);
    return 0;
}

static int fill_topology(struct request *req, UNUSED const void *context, struct out *out,
                         struct error *err)
{
    return topology_save(req, out, err) < 0 ? -1 : 1;
}

static int save_topology(struct snapshot *snapshot, struct error *err)
{
    if (snapshot_fill(snapshot, TOPOLOGY_FILE, fill_topology, NULL, err) < 0)
        return snapshot_do_without(snapshot, err);
    snapshot_set(snapshot, &snapshot->config, "xtdb2proc_file", TOPOLOGY_FILE);
    return 0;
}

/* A provider that had nothing to say is saved all the same, as files tell of its silence. */
int snapshot_save_jobs(struct snapshot *snapshot, struct error *err)
{
    const struct config *config = snapshot->req->config;
    const bool has_slurm = job_provider_is_used(config, &sacct_files_provider) ||
                           job_provider_is_used(config, &slurm_provider);
    if ((has_slurm && save_sacct(snapshot, err) < 0) ||
        (job_provider_is_used(config, &jobsdb_provider) && save_jobsdb(snapshot, err) < 0))
        return -1;
    if (topology_is_configured(config) && (snapshot->jobs.count > 0 || snapshot->has_days))
        return save_topology(snapshot, err);
    return 0;
}
