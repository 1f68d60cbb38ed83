#include "resolvers/check/jobid_pattern.h"

#include "resolvers/jobstats/owners.h"

#include <ctype.h>

#define MAX_FIELDS 8
#define CLOCKS_APART_S (INT64_C(15) * MINUTE_S)
#define SEPARATORS ".:@-_,+/=#"

/* An id, split at one separator, that has a known job in one field. */
struct example {
    struct slice fields[MAX_FIELDS];
    size_t count, job_at;
    struct slice job_prefix; /* the "job" of job1234 */
    int64_t uid;             /* of the job's owner */
};
struct examples VEC_OF(struct example);

/* Another cluster has the same numbers, but at other times. */
static bool ran_then(const struct sampled_run *job, const struct lustre_id *id)
{
    return id->active.end_s == 0 || (job->time.start_s <= id->active.end_s + CLOCKS_APART_S &&
                                     job->time.end_s >= id->active.start_s - CLOCKS_APART_S);
}

struct id_count jobid_pattern_count(struct audit *audit, const struct sampled_runs *runs,
                                    const struct lustre_ids *ids, const struct jobid_name *pattern)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct id_count count = { 0 };
    struct map jobs = { 0 };
    vec_each(const struct lustre_id *const, id, ids) {
        const struct id_owner owner = owner_of_id(audit->req->config, &scratch, pattern, (*id)->id);
        struct sampled_run job;
        if (owner.job.number == MISSING ||
            !map_add(&scratch, &jobs, SLICE_OF_OBJECT(owner.job.number)))
            continue;
        if (sampled_runs_find(runs, owner.job.number, NULL, &job) && ran_then(&job, *id))
            count.known++;
        else
            count.unknown += owner.is_job;
    }
    return count;
}

/* A uid or a pid may happen to be some job's number, but seldom that of one which ran just then. */
static bool is_job(struct audit *audit, const struct sampled_runs *runs, const struct lustre_id *id,
                   struct slice text, int64_t *uid)
{
    struct job_id parsed;
    struct sampled_run job;
    if (!jobs_parse_id(audit->req->config, audit->arena, text, &parsed) ||
        !sampled_runs_find(runs, parsed.number, NULL, &job))
        return false;
    *uid = job.uid;
    return job.time.start_s <= id->seen.start_s + MINUTE_S &&
           job.time.end_s + HOUR_S >= id->seen.end_s;
}

static bool split(struct audit *audit, const struct sampled_runs *runs, const struct lustre_id *id,
                  char separator, struct example *example)
{
    struct slice rest = slice_of(id->id), field;
    *example = (struct example){ .job_at = MAX_FIELDS };
    while (slice_field(&rest, separator, &field)) {
        if (example->count == MAX_FIELDS)
            return false;
        size_t letters = 0;
        while (letters < field.size && !isdigit((unsigned char)field.data[letters]))
            letters++;
        if (example->job_at == MAX_FIELDS && is_job(audit, runs, id, field, &example->uid)) {
            example->job_at = example->count;
        } else if (example->job_at == MAX_FIELDS && letters > 0 &&
                   is_job(audit, runs, id, slice_from(field, letters), &example->uid)) {
            example->job_at = example->count;
            example->job_prefix = slice_head(field, letters);
        }
        example->fields[example->count++] = field;
    }
    return example->job_at < MAX_FIELDS;
}

static int by_shape(const void *left, const void *right)
{
    const struct example *a = left, *b = right;
    return a->job_at != b->job_at ? COMPARE(a->job_at, b->job_at) : COMPARE(a->count, b->count);
}

/* A program's name may hold the separator, so the commonest shape is the pattern's. */
static struct examples commonest_shape(struct examples *all)
{
    struct examples best = { 0 };
    vec_sort(all, by_shape);
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count && by_shape(&all->items[first], &all->items[end]) == 0)
            end++;
        if (end - first > best.count)
            best = (struct examples){ all->items + first, end - first };
    }
    return best;
}

/* Where the records have no uids, a number that many jobs share is taken for one. */
static void write_field(struct arena *arena, struct out *out, const struct examples *examples,
                        size_t at)
{
    const struct slice first = examples->items[0].fields[at];
    size_t numbers = 0, uids = 0, with_uid = 0, hosts = 0;
    struct map values = { 0 };
    vec_each(const struct example, example, examples) {
        const struct slice field = example->fields[at];
        int64_t number;
        const bool is_number = slice_to_i64(field, &number);
        numbers += is_number;
        with_uid += example->uid != MISSING;
        uids += is_number && number == example->uid;
        hosts += field.size && isdigit((unsigned char)field.data[field.size - 1]);
        map_add(arena, &values, field);
    }
    const size_t count = examples->count;
    if (2 * numbers > count)
        out_str(out, (with_uid ? 2 * uids > with_uid : 4 * values.count < 3 * count) ? "%u" : "%p");
    else if (10 * hosts > 9 * count)
        out_str(out, "%H");
    else if (values.count == 1 && first.size <= 4)
        out_bytes(out, first.data, first.size);
    else
        out_str(out, "%e");
}

static const char *pattern_with(struct audit *audit, const struct sampled_runs *runs,
                                const struct lustre_ids *ids, char separator)
{
    struct examples all = { 0 };
    struct example example;
    vec_each(const struct lustre_id *const, id, ids)
        if (split(audit, runs, *id, separator, &example))
            *vec_push(audit->arena, &all) = example;
    const struct examples examples = commonest_shape(&all);
    if (examples.count == 0)
        return NULL;

    const struct example *first = examples.items;
    struct out out = out_to_memory(audit->arena);
    for (size_t at = 0; at < first->count; at++) {
        if (at > 0)
            out_char(&out, separator);
        if (at == first->job_at)
            out_printf(&out, "%.*s%%j", SLICE_ARG(first->job_prefix));
        else
            write_field(audit->arena, &out, &examples, at);
    }
    return out_contents(&out).data;
}

const char *jobid_pattern_guess(struct audit *audit, const struct sampled_runs *runs,
                                const struct lustre_ids *ids, struct id_count *count)
{
    const char *best = NULL;
    *count = (struct id_count){ 0 };
    for (size_t i = 0; i < sizeof SEPARATORS; i++) {
        const char *text = SEPARATORS[i] ? pattern_with(audit, runs, ids, SEPARATORS[i]) : "%j";
        struct jobid_name pattern;
        struct error ignored;
        if (!text || jobid_name_parse(slice_of(text), &pattern, &ignored) < 0)
            continue;
        const struct id_count own = jobid_pattern_count(audit, runs, ids, &pattern);
        if (own.known > count->known) {
            best = text;
            *count = own;
        }
    }
    return best;
}
