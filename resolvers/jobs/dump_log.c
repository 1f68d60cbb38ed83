#include "resolvers/jobs/dump_log.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/dump_dates.h"

/* The latest time in the last dump that has any job, or in one without a date. */
static int find_known(struct dump_index *dumps, struct error *err)
{
    int64_t from_s = INT64_MAX - 1, newest_s = MISSING;
    if (dumps->log_known_s != 0)
        return 0;
    if (dump_step_back(dumps, &from_s, err) < 0)
        return -1;
    const struct window dates = { from_s, INT64_MAX };
    if (dump_index_outline(dumps, dates, err) < 0 ||
        index_int(dumps->index,
                  "SELECT max(newest_s) FROM files CROSS JOIN dumps ON id = dump WHERE" IN_DATES,
                  PARAMS(DATES(dates)), &newest_s, err) < 0)
        return -1;
    dumps->log_known_s = MIN(newest_s, dumps->req->now_s);
    return 0;
}

static bool has_phase(const struct job_records *records, enum job_phase phase)
{
    vec_each(const struct job_record, record, records)
        if (record->phase == phase)
            return true;
    return false;
}

/* Most runs have an end, and their answer then does not need the newest dump. */
int dump_log_join(struct dump_index *dumps, struct arena *arena, struct job_records *records,
                  struct error *err)
{
    struct job_records runs = { 0 };
    vec_each(const struct job_record, record, records)
        *vec_push(arena, &runs) = *record;
    dumps->format->join(arena, &runs, MISSING, &dumps->req->notes);
    if (!has_phase(&runs, JOB_PHASE_RUNNING))
        *records = runs;
    else if (find_known(dumps, err) < 0)
        return -1;
    else
        dumps->format->join(arena, records, dumps->log_known_s, NULL);
    return 0;
}

int dump_log_reach_first(struct dump_index *dumps, int64_t number, int64_t *from_s,
                         struct error *err)
{
    int found = *from_s != MISSING;
    for (const int64_t least_s = found ? *from_s - DUMP_LOG_REACH_S : 0;
         found > 0 && *from_s > least_s;) {
        found = dump_step_back(dumps, from_s, err);
        if (found > 0)
            found = index_run(dumps->index,
                              "SELECT 1 FROM files CROSS JOIN contents INDEXED BY contents_by_dump"
                              " USING (dump) WHERE dated_end_s = ? AND kind = ? AND value >= ?",
                              PARAMS(param_int(*from_s + 1), param_int(DUMP_BLOCK),
                                     param_int(dump_block(number))),
                              err);
    }
    return MIN(found, 0);
}

static int select_runs(struct dump_index *dumps, struct arena *arena, int64_t number,
                       struct window dates, struct job_records *runs, struct error *err)
{
    sqlite3_stmt *select =
        index_query(dumps->index,
                    "SELECT run FROM runs CROSS JOIN files USING (dump)"
                    " WHERE number = ?3 AND" IN_DATES OLDEST_DUMP_FIRST ", runs.rowid",
                    PARAMS(DATES(dates), param_int(number)), err);
    int more;
    *runs = (struct job_records){ 0 };
    while ((more = index_step(dumps->index, select, err)) > 0)
        if (job_store_records(arena, select, 0, runs, err) < 0)
            return -1;
    return more < 0 ? -1 : dump_log_join(dumps, arena, runs, err);
}

static bool lacks_end(const struct job_records *runs)
{
    vec_each(const struct job_record, run, runs)
        if (run->start_s != MISSING && (run->phase == JOB_PHASE_RUNNING || run->end_s == MISSING))
            return true;
    return false;
}

int dump_log_give_runs(struct dump_index *dumps, const struct job_numbers *numbers,
                       struct window dates, struct window window, struct job_sink sink,
                       struct error *err)
{
    const struct window onwards = { dates.start_s, INT64_MAX };
    int64_t block = MISSING;
    vec_each(const int64_t, number, numbers) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct job_records runs;
        if ((dump_block(*number) != block && dump_index_read_job(dumps, dates, *number, err) < 0) ||
            select_runs(dumps, &scratch, *number, dates, &runs, err) < 0)
            return -1;
        block = dump_block(*number);
        if (lacks_end(&runs) && (dump_index_read_job(dumps, onwards, *number, err) < 0 ||
                                 select_runs(dumps, &scratch, *number, onwards, &runs, err) < 0))
            return -1;
        vec_each(const struct job_record, run, &runs) {
            const bool has_expired =
                run->phase == JOB_PHASE_RUNNING && run->end_s <= window.start_s;
            if (!has_expired && sink.take(sink.context, run, err) < 0)
                return -1;
        }
    }
    return 0;
}

struct open_days {
    const struct dump_index *dumps;
    struct days *days;
};

static int add_open_days(void *context, const struct job_record *run, UNUSED struct error *err)
{
    const struct open_days *open = context;
    if (run->phase == JOB_PHASE_RUNNING)
        job_days_add(open->dumps->req->arena, open->days, run->start_s,
                     open->dumps->log_known_s + 1);
    return 0;
}

int dump_log_add_open_days(const struct job_provider *provider, struct dump_index *dumps,
                           bool only_last, struct days *days, struct error *err)
{
    if (find_known(dumps, err) < 0)
        return -1;
    const int64_t known_s = dumps->log_known_s;
    if (known_s == MISSING)
        return 0;
    for (size_t i = 0; only_last && i < days->count; i++)
        if (days->items[i] == day_of(known_s))
            return 0;
    const struct job_selection last_second = { { known_s, known_s + 1 } };
    const struct job_sink sink = { add_open_days, &(struct open_days){ dumps, days } };
    if (provider->runs(provider, dumps->req, &last_second, sink, err) < 0)
        request_do_without(dumps->req, err);
    return 0;
}
