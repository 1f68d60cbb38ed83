#include "demo/story.h"

#include "demo/noise.h"
#include "demo/workload.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define TIB_IN_KIB GIB
#define FIRST_JOB_ID 4100001
#define NODES_PER_CABINET 192
#define FILLER_NIGHT_S 16000

/* Per mille of the full OST that the filler writes each night, up to and including today's. */
static const int filler_nights[] = { 140, 140, 130, 70, 10 };
#define FILLER_DAYS_BACK ((int)COUNT_OF(filler_nights) - 2)

static const struct {
    const char *name;
    int days_back, from_minute, to_minute, ost;
    double slowdown; /* of the job that it affects */
} trouble_specs[TROUBLE_COUNT] = {
    [TROUBLE_GAP] = { "gap", 4, 60, 240, NO_TARGET },
    [TROUBLE_FAILOVER] = { "failover", 3, 660, 900, 2 * OSTS_PER_SERVER, 2.4 },
    [TROUBLE_BUSY_MDS] = { "busy_mds", 2, 870, 990, NO_TARGET, 1 },
    [TROUBLE_SLOW_OST] = { "slow_ost", 1, 510, 630, 14, 1 },
    [TROUBLE_CONTENTION] = { "contention", 0, 1072, 1130, NO_TARGET, 3.2 },
    [TROUBLE_FULL_OST] = { "full_ost", FILLER_DAYS_BACK, 10, 0, 7, 2.6 },
};

/* The day that lies `days_back` before the last whole one, or the first day if that is later. */
static int32_t day_back(const struct story *story, int days_back)
{
    return MAX(story->last_whole_day - days_back, story->first_day);
}

struct window story_day_window(const struct story *story, int32_t day)
{
    return window_common(day_window(day), story->window);
}

int64_t story_time_s(int32_t day, int minute)
{
    struct civil civil = day_to_civil(day);
    civil.hour = minute / 60;
    civil.minute = minute % 60;
    return civil_to_time(civil, MISSING);
}

bool story_is_troubled(const struct story *story, enum fs_id fs, struct window window)
{
    for (size_t i = 0; fs == FS_SCRATCH && i < TROUBLE_COUNT; i++)
        if (window_overlaps(story->troubles[i].window, window))
            return true;
    return false;
}

int story_server_of(const struct story *story, const struct story_fs *fs, int ost, int64_t at_s)
{
    const struct trouble *failover = &story->troubles[TROUBLE_FAILOVER];
    const int server = ost / OSTS_PER_SERVER;
    const bool has_failed = fs->id == FS_SCRATCH && window_holds(failover->window, at_s) &&
                            server == failover->target / OSTS_PER_SERVER;
    return has_failed ? server ^ 1 : server;
}

static struct label label(const char *format, ...) PRINTF_LIKE(1);
static struct label label(const char *format, ...)
{
    struct label result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct label story_user(int user)
{
    return label("user%02d", user);
}

struct label story_job_id(const struct story_job *job)
{
    return job->array_id ? label("%" PRId64 "_%d", job->array_id, job->task)
                         : label("%" PRId64, job->id);
}

struct label story_ost(const struct story_fs *fs, int ost)
{
    return label("%s-OST%04x", fs->backend, (unsigned)ost);
}

struct label story_mdt(const struct story_fs *fs)
{
    return label("%s-MDT0000", fs->backend);
}

struct label story_server(const struct story_fs *fs, int server)
{
    return label("%s-oss%02d.example.org", fs->backend, server + 1);
}

struct label story_mds(const struct story_fs *fs)
{
    return label("%s-mds01.example.org", fs->backend);
}

struct label story_address(const struct story_fs *fs, int server)
{
    const int host = server + 11;
    return label("10.%d.%d.%d", 100 + (int)fs->id, host / 250, (host % 250) + 1);
}

struct label story_uuid(uint64_t noise)
{
    const uint64_t a = noise_mix(noise, 0), b = noise_mix(noise, 1);
    return label("%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-a%03" PRIx64 "-%012" PRIx64, a >> 32,
                 (a >> 16) & 0xffff, a & 0xfff, b & 0xfff, b >> 16);
}

/* Nothing is ever purged, so a long scenario, or one with few OSTs, gets larger OSTs. */
static void build_filesystems(struct story *story)
{
    const int64_t months = (story->options.days + 29) / 30;
    const int64_t capacity_factor = MAX(
        1, (story->options.days * 24 + 30 * story->options.osts - 1) / (30 * story->options.osts));
    const struct story_fs filesystems[FS_COUNT] = {
        { FS_SCRATCH, "scratch", "lfs01", "/scratch", "lustre", (int)story->options.osts,
          320 * TIB_IN_KIB * capacity_factor, 500 * KIB },
        { FS_WORK, "work", "lfs02", "/work", "lustre", 8, 160 * TIB_IN_KIB * months, 300 * KIB },
        { FS_PROJECT, "project", "gpfs01", "/project", "gpfs", 8, 0, 400 * KIB },
        { FS_BURST, "burst", "bb", "/burst", "dwfs", 4, 0, 8 * MIB },
    };
    memcpy(story->filesystems, filesystems, sizeof filesystems);
}

static void schedule_troubles(struct story *story)
{
    for (size_t i = 0; i < TROUBLE_COUNT; i++) {
        const int32_t day = day_back(story, trouble_specs[i].days_back);
        struct trouble *trouble = &story->troubles[i];
        *trouble = (struct trouble){ trouble_specs[i].name, .target = NO_TARGET };
        if (story->options.is_healthy)
            continue;
        trouble->window.start_s = story_time_s(day, trouble_specs[i].from_minute);
        trouble->window.end_s = trouble_specs[i].to_minute
                                    ? story_time_s(day, trouble_specs[i].to_minute)
                                    : story->window.end_s;
        if (trouble_specs[i].ost != NO_TARGET)
            trouble->target = trouble_specs[i].ost % (int)story->options.osts;
    }
    if (story->options.osts < 4 * OSTS_PER_SERVER && !story->options.is_healthy)
        story->troubles[TROUBLE_FAILOVER].target = 0; /* the third server has no partner */
}

static int64_t whole_requests(const struct program *program, double bytes)
{
    return (int64_t)(bytes / (double)program->request_bytes) * program->request_bytes;
}

static struct story_job new_job(const struct story *story, const struct program *program,
                                int64_t start_s, int64_t serial)
{
    const uint64_t noise =
        noise_mix(noise_mix(noise_for(story->noise, program->name), start_s), serial);
    const struct trouble *full = &story->troubles[TROUBLE_FULL_OST];
    const bool avoids_full_ost = program->fs == FS_SCRATCH && window_holds(full->window, start_s);
    return (struct story_job){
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
            (int)noise_int(noise_for(noise, "ost"), 0, story->filesystems[program->fs].targets),
        .avoided_ost = avoids_full_ost ? full->target : NO_TARGET, /* as Lustre's allocator would */
        .slow_ost = NO_TARGET,
    };
}

static void submit(struct arena *arena, struct story *story, struct story_job job)
{
    job.run.end_s = job.run.start_s + workload_runtime_s(&job);
    if (job.run.start_s < story->window.end_s)
        *vec_push(arena, &story->jobs) = job;
}

/* Applies its program's trouble to a daily job, if the job runs on the trouble's day. */
static bool apply_trouble(const struct story *story, struct story_job *job)
{
    for (size_t i = 0; job->program->role && i < TROUBLE_COUNT; i++) {
        const int days_back = i == TROUBLE_FULL_OST ? 0 : trouble_specs[i].days_back;
        if (story->options.is_healthy || strcmp(job->program->role, trouble_specs[i].name) != 0 ||
            day_of(job->run.start_s) != day_back(story, days_back))
            continue;
        job->slowdown *= trouble_specs[i].slowdown;
        job->first_ost = 0;
        if (i == TROUBLE_BUSY_MDS)
            job->meta_s *= 220;
        if (i == TROUBLE_SLOW_OST)
            job->slow_ost = story->troubles[i].target;
        if (i == TROUBLE_FULL_OST || job->slow_ost == job->avoided_ost)
            job->avoided_ost = NO_TARGET;
        return true;
    }
    return false;
}

static void schedule_daily(struct arena *arena, struct story *story, int32_t day)
{
    for (size_t i = 0; i < daily_programs.count; i++) {
        const struct program *program = &daily_programs.items[i];
        const uint64_t noise = noise_mix(noise_for(story->noise, program->name), day);
        const int64_t start_s = story_time_s(day, program->minute) + noise_int(noise, 0, 240);
        struct story_job job = new_job(story, program, start_s, 0);
        if (!apply_trouble(story, &job)) {
            if (noise_for(noise, "day off") % 16 == 0)
                continue;
            job.role =
                story_is_troubled(story, program->fs, day_window(day)) ? "routine" : "healthy";
        }
        submit(arena, story, job);
    }
}

static void schedule_ordinary(struct arena *arena, struct story *story, int32_t day)
{
    const struct window window = day_window(day);
    for (int64_t i = 0; i < story->options.jobs_per_day; i++) {
        const uint64_t noise = noise_mix(noise_mix(noise_for(story->noise, "ordinary"), day), i);
        const struct program *program = &ordinary_programs.items[noise % ordinary_programs.count];
        if (program->has_no_log && story->options.has_tiny_logs)
            program = &ordinary_programs.items[0];
        const int64_t start_s =
            noise_int(noise_for(noise, "start"), window.start_s, window.end_s - 2);
        struct story_job job = new_job(story, program, start_s, i);
        job.role = "ordinary";
        job.user = (int)noise_int(noise_for(noise, "user"), 1, USER_COUNT + 1);
        job.compute_s = job.compute_s * noise_int(noise_for(noise, "length"), 40, 200) / 100;
        job.read_bytes *= noise_int(noise_for(noise, "input"), 1, 4);
        job.burst_bytes *= noise_int(noise_for(noise, "output"), 1, 4);
        submit(arena, story, job);
    }
}

static void schedule_one_off(struct arena *arena, struct story *story)
{
    for (size_t i = 0; i < one_off_programs.count; i++) {
        const struct program *program = &one_off_programs.items[i];
        const int64_t start_s = story_time_s(day_back(story, program->days_back), program->minute);
        for (int task = 0; task < MAX(program->tasks, 1); task++) {
            struct story_job job = new_job(story, program, start_s + task, 0);
            job.task = task;
            job.submit_s = start_s - MINUTE_S;
            submit(arena, story, job);
        }
    }
    submit(arena, story, new_job(story, &running_program, story->window.end_s - 3000, 0));
}

static void schedule_filler(struct arena *arena, struct story *story)
{
    for (int night = 0; night < (int)COUNT_OF(filler_nights); night++) {
        const int32_t day = story->last_whole_day - FILLER_DAYS_BACK + night;
        const int64_t kib = story->filesystems[FS_SCRATCH].target_kib / 1000 * filler_nights[night];
        if (day < story->first_day) {
            story->prefilled_kib += kib;
            continue;
        }
        struct story_job job =
            new_job(story, &ost_filler_program, story_time_s(day, ost_filler_program.minute), 0);
        job.burst_bytes =
            whole_requests(&ost_filler_program, (double)(kib * KIB) / ost_filler_program.ranks);
        job.slowdown =
            (double)(FILLER_NIGHT_S * MIB * ost_filler_program.mib_per_s) / (double)job.burst_bytes;
        job.first_ost = story->troubles[TROUBLE_FULL_OST].target;
        job.avoided_ost = NO_TARGET;
        submit(arena, story, job);
    }
}

/* An array's last task keeps the array's own id, so it comes first among them. */
static int id_order(const struct story_job *job)
{
    return job->program->tasks ? 1 + ((job->task + 1) % job->program->tasks) : 0;
}

static int by_submission(const void *left, const void *right)
{
    const struct story_job *a = left, *b = right;
    if (a->submit_s != b->submit_s)
        return COMPARE(a->submit_s, b->submit_s);
    return id_order(a) != id_order(b) ? COMPARE(id_order(a), id_order(b))
                                      : COMPARE(a->noise, b->noise);
}

static void number_jobs(struct story *story)
{
    vec_sort(&story->jobs, by_submission);
    int64_t id = FIRST_JOB_ID;
    vec_each(struct story_job, job, &story->jobs) {
        job->id = id++;
        if (job->program->tasks)
            job->array_id = job->id - (id_order(job) - 1);
    }
}

/* Gives each job the next run of idle nodes. The machine is built large enough to have one. */
static void place_jobs(struct arena *arena, struct story *story)
{
    const int64_t cabinets = MIN(4 + (story->options.jobs_per_day / 400), 500);
    story->node_count = (int)cabinets * NODES_PER_CABINET;
    int64_t *busy_until_s = arena_array(arena, int64_t, (size_t)story->node_count);
    int next = 0;
    vec_each(struct story_job, job, &story->jobs) {
        int idle = 0;
        for (int tried = 0; idle < job->program->nodes; tried++, next++) {
            if (next == story->node_count)
                next = idle = 0;
            const bool is_idle =
                busy_until_s[next] <= job->run.start_s || tried > story->node_count;
            idle = is_idle ? idle + 1 : 0;
        }
        job->first_node = next - idle;
        for (int node = job->first_node; node < next; node++)
            busy_until_s[node] = job->run.end_s;
    }
}

const struct story *story_generate(struct arena *arena, const struct story_options *options)
{
    struct story *story = arena_new(arena, struct story);
    story->options = *options;
    story->noise = noise_mix(0, options->seed);
    story->window.end_s = options->end_s - (options->end_s % options->step_s);
    story->last_whole_day = day_of(story->window.end_s) - 1;
    story->last_day = day_of(story->window.end_s - 1);
    story->first_day = story->last_whole_day - (int32_t)options->days + 1;
    story->window.start_s = day_start_s(story->first_day);
    build_filesystems(story);
    schedule_troubles(story);

    for (int32_t day = story->first_day; day <= story->last_day; day++) {
        schedule_daily(arena, story, day);
        schedule_ordinary(arena, story, day);
    }
    if (!options->is_healthy) {
        schedule_one_off(arena, story);
        schedule_filler(arena, story);
    }
    number_jobs(story);
    place_jobs(arena, story);
    return story;
}
