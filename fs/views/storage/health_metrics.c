/* health.prom: the Prometheus text format, as node_exporter's textfile collector takes it. So the
 * samples of a metric stand together, and carry no timestamps. */
#include "common/number.h"
#include "fs/route.h"
#include "resolvers/analysis/health/checks.h"
#include "resolvers/health/health.h"

#include <math.h>

#define PREFIX "tokiofs_health_"
#define STATUS_HELP "0 OK, 1 WARN, 2 CRIT, 3 UNKNOWN."

/* The exit codes of Nagios plugins, which admins know. */
static const double status_numbers[HEALTH_STATUSES] = {
    [HEALTH_OK] = 0, [HEALTH_WARN] = 1, [HEALTH_CRIT] = 2, [HEALTH_UNKNOWN] = 3
};

/* Prometheus wants base units. */
static const struct {
    const char *suffix;
    double times, over;
} units[] = {
    [HEALTH_PCT] = { "ratio", 1, 100 },     [HEALTH_DAYS] = { "seconds", DAY_S, 1 },
    [HEALTH_TARGETS] = { "targets", 1, 1 }, [HEALTH_SERVERS] = { "servers", 1, 1 },
    [HEALTH_RATIO] = { "ratio", 1, 1 },
};

struct metric {
    struct out *out;
    const char *name;
    const char *help; /* written with the first sample, and NULL from then on */
};

static void write_label(struct out *out, char opener, const char *label, const char *text)
{
    AUTO_ARENA struct arena scratch = { 0 };
    out_printf(out, "%c%s=\"", opener, label);
    for (const char *c = plain_text(&scratch, text); *c; c++) {
        if (*c == '"' || *c == '\\')
            out_char(out, '\\');
        out_char(out, *c);
    }
    out_char(out, '"');
}

/* `fs` and `label` may be NULL. */
static void write_sample(struct metric *metric, const char *fs, const char *label, const char *text,
                         double value)
{
    struct out *out = metric->out;
    if (metric->help)
        out_printf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s gauge\n", metric->name,
                   metric->help, metric->name);
    metric->help = NULL;
    out_printf(out, PREFIX "%s", metric->name);
    if (fs)
        write_label(out, '{', "filesystem", fs);
    if (label)
        write_label(out, ',', label, text);
    out_str(out, fs ? "} " : " ");
    if (isinf(value))
        out_str(out, "+Inf");
    else
        out_commit(out, number_real(out_reserve(out, NUMBER_MAX), value));
    out_char(out, '\n');
}

static void write_statuses(struct out *out, const struct health_reports *reports)
{
    struct metric whole = { out, "status", "The state of a file system: " STATUS_HELP };
    vec_each(const struct health_report, report, reports)
        write_sample(&whole, report->fs, NULL, NULL, status_numbers[report->status]);

    struct metric each = { out, "check_status", "The verdict of one check: " STATUS_HELP };
    vec_each(const struct health_report, report, reports) {
        vec_each(const struct health_finding, finding, &report->findings)
            write_sample(&each, report->fs, "check", finding->code,
                         status_numbers[finding->status]);
        vec_each(const struct health_finding, finding, &report->passed)
            write_sample(&each, report->fs, "check", finding->code, status_numbers[HEALTH_OK]);
    }
}

static void write_figures(struct arena *arena, struct out *out, const struct health_check *check,
                          const char *code, const struct health_reports *reports)
{
    struct metric metric = {
        out,
        arena_printf(arena, "%s_%s", code, units[check->unit].suffix),
        arena_printf(arena, "The figure that the check %s judges.", code),
    };
    vec_each(const struct health_report, report, reports) {
        const struct health_finding *result = health_report_result(report, code);
        if (result)
            write_sample(&metric, report->fs, NULL, NULL,
                         result->value * units[check->unit].times / units[check->unit].over);
    }
}

static void write_data_times(struct out *out, const struct health_reports *reports)
{
    struct metric metric = { out, "data_timestamp_seconds", "The time of the newest sample." };
    vec_each(const struct health_report, report, reports)
        for (enum health_input input = 0; input < HEALTH_INPUTS; input++)
            if (report->newest_s[input] != MISSING)
                write_sample(&metric, report->fs, "data", health_input_name(input),
                             (double)report->newest_s[input]);
}

static int health_metrics(struct view *view, struct out *out, struct error *err)
{
    struct health_reports reports = { 0 };
    if (health_of_all(view->req, &reports, err) < 0)
        return -1;
    write_statuses(out, &reports);
    for (const struct health_check *check = health_checks; check < health_checks + HEALTH_CHECKS;
         check++) {
        write_figures(view->arena, out, check, check->code, &reports);
        if (check->general_code)
            write_figures(view->arena, out, check, check->general_code, &reports);
    }
    write_data_times(out, &reports);
    write_sample(&(struct metric){ out, "filesystems", "How many file systems are known." }, NULL,
                 NULL, NULL, (double)reports.count);
    write_sample(&(struct metric){ out, "timestamp_seconds", "When this file was made." }, NULL,
                 NULL, NULL, (double)view->req->now_s);
    return 0;
}

const struct route health_metrics_routes[] = {
    { "fs/health.prom", "the same as metrics, for node_exporter's textfile collector",
      .text = health_metrics },
    { 0 },
};
