/* jobs/<a>/compare/<b>: two runs side by side.
 *
 * The kernel lets a job's owner see the size of every file in its folder, and its errors.log has
 * their failures. So if <b> belongs to someone else, nothing is made here. The name is then a link
 * into /compare, which only the support group can enter. */
#include "fs/route.h"
#include "fs/views/job/run_change.h"

static int both_exist(struct view *view, struct error *err)
{
    const bool exist = job_find(view->req, view_arg(view, "job"), err) &&
                       job_find(view->req, view_arg(view, "other"), err);
    return exist ? 1 : -1;
}

/* 1 if the two jobs have one owner, or 0. Warnings and failures about the other job are not passed
 * on, since it may be someone else's. */
static int have_one_owner(struct view *view, struct error *err)
{
    struct request *req = view->req;
    const char *id = view_arg(view, "other");
    const struct job *job = job_find(req, view_arg(view, "job"), err);
    if (!job)
        return -1;
    const int64_t owner = job_proven_owner(req, job);

    const struct notes own_notes = req->notes;
    req->notes = (struct notes){ req->arena };
    const struct job *other = job_find(req, id, err);
    const bool is_same = other && job_proven_owner(req, other) == owner;
    req->notes = own_notes;
    if (!other && err->code != ENOENT)
        return fail(err, err->code, "job %s could not be looked up", id);
    return other ? is_same : -1;
}

static int link_if_apart(struct view *view, const char **target, struct error *err)
{
    const int is_same = have_one_owner(view, err);
    if (is_same != 0)
        return MIN(is_same, 0);
    *target = arena_printf(view->arena, "../../../compare/%s%s", view_arg(view, "job"),
                           strrchr(view->path, '/'));
    return 1;
}

/* A slow lookup is answered before the owners are known, so a read can still come here. ESTALE has
 * the kernel look again, and find the link. */
static int exists_if_together(struct view *view, struct error *err)
{
    const int is_same = have_one_owner(view, err);
    return is_same ? is_same : fail(err, ESTALE, "the jobs have different owners; see /compare");
}

static int load_change(struct view *view, struct run_change *change, struct error *err)
{
    static const char *const args[] = { "job", "other" };
    struct run_figures runs[COUNT_OF(args)];
    for (size_t i = 0; i < COUNT_OF(args); i++) {
        const struct job *job = job_find(view->req, view_arg(view, args[i]), err);
        if (!job)
            return -1;
        runs[i] = run_figures_load(view->req, job);
    }
    *change = run_change_between(view->arena, &runs[0], &runs[1]);
    return 0;
}

static int compare_text(struct view *view, struct out *out, struct error *err)
{
    struct run_change change;
    if (load_change(view, &change, err) < 0)
        return -1;
    run_change_text(out, &change);
    return 0;
}

static int compare_json(struct view *view, struct json *json, struct error *err)
{
    struct run_change change;
    if (load_change(view, &change, err) < 0)
        return -1;
    run_change_json(json, &change);
    return 0;
}

const struct route compare_routes[] = {
    { "jobs/{job}/compare/", "lists nothing; any other job's id resolves" },
    { "jobs/{job}/compare/{other}.txt", "what changed from this run to the other",
      .exists = exists_if_together, .link = link_if_apart, .text = compare_text },
    { "jobs/{job}/compare/{other}.json", "the same for programs", .exists = exists_if_together,
      .link = link_if_apart, .document = compare_json },

    { "compare/", "where those lead if the two jobs have different owners",
      .audience = AUDIENCE_SUPPORT, .is_unlisted = true },
    { "compare/{job}/", "one job; any id resolves" },
    { "compare/{job}/{other}.txt", "what changed from this run to the other", .exists = both_exist,
      .text = compare_text },
    { "compare/{job}/{other}.json", "the same for programs", .exists = both_exist,
      .document = compare_json },
    { 0 },
};
