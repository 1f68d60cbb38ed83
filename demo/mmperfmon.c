/* The output of `mmperfmon query` for the GPFS file system: a file for each server and hour. */
#include "common/number.h"
#include "demo/sources.h"
#include "demo/traffic.h"

#define CELL_WIDTH 24
#define MEMORY_MB 131072

enum metric {
    CPU_USER,
    CPU_SYS,
    MEM_TOTAL,
    MEM_FREE,
    BYTES_READ,
    BYTES_WRITTEN
};

static const char *const metric_names[] = {
    "cpu_user",
    "cpu_sys",
    "mem_total",
    "mem_free",
    "gpfs_nsdds_bytes_read",
    "gpfs_nsdds_bytes_written",
};

/* The metadata server has one disk, whose traffic follows from the operations. */
static const struct host {
    const char *name;
    int first_disk, disks;
    bool has_metadata;
} hosts[] = {
    { "gpfs01-nsd01.example.org", 0, 4 },
    { "gpfs01-nsd02.example.org", 4, 4 },
    { "gpfs01-meta01.example.org", 0, 1, true },
};

struct column {
    enum metric metric;
    int disk;
};

static size_t column_count(const struct host *host)
{
    return BYTES_READ + (2 * (size_t)host->disks);
}

static struct column column_at(const struct host *host, size_t index)
{
    if (index < BYTES_READ)
        return (struct column){ (enum metric)index };
    const int nth = (int)index - BYTES_READ;
    return (struct column){ nth % 2 ? BYTES_WRITTEN : BYTES_READ, host->first_disk + (nth / 2) };
}

/*  5:	gpfs01-nsd01.example.org|GPFSNSDDisk|data00|gpfs_nsdds_bytes_read */
static void put_legend(struct out *out, const struct host *host)
{
    out_str(out, "\nLegend:\n");
    for (size_t i = 0; i < column_count(host); i++) {
        const struct column c = column_at(host, i);
        out_printf(out, "%2zu:\t%s|", i + 1, host->name);
        if (c.metric >= BYTES_READ)
            out_printf(out, "GPFSNSDDisk|%s%02d", host->has_metadata ? "meta" : "data", c.disk);
        else
            out_str(out, c.metric <= CPU_SYS ? "CPU" : "Memory");
        out_printf(out, "|%s\n", metric_names[c.metric]);
    }
    out_str(out, " \nRow           Timestamp ");
    for (size_t i = 0; i < column_count(host); i++)
        out_printf(out, "%*s ", CELL_WIDTH, metric_names[column_at(host, i).metric]);
    out_char(out, '\n');
}

static int64_t disk_bytes(const struct traffic *t, const struct host *host, size_t row,
                          struct column c)
{
    const bool is_read = c.metric == BYTES_READ;
    if (host->has_metadata)
        return 4 * KIB * traffic_count(t, row, FLOW_METADATA, is_read ? OP_GETXATTR : OP_SETATTR);
    return traffic_count(t, row, is_read ? FLOW_READ : FLOW_WRITE, c.disk);
}

static char *format_cell(char *to, const struct traffic *t, const struct host *host, size_t row,
                         struct column c)
{
    if (c.metric >= BYTES_READ)
        return number_i64(to, disk_bytes(t, host, row, c));
    if (c.metric <= CPU_SYS) {
        const double load = host->has_metadata
                                ? traffic_mds_cpu(t, row)
                                : traffic_server_cpu(t, row, host->first_disk / OSTS_PER_SERVER);
        return number_fixed(to, load * (c.metric == CPU_USER ? 0.3 : 0.7), 2);
    }
    const double free_share = 1 - (traffic_server_memory(t, row, (int)(host - hosts)) / 100);
    return stpcpy(number_fixed(to, MEMORY_MB * (c.metric == MEM_FREE ? free_share : 1), 1), " MB");
}

/*   1 2024-03-05-12:01:00     0.81     1.90  131072.0 MB  75540.2 MB  24117248 ...
 * A row bears the time at which its minute ended. */
static struct out query_output(struct arena *arena, const struct traffic *t,
                               const struct host *host, size_t first_row)
{
    struct out out = out_to_memory(arena);
    put_legend(&out, host);
    for (size_t row = first_row; row < MIN(first_row + 60, t->rows); row++) {
        const struct time_text end = time_text(traffic_time_s(t, row + 1), TIME_LOCAL);
        out_printf(&out, "%3zu %.10s-%s ", row - first_row + 1, end.text, end.text + 11);
        for (size_t i = 0; i < column_count(host); i++) {
            char cell[NUMBER_MAX + 4];
            const size_t size =
                (size_t)(format_cell(cell, t, host, row, column_at(host, i)) - cell);
            char *to = memset(out_reserve(&out, CELL_WIDTH + 1), ' ', CELL_WIDTH + 1);
            memcpy(to + CELL_WIDTH - size, cell, size);
            out_commit(&out, to + CELL_WIDTH + 1);
        }
        out_char(&out, '\n');
    }
    return out;
}

static int write_day(const struct site *site, const struct traffic *t, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const bool is_packed = t->day < site->scenario->last_whole_day;
    struct site_members members = { 0 };
    for (size_t row = 0; row < t->rows; row += 60)
        for (const struct host *host = hosts; host < hosts + COUNT_OF(hosts); host++) {
            struct out out = query_output(&arena, t, host, row);
            const char *name = arena_printf(&arena, "mmperfmon/%s.%02zu.out", host->name, row / 60);
            *vec_push(&arena, &members) = (struct site_member){ name, out_contents(&out) };
            if (!is_packed && site_save(site, site_daily(&arena, t->day, name), &out, err) < 0)
                return -1;
        }
    if (!is_packed)
        return 0;
    return site_save_tarball(&arena, site, site_daily(&arena, t->day, "mmperfmon.tgz"), &members,
                             err);
}

int demo_write_mmperfmon(struct arena *arena, const struct site *site, struct error *err)
{
    struct traffic traffic = traffic_begin(arena, site->scenario, FS_PROJECT, MINUTE_S);
    while (traffic_next_day(&traffic))
        if (write_day(site, &traffic, err) < 0)
            return -1;
    return 0;
}
