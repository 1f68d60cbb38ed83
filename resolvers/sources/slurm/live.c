/* Jobs from a running Slurm, through sacct: windows, listings and the source's row. */
#include "connectors/slurm/id.h"
#include "resolvers/files/check.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/fetch.h"
#include "resolvers/sources/slurm/answers.h"

#include <inttypes.h>
#include <unistd.h>

#define LONGEST_CALL_S (INT64_C(31) * DAY_S)
#define RECENT_KEY "slurm recent"

static const struct slurm_settings *settings_of(const struct config *config)
{
    return config_of(config, &slurm_source);
}

static bool is_configured(UNUSED const struct job_provider *self,
                          UNUSED const struct config *config)
{
    return true;
}

/* Windows. */

/* Gives the user's runs, and then those of the numbers that were not among them. */
static int ask_narrowly(const struct slurm_session *s, struct window window,
                        const struct job_selection *part, struct job_sink sink, struct error *err)
{
    struct arena *arena = s->req->arena;
    const int64_t uid = part->user ? request_uid(s->req, part->user) : MISSING;
    struct job_records runs = { 0 };
    if (uid != MISSING &&
        slurm_load_records(s, (struct slurm_call){ window, { .uid = &uid } }, &runs, err) < 0)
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
    const struct slurm_call call = { window, { .numbers = rest.items, .count = rest.count } };
    return rest.count > 0 ? slurm_call(s, call, sink, err) : 0;
}

static int ask_part(struct request *req, const struct job_selection *part, struct job_sink sink,
                    struct error *err)
{
    /* Slurm leaves out a job that ended in the second at which a window starts. */
    const struct window window = { part->window.start_s - 1, part->window.end_s };
    struct slurm_session s;
    request_asked_until(req, window.end_s);
    if (part->window.start_s > req->now_s)
        return 0;
    if (slurm_session_open(&s, req, err) < 0)
        return -1;
    return part->is_narrow ? ask_narrowly(&s, window, part, sink, err)
                           : slurm_call(&s, (struct slurm_call){ window }, sink, err);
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
    const struct slurm_call call = { { since_s, req->now_s + MINUTE_S }, { .with_steps = true } };
    struct job_records records = { 0 };
    struct slurm_session s;
    request_is_live(req);
    if (slurm_session_open(&s, req, err) < 0 || slurm_load_records(&s, call, &records, err) < 0)
        return -1;

    struct job_refs jobs = { 0 };
    *bytes = summarize_recent(req, &records, &jobs);
    return slurm_keep_listed(&s, &jobs, &records, since_s, err);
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

/* It always counts as configured, so Slurm's spellings of an id are read at every site. It is
 * opt-in, because sacct without a slurm.conf goes looking for a controller through DNS. */
static const struct job_provider slurm_provider = {
    .base = { PROVIDES_JOBS, "slurm", .rank = 20, .saved_as = "sacct_files", .is_opt_in = true },
    .has_nodes = true,
    .is_configured = is_configured,
    .parse_id = slurm_id_parse_prefixed,
    .find = slurm_find,
    .runs = find_runs,
    .newest = find_newest,
    .listed = slurm_mark_listed,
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
    const struct slurm_call hour = { .window = { req->now_s - HOUR_S, req->now_s + MINUTE_S } };
    struct job_records runs = { 0 };
    struct slurm_session s;
    struct error err;
    if (slurm_session_open(&s, req, &err) < 0 || slurm_load_records(&s, hour, &runs, &err) < 0) {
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
    struct slurm_settings *settings = block;
    if (!settings->conf)
        settings->conf = setting_getenv(reader, "SLURM_CONF");
    return 0;
}

static int setting_columns(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_names(reader, value, to) < 0)
        return -1;
    vec_each(const char *, name, (const struct names *)to)
        if (!**name || !sacct_is_name(slice_of(*name)))
            return setting_fail(reader, value,
                                "'%s' is no column; expected a list such as [\"QOS\", \"MaxRSS\"]",
                                *name);
    return 0;
}

static const struct setting settings[] = {
    { "sacct_command", setting_command, offsetof(struct slurm_settings, command), "sacct",
      "the sacct to run where a provider list names slurm, with any arguments of its own",
      SNAPSHOT_LEAVE },
    { "slurm_conf", setting_path, offsetof(struct slurm_settings, conf), NULL,
      "the slurm.conf that sacct reads; by default $SLURM_CONF, or sacct's own choice",
      SNAPSHOT_LEAVE },
    { "sacct_columns", setting_columns, offsetof(struct slurm_settings, columns), NULL,
      "further columns to ask sacct for, which a job's info.json then has", SNAPSHOT_LEAVE },
    { "slurm_recent", setting_duration, offsetof(struct slurm_settings, recent_ms), "1d",
      "how far back Slurm is asked for the listings of jobs, days and users", SNAPSHOT_LEAVE },
    { 0 },
};

extern const struct discovery slurm_discovery;

const struct source slurm_source = {
    .name = "slurm",
    .doc = "Slurm's accounting database, through sacct",
    .settings = settings,
    .settings_size = sizeof(struct slurm_settings),
    .finish = finish,
    .check = check,
    .discovery = &slurm_discovery,
    .providers = PROVIDERS(&slurm_provider.base),
};
