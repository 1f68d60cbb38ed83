/* What a cron job on a Lustre client logs every quarter of an hour: lfs df and lctl dl -t. */
#include "demo/noise.h"
#include "demo/sources.h"
#include "demo/traffic.h"

#include <inttypes.h>

#define INTERVAL_S (15 * MINUTE_S)

struct usage {
    int64_t total, used, available;
};

static void put_usage(struct out *out, const char *name, struct usage usage)
{
    const int64_t usable = MAX(usage.used + usage.available, 1);
    out_printf(out, "%-20s %13" PRId64 " %13" PRId64 " %13" PRId64 " %3" PRId64 "%% ", name,
               usage.total, usage.used, usage.available,
               ((100 * usage.used) + (usable / 2)) / usable);
}

static struct usage space(int64_t total_kib, int64_t used_kib)
{
    return (struct usage){ total_kib, used_kib, traffic_available_kib(total_kib, used_kib) };
}

static struct usage inodes(int64_t total, int64_t used)
{
    return (struct usage){ total, used, total - used };
}

/* lfs01-OST000e_UUID    343597383680  152894210048  187267199795  45% /scratch[OST:14] */
static void put_df(struct out *out, const struct traffic *t, size_t sample, bool shows_inodes)
{
    const struct scenario_fs *fs = t->fs;
    const struct usage mdt = shows_inodes ? inodes(MDT_INODES, traffic_mdt_used_inodes(t, sample))
                                          : space(MDT_KIB, traffic_mdt_used_kib(t, sample));
    out_str(
        out,
        shows_inodes
            ? "UUID                        Inodes         IUsed         IFree IUse% Mounted on\n"
            : "UUID                     1K-blocks          Used     Available Use% Mounted on\n");
    put_usage(out, arena_printf(out->arena, "%s_UUID", scenario_mdt(fs).text), mdt);
    out_printf(out, "%s[MDT:0]\n", fs->mount);

    struct usage sum = { 0 };
    for (int ost = 0; ost < fs->targets; ost++) {
        const struct usage usage =
            shows_inodes ? inodes(OST_INODES, traffic_ost_used_inodes(t, sample, ost))
                         : space(fs->target_kib, traffic_ost_used_kib(t, sample, ost));
        put_usage(out, arena_printf(out->arena, "%s_UUID", scenario_ost(fs, ost).text), usage);
        out_printf(out, "%s[OST:%d]\n", fs->mount, ost);
        sum = (struct usage){ sum.total + usage.total, sum.used + usage.used,
                              sum.available + usage.available };
    }
    out_char(out, '\n');
    put_usage(out, "filesystem_summary:", shows_inodes ? mdt : sum);
    out_printf(out, "%s\n\n", fs->mount);
}

static int write_df_day(const struct site *site, const struct traffic *traffic, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_memory(&arena);
    for (size_t sample = 0; sample < traffic->rows;
         sample += (size_t)(INTERVAL_S / traffic->step_s)) {
        out_printf(&out, "BEGIN %" PRId64 "\n", traffic_time_s(traffic, sample));
        for (size_t fs = 0; fs < LUSTRE_FS_COUNT; fs++)
            put_df(&out, &traffic[fs], sample, false);
        for (size_t fs = 0; fs < LUSTRE_FS_COUNT; fs++)
            put_df(&out, &traffic[fs], sample, true);
    }
    return site_save_log(site, traffic->day, "osts.txt", &out, err);
}

int demo_write_lfs(struct arena *arena, const struct site *site, struct error *err)
{
    struct traffic traffic[LUSTRE_FS_COUNT];
    for (enum fs_id fs = 0; fs < LUSTRE_FS_COUNT; fs++)
        traffic[fs] = traffic_begin(arena, site->scenario, fs, site->scenario->options.step_s);
    while (traffic_next_day(&traffic[FS_SCRATCH]) && traffic_next_day(&traffic[FS_WORK]))
        if (write_df_day(site, traffic, err) < 0)
            return -1;
    return 0;
}

/*   4 UP osc lfs01-OST0000-osc-ffff9c41c83b5800 0893b800-41c2-4e07-9b5d-005ed5639800 4 NID */
static void put_devices(struct out *out, const struct scenario *scenario,
                        const struct scenario_fs *fs, int64_t at_s, int *index)
{
    const uint64_t noise = noise_for(scenario->noise, fs->backend);
    const char *client = arena_printf(out->arena, "ffff9c41%06" PRIx64 "00 %s", noise >> 40,
                                      scenario_uuid(noise).text);
    const struct label mds = scenario_address(fs, MAIN_MDS);
    const bool has_moved =
        fs->id == FS_SCRATCH && window_holds(scenario->troubles[TROUBLE_MDT_FAILOVER].window, at_s);
    out_printf(out, "%3d UP mgc MGC%s@o2ib %s 4\n", (*index)++, mds.text,
               scenario_uuid(~noise).text);
    out_printf(out, "%3d UP lov %s-clilov-%s 3\n", (*index)++, fs->backend, client);
    out_printf(out, "%3d UP lmv %s-clilmv-%s 4\n", (*index)++, fs->backend, client);
    out_printf(out, "%3d UP mdc %s-mdc-%s 4 %s@o2ib\n", (*index)++, scenario_mdt(fs).text, client,
               scenario_address(fs, has_moved ? STANDBY_MDS : MAIN_MDS).text);
    for (int ost = 0; ost < fs->targets; ost++)
        out_printf(out, "%3d UP osc %s-osc-%s 4 %s@o2ib\n", (*index)++, scenario_ost(fs, ost).text,
                   client, scenario_address(fs, scenario_server_of(scenario, fs, ost, at_s)).text);
}

int demo_write_lctl_day(struct arena *arena, const struct site *site, int32_t day,
                        struct error *err)
{
    const struct window window = scenario_day_window(site->scenario, day);
    struct out out = out_to_memory(arena);
    for (int64_t at_s = window.start_s; at_s < window.end_s; at_s += INTERVAL_S) {
        int index = 0;
        out_printf(&out, "BEGIN %" PRId64 "\n", at_s);
        for (size_t fs = 0; fs < LUSTRE_FS_COUNT; fs++)
            put_devices(&out, site->scenario, &site->scenario->filesystems[fs], at_s, &index);
    }
    return site_save_log(site, day, "ost-map.txt", &out, err);
}
