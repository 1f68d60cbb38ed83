#include "resolvers/jobs/dump_provider.h"

#include "resolvers/jobs/assemble.h"

bool dump_is_configured(const struct job_provider *self, const struct config *config)
{
    return dump_templates(self->dumps, config)->count > 0;
}

/* For answers that any dump could change. Dumps are too many to depend on, so these are live. */
static int open_index_live(const struct job_provider *self, struct request *req,
                           struct dump_index *dumps, struct error *err)
{
    request_is_live(req);
    return dump_index_open(req, self->dumps, dumps, err);
}

/* Fails if a dump that may cover some of `window` could not be read. */
static int check_problems(const struct dump_index *dumps, struct window window, struct error *err)
{
    sqlite3_stmt *select =
        index_query(dumps->index,
                    "SELECT problem_code, problem FROM dumps"
                    " WHERE problem IS NOT NULL"
                    " AND (dated_s IS NULL OR (dated_end_s > ? AND dated_s < ?))",
                    PARAMS(param_int(MAX(window.start_s, 0)), param_int(window.end_s)), err);
    const int found = index_step(dumps->index, select, err);
    if (found > 0)
        error_set(err, sqlite3_column_int(select, 0), "%s",
                  column_text(dumps->req->arena, select, 1));
    sqlite3_reset(select);
    return found == 0 ? 0 : -1;
}

static void add_notes(struct request *req, const char *notes)
{
    for (struct slice rest = slice_of(notes), line; slice_field(&rest, '\n', &line);)
        request_note(req, "%.*s", (int)line.size, line.data);
}

struct dump_file {
    const char *path, *note;
    int64_t stamp;
};
struct dump_files VEC_OF(struct dump_file);

/* Appends the records with that number, oldest dump first, and the dumps that hold them. */
static int select_job(const struct dump_index *dumps, int64_t number, struct job_records *records,
                      struct dump_files *files, struct error *err)
{
    sqlite3_stmt *select = index_query(
        dumps->index,
        "SELECT run, steps, dump, path, note, stamp FROM runs CROSS JOIN dumps ON dumps.id = dump"
        " WHERE (number = ?1 OR (raw = ?1 AND raw != number)) AND path IS NOT NULL"
        " ORDER BY dated_s, mtime_s, path, runs.rowid",
        PARAMS(param_int(number)), err);
    int more;
    for (int64_t last = 0; (more = index_step(dumps->index, select, err)) > 0;) {
        if (job_store_records(dumps->req->arena, select, 0, records, err) < 0 ||
            job_store_records(dumps->req->arena, select, 1, records, err) < 0)
            return -1;
        if (sqlite3_column_int64(select, 2) != last)
            *vec_push(dumps->req->arena, files) =
                (struct dump_file){ column_text(dumps->req->arena, select, 3),
                                    column_text(dumps->req->arena, select, 4),
                                    sqlite3_column_int64(select, 5) };
        last = sqlite3_column_int64(select, 2);
    }
    return more;
}

/* Whether the dumps are as they were when read. The answer comes to depend on them. */
static int are_unchanged(const struct dump_index *dumps, const struct dump_files *files,
                         struct error *err)
{
    vec_each(const struct dump_file, file, files) {
        struct stat st;
        const int exists = request_stat(dumps->req, dumps->format->source, file->path, &st, err);
        if (exists <= 0 || dump_stamp(&st) != file->stamp)
            return MIN(exists, 0);
    }
    return 1;
}

static bool has_run(const struct job_records *records)
{
    vec_each(const struct job_record, record, records)
        if (!record->step)
            return true;
    return false;
}

int dump_find(const struct job_provider *self, struct request *req, const struct job_query *query,
              struct job_records *records, struct error *err)
{
    struct dump_index dumps;
    struct dump_files files = { 0 };
    if (dump_index_open(req, self->dumps, &dumps, err) < 0 ||
        select_job(&dumps, query->parts.number, records, &files, err) < 0)
        return -1;

    int status = are_unchanged(&dumps, &files, err);
    if (status == 0) {
        records->count = files.count = 0;
        status = dump_index_refresh(&dumps, true, err);
        if (status == 0)
            status = select_job(&dumps, query->parts.number, records, &files, err);
    }
    if (status < 0)
        return -1;
    vec_each(const struct dump_file, file, &files)
        add_notes(req, file->note);

    /* A damaged dump may be the one that has the job, or that has its end. */
    if (!has_run(records) && files.count > 0 && files.items->note)
        return fail(err, EIO, "job %s has %sno row of its own that can be read: %s", query->id,
                    records->count > 0 ? "steps, but " : "", files.items->note);
    if (records->count == 0)
        return check_problems(&dumps, query->date, err);
    if (!has_run(records))
        return fail(err, EIO, "%s: job %s has steps, but no row of its own that can be read",
                    files.count > 0 ? files.items->path : self->base.name, query->id);
    const struct job_record *last = &records->items[records->count - 1];
    const struct window since = { job_record_moment_s(last), INT64_MAX };
    if (!job_record_is_over(last) && check_problems(&dumps, since, err) < 0)
        request_do_without(req, err);
    return 0;
}

struct numbers VEC_OF(int64_t);

/* Other dumps may show how a run ended, even if that takes it out of the window, or have the rest
 * of one that was cut. `numbers` comes with the jobs that may have been cut. */
static int add_other_records(const struct dump_index *dumps, struct numbers *numbers,
                             struct job_records *runs, struct error *err)
{
    struct arena *arena = dumps->req->arena;
    job_records_deduplicate(arena, runs);
    vec_each(const struct job_record, run, runs)
        if (run->end_s == MISSING)
            *vec_push(arena, numbers) = job_id_of(run->id).number;

    struct map asked = { 0 };
    vec_each(const int64_t, number, numbers) {
        struct dump_files files = { 0 };
        if (map_add(arena, &asked, SLICE_OF_OBJECT(*number)) &&
            select_job(dumps, *number, runs, &files, err) < 0)
            return -1;
    }
    return 0;
}

/* Passes on the notes of the dumps that may have runs in `window`. Where one of them gives no run a
 * time, an empty answer would say nothing true, so that fails. */
static int note_losses(const struct dump_index *dumps, struct window window, bool is_empty,
                       struct error *err)
{
    sqlite3_stmt *select = index_query(
        dumps->index,
        "SELECT note, last_s IS NULL FROM dumps WHERE note IS NOT NULL AND path IS NOT NULL"
        " AND ((last_s > ?1 AND first_s < ?2) OR (dated_end_s > ?1 AND dated_s < ?2)"
        "      OR (dated_s IS NULL AND last_s IS NULL))",
        PARAMS(param_int(MAX(window.start_s, 0)), param_int(window.end_s)), err);
    int more;
    while ((more = index_step(dumps->index, select, err)) > 0) {
        const char *note = column_text(dumps->req->arena, select, 0);
        if (is_empty && sqlite3_column_int(select, 1) && strchr(note, MARK_LOSS)) {
            sqlite3_reset(select);
            return fail(err, EIO, "%s", note);
        }
        add_notes(dumps->req, note);
    }
    return more;
}

/* `sacct -T` cuts runs at the first and last times of a dump. A file may hold several dumps, whose
 * edges are not known, so a run that starts or ends on a quarter of an hour is suspected too. */
int dump_find_runs(const struct job_provider *self, struct request *req, UNUSED const char *system,
                   struct window window, struct job_records *runs, struct error *err)
{
    struct dump_index dumps;
    if (open_index_live(self, req, &dumps, err) < 0 || check_problems(&dumps, window, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(
        dumps.index,
        "SELECT run, number,"
        " start_s = first_s OR until_s = last_end_s OR start_s % 900 = 0 OR until_s % 900 = 0"
        " FROM dumps CROSS JOIN runs INDEXED BY runs_by_dump ON dump = dumps.id"
        " WHERE path IS NOT NULL AND last_s > ?1 AND first_s < ?2 AND until_s > ?1 AND start_s < ?2"
        " ORDER BY dated_s, mtime_s, path",
        PARAMS(param_int(MAX(window.start_s, 0)), param_int(window.end_s)), err);
    struct numbers suspects = { 0 };
    int more;
    while ((more = index_step(dumps.index, select, err)) > 0) {
        if (sqlite3_column_int(select, 2))
            *vec_push(req->arena, &suspects) = sqlite3_column_int64(select, 1);
        if (job_store_records(req->arena, select, 0, runs, err) < 0)
            return -1;
        if (runs->count > JOBS_MAX_RUNS)
            return jobs_fail_too_many(err);
    }
    if (more < 0 || note_losses(&dumps, window, runs->count == 0, err) < 0)
        return -1;
    return add_other_records(&dumps, &suspects, runs, err);
}

int dump_find_newest(const struct job_provider *self, struct request *req, struct job_refs *refs,
                     struct error *err)
{
    struct dump_index dumps;
    if (open_index_live(self, req, &dumps, err) < 0)
        return -1;
    sqlite3_stmt *select =
        index_query(dumps.index,
                    "SELECT number, raw, moment_s FROM runs CROSS JOIN dumps ON dumps.id = dump"
                    " WHERE path IS NOT NULL AND moment_s IS NOT NULL ORDER BY moment_s DESC",
                    NULL, err);
    struct map seen = { 0 };
    int more = 0;
    while (seen.count <= JOBS_LISTED && (more = index_step(dumps.index, select, err)) > 0) {
        const struct job_ref ref = { column_int(select, 0), column_int(select, 1),
                                     column_int(select, 2) };
        map_add(req->arena, &seen, SLICE_OF_OBJECT(ref.number));
        *vec_push(req->arena, refs) = ref;
    }
    sqlite3_reset(select);
    return more < 0 ? -1 : check_problems(&dumps, (struct window){ 0, INT64_MAX }, err);
}

int dump_find_days(const struct job_provider *self, struct request *req, struct days *days,
                   struct error *err)
{
    struct dump_index dumps;
    if (open_index_live(self, req, &dumps, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(dumps.index, "SELECT DISTINCT day FROM days", NULL, err);
    int more;
    while ((more = index_step(dumps.index, select, err)) > 0)
        days_add(req->arena, days, sqlite3_column_int(select, 0));
    return more;
}

int dump_find_users(const struct job_provider *self, struct request *req, struct names *users,
                    struct error *err)
{
    struct dump_index dumps;
    if (open_index_live(self, req, &dumps, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(dumps.index, "SELECT DISTINCT user FROM users", NULL, err);
    int more;
    while ((more = index_step(dumps.index, select, err)) > 0)
        names_add(req->arena, users, column_text(req->arena, select, 0));
    return more;
}

int dump_probe(struct request *req, const struct dump_format *format, const char *path,
               const char **found, struct error *err)
{
    size_t runs = 0;
    AUTO_INPUT struct input *in = request_input(req, format->source, path, err);
    if (!in || format->read(in, (struct job_sink){ job_count_runs, &runs }, err) < 0)
        return -1;
    *found = arena_printf(req->arena, "%zu job%s", runs, runs == 1 ? "" : "s");
    return 0;
}
