/* The config keys of Darshan's logs, and their check. */
#include "common/number.h"
#include "resolvers/catalog/questions.h"
#include "resolvers/catalog/refresh.h"
#include "resolvers/files/check.h"

struct darshan_settings {
    struct templates log_dirs;
    struct templates index_files;
    int64_t recheck_ms;
    bool reads_on_demand;
};

static const struct setting settings[] = {
    { "darshan_log_dirs", setting_templates, offsetof(struct darshan_settings, log_dirs), NULL,
      "folders of Darshan logs, or single logs, by system name; all below a folder is searched",
      SNAPSHOT_LEAVE },
    { "darshan_index_files", setting_templates, offsetof(struct darshan_settings, index_files),
      NULL, "SQLite indexes of logs to take in: pytokio's, or copies of darshan_index.sqlite3",
      SNAPSHOT_LEAVE },
    { "darshan_recheck_time", setting_duration, offsetof(struct darshan_settings, recheck_ms), "1d",
      "how soon a log that is overwritten in place shows, in a job or day of many logs",
      SNAPSHOT_LEAVE },
    { 0 },
};

static const struct darshan_settings *settings_of(const struct config *config)
{
    return config_of(config, &darshan_source);
}

bool catalog_is_configured(const struct config *config)
{
    const struct darshan_settings *own = settings_of(config);
    return own->log_dirs.count || own->index_files.count || config->origin.darshan_dirs.count;
}

static bool has_key(const struct templates *templates, const char *key)
{
    vec_each(const struct template, template, templates)
        if (template->key && strcmp(template->key, key) == 0)
            return true;
    return false;
}

bool catalog_has_system(const struct config *config, const char *name)
{
    const struct darshan_settings *own = settings_of(config);
    return has_key(&own->log_dirs, name) || has_key(&own->index_files, name);
}

void catalog_plan_export(struct config *config, const char *pattern)
{
    size_t position = 0;
    while (sources[position] != &darshan_source)
        position++;
    struct darshan_settings *own = config->settings[position];
    own->reads_on_demand = true;
    vec_each(const struct template, template, &own->index_files)
        if (strcmp(template->pattern, pattern) == 0)
            return;
    vec_push(&config->arena, &own->index_files)->pattern = arena_strdup(&config->arena, pattern);
    config->digest = hash_bytes(slice_of(pattern), config->digest);
}

bool catalog_reads_on_demand(const struct config *config)
{
    return settings_of(config)->reads_on_demand;
}

int64_t catalog_recheck_s(const struct config *config)
{
    return settings_of(config)->recheck_ms / 1000;
}

int catalog_force_refresh(struct request *req, struct error *err)
{
    struct catalog *catalog = catalog_of(req, err);
    if (!catalog || index_run(catalog->index, "DELETE FROM roots", NULL, err) < 0)
        return -1;
    return index_run(catalog->index, "UPDATE folders SET checked_ms = 0", NULL, err);
}

static const char *without_last_slashes(struct arena *arena, const char *path)
{
    struct slice text = slice_of(path);
    while (text.size > 1 && text.data[text.size - 1] == '/')
        text.size--;
    return slice_dup(arena, text);
}

static void add_templates(struct arena *arena, const struct templates *templates, bool is_index,
                          struct catalog_roots *roots)
{
    vec_each(const struct template, template, templates)
        *vec_push(arena, roots) = (struct catalog_root){
            .template = { template->key, without_last_slashes(arena, template->pattern) },
            .is_index = is_index,
            .is_template = strpbrk(template->pattern, "%*?[") != NULL,
        };
}

void catalog_roots(struct arena *arena, const struct config *config, struct catalog_roots *roots)
{
    add_templates(arena, &settings_of(config)->log_dirs, false, roots);
    vec_each(const char *const, path, &config->origin.darshan_dirs)
        vec_push(arena, roots)->template.pattern = without_last_slashes(arena, *path);
    add_templates(arena, &settings_of(config)->index_files, true, roots);
}

#define MAX_CAUSES 20 /* that the check reports of one root */

/* What is known of one root. */
struct root_stats {
    int64_t logs, unreadable, skipped;
    int64_t newest_s;
    int64_t tops, unread_folders;
    const char *folder_problem;
    bool is_required;
};

static int count_logs(struct catalog *catalog, int64_t root, struct root_stats *stats,
                      struct error *err)
{
    sqlite3_stmt *row =
        index_query(catalog->index,
                    "SELECT count(filed), count(logs.problem),"
                    " max(CASE WHEN start < ? THEN start END),"
                    " total(" FILE_IS_SKIPPED ")" FROM_LOGS "WHERE root = ?",
                    PARAMS(param_int(catalog->req->now_s + DAY_S), param_int(root)), err);
    if (index_step(catalog->index, row, err) < 0)
        return -1;
    stats->logs = column_int(row, 0);
    stats->skipped = sqlite3_column_int64(row, 3);
    stats->unreadable = column_int(row, 1) - stats->skipped;
    stats->newest_s = column_int(row, 2);
    sqlite3_reset(row);
    return 0;
}

static int count_folders(struct catalog *catalog, int64_t root, struct root_stats *stats,
                         struct error *err)
{
    /* Beside max(), SQLite takes a bare column from the row that has the maximum. */
    sqlite3_stmt *row = index_query(catalog->index,
                                    "SELECT total(depth = 0), total(stale > 0), problem,"
                                    " max((problem IS NOT NULL) + ifnull(is_required, 0))"
                                    " FROM folders WHERE root = ? AND NOT is_hidden",
                                    PARAMS(param_int(root)), err);
    if (index_step(catalog->index, row, err) < 0)
        return -1;
    stats->tops = column_int(row, 0);
    stats->unread_folders = column_int(row, 1);
    stats->folder_problem = column_text(catalog->req->arena, row, 2);
    stats->is_required = sqlite3_column_int(row, 3) == 2;
    sqlite3_reset(row);
    return 0;
}

static void report(struct checkup *checkup, const struct catalog_root *root,
                   const struct root_stats *stats)
{
    const char *key = root->template.key, *path = root->template.pattern;
    checkup_age(checkup, key, stats->newest_s, ACTIVITY_LIMIT_S);
    if (stats->tops == 0)
        checkup_report(checkup, key, root->is_template ? SOURCE_WARNING : SOURCE_FAILED,
                       "%s: not found; check %s, and that its file system is mounted", path,
                       root->is_index ? "darshan_index_files" : "the path");
    else if (stats->folder_problem)
        checkup_report(checkup, key, stats->is_required ? SOURCE_FAILED : SOURCE_WARNING, "%s",
                       stats->folder_problem);
    else if (stats->logs == 0 && stats->skipped == 0)
        checkup_report(checkup, key, SOURCE_WARNING, "%s: no logs yet", path);
    else if (stats->unreadable == 0 && stats->skipped == 0)
        checkup_report(checkup, key, SOURCE_OK, "%s: %s log%s%s, the newest of %s", path,
                       human_count(stats->logs).text, stats->logs == 1 ? "" : "s",
                       stats->unread_folders ? " indexed so far" : "",
                       day_text(day_of(stats->newest_s)).text);
}

/* A line for each cause, as told by the first words after the path, which ends in MARK_END. */
static int report_problems(struct checkup *checkup, struct catalog *catalog,
                           const struct catalog_root *root, const struct root_stats *stats,
                           struct error *err)
{
    sqlite3_stmt *row = index_query(
        catalog->index,
        "SELECT count(*), min(logs.problem), filed IS NULL" FROM_LOGS
        "WHERE root = ? AND logs.problem IS NOT NULL"
        " GROUP BY 3, substr(logs.problem, instr(logs.problem, char(?)), 20) LIMIT ?",
        PARAMS(root_param(catalog, root), param_int(MARK_END), param_int(MAX_CAUSES)), err);
    const enum source_state state =
        stats->unreadable == stats->logs ? SOURCE_FAILED : SOURCE_WARNING;
    int more;
    while ((more = index_step(catalog->index, row, err)) > 0) {
        const int64_t count = column_int(row, 0);
        if (sqlite3_column_int(row, 2))
            checkup_report(checkup, root->template.key, state, "%s file%s not read, such as %s",
                           human_count(count).text, count == 1 ? " is" : "s are",
                           peek_text(row, 1));
        else
            checkup_report(checkup, root->template.key, state,
                           "%s of %s logs cannot be read, such as %s", human_count(count).text,
                           human_count(stats->logs).text, peek_text(row, 1));
    }
    return more;
}

/* Goes back only until it has found the newest log, so that a check does not read years of them. */
static int gather_stats(struct catalog *catalog, const struct catalog_root *root,
                        struct root_stats *stats, struct error *err)
{
    const int64_t id = root - catalog->roots.items;
    struct backward_scan scan = { root->template.key };
    do {
        if (catalog_scan_back(catalog, &scan, err) < 0 || count_logs(catalog, id, stats, err) < 0)
            return -1;
    } while ((stats->logs == 0 || stats->newest_s != MISSING) &&
             scan.known_from_s > stats->newest_s);
    return count_folders(catalog, id, stats, err);
}

static void check(struct checkup *checkup)
{
    if (!catalog_is_configured(checkup->req->config))
        return;
    struct error err;
    struct catalog *catalog = catalog_of(checkup->req, &err);
    if (!catalog || catalog_force_refresh(checkup->req, &err) < 0) {
        checkup_report(checkup, NULL, SOURCE_FAILED, "%s", err.text);
        return;
    }
    vec_each(const struct catalog_root, root, &catalog->roots) {
        struct root_stats stats;
        if (gather_stats(catalog, root, &stats, &err) < 0 ||
            report_problems(checkup, catalog, root, &stats, &err) < 0)
            checkup_report(checkup, root->template.key, SOURCE_FAILED, "%s", err.text);
        else
            report(checkup, root, &stats);
    }
}

static lookup_fn *const lookups[CATALOG_QUESTIONS] = {
    [CATALOG_ASK_JOB] = catalog_answer_job,   [CATALOG_ASK_ANY_LOG] = catalog_answer_any_log,
    [CATALOG_ASK_DAYS] = catalog_answer_days, [CATALOG_ASK_LOGS] = catalog_answer_logs,
    [CATALOG_ASK_USER] = catalog_answer_user, [CATALOG_ASK_SIMILAR] = catalog_answer_similar,
};

extern const struct discovery darshan_discovery;

const struct source darshan_source = {
    .name = "darshan",
    .doc = "Darshan logs, and indexes of them",
    .settings = settings,
    .settings_size = sizeof(struct darshan_settings),
    .check = check,
    .discovery = &darshan_discovery,
    .lookups = lookups,
    .lookup_count = COUNT_OF(lookups),
};
