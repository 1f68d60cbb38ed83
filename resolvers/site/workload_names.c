/* The names under which a window's jobs are found again. */
#include "common/when.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/site/workload.h"

int workload_has_job(struct request *req, const char *name, const char *user, struct window window,
                     struct error *err)
{
    const struct job *job;
    const int found = job_lookup(req, name, &job, err);
    if (found <= 0)
        return found;
    struct window ran;
    if (job_texts_compare(job_identify(req, job).user, user) != 0)
        return 0;
    if (!job_window(req, job, &ran))
        return 1; /* nothing says when it ran */
    ran.end_s++;
    return window_overlaps(ran, window);
}

/* If the run's day had another job of the id, the run's own times take the place of the day. */
int workload_job_name(struct request *req, const struct job_record *run, const char **name,
                      struct error *err)
{
    struct arena *arena = req->arena;
    const bool has_start = run->start_s != MISSING;
    const struct window ran = { run->start_s,
                                has_start ? MAX(run->end_s, run->start_s) + 1 : INT64_MAX };
    *name = arena_strdup(arena, run->id);
    int is_same = workload_has_job(req, *name, run->user, ran, err);
    if (is_same != 0)
        return MIN(is_same, 0);
    if (run->system)
        *name = arena_printf(arena, "%s@%s", *name, run->system);
    if (!has_start)
        return 0;
    const char *on_day = arena_printf(arena, "%s@%s", *name, day_text(day_of(run->start_s)).text);
    is_same = workload_has_job(req, on_day, run->user, ran, err);
    *name = is_same ? on_day : arena_printf(arena, "%s@%s", *name, when_name(arena, ran));
    return MIN(is_same, 0);
}
