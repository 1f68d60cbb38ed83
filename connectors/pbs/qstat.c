#include "connectors/pbs/qstat.h"

#include "common/map.h"
#include "connectors/pbs/id.h"
#include "connectors/pbs/qstat_job.h"
#include "connectors/pbs/qstat_scan.h"
#include "connectors/pbs/values.h"

struct reply {
    struct arena arena;
    struct qstat_jobs jobs; /* one without a state has been left out */
    int64_t made_s;
    bool is_qstat;    /* it has one of qstat's keys */
    bool is_open;     /* its closing brace has not come */
    bool follows_cut; /* it began within another */
    bool lists_jobs;  /* the members at QSTAT_JOB are jobs */
};

/* The job whose attributes are being read. */
struct open_job {
    struct arena arena;
    struct qstat_attributes attributes;
    struct slice list; /* the attribute whose members are being read */
    bool is_open;
    bool has_environment;
    bool is_spoilt; /* what follows may be a user's text, or another job's */
};

struct reader {
    struct input *in;
    struct job_sink sink;
    bool is_live, has_replies;
    bool has_whole_reply;
    struct reply reply;
    struct open_job job;
};

static void reader_free(struct reader *r)
{
    arena_free(&r->reply.arena);
    arena_free(&r->job.arena);
}

static void note_loss(struct reader *r, const char *why)
{
    input_reject(r->in, "%s", why);
    r->in->has_lost_records = true;
}

/* Jobs. */

static struct qstat_job *last_job(const struct reader *r)
{
    const struct qstat_jobs *jobs = &r->reply.jobs;
    return jobs->count > 0 ? &jobs->items[jobs->count - 1] : NULL;
}

static void forget_job(struct reader *r)
{
    arena_free(&r->job.arena);
    r->job = (struct open_job){ 0 };
}

static int begin_job(struct reader *r, struct slice id, struct error *err)
{
    struct job_record record = job_record_blank();
    forget_job(r);
    if (r->reply.jobs.count == QSTAT_MAX_JOBS)
        return fail(err, EFBIG, "%s: a reply has more than %d jobs", r->in->name, QSTAT_MAX_JOBS);
    r->job.is_open = pbs_id_set(&r->reply.arena, id, &record);
    if (r->job.is_open)
        vec_push(&r->reply.arena, &r->reply.jobs)->record = record;
    else if (r->reply.lists_jobs)
        note_loss(r, "a job's id cannot be read");
    return 0;
}

/* All that matters most comes before a job's environment, so that may spoil only the rest. */
static void end_job(struct reader *r)
{
    const bool is_usable = !r->job.is_spoilt || r->job.has_environment;
    if (r->job.is_open && is_usable &&
        !qstat_job_read(&r->reply.arena, &r->job.attributes, last_job(r)))
        note_loss(r, "a job has no Job_Owner or job_state that can be read");
    forget_job(r);
}

static void add_attribute(struct reader *r, const struct qstat_item *item)
{
    struct open_job *job = &r->job;
    if (!job->is_open || job->is_spoilt)
        return;
    if (item->kind == QSTAT_OPEN && item->level == QSTAT_ATTRIBUTE) {
        job->list = slice_of(slice_is(item->key, "Resource_List") ? "Resource_List" : "other");
        job->has_environment |= slice_is(item->key, "Variable_List");
    }
    const struct slice list = item->level == QSTAT_RESOURCE ? job->list : (struct slice){ 0 };
    if (item->kind == QSTAT_VALUE &&
        !qstat_attributes_add(&job->arena, &job->attributes, list, item->key, item->value))
        note_loss(r, "a job has the same attribute twice, so one is a user's text");
}

/* What is left of a job after a user's text has closed it, or has opened another. The job or the
 * reply that has just ended was then a part of that text. */
static void take_misplaced(struct reader *r)
{
    note_loss(r, "a user's text imitates the layout of the reply");
    if (r->job.is_open) {
        r->job.is_spoilt = true;
    } else if (r->reply.follows_cut && !r->reply.is_open) {
        r->reply.jobs.count = 0;
        r->reply.follows_cut = false;
    } else if (last_job(r)) {
        last_job(r)->record.state = NULL;
    }
}

/* Replies. */

static bool is_same_job(const struct qstat_job *a, const struct qstat_job *b)
{
    return slice_is(slice_of(a->record.user), b->record.user) &&
           slice_is(slice_of(a->record.state), b->record.state) &&
           slice_is(slice_of(a->record.nodes), b->record.nodes) &&
           memcmp(a->times, b->times, sizeof a->times) == 0;
}

/* qstat lists a job once, so of two that differ one is a user's text. Which, nothing shows. */
static void drop_conflicting_jobs(struct reader *r)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct qstat_jobs *jobs = &r->reply.jobs;
    struct map ids = { 0 };
    for (size_t i = 0; i < jobs->count; i++) {
        struct qstat_job *job = &jobs->items[i];
        if (!job->record.state)
            continue;
        struct qstat_job *first =
            &jobs->items[map_intern(&scratch, &ids, slice_of(job->record.id), i)];
        const struct job_id id = { .server = slice_of(job->record.server) };
        const bool is_elsewhere =
            first->record.server && !job_id_fits_server(&id, first->record.server);
        if (first == job || is_elsewhere || is_same_job(first, job))
            continue;
        first->record.state = job->record.state = NULL;
        note_loss(r, "two jobs have the same id, so one is a user's text");
    }
}

/* An array stands for its subjobs only while qstat lists none of them, as when all are waiting. */
static int give_jobs(struct reader *r, struct error *err)
{
    struct map arrays = { 0 };
    vec_each(const struct qstat_job, job, &r->reply.jobs) {
        const struct job_id id = job_id_of(job->record.id);
        if (id.kind == JOB_ID_TASK)
            map_add(&r->reply.arena, &arrays, SLICE_OF_OBJECT(id.number));
    }
    vec_each(const struct qstat_job, job, &r->reply.jobs) {
        const struct job_id id = job_id_of(job->record.id);
        int status = 0;
        if (!job->record.state)
            status = r->sink.skip ? r->sink.skip(r->sink.context, id.number, err) : 0;
        else if (id.kind != JOB_ID_RANGE ||
                 (!pbs_id_lacks_tasks(job->record.id) &&
                  map_find(&arrays, SLICE_OF_OBJECT(id.number)) == MAP_ABSENT))
            status = r->sink.take(r->sink.context, &job->record, err);
        if (status < 0)
            return -1;
    }
    return 0;
}

static int end_reply(struct reader *r, struct error *err)
{
    struct reply *reply = &r->reply;
    if (reply->is_open && reply->is_qstat)
        note_loss(r, "a reply is cut short");
    r->has_replies |= reply->is_qstat && (!reply->is_open || reply->jobs.count > 1);
    forget_job(r);
    drop_conflicting_jobs(r);
    if (!qstat_jobs_set_times(&reply->jobs, reply->made_s, r->is_live))
        return fail(err, EIO,
                    "%s: has times later than its own timestamp, so qstat ran in an unknown zone; "
                    "run it in the site's zone",
                    r->in->name);
    const int status = give_jobs(r, err);
    arena_free(&reply->arena);
    return status;
}

static int begin_reply(struct reader *r, struct error *err)
{
    const bool follows_cut = r->reply.is_open;
    if (end_reply(r, err) < 0)
        return -1;
    r->reply = (struct reply){ .made_s = MISSING, .is_open = true, .follows_cut = follows_cut };
    return 0;
}

static void take_header(struct reply *reply, const struct qstat_item *item)
{
    if (slice_is(item->key, "timestamp") && reply->made_s == MISSING)
        reply->made_s = pbs_epoch_s(item->value);
    if (item->kind == QSTAT_OPEN)
        reply->lists_jobs = slice_is(item->key, "Jobs");
    reply->is_qstat |= reply->lists_jobs || slice_starts(item->key, "pbs_");
}

static int take_item(void *context, const struct qstat_item *item, struct error *err)
{
    struct reader *r = context;
    if (item->kind == QSTAT_MISPLACED) {
        if (r->reply.is_qstat)
            take_misplaced(r);
    } else if (item->level >= QSTAT_ATTRIBUTE) {
        add_attribute(r, item);
    } else if (item->kind == QSTAT_CLOSE) {
        end_job(r);
        r->reply.is_open = item->level != QSTAT_REPLY;
        r->has_whole_reply |= !r->reply.is_open;
    } else if (item->level == QSTAT_HEADER) {
        take_header(&r->reply, item);
    } else if (item->kind == QSTAT_OPEN) {
        return item->level == QSTAT_REPLY ? begin_reply(r, err) : begin_job(r, item->key, err);
    }
    return 0;
}

/* 1 if the last reply is whole. */
static int read_replies(struct reader *r, struct error *err)
{
    if (qstat_scan(r->in, (struct qstat_sink){ take_item, r }, err) < 0)
        return -1;
    if (r->is_live && r->reply.is_open && !r->has_whole_reply)
        return fail(err, EIO, "%s: the reply is cut short", r->in->name);
    if (end_reply(r, err) < 0)
        return -1;
    if (!r->has_replies)
        return input_fail_empty(r->in, "whole reply of qstat -f -F json", err);
    return !r->reply.is_open;
}

int qstat_read_saved(struct input *in, struct job_sink sink, struct out *state, struct error *err)
{
    CLEANUP(reader_free)
    struct reader r = { in, sink, .has_replies = out_contents(state).size > 0 };
    if (!r.has_replies)
        out_char(state, '+');
    return read_replies(&r, err);
}

int qstat_read_live(struct input *in, struct job_sink sink, struct error *err)
{
    CLEANUP(reader_free) struct reader r = { in, sink, .is_live = true };
    return read_replies(&r, err) < 0 ? -1 : 0;
}
