/* The runs of a window, from the dumps. */
#include "resolvers/jobs/dump_dates.h"
#include "resolvers/jobs/dump_log.h"
#include "resolvers/jobs/dump_provider.h"

/* `sacct -T` cuts runs at the first and last times of a dump. A file may hold several dumps, whose
 * edges are not known, so a run that starts or ends on a quarter of an hour is suspected too. */
#define SELECT_RUNS                                                                           \
    "SELECT run, number, raw, start_s = first_s OR until_s = last_end_s OR start_s % 900 = 0" \
    " OR until_s % 900 = 0"

/* These take DATES() of the dumps, and then of the window. */
#define FROM_DUMPS_THEN(runs)                                                   \
    " FROM files INDEXED BY files_in_order CROSS JOIN dumps ON id = files.dump" \
    " CROSS JOIN runs " runs " ON runs.dump = id WHERE"
#define FROM_RUNS \
    " FROM runs CROSS JOIN files USING (dump) CROSS JOIN dumps ON id = runs.dump WHERE"
#define IN_WINDOW                                                                 \
    IN_DATES "AND last_s > ?3 AND first_s < ?4 AND until_s > ?3 AND start_s < ?4" \
             " AND (until_s < 9223372036854775807 OR open_until_s > ?3)"

/* Finds a dump's runs by time, but reads them in the order in which they lie, and so each page
 * once. */
#define IN_ROW_ORDER                                                 \
    " runs.rowid IN (SELECT rowid FROM runs INDEXED BY runs_by_time" \
    " WHERE dump = id AND until_s > ?3 AND start_s < ?4) AND"

#define FIRST_COUNTED_S (INT64_C(32) * DAY_S)

struct task {
    int64_t number, raw;
};

struct search {
    struct dump_index *dumps;
    struct window window, dates;
    struct job_sink sink;
    enum job_logged_as logged_as;
    struct arena arena;
    VEC(struct task) partial;   /* those with a run that has no end, or that may have been cut */
    struct job_numbers numbers; /* in a log, those that have a record in the window */
};

static void search_free(struct search *search)
{
    arena_free(&search->arena);
}

static int give_run(void *context, const struct job_record *record, struct error *err)
{
    const struct search *search = context;
    struct job_record run = *record;
    run.logged_as = search->logged_as;
    return search->sink.take(search->sink.context, &run, err);
}

/* For a query that starts with SELECT_RUNS, or that has only its first column. */
static int give_runs(struct search *search, const char *sql, const struct param *params,
                     struct error *err)
{
    struct index *index = search->dumps->index;
    sqlite3_stmt *select = index_query(index, sql, params, err);
    int more;
    while ((more = index_step(index, select, err)) > 0) {
        if (search->dumps->format->join) {
            *vec_push(&search->arena, &search->numbers) = column_int(select, 1);
            continue;
        }
        struct slice bytes = job_store_bytes(select, 0);
        struct job_record run;
        if (job_unpack_next(&bytes, &run, err) < 0 || give_run(search, &run, err) < 0) {
            sqlite3_reset(select);
            return -1;
        }
        if (sqlite3_column_count(select) > 1 &&
            (!job_record_is_over(&run) || run.end_s == MISSING || sqlite3_column_int(select, 3)))
            *vec_push(&search->arena, &search->partial) =
                (struct task){ column_int(select, 1), column_int(select, 2) };
    }
    return more;
}

static int give_selected(struct search *search, const struct job_selection *selection,
                         struct error *err)
{
    const struct window dates = search->dates, window = search->window;
    if (!selection->is_narrow)
        return give_runs(search,
                         SELECT_RUNS FROM_DUMPS_THEN("NOT INDEXED")
                             IN_ROW_ORDER IN_WINDOW OLDEST_DUMP_FIRST,
                         PARAMS(DATES(dates), DATES(window)), err);

    if (selection->user &&
        give_runs(search,
                  SELECT_RUNS FROM_DUMPS_THEN("INDEXED BY runs_by_owner") IN_WINDOW
                  " AND owner IN (?5, ?6)" OLDEST_DUMP_FIRST ", runs.rowid",
                  PARAMS(DATES(dates), DATES(window), param_text(selection->user),
                         param_int(request_uid(search->dumps->req, selection->user))),
                  err) < 0)
        return -1;
    vec_each(const int64_t, number, &selection->numbers)
        if (give_runs(search,
                      SELECT_RUNS FROM_RUNS " (number = ?5 OR (raw = ?5 AND raw != number))"
                                            " AND" IN_WINDOW OLDEST_DUMP_FIRST ", runs.rowid",
                      PARAMS(DATES(dates), DATES(window), param_int(*number)), err) < 0)
            return -1;
    return 0;
}

/* Goes back for as long as the task has a run that may have been cut at its start. A start that is
 * the first of its dump is no cut if a dump of other dates has it too. */
static int widen_to_first_part(struct dump_index *dumps, const struct task *task,
                               struct window *dates, struct error *err)
{
    for (;;) {
        int64_t cut_s, from_s;
        if (dump_index_read_job(dumps, *dates, task->number, err) < 0)
            return -1;
        const int is_cut = index_int(
            dumps->index,
            "SELECT start_s" FROM_RUNS " number = ?3 AND raw IS ?4 AND" IN_DATES "GROUP BY start_s"
            " HAVING start_s % 900 = 0 OR (max(start_s = first_s) AND count(DISTINCT dated_s) = 1)"
            " ORDER BY start_s",
            PARAMS(DATES(*dates), param_int(task->number), param_int(task->raw)), &cut_s, err);
        if (is_cut <= 0)
            return is_cut;
        if (dump_dates_from(dumps, cut_s - 1, &from_s, err) < 0)
            return -1;
        if (from_s >= dates->start_s)
            return 0;
        dates->start_s = from_s;
    }
}

static int by_task(const void *left, const void *right)
{
    const struct task *a = left, *b = right;
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->raw, b->raw);
}

/* Other dumps may show how a run ended, even if that takes it out of the window, or have the rest
 * of one that was cut. */
static int give_other_records(struct search *search, struct error *err)
{
    vec_sort(&search->partial, by_task);
    vec_unique(&search->partial, by_task);
    vec_each(const struct task, task, &search->partial) {
        struct window dates = search->dates;
        if (widen_to_first_part(search->dumps, task, &dates, err) < 0 ||
            give_runs(search,
                      "SELECT run" FROM_RUNS " number = ?3 AND raw IS ?4 AND moment_s IS NOT NULL"
                      " AND" IN_DATES OLDEST_DUMP_FIRST ", runs.rowid",
                      PARAMS(DATES(dates), param_int(task->number), param_int(task->raw)), err) < 0)
            return -1;
    }
    return 0;
}

/* Passes on the notes of the dumps that may have runs in the window. Where one of them gives no run
 * a time, an empty answer would say nothing true, so that fails. */
static int note_losses(const struct search *search, struct error *err)
{
    struct index *index = search->dumps->index;
    const struct param *params = PARAMS(DATES(search->dates), DATES(search->window));
    const int has_runs = index_run(
        index, "SELECT 1" FROM_DUMPS_THEN("INDEXED BY runs_by_time") IN_WINDOW, params, err);
    if (has_runs < 0)
        return -1;
    sqlite3_stmt *select =
        index_query(index,
                    "SELECT note, last_s IS NULL FROM files CROSS JOIN dumps ON id = dump"
                    " WHERE note IS NOT NULL AND" IN_DATES "AND ((last_s > ?3 AND first_s < ?4)"
                    " OR (dated_end_s > ?3 AND dated_s < ?4 AND (dated_s >= 0 OR last_s IS "
                    "NULL)))" OLDEST_DUMP_FIRST,
                    params, err);
    int more;
    while ((more = index_step(index, select, err)) > 0) {
        const char *note = peek_text(select, 0);
        if (!has_runs && sqlite3_column_int(select, 1) && strchr(note, MARK_LOSS)) {
            error_set(err, EIO, "%s", note);
            sqlite3_reset(select);
            return -1;
        }
        dump_add_notes(search->dumps->req, note);
    }
    return more;
}

/* Reads a long window's dumps in growing parts, so that one with too many runs is refused before
 * all of them are in the index. */
static int refuse_early(const struct search *search, struct error *err)
{
    const struct window window = search->window;
    const int64_t start_s = MAX(window.start_s, 0);
    const int64_t end_s = MIN(window.end_s, search->dumps->req->now_s);
    for (int64_t length_s = FIRST_COUNTED_S; end_s - length_s > start_s; length_s *= 2) {
        const struct window dates = { end_s - length_s, search->dates.end_s };
        int64_t count;
        if (dump_index_read_window(search->dumps, dates, window, err) < 0 ||
            index_int(search->dumps->index,
                      "SELECT count(*)" FROM_DUMPS_THEN("INDEXED BY runs_by_time") IN_WINDOW,
                      PARAMS(DATES(dates), DATES(window)), &count, err) < 0)
            return -1;
        if (count > JOBS_MAX_RUNS)
            return jobs_fail_too_many(err);
    }
    return 0;
}

/* A run without an end in the dumps of the day before is assumed to reach into the window. */
int dump_find_runs(const struct job_provider *self, struct request *req,
                   const struct job_selection *selection, struct job_sink sink, struct error *err)
{
    struct dump_index *dumps = dump_index_open(req, self->dumps, err);
    const struct window window = selection->window;
    CLEANUP(search_free)
    struct search search = { dumps, window, .sink = sink, .logged_as = self->logged_as };
    const int64_t reach_s = self->dumps->join ? DUMP_LOG_REACH_S : DAY_S;
    if (!dumps ||
        dump_dates_from(dumps, MAX(window.start_s, 0) - reach_s, &search.dates.start_s, err) < 0 ||
        dump_dates_to(dumps, window.end_s, &search.dates.end_s, err) < 0 ||
        (!selection->is_narrow && refuse_early(&search, err) < 0) ||
        dump_index_read_window(dumps, search.dates, window, err) < 0 ||
        dump_check_problems(dumps, window, err) < 0 || note_losses(&search, err) < 0 ||
        give_selected(&search, selection, err) < 0)
        return -1;
    if (!self->dumps->join)
        return give_other_records(&search, err);
    job_numbers_sort_unique(&search.numbers);
    return dump_log_give_runs(dumps, &search.numbers, search.dates, window,
                              (struct job_sink){ give_run, &search }, err);
}
