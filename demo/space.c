/* What the collector logs about space that is not Lustre's: df for the NFS home, and mmdf for the
 * pools of GPFS. */
#include "demo/noise.h"
#include "demo/sources.h"

#include <inttypes.h>
#include <math.h>

#define DF_INTERVAL_S (15 * MINUTE_S)
#define MMDF_INTERVAL_S HOUR_S
#define FULL_POOL_SHARE 0.98

/* A share that starts at `first`, and wanders up to a hundredth above it. */
static double share_used(const struct scenario *scenario, const char *name, double first,
                         int64_t at_s)
{
    return first + (noise_drift(noise_for(scenario->noise, name), at_s, 9 * DAY_S) / 100);
}

static const struct mount {
    const char *device, *path;
    int64_t kib, inodes;
    double share;
} mounts[] = {
    { "/dev/sda2", "/", 200 * MIB, 13107200, 0.31 },
    { "tmpfs", "/dev/shm", 128 * MIB, 33554432, 0 },
    { "nfs01.example.org:/export/home", HOME_MOUNT, 40 * GIB, 400000000, 0.62 },
};

/* nfs01.example.org:/export/home 42949672960 26628797235 16320875725      62% /home */
static void put_df(struct out *out, const struct scenario *scenario, int64_t at_s,
                   bool shows_inodes)
{
    out_str(out, shows_inodes ? "Filesystem                          Inodes       IUsed       IFree"
                                "    IUse% Mounted on\n"
                              : "Filesystem                     1024-blocks        Used   Available"
                                " Capacity Mounted on\n");
    for (const struct mount *mount = mounts; mount < mounts + COUNT_OF(mounts); mount++) {
        const int64_t total = shows_inodes ? mount->inodes : mount->kib;
        const double share =
            share_used(scenario, mount->path, mount->share / (1 + shows_inodes), at_s);
        const int64_t used = (int64_t)(share * (double)total);
        out_printf(out, "%-30s %11" PRId64 " %11" PRId64 " %11" PRId64 " %7.0f%% %s\n",
                   mount->device, total, used, total - used, ceil(100 * share), mount->path);
    }
}

int demo_write_df_day(struct arena *arena, const struct site *site, int32_t day, struct error *err)
{
    const struct window window = scenario_day_window(site->scenario, day);
    struct out out = out_to_memory(arena);
    for (int64_t at_s = window.start_s; at_s < window.end_s; at_s += DF_INTERVAL_S) {
        out_printf(&out, "BEGIN %" PRId64 "\n", at_s);
        put_df(&out, site->scenario, at_s, false);
        put_df(&out, site->scenario, at_s, true);
    }
    return site_save_log(site, day, "df.txt", &out, err);
}

static const struct pool {
    const char *name;
    bool holds_metadata;
    int first_disk, disks;
    int64_t disk_kib;
    double share;
} pools[] = {
    { "system", true, 0, 2, 8 * GIB, 0.28 },
    { FULL_POOL, false, 0, 2, 30 * GIB, 0.55 },
    { "capacity", false, 2, 6, 300 * GIB, 0.47 },
};

static const char mmdf_headers[] =
    "mmdf:nsd:HEADER:version:reserved:reserved:nsdName:storagePool:diskSize:failureGroup:metadata:"
    "data:freeBlocks:freeBlocksPct:freeFragments:freeFragmentsPct:diskAvailableForAlloc:\n"
    "mmdf:poolTotal:HEADER:version:reserved:reserved:poolName:poolSize:freeBlocks:freeBlocksPct:"
    "freeFragments:freeFragmentsPct:maxDiskSize:\n"
    "mmdf:data:HEADER:version:reserved:reserved:totalData:freeBlocks:freeBlocksPct:freeFragments:"
    "freeFragmentsPct:\n"
    "mmdf:metadata:HEADER:version:reserved:reserved:totalMetadata:freeBlocks:freeBlocksPct:"
    "freeFragments:freeFragmentsPct:\n"
    "mmdf:fsTotal:HEADER:version:reserved:reserved:fsSize:freeBlocks:freeBlocksPct:freeFragments:"
    "freeFragmentsPct:\n"
    "mmdf:inode:HEADER:version:reserved:reserved:usedInodes:freeInodes:allocatedInodes:maxInodes:"
    "\n";

struct space {
    int64_t total_kib, free_kib;
};

static void add_space(struct space *sum, struct space part)
{
    sum->total_kib += part.total_kib;
    sum->free_kib += part.free_kib;
}

/* The free blocks and the free fragments, each in KiB and in percent. */
static void put_free(struct out *out, struct space space)
{
    out_printf(out, "%" PRId64 ":%.0f:0:0:", space.free_kib,
               100 * (double)space.free_kib / (double)space.total_kib);
}

static void put_total(struct out *out, const char *section, struct space space)
{
    out_printf(out, "mmdf:%s:0:1:::%" PRId64 ":", section, space.total_kib);
    put_free(out, space);
    out_char(out, '\n');
}

/* Once nothing moves files off the flash pool any more, it fills in a day and a half. */
static double pool_share(const struct scenario *scenario, const struct pool *pool, int64_t at_s)
{
    const struct window trouble = scenario->troubles[TROUBLE_FULL_POOL].window;
    const double usual = share_used(scenario, pool->name, pool->share, at_s);
    if (strcmp(pool->name, FULL_POOL) != 0 || !window_holds(trouble, at_s))
        return usual;
    const double progress = fmin((double)(at_s - trouble.start_s) / (1.5 * DAY_S), 1);
    return usual + (progress * (FULL_POOL_SHARE - usual));
}

/* mmdf:nsd:0:1:::data02:capacity:322122547200:1:No:Yes:170724950016:53:0:0:: */
static struct space put_pool(struct out *out, const struct scenario *scenario,
                             const struct pool *pool, int64_t at_s)
{
    const double free_share = 1 - pool_share(scenario, pool, at_s);
    const struct space disk = { pool->disk_kib, (int64_t)(free_share * (double)pool->disk_kib) };
    struct space sum = { 0 };
    for (int i = 0; i < pool->disks; i++) {
        out_printf(out, "mmdf:nsd:0:1:::%s%02d:%s:%" PRId64 ":%d:%s:",
                   pool->holds_metadata ? "meta" : "data", pool->first_disk + i, pool->name,
                   disk.total_kib, 1 + (i % 2), pool->holds_metadata ? "Yes:No" : "No:Yes");
        put_free(out, disk);
        out_str(out, ":\n");
        add_space(&sum, disk);
    }
    out_printf(out, "mmdf:poolTotal:0:1:::%s:%" PRId64 ":", pool->name, sum.total_kib);
    put_free(out, sum);
    out_printf(out, "%" PRId64 ":\n", 2 * pool->disk_kib);
    return sum;
}

static void put_mmdf(struct out *out, const struct scenario *scenario, int64_t at_s)
{
    const int64_t most_inodes = 1500000000, allocated = 600000000;
    const int64_t used = (int64_t)(share_used(scenario, "inodes", 0.3, at_s) * (double)most_inodes);
    struct space data = { 0 }, metadata = { 0 };
    out_str(out, mmdf_headers);
    for (const struct pool *pool = pools; pool < pools + COUNT_OF(pools); pool++)
        add_space(pool->holds_metadata ? &metadata : &data, put_pool(out, scenario, pool, at_s));
    put_total(out, "data", data);
    put_total(out, "metadata", metadata);
    add_space(&data, metadata);
    put_total(out, "fsTotal", data);
    out_printf(out, "mmdf:inode:0:1:::%" PRId64 ":%" PRId64 ":%" PRId64 ":%" PRId64 ":\n", used,
               allocated - used, allocated, most_inodes);
}

int demo_write_mmdf_day(struct arena *arena, const struct site *site, int32_t day,
                        struct error *err)
{
    const struct scenario *scenario = site->scenario;
    const struct window window = scenario_day_window(scenario, day);
    struct out out = out_to_memory(arena);
    for (int64_t at_s = window.start_s; at_s < window.end_s; at_s += MMDF_INTERVAL_S) {
        out_printf(&out, "BEGIN %" PRId64 "\n", at_s);
        put_mmdf(&out, scenario, at_s);
    }
    const char *name =
        arena_printf(arena, "mmdf-%s.txt", scenario->filesystems[FS_PROJECT].backend);
    return site_save_log(site, day, name, &out, err);
}
