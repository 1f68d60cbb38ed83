#include "connectors/darshan/totals.h"

enum {
    TOP = 4,
};

struct darshan_file_sum {
    int64_t read_bytes, write_bytes;
    int64_t max_offset;
    int64_t own_records; /* those of a single rank */
    bool has_shared_record;
};

/* The fields that are folded together with others. */
static const struct related_fields {
    uint8_t max_read_time, max_write_time;
    uint8_t bytes_read, bytes_written;
    struct extreme {
        uint8_t rank, bytes, time;
    } fastest, slowest;
} related_fields[DARSHAN_MODULE_COUNT] = {
#define EXTREMES(M)                                                                   \
    .bytes_read = M##_BYTES_READ, .bytes_written = M##_BYTES_WRITTEN,                 \
    .fastest = { M##_FASTEST_RANK, M##_FASTEST_RANK_BYTES, M##_F_FASTEST_RANK_TIME }, \
    .slowest = { M##_SLOWEST_RANK, M##_SLOWEST_RANK_BYTES, M##_F_SLOWEST_RANK_TIME }
    [DARSHAN_POSIX] = { POSIX_F_MAX_READ_TIME, POSIX_F_MAX_WRITE_TIME, EXTREMES(POSIX) },
    [DARSHAN_MPIIO] = { MPIIO_F_MAX_READ_TIME, MPIIO_F_MAX_WRITE_TIME, EXTREMES(MPIIO) },
    [DARSHAN_STDIO] = { EXTREMES(STDIO) },
    [DARSHAN_DFS] = { DFS_F_MAX_READ_TIME, DFS_F_MAX_WRITE_TIME, EXTREMES(DFS) },
    [DARSHAN_DAOS] = { DAOS_F_MAX_READ_TIME, DAOS_F_MAX_WRITE_TIME, EXTREMES(DAOS) },
};

/* A table is TOP values, then their TOP counts. Returns whether the value was in it. */
static bool count_again(union darshan_value *table, int64_t value, int64_t count)
{
    bool is_known = false;
    for (size_t i = 0; i < TOP; i++) {
        if (table[i].i == value) {
            table[TOP + i].i = darshan_add(table[TOP + i].i, count);
            is_known = true;
        }
    }
    return is_known;
}

/* Returns whether the value is common enough for a place. */
static bool insert(union darshan_value *table, int64_t value, int64_t count)
{
    /* A record can list a value twice. The second is ranked by both counts and evicts the first. */
    size_t evicted = 0;
    while (evicted < TOP && table[evicted].i != value)
        evicted++;
    const int64_t weight = evicted < TOP ? darshan_add(table[TOP + evicted].i, count) : count;

    size_t at = 0;
    while (at < TOP &&
           (table[TOP + at].i > weight || (table[TOP + at].i == weight && table[at].i > value)))
        at++;
    if (at == TOP)
        return false;
    for (size_t i = evicted >= at && evicted < TOP ? evicted : TOP - 1; i > at; i--) {
        table[i] = table[i - 1];
        table[TOP + i] = table[TOP + i - 1];
    }
    table[at].i = value;
    table[TOP + at].i = count;
    return true;
}

static void fold_top_four(union darshan_value *table, const union darshan_value *incoming)
{
    bool is_known[TOP];
    for (size_t i = 0; i < TOP; i++)
        is_known[i] = incoming[i].i == -1 || count_again(table, incoming[i].i, incoming[TOP + i].i);
    for (size_t i = 0; i < TOP; i++)
        if (!is_known[i] &&
            (incoming[i].i == 0 || !insert(table, incoming[i].i, incoming[TOP + i].i)))
            break;
}

static void fold_real(enum darshan_fold fold, double *total, double value, double delay_s)
{
    if (value > 0 && (fold == DARSHAN_FOLD_EARLIEST || fold == DARSHAN_FOLD_LATEST))
        value += delay_s;
    if (fold == DARSHAN_FOLD_SUM || (isnan(value) && fold != DARSHAN_FOLD_NONE))
        *total += value;
    else if (((fold == DARSHAN_FOLD_MAX || fold == DARSHAN_FOLD_LATEST) && value > *total) ||
             (fold == DARSHAN_FOLD_EARLIEST && value > 0 && (*total == 0 || value < *total)))
        *total = value;
}

/* Folds the integer at `i`, and returns how many fields that took care of. The slowest operation's
 * size is stored before its time, so that total has not yet taken in this record. */
static size_t fold_integer(union darshan_value *total, const struct darshan_record *record,
                           size_t i)
{
    const union darshan_value *value = record->values;
    const struct related_fields *related = &related_fields[record->module];
    const enum darshan_fold fold = darshan_modules[record->module].fields[i].fold;
    switch (fold) {
    case DARSHAN_FOLD_SUM:
    case DARSHAN_FOLD_COUNT:
        total[i].i = darshan_add(total[i].i, value[i].i);
        if (fold == DARSHAN_FOLD_COUNT && total[i].i < 0 && total[i].i != MISSING)
            total[i].i = -1;
        return 1;
    case DARSHAN_FOLD_LAST:
        total[i] = value[i];
        return 1;
    case DARSHAN_FOLD_MAX:
        if (total[i].i != MISSING)
            total[i].i = value[i].i == MISSING ? MISSING : MAX(total[i].i, value[i].i);
        return 1;
    case DARSHAN_FOLD_WITH_SLOWEST_READ:
    case DARSHAN_FOLD_WITH_SLOWEST_WRITE: {
        const size_t time = fold == DARSHAN_FOLD_WITH_SLOWEST_READ ? related->max_read_time
                                                                   : related->max_write_time;
        if (value[time].f > total[time].f)
            total[i] = value[i];
        return 1;
    }
    case DARSHAN_FOLD_TOP_FOUR:
        if (record->module != DARSHAN_MPIIO || value[i].i != 0)
            fold_top_four(&total[i], &value[i]);
        return 2 * TOP;
    default:
        return 1;
    }
}

/* `sign` is 1 to look for the greatest time, and -1 for the least. */
static void fold_extreme(struct darshan_totals *totals, const struct darshan_record *record,
                         const struct darshan_io *io, struct extreme at, int sign)
{
    int64_t rank = record->rank;
    int64_t bytes = darshan_add(io->read_bytes, io->write_bytes);
    double time_s = io->read_time_s + io->write_time_s + io->meta_time_s;
    if (totals->files.count > 1) {
        rank = bytes = -1;
        time_s = 0;
    } else if (record->rank == DARSHAN_SHARED) {
        rank = record->values[at.rank].i;
        bytes = record->values[at.bytes].i;
        time_s = record->values[at.time].f;
    }
    if (totals->files.count > 1 || totals->records == 1 ||
        sign * time_s > sign * totals->values[at.time].f) {
        totals->values[at.rank].i = rank;
        totals->values[at.bytes].i = bytes;
        totals->values[at.time].f = time_s;
    }
}

static void add_to_file(struct arena *arena, struct darshan_totals *totals,
                        const struct darshan_record *record, const struct darshan_io *io)
{
    const size_t count = totals->files.count;
    const size_t at = id_map_intern(arena, &totals->by_id, record->id, count);
    if (at == count)
        vec_push(arena, &totals->files)->max_offset = -1;
    struct darshan_file_sum *file = &totals->files.items[at];
    file->read_bytes = darshan_add(file->read_bytes, io->read_bytes);
    file->write_bytes = darshan_add(file->write_bytes, io->write_bytes);
    file->max_offset = MAX(file->max_offset, io->max_offset);
    file->own_records += record->rank != DARSHAN_SHARED;
    file->has_shared_record |= record->rank == DARSHAN_SHARED;
}

/* A copy of the record, kept in `values`, in which whatever is impossible is MISSING or NAN. */
static struct darshan_record checked_copy(const struct darshan_record *record,
                                          const struct darshan_io *io, union darshan_value *values)
{
    for (size_t i = 0; i < darshan_modules[record->module].field_count; i++)
        values[i] = darshan_checked(record, i);
    values[related_fields[record->module].bytes_read].i = io->read_bytes;
    values[related_fields[record->module].bytes_written].i = io->write_bytes;
    struct darshan_record copy = *record;
    copy.values = values;
    return copy;
}

int darshan_totals_add(struct arena *arena, struct darshan_totals *totals,
                       const struct darshan_record *record, double delay_s, struct error *err)
{
    const struct darshan_module_info *info = &darshan_modules[record->module];
    const struct darshan_io io = darshan_io_of(record);
    const uint32_t caveats = io.caveats | darshan_record_caveats(record);
    union darshan_value values[DARSHAN_MAX_FIELDS];
    struct darshan_record checked;
    if (caveats) {
        checked = checked_copy(record, &io, values);
        record = &checked;
    }
    totals->caveats |= caveats;
    totals->records++;
    add_to_file(arena, totals, record, &io);
    if (totals->files.count > DARSHAN_MAX_FILES)
        return fail(err, EFBIG, "is past the limit of %d files", DARSHAN_MAX_FILES);

    for (size_t i = 0; i < info->field_count;) {
        if (info->fields[i].type == DARSHAN_REAL) {
            fold_real(info->fields[i].fold, &totals->values[i].f, record->values[i].f, delay_s);
            i++;
        } else {
            i += fold_integer(totals->values, record, i);
        }
    }
    fold_extreme(totals, record, &io, related_fields[record->module].fastest, -1);
    fold_extreme(totals, record, &io, related_fields[record->module].slowest, 1);
    return 0;
}

static void count_file(struct darshan_file_count *count, const struct darshan_file_sum *file)
{
    count->max_offset = count->files ? MAX(count->max_offset, file->max_offset) : file->max_offset;
    count->bytes = darshan_add(count->bytes, darshan_add(file->read_bytes, file->write_bytes));
    count->files++;
}

void darshan_totals_count_files(const struct darshan_totals *totals,
                                struct darshan_file_count counts[DARSHAN_FILE_CLASS_COUNT])
{
    memset(counts, 0, DARSHAN_FILE_CLASS_COUNT * sizeof *counts);
    struct darshan_file_count *by_all = &counts[DARSHAN_FILES_SHARED];
    struct darshan_file_count by_some = { 0 };

    vec_each(const struct darshan_file_sum, file, &totals->files) {
        count_file(&counts[DARSHAN_FILES_TOTAL], file);
        if (file->read_bytes && file->write_bytes)
            count_file(&counts[DARSHAN_FILES_READ_WRITE], file);
        else if (file->read_bytes)
            count_file(&counts[DARSHAN_FILES_READ_ONLY], file);
        else if (file->write_bytes)
            count_file(&counts[DARSHAN_FILES_WRITE_ONLY], file);

        if (file->has_shared_record)
            count_file(by_all, file);
        else
            count_file(file->own_records > 1 ? &by_some : &counts[DARSHAN_FILES_UNIQUE], file);
    }
    by_all->files += by_some.files;
    by_all->bytes = darshan_add(by_all->bytes, by_some.bytes);
    by_all->max_offset = darshan_add(by_all->max_offset, by_some.max_offset);
}
