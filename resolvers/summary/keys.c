#include "resolvers/summary/keys.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Each function below names all the keys of its part, and works out their values from zeroes if
 * the part is not there: `has_part` is what makes them unknown. */
struct record {
    struct arena *arena;
    const struct job_summary *summary;
    struct summary_fields fields;
    const char *prefix;
    bool has_part;
};

static void begin(struct record *record, const char *prefix, bool has_part)
{
    record->prefix = prefix;
    record->has_part = has_part;
}

static struct summary_field *put(struct record *record, const char *name, enum summary_type type,
                                 bool is_known)
{
    struct summary_field *field = vec_push(record->arena, &record->fields);
    snprintf(field->key, sizeof field->key, "%s%s", record->prefix, name);
    field->type = type;
    field->is_known = record->has_part && is_known;
    field->is_permanent = !*record->prefix;
    return field;
}

static void put_int(struct record *record, const char *name, int64_t value)
{
    put(record, name, SUMMARY_INT, value != MISSING)->integer = value;
}

static void put_time(struct record *record, const char *name, int64_t at_s)
{
    put(record, name, SUMMARY_TIME, at_s != MISSING)->integer = at_s;
}

static void put_real(struct record *record, const char *name, double value)
{
    put(record, name, SUMMARY_REAL, isfinite(value))->real = value;
}

static void put_text(struct record *record, const char *name, enum summary_type type,
                     const char *text)
{
    put(record, name, type, text != NULL)->text = text;
}

#define text_of(record, ...) arena_printf((record)->arena, __VA_ARGS__)

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : (double)NAN;
}

static void put_general(struct record *record, bool is_known)
{
    const struct job_summary *summary = record->summary;
    begin(record, "", is_known);
    put_time(record, "_datetime_start", summary->window.start_s);
    put_time(record, "_datetime_end", summary->window.end_s);
    put_text(record, "_file_system", SUMMARY_NAME, summary->fs);
    put_text(record, "_jobid", SUMMARY_NAME, summary->jobid);
}

/* darshan_ */

static void put_counter(struct record *record, const struct darshan_summed_counter *counter,
                        const struct darshan_spread *spread)
{
    static const char *const names[] = { "tot", "min", "max" };
    const union darshan_value values[] = { spread->sum, spread->min, spread->max };
    const bool is_time = darshan_counter_is_time(counter);
    begin(record, "darshan_", summary_has(record->summary, SUMMARY_DARSHAN) && spread->records > 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = text_of(record, "%s_%s_posix", names[i], counter->key);
        if (is_time)
            put_real(record, name, values[i].f);
        else
            put_int(record, name, values[i].i);
    }
    put_int(record, text_of(record, "num_%s_posix", counter->key), spread->records);
    put_real(record, text_of(record, "ave_%s_posix", counter->key),
             ratio(is_time ? spread->sum.f : real_of(spread->sum.i), (double)spread->records));
}

static void put_biggest(struct record *record, const char *prefix,
                        const struct darshan_biggest *biggest)
{
    const bool has_darshan = summary_has(record->summary, SUMMARY_DARSHAN);

    /* A job that moved nothing has no biggest API or mount, but its bytes are known to be 0. */
    begin(record, prefix, has_darshan && record->summary->darshan.has_io_module);
    put_text(record, "api", SUMMARY_NAME, biggest->api);
    put_int(record, "api_bytes", biggest->api_bytes);
    put_int(record, "api_files", biggest->api_records);

    const bool has_no_mount = biggest->mount && strcmp(biggest->mount, CATALOG_NO_MOUNT) == 0;
    record->has_part &= biggest->mount || !biggest->api;
    put_text(record, "fs", SUMMARY_FREE_TEXT, has_no_mount ? "_unknown" : biggest->mount);
    put_int(record, "fs_bytes", biggest->mount_bytes);
}

static void put_darshan(struct record *record)
{
    static const struct catalog_log no_log;
    const struct darshan_figures *figures = &record->summary->darshan;
    const bool has_darshan = summary_has(record->summary, SUMMARY_DARSHAN);
    const struct catalog_log *log = has_darshan ? figures->main_log : &no_log;
    begin(record, "darshan_", has_darshan);
    put_int(record, "start_time", figures->start_s);
    put_int(record, "end_time", figures->end_s);
    put_int(record, "walltime", figures->walltime_s);
    put_int(record, "nprocs", log->nprocs);
    put_text(record, "jobid", SUMMARY_NAME, text_of(record, "%" PRId64, log->jobid));
    put_text(record, "app", SUMMARY_FREE_TEXT, log->exe);

    const double bytes = real_of(figures->posix_bytes);
    begin(record, "darshan_", has_darshan && figures->has_posix);
    put_real(record, "total_gibs_posix", bytes / GIB);
    put_real(record, "io_time", figures->posix_time_s);
    put_real(record, "agg_perf_by_slowest_posix",
             darshan_mib_per_s(figures->posix_bytes, figures->posix_time_s));

    for (size_t i = 0; i < DARSHAN_SUMMED_COUNTERS; i++)
        put_counter(record, &darshan_summed_counters[i], &figures->counters[i]);
    put_biggest(record, "darshan_biggest_read_", &figures->read);
    put_biggest(record, "darshan_biggest_write_", &figures->written);
}

/* fs_ */

static void put_series(struct record *record)
{
    /* A missing cell is not known to be other than zero, so it is left out of the divisor. */
    struct series_summary series = record->summary->series;
    series.read.frac_zero = ratio(series.read.frac_zero, 1 - series.read.frac_missing);
    series.written.frac_zero = ratio(series.written.frac_zero, 1 - series.written.frac_missing);

    struct series_figure figures[SERIES_FIGURES];
    series_figures(&series, figures);
    begin(record, "fs_", summary_has(record->summary, SUMMARY_SERIES));
    for (size_t i = 0; i < SERIES_FIGURES; i++)
        put_real(record, figures[i].key + strlen("fs_"), figures[i].value);
}

/* fshealth_ */

static void put_extreme(struct record *record, const char *prefix,
                        const struct fullness_target *target)
{
    static const struct fullness_target no_target;
    begin(record, prefix, target != NULL);
    target = target ? target : &no_target;
    put_int(record, "id", target->id.index == FULLNESS_NO_INDEX ? MISSING : target->id.index);
    put_int(record, "kib", target->used / KIB);
    put_text(record, "name", SUMMARY_NAME, target->id.name);
    put_real(record, "pct", fullness_pct(target));
}

static void put_fullness(struct record *record)
{
    const struct job_summary *summary = record->summary;
    const bool has_fullness = summary_has(summary, SUMMARY_FULLNESS);
    const struct fullness_summary osts = has_fullness
                                             ? fullness_summarize(&summary->fullness, TARGET_DATA)
                                             : (struct fullness_summary){ 0 };
    begin(record, "fshealth_ost_", has_fullness);
    put_int(record, "count", osts.count);
    put_int(record, "avg_full_kib", osts.avg_kib);
    put_real(record, "avg_full_pct", osts.avg_pct);
    put_int(record, "fullness_lead_secs",
            has_fullness ? summary->window.start_s - summary->fullness.at_s : MISSING);
    put_extreme(record, "fshealth_ost_most_full_", osts.most);
    put_extreme(record, "fshealth_ost_least_full_", osts.least);
}

static void put_failovers(struct record *record)
{
    const struct job_summary *summary = record->summary;
    const struct ost_map_sample *map = &summary->ost_map;
    const bool has_map = summary_has(summary, SUMMARY_FAILOVERS);
    double osts = 0;
    for (size_t i = 0; has_map && i < map->targets.count; i++)
        osts += map->targets.items[i].id.role == TARGET_DATA;

    begin(record, "fshealth_ost_", has_map);
    put_int(record, "overloaded_oss_count", map->overloaded_servers);
    put_int(record, "overloaded_ost_count", map->overloaded_osts);
    put_real(record, "overloaded_pct", ratio(100 * real_of(map->overloaded_osts), osts));
    put_real(record, "avg_overloaded_ost_per_oss", map->osts_per_overloaded);
    put_real(record, "avg_overloaded_overload_factor", map->overload_factor);
    put_int(record, "failures_lead_secs", has_map ? summary->window.start_s - map->at_s : MISSING);
}

/* The stamps are the fullness sample's, or the map's if there is only that. */
static void put_stamps(struct record *record)
{
    const struct job_summary *summary = record->summary;
    const bool has_fullness = summary_has(summary, SUMMARY_FULLNESS);
    begin(record, "fshealth_ost_", has_fullness || summary_has(summary, SUMMARY_FAILOVERS));
    put_int(record, "requested_timestamp", summary->window.start_s);
    put_int(record, "actual_timestamp",
            has_fullness ? summary->fullness.at_s : summary->ost_map.at_s);
    put_int(record, "next_timestamp",
            has_fullness ? summary->fullness.next_s : summary->ost_map.next_s);
}

static void put_machine(struct record *record)
{
    const struct job_summary *summary = record->summary;
    begin(record, "topology_job_", summary_has(summary, SUMMARY_TOPOLOGY));
    put_real(record, "min_radius", summary->radius.min);
    put_real(record, "avg_radius", summary->radius.mean);
    put_real(record, "max_radius", summary->radius.max);

    begin(record, "jobsdb_concurrent_", summary_has(summary, SUMMARY_CONCURRENCY));
    put_int(record, "jobs", summary->concurrency.jobs);
    put_int(record, "nodes", summary->concurrency.nodes);
    put_real(record, "nodehrs", summary->concurrency.node_hours);
}

/* The keys that pytokio does not have. New ones go last, so that no column moves. */
static void put_ours(struct record *record, bool is_known)
{
    const struct job_summary *summary = record->summary;
    begin(record, "", is_known);
    put_real(record, "coverage_factor", summary->coverage.factor);

    begin(record, "fs_frac_missing_", summary_has(summary, SUMMARY_SERIES));
    put_real(record, "read", summary->series.read.frac_missing);
    put_real(record, "written", summary->series.written.frac_missing);

    const struct jobstats_usage *usage = &summary->jobstats;
    begin(record, "jobstats_", summary_has(summary, SUMMARY_JOBSTATS));
    put_int(record, "read_bytes", usage->own.read_bytes);
    put_int(record, "write_bytes", usage->own.write_bytes);
    put_int(record, "read_ops", usage->own.read_ops);
    put_int(record, "write_ops", usage->own.write_ops);
    put_int(record, "metadata_ops", usage->own.metadata_ops);
    put_int(record, "others_bytes", job_load_bytes(&usage->others));
    put_real(record, "others_pct", usage->others_pct);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct summary_field *)a)->key, ((const struct summary_field *)b)->key);
}

struct summary_fields summary_fields_of(struct arena *arena, const struct job_summary *summary)
{
    static const struct job_summary nothing;
    struct record record = { arena, summary ? summary : &nothing };
    put_general(&record, summary != NULL);
    put_darshan(&record);
    put_series(&record);
    put_fullness(&record);
    put_failovers(&record);
    put_stamps(&record);
    put_machine(&record);
    vec_sort(&record.fields, by_key);
    put_ours(&record, summary != NULL);
    return record.fields;
}

const struct summary_field *summary_field_find(const struct summary_fields *fields, const char *key)
{
    vec_each(const struct summary_field, field, fields)
        if (strcmp(field->key, key) == 0)
            return field;
    return NULL;
}

unsigned summary_parts_for(const char *key)
{
    static const char *const prefixes[SUMMARY_PARTS] = {
        [SUMMARY_DARSHAN] = "darshan_",    [SUMMARY_JOBSTATS] = "jobstats_",
        [SUMMARY_SERIES] = "fs_",          [SUMMARY_FULLNESS] = "fshealth_",
        [SUMMARY_FAILOVERS] = "fshealth_", [SUMMARY_TOPOLOGY] = "topology_",
        [SUMMARY_CONCURRENCY] = "jobsdb_",
    };
    unsigned parts = 0;
    for (unsigned part = 0; part < SUMMARY_PARTS; part++)
        parts |= slice_starts(slice_of(key), prefixes[part]) ? SUMMARY_BIT(part) : 0;
    return parts;
}
