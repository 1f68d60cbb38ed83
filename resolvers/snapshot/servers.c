/* What servers and commands gave, in the saved forms that their sources read back. */
#include "resolvers/files/sample_logs.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/snapshot/parts.h"
#include "resolvers/sources/collectd/collectd.h"
#include "resolvers/sources/esnet/esnet.h"
#include "resolvers/sources/globus/globus.h"
#include "resolvers/sources/lmt/lmt.h"

/* All that was heard of one file system from one server, in order and with gaps between. */
struct stretches {
    const char *fs;
    VEC(struct window) windows;
};

/* LMT. */

static const struct value *site_lmt_zone(const struct snapshot *snapshot, const char *fs)
{
    const struct value *databases = snapshot_site_value(snapshot, "lmt_databases");
    for (size_t i = 0; databases && i < databases->members.count; i++) {
        const struct value *database = &databases->members.items[i];
        if (strcmp(config_logical_name(snapshot->req->config, database->key), fs) == 0)
            return value_member(database, "timezone");
    }
    return NULL;
}

static int save_lmt(struct snapshot *snapshot, const struct stretches *stretches, struct error *err)
{
    const char *fs = stretches->fs;
    const char *place = snapshot_text(snapshot, "lmt/%s.sqlite3", snapshot_component(snapshot, fs));
    const char *path = snapshot_path(snapshot, place, err);
    if (!path || lmt_snapshot(snapshot->req, fs, stretches->windows.items, stretches->windows.count,
                              path, err) < 0)
        return err->code == ENOENT ? 0 : snapshot_do_without(snapshot, err);
    snapshot_count(snapshot, path);

    struct value *all = snapshot_member(snapshot, &snapshot->config, "lmt_databases", VALUE_OBJECT);
    struct value *database = snapshot_member(snapshot, all, fs, VALUE_OBJECT);
    snapshot_set(snapshot, database, "sqlite", place);
    const struct value *zone = site_lmt_zone(snapshot, fs);
    if (zone)
        snapshot_set(snapshot, database, "timezone", zone->text);
    return 0;
}

/* The others, a file for each day or less. */

struct piece {
    const char *fs;
    struct window window;
};

struct saved_kind {
    const char *key, *folder, *suffix;
    snapshot_filler *fill; /* its context is the piece. NULL for a TOKIO Time Series file */
    const char *people;
};

static int write_series(struct snapshot *snapshot, const struct piece *piece, const char *place,
                        struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct request *req = request_new(&arena, snapshot->req->config, snapshot->req->cache);
    const struct series_query query = { piece->fs, piece->window, .provider = &prometheus_series };
    const char *path = snapshot_path(snapshot, place, err);
    if (!path || snapshot->write_series(req, &query, path, err) < 0)
        return err->code == ENOENT ? 0 : -1;
    snapshot_count(snapshot, path);
    return 1;
}

static int save_piece(struct snapshot *snapshot, const struct saved_kind *kind,
                      const struct piece *piece, struct error *err)
{
    const char *folder = piece->fs ? snapshot_text(snapshot, "%s/%s", kind->folder,
                                                   snapshot_component(snapshot, piece->fs))
                                   : kind->folder;
    const char *place =
        snapshot_text(snapshot, "%s/%s%s", folder,
                      time_text(piece->window.start_s, TIME_EPOCH).text, kind->suffix);
    const int is_saved = kind->fill ? snapshot_fill(snapshot, place, kind->fill, piece, err)
                                    : write_series(snapshot, piece, place, err);
    if (is_saved <= 0)
        return is_saved ? snapshot_do_without(snapshot, err) : 0;
    snapshot_add_template(snapshot, kind->key, piece->fs,
                          snapshot_text(snapshot, "%s/*%s", folder, kind->suffix));
    if (kind->people)
        snapshot_names_people(snapshot,
                              snapshot_text(snapshot, "%s/: %s", kind->folder, kind->people));
    return 0;
}

static int save_days(struct snapshot *snapshot, const struct saved_kind *kind,
                     const struct stretches *stretches, struct error *err)
{
    vec_each(const struct window, window, &stretches->windows) {
        for (int32_t day = day_of(window->start_s); day <= day_of(window->end_s - 1); day++) {
            const struct piece piece = { stretches->fs, window_common(*window, day_window(day)) };
            if (save_piece(snapshot, kind, &piece, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int fill_collectd(struct request *req, const void *context, struct out *out,
                         struct error *err)
{
    const struct piece *piece = context;
    return collectd_save(req, piece->fs, piece->window, out, err);
}

static int fill_esnet(struct request *req, const void *context, struct out *out, struct error *err)
{
    const struct piece *piece = context;
    return esnet_save(req, piece->fs, piece->window, out, err);
}

static int fill_globus(struct request *req, const void *context, struct out *out, struct error *err)
{
    return globus_save(req, ((const struct piece *)context)->window, out, err);
}

static int fill_job_stats(struct request *req, const void *context, struct out *out,
                          struct error *err)
{
    const struct piece *piece = context;
    return deltas_save_prometheus(req, piece->fs, piece->window, out, err);
}

static const struct server {
    const struct series_provider *provider; /* as in a recorded_span */
    struct saved_kind kind;
} servers[] = {
    { &prometheus_series, { "hdf5_files", "prometheus", ".hdf5" } },
    { &collectd_series, { "collectd_files", "collectd", ".json", fill_collectd } },
    { &esnet_series, { "esnet_snmp_files", "esnet", ".json", fill_esnet } },
    { NULL,
      { "lustre_jobstats_files", "prometheus-jobs", ".txt", fill_job_stats,
        "every job's id (or program and uid) and traffic" } },
};

static int save_globus(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_kind kind = { "globus_elasticsearch_files", "globus", ".json",
                                            fill_globus,
                                            "everyone's transfers: users, hosts and file names" };
    const struct stretches stretches = { NULL, { &snapshot->window, 1 } };
    return snapshot->has_globus ? save_days(snapshot, &kind, &stretches, err) : 0;
}

/* What was heard. */

static struct stretches stretches_of(struct snapshot *snapshot,
                                     const struct series_provider *provider, const char *fs)
{
    struct stretches recorded = { fs }, joined = { fs };
    vec_each(const struct recorded_span, span, &snapshot->recorder->spans)
        if (span->provider == provider && strcmp(span->fs, fs) == 0 &&
            span->window.start_s < span->window.end_s)
            *vec_push(snapshot->req->arena, &recorded.windows) = span->window;
    vec_sort(&recorded.windows, window_by_start);

    struct window *last = NULL;
    vec_each(const struct window, window, &recorded.windows) {
        if (last && window->start_s <= last->end_s)
            last->end_s = MAX(last->end_s, window->end_s);
        else
            *(last = vec_push(snapshot->req->arena, &joined.windows)) = *window;
    }
    return joined;
}

static int save_filesystem(struct snapshot *snapshot, const char *fs, struct error *err)
{
    struct stretches stretches = stretches_of(snapshot, &lmt_series, fs);
    if (stretches.windows.count > 0 && save_lmt(snapshot, &stretches, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        stretches = stretches_of(snapshot, servers[i].provider, fs);
        if (save_days(snapshot, &servers[i].kind, &stretches, err) < 0)
            return -1;
    }
    return 0;
}

/* Commands, which know only the present. */

static int save_output(struct snapshot *snapshot, const struct sample_logs *logs,
                       const char *option, const char *key, struct error *err)
{
    if (logs->command.count == 0)
        return 0;
    struct names argv = { 0 };
    vec_each(const char *const, word, &logs->command)
        names_add(snapshot->req->arena, &argv, *word);
    if (option)
        names_add(snapshot->req->arena, &argv, option);
    const struct log_file *output = sample_index_command(snapshot->req, logs->kind, &argv, err);
    if (!output)
        return snapshot_do_without(snapshot, err);
    const char *stem = snapshot_text(snapshot, "present/%s", logs->kind->source->name);
    snapshot_add_template(snapshot, key, NULL, snapshot_text(snapshot, "%s*.txt", stem));
    return snapshot_put(snapshot, snapshot_text(snapshot, "%s%s.txt", stem, option ? option : ""),
                        output->text, err);
}

bool snapshot_asks_commands(const struct snapshot *snapshot)
{
    return snapshot->has_present && (fullness_logs(snapshot->req, NULL).command.count > 0 ||
                                     ost_map_logs(snapshot->req, NULL).command.count > 0);
}

static int save_present(struct snapshot *snapshot, struct error *err)
{
    const struct sample_logs fullness = fullness_logs(snapshot->req, NULL);
    const struct sample_logs map = ost_map_logs(snapshot->req, NULL);
    if (save_output(snapshot, &fullness, NULL, "lfsstatus_fullness_files", err) < 0 ||
        save_output(snapshot, &fullness, "-i", "lfsstatus_fullness_files", err) < 0)
        return -1;
    return save_output(snapshot, &map, NULL, "lfsstatus_map_files", err);
}

int snapshot_save_servers(struct snapshot *snapshot, struct error *err)
{
    struct names filesystems = { 0 };
    vec_each(const struct recorded_span, span, &snapshot->recorder->spans)
        names_add(snapshot->req->arena, &filesystems, span->fs);
    names_sort_unique(&filesystems);
    vec_each(const char *const, fs, &filesystems)
        if (save_filesystem(snapshot, *fs, err) < 0)
            return -1;
    if (save_globus(snapshot, err) < 0)
        return -1;
    return snapshot_asks_commands(snapshot) ? save_present(snapshot, err) : 0;
}
