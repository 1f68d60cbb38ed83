/* The collector's hourly log of quotas: `lfs quota -a` as Lustre 2.16 prints it, and mmrepquota.
 * Each user's usage grows by what their jobs write. */
#include "demo/noise.h"
#include "demo/sources.h"
#include "demo/workload.h"

#include <inttypes.h>

#define INTERVAL_S HOUR_S
#define SOFT_FILES 8000000
#define HARD_FILES 10000000

struct usage {
    int64_t kib, files;
};

struct user_usage {
    struct usage of[USER_COUNT + 1]; /* by the user's number */
};

/* A job is taken to write at an even pace. */
static struct user_usage usage_at(const struct scenario *scenario, enum fs_id fs, int64_t at_s)
{
    struct user_usage usage = { 0 };
    for (int user = 1; user <= USER_COUNT; user++) {
        const uint64_t noise = noise_mix(noise_mix(noise_for(scenario->noise, "quota"), fs), user);
        usage.of[user] = (struct usage){ noise_int(noise, GIB, 5 * GIB),
                                         noise_int(noise_for(noise, "files"), 20000, 3000000) };
    }
    vec_each(const struct scenario_job, job, &scenario->jobs) {
        const struct program *program = job->program;
        if (program->fs != fs || job->run.start_s >= at_s || !job->burst_bytes)
            continue;
        const int launches = workload_launch_count(job);
        const int64_t kib = job->burst_bytes * program->bursts * program->ranks * launches / KIB;
        const double done = (double)(MIN(at_s, job->run.end_s) - job->run.start_s) /
                            (double)(job->run.end_s - job->run.start_s);
        usage.of[job->user].kib += (int64_t)(done * (double)kib);
        usage.of[job->user].files += (int64_t)launches * (program->stripes ? 1 : program->ranks);
    }
    return usage;
}

/* A file system's size leaves room for everyone, but for the one user whose limit is what they have
 * in the middle of the job that meets it. */
static int64_t hard_kib(const struct scenario *scenario, const struct scenario_fs *fs, int user)
{
    vec_each(const struct scenario_job, job, &scenario->jobs)
        if (job->user == user && job->program->fs == fs->id &&
            strcmp(job->role, scenario->troubles[TROUBLE_OVER_QUOTA].name) == 0)
            return usage_at(scenario, fs->id, (job->run.start_s + job->run.end_s) / 2).of[user].kib;
    return fs->id == FS_PROJECT ? 100 * GIB : fs->target_kib;
}

struct limits {
    int64_t hard_kib[USER_COUNT + 1];
};

/*         /scratch    user01 3221225472 309237645312 343597383680  -  20311 8000000 10000000  - */
static void put_lfs_quota(struct out *out, const struct scenario_fs *fs,
                          const struct user_usage *usage, const struct limits *limits)
{
    out_str(out, "Disk usr quotas\n      Filesystem  quota_id  kbytes   quota   limit   grace   "
                 "files   quota   limit   grace\n");
    for (int user = 1; user <= USER_COUNT; user++)
        out_printf(out,
                   "%16s %9s %7" PRId64 " %7" PRId64 " %7" PRId64 "       - %7" PRId64
                   " %7d %7d       -\n",
                   fs->mount, scenario_user(user).text, usage->of[user].kib,
                   limits->hard_kib[user] / 10 * 9, limits->hard_kib[user], usage->of[user].files,
                   SOFT_FILES, HARD_FILES);
}

/* mmrepquota::0:1:::gpfs01:USR:61001:user01:3221225472:0:107374182400:0:none:20311:... */
static void put_mmrepquota(struct out *out, const struct scenario_fs *fs,
                           const struct user_usage *usage, const struct limits *limits)
{
    struct usage all = { 0 };
    out_str(out, "mmrepquota::HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:"
                 "blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:"
                 "filesLimit:filesInDoubt:filesGrace:remarks:quota:defQuota:fid:filesetname:\n");
    for (int user = 1; user <= USER_COUNT; user++) {
        out_printf(out,
                   "mmrepquota::0:1:::%s:USR:%d:%s:%" PRId64 ":0:%" PRId64 ":0:none:%" PRId64
                   ":%d:%d:0:none:e:on:off:::\n",
                   fs->backend, FIRST_UID + user - 1, scenario_user(user).text, usage->of[user].kib,
                   limits->hard_kib[user], usage->of[user].files, SOFT_FILES, HARD_FILES);
        all.kib += usage->of[user].kib;
        all.files += usage->of[user].files;
    }
    out_printf(out,
               "mmrepquota::0:1:::%s:FILESET:0:root:%" PRId64 ":0:0:0:none:%" PRId64
               ":0:0:0:none:i:on:off:::\n",
               fs->backend, all.kib, all.files);
}

int demo_write_quotas_day(struct arena *arena, const struct site *site, int32_t day,
                          struct error *err)
{
    const struct scenario *scenario = site->scenario;
    struct limits limits[FS_PROJECT + 1] = { 0 };
    for (enum fs_id fs = 0; fs <= FS_PROJECT; fs++)
        for (int user = 1; user <= USER_COUNT; user++)
            limits[fs].hard_kib[user] = hard_kib(scenario, &scenario->filesystems[fs], user);

    const struct window window = scenario_day_window(scenario, day);
    struct out out = out_to_memory(arena);
    for (int64_t at_s = window.start_s; at_s < window.end_s; at_s += INTERVAL_S) {
        out_printf(&out, "BEGIN %" PRId64 "\n", at_s);
        for (enum fs_id fs = 0; fs <= FS_PROJECT; fs++) {
            const struct user_usage usage = usage_at(scenario, fs, at_s);
            (fs == FS_PROJECT ? put_mmrepquota : put_lfs_quota)(&out, &scenario->filesystems[fs],
                                                                &usage, &limits[fs]);
        }
    }
    return site_save_log(site, day, "quotas.txt", &out, err);
}
