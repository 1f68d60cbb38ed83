/* One task, taken from its array. */
#include "resolvers/jobs/assemble.h"

/* An array's runs are in the natural order of their ids. */
static struct job_records runs_of_task(const struct job *array, const char *id)
{
    struct job_record *first = array->runs.items, *const end = first + array->runs.count;
    for (struct job_record *high = end; first < high;) {
        struct job_record *middle = first + (high - first) / 2;
        if (strverscmp(middle->id, id) < 0)
            first = middle + 1;
        else
            high = middle;
    }
    struct job_records runs = { first };
    while (first + runs.count < end && strcmp(first[runs.count].id, id) == 0)
        runs.count++;
    return runs;
}

/* NULL unless the task is over, since another provider may otherwise know more of it. */
static const struct job *task_of(struct request *req, const struct job *array, const char *id,
                                 int32_t day)
{
    if (array->runs.count == 0 || array->runs.items->logged_as != JOB_LOGGED_AS_NUMBER)
        return NULL;
    const struct job_query query = { arena_strdup(req->arena, id), job_id_of(id),
                                     .date = day_window(day) };
    const struct job_records runs = runs_of_task(array, id);
    struct job *task = job_assemble(req->arena, &query, &runs, NULL, req->now_s);
    if (!task || !job_is_over(task))
        return NULL;
    task->provider = array->provider;
    task->array = array;
    return task;
}

static int look_up(struct request *req, struct slice id, int32_t day, const struct job **job,
                   struct error *err)
{
    return job_lookup(req, arena_printf(req->arena, "%.*s@%s", SLICE_ARG(id), day_text(day).text),
                      job, err);
}

int job_lookup_on_day(struct request *req, const char *id, int32_t day, const struct job **job,
                      struct error *err)
{
    struct slice number;
    if (jobs_are_matched_by_time(req) && slice_cut(slice_of(id), "_", &number, NULL)) {
        const struct job *array;
        const int found = look_up(req, number, day, &array, err);
        if (found <= 0)
            return found;
        if ((*job = task_of(req, array, id, day)))
            return 1;
    }
    return look_up(req, slice_of(id), day, job, err);
}
