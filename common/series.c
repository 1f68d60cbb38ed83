#include "common/series.h"

#include "common/grid.h"
#include "common/out.h"

#include <ctype.h>
#include <math.h>

/* clang-format off */
#define ONE(id, group, name, kind, unit) \
    [id] = { group, name, group "/" name, kind, unit, SERIES_NONE }

#define TWINS(id, group, count, rate, unit)                                  \
    [id] = { group, count, group "/" count, SERIES_COUNT, unit, (id) + 1 },  \
    [(id) + 1] = { group, rate, group "/" rate, SERIES_RATE, unit "/sec", id }

#define TARGETS(first, group)                                     \
    TWINS(first, group, "readbytes", "readrates", "bytes"),       \
    TWINS((first) + 2, group, "writebytes", "writerates", "bytes"), \
    TWINS((first) + 4, group, "readops", "readoprates", "ops"),   \
    TWINS((first) + 6, group, "writeops", "writeoprates", "ops")

#define OPERATION(id, op) TWINS(id, "mdtargets", op "s", op "rates", "ops")

#define SERVERS(first, group)                                        \
    ONE(first, group, "cpuload", SERIES_GAUGE, "%"),                 \
    ONE((first) + 1, group, "cpuuser", SERIES_GAUGE, "%"),           \
    ONE((first) + 2, group, "cpusys", SERIES_GAUGE, "%"),            \
    ONE((first) + 3, group, "cpuidle", SERIES_GAUGE, "%"),           \
    ONE((first) + 4, group, "memused", SERIES_GAUGE, "bytes"),       \
    ONE((first) + 5, group, "memfree", SERIES_GAUGE, "bytes"),       \
    ONE((first) + 6, group, "memtotal", SERIES_GAUGE, "bytes"),      \
    ONE((first) + 7, group, "memcached", SERIES_GAUGE, "bytes"),     \
    ONE((first) + 8, group, "membuffered", SERIES_GAUGE, "bytes"),   \
    ONE((first) + 9, group, "memslab", SERIES_GAUGE, "bytes"),       \
    ONE((first) + 10, group, "memslab_unrecl", SERIES_GAUGE, "bytes"), \
    ONE((first) + 11, group, "netinbytes", SERIES_COUNT, "bytes"),   \
    ONE((first) + 12, group, "netoutbytes", SERIES_COUNT, "bytes")

#define FULLNESS(first, group)                                    \
    ONE(first, group, "bytes", SERIES_GAUGE, "bytes"),            \
    ONE((first) + 1, group, "bytestotal", SERIES_GAUGE, "bytes"), \
    ONE((first) + 2, group, "inodes", SERIES_GAUGE, "inodes"),    \
    ONE((first) + 3, group, "inodestotal", SERIES_GAUGE, "inodes"), \
    ONE((first) + 4, group, "bytesavail", SERIES_GAUGE, "bytes")
/* clang-format on */

const struct series_dataset series_datasets[SERIES_EXTRA + 1] = {
    TARGETS(SERIES_READ_BYTES, "datatargets"),
    TARGETS(SERIES_MD_READ_BYTES, "mdtargets"),
    OPERATION(SERIES_OPENS, "open"),
    OPERATION(SERIES_CLOSES, "close"),
    OPERATION(SERIES_MKNODS, "mknod"),
    OPERATION(SERIES_LINKS, "link"),
    OPERATION(SERIES_UNLINKS, "unlink"),
    OPERATION(SERIES_MKDIRS, "mkdir"),
    OPERATION(SERIES_RMDIRS, "rmdir"),
    OPERATION(SERIES_RENAMES, "rename"),
    OPERATION(SERIES_GETXATTRS, "getxattr"),
    OPERATION(SERIES_STATFSS, "statfs"),
    OPERATION(SERIES_SETATTRS, "setattr"),
    OPERATION(SERIES_GETATTRS, "getattr"),
    SERVERS(SERIES_CPU_LOAD, "dataservers"),
    SERVERS(SERIES_MD_CPU_LOAD, "mdservers"),
    FULLNESS(SERIES_BYTES_USED, "fullness"),
    FULLNESS(SERIES_MD_BYTES_USED, "mdfullness"),
    ONE(SERIES_FAILOVER, "failover", "datatargets", SERIES_GAUGE, ""),
    ONE(SERIES_MD_FAILOVER, "failover", "mdtargets", SERIES_GAUGE, ""),
    ONE(SERIES_MDT_SERVERS, "failover", "mdtservers", SERIES_GAUGE, ""),
    ONE(SERIES_READ_SECONDS, "latency", "readseconds", SERIES_COUNT, "sec"),
    ONE(SERIES_TIMED_READS, "latency", "reads", SERIES_COUNT, "ops"),
    ONE(SERIES_WRITE_SECONDS, "latency", "writeseconds", SERIES_COUNT, "sec"),
    ONE(SERIES_TIMED_WRITES, "latency", "writes", SERIES_COUNT, "ops"),
    ONE(SERIES_MD_SECONDS, "latency", "mdseconds", SERIES_COUNT, "sec"),
    ONE(SERIES_TIMED_MD_OPS, "latency", "mdops", SERIES_COUNT, "ops"),
    TWINS(SERIES_ALL_MD_OPS, "mdtargets", "allops", "alloprates", "ops"),
    ONE(SERIES_POOL_BYTES_USED, "pools", "bytes", SERIES_GAUGE, "bytes"),
    ONE(SERIES_POOL_BYTES_TOTAL, "pools", "bytestotal", SERIES_GAUGE, "bytes"),
    ONE(SERIES_POOL_BYTES_AVAIL, "pools", "bytesavail", SERIES_GAUGE, "bytes"),
    ONE(SERIES_READ_CLIENTS, "clients", "reads", SERIES_GAUGE, "mounts"),
    ONE(SERIES_WRITE_CLIENTS, "clients", "writes", SERIES_GAUGE, "mounts"),
    [SERIES_EXTRA] = { "", "", "an extra dataset", SERIES_GAUGE, "", SERIES_NONE },
};

const char *const series_op_names[SERIES_OPS] = {
    "open",  "close",  "mknod",    "link",   "unlink",  "mkdir",
    "rmdir", "rename", "getxattr", "statfs", "setattr", "getattr",
};

enum series_id series_find(struct slice path)
{
    for (enum series_id id = 0; id < SERIES_IDS; id++)
        if (slice_is(path, series_datasets[id].path))
            return id;
    return SERIES_NONE;
}

/* False if the result is too long. */
static bool encode(struct out *out, struct slice text)
{
    const size_t before = out_contents(out).size;
    for (size_t i = 0; i < MIN(text.size, SERIES_MAX_EXTRA_NAME + 1); i++) {
        const unsigned char c = (unsigned char)text.data[i];
        out_printf(out, (c < 128 && isalnum(c)) || c == '_' || c == '-' ? "%c" : "%%%02X", c);
    }
    return out_contents(out).size - before <= SERIES_MAX_EXTRA_NAME;
}

const char *series_extra_name(struct arena *arena, const char *path)
{
    struct slice group = slice_of("/"), name = slice_of(path);
    slice_cut_last(name, "/", &group, &name);
    AUTO_ARENA struct arena scratch = { 0 };
    struct out out = out_to_memory(&scratch);
    const bool group_fits = encode(&out, group);
    out_char(&out, '/');
    return group_fits && encode(&out, name) ? slice_dup(arena, out_contents(&out)) : NULL;
}

const char *series_extra_path(struct arena *arena, const char *name)
{
    struct slice rest = slice_of(name);
    slice_eat(&rest, "%2F/");
    char *path = slice_dup(arena, rest), *end = path;
    while (rest.size) {
        uint64_t c = (unsigned char)*rest.data;
        const bool is_encoded = c == '%' && slice_to_hex(slice_head(slice_from(rest, 1), 2), &c);
        *end++ = (char)c;
        rest = slice_from(rest, is_encoded ? 3 : 1);
    }
    *end = '\0';
    return path;
}

enum series_id series_for_metadata(enum series_id id)
{
    if (id < SERIES_MD_READ_BYTES)
        return id + SERIES_MD_READ_BYTES;
    if (id >= SERIES_CPU_LOAD && id < SERIES_MD_CPU_LOAD)
        return id + (SERIES_MD_CPU_LOAD - SERIES_CPU_LOAD);
    if (id >= SERIES_BYTES_USED && id < SERIES_MD_BYTES_USED)
        return id + (SERIES_MD_BYTES_USED - SERIES_BYTES_USED);
    return id == SERIES_FAILOVER ? SERIES_MD_FAILOVER : id;
}

const char *series_unit(enum series_id id, const char *origin)
{
    const bool is_memory = id == SERIES_MEM_USED || id == SERIES_MD_MEM_USED;
    return is_memory && slice_is(slice_of(origin), "lmt") ? "%" : series_datasets[id].unit;
}

bool series_set_is_empty(const struct series_set *set)
{
    for (size_t i = 0; i < COUNT_OF(set->bits); i++)
        if (set->bits[i])
            return false;
    return true;
}

double series_band_sum(const struct series_band *band, size_t row, size_t *present)
{
    double sum = 0;
    size_t count = 0;
    for (size_t column = 0; column < band->columns; column++) {
        const double cell = band->cells[row * band->columns + column];
        if (!isnan(cell)) {
            sum += cell;
            count++;
        }
    }
    if (present)
        *present = count;
    return count ? sum : (double)NAN;
}

void series_fill(double *cells, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = value;
}

int64_t series_round_down(int64_t at_s, int64_t origin_s, int64_t step_s)
{
    return origin_s + grid_floor(at_s - origin_s, step_s);
}

int64_t series_round_up(int64_t at_s, int64_t origin_s, int64_t step_s)
{
    return origin_s + grid_ceiling(at_s - origin_s, step_s);
}

/* Takes a run of digits, without its leading zeros. */
static struct slice take_number(const char **text)
{
    const char *start = *text + strspn(*text, "0");
    *text = start + strspn(start, "0123456789");
    return (struct slice){ start, (size_t)(*text - start) };
}

int series_compare_names(const char *a, const char *b)
{
    const char *p = a, *q = b;
    while (*p || *q) {
        int order;
        if (isdigit((unsigned char)*p) && isdigit((unsigned char)*q)) {
            const struct slice m = take_number(&p), n = take_number(&q);
            order = m.size == n.size ? memcmp(m.data, n.data, m.size) : COMPARE(m.size, n.size);
        } else {
            order = (unsigned char)*p++ - (unsigned char)*q++;
        }
        if (order)
            return order;
    }
    return strcmp(a, b);
}
