#include "resolvers/sources/slurm/answers.h"

#include "resolvers/jobs/assemble.h"

#include <inttypes.h>

#define FINAL_AFTER_S 300 /* steps may be recorded a little after their job ends */
#define FINAL_LIFE_MS (DAY_S * INT64_C(1000)) /* not for ever, since ids wrap */
#define LISTED_LIFE_MS (HOUR_S * INT64_C(1000))
#define FORGET_AFTER_MS (30 * FINAL_LIFE_MS)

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

static int write_answer(const struct slurm_session *s, const struct answers *answers,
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

static int store_answers(const struct slurm_session *s, const struct answers *answers,
                         struct error *err)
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

int slurm_keep_listed(const struct slurm_session *s, const struct job_refs *jobs,
                      const struct job_records *records, int64_t since_s, struct error *err)
{
    struct answers answers = { .asked_ms = clock_wall_ms(), .since_s = since_s };
    vec_each(const struct job_ref, job, jobs)
        vec_push(s->req->arena, &answers.all)->number = job->number;
    assign_records(s->req->arena, records, &answers);
    return store_answers(s, &answers, err);
}

int slurm_mark_listed(struct request *req, const struct names *ids, struct error *err)
{
    struct slurm_session s;
    if (slurm_session_open(&s, req, err) < 0 || index_begin(s.index, err) < 0)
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

/* One job. */

struct stored_answer {
    struct job_records records;
    int64_t asked_ms;
    bool is_fresh, is_final, is_listed;
};

static int load_answer(const struct slurm_session *s, int64_t number, struct stored_answer *stored,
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

static int add_stale_listed(const struct slurm_session *s, struct answers *answers,
                            struct error *err)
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

static int refresh_answer(struct slurm_session *s, int64_t number, struct stored_answer *stored,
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
    const struct slurm_call call = { .filter = { .numbers = numbers, .count = answers.all.count } };
    if (slurm_load_records(s, call, &records, err) < 0)
        return -1;
    assign_records(req->arena, &records, &answers);
    stored->records = answers.all.items[0].records;
    stored->is_final = is_final(req, answers.all.items);
    stored->asked_ms = answers.asked_ms = clock_wall_ms();
    return store_answers(s, &answers, err);
}

int slurm_find(UNUSED const struct job_provider *self, struct request *req,
               const struct job_query *query, struct job_records *records, struct error *err)
{
    const int64_t number = query->parts.number;
    struct slurm_session s;
    struct stored_answer stored = { 0 };
    if (!sacct_is_job_number(number))
        return 0;
    if (slurm_session_open(&s, req, err) < 0 || load_answer(&s, number, &stored, err) < 0)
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
