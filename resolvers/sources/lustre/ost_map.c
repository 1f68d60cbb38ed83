#include "resolvers/sources/lustre/ost_map.h"

#include "common/map.h"
#include "connectors/lustre/lctl_dl.h"
#include "resolvers/config/server_names.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"

#include <math.h>

extern const struct source lctl_dl_source;

struct lctl_dl_settings {
    struct templates files;
    struct names command;
};

static const struct setting settings[] = {
    { "lfsstatus_map_files", setting_fs_templates, offsetof(struct lctl_dl_settings, files), NULL,
      "logs of `lctl dl -t`, each sample after a line `BEGIN <epoch seconds>`",
      SNAPSHOT_COPY_SAMPLES, NAMES_NOBODY },
    { "lctl_dl_command", setting_command, offsetof(struct lctl_dl_settings, command), NULL,
      "run for the present state if no log has it, as in `lctl dl -t`", SNAPSHOT_LEAVE },
    { 0 },
};

static void check(struct checkup *checkup)
{
    const struct sample_logs logs = ost_map_logs(checkup->req, NULL);
    sample_logs_check(&logs, checkup);
}

/* In a half-written list some servers lack targets, which makes the others look overloaded. The
 * only sign of it is a log that ends in the middle of a device's line. */
static bool is_half_written(const struct stamped_log *log)
{
    const struct slice cut = log->in->unfinished;
    return log->has_ended && cut.size && !slice_starts(cut, "B");
}

static int index_devices(struct stamped_log *log, struct arena *scratch,
                         struct sample_indexer *indexer, struct error *err)
{
    struct lctl_devices devices = { 0 };
    if (lctl_dl_read(log, scratch, &devices, err) < 0)
        return -1;
    if (is_half_written(log))
        sample_indexer_withhold(indexer);
    vec_each(const struct lctl_device, device, &devices)
        sample_indexer_add(indexer, device->fs, 1U << device->target.role);
    return 0;
}

struct sample_logs ost_map_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = { &lctl_dl_source,
                                                 "osc or mdc device of `lctl dl -t`",
                                                 index_devices };
    const struct lctl_dl_settings *config = config_of(req->config, &lctl_dl_source);
    return (struct sample_logs){ req, &format, &config->files, config->command, fs, HOLDS_TARGETS };
}

static struct ost_map_target target_of(struct arena *arena, const struct config *config,
                                       const struct lctl_device *device)
{
    struct ost_map_target target = { device->target, device->state, .server_osts = MISSING };
    if (device->nid) {
        target.nid = arena_strdup(arena, device->nid);
        target.server = server_name_find(config, slice_of(device->nid));
        if (!target.server)
            target.server = arena_copy(arena, device->nid, strcspn(device->nid, "@"));
    }
    return target;
}

static int compare_targets(const void *left, const void *right)
{
    const struct ost_map_target *a = left, *b = right;
    return COMPARE(target_rank(a->id), target_rank(b->id));
}

/* A file system that is mounted twice is listed twice; the later listing is used. */
static void take_devices(struct arena *arena, struct arena *scratch, const struct sample_logs *logs,
                         const struct lctl_devices *devices, struct ost_map_sample *sample)
{
    const char *backend = config_backend_name(logs->req->config, logs->fs);
    struct map seen = { 0 };
    for (size_t i = devices->count; i-- > 0;) {
        const struct lctl_device *device = &devices->items[i];
        if (strcmp(device->fs, backend) != 0 ||
            !map_add(scratch, &seen, slice_of(device->target.name)))
            continue;
        const struct ost_map_target target = target_of(arena, logs->req->config, device);
        *vec_push(arena, &sample->targets) = target;
        sample->not_up += target.state != 0;
    }
    vec_sort(&sample->targets, compare_targets);
}

struct loads VEC_OF(int64_t);

/* Sets `server_osts`, and returns the same for each server. */
static struct loads count_osts(struct arena *scratch, struct ost_map_sample *sample)
{
    struct map servers = { 0 };
    struct loads loads = { 0 };
    vec_each(const struct ost_map_target, target, &sample->targets) {
        if (target->id.role != TARGET_DATA || !target->server)
            continue;
        const size_t server = map_intern(scratch, &servers, slice_of(target->server), loads.count);
        if (server < loads.count)
            loads.items[server]++;
        else
            *vec_push(scratch, &loads) = 1;
    }
    vec_each(struct ost_map_target, target, &sample->targets) {
        const size_t server = map_find(&servers, slice_of(target->server));
        if (target->id.role == TARGET_DATA && server < loads.count)
            target->server_osts = loads.items[server];
    }
    return loads;
}

/* The lower of two equally common loads is the usual one: a failover only ever adds. */
static int64_t usual_load(struct arena *scratch, const struct loads *loads, size_t most)
{
    size_t *servers = arena_array(scratch, size_t, most + 1);
    vec_each(const int64_t, load, loads)
        servers[*load]++;
    size_t usual = 0;
    for (size_t load = 1; load <= most; load++)
        if (servers[load] > servers[usual])
            usual = load;
    return (int64_t)usual;
}

static void find_failovers(struct arena *scratch, struct ost_map_sample *sample)
{
    const struct loads loads = count_osts(scratch, sample);
    if (loads.count == 0) {
        sample->servers = sample->usual_osts = MISSING;
        sample->overloaded_servers = sample->overloaded_osts = MISSING;
        sample->osts_per_overloaded = sample->overload_factor = (double)NAN;
        return;
    }
    sample->servers = (int64_t)loads.count;
    sample->usual_osts = usual_load(scratch, &loads, sample->targets.count);
    vec_each(const int64_t, load, &loads)
        if (*load > sample->usual_osts) {
            sample->overloaded_servers++;
            sample->overloaded_osts += *load;
        }
    sample->overload_factor = 1;
    if (sample->overloaded_servers) {
        sample->osts_per_overloaded =
            (double)sample->overloaded_osts / (double)sample->overloaded_servers;
        sample->overload_factor = sample->osts_per_overloaded / (double)sample->usual_osts;
    }
}

struct reader {
    const struct sample_logs *logs;
    ost_map_fn *visit;
    void *context;
    struct ost_map_sample *kept; /* instead of `visit` */
};

static int read_sample(void *context, struct stamped_log *log, const struct log_block *block,
                       struct error *err)
{
    const struct reader *reader = context;
    const struct request *req = reader->logs->req;
    AUTO_ARENA struct arena scratch = { 0 };
    struct lctl_devices devices = { 0 };
    if (lctl_dl_read(log, &scratch, &devices, err) < 0)
        return -1;

    struct ost_map_sample sample = { block->at_s, MISSING };
    take_devices(reader->kept ? req->arena : &scratch, &scratch, reader->logs, &devices, &sample);
    find_failovers(&scratch, &sample);
    if (!reader->kept)
        return reader->visit(reader->context, &sample, err);
    *reader->kept = sample;
    return 0;
}

int ost_map_each(struct request *req, const char *fs, struct window window, ost_map_fn *visit,
                 void *context, struct error *err)
{
    const struct sample_logs logs = ost_map_logs(req, fs);
    return sample_logs_each(&logs, window, read_sample, &(struct reader){ &logs, visit, context },
                            err);
}

int ost_map_exists(struct request *req, const char *fs, struct window window, struct error *err)
{
    const struct sample_logs logs = ost_map_logs(req, fs);
    return sample_logs_exist(&logs, window, err);
}

int ost_map_at(struct request *req, const char *fs, int64_t at_s, struct ost_map_sample *sample,
               struct error *err)
{
    const struct sample_logs logs = ost_map_logs(req, fs);
    struct reader reader = { &logs, .kept = sample };
    int64_t next_s;
    const int found = sample_logs_at(&logs, at_s, &next_s, read_sample, &reader, err);
    sample->next_s = next_s;
    return found;
}

static int save(struct snapshot *snapshot, struct error *err)
{
    const struct sample_logs logs = ost_map_logs(snapshot->req, NULL);
    return snapshot_save_command(snapshot, &logs, NULL, "lfsstatus_map_files", err);
}

extern const struct discovery lctl_dl_discovery;

const struct source lctl_dl_source = {
    .name = "lctl_dl",
    .doc = "which Lustre server holds each target, from `lctl dl -t`",
    .settings = settings,
    .settings_size = sizeof(struct lctl_dl_settings),
    .check = check,
    .discovery = &lctl_dl_discovery,
    .logs = ost_map_logs,
    .save = save,
};
