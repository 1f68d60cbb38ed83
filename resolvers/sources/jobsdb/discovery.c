/* How `tokiofs init` recognises a copy of the jobs database. */
#include "resolvers/config/discovery.h"

#include "connectors/sql/sql.h"

#define LATEST_HOSTS                                                                              \
    "SELECT hostname FROM (SELECT hostname, stepid, completion FROM summary ORDER BY rowid DESC " \
    "LIMIT 10000) WHERE hostname <> '' GROUP BY hostname ORDER BY count(*) DESC LIMIT 20"

static int examine(struct specimen *specimen, struct error *err)
{
    struct survey *survey = specimen->survey;
    struct sql *db = sql_open_file(specimen->scratch, specimen->path, 0, err);
    if (!db || sql_query(db, LATEST_HOSTS, SQL_NO_ARGS, err) < 0)
        return 0;
    struct names hosts = { 0 };
    while (sql_next(db, err) > 0)
        names_add(survey->arena, &hosts, slice_dup(survey->arena, sql_text(db, 0)));
    vec_each(const char *const, host, &hosts)
        if (!names_contain(&survey->systems, *host))
            names_add(survey->arena, &survey->systems, *host);
    if (hosts.count)
        survey_suggest(survey,
                       (struct suggestion){
                           "nersc_host", NULL, survey_json(survey, hosts.items[0]),
                           "This system's name in the jobs database.",
                           hosts.count > 1
                               ? arena_printf(survey->arena, "A guess: it is the busiest of %s.",
                                              names_join(survey->arena, &hosts, ", "))
                               : NULL,
                           .is_single = true });
    return 1;
}

const struct discovery jobsdb_discovery = {
    FORMATS(
        { "jobsdb", "A database of finished jobs.", SQLITE_SIGN, examine, .takes = TAKES_SQLITE }),
    .benefit = BENEFIT_JOBS,
};
