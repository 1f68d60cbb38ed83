#include "resolvers/jobs/dump_load.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/dump_renames.h"
#include "resolvers/request/lock.h"

#include <unistd.h>

#define BATCH_BYTES (4 * MIB)  /* of records held in memory before they are written */
#define QUIET_S (7 * DAY_S)    /* some job of any site starts or ends in this long */
#define LIKELY_S (3 * DAY_S)   /* the runs of a dump this new will soon be wanted */
#define SAMPLE_BYTES (4 * KIB) /* that are compared at each end of what was read before */

/* What a dump's records add up to. */
struct totals {
    int64_t newest_s; /* of the times in it */
    int64_t open_s;   /* the first start of a run without an end */
    int64_t last_end_s;
    struct window span; /* without the time for which those runs are assumed to go on */
    int64_t untimed;    /* runs of which it does not say when they started, or when they ended */
};

/* Where a reading stopped, so that the next can go on from there if the file has only grown. */
struct bookmark {
    int64_t offset; /* 0 for none */
    int64_t lines;
    int64_t inode, size, stamp;
    uint64_t sample;
    struct totals totals;
};

struct row {
    int64_t number, raw, moment_s, start_s, until_s;
    size_t run_at, steps_at, end_at; /* in the batch's bytes */
    struct param owner;
    bool is_unfinished; /* it comes from a last line that is still being written */
};

struct batch {
    struct arena arena;
    struct out bytes;
    VEC(struct row) rows;
    struct days days;
    VEC(int64_t) blocks;
    struct map seen_blocks, seen_users;
    struct names users;
};

struct loader {
    const struct dump_index *dumps;
    const struct dump_file *file;
    struct arena arena;
    struct stat status;
    int64_t written_s; /* the latest that the dump can have been made */
    bool with_runs;

    int64_t id;     /* 0 until it has a row */
    int64_t offset; /* at which this reading began */
    struct input *in;
    struct totals totals;
    bool has_timeless_run;
    struct batch batch;
    struct notes notes;
    struct error problem; /* with no code if there is none */
    bool has_written, index_failed;

    struct bookmark bookmark;
    struct slice bookmark_state;
    const char *bookmark_note;
};

static void loader_free(struct loader *l)
{
    input_close(&l->in);
    arena_free(&l->batch.arena);
    arena_free(&l->arena);
}

static void batch_reset(struct batch *batch)
{
    arena_free(&batch->arena);
    *batch = (struct batch){ 0 };
    batch->bytes = out_to_memory(&batch->arena);
}

/* Makes the reading start from nothing, in a row of its own. */
static void loader_reset(struct loader *l)
{
    l->id = l->offset = 0;
    l->has_written = false;
    l->totals = (struct totals){ MISSING, INT64_MAX, MISSING, { INT64_MAX, MISSING } };
    l->bookmark = (struct bookmark){ 0 };
    l->bookmark_state = (struct slice){ 0 };
    l->bookmark_note = NULL;
    batch_reset(&l->batch);
}

/* Writing. */

static int write_row(struct loader *l, const struct row *row, struct error *err)
{
    const char *bytes = out_contents(&l->batch.bytes).data;
    return index_run(
        l->dumps->index, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        PARAMS(param_int(l->id), param_int(row->is_unfinished ? INT64_MAX : l->offset),
               param_int(row->number), param_int(row->raw), row->owner, param_int(row->moment_s),
               param_int(row->start_s), param_int(row->until_s),
               param_blob((struct slice){ bytes + row->run_at, row->steps_at - row->run_at }),
               param_blob((struct slice){ bytes + row->steps_at, row->end_at - row->steps_at })),
        err);
}

static int write_item(const struct loader *l, enum dump_kind kind, struct param value,
                      struct error *err)
{
    return index_run(l->dumps->index, "INSERT OR IGNORE INTO contents VALUES (?, ?, ?)",
                     PARAMS(param_int(kind), value, param_int(l->id)), err);
}

/* Gives the dump a row or, if the reading began at a bookmark, takes back what lies beyond that. */
static int begin_writing(struct loader *l, struct error *err)
{
    struct index *index = l->dumps->index;
    l->has_written = true;
    if (l->offset > 0)
        return index_run(index,
                         "DELETE FROM runs INDEXED BY appended_runs"
                         " WHERE dump = ? AND offset >= ? AND offset > 0",
                         PARAMS(param_int(l->id), param_int(l->offset)), err);
    if (index_run(index, "INSERT INTO dumps (read_s) VALUES (?)",
                  PARAMS(param_int(l->dumps->req->now_s)), err) < 0)
        return -1;
    l->id = sqlite3_last_insert_rowid(index_db(index));
    return 0;
}

static int write_batch(struct loader *l, struct error *err)
{
    struct batch *batch = &l->batch;
    if (!l->has_written && begin_writing(l, err) < 0)
        return -1;
    for (size_t i = 0; l->with_runs && i < batch->rows.count; i++)
        if (write_row(l, &batch->rows.items[i], err) < 0)
            return -1;
    days_sort_unique(&batch->days);
    vec_each(const int32_t, day, &batch->days)
        if (write_item(l, DUMP_DAY, param_int(*day), err) < 0)
            return -1;
    vec_each(const char *const, user, &batch->users)
        if (write_item(l, DUMP_USER, param_text(*user), err) < 0)
            return -1;
    vec_each(const int64_t, block, &batch->blocks)
        if (write_item(l, DUMP_BLOCK, param_int(*block), err) < 0)
            return -1;
    return 0;
}

/* A run without an end was running when the dump was made, and is assumed to run for a day more. An
 * mtime long after everything in the dump is that of a copy. */
static int64_t assume_open_runs(struct loader *l)
{
    const struct totals *totals = &l->totals;
    if (totals->open_s == INT64_MAX)
        return MISSING;
    const bool is_copy = l->written_s > totals->newest_s + QUIET_S;
    const int64_t made_s = MAX(is_copy ? MISSING : l->written_s, totals->newest_s + 1);
    job_days_add(&l->batch.arena, &l->batch.days, totals->open_s, made_s);
    return made_s + DAY_S;
}

static const char *notes_text(struct loader *l)
{
    return l->notes.lines.count > 0 ? names_join(&l->arena, &l->notes.lines, "\n") : NULL;
}

static int write_facts(struct loader *l, int64_t stamp, int64_t open_until_s, struct error *err)
{
    const struct totals *totals = &l->totals;
    return index_run(
        l->dumps->index,
        "UPDATE dumps SET (stamp, has_runs, first_s, last_s, last_end_s, newest_s, open_until_s,"
        " problem_code, problem, note, bookmark, bookmark_state, bookmark_note, inode, version)"
        " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
        PARAMS(param_int(stamp), param_int(l->with_runs || l->problem.code),
               param_int(totals->span.start_s), param_int(MAX(totals->span.end_s, open_until_s)),
               param_int(totals->last_end_s), param_int(totals->newest_s), param_int(open_until_s),
               param_int(l->problem.code), param_text(l->problem.code ? l->problem.text : NULL),
               param_text(notes_text(l)), param_blob(SLICE_OF_OBJECT(l->bookmark)),
               param_blob(l->bookmark_state), param_text(l->bookmark_note),
               param_int(dump_inode(&l->status)), param_int(dump_version(&l->status)),
               param_int(l->id)),
        err);
}

static int delete_dump(const struct loader *l, struct error *err)
{
    return index_run(l->dumps->index, "DELETE FROM dumps WHERE id = ?", PARAMS(param_int(l->id)),
                     err);
}

/* Puts the dump's new rows in place of its old ones. A dump that failed keeps none of its runs. It
 * is listed under the day in its name, so that reading that day reports the failure. So is
 * a dump whose runs have no times. */
static int replace_dump(struct loader *l, struct error *err)
{
    struct index *index = l->dumps->index;
    if (l->problem.code) {
        if (delete_dump(l, err) < 0)
            return -1;
        loader_reset(l);
    }
    const int64_t open_until_s = assume_open_runs(l);
    const int64_t dated_s = l->file->dates.start_s;
    const bool lacks_times = l->totals.untimed > 0 && l->totals.span.start_s == INT64_MAX;
    const bool is_fresh = request_mtime_is_fresh(l->dumps->req, &l->status);
    if (write_batch(l, err) < 0 ||
        ((l->problem.code || lacks_times) && dated_s >= 0 &&
         write_item(l, DUMP_FAILED_DAY, param_int(day_of(dated_s)), err) < 0) ||
        write_facts(l, is_fresh ? DUMP_UNTRUSTED : dump_stamp(&l->status), open_until_s, err) < 0 ||
        index_run(index, "UPDATE files SET dump = ?, is_stale = ?, mtime_s = ? WHERE path = ?",
                  PARAMS(param_int(l->id), param_int(is_fresh), param_int(l->status.st_mtime),
                         param_text(l->file->path)),
                  err) < 0)
        return -1;
    const bool is_listed = sqlite3_changes(index_db(index)) > 0;
    return is_listed ? 0 : delete_dump(l, err);
}

/* Taking records. */

static bool is_untimed(const struct job_record *run)
{
    if (run->start_s != MISSING)
        return run->end_s == MISSING && job_record_is_over(run);
    const bool never_ran = run->nodes && !*run->nodes;
    return !never_ran && (run->phase != JOB_PHASE_UNKNOWN || run->elapsed_s > 0);
}

/* The batch's own copy of the name. */
static const char *add_user(struct batch *batch, const char *user)
{
    const size_t at =
        map_intern(&batch->arena, &batch->seen_users, slice_of(user), batch->users.count);
    if (at == batch->users.count)
        names_add(&batch->arena, &batch->users, arena_strdup(&batch->arena, user));
    return batch->users.items[at];
}

static void count_run(struct loader *l, const struct job_record *run, struct row *row)
{
    struct totals *totals = &l->totals;
    const int64_t moment_s = job_record_moment_s(run);
    row->moment_s = moment_s != MISSING ? moment_s : l->written_s;
    l->has_timeless_run |= moment_s == MISSING;
    const bool is_log = l->dumps->format->join;
    const bool has_deadline = is_log && run->phase == JOB_PHASE_RUNNING;
    const int64_t end_s = has_deadline ? MISSING : run->end_s;
    totals->newest_s = MAX(MAX(totals->newest_s, moment_s), MAX(run->start_s, end_s));
    totals->last_end_s = MAX(totals->last_end_s, end_s);
    totals->untimed += !is_log && is_untimed(run);
    if (run->start_s == MISSING)
        return;

    row->owner = run->user ? param_text(add_user(&l->batch, run->user)) : param_int(run->uid);
    row->start_s = run->start_s;
    totals->span.start_s = MIN(totals->span.start_s, run->start_s);
    if (job_record_is_over(run)) {
        row->until_s = job_record_until_s(run, l->written_s);
        totals->span.end_s = MAX(totals->span.end_s, row->until_s);
        job_days_add(&l->batch.arena, &l->batch.days, run->start_s, row->until_s);
    } else {
        row->until_s = has_deadline ? run->end_s : INT64_MAX;
        if (has_deadline)
            totals->span.end_s = MAX(totals->span.end_s, row->until_s);
        totals->open_s = MIN(totals->open_s, run->start_s);
    }
}

static void add_block(struct batch *batch, int64_t number)
{
    const int64_t block = dump_block(number);
    if (map_add(&batch->arena, &batch->seen_blocks, SLICE_OF_OBJECT(block)))
        *vec_push(&batch->arena, &batch->blocks) = block;
}

static struct row *add_row(struct batch *batch, int64_t number, int64_t raw)
{
    const size_t at = out_contents(&batch->bytes).size;
    add_block(batch, number);
    if (raw != number)
        add_block(batch, raw);
    struct row *row = vec_push(&batch->arena, &batch->rows);
    *row = (struct row){ number, raw, MISSING, MISSING, MISSING, at, at, at, param_int(MISSING) };
    return row;
}

static int write_if_full(struct loader *l, struct error *err)
{
    struct batch *batch = &l->batch;
    if (out_contents(&batch->bytes).size + batch->rows.count * sizeof(struct row) < BATCH_BYTES)
        return 0;
    l->index_failed = INDEX_TRANSACTION(l->dumps->index, write_batch(l, err), err) < 0;
    batch_reset(batch);
    if (l->index_failed)
        return -1;
    /* Entering the source again shows the daemon that a long dump is not hanging. */
    return request_enter(l->dumps->req, l->dumps->format->source, NULL, l->file->path, err);
}

static int add_record(void *context, const struct job_record *source, struct error *err)
{
    struct loader *l = context;
    struct batch *batch = &l->batch;
    if (write_if_full(l, err) < 0)
        return -1;
    struct job_record record = *source;
    record.system = l->file->key ? l->file->key : record.system;
    const int64_t number = job_id_of(record.id).number;
    const int64_t raw = record.raw_id ? job_id_of(record.raw_id).number : number;

    struct row *row = batch->rows.count > 0 ? &batch->rows.items[batch->rows.count - 1] : NULL;
    if (!row || !record.step || row->number != number || row->raw != raw)
        row = add_row(batch, number, raw);
    if (l->with_runs)
        job_pack(&batch->bytes, &record);
    row->end_at = out_contents(&batch->bytes).size;
    if (!record.step) {
        row->steps_at = row->end_at;
        count_run(l, &record, row);
    }
    return 0;
}

/* A row without records shows that the dump has the job, though it cannot be read. */
static int add_skipped(void *context, int64_t number, struct error *err)
{
    struct loader *l = context;
    if (write_if_full(l, err) < 0)
        return -1;
    add_row(&l->batch, number, number)->is_unfinished = l->in->unfinished.size > 0;
    return 0;
}

/* Reading. */

/* A hash of the first and the last bytes before `offset`, or 0 if they cannot be read. */
static uint64_t sample_of(int fd, int64_t offset)
{
    char bytes[2 * SAMPLE_BYTES];
    const size_t size = (size_t)MIN(offset, SAMPLE_BYTES);
    if (read_all_at(fd, bytes, size, 0) < 0 ||
        read_all_at(fd, bytes + size, size, offset - (int64_t)size) < 0)
        return 0;
    return hash_bytes((struct slice){ bytes, 2 * size }, 0) | 1;
}

static bool has_only_grown(const struct loader *l, int fd)
{
    const struct bookmark *mark = &l->bookmark;
    return mark->offset > 0 && mark->inode == (int64_t)l->status.st_ino &&
           (l->status.st_size > mark->size || dump_stamp(&l->status) == mark->stamp) &&
           sample_of(fd, mark->offset) == mark->sample;
}

static int resume(struct loader *l, int fd, struct error *err)
{
    l->offset = l->bookmark.offset;
    l->totals = l->bookmark.totals;
    for (struct slice rest = slice_of(l->bookmark_note), line; slice_field(&rest, '\n', &line);)
        notes_add(&l->notes, "%.*s", (int)line.size, line.data);
    if (lseek(fd, l->offset, SEEK_SET) < 0)
        return fail_errno(err, "cannot read %s", error_path(l->file->path).text);
    return 0;
}

/* Moves the bookmark to the end of the last whole line, and closes the input. An input has one note
 * for all the lines that it skipped. So if that covers both an unfinished line and others, the
 * bookmark stays. It also stays while what the index says of the dump rests on its mtime or its
 * name. */
static void move_bookmark(struct loader *l, int fd, struct slice state)
{
    const size_t unfinished = l->in->unfinished.size;
    if ((unfinished > 0 && l->in->rejected > 1) || l->has_timeless_run ||
        (l->totals.span.start_s == INT64_MAX && !l->dumps->format->join))
        return;
    const int64_t offset = lseek(fd, 0, SEEK_CUR) - (int64_t)unfinished;
    const uint64_t sample = offset > 0 ? sample_of(fd, offset) : 0;
    if (sample == 0)
        return;
    l->bookmark = (struct bookmark){ .offset = offset,
                                     .lines = (int64_t)l->in->line,
                                     .inode = (int64_t)l->status.st_ino,
                                     .size = l->status.st_size,
                                     .stamp = dump_stamp(&l->status),
                                     .sample = sample,
                                     .totals = l->totals };
    l->bookmark_state = state;
    if (unfinished == 0)
        input_close(&l->in);
    l->bookmark_note = notes_text(l);
}

static int read_dump(struct loader *l, struct error *err)
{
    const struct dump_format *format = l->dumps->format;
    AUTO_CLOSE int unread = request_open(l->dumps->req, format->source, l->file->path, err);
    const int fd = unread;
    if (fd < 0)
        return -1;
    if (!has_only_grown(l, fd))
        loader_reset(l);
    else if (resume(l, fd, err) < 0)
        return -1;
    if (!(l->in = input_from_fd(take_fd(&unread), l->file->path, &l->notes, err)))
        return -1;

    struct out state = out_to_memory(&l->arena);
    if (l->bookmark_state.size > 0)
        out_bytes(&state, l->bookmark_state.data, l->bookmark_state.size);
    l->in->line = (size_t)l->bookmark.lines;
    const bool is_compressed = l->in->is_complete;
    const int can_resume =
        format->read(l->in, (struct job_sink){ add_record, l, add_skipped }, &state, err);
    if (can_resume > 0 && !is_compressed)
        move_bookmark(l, fd, out_contents(&state));
    input_close(&l->in);
    if (can_resume >= 0 && l->totals.untimed > 0)
        notes_add(
            &l->notes,
            "%s: %cthe dump lacks the Start or End of %lld job%s that ran, which lists by time "
            "therefore miss; save records that have both",
            error_path(l->file->path).text, MARK_LOSS, (long long)l->totals.untimed,
            l->totals.untimed == 1 ? "" : "s");
    return MIN(can_resume, 0);
}

/* Takes up what the index has of the file. 1 if another worker has read it meanwhile. */
static int recall(struct loader *l, struct error *err)
{
    struct index *index = l->dumps->index;
    sqlite3_stmt *row = index_query(
        index,
        "SELECT id, has_runs, NOT is_stale AND stamp = ?, bookmark, bookmark_state, bookmark_note"
        " FROM files CROSS JOIN dumps ON id = dump WHERE path = ?",
        PARAMS(param_int(dump_stamp(&l->status)), param_text(l->file->path)), err);
    const int found = index_step(index, row, err);
    const bool has_runs = found > 0 && sqlite3_column_int(row, 1);
    const bool has_enough = found > 0 && (has_runs || !l->file->wants_runs);
    const bool is_current = has_enough && sqlite3_column_int(row, 2);
    l->with_runs |= has_runs;
    if (has_enough && job_store_bytes(row, 3).size == sizeof l->bookmark) {
        const struct slice state = job_store_bytes(row, 4);
        l->id = column_int(row, 0);
        memcpy(&l->bookmark, job_store_bytes(row, 3).data, sizeof l->bookmark);
        l->bookmark_state = (struct slice){ slice_dup(&l->arena, state), state.size };
        l->bookmark_note = column_text(&l->arena, row, 5);
        if (l->with_runs && !has_runs)
            loader_reset(l);
    }
    sqlite3_reset(row);
    return found < 0 ? -1 : is_current;
}

/* The question at hand may have nothing to do with this dump, so its answer has lost nothing. */
static void pass_on_notes(const struct loader *l)
{
    vec_each(const char *const, note, &l->notes.lines) {
        const char *mark = strchrnul(*note, MARK_LOSS);
        request_note(l->dumps->req, "%.*s%s", (int)(mark - *note), *note, *mark ? mark + 1 : "");
    }
}

int dump_load(const struct dump_index *dumps, const struct dump_file *file, struct error *err)
{
    struct request *req = dumps->req;
    CLEANUP(loader_free) struct loader l = { dumps, file };
    AUTO_CLOSE int lock = -1;
    if (request_lock(req, dumps->format->source, NULL, file->path, 0, &lock, err) < 0)
        return -1;
    const int exists = request_stat(req, dumps->format->source, file->path, &l.status, err);
    if (exists <= 0)
        return exists;

    l.notes.arena = &l.arena;
    l.written_s = MIN(l.status.st_mtime, file->dates.end_s);
    l.with_runs = file->wants_runs || l.written_s > req->now_s - LIKELY_S;
    loader_reset(&l);
    const int is_current = recall(&l, err);
    if (is_current != 0)
        return is_current;

    if (read_dump(&l, err) < 0) {
        if (l.index_failed || error_is_outage(err))
            return -1;
        if (err->code == ENOENT)
            return 0;
        l.problem = *err;
    }
    pass_on_notes(&l);
    return INDEX_TRANSACTION(dumps->index, replace_dump(&l, err), err) < 0 ? -1 : 1;
}
