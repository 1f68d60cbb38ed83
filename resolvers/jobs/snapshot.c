#include "resolvers/jobs/snapshot.h"

#include "common/map.h"
#include "resolvers/jobs/pack.h"

struct recorded_job {
    const char *provider;
    bool was_looked_up;
    struct job_record record;
};
struct recorded_jobs VEC_OF(struct recorded_job);

static void add_job(struct recorder *recorder, struct recorded_job recorded)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct out key = out_to_memory(&scratch);
    out_printf(&key, "record %s %d ", recorded.provider, recorded.was_looked_up);
    const size_t prefix = out_contents(&key).size;
    job_pack(&key, &recorded.record);
    if (!recorder_add_key(recorder, out_contents(&key)))
        return;

    struct slice packed = slice_from(out_contents(&key), prefix);
    packed.data = slice_dup(recorder->arena, packed);
    struct job_records copy = { 0 };
    struct error ignored; /* it has just been packed */
    job_unpack(&scratch, packed, &copy, &ignored);
    if (!recorder->jobs)
        recorder->jobs = arena_new(recorder->arena, struct recorded_jobs);
    vec_each(const struct job_record, record, &copy) {
        recorded.record = *record;
        *vec_push(recorder->arena, recorder->jobs) = recorded;
    }
}

void jobs_record(struct request *req, const char *provider, bool were_looked_up,
                 const struct job_records *records)
{
    struct recorder *recorder = req->recorder;
    for (size_t i = 0; recorder && i < records->count; i++)
        add_job(recorder, (struct recorded_job){ provider, were_looked_up, records->items[i] });
}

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

/* Of two records of a run the later wins, so the complete records of jobs that were looked up go
 * last. */
static struct job_records records_of(struct snapshot *snapshot, const char *saved_as)
{
    struct job_records records = { 0 };
    for (int pass = 0; pass < 2 && snapshot->recorder->jobs; pass++) {
        vec_each(const struct recorded_job, recorded, snapshot->recorder->jobs) {
            if (recorded->was_looked_up != pass ||
                strcmp(provider_saved_name(recorded->provider), saved_as) != 0)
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
    const struct job_id id = job_id_of(record->id);
    const bool has_shared_number =
        id.kind == JOB_ID_COMPONENT || record->logged_as != JOB_LOGGED_AS_RAW_ID;
    vec_each(const struct job *const, job, &snapshot->jobs)
        if (names_contain(&(*job)->raw_ids, record->raw_id ? record->raw_id : record->id) ||
            (has_shared_number && id.number == job_id_of((*job)->id).number))
            return true;
    return false;
}

static void add_further(struct arena *arena, struct map *texts, const struct job_records *records)
{
    vec_each(const struct job_record, record, records)
        map_add(arena, texts, slice_of(record->further));
}

/* Further columns may hold anything, such as paths and command lines. Only those of the jobs that
 * were asked for are saved, even in a snapshot of a window. */
static void drop_further_of_others(struct snapshot *snapshot, struct job_records *records)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map asked_for = { 0 };
    vec_each(const struct job *const, job, &snapshot->jobs) {
        add_further(&scratch, &asked_for, &(*job)->runs);
        add_further(&scratch, &asked_for, &(*job)->steps);
    }
    vec_each(struct job_record, record, records)
        if (!is_asked_for(snapshot, record) ||
            map_find(&asked_for, slice_of(record->further)) == MAP_ABSENT)
            record->further = NULL;
}

static void note_people(struct snapshot *snapshot, const char *file,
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

/* A provider without records is still saved, because served files say that it had none. */
bool jobs_to_save(struct snapshot *snapshot, const struct job_provider *provider, const char *file,
                  struct job_records *records)
{
    const struct providers all = providers_of_kind(snapshot->req->arena, PROVIDES_JOBS);
    vec_each(const struct provider *const, other, &all) {
        if (strcmp(provider_saved_name((*other)->name), provider->base.name) == 0 &&
            job_provider_is_used(snapshot->req, (const struct job_provider *)*other)) {
            *records = records_of(snapshot, provider->base.name);
            drop_further_of_others(snapshot, records);
            note_people(snapshot, file, records);
            return true;
        }
    }
    return false;
}
