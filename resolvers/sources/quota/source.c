/* The config keys of quotas, the index of their logs, and what a snapshot keeps of them. */
#include "resolvers/sources/quota/source.h"

#include "connectors/quota/gpfs.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/jobs/job.h"

#include <inttypes.h>

#define SAVED_LOG "quota_files/quotas.txt"

struct member {
    const char *user;
    struct names groups;
};
struct members VEC_OF(struct member);

struct settings {
    struct templates files;
    struct members members;
};

static int setting_members(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_OBJECT, "groups by user: {\"user01\": [\"optics\"]}") <
        0)
        return -1;
    vec_each(const struct value, item, &value->members) {
        struct member member = { item->key };
        if (item->kind != VALUE_NULL &&
            setting_member(reader, item, setting_names, &member.groups) < 0)
            return -1;
        *vec_push(reader->arena, (struct members *)to) = member;
    }
    return 0;
}

static const struct setting settings[] = {
    { "quota_files", setting_fs_templates, offsetof(struct settings, files), NULL,
      "logs of `lfs quota`, `mmrepquota -Y` and `mmlsquota -Y`, each sample after a line `BEGIN "
      "<epoch seconds>`; all the templates of a list are read",
      SNAPSHOT_LEAVE },
    { "user_groups", setting_members, offsetof(struct settings, members), NULL,
      "some users' groups, the primary one first, in place of this machine's: for quotas from "
      "another machine",
      SNAPSHOT_LEAVE },
    { 0 },
};

static const struct settings *settings_of(const struct config *config)
{
    return config_of(config, &quota_source);
}

bool quotas_are_configured(const struct config *config)
{
    return settings_of(config)->files.count > 0;
}

bool quotas_groups_of(struct request *req, const char *user, struct account_groups *groups)
{
    vec_each(const struct member, member, &settings_of(req->config)->members) {
        if (strcmp(member->user, user) != 0)
            continue;
        vec_each(const char *const, name, &member->groups)
            *vec_push(req->arena, groups) = (struct account_group){ MISSING, *name };
        return true;
    }
    struct error err;
    if (account_groups(req->arena, user, groups, &err) == 0)
        return true;
    request_do_without(req, &err);
    return false;
}

/* The index. */

uint32_t quota_owner_hash(enum quota_kind kind, const char *name)
{
    const uint32_t hash = (uint32_t)hash_bytes(slice_of(name), 0);
    return (uint32_t)kind << QUOTA_KIND_SHIFT | hash >> (32 - QUOTA_KIND_SHIFT);
}

uint64_t quota_key(const struct quota *quota)
{
    const uint64_t seed = hash_bytes(slice_of(quota->fileset), quota->kind);
    return (uint64_t)quota_owner_hash(quota->kind, quota->name) << 32 |
           (uint32_t)hash_bytes(slice_of(quota->name), seed);
}

const char *quota_indexed_name(const struct config *config, struct arena *arena, const char *place)
{
    const char *name = *place == '/'                 ? config_fsname_of_mount(config, place)
                       : is_fs_name(slice_of(place)) ? place
                                                     : NULL;
    if (name)
        return arena_strdup(arena, config_backend_name(config, name));
    const bool needs_slash = *place != '/';
    return arena_printf(arena, "%s%.*s", needs_slash ? "/" : "", FS_NAME_MAX - needs_slash, place);
}

const char *quota_logical_name(const struct config *config, const struct log_file *file,
                               const char *indexed_name)
{
    if (!sample_is_named(indexed_name))
        return file->key ? file->key : indexed_name;
    return config_logical_name(config, indexed_name);
}

static int index_sample(struct stamped_log *log, struct arena *scratch,
                        struct sample_indexer *indexer, struct error *err)
{
    struct quota_sample sample = { log, scratch };
    if (quota_sample_read(&sample, err) < 0)
        return -1;
    if (sample.rows.count == 0 && sample.loss.code && !log->in->unfinished.size) {
        log->is_refused = true;
        *err = sample.loss;
        return -1;
    }
    if (sample.rows.count == 0 && (sample.has_heading || sample.loss.code))
        sample_indexer_add(indexer, "/", 0); /* so that the log is not taken for another kind */

    const unsigned holds = HOLDS_TARGETS | (sample.loss.code ? HOLDS_FAULT : 0);
    const char *fs = NULL;
    vec_each(const struct quota, row, &sample.rows) {
        if (!fs || strcmp(row->fs, row[-1].fs) != 0)
            fs = quota_indexed_name(sample_indexer_config(indexer), scratch, row->fs);
        const uint64_t key = quota_key(row);
        sample_indexer_add_target(indexer, fs, holds, quota_key_owner(key));
        sample_indexer_add_target(indexer, fs, holds, (uint32_t)key);
    }
    return 0;
}

struct sample_logs quota_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = {
        &quota_source, "output of `lfs quota`, `mmrepquota -Y` or `mmlsquota -Y`", index_sample,
        .is_large = true, .reads_all_templates = true
    };
    return (struct sample_logs){ req, &format, &settings_of(req->config)->files, .fs = fs,
                                 .wanted = HOLDS_TARGETS };
}

/* tokiofs check */

static void check(struct checkup *checkup)
{
    struct request *req = checkup->req;
    if (!quotas_are_configured(req->config))
        return;
    const struct quota_answer latest = quotas_latest(req, NULL, NULL);
    if (latest.failure)
        checkup_report(checkup, NULL, SOURCE_FAILED, "%s", latest.failure->text);
    else if (latest.rows.count == 0)
        checkup_report(checkup, NULL, SOURCE_WARNING, "no quota is in any file that matches %s",
                       settings_of(req->config)->files.items->pattern);
    vec_each(const char *const, note, &req->notes.lines)
        if (latest.has_lost_records && strchr(*note, MARK_LOSS))
            checkup_report(checkup, NULL, SOURCE_WARNING, "%s", *note);

    for (size_t first = 0, end = 0; first < latest.rows.count; first = end) {
        const char *fs = latest.rows.items[first].fs;
        int64_t newest_s = MISSING;
        for (; end < latest.rows.count && strcmp(latest.rows.items[end].fs, fs) == 0; end++)
            newest_s = MAX(newest_s, latest.rows.items[end].at_s);
        if (!sample_is_named(fs))
            checkup_report(checkup, NULL, SOURCE_WARNING,
                           "the quotas of %s are under no file system; add it to mount_to_fsname",
                           fs);
        else
            checkup_report(checkup, fs, SOURCE_OK, "%zu quota%s, last sampled at %s", end - first,
                           end - first == 1 ? "" : "s", time_text(newest_s, TIME_ISO).text);
        checkup->findings.items[checkup->findings.count - 1].lacks_mount_name =
            !sample_is_named(fs);
    }
}

/* Snapshots. */

void quotas_record(struct request *req, const struct quotas *rows)
{
    struct recorder *recorder = req->recorder;
    if (!recorder)
        return;
    if (!recorder->quotas)
        recorder->quotas = arena_new(recorder->arena, struct quotas);
    vec_each(const struct quota, row, rows) {
        const char *key = arena_printf(req->arena, "quota %" PRIx64 " %" PRId64 " %s",
                                       quota_key(row), row->at_s, row->fs);
        if (recorder_add_key(recorder, slice_of(key)))
            *vec_push(recorder->arena, recorder->quotas) = quota_copy(recorder->arena, row);
    }
}

static int by_sample(const void *left, const void *right)
{
    const struct quota *a = left, *b = right;
    if (a->at_s != b->at_s)
        return COMPARE(a->at_s, b->at_s);
    return a->is_beside_loss != b->is_beside_loss ? COMPARE(a->is_beside_loss, b->is_beside_loss)
                                                  : COMPARE(quota_key(a), quota_key(b));
}

/* Even an empty list keeps another machine's groups from being taken for this user's. */
static void save_groups(struct snapshot *snapshot, const char *user)
{
    struct account_groups groups = { 0 };
    quotas_groups_of(snapshot->req, user, &groups);
    struct value *users = snapshot_member(snapshot, &snapshot->config, "user_groups", VALUE_OBJECT);
    struct value *list = snapshot_member(snapshot, users, user, VALUE_LIST);
    list->members.count = 0;
    vec_each(const struct account_group, group, &groups)
        snapshot_set(snapshot, list, NULL, group->name);
}

/* The logs name everyone, so only the rows that were used are kept. */
static int save(struct snapshot *snapshot, struct error *err)
{
    struct request *req = snapshot->req;
    struct quotas *rows = snapshot->recorder->quotas;
    if (!rows)
        return 0;
    snapshot_add_template(snapshot, "quota_files", NULL, SAVED_LOG);
    struct names owners = { 0 };
    vec_each(const struct job *const, job, &snapshot->jobs) {
        const char *user = job_identify(req, *job).user;
        if (!user)
            continue;
        names_add(req->arena, &owners, user);
        save_groups(snapshot, user);
    }
    vec_each(const struct quota, row, rows)
        if (row->kind != QUOTA_USER || !names_contain(&owners, row->name))
            snapshot_names_people(snapshot, snapshot_has_window(snapshot) ? SAVED_LOG
                                                ": everyone's name, usage and limits"
                                                                          : SAVED_LOG
                                                ": the usage and limits of the groups, projects "
                                                "and filesets that the jobs wrote under");

    struct out out = out_to_memory(req->arena);
    vec_sort(rows, by_sample);
    mmquota_write_log(&out, rows);
    return rows->count ? snapshot_put(snapshot, SAVED_LOG, out_contents(&out), err) : 0;
}

extern const struct discovery quota_discovery;

const struct source quota_source = {
    .name = "quota",
    .doc = "the quotas of Lustre and GPFS",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = check,
    .discovery = &quota_discovery,
    .logs = quota_logs,
    .save = save,
};
