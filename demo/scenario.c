#include "demo/scenario.h"

#include "demo/noise.h"
#include "demo/workload.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define TIB_IN_KIB GIB
#define FIRST_JOB_ID 4100001
#define NODES_PER_CABINET 192
#define FILLER_NIGHT_S 16000

/* Some schedulers give a Darshan log no id that names its job, and only its owner and times can.
 * So one user's jobs are kept this far from running one within another, unless the site is so busy
 * that there are too few users for that. */
#define JOBS_APART_S (5 * MINUTE_S)
#define MOST_JOBS_A_DAY_APART 100

/* Per mille of the full OST that the filler writes each night, up to and including today's. */
static const int filler_nights[] = { 140, 140, 130, 70, 10 };
#define FILLER_DAYS_BACK ((int)COUNT_OF(filler_nights) - 2)

static const struct {
    const char *name;
    int days_back, from_minute, to_minute, ost;
    double slowdown; /* of the job that it affects */
    enum fs_id fs;
} trouble_specs[TROUBLE_COUNT] = {
    [TROUBLE_GAP] = { "gap", 4, 60, 240, NO_TARGET },
    [TROUBLE_FAILOVER] = { "failover", 3, 660, 900, 2 * OSTS_PER_SERVER, 2.4 },
    [TROUBLE_BUSY_MDS] = { "busy_mds", 2, 870, 990, NO_TARGET, 1 },
    [TROUBLE_SLOW_OST] = { "slow_ost", 1, 510, 630, 14, 1 },
    [TROUBLE_CONTENTION] = { "contention", 0, 1072, 1130, NO_TARGET, 3.2 },
    [TROUBLE_FULL_OST] = { "full_ost", FILLER_DAYS_BACK, 10, 0, 7, 2.6 },
    [TROUBLE_MDT_FAILOVER] = { "mdt_failover", 1, 1320, 1395, NO_TARGET },
    [TROUBLE_FULL_POOL] = { "full_pool", 2, 360, 0, NO_TARGET, .fs = FS_PROJECT },
    [TROUBLE_OVER_QUOTA] = { "over_quota", 0, 630, 0, NO_TARGET, 1, FS_PROJECT },
};

/* The day that lies `days_back` before the last whole one, or the first day if that is later. */
static int32_t day_back(const struct scenario *scenario, int days_back)
{
    return MAX(scenario->last_whole_day - days_back, scenario->first_day);
}

struct window scenario_day_window(const struct scenario *scenario, int32_t day)
{
    return window_common(day_window(day), scenario->window);
}

int64_t scenario_time_s(int32_t day, int minute)
{
    struct civil civil = day_to_civil(day);
    civil.hour = minute / 60;
    civil.minute = minute % 60;
    return civil_to_time(civil, MISSING);
}

bool scenario_is_troubled(const struct scenario *scenario, enum fs_id fs, struct window window)
{
    for (size_t i = 0; i < TROUBLE_COUNT; i++)
        if (scenario->troubles[i].fs == fs && window_overlaps(scenario->troubles[i].window, window))
            return true;
    return false;
}

int scenario_server_of(const struct scenario *scenario, const struct scenario_fs *fs, int ost,
                       int64_t at_s)
{
    const struct trouble *failover = &scenario->troubles[TROUBLE_FAILOVER];
    const int server = ost / OSTS_PER_SERVER;
    const bool has_failed = fs->id == FS_SCRATCH && window_holds(failover->window, at_s) &&
                            server == failover->target / OSTS_PER_SERVER;
    return has_failed ? server ^ 1 : server;
}

struct label label_printf(const char *format, ...)
{
    struct label result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct label scenario_user(int user)
{
    return label_printf("user%02d", user);
}

const char *scenario_account(int user)
{
    static const char *const accounts[] = { "physics", "climate", "biology", "materials", "astro" };
    return accounts[(size_t)user % COUNT_OF(accounts)];
}

struct label scenario_nodes(int first, int count)
{
    return count == 1 ? label_printf("nid%05d", first)
                      : label_printf("nid[%05d-%05d]", first, first + count - 1);
}

struct label scenario_ost(const struct scenario_fs *fs, int ost)
{
    return label_printf("%s-OST%04x", fs->backend, (unsigned)ost);
}

struct label scenario_mdt(const struct scenario_fs *fs)
{
    return label_printf("%s-MDT0000", fs->backend);
}

struct label scenario_server(const struct scenario_fs *fs, int server)
{
    return label_printf("%s-oss%02d.example.org", fs->backend, server + 1);
}

struct label scenario_mds(const struct scenario_fs *fs)
{
    return label_printf("%s-mds01.example.org", fs->backend);
}

struct label scenario_address(const struct scenario_fs *fs, int server)
{
    const int host = server + 11;
    return label_printf("10.%d.%d.%d", 100 + (int)fs->id, host / 250, (host % 250) + 1);
}

struct label scenario_uuid(uint64_t noise)
{
    const uint64_t a = noise_mix(noise, 0), b = noise_mix(noise, 1);
    return label_printf("%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-a%03" PRIx64 "-%012" PRIx64,
                        a >> 32, (a >> 16) & 0xffff, a & 0xfff, b & 0xfff, b >> 16);
}

/* Nothing is ever purged, so a long scenario, or one with few OSTs, gets larger OSTs. */
static void build_filesystems(struct scenario *scenario)
{
    const int64_t months = (scenario->options.days + 29) / 30;
    const int64_t capacity_factor =
        MAX(1, (scenario->options.days * 24 + 30 * scenario->options.osts - 1) /
                   (30 * scenario->options.osts));
    const struct scenario_fs filesystems[FS_COUNT] = {
        { FS_SCRATCH, "scratch", "lfs01", "/scratch", "lustre", (int)scenario->options.osts,
          320 * TIB_IN_KIB * capacity_factor, 500 * KIB },
        { FS_WORK, "work", "lfs02", "/work", "lustre", 8, 160 * TIB_IN_KIB * months, 300 * KIB },
        { FS_PROJECT, "project", "gpfs01", "/project", "gpfs", 8, 0, 400 * KIB },
        { FS_BURST, "burst", "bb", "/burst", "dwfs", 4, 0, 8 * MIB },
    };
    memcpy(scenario->filesystems, filesystems, sizeof filesystems);
}

static void schedule_troubles(struct scenario *scenario)
{
    for (size_t i = 0; i < TROUBLE_COUNT; i++) {
        const int32_t day = day_back(scenario, trouble_specs[i].days_back);
        struct trouble *trouble = &scenario->troubles[i];
        *trouble =
            (struct trouble){ trouble_specs[i].name, trouble_specs[i].fs, .target = NO_TARGET };
        if (scenario->options.is_healthy)
            continue;
        trouble->window.start_s = scenario_time_s(day, trouble_specs[i].from_minute);
        trouble->window.end_s = trouble_specs[i].to_minute
                                    ? scenario_time_s(day, trouble_specs[i].to_minute)
                                    : scenario->window.end_s;
        if (trouble_specs[i].ost != NO_TARGET)
            trouble->target = trouble_specs[i].ost % (int)scenario->options.osts;
    }
    if (scenario->options.osts < 4 * OSTS_PER_SERVER && !scenario->options.is_healthy)
        scenario->troubles[TROUBLE_FAILOVER].target = 0; /* the third server has no partner */
}

static int64_t whole_requests(const struct program *program, double bytes)
{
    return (int64_t)(bytes / (double)program->request_bytes) * program->request_bytes;
}

static struct scenario_job new_job(const struct scenario *scenario, const struct program *program,
                                   int64_t start_s, int64_t serial)
{
    const uint64_t noise =
        noise_mix(noise_mix(noise_for(scenario->noise, program->name), start_s), serial);
    const struct trouble *full = &scenario->troubles[TROUBLE_FULL_OST];
    const bool avoids_full_ost = program->fs == FS_SCRATCH && window_holds(full->window, start_s);
    return (struct scenario_job){
        .program = program,
        .role = program->role,
        .noise = noise,
        .user = program->user,
        .submit_s = start_s - noise_int(noise_for(noise, "wait"), 5, 240),
        .run.start_s = start_s,
        .compute_s = program->compute_s * noise_int(noise_for(noise, "compute"), 97, 104) / 100,
        .read_bytes = whole_requests(program, (double)program->read_bytes),
        .burst_bytes =
            whole_requests(program, (double)program->write_bytes / MAX(program->bursts, 1)),
        .slowdown = noise_real(noise_for(noise, "pace"), 0.96, 1.04),
        .meta_s = program->meta_s > 0 ? program->meta_s : 0.02,
        .first_ost =
            (int)noise_int(noise_for(noise, "ost"), 0, scenario->filesystems[program->fs].targets),
        .avoided_ost = avoids_full_ost ? full->target : NO_TARGET, /* as Lustre's allocator would */
        .slow_ost = NO_TARGET,
    };
}

static void submit(struct arena *arena, struct scenario *scenario, struct scenario_job job)
{
    job.run.end_s = job.run.start_s + workload_runtime_s(&job);
    if (job.run.start_s < scenario->window.end_s)
        *vec_push(arena, &scenario->jobs) = job;
}

/* Applies its program's trouble to a daily job, if the job runs on the trouble's day. */
static bool apply_trouble(const struct scenario *scenario, struct scenario_job *job)
{
    for (size_t i = 0; job->program->role && i < TROUBLE_COUNT; i++) {
        const int days_back = i == TROUBLE_FULL_OST ? 0 : trouble_specs[i].days_back;
        if (scenario->options.is_healthy ||
            strcmp(job->program->role, trouble_specs[i].name) != 0 ||
            day_of(job->run.start_s) != day_back(scenario, days_back))
            continue;
        job->slowdown *= trouble_specs[i].slowdown;
        job->first_ost = 0;
        if (i == TROUBLE_BUSY_MDS)
            job->meta_s *= 220;
        if (i == TROUBLE_SLOW_OST)
            job->slow_ost = scenario->troubles[i].target;
        if (i == TROUBLE_FULL_OST || job->slow_ost == job->avoided_ost)
            job->avoided_ost = NO_TARGET;
        return true;
    }
    return false;
}

static void schedule_daily(struct arena *arena, struct scenario *scenario, int32_t day)
{
    for (size_t i = 0; i < daily_programs.count; i++) {
        const struct program *program = &daily_programs.items[i];
        const uint64_t noise = noise_mix(noise_for(scenario->noise, program->name), day);
        const int64_t start_s = scenario_time_s(day, program->minute) + noise_int(noise, 0, 240);
        struct scenario_job job = new_job(scenario, program, start_s, 0);
        if (!apply_trouble(scenario, &job)) {
            if (noise_for(noise, "day off") % 16 == 0)
                continue;
            job.role = scenario_is_troubled(scenario, program->fs, day_window(day)) ? "routine"
                                                                                    : "healthy";
        }
        submit(arena, scenario, job);
    }
}

static bool is_busy(const struct scenario *scenario, int user, struct window run)
{
    const struct window near = { run.start_s - JOBS_APART_S, run.end_s + JOBS_APART_S };
    vec_each(const struct scenario_job, job, &scenario->jobs)
        if (job->user == user && window_overlaps(job->run, near))
            return true;
    return false;
}

/* The first user, from a random one on, who has no other job at the time. */
static int choose_user(const struct scenario *scenario, const struct scenario_job *job,
                       uint64_t noise)
{
    const struct window run = { job->run.start_s, job->run.start_s + workload_runtime_s(job) };
    const int tries = scenario->options.jobs_per_day <= MOST_JOBS_A_DAY_APART ? USER_COUNT : 0;
    int user = (int)noise_int(noise, 1, USER_COUNT + 1);
    for (int i = 0; i < tries && is_busy(scenario, user, run); i++)
        user = (user % USER_COUNT) + 1;
    return user;
}

static void schedule_ordinary(struct arena *arena, struct scenario *scenario, int32_t day)
{
    const struct window window = day_window(day);
    for (int64_t i = 0; i < scenario->options.jobs_per_day; i++) {
        const uint64_t noise = noise_mix(noise_mix(noise_for(scenario->noise, "ordinary"), day), i);
        const struct program *program = &ordinary_programs.items[noise % ordinary_programs.count];
        if (program->has_no_log && scenario->options.has_tiny_logs)
            program = &ordinary_programs.items[0];
        const int64_t start_s =
            noise_int(noise_for(noise, "start"), window.start_s, window.end_s - 2);
        struct scenario_job job = new_job(scenario, program, start_s, i);
        job.role = "ordinary";
        job.compute_s = job.compute_s * noise_int(noise_for(noise, "length"), 40, 200) / 100;
        job.read_bytes *= noise_int(noise_for(noise, "input"), 1, 4);
        job.burst_bytes *= noise_int(noise_for(noise, "output"), 1, 4);
        job.user = choose_user(scenario, &job, noise_for(noise, "user"));
        submit(arena, scenario, job);
    }
}

static void schedule_one_off(struct arena *arena, struct scenario *scenario)
{
    for (size_t i = 0; i < one_off_programs.count; i++) {
        const struct program *program = &one_off_programs.items[i];
        const int64_t start_s =
            scenario_time_s(day_back(scenario, program->days_back), program->minute);
        for (int task = 0; task < MAX(program->tasks, 1); task++) {
            struct scenario_job job =
                new_job(scenario, program, start_s + ((int64_t)task * JOBS_APART_S), 0);
            job.task = task;
            job.submit_s = start_s - MINUTE_S;
            submit(arena, scenario, job);
        }
    }
    submit(arena, scenario, new_job(scenario, &running_program, scenario->window.end_s - 3000, 0));
}

static void schedule_filler(struct arena *arena, struct scenario *scenario)
{
    for (int night = 0; night < (int)COUNT_OF(filler_nights); night++) {
        const int32_t day = scenario->last_whole_day - FILLER_DAYS_BACK + night;
        const int64_t kib =
            scenario->filesystems[FS_SCRATCH].target_kib / 1000 * filler_nights[night];
        if (day < scenario->first_day) {
            scenario->prefilled_kib += kib;
            continue;
        }
        struct scenario_job job = new_job(scenario, &ost_filler_program,
                                          scenario_time_s(day, ost_filler_program.minute), 0);
        job.burst_bytes =
            whole_requests(&ost_filler_program, (double)(kib * KIB) / ost_filler_program.ranks);
        job.slowdown =
            (double)(FILLER_NIGHT_S * MIB * ost_filler_program.mib_per_s) / (double)job.burst_bytes;
        job.first_ost = scenario->troubles[TROUBLE_FULL_OST].target;
        job.avoided_ost = NO_TARGET;
        submit(arena, scenario, job);
    }
}

/* An array's last task keeps the array's own id, so it comes first among them. */
static int id_order(const struct scenario_job *job)
{
    return job->program->tasks ? 1 + ((job->task + 1) % job->program->tasks) : 0;
}

static int by_submission(const void *left, const void *right)
{
    const struct scenario_job *a = left, *b = right;
    if (a->submit_s != b->submit_s)
        return COMPARE(a->submit_s, b->submit_s);
    return id_order(a) != id_order(b) ? COMPARE(id_order(a), id_order(b))
                                      : COMPARE(a->noise, b->noise);
}

static void number_jobs(struct scenario *scenario)
{
    vec_sort(&scenario->jobs, by_submission);
    int64_t id = FIRST_JOB_ID;
    vec_each(struct scenario_job, job, &scenario->jobs) {
        job->id = id++;
        if (job->program->tasks)
            job->array_id = job->id - (id_order(job) - 1);
    }
}

/* Gives each job the next run of idle nodes. The machine is built large enough to have one. */
static void place_jobs(struct arena *arena, struct scenario *scenario)
{
    const int64_t cabinets = MIN(4 + (scenario->options.jobs_per_day / 400), 500);
    scenario->node_count = (int)cabinets * NODES_PER_CABINET;
    int64_t *busy_until_s = arena_array(arena, int64_t, (size_t)scenario->node_count);
    int next = 0;
    vec_each(struct scenario_job, job, &scenario->jobs) {
        int idle = 0;
        for (int tried = 0; idle < job->program->nodes; tried++, next++) {
            if (next == scenario->node_count)
                next = idle = 0;
            const bool is_idle =
                busy_until_s[next] <= job->run.start_s || tried > scenario->node_count;
            idle = is_idle ? idle + 1 : 0;
        }
        job->first_node = next - idle;
        for (int node = job->first_node; node < next; node++)
            busy_until_s[node] = job->run.end_s;
    }
}

const struct scenario *scenario_generate(struct arena *arena,
                                         const struct scenario_options *options)
{
    struct scenario *scenario = arena_new(arena, struct scenario);
    scenario->options = *options;
    scenario->noise = noise_mix(0, options->seed);
    scenario->window.end_s = options->end_s - (options->end_s % options->step_s);
    scenario->last_whole_day = day_of(scenario->window.end_s) - 1;
    scenario->last_day = day_of(scenario->window.end_s - 1);
    scenario->first_day = scenario->last_whole_day - (int32_t)options->days + 1;
    scenario->window.start_s = day_start_s(scenario->first_day);
    build_filesystems(scenario);
    schedule_troubles(scenario);

    for (int32_t day = scenario->first_day; day <= scenario->last_day; day++)
        schedule_daily(arena, scenario, day);
    if (!options->is_healthy) {
        schedule_one_off(arena, scenario);
        schedule_filler(arena, scenario);
    }
    for (int32_t day = scenario->first_day; day <= scenario->last_day; day++)
        schedule_ordinary(arena, scenario, day);
    number_jobs(scenario);
    place_jobs(arena, scenario);
    return scenario;
}
