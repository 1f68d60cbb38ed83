#include "fs/views/pictures/report.h"

void report_omit(const struct report *report, const char *part, const char *reason)
{
    html_aside(report->out, arena_printf(report->arena, "Left out: %s, as %s.", part,
                                         reason ? reason : "it is unknown"));
}

void report_do_without(const struct report *report, const char *part, const char *if_absent,
                       const struct error *cause)
{
    if (cause->code == ENOENT) {
        report_omit(report, part, if_absent);
        return;
    }
    request_do_without(report->req, cause);
    report_omit(report, part,
                error_is_outage(cause) ? "a source is down or late (errors.log has the cause)"
                : cause->code == EFBIG ? "it is past a limit (errors.log says which)"
                                       : "a source cannot be read (errors.log has the cause)");
}

void report_picture(const struct report *report, struct svg *picture)
{
    struct error err;
    if (svg_finish(picture, report->out, &err) < 0)
        report_do_without(report, "a picture", NULL, &err);
}

void report_status_card(const struct report *report, enum health_status status, const char *title)
{
    static const enum tone tones[HEALTH_STATUSES] = {
        [HEALTH_OK] = TONE_GOOD,
        [HEALTH_WARN] = TONE_WARNING,
        [HEALTH_UNKNOWN] = TONE_NEUTRAL,
        [HEALTH_CRIT] = TONE_BAD,
    };
    html_card(report->out, tones[status], health_status_name(status), title);
}

/* The source's own total. NAN if it has none, or after a failure, which is logged. */
static double operations_total(struct request *req, const char *fs, struct window window)
{
    const struct series_query query = { fs, window, .keeps_steps = true };
    struct series_totals totals = { 0 };
    struct error err;
    if (series_totals(req, &query, &(enum series_id){ SERIES_ALL_MD_OPS }, 1, &totals, &err) < 0) {
        if (err.code != ENOENT)
            request_do_without(req, &err);
        return (double)NAN;
    }
    double sum = (double)NAN;
    vec_each(const struct series_total, total, &totals)
        if (total->present > 0)
            sum = isnan(sum) ? total->sum : sum + total->sum;
    return sum;
}

void report_series_facts(const struct report *report, const char *fs,
                         const struct series_summary *summary)
{
    struct arena *arena = report->arena;
    double totals[SERIES_OPS], operations = NAN;
    for (size_t op = 0; op < SERIES_OPS; op++) {
        totals[op] = summary->ops[op].total;
        if (!isnan(totals[op]))
            operations = isnan(operations) ? totals[op] : operations + totals[op];
    }
    const double own_total = operations_total(report->req, fs, summary->extent);
    if (!isnan(own_total))
        operations = own_total;
    const double frac_missing = fmax(summary->read.frac_missing, summary->written.frac_missing);

    const struct fact facts[] = {
        { "Read", figure_text(arena, COLUMN_BYTES, summary->read.total) },
        { "Written", figure_text(arena, COLUMN_BYTES, summary->written.total) },
        { "Metadata operations", figure_text(arena, COLUMN_COUNT, operations) },
        { "Figures missing", figure_text(arena, COLUMN_PERCENT, 100 * frac_missing) },
        { "Mean read rate", rate_text(arena, summary->read.ave_per_s) },
        { "Mean write rate", rate_text(arena, summary->written.ave_per_s) },
        { "Mean metadata server CPU",
          figure_text(arena, COLUMN_PERCENT, summary->mds_cpu.ave_pct) },
        { "Mean data server CPU", figure_text(arena, COLUMN_PERCENT, summary->oss_cpu.ave_pct) },
        { "Peak read rate", rate_text(arena, summary->read.max_per_s) },
        { "Peak write rate", rate_text(arena, summary->written.max_per_s) },
        { "Peak metadata server CPU",
          figure_text(arena, COLUMN_PERCENT, summary->mds_cpu.max_pct) },
        { "Peak data server CPU", figure_text(arena, COLUMN_PERCENT, summary->oss_cpu.max_pct) },
    };
    html_facts(report->out, facts, COUNT_OF(facts));
    html_aside(report->out, arena_printf(arena, "All users, %s, in samples of %s.",
                                         window_text(arena, summary->extent),
                                         round_duration((double)summary->step_s).text));
    const char *lacking = series_ops_lacking(arena, totals);
    if (lacking && !isnan(operations) && isnan(own_total))
        html_aside(report->out, lacking_ops_text(arena, lacking));
}

void report_end(const struct report *report, const char *path)
{
    html_end(report->out,
             arena_printf(report->arena,
                          "Made by tokiofs as %s. The files beside it have all the figures.",
                          path));
}
