#include "resolvers/jobstats/owners.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/stream.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/request/lookup.h"

#include <ctype.h>
#include <inttypes.h>

/* The last of a job's traffic shows in a sample up to this long after its end. */
#define LOOK_BACK_S HOUR_S

/* For more jobs than this, it is cheaper to go through all the runs of the window. */
#define MOST_SOUGHT 15000

static bool read_job(const struct config *config, struct arena *arena, struct slice text,
                     struct job_id *job)
{
    if (jobs_parse_id(config, arena, text, job) && job->kind != JOB_ID_RANGE && job->number != 0)
        return true;
    *job = job_id_of(NULL);
    return false;
}

static bool is_word(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!(i == 0 ? isalpha : isalnum)((unsigned char)text.data[i]))
            return false;
    return true;
}

/* The word after the job's id counts as a server only where a scheduler's ids have one. */
struct id_owner owner_of_id(const struct config *config, struct arena *arena,
                            const struct jobid_name *pattern, const char *id)
{
    const struct job_stats_owner parts = jobid_name_owner(pattern, id);
    struct id_owner owner = { id, false, parts.uid,
                              parts.name.size ? slice_dup(arena, parts.name) : NULL };
    const struct slice with_server =
        parts.server.size ? slice_of(arena_printf(arena, "%.*s.%.*s", SLICE_ARG(parts.name),
                                                  SLICE_ARG(parts.server)))
                          : parts.name;
    struct slice name = parts.name;
    if (!read_job(config, arena, with_server, &owner.job) &&
        !read_job(config, arena, name, &owner.job)) {
        /* A pattern or a guess can mistake an id that is not a number for a command or a host. */
        name = slice_head(slice_of(id), strcspn(id, ".:@"));
        if (isdigit((unsigned char)*id) || (parts.name.size == 0 && !jobid_name_has_job(pattern)) ||
            !read_job(config, arena, name, &owner.job))
            return owner;
    }
    owner.job.is_cut = strlen(id) == JOB_STATS_ID_CUT_AT && parts.server.size > 0 &&
                       parts.server.data + parts.server.size == id + JOB_STATS_ID_CUT_AT;
    owner.job.text = slice_of(slice_dup(arena, owner.job.text));
    if (is_word(name))
        return owner;
    return (struct id_owner){ owner.job.text.data, true, parts.uid, NULL, owner.job };
}

/* What is gathered about one of the owners. */
struct sought {
    size_t next;             /* with the same id, or MAP_ABSENT */
    int64_t component_nodes; /* of a heterogeneous job, all together */

    /* The tasks that share its number and ran while it was active. */
    size_t tasks;
    const char *task;
    int64_t task_nodes;
};

struct search {
    struct arena *arena;
    int64_t now_s;
    struct map firsts; /* positions, by id */
    struct job_owner *owners;
    struct sought *sought;
};

static void take_run(const struct search *search, size_t i, const struct job_record *run)
{
    struct job_owner *owner = &search->owners[i];
    if (run->start_s < owner->start_s)
        return;

    /* Components, and some schedulers' tasks, all have one number. So 12 is all of 12, not 12+0. */
    const bool is_whole = owner->job.kind == JOB_ID_PLAIN &&
                          owner->job.number == job_id_of(run->id).number &&
                          (run->logged_as != JOB_LOGGED_AS_RAW_ID || strchr(run->id, '+'));
    struct arena *arena = search->arena;
    owner->id = is_whole ? owner->job.text.data : arena_strdup(arena, run->id);
    owner->user = arena_strdup(arena, run->user);
    owner->account = arena_strdup(arena, run->account);
    owner->name = arena_strdup(arena, run->name);
    owner->uid = run->uid;
    owner->node_count = run->node_count;
    owner->start_s = run->start_s;
}

static void take_sharer(const struct search *search, size_t i, const struct job_record *run)
{
    const struct job_owner *owner = &search->owners[i];
    struct sought *sought = &search->sought[i];
    if (owner->id_uid != MISSING && run->uid != MISSING && owner->id_uid != run->uid)
        return;
    take_run(search, i, run);
    if (!job_record_overlaps(run, owner->active, search->now_s) ||
        job_texts_compare(sought->task, run->id) == 0)
        return;
    sought->tasks++;
    sought->task = arena_strdup(search->arena, run->id);
    sought->task_nodes = run->node_count == MISSING || sought->task_nodes == MISSING
                             ? MISSING
                             : sought->task_nodes + run->node_count;
}

static void take_component(const struct search *search, size_t i, const struct job_record *run)
{
    count_add(&search->sought[i].component_nodes, run->node_count);
}

/* Gives the run to each owner that asks for `id`. */
static void offer(const struct search *search, struct slice id, const struct job_record *run,
                  void (*take)(const struct search *, size_t, const struct job_record *))
{
    for (size_t i = map_find(&search->firsts, id); i != MAP_ABSENT; i = search->sought[i].next)
        if (job_id_fits_server(&search->owners[i].job, run->server))
            take(search, i, run);
        else
            search->owners[i].is_other_server = true;
}

static void take_task(const struct search *search, const struct job_records *runs)
{
    const struct job_record *last = &runs->items[runs->count - 1];
    const enum job_id_kind kind = job_id_of(last->id).kind;
    const struct slice number = { last->id, strcspn(last->id, "_+") };
    vec_each(const struct job_record, run, runs) {
        offer(search, slice_of(run->raw_id), run, take_run);
        if (strcmp(run->raw_id, run->id) != 0)
            offer(search, slice_of(run->id), run, take_run);
        if (kind == JOB_ID_TASK && run->logged_as == JOB_LOGGED_AS_NUMBER)
            offer(search, number, run, take_sharer);
    }
    if (kind == JOB_ID_COMPONENT && last->node_count != MISSING)
        offer(search, number, last, take_component);
}

static uint64_t digest_of(const struct job_record *run, uint64_t digest)
{
    const char *const texts[] = { run->id,      run->raw_id, run->user,
                                  run->account, run->name,   run->server };
    const bool is_shared = run->logged_as == JOB_LOGGED_AS_NUMBER;
    const int64_t numbers[] = { run->uid, run->node_count, run->start_s,
                                is_shared ? run->end_s : MISSING };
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

int job_owners_find(struct request *req, struct window window, struct job_owners *owners,
                    struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct search search = { req->arena, req->now_s, .owners = owners->items,
                             .sought = arena_array(&scratch, struct sought, owners->count) };
    struct out numbers = out_to_memory(&scratch);
    for (size_t i = 0; i < owners->count; i++) {
        struct job_owner *owner = &owners->items[i];
        owner->uid = owner->node_count = owner->start_s = MISSING;
        const size_t first = map_intern(&scratch, &search.firsts, owner->job.text, i);
        search.sought[i].next = first == i ? MAP_ABSENT : search.sought[first].next;
        if (first != i)
            search.sought[first].next = i;
        out_printf(&numbers, "%" PRId64 " ", owner->job.number);
    }
    if (owners->count == 0 || !jobs_have_scheduler(req))
        return 0;

    const struct lookup lookup = {
        .numbers = { window.start_s - LOOK_BACK_S, window.end_s },
        .texts = { owners->count <= MOST_SOUGHT ? slice_dup(&scratch, out_contents(&numbers))
                                                : NULL },
    };
    if (request_lookup(req, &job_stats_source, &lookup, &search, err) < 0)
        return -1;
    vec_each(struct job_owner, owner, owners) {
        const struct sought *sought = &search.sought[owner - owners->items];
        if (sought->component_nodes || sought->tasks > 0)
            owner->node_count = sought->tasks > 0 ? sought->task_nodes : sought->component_nodes;
        if (sought->tasks == 1)
            owner->id = sought->task;
    }
    return 0;
}
