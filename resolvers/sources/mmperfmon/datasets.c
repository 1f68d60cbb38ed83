#include "resolvers/sources/mmperfmon/datasets.h"

#include "common/grid.h"

#include <math.h>

#define USUAL_STEP_S MINUTE_S
#define EXTRA_GROUP "mmperfmon"

enum subject {
    OF_LUN,
    OF_FILESYSTEM,
    OF_SERVER,
    OF_MEMORY, /* of a server too, and printed with a unit */
};

static const struct metric {
    const char *name;
    enum series_id id;
    enum subject subject;
} metrics[] = {
    { "gpfs_nsdds_bytes_read", SERIES_READ_BYTES, OF_LUN },
    { "gpfs_nsdds_bytes_written", SERIES_WRITE_BYTES, OF_LUN },
    { "gpfs_nsdds_read_ops", SERIES_READ_OPS, OF_LUN },
    { "gpfs_nsdds_write_ops", SERIES_WRITE_OPS, OF_LUN },
    { "gpfs_fs_bytes_read", SERIES_READ_BYTES, OF_FILESYSTEM },
    { "gpfs_fs_bytes_written", SERIES_WRITE_BYTES, OF_FILESYSTEM },
    { "gpfs_fs_read_ops", SERIES_READ_OPS, OF_FILESYSTEM },
    { "gpfs_fs_write_ops", SERIES_WRITE_OPS, OF_FILESYSTEM },
    { "cpu_user", SERIES_CPU_USER, OF_SERVER },
    { "cpu_sys", SERIES_CPU_SYS, OF_SERVER },
    { "cpu_system", SERIES_CPU_SYS, OF_SERVER },
    { "cpu_idle", SERIES_CPU_IDLE, OF_SERVER },
    { "mem_free", SERIES_MEM_FREE, OF_MEMORY },
    { "mem_total", SERIES_MEM_TOTAL, OF_MEMORY },
    { "net_r", SERIES_NET_IN_BYTES, OF_SERVER },
    { "net_s", SERIES_NET_OUT_BYTES, OF_SERVER },
};

static const struct metric *metric_of(const struct mmperfmon_key *key)
{
    const bool is_percentage =
        slice_starts(slice_of(key->metric), "cpu_") && slice_is(slice_of(key->other_unit), "%");
    for (size_t i = 0; key->host && (!key->other_unit || is_percentage) && i < COUNT_OF(metrics);
         i++)
        if (strcmp(key->metric, metrics[i].name) == 0)
            return &metrics[i];
    return NULL;
}

static enum series_id in_group(enum series_id id, const char *group)
{
    return group && group[0] == 'm' ? series_for_metadata(id) : id;
}

static enum series_id for_server(const struct mmperfmon_mapper *sorter, enum series_id id,
                                 const char *host)
{
    return in_group(id, patterns_first(sorter->server_map, slice_of(host)));
}

/* The device is cluster|filesystem. */
static bool is_our_filesystem(const struct mmperfmon_mapper *sorter, const char *device)
{
    const char *bar = strrchr(device, '|'), *name = bar ? bar + 1 : device;
    return strcmp(name, sorter->fs) == 0 || strcmp(name, sorter->backend) == 0;
}

static enum series_id leave_out(const struct mmperfmon_mapper *sorter, const char *what,
                                const char *why)
{
    notes_add(sorter->notes, "mmperfmon: %s: %.200s is left out: %s", sorter->fs, what, why);
    return SERIES_NONE;
}

static enum series_id without_unit(const struct mmperfmon_mapper *sorter,
                                   const struct mmperfmon_key *key)
{
    notes_add(sorter->notes,
              "mmperfmon: %s: %s is printed without a unit, so it is only in " EXTRA_GROUP "/",
              sorter->fs, key->metric);
    return SERIES_EXTRA;
}

static enum series_id for_target(const struct mmperfmon_mapper *sorter, const struct metric *metric,
                                 const char *device, bool *is_fs_total)
{
    const char *group = patterns_first(sorter->lun_map, slice_of(device));
    if (group || (metric->subject == OF_LUN && !sorter->lun_map->count))
        return in_group(metric->id, group);
    if (metric->subject == OF_LUN)
        return leave_out(sorter, device, "no pattern of mmperfmon_lun_map matches it");
    *is_fs_total = true;
    return is_our_filesystem(sorter, device)
               ? metric->id
               : leave_out(sorter, device,
                           "it is another file system (see fsname_to_backend_name)");
}

static enum series_id dataset_of(const struct mmperfmon_mapper *sorter,
                                 const struct mmperfmon_key *key, bool *is_fs_total)
{
    const struct metric *metric = metric_of(key);
    if (!metric)
        return SERIES_EXTRA;
    if (metric->subject == OF_LUN || metric->subject == OF_FILESYSTEM)
        return key->device ? for_target(sorter, metric, key->device, is_fs_total) : SERIES_EXTRA;
    for (size_t i = 0; metric->subject == OF_MEMORY && !key->has_unit && i < key->values.count; i++)
        if (key->values.items[i] > 0)
            return without_unit(sorter, key);
    return for_server(sorter, metric->id, key->host);
}

static int64_t step_of(const struct mmperfmon_mapper *sorter, const struct mmperfmon_key *key)
{
    if (key->step_s != MISSING)
        return key->step_s;
    notes_add(sorter->notes, "mmperfmon: %s: a table of one row is taken to cover %d s", sorter->fs,
              USUAL_STEP_S);
    return USUAL_STEP_S;
}

static void widen_extent(struct mmperfmon_mapper *sorter, int64_t start_s, int64_t end_s)
{
    const struct window old = sorter->extent;
    sorter->extent = old.start_s < old.end_s
                         ? (struct window){ MIN(old.start_s, start_s), MAX(old.end_s, end_s) }
                         : (struct window){ start_s, end_s };
}

/* mem_cached_bytes. With the unit in the name, values of two units never share a dataset. */
static const char *extra_name(const struct mmperfmon_key *key, const char *unit,
                              struct arena *arena)
{
    char *path = arena_printf(arena, EXTRA_GROUP "/%s%s%s", key->metric, *unit ? "_" : "",
                              strcmp(unit, "%") == 0 ? "pct" : unit);
    char *name = path + sizeof EXTRA_GROUP;
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '|'; /* which no metric has */
    const bool is_reserved =
        !*name || strcmp(name, ".") == 0 || slice_starts(slice_of(name), "timestamps");
    return is_reserved ? NULL : series_extra_name(arena, path);
}

static const char *unit_of(const struct mmperfmon_key *key)
{
    return key->other_unit ? key->other_unit : key->has_unit ? "bytes" : "";
}

static struct series_column *column_for(struct series_builder *builder, enum series_id id,
                                        const struct mmperfmon_key *key, int64_t step_s,
                                        struct arena *arena, struct error *err)
{
    const char *host = key->host ? key->host : SERIES_WHOLE;
    const struct slice name =
        slice_of(key->device ? arena_printf(arena, "%s:%s", host, key->device) : host);
    if (id != SERIES_EXTRA)
        return series_builder_column(builder, id, step_s, name, err);
    return series_builder_extra_column(builder, extra_name(key, unit_of(key), arena), unit_of(key),
                                       step_s, name, err);
}

/* Puts the values of `key`, plus those of `addend` if there is one. A value is labelled with the
 * end of its bucket, and a row with its start. */
static int put(struct mmperfmon_mapper *sorter, enum series_id id, const struct mmperfmon_key *key,
               const struct mmperfmon_key *addend, struct arena *arena, struct error *err)
{
    const int64_t step_s = step_of(sorter, key);
    struct series_column *column = NULL;
    for (size_t i = 0; i < key->values.count; i++) {
        const int64_t start_s = grid_floor(key->ends[i].at_s - step_s, step_s);
        widen_extent(sorter, start_s, start_s + step_s);
        if (!sorter->builder || !window_holds(sorter->builder->window, start_s))
            continue;
        if (!column && !(column = column_for(sorter->builder, id, key, step_s, arena, err)))
            return -1;
        series_put(column, start_s, key->values.items[i] + (addend ? addend->values.items[i] : 0));
    }
    return 0;
}

static int map_key(struct mmperfmon_mapper *sorter, const struct mmperfmon_key *key,
                   struct arena *arena, struct error *err)
{
    bool is_fs_total = false;
    enum series_id id = dataset_of(sorter, key, &is_fs_total);
    if (id == SERIES_EXTRA && !extra_name(key, unit_of(key), arena))
        id = leave_out(sorter, key->metric, "no dataset can have that name");
    /* A key with only nulls does not show its unit, and so neither which extra dataset it is of. */
    if (id == SERIES_NONE || !key->values.count || (id == SERIES_EXTRA && !key->has_number))
        return 0;
    if (sorter->builder && sorter->takes_extras != (id == SERIES_EXTRA))
        return 0;
    series_set_add(is_fs_total ? &sorter->fs_totals : &sorter->found, id);
    const bool is_wanted =
        sorter->takes_fs_totals ? is_fs_total && !series_set_has(&sorter->found, id) : !is_fs_total;
    return is_wanted || !sorter->builder ? put(sorter, id, key, NULL, arena, err) : 0;
}

static bool is_metric(const struct mmperfmon_key *key, enum series_id id)
{
    const struct metric *metric = metric_of(key);
    return metric && metric->id == id && !key->device && key->values.count;
}

/* The values of `other` at the times of `key`. They differ only where a row was rejected. */
static struct mmperfmon_key aligned_with(const struct mmperfmon_key *key,
                                         const struct mmperfmon_key *other, struct arena *arena)
{
    struct mmperfmon_key aligned = { 0 };
    for (size_t i = 0, j = 0; i < key->values.count; i++) {
        while (j + 1 < other->values.count && other->ends[j].at_s < key->ends[i].at_s)
            j++;
        *vec_push(arena, &aligned.values) =
            other->ends[j].at_s == key->ends[i].at_s ? other->values.items[j] : (double)NAN;
    }
    return aligned;
}

/* A server's load is its user time and its system time. */
static int add_cpu_loads(struct mmperfmon_mapper *sorter, const struct mmperfmon_answer *answer,
                         struct arena *arena, struct error *err)
{
    struct map system_of_host = { 0 };
    for (size_t i = 0; i < answer->count; i++)
        if (is_metric(&answer->items[i], SERIES_CPU_SYS))
            map_intern(arena, &system_of_host, slice_of(answer->items[i].host), i);

    vec_each(const struct mmperfmon_key, user, answer) {
        const size_t at = is_metric(user, SERIES_CPU_USER)
                              ? map_find(&system_of_host, slice_of(user->host))
                              : MAP_ABSENT;
        if (at == MAP_ABSENT)
            continue;
        const enum series_id id = for_server(sorter, SERIES_CPU_LOAD, user->host);
        const struct mmperfmon_key system = aligned_with(user, &answer->items[at], arena);
        series_set_add(&sorter->found, id);
        if (put(sorter, id, user, &system, arena, err) < 0)
            return -1;
    }
    return 0;
}

int mmperfmon_map_answer(void *context, const struct mmperfmon_answer *answer, struct error *err)
{
    struct mmperfmon_mapper *sorter = context;
    AUTO_ARENA struct arena arena = { 0 };
    vec_each(const struct mmperfmon_key, key, answer)
        if (map_key(sorter, key, &arena, err) < 0)
            return -1;
    return sorter->takes_fs_totals || sorter->takes_extras
               ? 0
               : add_cpu_loads(sorter, answer, &arena, err);
}
