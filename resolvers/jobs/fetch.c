#include "resolvers/jobs/fetch.h"

#include "resolvers/jobs/pack.h"

#include <inttypes.h>

#define FIRST_PART_S (25 * HOUR_S) /* the longest that a day is */
#define PART_RUNS 100000
#define MOST_GROWTH 8 /* from one part to the next */

struct part {
    const struct job_server *server;
    struct job_selection selection;
    struct arena *arena;
};

struct reply {
    struct request *req;
    struct out packed;
    size_t count;
};

static int pack_run(void *context, const struct job_record *run, struct error *err)
{
    struct reply *reply = context;
    if (++reply->count > JOBS_MAX_RUNS)
        return jobs_fail_too_many(err);
    if (run->start_s != MISSING && run->end_s == MISSING)
        request_is_live(reply->req);
    return job_pack_each(&reply->packed, run, err);
}

static int make_part(struct request *req, const void *context, struct slice *bytes,
                     struct error *err)
{
    const struct part *part = context;
    struct reply reply = { req, out_to_memory(part->arena) };
    if (part->server->ask(req, &part->selection, (struct job_sink){ pack_run, &reply }, err) < 0)
        return -1;
    *bytes = out_contents(&reply.packed);
    return 0;
}

static const char *key_of(const struct part *part)
{
    const struct job_selection *selection = &part->selection;
    struct out key = out_to_memory(part->arena);
    out_printf(&key, "%s runs %" PRId64 " %" PRId64 " %d/%s/%s/", part->server->name,
               selection->window.start_s, selection->window.end_s, selection->is_narrow,
               selection->user ? selection->user : "", selection->system ? selection->system : "");
    vec_each(const int64_t, number, &selection->numbers)
        out_printf(&key, " %" PRId64, *number);
    return out_contents(&key).data;
}

static int fetch_part(struct request *req, struct part part, struct job_sink sink, int64_t *count,
                      struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct slice bytes;
    part.arena = &scratch;
    if (request_memo_in(req, &scratch, key_of(&part), make_part, &part, &bytes, err) < 0)
        return -1;
    for (*count = 0; bytes.size > 0; ++*count) {
        struct job_record run;
        if (job_unpack_next(&bytes, &run, err) < 0 || sink.take(sink.context, &run, err) < 0)
            return -1;
    }
    return 0;
}

int job_fetch_runs(struct request *req, const struct job_server *server,
                   const struct job_selection *selection, struct job_sink sink, struct error *err)
{
    struct part part = { server, *selection };
    if (selection->numbers.count > JOB_FETCH_MAX_NUMBERS)
        part.selection = (struct job_selection){ .system = selection->system };

    struct window rest = selection->window;
    int64_t length_s = part.selection.is_narrow ? server->longest_s : FIRST_PART_S;
    for (;;) {
        if (length_s > req->now_s - rest.start_s)
            length_s = server->longest_s;
        length_s = MIN(MIN(length_s, server->longest_s), rest.end_s - rest.start_s);
        part.selection.window = (struct window){ rest.start_s, rest.start_s + length_s };
        int64_t count;
        if (fetch_part(req, part, sink, &count, err) < 0)
            return -1;
        rest.start_s += length_s;
        if (rest.start_s >= rest.end_s || rest.start_s > req->now_s)
            return 0;
        length_s = MAX(length_s * PART_RUNS / MAX(count, PART_RUNS / MOST_GROWTH), FIRST_PART_S);
    }
}
