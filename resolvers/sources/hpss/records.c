/* The records of a window, from however many logs, put in order by a temporary database that
 * spills to disk. */
#include "cache/spill.h"
#include "resolvers/sources/hpss/files.h"

static const struct spill_table table = {
    "HPSS's records",
    "CREATE TABLE lines (end_s, file, fields)",
    "INSERT INTO lines VALUES (?, ?, ?)",
    "SELECT end_s, file, fields FROM lines ORDER BY end_s, rowid",
};

struct sorter {
    enum hpss_log log;
    struct window window;
    int file; /* counts from 1 */
    struct spill *spill;
};

static int insert_record(void *context, const struct hpss_record *record, struct error *err)
{
    const struct sorter *sorter = context;
    if (!window_holds(sorter->window, record->end_s))
        return 0;
    return spill_insert(
        sorter->spill,
        PARAMS(param_int(record->end_s), param_int(sorter->file), param_blob(record->fields)), err);
}

static int insert_file(UNUSED struct request *req, struct input *in, void *context,
                       struct error *err)
{
    struct sorter *sorter = context;
    sorter->file++;
    return hpss_read_log(in, sorter->log, &(struct hpss_sink){ insert_record, sorter }, err);
}

/* FTP shortens its paths, so equal lines within a log are separate transfers. Equal lines in two
 * logs are a copy, as while one is being compressed. So a line counts as often as it occurs in the
 * log that has it most. */
struct line_count {
    int file;
    int64_t in_file, counted;
};

struct lines_of_second {
    struct arena arena;
    int64_t at_s;
    struct map lines;
    VEC(struct line_count) counts;
};

static void free_second(struct lines_of_second *second)
{
    arena_free(&second->arena);
}

/* Lines come by time, and then by file. */
static bool is_copy(struct lines_of_second *second, int64_t at_s, int file, struct slice fields)
{
    if (at_s != second->at_s) {
        free_second(second);
        *second = (struct lines_of_second){ .at_s = at_s };
    }
    const size_t known = second->counts.count;
    const size_t position = map_intern(&second->arena, &second->lines, fields, known);
    if (position == known)
        vec_push(&second->arena, &second->counts)->file = file;
    struct line_count *count = &second->counts.items[position];
    count->in_file = count->file == file ? count->in_file + 1 : 1;
    count->file = file;
    if (count->in_file <= count->counted)
        return true;
    count->counted++;
    return false;
}

static int drain(const struct sorter *sorter, const struct hpss_sink *sink, struct error *err)
{
    CLEANUP(free_second) struct lines_of_second second = { .at_s = MISSING };
    sqlite3_stmt *row = sorter->spill->row;
    int more;
    while ((more = spill_next(sorter->spill, err)) > 0) {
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
    return more;
}

int hpss_records(struct request *req, enum hpss_log log, struct window window,
                 const struct hpss_sink *sink, struct error *err)
{
    const struct file_set set = hpss_log_files(req->config, log);
    AUTO_SPILL struct spill spill = { &table };
    struct sorter sorter = { log, window, .spill = &spill };
    if (spill_open(&spill, err) < 0 ||
        file_set_read(req, &set, window, insert_file, &sorter, err) < 0)
        return -1;
    return drain(&sorter, sink, err);
}
