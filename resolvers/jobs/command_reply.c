#include "resolvers/jobs/command_reply.h"

#include "common/subprocess_input.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/request/lock.h"

#include <inttypes.h>

#define INSTANCE "command" /* so that a hang spares the same source's saved records */
#define MAX_REPLY_BYTES (16 * GIB)
#define BATCH_BYTES MIB /* of records held in memory before they are written */

/* For this long after the list of all jobs was too large or too slow, jobs are asked for singly. */
#define SINGLY_MS (HOUR_S * INT64_C(1000))
#define MAX_SINGLE_CALLS 20 /* in `live_ttl` */

#define NO_HISTORY_MS (HOUR_S * INT64_C(1000))

static const char schema[] =
    "CREATE TABLE calls (id INTEGER PRIMARY KEY AUTOINCREMENT, asked, at_ms, code, text, since_s);"
    "CREATE INDEX calls_by_asked ON calls (asked, code);"
    "CREATE TABLE runs (call INTEGER, number INTEGER, user, uid, moment_s, start_s, until_s,"
    "                   record);"
    "CREATE INDEX runs_by_number ON runs (call, number);"
    "CREATE INDEX runs_by_time ON runs (call, until_s);"
    "CREATE TABLE no_history (id INTEGER PRIMARY KEY, at_ms);"
    "CREATE TRIGGER call_gone AFTER DELETE ON calls BEGIN"
    "    DELETE FROM runs WHERE call = old.id;"
    "END;";

const struct names *command_argv(const struct command_provider *provider,
                                 const struct config *config)
{
    return (const void *)((const char *)config_of(config, provider->source) +
                          provider->argv_offset);
}

static const char *program_of(const struct command_reply *reply)
{
    return command_argv(reply->provider, reply->req->config)->items[0];
}

/* Taking records. */

struct call {
    const struct command_reply *reply;
    int64_t id;
    int64_t since_s;
    size_t count;
    bool is_whole; /* the reader found no fault with the reply */
    const char *loss;

    struct arena arena; /* of the records that are not yet written */
    struct out packed;
    struct job_numbers skipped;
};

static void call_free(struct call *call)
{
    arena_free(&call->arena);
}

static int write_run(const struct call *call, struct slice *packed, struct error *err)
{
    const struct slice before = *packed;
    struct job_record run;
    if (job_unpack_next(packed, &run, err) < 0)
        return -1;
    const int64_t until_s = run.start_s == MISSING     ? MISSING
                            : job_record_is_over(&run) ? job_record_until_s(&run, 0)
                                                       : INT64_MAX;
    return index_run(
        call->reply->index, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        PARAMS(param_int(call->id), param_int(job_id_of(run.id).number), param_text(run.user),
               param_int(run.uid), param_int(job_record_moment_s(&run)), param_int(run.start_s),
               param_int(until_s), param_blob(slice_head(before, before.size - packed->size))),
        err);
}

static int write_batch(struct call *call, struct error *err)
{
    for (struct slice packed = out_contents(&call->packed); packed.size > 0;)
        if (write_run(call, &packed, err) < 0)
            return -1;
    vec_each(const int64_t, number, &call->skipped)
        if (index_run(call->reply->index, "INSERT INTO runs (call, number) VALUES (?, ?)",
                      PARAMS(param_int(call->id), param_int(*number)), err) < 0)
            return -1;
    call->packed.next = call->packed.buffer;
    call->skipped.count = 0;
    return 0;
}

static int count_record(struct call *call, struct error *err)
{
    const struct command_reply *reply = call->reply;
    if (++call->count > JOBS_MAX_RUNS)
        return fail(err, EFBIG, "%s printed more than %d jobs", program_of(reply), JOBS_MAX_RUNS);
    if (out_contents(&call->packed).size < BATCH_BYTES)
        return 0;
    if (INDEX_TRANSACTION(reply->index, write_batch(call, err), err) < 0)
        return -1;
    /* Entering the source again shows the daemon that a long reply is not hanging. */
    return request_enter(reply->req, reply->provider->source, INSTANCE, program_of(reply), err);
}

static int take_record(void *context, const struct job_record *record, struct error *err)
{
    struct call *call = context;
    job_pack(&call->packed, record);
    if (record->end_s != MISSING && job_record_is_over(record))
        call->since_s = MIN(call->since_s, record->end_s);
    return count_record(call, err);
}

static int take_skipped(void *context, int64_t number, struct error *err)
{
    struct call *call = context;
    *vec_push(&call->arena, &call->skipped) = number;
    return count_record(call, err);
}

/* A reply may hold users' environments, so not even errors.log may have a part of it. */
static void remove_quotations(char *message)
{
    for (char *start; (start = strchr(message, MARK_QUOTE));) {
        const char *end = strchrnul(start, MARK_END);
        end += *end != '\0';
        *start = '?';
        memmove(start + 1, end, strlen(end) + 1);
    }
}

static int read_reply(struct input *in, void *context, struct error *err)
{
    struct call *call = context;
    const struct job_sink sink = { take_record, call, take_skipped };
    call->is_whole = call->reply->provider->read(in, sink, err) >= 0;
    if (!call->is_whole) {
        remove_quotations(err->text);
        return -1;
    }
    remove_quotations(in->first_rejected.reason);
    if (in->has_lost_records)
        call->loss = arena_printf(&call->arena, "%s: %csome of its reply could not be read: %s",
                                  in->name, MARK_LOSS, in->first_rejected.reason);
    return 0;
}

/* Running the command. */

static const char *const *arguments_for(const struct command_reply *reply, bool with_history)
{
    const struct command_provider *provider = reply->provider;
    struct arena *arena = reply->req->arena;
    const bool is_single = reply->asked != COMMAND_ALL;
    struct names argv = { 0 };
    vec_each(const char *const, word, command_argv(provider, reply->req->config))
        names_add(arena, &argv, *word);
    for (const char *const *word = is_single ? provider->one_job : provider->all_jobs; *word;
         word++)
        if (with_history || strcmp(*word, provider->history_flag) != 0)
            names_add(arena, &argv, *word);
    if (is_single)
        names_add(arena, &argv, arena_printf(arena, "%" PRId64, reply->asked));
    if (is_single && provider->array_suffix)
        names_add(arena, &argv,
                  arena_printf(arena, "%" PRId64 "%s", reply->asked, provider->array_suffix));
    names_add(arena, &argv, NULL);
    return argv.items;
}

static bool reports_outage(const struct command_provider *provider, const char *message)
{
    for (const char *const *sign = provider->down_signs; *sign; sign++)
        if (strcasestr(message, *sign))
            return true;
    return false;
}

static int read_command(struct call *call, bool with_history, struct subprocess *run,
                        struct error *err)
{
    const struct command_reply *reply = call->reply;
    *run = (struct subprocess){ arguments_for(reply, with_history), reply->provider->environment,
                                config_io_timeout_ms(reply->req->config), MAX_REPLY_BYTES };
    return subprocess_read(reply->req->arena, run, read_reply, call, err);
}

/* Asks for finished jobs too, unless the scheduler says, or has lately said, that it keeps none. */
static int read_with_history_if_kept(struct call *call, struct subprocess *run, struct error *err)
{
    struct index *index = call->reply->index;
    const char *sign = call->reply->provider->no_history_sign;
    int64_t refused_ms = 0;
    if (sign && index_int(index, "SELECT at_ms FROM no_history", NULL, &refused_ms, err) < 0)
        return -1;
    if (!job_store_is_recent(refused_ms, NO_HISTORY_MS)) {
        const int status = read_command(call, true, run, err);
        if (!sign || call->count > 0 || !slice_cut(run->stderr_text, sign, NULL, NULL))
            return status;
        if (index_run(index, "REPLACE INTO no_history VALUES (1, ?)",
                      PARAMS(param_int(clock_wall_ms())), err) < 0)
            return -1;
    }
    return read_command(call, false, run, err);
}

/* With an `array_suffix` one of the two ids is always unknown, though the other may be printed. */
static int run_command(struct call *call, struct error *err)
{
    const struct command_reply *reply = call->reply;
    const struct command_provider *provider = reply->provider;
    struct subprocess run = { 0 };
    if (read_with_history_if_kept(call, &run, err) == 0)
        return 0;
    if (run.status == 0)
        return -1;
    if (reports_outage(provider, run.stderr_text.data)) {
        err->code = EHOSTUNREACH;
        return -1;
    }
    const bool is_unknown =
        reply->asked != COMMAND_ALL && strcasestr(run.stderr_text.data, provider->unknown_sign);
    return is_unknown && (call->is_whole || call->count == 0) ? 0 : -1;
}

/* Makes the call's outcome visible, and deletes what it replaces and what is too old to be used. */
static int end_call(struct call *call, const struct error *failure, struct error *err)
{
    struct index *index = call->reply->index;
    const int64_t now_ms = clock_wall_ms();
    const struct param id = param_int(call->id), code = param_int(failure ? failure->code : 0);
    if ((failure ? index_run(index, "DELETE FROM runs WHERE call = ?", PARAMS(id), err)
                 : write_batch(call, err)) < 0 ||
        index_run(index,
                  "UPDATE calls SET (at_ms, code, text, since_s) = (?, ?, ?, ?) WHERE id = ?",
                  PARAMS(param_int(now_ms), code, param_text(failure ? failure->text : call->loss),
                         param_int(call->since_s), id),
                  err) < 0)
        return -1;
    const int64_t useful_ms = MAX(SINGLY_MS, call->reply->req->config->live_ttl_ms);
    return index_run(index,
                     "DELETE FROM calls WHERE id != ? AND ((asked = ? AND (code != 0 OR code = ?))"
                     " OR (at_ms < ? AND (asked >= 0 OR code IS NULL)))",
                     PARAMS(id, param_int(call->reply->asked), code, param_int(now_ms - useful_ms)),
                     err);
}

/* Fails only if the outcome could not be kept. */
static int make_call(const struct command_reply *reply, struct error *err)
{
    CLEANUP(call_free) struct call call = { reply, .since_s = reply->req->now_s };
    call.packed = out_to_memory(&call.arena);
    if (index_run(reply->index, "INSERT INTO calls (asked, at_ms) VALUES (?, ?)",
                  PARAMS(param_int(reply->asked), param_int(clock_wall_ms())), err) < 0)
        return -1;
    call.id = sqlite3_last_insert_rowid(index_db(reply->index));
    struct error failure;
    const bool has_failed = run_command(&call, &failure) < 0;
    return INDEX_TRANSACTION(reply->index, end_call(&call, has_failed ? &failure : NULL, err), err);
}

/* Deciding whether to run it. */

struct outcome {
    int64_t at_ms; /* 0 if there has been no call */
    int code;
    const char *text;
    int64_t since_s;
};

static int load_outcome(const struct command_reply *reply, struct outcome *last, struct error *err)
{
    sqlite3_stmt *row = index_query(reply->index,
                                    "SELECT at_ms, code, text, since_s FROM calls"
                                    " WHERE asked = ? AND code IS NOT NULL ORDER BY id DESC",
                                    PARAMS(param_int(reply->asked)), err);
    const int found = index_step(reply->index, row, err);
    *last = (struct outcome){ 0 };
    if (found > 0)
        *last = (struct outcome){ column_int(row, 0), sqlite3_column_int(row, 1),
                                  column_text(reply->req->arena, row, 2), column_int(row, 3) };
    sqlite3_reset(row);
    return MIN(found, 0);
}

static bool is_current(const struct command_reply *reply, const struct outcome *last)
{
    return job_store_is_recent(last->at_ms, reply->req->config->live_ttl_ms);
}

/* Single calls are limited in number, and stop at the first that fails. */
static int may_ask_singly(const struct command_reply *reply, struct error *err)
{
    const int64_t since_ms = clock_wall_ms() - reply->req->config->live_ttl_ms;
    return index_run(reply->index,
                     "SELECT 1 FROM (SELECT count(*) AS made, total(code) AS failures FROM calls"
                     " WHERE asked >= 0 AND at_ms > ?) WHERE made < ? AND failures = 0",
                     PARAMS(param_int(since_ms), param_int(MAX_SINGLE_CALLS)), err);
}

/* 1 with a current outcome, or 0 if no more single calls may be made. */
static int renew(const struct command_reply *reply, struct outcome *last, struct error *err)
{
    const struct source *source = reply->provider->source;
    AUTO_CLOSE int lock = -1;
    if (request_lock(reply->req, source, INSTANCE, program_of(reply), 0, &lock, err) < 0 ||
        load_outcome(reply, last, err) < 0)
        return -1;
    if (is_current(reply, last))
        return 1;
    const int may_ask = reply->asked == COMMAND_ALL ? 1 : may_ask_singly(reply, err);
    if (may_ask <= 0)
        return may_ask;
    return make_call(reply, err) < 0 || load_outcome(reply, last, err) < 0 ? -1 : 1;
}

/* 1 if the call succeeded, or 0 as for renew(). A request asks once, whatever `live_ttl` is. */
static int make_current(struct command_reply *reply, struct error *err)
{
    struct request *req = reply->req;
    const char *name = reply->provider->jobs.base.name;
    void **was_asked =
        request_handle(req, arena_printf(req->arena, "%s reply %" PRId64, name, reply->asked));
    struct outcome last;
    if (load_outcome(reply, &last, err) < 0)
        return -1;
    const bool is_usable = is_current(reply, &last) || (*was_asked && last.at_ms);
    const int status = is_usable ? 1 : renew(reply, &last, err);
    if (status <= 0)
        return status;
    *was_asked = reply->index;
    request_is_live_since(req, clock_wall_ms() - last.at_ms);
    if (last.code)
        return fail(err, last.code, "%s", last.text);
    reply->since_s = last.since_s;
    reply->loss = last.text;
    return 1;
}

static int open_index(struct request *req, const struct command_provider *provider,
                      struct command_reply *reply, struct error *err)
{
    const char *identity = names_join(req->arena, command_argv(provider, req->config), "\n");
    *reply = (struct command_reply){
        req, provider, job_store_open(req, provider->jobs.base.name, identity, schema, err),
        COMMAND_ALL
    };
    request_is_live(req);
    return reply->index ? 0 : -1;
}

int command_reply_all(struct request *req, const struct command_provider *provider,
                      struct command_reply *reply, struct error *err)
{
    return open_index(req, provider, reply, err) < 0 || make_current(reply, err) < 0 ? -1 : 0;
}

int command_reply_job(struct request *req, const struct command_provider *provider, int64_t number,
                      struct command_reply *reply, struct error *err)
{
    struct outcome list;
    if (open_index(req, provider, reply, err) < 0 || load_outcome(reply, &list, err) < 0)
        return -1;
    if ((list.code == EFBIG || list.code == ETIMEDOUT) &&
        job_store_is_recent(list.at_ms, SINGLY_MS)) {
        reply->asked = number;
        const int status = make_current(reply, err);
        if (status > 0)
            return 0;
        reply->asked = COMMAND_ALL;
        if (status < 0)
            return -1;
    }
    return make_current(reply, err) < 0 ? -1 : 0;
}
