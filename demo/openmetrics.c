/* Lustre traffic for `promtool tsdb create-blocks-from openmetrics`, as each of the three common
 * exporters would have named it. */
#include "common/number.h"
#include "demo/job_entries.h"
#include "demo/job_ids.h"
#include "demo/sources.h"
#include "demo/traffic.h"

#include <inttypes.h>

struct exporter {
    const char *file;
    const char *kib;       /* how its space metrics end */
    bool labels_operation; /* on bytes too, where the name says it already */
};

static const struct exporter exporters[] = {
    { "prometheus/hpe.om", "kilobytes" },
    { "prometheus/gsi.om", "kibibytes" },
    { "prometheus/whamcloud.om", "kilobytes", true },
};

static const char *const directions[] = { [FLOW_READ] = "read", [FLOW_WRITE] = "write" };

struct scrape {
    struct out *out;
    struct arena *arena; /* for one day */
    const struct exporter *exporter;
    const struct traffic *traffic;
    int64_t *values; /* of the current series, by sample; MISSING where it does not exist */
    int ost;         /* NO_TARGET for the MDT */
};

/* lustre_read_bytes_total{component="ost",operation="read",target="lfs01-OST0000"} 4096 1709640000
 */
static void put_series(const struct scrape *s, const char *name, const char *labels)
{
    const struct traffic *t = s->traffic;
    const bool is_mdt = s->ost == NO_TARGET;
    const char *series = arena_printf(
        s->arena, "lustre_%s{component=\"%s\",%starget=\"%s\"} ", name, is_mdt ? "mdt" : "ost",
        labels, (is_mdt ? scenario_mdt(t->fs) : scenario_ost(t->fs, s->ost)).text);
    for (size_t i = 0; i < t->samples; i++) {
        if (s->values[i] == MISSING || !traffic_has_sample(t, i))
            continue;
        out_str(s->out, series);
        char *to = number_i64(out_reserve(s->out, (2 * NUMBER_MAX) + 2), s->values[i]);
        *to++ = ' ';
        to = number_i64(to, traffic_time_s(t, i));
        *to++ = '\n';
        out_commit(s->out, to);
    }
}

static void put_counter(const struct scrape *s, enum flow_kind kind, int index, const char *name,
                        const char *operation)
{
    for (size_t i = 0; i < s->traffic->samples; i++)
        s->values[i] = traffic_counter(s->traffic, i, kind, index);
    put_series(s, name, operation ? arena_printf(s->arena, "operation=\"%s\",", operation) : "");
}

enum gauge {
    CAPACITY,
    FREE,
    AVAILABLE,
    INODES_MAXIMUM,
    INODES_FREE,
    GAUGE_COUNT
};

static int64_t gauge_at(const struct scrape *s, enum gauge gauge, size_t i)
{
    const struct traffic *t = s->traffic;
    const bool is_mdt = s->ost == NO_TARGET;
    const int64_t kib = is_mdt ? MDT_KIB : t->fs->target_kib,
                  inodes = is_mdt ? MDT_INODES : OST_INODES;
    const int64_t used_kib =
        is_mdt ? traffic_mdt_used_kib(t, i) : traffic_ost_used_kib(t, i, s->ost);
    const int64_t used_inodes =
        is_mdt ? traffic_mdt_used_inodes(t, i) : traffic_ost_used_inodes(t, i, s->ost);
    const int64_t values[GAUGE_COUNT] = {
        kib, kib - used_kib, traffic_available_kib(kib, used_kib), inodes, inodes - used_inodes,
    };
    return values[gauge];
}

static void put_target(const struct scrape *s)
{
    static const char *const names[GAUGE_COUNT] = { "capacity_", "free_", "available_",
                                                    "inodes_maximum", "inodes_free" };
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        for (size_t i = 0; i < s->traffic->samples; i++)
            s->values[i] = gauge_at(s, gauge, i);
        put_series(s,
                   arena_printf(s->arena, "%s%s", names[gauge],
                                gauge <= AVAILABLE ? s->exporter->kib : ""),
                   "");
    }
    for (int op = 0; s->ost == NO_TARGET && op < OP_COUNT; op++)
        put_counter(s, FLOW_METADATA, op, "stats_total", workload_op_names[op]);
    for (enum flow_kind kind = FLOW_READ; s->ost != NO_TARGET && kind <= FLOW_WRITE; kind++)
        put_counter(s, kind, s->ost, arena_printf(s->arena, "%s_bytes_total", directions[kind]),
                    s->exporter->labels_operation ? directions[kind] : NULL);
}

/* `offset` is that of one number in struct job_counters. */
static void put_job_counter(const struct scrape *s, const struct job_entry *entry, size_t offset,
                            const char *name, const char *operation)
{
    for (size_t i = 0; i < s->traffic->samples; i++) {
        const int64_t at_s = traffic_time_s(s->traffic, i);
        s->values[i] = MISSING;
        if (job_entry_exists(entry, at_s)) {
            const struct job_counters counters = job_entry_counters(entry, at_s);
            memcpy(&s->values[i], (const char *)&counters + offset, sizeof *s->values);
        }
    }
    const char *labels = arena_printf(s->arena, "jobid=\"%s\",",
                                      job_id_in_lustre(s->traffic->scenario, entry->job).text);
    if (operation)
        labels = arena_printf(s->arena, "%soperation=\"%s\",", labels, operation);
    put_series(s, name, labels);
}

#define COUNTER_AT(array, index) \
    (offsetof(struct job_counters, array) + ((index) * sizeof(int64_t)))

static void put_job(const struct scrape *s, const struct job_entry *entry)
{
    for (size_t op = 0; s->ost == NO_TARGET && op < OP_COUNT; op++)
        put_job_counter(s, entry, COUNTER_AT(ops, op), "job_stats_total", workload_op_names[op]);
    for (size_t i = 0; s->ost != NO_TARGET && i < COUNT_OF(directions); i++) {
        const char *operation = s->exporter->labels_operation
                                    ? arena_printf(s->arena, "%s_bytes", directions[i])
                                    : NULL;
        put_job_counter(s, entry, COUNTER_AT(bytes, i),
                        arena_printf(s->arena, "job_%s_bytes_total", directions[i]), operation);
        put_job_counter(s, entry, COUNTER_AT(requests, i),
                        arena_printf(s->arena, "job_%s_samples_total", directions[i]), operation);
    }
}

static void put_day(struct out *out, const struct exporter *exporter, const struct traffic *t)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct scrape scrape = { out, &arena, exporter, t, arena_array(&arena, int64_t, t->samples) };
    for (scrape.ost = NO_TARGET; scrape.ost < t->fs->targets; scrape.ost++)
        put_target(&scrape);

    const struct job_entries entries =
        job_entries_in(&arena, t->scenario, t->fs->id, day_window(t->day));
    vec_each(const struct job_entry, entry, &entries) {
        scrape.ost = entry->ost;
        put_job(&scrape, entry);
    }
}

static int write_exporter(const struct site *site, const struct exporter *exporter,
                          struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLOSE int fd = site_create(&arena, site, exporter->file, err);
    if (fd < 0)
        return -1;
    struct out out = out_to_fd(&arena, fd, INT64_MAX);
    for (enum fs_id fs = 0; fs < LUSTRE_FS_COUNT; fs++) {
        struct traffic traffic =
            traffic_begin(&arena, site->scenario, fs, site->scenario->options.step_s);
        while (!out.failure && traffic_next_day(&traffic))
            put_day(&out, exporter, &traffic);
    }
    out_str(&out, "# EOF\n");
    return out_flush(&out, err) < 0 ? fail_within(err, "%s/%s", site->root, exporter->file) : 0;
}

int demo_write_openmetrics(struct arena *arena UNUSED, const struct site *site, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (write_exporter(site, &exporters[i], err) < 0)
            return -1;
    return 0;
}
