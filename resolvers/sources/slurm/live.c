/* Jobs from a running Slurm, through sacct.
 *
 * Each call costs slurmdbd a query, and `ls -l jobs` looks up a thousand jobs. So answers are kept
 * in an index that all workers share; the call for a listing fills it for every job listed; and
 * when the answer for one listed job has gone stale, one call renews all that have. */
#include "connectors/slurm/id.h"
#include "connectors/slurm/sacct.h"
#include "resolvers/files/check.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/fetch.h"
#include "resolvers/jobs/store.h"

#include <inttypes.h>
#include <unistd.h>

#define FINAL_AFTER_S 300 /* steps may be recorded a little after their job ends */
#define FINAL_LIFE_MS (DAY_S * INT64_C(1000)) /* not for ever, since ids wrap */
#define LISTED_LIFE_MS (HOUR_S * INT64_C(1000))
#define FORGET_AFTER_MS (30 * FINAL_LIFE_MS)
#define OUTAGE_LIFE_MS 5000
#define LONGEST_CALL_S (INT64_C(31) * DAY_S)
#define SHORTEST_CALL_S 30 /* MaxQueryTimeRange is in whole minutes */
#define WIDTH_LIFE_MS (DAY_S * INT64_C(1000))
#define RECENT_KEY "slurm recent"

extern const struct source slurm_source;

struct settings {
    struct names command;
    const char *conf;
    int64_t recent_ms;
};

/* `asked_ms` is 0 for a job that was listed but has no complete answer yet. */
static const char schema[] =
    "CREATE TABLE answers (number INTEGER PRIMARY KEY, asked_ms, is_final, listed_ms, records);"
    "CREATE INDEX answers_listed ON answers (listed_ms);"
    "CREATE TABLE outage (id INTEGER PRIMARY KEY, at_ms, code, text);"
    "CREATE TABLE width (id INTEGER PRIMARY KEY, at_ms, width_s);";

struct session {
    struct request *req;
    struct index *index;
    struct sacct_command command;
};

static const struct settings *settings_of(const struct config *config)
{
    return config_of(config, &slurm_source);
}

static bool is_configured(UNUSED const struct job_provider *self,
                          UNUSED const struct config *config)
{
    return true;
}

static struct sacct_command command_of(struct request *req)
{
    const struct settings *settings = settings_of(req->config);
    return (struct sacct_command){ &settings->command, settings->conf,
                                   config_io_timeout_ms(req->config), &req->notes };
}

static int session_open(struct session *s, struct request *req, struct error *err)
{
    *s = (struct session){ req, .command = command_of(req) };
    const char *identity =
        arena_printf(req->arena, "%s\n%s", names_join(req->arena, s->command.argv, "\n"),
                     s->command.slurm_conf ? s->command.slurm_conf : "");
    s->index = job_store_open(req, "slurm", identity, schema, err);
    return s->index ? 0 : -1;
}

/* Calling sacct. */

struct call {
    struct window window; /* empty to ask for the filter's numbers, whenever they ran */
    struct sacct_filter filter;
};

static int fail_if_down(const struct session *s, struct error *err)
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

static int remember_outage(const struct session *s, const struct error *err)
{
    struct error ignored;
    index_run(s->index, "REPLACE INTO outage VALUES (1, ?, ?, ?)",
              PARAMS(param_int(clock_wall_ms()), param_int(err->code), param_text(err->text)),
              &ignored);
    return -1;
}

/* The longest window that slurmdbd is thought to answer for. */
static int load_width(const struct session *s, int64_t *width_s, struct error *err)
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
static int ask_window(const struct session *s, struct call call, struct job_sink sink,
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
static int call_sacct(const struct session *s, struct call call, struct job_sink sink,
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

static int load_records(const struct session *s, struct call call, struct job_records *records,
                        struct error *err)
{
    struct out out = out_to_memory(s->req->arena);
    if (call_sacct(s, call, (struct job_sink){ job_pack_each, &out }, err) < 0)
        return -1;
    return job_unpack(s->req->arena, out_contents(&out), records, err);
}

/* Keeping answers. */

struct answer {
    int64_t number;
    struct job_records records;
};

struct answers {
    VEC(struct answer) all;
    int64_t asked_ms;
    int64_t since_s; /* where a listing's window starts; MISSING for jobs asked for by number */
};

static void assign_records(struct arena *arena, const struct job_records *records,
                           struct answers *answers)
{
    struct map positions = { 0 };
    for (size_t i = 0; i < answers->all.count; i++)
        map_intern(arena, &positions, SLICE_OF_OBJECT(answers->all.items[i].number), i);
    vec_each(const struct job_record, record, records) {
        const int64_t numbers[] = { job_id_of(record->id).number,
                                    job_id_of(record->raw_id).number };
        for (size_t i = 0; i < (numbers[0] == numbers[1] ? 1 : 2); i++) {
            const size_t at = map_find(&positions, SLICE_OF_OBJECT(numbers[i]));
            if (at < answers->all.count)
                *vec_push(arena, &answers->all.items[at].records) = *record;
        }
    }
}

/* A window shows all of a job that was submitted in it, unless tasks are held. The task that keeps
 * the array's own number is the last to start. */
static bool is_complete(const struct answer *answer, int64_t since_s)
{
    bool has_leader = false;
    vec_each(const struct job_record, record, &answer->records) {
        if (record->submit_s < since_s)
            return false;
        has_leader |= job_id_of(record->raw_id).number == answer->number;
    }
    return has_leader || since_s == MISSING;
}

static bool is_final(const struct request *req, const struct answer *answer)
{
    const char *id = arena_printf(req->arena, "%" PRId64, answer->number);
    const struct job_query query = { id, job_id_of(id), .date = { INT64_MIN, INT64_MAX } };
    const struct job *job = job_assemble(req->arena, &query, &answer->records, NULL, req->now_s);
    return job && job->end_s != MISSING &&
           job->end_s <= req->now_s - MIN(FINAL_AFTER_S, req->config->settle_time_ms / 1000);
}

static int write_answer(const struct session *s, const struct answers *answers,
                        const struct answer *answer, struct error *err)
{
    if (!is_complete(answer, answers->since_s))
        return 0;

    AUTO_ARENA struct arena scratch = { 0 };
    struct out out = out_to_memory(&scratch);
    vec_each(const struct job_record, record, &answer->records)
        job_pack(&out, record);
    return index_run(
        s->index,
        "INSERT INTO answers VALUES (?1, ?2, ?3, 0, ?4)"
        " ON CONFLICT (number) DO UPDATE SET asked_ms = ?2, is_final = ?3, records = ?4",
        PARAMS(param_int(answer->number), param_int(answers->asked_ms),
               param_int(is_final(s->req, answer)), param_blob(out_contents(&out))),
        err);
}

static int store_answers(const struct session *s, const struct answers *answers, struct error *err)
{
    if (index_begin(s->index, err) < 0)
        return -1;
    int status = 0;
    for (size_t i = 0; i < answers->all.count && status >= 0; i++)
        status = write_answer(s, answers, &answers->all.items[i], err);
    if (status >= 0 && answers->since_s != MISSING)
        status = index_run(s->index, "DELETE FROM answers WHERE listed_ms < ?1 AND asked_ms < ?1",
                           PARAMS(param_int(answers->asked_ms - FORGET_AFTER_MS)), err);
    return index_end(s->index, status, err);
}

/* One job. */

struct stored_answer {
    struct job_records records;
    int64_t asked_ms;
    bool is_fresh, is_final, is_listed;
};

static int load_answer(const struct session *s, int64_t number, struct stored_answer *stored,
                       struct error *err)
{
    sqlite3_stmt *select = index_query(
        s->index, "SELECT asked_ms, is_final, listed_ms, records FROM answers WHERE number = ?",
        PARAMS(param_int(number)), err);
    int status = index_step(s->index, select, err);
    if (status > 0) {
        stored->is_final = sqlite3_column_int(select, 1);
        stored->asked_ms = sqlite3_column_int64(select, 0);
        stored->is_fresh = job_store_is_recent(
            stored->asked_ms, stored->is_final ? FINAL_LIFE_MS : s->req->config->live_ttl_ms);
        stored->is_listed = job_store_is_recent(sqlite3_column_int64(select, 2), LISTED_LIFE_MS);
        status = job_store_records(s->req->arena, select, 3, &stored->records, err);
    }
    sqlite3_reset(select);
    return status;
}

static int add_stale_listed(const struct session *s, struct answers *answers, struct error *err)
{
    const int64_t now_ms = answers->asked_ms;
    sqlite3_stmt *select = index_query(
        s->index,
        "SELECT number FROM answers WHERE number != ? AND listed_ms > ?"
        " AND asked_ms <= CASE WHEN is_final THEN ? ELSE ? END ORDER BY listed_ms DESC LIMIT ?",
        PARAMS(param_int(answers->all.items[0].number), param_int(now_ms - LISTED_LIFE_MS),
               param_int(now_ms - FINAL_LIFE_MS),
               param_int(now_ms - s->req->config->live_ttl_ms / 2), param_int(JOBS_LISTED)),
        err);
    int more;
    while ((more = index_step(s->index, select, err)) > 0)
        vec_push(s->req->arena, &answers->all)->number = sqlite3_column_int64(select, 0);
    return more;
}

static int refresh_answer(struct session *s, int64_t number, struct stored_answer *stored,
                          struct error *err)
{
    struct request *req = s->req;
    struct answers answers = { .asked_ms = clock_wall_ms(), .since_s = MISSING };
    vec_push(req->arena, &answers.all)->number = number;
    if (stored->is_listed && add_stale_listed(s, &answers, err) < 0)
        return -1;

    int64_t *numbers = arena_array(req->arena, int64_t, answers.all.count);
    for (size_t i = 0; i < answers.all.count; i++)
        numbers[i] = answers.all.items[i].number;
    struct job_records records = { 0 };
    const struct call call = { .filter = { .numbers = numbers, .count = answers.all.count } };
    if (load_records(s, call, &records, err) < 0)
        return -1;
    assign_records(req->arena, &records, &answers);
    stored->records = answers.all.items[0].records;
    stored->is_final = is_final(req, answers.all.items);
    stored->asked_ms = answers.asked_ms = clock_wall_ms();
    return store_answers(s, &answers, err);
}

static int find(UNUSED const struct job_provider *self, struct request *req,
                const struct job_query *query, struct job_records *records, struct error *err)
{
    const int64_t number = query->parts.number;
    struct session s;
    struct stored_answer stored = { 0 };
    if (!sacct_is_job_number(number))
        return 0;
    if (session_open(&s, req, err) < 0 || load_answer(&s, number, &stored, err) < 0)
        return -1;
    if (!stored.is_fresh && refresh_answer(&s, number, &stored, err) < 0) {
        if (!stored.is_final)
            return -1;
        request_do_without(req, err);
    }

    int64_t end_s = 0;
    vec_each(const struct job_record, record, &stored.records) {
        end_s = MAX(end_s, record->end_s);
        *vec_push(req->arena, records) = *record;
    }
    if (stored.is_final)
        request_asked_until(req, end_s);
    else
        request_is_live_since(req, clock_wall_ms() - stored.asked_ms);
    return 0;
}

/* Windows. */

/* Gives the user's runs, and then those of the numbers that were not among them. */
static int ask_narrowly(const struct session *s, struct window window,
                        const struct job_selection *part, struct job_sink sink, struct error *err)
{
    struct arena *arena = s->req->arena;
    const int64_t uid = part->user ? request_uid(s->req, part->user) : MISSING;
    struct job_records runs = { 0 };
    if (uid != MISSING && load_records(s, (struct call){ window, { .uid = &uid } }, &runs, err) < 0)
        return -1;
    struct map given = { 0 };
    vec_each(const struct job_record, run, &runs) {
        const int64_t raw = job_id_of(run->raw_id).number;
        map_add(arena, &given, SLICE_OF_OBJECT(raw));
        if (sink.take(sink.context, run, err) < 0)
            return -1;
    }
    struct job_numbers rest = { 0 };
    vec_each(const int64_t, number, &part->numbers)
        if (map_find(&given, SLICE_OF_OBJECT(*number)) == MAP_ABSENT)
            *vec_push(arena, &rest) = *number;
    const struct call call = { window, { .numbers = rest.items, .count = rest.count } };
    return rest.count > 0 ? call_sacct(s, call, sink, err) : 0;
}

static int ask_part(struct request *req, const struct job_selection *part, struct job_sink sink,
                    struct error *err)
{
    /* Slurm leaves out a job that ended in the second at which a window starts. */
    const struct window window = { part->window.start_s - 1, part->window.end_s };
    struct session s;
    request_asked_until(req, window.end_s);
    if (part->window.start_s > req->now_s)
        return 0;
    if (session_open(&s, req, err) < 0)
        return -1;
    return part->is_narrow ? ask_narrowly(&s, window, part, sink, err)
                           : call_sacct(&s, (struct call){ window }, sink, err);
}

/* sacct can only select a user who has an account on this machine. */
static int find_runs(UNUSED const struct job_provider *self, struct request *req,
                     const struct job_selection *selection, struct job_sink sink, struct error *err)
{
    static const struct job_server server = { "slurm", LONGEST_CALL_S, ask_part };
    struct job_selection wanted = { selection->window };
    if (!selection->user || request_uid(req, selection->user) != MISSING)
        wanted = *selection;
    wanted.system = NULL;
    request_asked_until(req, wanted.window.end_s);
    return job_fetch_runs(req, &server, &wanted, sink, err);
}

/* Listings. All three come from one call, kept as lines of job refs, days and user names. */

/* Returns those lines. `jobs` gets a ref for each job that is listed. */
static struct slice summarize_recent(struct request *req, const struct job_records *records,
                                     struct job_refs *jobs)
{
    struct job_refs refs = { 0 };
    struct days days = { 0 };
    struct names users = { 0 };
    vec_each(const struct job_record, run, records) {
        if (run->step)
            continue;
        *vec_push(req->arena, &refs) =
            (struct job_ref){ job_id_of(run->id).number, job_id_of(run->raw_id).number,
                              job_record_moment_s(run) };
        if (run->start_s != MISSING)
            job_days_add(req->arena, &days, run->start_s,
                         run->end_s != MISSING ? run->end_s : req->now_s);
        if (run->start_s != MISSING && run->user)
            names_add(req->arena, &users, run->user);
    }
    job_refs_keep_newest(req->arena, &refs, jobs);
    days_sort_unique(&days);
    names_sort_unique(&users);

    struct out out = out_to_memory(req->arena);
    vec_each(const struct job_ref, ref, &refs)
        out_printf(&out, "job %" PRId64 " %" PRId64 " %" PRId64 "\n", ref->number, ref->raw_number,
                   ref->at_s);
    vec_each(const int32_t, day, &days)
        out_printf(&out, "day %" PRId32 "\n", *day);
    vec_each(const char *const, user, &users)
        out_printf(&out, "user %s\n", *user);
    return out_contents(&out);
}

static int64_t take_number(struct slice *line)
{
    int64_t number;
    return slice_to_i64(slice_word(line), &number) ? number : MISSING;
}

static int make_recent(struct request *req, UNUSED const void *context, struct slice *bytes,
                       struct error *err)
{
    const int64_t since_s = req->now_s - settings_of(req->config)->recent_ms / 1000;
    const struct call call = { { since_s, req->now_s + MINUTE_S }, { .with_steps = true } };
    struct job_records records = { 0 };
    struct session s;
    request_is_live(req);
    if (session_open(&s, req, err) < 0 || load_records(&s, call, &records, err) < 0)
        return -1;

    struct job_refs jobs = { 0 };
    struct answers answers = { .asked_ms = clock_wall_ms(), .since_s = since_s };
    *bytes = summarize_recent(req, &records, &jobs);
    vec_each(const struct job_ref, job, &jobs)
        vec_push(req->arena, &answers.all)->number = job->number;
    assign_records(req->arena, &records, &answers);
    return store_answers(&s, &answers, err);
}

/* Appends to those of `refs`, `days` and `users` that are not NULL. */
static int find_recent(struct request *req, struct job_refs *refs, struct days *days,
                       struct names *users, struct error *err)
{
    struct slice bytes;
    if (request_memo_or_last(req, RECENT_KEY, make_recent, NULL, &bytes, err) < 0)
        return -1;
    for (struct slice line; slice_field(&bytes, '\n', &line);) {
        if (refs && slice_eat(&line, "job ")) {
            struct job_ref *ref = vec_push(req->arena, refs);
            ref->number = take_number(&line);
            ref->raw_number = take_number(&line);
            ref->at_s = take_number(&line);
        } else if (days && slice_eat(&line, "day ")) {
            days_add(req->arena, days, (int32_t)take_number(&line));
        } else if (users && slice_eat(&line, "user ")) {
            names_add(req->arena, users, slice_dup(req->arena, line));
        }
    }
    return 0;
}

static int find_newest(UNUSED const struct job_provider *self, struct request *req,
                       struct job_refs *refs, struct error *err)
{
    return find_recent(req, refs, NULL, NULL, err);
}

static int find_days(UNUSED const struct job_provider *self, struct request *req, struct days *days,
                     struct error *err)
{
    return find_recent(req, NULL, days, NULL, err);
}

static int find_users(UNUSED const struct job_provider *self, struct request *req,
                      struct names *users, struct error *err)
{
    return find_recent(req, NULL, NULL, users, err);
}

static int has_user(UNUSED const struct job_provider *self, struct request *req, const char *user,
                    struct error *err)
{
    struct slice bytes;
    if (request_memo_or_last(req, RECENT_KEY, make_recent, NULL, &bytes, err) < 0)
        return -1;
    return !strchr(user, '\n') &&
           slice_cut(bytes, arena_printf(req->arena, "\nuser %s\n", user), NULL, NULL);
}

static int mark_listed(struct request *req, const struct names *ids, struct error *err)
{
    struct session s;
    if (session_open(&s, req, err) < 0 || index_begin(s.index, err) < 0)
        return -1;
    const int64_t now_ms = clock_wall_ms();
    int status = 0;
    for (size_t i = 0; i < ids->count && status >= 0; i++)
        status =
            index_run(s.index,
                      "INSERT INTO answers VALUES (?1, 0, 0, ?2, NULL)"
                      " ON CONFLICT (number) DO UPDATE SET listed_ms = ?2",
                      PARAMS(param_int(job_id_of(ids->items[i]).number), param_int(now_ms)), err);
    return index_end(s.index, status, err);
}

/* It always counts as configured, so Slurm's spellings of an id are read at every site. It is
 * opt-in, because sacct without a slurm.conf goes looking for a controller through DNS. */
static const struct job_provider slurm_provider = {
    .base = { PROVIDES_JOBS, "slurm", .rank = 20, .saved_as = "sacct_files", .is_opt_in = true },
    .has_nodes = true,
    .is_configured = is_configured,
    .parse_id = slurm_id_parse_prefixed,
    .find = find,
    .runs = find_runs,
    .newest = find_newest,
    .listed = mark_listed,
    .days = find_days,
    .users = find_users,
    .has_user = has_user,
};

static bool has_other_users(const struct job_records *runs, int64_t uid)
{
    vec_each(const struct job_record, run, runs)
        if (run->uid != uid)
            return true;
    return false;
}

static void check(struct checkup *checkup)
{
    struct request *req = checkup->req;
    if (!job_provider_is_used(req, &slurm_provider))
        return;
    const struct call hour = { .window = { req->now_s - HOUR_S, req->now_s + MINUTE_S } };
    struct job_records runs = { 0 };
    struct session s;
    struct error err;
    if (session_open(&s, req, &err) < 0 || load_records(&s, hour, &runs, &err) < 0) {
        checkup_report(checkup, NULL, SOURCE_FAILED, "%s", err.text);
        return;
    }
    job_records_deduplicate(req->arena, &runs);

    const char *user = request_user_name(req, geteuid());
    const int is_private = sacct_jobs_are_private(&s.command, user, geteuid(), &err);
    if (is_private > 0)
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "%zu jobs in the last hour, but slurmdbd has PrivateData=jobs and so hides "
                       "other people's; run `sacctmgr modify user %s set adminlevel=operator`",
                       runs.count, user);
    else if (is_private < 0 && !has_other_users(&runs, geteuid()))
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "%zu jobs in the last hour, and none of another user; cannot tell whether "
                       "PrivateData hides them: %s",
                       runs.count, err.text);
    else
        checkup_report(checkup, NULL, SOURCE_OK, "%zu jobs in the last hour", runs.count);
}

static int finish(struct setting_reader *reader, UNUSED const struct value *root, void *block)
{
    struct settings *settings = block;
    if (!settings->conf)
        settings->conf = setting_getenv(reader, "SLURM_CONF");
    return 0;
}

static const struct setting settings[] = {
    { "sacct_command", setting_command, offsetof(struct settings, command), "sacct",
      "the sacct to run where a provider list names slurm, with any arguments of its own",
      SNAPSHOT_LEAVE },
    { "slurm_conf", setting_path, offsetof(struct settings, conf), NULL,
      "the slurm.conf that sacct reads; by default $SLURM_CONF, or sacct's own choice",
      SNAPSHOT_LEAVE },
    { "slurm_recent", setting_duration, offsetof(struct settings, recent_ms), "1d",
      "how far back Slurm is asked for the listings of jobs, days and users", SNAPSHOT_LEAVE },
    { 0 },
};

const struct source slurm_source = {
    .name = "slurm",
    .doc = "Slurm's accounting database, through sacct",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .finish = finish,
    .check = check,
    .providers = PROVIDERS(&slurm_provider.base),
};
