/* How `tokiofs init` recognises a copy of LMT's database. */
#include "resolvers/config/discovery.h"

#include "connectors/lustre/target.h"
#include "connectors/sql/sql.h"

#define STAMPS(order) \
    "SELECT CAST(strftime('%s', TIMESTAMP) AS INTEGER) FROM TIMESTAMP_INFO ORDER BY TS_ID " order

/* The step is the median time between the latest samples. */
static void read_stamps(struct specimen *specimen, struct sql *db)
{
    VEC(int64_t) gaps = { 0 };
    struct error err;
    int64_t at_s, later_s = MISSING;
    if (sql_query(db, STAMPS("DESC LIMIT 200"), SQL_NO_ARGS, &err) < 0)
        return;
    for (; sql_next(db, &err) > 0 && sql_integer(db, 0, &at_s, &err) == 0; later_s = at_s) {
        specimen_saw_time(specimen, at_s);
        if (at_s != MISSING && later_s > at_s)
            *vec_push(specimen->scratch, &gaps) = later_s - at_s;
    }
    vec_sort(&gaps, compare_int64);
    if (gaps.count)
        survey_suggest_timestep(specimen->survey, gaps.items[gaps.count / 2], 0);
    if (sql_query(db, STAMPS("LIMIT 1"), SQL_NO_ARGS, &err) == 0 && sql_next(db, &err) > 0 &&
        sql_integer(db, 0, &at_s, &err) == 0)
        specimen_saw_time(specimen, at_s);
}

static int examine(struct specimen *specimen, struct error *err)
{
    struct sql *db = sql_open_file(specimen->scratch, specimen->path, 0, err);
    if (!db || sql_query(db, "SELECT OST_NAME FROM OST_INFO", SQL_NO_ARGS, err) < 0)
        return 0;
    while (sql_next(db, err) > 0) {
        struct slice fs;
        struct target target;
        if (!lustre_target_parse(sql_text(db, 0), &fs, &target))
            continue;
        specimen->targets = MAX(specimen->targets, target.index + 1);
        if (fs.size && !specimen->backend)
            specimen->backend = slice_dup(specimen->survey->arena, fs);
    }
    read_stamps(specimen, db);
    return 1;
}

const struct discovery lmt_discovery = {
    FORMATS({ "lmt_databases", "The Lustre servers' traffic and load, in copies of LMT's database.",
              SQLITE_SIGN, examine, .keyed_by = BY_FILESYSTEM, .storage = "lustre",
              .takes = TAKES_SQLITE, .yields_to = "hdf5_files" }),
    .benefit = BENEFIT_TRAFFIC,
};
