/* The records of a window, from however many logs, put in order by a temporary database that
 * spills to disk. */
#include "resolvers/sources/hpss/files.h"

#include <sqlite3.h>

static const char schema[] = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
                             "CREATE TABLE lines (end_s, file, fields); BEGIN";
static const char insert[] = "INSERT INTO lines VALUES (?, ?, ?)";
static const char select_all[] = "SELECT end_s, file, fields FROM lines ORDER BY end_s, rowid";

struct sorter {
    enum hpss_log log;
    struct window window;
    int file; /* counts from 1 */
    sqlite3 *db;
    sqlite3_stmt *insert, *select;
};

static void close_sorter(struct sorter *sorter)
{
    sqlite3_finalize(sorter->insert);
    sqlite3_finalize(sorter->select);
    sqlite3_close(sorter->db);
}

static int fail_sorting(const struct sorter *sorter, struct error *err)
{
    return fail(err, sqlite3_errcode(sorter->db) == SQLITE_NOMEM ? EFBIG : EIO,
                "cannot sort HPSS's records in $TMPDIR or /var/tmp: %s",
                sqlite3_errmsg(sorter->db));
}

static int open_sorter(struct sorter *sorter, struct error *err)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2("", &sorter->db, flags, NULL) != SQLITE_OK ||
        sqlite3_exec(sorter->db, schema, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(sorter->db, insert, -1, &sorter->insert, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(sorter->db, select_all, -1, &sorter->select, NULL) != SQLITE_OK)
        return fail_sorting(sorter, err);
    return 0;
}

static int gather(void *context, const struct hpss_record *record, struct error *err)
{
    const struct sorter *sorter = context;
    if (!window_holds(sorter->window, record->end_s))
        return 0;
    sqlite3_reset(sorter->insert);
    sqlite3_bind_int64(sorter->insert, 1, record->end_s);
    sqlite3_bind_int(sorter->insert, 2, sorter->file);
    sqlite3_bind_blob64(sorter->insert, 3, record->fields.data, record->fields.size, SQLITE_STATIC);
    return sqlite3_step(sorter->insert) == SQLITE_DONE ? 0 : fail_sorting(sorter, err);
}

static int gather_file(struct request *req, struct input *in, void *context, struct error *err)
{
    struct sorter *sorter = context;
    sorter->file++;
    const int result = hpss_read_log(in, sorter->log, &(struct hpss_sink){ gather, sorter }, err);
    if (in->unfinished.size)
        request_note(req, "%s:%zu: withheld until it ends in a line feed", in->name, in->line + 1);
    return result;
}

/* FTP shortens its paths, so equal lines within a log are separate transfers. Equal lines in two
 * logs are a copy, as while one is being compressed. So a line counts as often as it stands in the
 * log that has it most. */
struct repeat {
    int file;
    int64_t in_file, counted;
};

struct second {
    struct arena arena;
    int64_t at_s;
    struct map lines;
    VEC(struct repeat) repeats;
};

static void free_second(struct second *second)
{
    arena_free(&second->arena);
}

/* Lines come by time, and then by file. */
static bool is_copy(struct second *second, int64_t at_s, int file, struct slice fields)
{
    if (at_s != second->at_s) {
        free_second(second);
        *second = (struct second){ .at_s = at_s };
    }
    const size_t known = second->repeats.count;
    const size_t position = map_intern(&second->arena, &second->lines, fields, known);
    if (position == known)
        vec_push(&second->arena, &second->repeats)->file = file;
    struct repeat *repeat = &second->repeats.items[position];
    repeat->in_file = repeat->file == file ? repeat->in_file + 1 : 1;
    repeat->file = file;
    if (repeat->in_file <= repeat->counted)
        return true;
    repeat->counted++;
    return false;
}

static int drain(const struct sorter *sorter, const struct hpss_sink *sink, struct error *err)
{
    CLEANUP(free_second) struct second second = { .at_s = MISSING };
    sqlite3_stmt *row = sorter->select;
    int status;
    while ((status = sqlite3_step(row)) == SQLITE_ROW) {
        const int64_t end_s = sqlite3_column_int64(row, 0);
        struct slice fields = { sqlite3_column_blob(row, 2) };
        fields.size = (size_t)sqlite3_column_bytes(row, 2);
        if (sorter->file > 1 && is_copy(&second, end_s, sqlite3_column_int(row, 1), fields))
            continue;
        struct hpss_record record;
        if (hpss_parse_fields(sorter->log, end_s, fields, &record))
            return fail(err, EIO, "a record of HPSS's was damaged in $TMPDIR or /var/tmp");
        if (sink->take(sink->context, &record, err) < 0)
            return -1;
    }
    return status == SQLITE_DONE ? 0 : fail_sorting(sorter, err);
}

int hpss_records(struct request *req, enum hpss_log log, struct window window,
                 const struct hpss_sink *sink, struct error *err)
{
    const struct file_set form = hpss_log_form(req->config, log);
    CLEANUP(close_sorter) struct sorter sorter = { log, window };
    if (open_sorter(&sorter, err) < 0 ||
        saved_read(req, &form, window, gather_file, &sorter, err) < 0)
        return -1;
    return drain(&sorter, sink, err);
}
