/* scenario.h: an invented computing centre, and all that happens there over some days.
 *
 * The scenario is generated once, from the options alone, and never changes. Every source is
 * written from it, which is why the sources agree. Days are named by how far back they lie: 0 is
 * the last whole day, and -1 is today so far. */
#pragma once

#include "common/calendar.h"
#include "demo/programs.h"

#define CLUSTER_NAME "osprey"

enum {
    USER_COUNT = 24,
    FIRST_UID = 61001,
    CPUS_PER_NODE = 64,
    OSTS_PER_SERVER = 2,
    NO_TARGET = -1,
};

/* An NFS file system. Only df knows it, as no job does I/O there. */
#define HOME_NAME "home"
#define HOME_MOUNT "/home"

#define FULL_POOL "flash"

enum scheduler {
    SCHEDULER_SLURM,
    SCHEDULER_PBS,
    SCHEDULER_FLUX,
    SCHEDULER_LSF,
    SCHEDULER_COUNT,
};

struct scenario_options {
    int64_t seed;
    int64_t end_s;
    const char *timezone;
    int64_t days; /* whole ones, before today */
    int64_t jobs_per_day;
    int64_t osts;
    int64_t step_s;
    enum scheduler scheduler;
    bool is_healthy; /* no troubles and no one-off jobs */
    bool has_tiny_logs;
};

struct scenario_fs {
    enum fs_id id;
    const char *name, *backend, *mount, *type;
    int targets;
    int64_t target_kib;
    int64_t background_bytes_per_s; /* on each target, from no job */
};

/* On a healthy site, the windows of the troubles are empty. */
enum trouble_id {
    TROUBLE_GAP,
    TROUBLE_FAILOVER,
    TROUBLE_BUSY_MDS,
    TROUBLE_SLOW_OST,
    TROUBLE_CONTENTION,
    TROUBLE_FULL_OST,
    TROUBLE_MDT_FAILOVER,
    TROUBLE_FULL_POOL,
    TROUBLE_OVER_QUOTA,
    TROUBLE_COUNT,
};

struct trouble {
    const char *name; /* also the role of the job that it affects */
    enum fs_id fs;
    struct window window;
    int target; /* the OST, or the first of the server that failed */
};

struct scenario_job {
    const struct program *program;
    const char *role;
    uint64_t noise;
    int64_t id;       /* Slurm's raw id; see job_ids.h for the other schedulers' */
    int64_t array_id; /* 0 outside an array */
    int task;
    int user; /* from 1 */
    int first_node;
    int64_t submit_s;
    struct window run; /* may end after the scenario does */

    int64_t compute_s;
    int64_t read_bytes, burst_bytes; /* of one rank in one launch */
    double slowdown;                 /* what its I/O times are multiplied by */
    double meta_s;
    int first_ost, avoided_ost, slow_ost;
};

struct scenario {
    struct scenario_options options;
    uint64_t noise;
    struct window window;
    int32_t first_day, last_whole_day, last_day;
    int node_count;
    struct scenario_fs filesystems[FS_COUNT];
    struct trouble troubles[TROUBLE_COUNT];
    int64_t prefilled_kib;         /* on the full OST, by nights before the first day */
    VEC(struct scenario_job) jobs; /* in order of submission */
};

/* The process's zone must already be `options->timezone`. */
const struct scenario *scenario_generate(struct arena *arena,
                                         const struct scenario_options *options);

/* The part of a day that has happened. */
struct window scenario_day_window(const struct scenario *scenario, int32_t day);

/* When the site's clocks show so many minutes past midnight. */
int64_t scenario_time_s(int32_t day, int minute);

bool scenario_is_troubled(const struct scenario *scenario, enum fs_id fs, struct window window);

static inline bool scenario_job_is_running(const struct scenario *scenario,
                                           const struct scenario_job *job)
{
    return job->run.end_s > scenario->window.end_s;
}

static inline bool scenario_job_has_failed(const struct scenario_job *job)
{
    return job->noise % 20 == 0 && strcmp(job->role, "ordinary") == 0;
}

static inline int scenario_server_count(const struct scenario_fs *fs)
{
    return (fs->targets + OSTS_PER_SERVER - 1) / OSTS_PER_SERVER;
}

/* The server that has the OST at that time. Servers are paired, to stand in for each other. */
int scenario_server_of(const struct scenario *scenario, const struct scenario_fs *fs, int ost,
                       int64_t at_s);

/* Names, by value, to be used in place: `scenario_user(3).text`. */
struct label {
    char text[64];
};

struct label label_printf(const char *format, ...) PRINTF_LIKE(1);

struct label scenario_user(int user); /* user03 */
const char *scenario_account(int user);
struct label scenario_nodes(int first, int count);                /* nid[00010-00011] */
struct label scenario_ost(const struct scenario_fs *fs, int ost); /* lfs01-OST000e */
struct label scenario_mdt(const struct scenario_fs *fs);
struct label scenario_server(const struct scenario_fs *fs,
                             int server); /* lfs01-oss03.example.org */
struct label scenario_mds(const struct scenario_fs *fs);

/* Of an OSS from 0 on, or of one of the two metadata servers. */
enum {
    MAIN_MDS = -1,
    STANDBY_MDS = -2,
};
struct label scenario_address(const struct scenario_fs *fs, int server);

struct label scenario_uuid(uint64_t noise);
