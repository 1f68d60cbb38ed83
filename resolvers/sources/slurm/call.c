#include "resolvers/sources/slurm/call.h"

#define OUTAGE_LIFE_MS 5000
#define SHORTEST_CALL_S 30 /* MaxQueryTimeRange is in whole minutes */
#define WIDTH_LIFE_MS (DAY_S * INT64_C(1000))

/* `asked_ms` is 0 for a job that was listed but has no complete answer yet. */
static const char schema[] =
    "CREATE TABLE answers (number INTEGER PRIMARY KEY, asked_ms, is_final, listed_ms, records);"
    "CREATE INDEX answers_listed ON answers (listed_ms);"
    "CREATE TABLE outage (id INTEGER PRIMARY KEY, at_ms, code, text);"
    "CREATE TABLE width (id INTEGER PRIMARY KEY, at_ms, width_s);";

static struct sacct_command command_of(struct request *req)
{
    const struct slurm_settings *settings = config_of(req->config, &slurm_source);
    return (struct sacct_command){ &settings->command, settings->conf,
                                   config_io_timeout_ms(req->config), &req->notes,
                                   &settings->columns };
}

int slurm_session_open(struct slurm_session *s, struct request *req, struct error *err)
{
    *s = (struct slurm_session){ req, .command = command_of(req) };
    const char *identity =
        arena_printf(req->arena, "%s\n%s\n%s", names_join(req->arena, s->command.argv, "\n"),
                     s->command.slurm_conf ? s->command.slurm_conf : "",
                     names_join(req->arena, s->command.further, ","));
    s->index = job_store_open(req, "slurm", identity, schema, err);
    return s->index ? 0 : -1;
}

static int fail_if_down(const struct slurm_session *s, struct error *err)
{
    sqlite3_stmt *select = index_query(s->index, "SELECT at_ms, code, text FROM outage", NULL, err);
    int status = index_step(s->index, select, err);
    if (status > 0 && job_store_is_recent(sqlite3_column_int64(select, 0),
                                          MIN(OUTAGE_LIFE_MS, s->req->config->live_ttl_ms)))
        status =
            fail(err, sqlite3_column_int(select, 1), "%s", column_text(s->req->arena, select, 2));
    sqlite3_reset(select);
    return MIN(status, 0);
}

static int remember_outage(const struct slurm_session *s, const struct error *err)
{
    struct error ignored;
    index_run(s->index, "REPLACE INTO outage VALUES (1, ?, ?, ?)",
              PARAMS(param_int(clock_wall_ms()), param_int(err->code), param_text(err->text)),
              &ignored);
    return -1;
}

/* The longest window that slurmdbd is thought to answer for. */
static int load_width(const struct slurm_session *s, int64_t *width_s, struct error *err)
{
    sqlite3_stmt *select = index_query(s->index, "SELECT at_ms, width_s FROM width", NULL, err);
    const int found = index_step(s->index, select, err);
    const bool is_known =
        found > 0 && job_store_is_recent(sqlite3_column_int64(select, 0), WIDTH_LIFE_MS);
    *width_s = is_known ? sqlite3_column_int64(select, 1) : INT64_MAX;
    sqlite3_reset(select);
    return MIN(found, 0);
}

/* Asks in parts, which are halved for as long as slurmdbd refuses them. They overlap by a second,
 * so a job may come more than once. */
static int ask_window(const struct slurm_session *s, struct slurm_call call, struct job_sink sink,
                      struct error *err)
{
    int64_t width_s;
    if (load_width(s, &width_s, err) < 0)
        return -1;
    for (struct window rest = call.window;;) {
        const int64_t length_s = MIN(rest.end_s - rest.start_s, width_s);
        const struct window part = { rest.start_s, rest.start_s + length_s };
        if (sacct_ask_window(&s->command, part, &call.filter, sink, err) == 0) {
            if (part.end_s == rest.end_s || part.end_s > s->req->now_s)
                return 0;
            rest.start_s = part.end_s - 1;
        } else if (err->code != ERANGE || length_s <= SHORTEST_CALL_S) {
            err->code = err->code == ERANGE ? EFBIG : err->code;
            return -1;
        } else {
            width_s = length_s / 2 + 1;
            if (index_run(s->index, "REPLACE INTO width VALUES (1, ?, ?)",
                          PARAMS(param_int(clock_wall_ms()), param_int(width_s)), err) < 0)
                return -1;
        }
        if (request_enter(s->req, &slurm_source, NULL, s->command.argv->items[0], err) < 0)
            return -1;
    }
}

/* A late answer about a window may only mean that the window is long, so that is not taken for an
 * outage. */
int slurm_call(const struct slurm_session *s, struct slurm_call call, struct job_sink sink,
               struct error *err)
{
    if (fail_if_down(s, err) < 0 ||
        request_enter(s->req, &slurm_source, NULL, s->command.argv->items[0], err) < 0)
        return -1;
    const bool has_window = call.window.start_s < call.window.end_s;
    const int status =
        has_window ? ask_window(s, call, sink, err)
                   : sacct_ask_jobs(&s->command, call.filter.numbers, call.filter.count, sink, err);
    if (status < 0 && (err->code == EHOSTUNREACH || (err->code == ETIMEDOUT && !has_window)))
        return remember_outage(s, err);
    return status;
}

int slurm_load_records(const struct slurm_session *s, struct slurm_call call,
                       struct job_records *records, struct error *err)
{
    struct out out = out_to_memory(s->req->arena);
    if (slurm_call(s, call, (struct job_sink){ job_pack_each, &out }, err) < 0)
        return -1;
    return job_unpack(s->req->arena, out_contents(&out), records, err);
}
