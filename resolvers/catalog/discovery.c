/* How `tokiofs init` finds Darshan's logs, and what it learns from them. */
#include "resolvers/config/discovery.h"

#include "common/subprocess.h"
#include "connectors/darshan/filename.h"
#include "connectors/darshan/names.h"
#include "connectors/darshan/records.h"
#include "connectors/sql/sql.h"

#define LOG_DIRS_DOC "Darshan's logs. All that lies below a folder is searched."
#define SMALL_LOG_BYTES (256 * KIB) /* a larger log's records are not worth reading */
#define COMMAND_TIMEOUT_MS 3000

/* The name has the month, day and second of the start, by the clock of the job's first node. */
static void add_name_clue(struct survey *survey, const char *path, int64_t start_s)
{
    const struct darshan_filename name =
        darshan_filename_parse(slice_of(strrchr(path, '/') + 1), NULL);
    for (int year = -1; name.is_standard && year <= 1; year++) {
        const struct civil date = { civil_of_utc(start_s).year + year, name.month, name.day };
        const int64_t offset_s =
            civil_is_valid(date) ? civil_to_utc(date) + name.second - start_s : DAY_S;
        if (llabs(offset_s) <= MAX_OFFSET_S + MINUTE_S)
            *vec_push(survey->arena, &survey->clues) =
                (struct zone_clue){ CLUE_NAMES, start_s, offset_s - MINUTE_S, offset_s + MINUTE_S };
    }
}

struct layout_reader {
    struct survey *survey;
    const struct darshan_log *log;
    struct darshan_names names;
};

/* A mount that has an OST 20 cannot be the backend that has 8. */
static int count_osts(void *context, const struct darshan_record *record, UNUSED struct error *err)
{
    const struct layout_reader *reader = context;
    const struct darshan_mount *mount =
        darshan_mount_of(reader->log, darshan_name(&reader->names, record->id));
    int64_t highest = -1;
    for (size_t i = 0; i < record->layout.ost_count; i++)
        highest = MAX(highest, record->layout.osts[i]);
    if (mount && strcmp(mount->type, "lustre") == 0 && highest <= UINT16_MAX)
        survey_saw(reader->survey,
                   (struct sighting){ "lustre", mount->path, .targets = (int)highest + 1 });
    return 0;
}

static bool has_file_on(const struct layout_reader *reader, const struct darshan_mount *mount)
{
    vec_each(const char *const, name, &reader->names.texts)
        if (slice_starts(slice_of(*name), mount->path) &&
            darshan_mount_of(reader->log, *name) == mount)
            return true;
    return false;
}

/* A node has many NFS mounts that no job uses. */
static void read_mounts(struct specimen *specimen, const struct darshan_log *log)
{
    struct layout_reader reader = { specimen->survey, log };
    struct error err;
    const bool has_names = specimen->head.size <= SMALL_LOG_BYTES &&
                           darshan_names_load(log, specimen->scratch, &reader.names, &err) == 0;
    vec_each(const struct darshan_mount, mount, &log->mounts)
        if (!slice_starts(slice_of(mount->type), "nfs") ||
            (has_names && has_file_on(&reader, mount)))
            survey_saw_mount(specimen->survey, mount->type, NULL, mount->path, false);
    if (has_names)
        darshan_each(log, DARSHAN_LUSTRE, count_osts, &reader, &err);
}

static int examine_log(struct specimen *specimen, struct error *err)
{
    struct survey *survey = specimen->survey;
    if (!darshan_has_magic(specimen->head))
        return 0;
    AUTO_DARSHAN struct darshan_log *log =
        darshan_open_memory(specimen->scratch, specimen->head, specimen->path, err);
    if (!log)
        return specimen->is_whole ? -1 : 1;

    read_mounts(specimen, log);
    if (log->start_s > 0 && log->start_s <= log->end_s && log->end_s <= UINT32_MAX) {
        add_name_clue(survey, specimen->path, log->start_s);
        *vec_push(survey->arena, &survey->logged_runs) =
            (struct sighted_run){ log->jobid, { log->start_s, log->end_s } };
    }
    return 1;
}

static int examine_index(struct specimen *specimen, struct error *err)
{
    struct sql *db = sql_open_file(specimen->scratch, specimen->path, 0, err);
    return db &&
           sql_query(db, "SELECT 1 FROM headers, summaries, mounts LIMIT 0", SQL_NO_ARGS, err) == 0;
}

static bool suggest_folder(struct survey *survey, const char *folder, const char *origin)
{
    if (!folder || folder[0] != '/')
        return false;
    const bool exists = survey_exists(survey, folder);
    survey_suggest(
        survey,
        (struct suggestion){
            "darshan_log_dirs", NULL,
            survey_json(survey, setting_quote_template(survey->arena, folder)), LOG_DIRS_DOC,
            exists ? NULL
                   : arena_printf(survey->arena, "%s names this folder, but it is out of reach.",
                                  origin),
            .is_live = !exists });
    return true;
}

/* A Darshan that was built with --with-log-path-by-env prints $NAME, or $NAME,OTHER. */
static void ask_darshan_config(struct survey *survey, const char *program)
{
    struct subprocess run = { (const char *const[]){ program, "--log-path", NULL },
                              .timeout_ms = COMMAND_TIMEOUT_MS, .limit_bytes = 64 * KIB };
    struct error err;
    if (!survey->may_touch(survey, program))
        return;
    if (subprocess_run(survey->arena, &run, &err) < 0) {
        survey_note(survey, "%s", err.text);
        return;
    }
    struct slice answer = slice_trim(run.output), name;
    if (suggest_folder(survey, slice_dup(survey->arena, answer), "darshan-config"))
        return;
    while (slice_field(&answer, ',', &name)) {
        slice_eat(&name, "$");
        if (suggest_folder(survey, getenv(slice_dup(survey->arena, name)), "The environment"))
            return;
    }
    if (!survey_has_key(survey, "darshan_log_dirs"))
        survey_note(survey, "darshan-config gives '%.*s' for the logs, which names no folder here",
                    SLICE_ARG(slice_trim(run.output)));
}

static void look_at_machine(struct survey *survey)
{
    static const char *const variables[] = { "DARSHAN_LOGPATH", "DARSHAN_LOG_DIR_PATH",
                                             "DARSHAN_LOG_PATH", "DARSHAN_LOG_DIR" };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        suggest_folder(survey, getenv(variables[i]), "The environment");
    const char *program = survey_find_program(survey, "darshan-config");
    if (program)
        ask_darshan_config(survey, program);
}

const struct discovery darshan_discovery = {
    FORMATS({ "darshan_log_dirs", LOG_DIRS_DOC, "\\A[0-9]\\.[0-9]+\\x00", examine_log,
              .keyed_by = BY_SYSTEM, .takes = TAKES_TREES, .reads_all_templates = true },
            { "darshan_index_files", "Indexes of Darshan logs.", SQLITE_SIGN, examine_index,
              .reads_all_templates = true }),
    .look_at_machine = look_at_machine,
    .benefit = BENEFIT_JOB_IO,
    .how_to_get = "Install Darshan, or load its module, and run `tokiofs init` again. Or name the "
                  "folder of its logs.",
};
