/* Whom to help first: findings.csv and top_waste.csv. */
#include "resolvers/site/waste.h"

#include "fs/views/site/coverage.h"
#include "fs/views/site/days.h"

/* clang-format off */
#define COVERAGE(row) \
    { "coverage", "which jobs, logs and checks the whole table leaves out", \
      CELL(PLAIN, row, coverage) }
/* clang-format on */

static int load(struct view *view, enum waste_rows rows, struct waste *waste, struct error *err)
{
    const struct workload_query query = { view->window, view_arg(view, "user") };
    return waste_load(view->req, &query, rows, waste, err);
}

/* findings.csv */

struct finding_row {
    struct waste_finding finding;
    const char *notes, *coverage;
};

#define FINDING(type, field) CELL(type, struct finding_row, finding.field)

static const struct column finding_columns[] = {
    { "jobid", "the job's id, as in jobs.csv", FINDING(PLAIN, jobid) },
    { "user", "its owner", FINDING(PLAIN, user) },
    { "code", "the finding's, as in the job's diagnosis.json", FINDING(PLAIN, code) },
    { "cost_s", "what mending it would save; empty if the log cannot tell",
      FINDING(SECONDS, cost_s) },
    { "node_hours_lost", "that time on each of the job's nodes; empty if those are unknown",
      FINDING(PLAIN, node_hours) },
    { "app", "the program whose log shows it", FINDING(PLAIN, app) },
    { "severity", "major or minor; or possible, if it is unproven", FINDING(PLAIN, severity) },
    { "area", "application or system", FINDING(PLAIN, area) },
    { "title", "the finding in a few words", FINDING(PLAIN, title) },
    { "filesystem", "where it happened", FINDING(PLAIN, filesystem) },
    { "node_count", "how many nodes the job had", FINDING(COUNT, node_count) },
    { "processes", "the most processes that it had at once", FINDING(COUNT, processes) },
    { "start", "when it started", FINDING(TIME, start_s) },
    { "notes", "whether the job has unreadable or partial logs",
      CELL(PLAIN, struct finding_row, notes) },
    COVERAGE(struct finding_row),
    { 0 },
};

static int findings_table(struct view *view, struct csv *csv, struct error *err)
{
    AUTO_WASTE struct waste waste;
    if (load(view, WASTE_BY_FINDING, &waste, err) < 0)
        return -1;
    struct finding_row row = { .coverage = coverage_of_waste(view->arena, &waste) };
    int more;
    while ((more = waste_next_finding(&waste, &row.finding, err)) > 0) {
        AUTO_ARENA struct arena scratch = { 0 };
        row.notes = days_note(&scratch, row.finding.unreadable_logs, row.finding.partial_logs);
        table_csv(csv, finding_columns, ROWS(&row, 1));
    }
    coverage_finish(csv, row.coverage);
    return more;
}

/* top_waste.csv */

struct total_row {
    struct waste_total total;
    const char *coverage;
};

#define TOTAL(type, field) CELL(type, struct total_row, total.field)

static const struct column total_columns[] = {
    { "app", "the program", TOTAL(PLAIN, app) },
    { "code", "the findings' code", TOTAL(PLAIN, code) },
    { "cost_s", "their costs in findings.csv, added up", TOTAL(SECONDS, cost_s) },
    { "node_hours_lost", "their node hours likewise", TOTAL(PLAIN, node_hours) },
    { "jobs", "how many jobs have one", TOTAL(COUNT, jobs) },
    { "users", "how many users ran those", TOTAL(COUNT, users) },
    { "unpriced_findings", "how many have no cost or no node count, and so add no node hours",
      TOTAL(COUNT, unpriced_findings) },
    COVERAGE(struct total_row),
    { 0 },
};

static int totals_table(struct view *view, struct csv *csv, struct error *err)
{
    AUTO_WASTE struct waste waste;
    if (load(view, WASTE_BY_APP, &waste, err) < 0)
        return -1;
    struct total_row row = { .coverage = coverage_of_waste(view->arena, &waste) };
    int more;
    while ((more = waste_next_total(&waste, &row.total, err)) > 0)
        table_csv(csv, total_columns, ROWS(&row, 1));
    coverage_finish(csv, row.coverage);
    return more;
}

const struct route waste_routes[] = {
    { "days/{when}/findings.csv", "what the diagnoses of its jobs found, the dearest first",
      .exists = days_have_logs, .table = findings_table, .columns = finding_columns },
    { "days/{when}/top_waste.csv", "the same, added up by program and code",
      .exists = days_have_logs, .table = totals_table, .columns = total_columns },
    { "users/{user}/{when}/findings.csv", "what the diagnoses of their jobs found",
      .exists = days_have_logs, .table = findings_table, .columns = finding_columns },
    { 0 },
};
