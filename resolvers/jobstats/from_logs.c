/* job_stats from stamped logs. */
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/jobstats/hours.h"
#include "resolvers/jobstats/jobid_names.h"
#include "resolvers/jobstats/owners.h"
#include "resolvers/jobstats/stream.h"

struct job_stats_settings {
    struct templates files;
    struct jobid_name_rules jobid_names;
};

#define PEOPLE "every job's id (or program and uid) and traffic"

static const struct setting settings[] = {
    { "lustre_jobstats_files", setting_fs_templates, offsetof(struct job_stats_settings, files),
      NULL,
      "logs of `lctl get_param obdfilter.*.job_stats mdt.*.job_stats`, each sample after a line "
      "`BEGIN <epoch seconds>`",
      SNAPSHOT_COPY_SAMPLES, PEOPLE ", in whole files" },
    { "lustre_jobid_name", setting_jobid_names, offsetof(struct job_stats_settings, jobid_names),
      NULL,
      "what `lctl get_param jobid_name` prints on the clients, such as `%j.%u.%H`; or an object of "
      "these by file system",
      SNAPSHOT_CARRY },
    { 0 },
};

static void check(struct checkup *checkup)
{
    const struct sample_logs logs = jobstats_logs(checkup->req, NULL);
    sample_logs_check(&logs, checkup);
}

static void index_target(void *indexer, const struct job_stats_target *target)
{
    sample_indexer_add_target(indexer, target->fs, 1U << target->id.role, target_number(target));
}

static int index_targets(struct stamped_log *log, UNUSED struct arena *scratch,
                         struct sample_indexer *indexer, struct error *err)
{
    const struct job_stats_query query = { NULL, true, index_target, indexer };
    return job_stats_read(log, &query, err);
}

struct sample_logs jobstats_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = { &job_stats_source, "job_stats", index_targets,
                                                 true };
    const struct job_stats_settings *config = config_of(req->config, &job_stats_source);
    return (struct sample_logs){ req, &format, &config->files, .fs = fs, HOLDS_TARGETS };
}

const struct jobid_name *jobstats_jobid_name(const struct config *config, const char *fs)
{
    const struct job_stats_settings *site = config_of(config, &job_stats_source);
    return jobid_name_for(&site->jobid_names, fs);
}

struct delivery {
    const struct delta_query *query;
    const struct log_samples *samples;
    struct bad_lines **bad_lines; /* of each file, or NULL */
    bool has_deltas;
};

static void deliver_reading(struct delivery *delivery, struct growth_reading *reading)
{
    const struct delta_query *query = delivery->query;
    struct target_delta *delta = &reading->delta;
    const struct target id = target_of_number(reading->target);
    if (reading->is_cut)
        gap_finder_mark_cut(query->gaps, id.name, delta->at_s);

    /* The totals have a past that no earlier reading shows. */
    if (delta->since_s == MISSING && delivery->samples->damaged_until_s != MISSING) {
        gap_finder_report(query->gaps, GAP_AFTER_DAMAGE, id.name, delta->at_s);
        delta->total = (struct job_load){ 0 };
        delta->jobs.count = 0;
        delta->has_grown = false;
    }
    delivery->has_deltas |= delta_deliver(query, id.name, delta);
}

static void count_bad_lines(struct delivery *delivery, const struct log_block *block,
                            const struct bad_lines *bad)
{
    struct bad_lines **sum = &delivery->bad_lines[block->rank];
    if (*sum)
        (*sum)->count += bad->count;
    else if (bad->count)
        *sum = arena_copy(&delivery->samples->reader->arena, bad, sizeof *bad);
}

static void deliver_hour(struct delivery *delivery, struct arena *arena, const struct hour *hour)
{
    const struct log_samples *samples = delivery->samples;
    const struct delta_query *query = delivery->query;
    struct growth_reader growth = growth_open(arena, hour->growth, query->wants_id, query->context);
    for (size_t i = hour->blocks.first; i < MIN(hour->blocks.end, samples->wanted.end); i++) {
        const struct log_block *block = &samples->blocks.items[i];
        const bool is_wanted = i >= samples->wanted.first && !samples->is_surplus[i];
        struct growth_reading *reading;
        while (is_wanted && (reading = growth_next_reading(&growth, block->at_s)))
            deliver_reading(delivery, reading);
        struct bad_lines bad;
        growth_next_sample(&growth, &bad);
        if (is_wanted)
            count_bad_lines(delivery, block, &bad);
    }
}

static int deliver_hours(struct delivery *delivery, struct error *err)
{
    const struct log_samples *samples = delivery->samples;
    AUTO_HOURS struct hours hours = { samples };
    for (size_t next = samples->wanted.first; next < samples->wanted.end;) {
        if (samples->is_surplus[next]) {
            next++;
            continue;
        }
        AUTO_ARENA struct arena arena = { 0 };
        struct hour hour;
        if (hours_load(&hours, next, &arena, &hour, err) < 0)
            return -1;
        deliver_hour(delivery, &arena, &hour);
        next = hour.blocks.end;
    }
    return 0;
}

int deltas_from_logs(const struct delta_query *query, struct error *err)
{
    const struct sample_logs logs = jobstats_logs(query->req, query->fs);
    AUTO_SAMPLE_READER struct sample_reader reader = { &logs };
    struct log_samples samples;
    if (log_samples_find(&reader, query, &samples, err) < 0)
        return -1;
    if (!query->visit)
        return 0;
    struct delivery delivery = {
        query, &samples, arena_array(&reader.arena, struct bad_lines *, reader.files.count)
    };
    if (deliver_hours(&delivery, err) < 0)
        return -1;
    for (size_t i = 0; i < reader.files.count; i++)
        if (delivery.bad_lines[i])
            input_note_rejected(&query->req->notes, reader.files.items[i]->path,
                                delivery.bad_lines[i]->count, &delivery.bad_lines[i]->first);
    return delivery.has_deltas;
}

int deltas_are_logged(const struct delta_query *query, struct error *err)
{
    const struct sample_logs logs = jobstats_logs(query->req, query->fs);
    const struct window window = query->window;

    /* In two steps, so that a day with samples of its own does not depend on the next one. */
    const int found =
        sample_logs_exist(&logs, (struct window){ window.start_s + 1, window.end_s }, err);
    if (found)
        return found;
    return sample_logs_exist(
        &logs, (struct window){ window.end_s, window.end_s + query->lookahead_s + 1 }, err);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_replies form = { "lustre_jobstats_files", "prometheus-jobs", ".txt",
                                               PEOPLE, deltas_save_prometheus };
    return snapshot_save_spans(snapshot, &form, DELTAS_FROM_PROMETHEUS, err);
}

static lookup_fn *const lookups[] = { job_owners_answer };

extern const struct discovery job_stats_discovery;

const struct source job_stats_source = {
    .name = "job_stats",
    .doc = "each job's load on Lustre's servers, from job_stats",
    .settings = settings,
    .settings_size = sizeof(struct job_stats_settings),
    .lookups = lookups,
    .lookup_count = COUNT_OF(lookups),
    .check = check,
    .discovery = &job_stats_discovery,
    .logs = jobstats_logs,
    .save = save,
};
