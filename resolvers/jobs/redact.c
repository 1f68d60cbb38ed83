#include "resolvers/jobs/redact.h"

#include "common/out.h"
#include "connectors/darshan/filename.h"
#include "resolvers/catalog/store.h"

#include <inttypes.h>

/* user01_sim_id41-7_3-5-28800-1_1.darshan */
static bool is_own_log(struct request *req, const struct job *job, struct slice name)
{
    if (!job)
        return false;
    const struct darshan_filename parts = darshan_filename_parse(name, NULL);
    const char *user = job->user ? job->user : request_user_name(req, job->uid);
    return parts.is_standard && user && slice_starts(name, arena_printf(req->arena, "%s_", user)) &&
           names_contain(&job->raw_ids, arena_printf(req->arena, "%" PRId64, parts.jobid));
}

/* The length of the fixed start of the Darshan folder that holds `path`, or 0 if none does. */
static size_t root_length(const struct catalog_roots *roots, struct slice path)
{
    size_t shortest = 0;
    vec_each(const struct catalog_root, root, roots) {
        const size_t length = strcspn(root->template.pattern, "%*?[");
        if (!root->is_index && length <= path.size && (!shortest || length < shortest) &&
            memcmp(path.data, root->template.pattern, length) == 0)
            shortest = length;
    }
    return shortest;
}

/* How much of `path` may be shown. Of /logs/2024/3/5/user02_sim_id7-1_3-5-1-1_1.darshan that is the
 * dated folders, unless the log is the job's own. */
static size_t public_length(struct request *req, const struct job *job,
                            const struct catalog_roots *roots, struct slice path)
{
    const size_t root = root_length(roots, path);
    if (root == 0)
        return path.size;
    size_t dated = root;
    for (size_t i = root; i < path.size && strchr("0123456789/", path.data[i]); i++)
        if (path.data[i] == '/' || i + 1 == path.size)
            dated = i + 1;
    return is_own_log(req, job, slice_from(path, dated)) ? path.size : dated;
}

/* A message that was cut short and then added to may lack an end mark, so any mark ends a part. */
static size_t marked_length(struct slice text)
{
    size_t length = 0;
    while (length < text.size && !error_is_mark(text.data[length]))
        length++;
    return length;
}

const char *redact_message(struct request *req, const struct job *job, const char *message)
{
    struct catalog_roots roots = { 0 };
    catalog_roots(req->arena, req->config, &roots);
    struct out out = out_to_memory(req->arena);
    for (struct slice rest = slice_of(message); rest.size > 0;) {
        const char first = *rest.data;
        const bool is_marked = first == MARK_PATH || first == MARK_QUOTE;
        if (!is_marked && !root_length(&roots, rest)) {
            out_char(&out, first);
            rest = slice_from(rest, 1);
            continue;
        }
        /* A path that nobody marked has no known end, and so takes the rest of the message. */
        rest = slice_from(rest, is_marked);
        const struct slice part = is_marked ? slice_head(rest, marked_length(rest)) : rest;
        rest = slice_from(rest, part.size);
        const size_t shown = first == MARK_QUOTE ? 0 : public_length(req, job, &roots, part);
        out_printf(&out, "%.*s%s", (int)shown, part.data, shown < part.size ? "..." : "");
    }
    return error_unmark(slice_dup(req->arena, out_contents(&out)));
}
