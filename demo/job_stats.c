/* Logs of `lctl get_param mdt.*.job_stats obdfilter.*.job_stats`, as Lustre 2.15 prints them. */
#include "demo/job_entries.h"
#include "demo/job_ids.h"
#include "demo/sources.h"

#include <ctype.h>
#include <inttypes.h>

#define INTERVAL_S (5 * MINUTE_S)
#define METADATA_US 60
#define BYTES_PER_US 1200
#define SLOW_OST_FACTOR 60 /* requests queue up, so each takes far more than six times as long */

#define NO_TIMES                                                                                  \
    " { samples:           0, unit: usecs, min:        0, max:        0, sum:                0, " \
    "sumsq:                  0 }\n"

/*   write_bytes:     { samples:         861, unit: bytes, min:  4194304, max:  4194304, ... } */
static void put_counter(struct out *out, const char *name, const char *unit, int64_t samples,
                        int64_t least, int64_t most, int64_t sum)
{
    least = MIN(least, sum);
    most = MIN(most, sum);
    out_printf(out,
               "  %s:%*s { samples: %11" PRId64 ", unit: %s, min: %8" PRId64 ", max: %8" PRId64
               ", sum: %16" PRId64 ", sumsq: %18" PRIu64 " }\n",
               name, 15 - (int)strlen(name), "", samples, unit, least, most, sum,
               (uint64_t)most * (uint64_t)sum);
}

/* The requests that an entry has made so far while its OST was slow. */
static int64_t slow_requests(const struct scenario *scenario, const struct job_entry *entry,
                             size_t direction, int64_t at_s)
{
    const struct trouble *slow = &scenario->troubles[TROUBLE_SLOW_OST];
    if (entry->job->program->fs != FS_SCRATCH || entry->ost != slow->target ||
        at_s <= slow->window.start_s)
        return 0;
    return job_entry_counters(entry, MIN(at_s, slow->window.end_s)).requests[direction] -
           job_entry_counters(entry, slow->window.start_s).requests[direction];
}

static void put_data_counters(struct out *out, const struct scenario *scenario,
                              const struct job_entry *entry, const struct job_counters *c,
                              int64_t at_s)
{
    static const char *const bytes[] = { "read_bytes", "write_bytes" };
    static const char *const times[] = { "read", "write" };
    const int64_t each_us = 40 + (c->request_bytes / BYTES_PER_US);
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        put_counter(out, bytes[i], "bytes", c->requests[i], c->request_bytes, c->request_bytes,
                    c->bytes[i]);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const int64_t slow = slow_requests(scenario, entry, i, at_s), quick = c->requests[i] - slow;
        const int64_t slow_us = SLOW_OST_FACTOR * each_us;
        put_counter(out, times[i], "usecs", c->requests[i], quick ? each_us : slow_us,
                    slow ? slow_us : each_us, (quick * each_us) + (slow * slow_us));
    }
    out_str(out, "  getattr:        " NO_TIMES "  setattr:        " NO_TIMES
                 "  punch:          " NO_TIMES "  sync:           " NO_TIMES);
}

/* - job_id:          "4100123\x5B2\x5D.osprey-pbs-01.hsn.cm" */
static void put_id(struct out *out, const char *id)
{
    struct out text = out_to_memory(out->arena);
    for (const unsigned char *c = (const unsigned char *)id; *c; c++)
        out_printf(&text, (*c < 128 && isalnum(*c)) || strchr(".@-_:/", *c) ? "%c" : "\\x%02X", *c);
    const struct slice escaped = out_contents(&text);
    const char *quote = escaped.size > strlen(id) ? "\"" : "";
    out_printf(out, "- job_id:          %s%.*s%s\n", quote, SLICE_ARG(escaped), quote);
}

static void put_entry(struct out *out, const struct scenario *scenario,
                      const struct job_entry *entry, int64_t at_s)
{
    const struct job_counters c = job_entry_counters(entry, at_s);
    put_id(out, job_id_in_lustre(scenario, entry->job).text);
    out_printf(out,
               "  snapshot_time:   %" PRId64 ".000000000 secs.nsecs\n"
               "  start_time:      %" PRId64 ".000000000 secs.nsecs\n"
               "  elapsed_time:    %" PRId64 ".000000000 secs.nsecs\n",
               c.updated_s, entry->active.start_s, c.updated_s - entry->active.start_s);
    if (entry->ost != NO_TARGET)
        put_data_counters(out, scenario, entry, &c, at_s);
    for (size_t op = 0; entry->ost == NO_TARGET && op < OP_COUNT; op++)
        put_counter(out, workload_op_names[op], "usecs", c.ops[op], METADATA_US, METADATA_US,
                    c.ops[op] * METADATA_US);
}

static void put_targets(struct out *out, const struct scenario *scenario,
                        const struct scenario_fs *fs, const struct job_entries *entries,
                        int64_t at_s)
{
    size_t next = 0;
    for (int ost = NO_TARGET; ost < fs->targets; ost++) {
        bool is_empty = true;
        if (ost == NO_TARGET)
            out_printf(out, "mdt.%s.job_stats=", scenario_mdt(fs).text);
        else
            out_printf(out, "obdfilter.%s.job_stats=", scenario_ost(fs, ost).text);
        for (; next < entries->count && entries->items[next].ost == ost; next++) {
            if (!job_entry_exists(&entries->items[next], at_s))
                continue;
            out_str(out, is_empty ? "\njob_stats:\n" : "");
            put_entry(out, scenario, &entries->items[next], at_s);
            is_empty = false;
        }
        out_str(out, is_empty ? "job_stats:\n" : "");
    }
}

int demo_write_jobstats_day(struct arena *arena, const struct site *site, int32_t day,
                            struct error *err)
{
    const struct scenario *scenario = site->scenario;
    struct window window = scenario_day_window(scenario, day);
    window.end_s += day == scenario->last_day; /* a sample taken as the scenario ends */
    struct job_entries entries[LUSTRE_FS_COUNT];
    for (enum fs_id fs = 0; fs < LUSTRE_FS_COUNT; fs++)
        entries[fs] = job_entries_in(arena, scenario, fs, window);

    struct out out = out_to_memory(arena);
    for (int64_t at_s = window.start_s; at_s < window.end_s; at_s += INTERVAL_S) {
        out_printf(&out, "BEGIN %" PRId64 "\n", at_s);
        for (size_t fs = 0; fs < LUSTRE_FS_COUNT; fs++)
            put_targets(&out, scenario, &scenario->filesystems[fs], &entries[fs], at_s);
    }
    return site_save_log(site, day, "job_stats.txt", &out, err);
}
