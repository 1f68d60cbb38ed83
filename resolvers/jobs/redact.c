#include "resolvers/jobs/redact.h"

#include "common/out.h"
#include "connectors/darshan/filename.h"
#include "resolvers/catalog/store.h"
#include "resolvers/request/accounts.h"

#include <inttypes.h>

/* user01_sim_id41-7_3-5-28800-1_1.darshan */
static bool is_own_log(struct request *req, const struct job *job, struct slice name)
{
    if (!job)
        return false;
    const struct darshan_filename parts = darshan_filename_parse(name, NULL);
    const char *user = job->user ? job->user : account_name(req->arena, job->uid);
    return parts.is_standard && user && slice_starts(name, arena_printf(req->arena, "%s_", user)) &&
           names_contain(&job->raw_ids, arena_printf(req->arena, "%" PRId64, parts.jobid));
}

/* A path may hold blanks, so it is taken to run until the sentence is seen to go on. */
static size_t path_length(const char *text)
{
    static const char *const sequels[] = { ": ", "; ", " gave no answer", " kept changing" };
    size_t length = strlen(text);
    for (size_t i = 0; i < COUNT_OF(sequels); i++) {
        const char *sequel = strstr(text, sequels[i]);
        length = sequel ? MIN(length, (size_t)(sequel - text)) : length;
    }
    return length;
}

/* /logs/darshan/2024/3/5/user02_sim_id7-1_3-5-1-1_1.darshan: the file is cut short */
static const char *hide_paths(struct request *req, const struct job *job, struct slice root,
                              const char *text)
{
    struct out out = out_to_memory(req->arena);
    for (const char *at; (at = memmem(text, strlen(text), root.data, root.size));) {
        const char *below = at + root.size;
        const struct slice path = { below, path_length(below) };
        size_t dated = MIN(strspn(below, "0123456789/"), path.size);
        while (dated > 0 && dated < path.size && below[dated - 1] != '/')
            dated--;
        const struct slice rest = slice_from(path, dated);
        const bool is_harmless = rest.size == 0 || is_own_log(req, job, rest);
        out_bytes(&out, text, (size_t)(below - text) + (is_harmless ? path.size : dated));
        out_str(&out, is_harmless ? "" : "...");
        text = below + path.size;
    }
    out_str(&out, text);
    return slice_dup(req->arena, out_contents(&out));
}

/* job_stats.txt:9: expected a line of job_stats, got 'job_id 41'; skipped 1 line in all */
static const char *hide_quotations(struct arena *arena, const char *text)
{
    const char *first = strstr(text, " '");
    if (!first)
        return text;
    const char *last = strrchr(first + 2, '\''); /* none if the message was cut short */
    return arena_printf(arena, "%.*s '...%s", (int)(first - text), text, last ? last : "");
}

const char *redact_message(struct request *req, const struct job *job, const char *message)
{
    struct catalog_roots roots = { 0 };
    catalog_roots(req->arena, req->config, &roots);
    vec_each(const struct catalog_root, root, &roots) {
        const char *pattern = root->template.pattern;
        const struct slice fixed = { pattern, strcspn(pattern, "%*?[") };
        if (!root->is_index && fixed.size > 0)
            message = hide_paths(req, job, fixed, message);
    }
    return hide_quotations(req->arena, message);
}
