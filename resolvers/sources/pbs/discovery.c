/* How `tokiofs init` finds PBS. */
#include "resolvers/config/discovery.h"

#include "connectors/pbs/accounting.h"
#include "connectors/pbs/qstat.h"

/* Only the server's own host has the accounting log. */
static void look_at_machine(struct survey *survey)
{
    const char *conf = getenv("PBS_CONF_FILE") ? getenv("PBS_CONF_FILE") : "/etc/pbs.conf";
    const char *home = getenv("PBS_HOME");
    home = home ? home : survey_read_variable(survey, conf, "PBS_HOME");
    if (home) {
        const char *private = arena_printf(survey->arena, "%s/server_priv", home);
        const char *folder = arena_printf(survey->arena, "%s/accounting", private);
        const char *literal = setting_quote_template(survey->arena, folder);
        const bool is_in_reach = survey_exists(survey, folder) && access(folder, R_OK) == 0;
        if (is_in_reach || survey_exists(survey, private))
            survey_suggest(
                survey,
                (struct suggestion){
                    "pbs_accounting_files", NULL,
                    survey_json(survey, arena_printf(survey->arena, "%s/%%Y%%m%%d*", literal)),
                    "The accounting log of PBS.",
                    is_in_reach ? NULL : "This is off, as this account cannot read it.",
                    .is_off = !is_in_reach });
    }

    const char *exec = survey_read_variable(survey, conf, "PBS_EXEC");
    if (exec)
        names_add(survey->arena, &survey->program_folders,
                  arena_printf(survey->arena, "%s/bin", exec));
}

const struct discovery pbs_discovery = {
    FORMATS({ "pbs_accounting_files", "The accounting log of PBS.",
              "^\\d\\d/\\d\\d/\\d{4} \\d\\d:\\d\\d:\\d\\d;[A-Za-z];",
              .read_jobs = pbs_accounting_read, .keyed_by = BY_SYSTEM, .reads_all_templates = true,
              .is_filed_by_end = true },
            { "qstat_files", "Saved output of PBS's qstat.", "\"pbs_version\"\\s*:",
              .read_jobs = qstat_read_saved, .keyed_by = BY_SYSTEM, .reads_all_templates = true }),
    PROGRAMS({ "qstat_command", "The jobs that the PBS server still remembers.", "qstat",
               .proofs = "$PBS_CONF_FILE $PBS_SERVER /etc/pbs.conf" }),
    .look_at_machine = look_at_machine,
    .benefit = BENEFIT_JOBS,
};
