#include "resolvers/catalog/summary.h"

#include "connectors/darshan/id_map.h"
#include "connectors/darshan/names.h"
#include "connectors/darshan/perf.h"

#include <math.h>

#define SUMMED_MODULES (DARSHAN_BIT(DARSHAN_POSIX) | DARSHAN_BIT(DARSHAN_STDIO))

const struct summary_column summary_counts[CATALOG_COUNTS] = {
    [CATALOG_BYTES_READ] = { "bytes_read", POSIX_BYTES_READ, STDIO_BYTES_READ },
    [CATALOG_BYTES_WRITTEN] = { "bytes_written", POSIX_BYTES_WRITTEN, STDIO_BYTES_WRITTEN },
    [CATALOG_READS] = { "reads", POSIX_READS, STDIO_READS },
    [CATALOG_WRITES] = { "writes", POSIX_WRITES, STDIO_WRITES },
    [CATALOG_OPENS] = { "opens", POSIX_OPENS, STDIO_OPENS },
    [CATALOG_SEEKS] = { "seeks", POSIX_SEEKS, STDIO_SEEKS },
    [CATALOG_STATS] = { "stats", POSIX_STATS, NO_FIELD },
    [CATALOG_MMAPS] = { "mmaps", POSIX_MMAPS, NO_FIELD },
    [CATALOG_FSYNCS] = { "fsyncs", POSIX_FSYNCS, NO_FIELD },
    [CATALOG_FDSYNCS] = { "fdsyncs", POSIX_FDSYNCS, NO_FIELD },
    [CATALOG_SEQ_READS] = { "seq_reads", POSIX_SEQ_READS, NO_FIELD },
    [CATALOG_SEQ_WRITES] = { "seq_writes", POSIX_SEQ_WRITES, NO_FIELD },
    [CATALOG_CONSEC_READS] = { "consec_reads", POSIX_CONSEC_READS, NO_FIELD },
    [CATALOG_CONSEC_WRITES] = { "consec_writes", POSIX_CONSEC_WRITES, NO_FIELD },
    [CATALOG_RW_SWITCHES] = { "rw_switches", POSIX_RW_SWITCHES, NO_FIELD },
    [CATALOG_FILE_NOT_ALIGNED] = { "file_not_aligned", POSIX_FILE_NOT_ALIGNED, NO_FIELD },
    [CATALOG_FLUSHES] = { "flushes", NO_FIELD, STDIO_FLUSHES },
    [CATALOG_POSIX_FILES] = { "posix_files", NO_FIELD, NO_FIELD },
    [CATALOG_STDIO_FILES] = { "stdio_files", NO_FIELD, NO_FIELD },
};

#define STAMP(name, NAME) \
    [CATALOG_##           \
        NAME] = { "f_" name "_timestamp", POSIX_F_##NAME##_TIMESTAMP, STDIO_F_##NAME##_TIMESTAMP }

const struct summary_column summary_stamps[CATALOG_STAMPS] = {
    STAMP("open_start", OPEN_START),   STAMP("read_start", READ_START),
    STAMP("write_start", WRITE_START), STAMP("close_start", CLOSE_START),
    STAMP("open_end", OPEN_END),       STAMP("read_end", READ_END),
    STAMP("write_end", WRITE_END),     STAMP("close_end", CLOSE_END),
};

const char *catalog_module_keys(struct arena *arena, uint32_t modules)
{
    struct names keys = { 0 };
    for (uint32_t left = modules & (DARSHAN_BIT(DARSHAN_MODULE_COUNT) - 1); left;)
        names_add(arena, &keys, darshan_modules[darshan_take(&left)].key);
    return keys.count ? names_join(arena, &keys, " ") : NULL;
}

uint32_t modules_of_keys(struct slice keys)
{
    uint32_t modules = 0;
    for (struct slice key; (key = slice_word(&keys)).size > 0;)
        for (size_t i = 0; i < DARSHAN_MODULE_COUNT; i++)
            if (slice_is(key, darshan_modules[i].key))
                modules |= DARSHAN_BIT(i);
    return modules;
}

bool catalog_is_partial(const struct catalog_log *log)
{
    return log->partial & SUMMED_MODULES;
}

struct catalog_summary summary_blank(void)
{
    return (struct catalog_summary){ MISSING, MISSING, MISSING,
                                     NAN,     NAN,     { MISSING, MISSING, NAN, NAN } };
}

struct catalog_usage usage_blank(const char *mount)
{
    struct catalog_usage usage = { mount };
    for (size_t i = 0; i < CATALOG_COUNTS; i++)
        usage.counts[i] = MISSING;
    for (size_t i = 0; i < CATALOG_STAMPS; i++)
        usage.stamps_s[i] = NAN;
    return usage;
}

/* While a sum is being made, MISSING means that nothing has been added, and this that it can never
 * be known. */
#define SPOILT (-2)

/* A count of -1 was not measured, and adds nothing. Any other negative one spoils the sum. */
static bool add_count(int64_t *sum, int64_t count)
{
    if (count < -1)
        *sum = SPOILT;
    return count < 0 || *sum == SPOILT ||
           !__builtin_add_overflow(*sum == MISSING ? 0 : *sum, count, sum);
}

bool summary_total(struct catalog_summary *summary)
{
    summary->read_bytes = summary->write_bytes = 0;
    vec_each(const struct catalog_usage, usage, &summary->usage)
        if (!add_count(&summary->read_bytes, usage->counts[CATALOG_BYTES_READ]) ||
            !add_count(&summary->write_bytes, usage->counts[CATALOG_BYTES_WRITTEN]))
            return false;
    summary->read_bytes = darshan_count(summary->read_bytes);
    summary->write_bytes = darshan_count(summary->write_bytes);
    return true;
}

double summary_last_activity_s(const struct catalog_summary *summary)
{
    double last_s = 0;
    vec_each(const struct catalog_usage, usage, &summary->usage)
        for (size_t i = 0; i < CATALOG_STAMPS; i++)
            last_s = fmax(last_s, usage->stamps_s[i]);
    return last_s;
}

/* One module's records being added up. */
struct module_totals {
    struct arena *arena;
    const struct darshan_log *log;
    const struct darshan_names *names;
    struct catalog_usage *by_mount; /* the log's mounts, and then one for no mount */
    struct darshan_io_sum *io;      /* of all modules */
    struct id_map files;            /* from a record's id to its place in `by_mount` */
    struct darshan_perf_sum perf;
};

static int fail_on_overflow(const struct darshan_log *log, struct error *err)
{
    return fail(err, EIO, "%s: its counters add up to more than 64 bits can hold", log->name);
}

/* Counts the file, if this is its first record. */
static struct catalog_usage *usage_of(struct module_totals *sums,
                                      const struct darshan_record *record)
{
    size_t at = id_map_find(&sums->files, record->id);
    if (at != MAP_ABSENT)
        return &sums->by_mount[at];

    const struct darshan_log *log = sums->log;
    const struct darshan_mount *mount =
        darshan_mount_of(log, darshan_name(sums->names, record->id));
    at = mount ? (size_t)(mount - log->mounts.items) : log->mounts.count;
    id_map_intern(sums->arena, &sums->files, record->id, at);

    struct catalog_usage *usage = &sums->by_mount[at];
    if (!usage->mount)
        *usage = usage_blank(mount ? mount->path : CATALOG_NO_MOUNT);
    const bool is_posix = record->module == DARSHAN_POSIX;
    add_count(&usage->counts[is_posix ? CATALOG_POSIX_FILES : CATALOG_STDIO_FILES], 1);
    return usage;
}

static int field_of(const struct summary_column *column, const struct darshan_record *record)
{
    return record->module == DARSHAN_POSIX ? column->posix : column->stdio;
}

static int64_t count_of(const struct darshan_record *record, const struct darshan_io *io,
                        enum catalog_count column)
{
    if (column == CATALOG_BYTES_READ || column == CATALOG_BYTES_WRITTEN)
        return column == CATALOG_BYTES_READ ? io->read_bytes : io->write_bytes;
    const int field = field_of(&summary_counts[column], record);
    if (field == NO_FIELD)
        return -1;
    const int64_t count = record->values[field].i;
    return count >= 0 || darshan_checked(record, (size_t)field).i == MISSING ? count : -1;
}

static int add_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct module_totals *sums = context;
    struct catalog_usage *usage = usage_of(sums, record);
    const struct darshan_io io = darshan_io_of(record);
    for (enum catalog_count i = 0; i < CATALOG_COUNTS; i++)
        if (!add_count(&usage->counts[i], count_of(record, &io, i)))
            return fail_on_overflow(sums->log, err);

    /* A timestamp of 0 means never, and -1 that it was not recorded. */
    for (size_t i = 0; i < CATALOG_STAMPS; i++) {
        const double at_s =
            darshan_time(record, record->values[field_of(&summary_stamps[i], record)].f);
        double *kept_s = &usage->stamps_s[i];
        if (at_s > 0 && !(i < CATALOG_OPEN_END ? *kept_s <= at_s : *kept_s >= at_s))
            *kept_s = at_s;
    }
    if (darshan_io_sum_add(sums->io, record, &io, err) < 0)
        return -1;
    return darshan_perf_add(sums->arena, &sums->perf, &io, err);
}

static int add_module(struct module_totals sums, enum darshan_module module,
                      struct darshan_perf *perf, struct error *err)
{
    *perf = (struct darshan_perf){ .total_bytes = MISSING, .time_s = NAN };
    if (!darshan_has(sums.log, module))
        return 0;
    if (darshan_each(sums.log, module, add_record, &sums, err) < 0)
        return -1;
    *perf = darshan_perf_finish(&sums.perf);
    return 0;
}

static bool was_used(const struct catalog_usage *usage)
{
    const int64_t *counts = usage->counts;
    return usage->mount && (counts[CATALOG_BYTES_READ] != 0 || counts[CATALOG_BYTES_WRITTEN] != 0 ||
                            counts[CATALOG_READS] > 0 || counts[CATALOG_WRITES] > 0 ||
                            counts[CATALOG_OPENS] > 0 || counts[CATALOG_STATS] > 0);
}

int summary_of_log(struct arena *arena, const struct darshan_log *log,
                   struct catalog_summary *summary, struct error *err)
{
    *summary = summary_blank();
    if (!(log->modules & DARSHAN_IO_MODULES))
        return 0;

    struct darshan_names names = { 0 };
    struct darshan_perf posix, stdio;
    struct darshan_io_sum io = { arena, log, &names };
    const size_t mounts = log->mounts.count + 1;
    const struct module_totals sums = { arena, log, &names,
                                        arena_array(arena, struct catalog_usage, mounts), &io };
    if (darshan_names_load(log, arena, &names, err) < 0 || darshan_io_sum_start(&io, err) < 0 ||
        add_module(sums, DARSHAN_POSIX, &posix, err) < 0 ||
        add_module(sums, DARSHAN_STDIO, &stdio, err) < 0)
        return -1;
    summary->io = darshan_io_sum_finish(&io);
    if (!(log->modules & SUMMED_MODULES))
        return 0;

    for (size_t i = 0; i < mounts; i++)
        if (was_used(&sums.by_mount[i]))
            *vec_push(arena, &summary->usage) = sums.by_mount[i];
    vec_each(struct catalog_usage, usage, &summary->usage)
        for (size_t i = 0; i < CATALOG_COUNTS; i++)
            usage->counts[i] = darshan_count(usage->counts[i]);
    summary->posix_bytes = posix.total_bytes;
    summary->posix_time_s = posix.time_s;
    summary->stdio_time_s = stdio.time_s;
    return summary_total(summary) ? 0 : fail_on_overflow(log, err);
}

/* A packed summary is the totals below. Then, for each usage, come its counts and its timestamps,
 * and its mount and file system with their NULs. Every number is 8 bytes long. */
#define TOTAL(member)                                     \
    {                                                     \
#member, offsetof(struct catalog_summary, member) \
    }

static const struct {
    const char *name;
    size_t offset;
} totals[] = {
    TOTAL(read_bytes),     TOTAL(write_bytes),  TOTAL(posix_bytes),
    TOTAL(posix_time_s),   TOTAL(stdio_time_s), TOTAL(io.read_bytes),
    TOTAL(io.write_bytes), TOTAL(io.time_s),    TOTAL(io.least_time_s),
};

/* Change this whenever a log would get another summary, so that stored ones are not used. */
#define RULES_VERSION "(version-2)"

#define NUMBER_BYTES sizeof(int64_t)
#define USAGE_BYTES ((CATALOG_COUNTS + CATALOG_STAMPS) * NUMBER_BYTES)

const char *summary_packed_fields(struct arena *arena)
{
    struct names names = { 0 };
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        names_add(arena, &names, totals[i].name);
    for (size_t i = 0; i < CATALOG_COUNTS; i++)
        names_add(arena, &names, summary_counts[i].name);
    for (size_t i = 0; i < CATALOG_STAMPS; i++)
        names_add(arena, &names, summary_stamps[i].name);
    names_add(arena, &names, RULES_VERSION);
    return names_join(arena, &names, " ");
}

static char *put_text(char *to, const char *text)
{
    return stpcpy(to, text ? text : "") + 1;
}

struct slice summary_pack(struct arena *arena, const struct catalog_summary *summary)
{
    size_t size = COUNT_OF(totals) * NUMBER_BYTES;
    vec_each(const struct catalog_usage, usage, &summary->usage)
        size += USAGE_BYTES + strlen(usage->mount) + slice_of(usage->filesystem).size + 2;

    char *packed = arena_alloc_raw(arena, size, 1);
    char *next = packed;
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        next = mempcpy(next, (const char *)summary + totals[i].offset, NUMBER_BYTES);
    vec_each(const struct catalog_usage, usage, &summary->usage) {
        next = mempcpy(next, usage->counts, sizeof usage->counts);
        next = mempcpy(next, usage->stamps_s, sizeof usage->stamps_s);
        next = put_text(put_text(next, usage->mount), usage->filesystem);
    }
    return (struct slice){ packed, size };
}

static bool take_bytes(struct slice *packed, void *to, size_t size)
{
    if (packed->size < size)
        return false;
    memcpy(to, packed->data, size);
    *packed = slice_from(*packed, size);
    return true;
}

static bool take_text(struct slice *packed, const char **text)
{
    const size_t size = strnlen(packed->data, packed->size);
    if (size == packed->size)
        return false;
    *text = packed->data;
    *packed = slice_from(*packed, size + 1);
    return true;
}

bool summary_unpack(struct arena *arena, struct slice packed, struct catalog_summary *summary)
{
    *summary = summary_blank();
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        if (!take_bytes(&packed, (char *)summary + totals[i].offset, NUMBER_BYTES))
            return false;
    summary->usage.capacity = packed.size / USAGE_BYTES;
    summary->usage.items = arena_array(arena, struct catalog_usage, summary->usage.capacity);
    while (packed.size >= USAGE_BYTES) {
        struct catalog_usage *usage = &summary->usage.items[summary->usage.count++];
        if (!take_bytes(&packed, usage->counts, sizeof usage->counts) ||
            !take_bytes(&packed, usage->stamps_s, sizeof usage->stamps_s) ||
            !take_text(&packed, &usage->mount) || !take_text(&packed, &usage->filesystem))
            return false;
        if (!*usage->filesystem)
            usage->filesystem = NULL;
    }
    return packed.size == 0;
}
