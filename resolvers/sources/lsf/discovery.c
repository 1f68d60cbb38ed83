/* How `tokiofs init` finds LSF's accounting files. */
#include "resolvers/config/discovery.h"

#include "common/directory.h"
#include "connectors/lsf/acct.h"

#define ACCOUNTS "%s/%s/logdir/lsb.acct" /* in $LSB_SHAREDIR, for a cluster */
#define DOC "LSF's accounting file, and its older parts."

static struct names find_clusters(struct survey *survey, const char *shared)
{
    struct names clusters = { 0 };
    AUTO_DIR DIR *folder = opendir(shared);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.' &&
            survey_exists(survey, arena_printf(survey->arena, ACCOUNTS, shared, entry->d_name)))
            names_add(survey->arena, &clusters, arena_strdup(survey->arena, entry->d_name));
    names_sort_unique(&clusters);
    return clusters;
}

static void look_at_machine(struct survey *survey)
{
    struct arena *arena = survey->arena;
    const char *conf = getenv("LSF_ENVDIR"), *shared = getenv("LSB_SHAREDIR");
    if (!shared)
        shared = survey_read_variable(
            survey, arena_printf(arena, "%s/lsf.conf", conf ? conf : "/etc"), "LSB_SHAREDIR");
    if (!shared || !survey_exists(survey, shared))
        return;

    const struct names clusters = find_clusters(survey, shared);
    vec_each(const char *const, cluster, &clusters) {
        const char *path = arena_printf(arena, ACCOUNTS, shared, *cluster);
        const char *template =
            arena_printf(arena, "%s*", setting_quote_template(survey->arena, path));
        survey_suggest(survey, (struct suggestion){ "lsf_accounting_files",
                                                    clusters.count > 1 ? *cluster : NULL,
                                                    survey_json(survey, template), DOC });
    }
    if (!clusters.count)
        survey_note(survey, "LSF is installed, but no lsb.acct is in reach below %s", shared);
}

const struct discovery lsf_discovery = {
    FORMATS({ "lsf_accounting_files", DOC, "^\"JOB_FINISH\" \"", .read_jobs = lsf_read_acct,
              .keyed_by = BY_SYSTEM, .reads_all_templates = true }),
    .look_at_machine = look_at_machine,
    .benefit = BENEFIT_JOBS,
};
