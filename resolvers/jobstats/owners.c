#include "resolvers/jobstats/owners.h"

#include "resolvers/jobs/stream.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/request/lookup.h"

#include <inttypes.h>

/* The last of a job's traffic shows in a sample up to this long after its end. */
#define LOOK_BACK_S HOUR_S

/* For more jobs than this, it is cheaper to go through all the runs of the window. */
#define MOST_SOUGHT 15000

struct id_owner owner_of_id(const struct config *config, struct arena *arena,
                            const struct jobid_name *pattern, const char *id)
{
    const struct job_stats_owner owner = jobid_name_owner(pattern, id);
    struct job_id job;
    if (jobs_parse_id(config, arena, owner.name, &job) && job.kind != JOB_ID_RANGE &&
        !slice_is(job.text, "0"))
        return (struct id_owner){ slice_dup(arena, job.text), true, owner.uid };
    return (struct id_owner){ id, false, owner.uid,
                              owner.name.size ? slice_dup(arena, owner.name) : NULL };
}

struct search {
    struct arena *arena;
    struct map positions; /* of the job ids */
    struct job_owner *owners;
    int64_t *component_nodes; /* of a heterogeneous job, all together */
};

static void take_run(const struct search *search, const char *jobid, const struct job_record *run)
{
    const size_t i = map_find(&search->positions, slice_of(jobid));
    if (i == MAP_ABSENT || run->start_s < search->owners[i].start_s)
        return;

    /* Every component of a heterogeneous job has the leader's id, so 12 is all of 12 and not 12+0.
     */
    const struct job_id id = job_id_of(run->id);
    const bool is_leader = id.kind == JOB_ID_COMPONENT && id.number == job_id_of(jobid).number;
    struct arena *arena = search->arena;
    search->owners[i] = (struct job_owner){
        .id = arena_strdup(arena, is_leader ? jobid : run->id),
        .user = arena_strdup(arena, run->user),
        .account = arena_strdup(arena, run->account),
        .name = arena_strdup(arena, run->name),
        .uid = run->uid,
        .node_count = run->node_count,
        .start_s = run->start_s,
    };
}

static void take_task(const struct search *search, const struct job_records *runs)
{
    vec_each(const struct job_record, run, runs) {
        take_run(search, run->raw_id, run);
        if (strcmp(run->raw_id, run->id) != 0)
            take_run(search, run->id, run);
    }
    const struct job_record *last = &runs->items[runs->count - 1];
    if (job_id_of(last->id).kind != JOB_ID_COMPONENT || last->node_count == MISSING)
        return;
    const struct slice leader = { last->id, strcspn(last->id, "+") };
    const size_t i = map_find(&search->positions, leader);
    if (i != MAP_ABSENT)
        count_add(&search->component_nodes[i], last->node_count);
}

static uint64_t digest_of(const struct job_record *run, uint64_t digest)
{
    const char *const texts[] = { run->id, run->raw_id, run->user, run->account, run->name };
    const int64_t numbers[] = { run->uid, run->node_count, run->start_s };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        digest = hash_bytes(slice_of(texts[i]), digest);
    return hash_bytes(SLICE_OF_OBJECT(numbers), digest);
}

/* The lookup has the window, and perhaps a text of the jobs' numbers with a space after each. */
int job_owners_answer(struct request *req, const struct lookup *lookup, void *result,
                      uint64_t *digest, struct error *err)
{
    struct job_selection selection = { { lookup->numbers[0], lookup->numbers[1] },
                                       .is_narrow = lookup->texts[0] != NULL };
    struct slice rest = slice_of(lookup->texts[0]), word;
    for (uint64_t number; slice_field(&rest, ' ', &word) && slice_to_u64(word, &number);)
        *vec_push(req->arena, &selection.numbers) = (int64_t)number;
    job_numbers_sort_unique(&selection.numbers);

    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    int more = job_stream_open(&stream, req, &selection, err);
    while (more >= 0 && (more = job_stream_next(&stream, err)) > 0) {
        vec_each(const struct job_record, run, &stream.runs)
            *digest = digest_of(run, *digest);
        if (result)
            take_task(result, &stream.runs);
    }
    return more;
}

int job_owners_find(struct request *req, struct window window, const struct names *jobids,
                    struct job_owner *owners, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct search search = { req->arena, .owners = owners,
                             .component_nodes = arena_array(&scratch, int64_t, jobids->count) };
    struct out numbers = out_to_memory(&scratch);
    for (size_t i = 0; i < jobids->count; i++) {
        owners[i] = (struct job_owner){ .uid = MISSING, .node_count = MISSING, .start_s = MISSING };
        map_add(&scratch, &search.positions, slice_of(jobids->items[i]));
        out_printf(&numbers, "%" PRId64 " ", job_id_of(jobids->items[i]).number);
    }
    if (jobids->count == 0 || !jobs_have_scheduler(req))
        return 0;

    const struct lookup lookup = {
        .numbers = { window.start_s - LOOK_BACK_S, window.end_s },
        .texts = { jobids->count <= MOST_SOUGHT ? slice_dup(&scratch, out_contents(&numbers))
                                                : NULL },
    };
    if (request_lookup(req, &job_stats_source, &lookup, &search, err) < 0)
        return -1;
    for (size_t i = 0; i < jobids->count; i++)
        if (search.component_nodes[i])
            owners[i].node_count = search.component_nodes[i];
    return 0;
}
