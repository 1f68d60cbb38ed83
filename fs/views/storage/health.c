/* The health files for people, and as JSON and CSV. Those for Prometheus are
 * in health_metrics.c. */
#include "resolvers/health/health.h"
#include "common/number.h"
#include "fs/route.h"
#include "resolvers/analysis/health/checks.h"

#include <math.h>

#define LABEL_WIDTH 8
#define CODE_WIDTH 20
#define LINE_WIDTH 100
#define MAX_EPISODE_LINES 12
#define INDENT (LABEL_WIDTH + CODE_WIDTH)

enum {
    LATEST,
    WINDOW
};

static struct health_report report_of(const struct view *view)
{
    const char *fs = view_arg(view, "fs");
    return view->route->variant == WINDOW ? health_during(view->req, fs, view->window)
                                          : health_now(view->req, fs);
}

/* Without any file system to judge, the status is UNKNOWN. */
static enum health_status worst_of(const struct health_reports *reports)
{
    enum health_status worst = reports->count ? HEALTH_OK : HEALTH_UNKNOWN;
    vec_each(const struct health_report, report, reports)
        worst = MAX(worst, report->status);
    return worst;
}

static double figure(const struct health_report *report, enum health_check_id id)
{
    const struct health_finding *result =
        health_report_result(report, health_code(id, report->kind));
    return result ? result->value : NAN;
}

static int64_t age_s(const struct health_report *report, enum health_input input)
{
    const int64_t newest_s = report->newest_s[input];
    return newest_s == MISSING ? MISSING : MAX(report->window.end_s - newest_s, 0);
}

/* The age of the input that is furthest behind. */
static int64_t greatest_age_s(const struct health_report *report)
{
    int64_t greatest_s = MISSING;
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++)
        greatest_s = MAX(greatest_s, age_s(report, input));
    return greatest_s;
}

static const char *codes_of(struct arena *arena, const struct health_findings *findings,
                            const char *separator)
{
    struct names codes = { 0 };
    vec_each(const struct health_finding, finding, findings)
        names_add(arena, &codes, finding->code);
    return names_join(arena, &codes, separator);
}

/* Text. */

/* Ends a line that has reached `column` with `text`, folded between words. Evidence is never
 * folded, so that grep finds it beside its code. */
static void write_folded(struct out *out, size_t column, size_t indent, const char *text)
{
    struct slice rest = slice_of(text);
    for (const char *space = ""; rest.size; space = " ") {
        const struct slice word = slice_word(&rest);
        const bool is_past_edge = *space && column + 1 + word.size > LINE_WIDTH;
        if (is_past_edge)
            out_printf(out, "\n%*s", (int)indent, "");
        else
            out_str(out, space);
        out_bytes(out, word.data, word.size);
        column = (is_past_edge ? indent : column + strlen(space)) + word.size;
    }
    out_char(out, '\n');
}

static bool is_count(const struct health_finding *finding)
{
    return strcmp(finding->unit, health_unit_name(HEALTH_TARGETS)) == 0 ||
           strcmp(finding->unit, health_unit_name(HEALTH_SERVERS)) == 0;
}

static const char *limit_unit(const struct health_finding *finding)
{
    if (slice_ends(slice_of(finding->code), "_imbalance"))
        return " points";
    if (strcmp(finding->unit, health_unit_name(HEALTH_RATIO)) == 0)
        return " times";
    return strcmp(finding->unit, health_unit_name(HEALTH_DAYS)) == 0 ? " days" : "%";
}

static void write_evidence(struct out *out, const struct health_finding *finding)
{
    out_printf(out, "%-*s%-*s%s", LABEL_WIDTH,
               finding->status == HEALTH_OK ? "ok" : health_status_name(finding->status),
               CODE_WIDTH, finding->code, finding->evidence);
    if ((finding->status == HEALTH_WARN || finding->status == HEALTH_CRIT) && !is_count(finding))
        out_printf(out, " (limit %g%s)",
                   finding->status == HEALTH_CRIT ? finding->crit : finding->warn,
                   limit_unit(finding));
    out_char(out, '\n');
}

static void write_times(struct out *out, const struct health_finding *finding,
                        const struct health_episode *episode)
{
    const struct window during = episode->during;
    out_printf(out, "%*sSeen %s %.16s", INDENT, "", during.start_s == during.end_s ? "at" : "from",
               time_text(during.start_s, TIME_LOCAL).text);
    if (during.start_s != during.end_s)
        out_printf(out, " to %.16s", time_text(during.end_s, TIME_LOCAL).text);
    if (finding->unit && !is_count(finding) && episode->peak_s > during.start_s &&
        episode->peak_s < during.end_s)
        out_printf(out, ", worst at %.16s", time_text(episode->peak_s, TIME_LOCAL).text);
    out_char(out, '.');
}

/* A line for each. Where there are several, each has its own evidence. */
static void write_episodes(struct out *out, const struct health_report *report,
                           const struct health_finding *finding)
{
    size_t count = 0, written = 0;
    vec_each(const struct health_episode, episode, &report->episodes)
        count += strcmp(episode->code, finding->code) == 0;
    if (count == 1 && finding->during.start_s == MISSING)
        return;
    vec_each(const struct health_episode, episode, &report->episodes) {
        if (strcmp(episode->code, finding->code) != 0 || written == MAX_EPISODE_LINES)
            continue;
        write_times(out, finding, episode);
        if (count > 1)
            out_printf(out, " %s", episode->evidence);
        out_char(out, '\n');
        written++;
    }
    if (count > written)
        out_printf(out, "%*sThere were %zu more episodes; health.json has them all.\n", INDENT, "",
                   count - written);
}

static void write_heading(struct out *out, const struct health_report *report)
{
    out_plain(out, slice_of(report->fs));
    out_printf(out, ": %s\n", health_status_name(report->status));
    if (!report->is_present) {
        out_printf(out, "The worst from %s to %s.\n",
                   time_text(report->window.start_s, TIME_ISO).text,
                   time_text(report->window.end_s, TIME_ISO).text);
        return;
    }
    out_printf(out, "As of %s.", time_text(report->made_s, TIME_ISO).text);
    const char *before = " Age of the data: ";
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++)
        if (report->newest_s[input] != MISSING) {
            out_printf(out, "%s%s %s", before, health_input_name(input),
                       human_duration((double)age_s(report, input)).text);
            before = ", ";
        }
    out_str(out, *before == ',' ? ".\n" : "\n");
}

/* The checks that found nothing to count share a line. */
static void write_passed(struct arena *arena, struct out *out, const struct health_report *report)
{
    struct health_findings clear = { 0 };
    if (report->passed.count)
        out_char(out, '\n');
    vec_each(const struct health_finding, finding, &report->passed) {
        if (is_count(finding) && finding->value == 0)
            *vec_push(arena, &clear) = *finding;
        else
            write_evidence(out, finding);
    }
    if (clear.count == 0)
        return;
    out_printf(out, "%-*s", LABEL_WIDTH, "ok");
    write_folded(out, LABEL_WIDTH, LABEL_WIDTH,
                 arena_printf(arena, "No sign of %s.", codes_of(arena, &clear, ", ")));
}

/* A line for each reason. */
static void write_unchecked(struct arena *arena, struct out *out,
                            const struct health_report *report)
{
    struct names reasons = { 0 };
    vec_each(const struct health_skipped_check, first, &report->unchecked) {
        if (!first->applies || names_contain(&reasons, first->reason))
            continue;
        struct names codes = { 0 };
        vec_each(const struct health_skipped_check, omission, &report->unchecked)
            if (omission->applies && strcmp(omission->reason, first->reason) == 0)
                names_add(arena, &codes, omission->code);
        out_str(out, reasons.count ? "" : "\n");
        write_folded(out, 0, LABEL_WIDTH,
                     arena_printf(arena, "Not checked, as %s: %s.", first->reason,
                                  names_join(arena, &codes, ", ")));
        names_add(arena, &reasons, first->reason);
    }
}

static int health_text(struct view *view, struct out *out, UNUSED struct error *err)
{
    const struct health_report report = report_of(view);
    bool names_a_file = false;
    write_heading(out, &report);
    vec_each(const struct health_finding, finding, &report.findings) {
        out_char(out, '\n');
        write_evidence(out, finding);
        write_episodes(out, &report, finding);
        out_printf(out, "%*s", INDENT, "");
        write_folded(out, INDENT, INDENT, finding->remedy);
        names_a_file |= strstr(finding->remedy, ".csv") != NULL;
    }
    if (names_a_file && report.is_present)
        out_str(out, "\nThe files named above are in today/, last-1h/ and any other window.\n");
    write_passed(view->arena, out, &report);
    write_unchecked(view->arena, out, &report);
    return 0;
}

static void write_pct(struct out *out, double pct)
{
    if (isnan(pct))
        out_printf(out, "%10s", "-");
    else
        out_printf(out, "%9.1f%%", pct);
}

static void write_overview_row(struct arena *arena, struct out *out, int name_width,
                               const struct health_report *report)
{
    out_printf(out, "%-*s  %-*s", name_width, plain_text(arena, report->fs), LABEL_WIDTH,
               health_status_name(report->status));
    write_pct(out, figure(report, CHECK_FS_FULL));
    write_pct(out, fmax(figure(report, CHECK_OST_FULL), figure(report, CHECK_POOL_FULL)));
    write_pct(out, figure(report, CHECK_MDS_BUSY));
    write_pct(out, figure(report, CHECK_OSS_BUSY));
    const int64_t oldest_s = greatest_age_s(report);
    out_printf(out, "%11s%s%s\n", oldest_s == MISSING ? "-" : human_duration((double)oldest_s).text,
               report->findings.count ? "  " : "", codes_of(arena, &report->findings, " "));
}

static int worst_first(const void *left, const void *right)
{
    const struct health_report *a = left, *b = right;
    return a->status != b->status ? COMPARE(b->status, a->status) : strcmp(a->fs, b->fs);
}

static void write_overview(struct arena *arena, struct out *out,
                           const struct health_reports *reports)
{
    size_t name_width = strlen("FILE SYSTEM");
    vec_each(const struct health_report, report, reports)
        name_width = MAX(name_width, strlen(plain_text(arena, report->fs)));
    out_printf(out, "\n%-*s  %-*s%10s%10s%10s%10s%11s  FINDINGS\n", (int)name_width, "FILE SYSTEM",
               LABEL_WIDTH, "STATUS", "USED", "FULLEST", "META CPU", "DATA CPU", "DATA AGE");
    vec_each(const struct health_report, report, reports)
        write_overview_row(arena, out, (int)name_width, report);

    vec_each(const struct health_report, report, reports) {
        if (report->findings.count)
            out_printf(out, "\nFrom %s/health.txt, which says what to do:\n",
                       plain_text(arena, report->fs));
        vec_each(const struct health_finding, finding, &report->findings)
            write_evidence(out, finding);
    }
}

static int overview_text(struct view *view, struct out *out, struct error *err)
{
    struct health_reports reports = { 0 };
    if (health_of_all(view->req, &reports, err) < 0)
        return -1;
    vec_sort(&reports, worst_first);
    out_printf(out, "All file systems: %s\nAs of %s.\n", health_status_name(worst_of(&reports)),
               time_text(view->req->now_s, TIME_ISO).text);
    if (reports.count)
        write_overview(view->arena, out, &reports);
    else
        out_str(out, "\nNo file system is known. `tokiofs check` shows what each source has.\n");
    return 0;
}

/* JSON. */

static void write_findings(struct json *json, const char *key,
                           const struct health_findings *findings)
{
    json_array(json, key);
    vec_each(const struct health_finding, finding, findings) {
        json_object(json, NULL);
        json_text(json, "code", finding->code);
        json_text(json, "status", health_status_name(finding->status));
        json_text(json, "evidence", finding->evidence);
        json_text(json, "remedy", finding->remedy);
        json_real(json, "value", finding->value);
        json_text(json, "unit", finding->unit);
        json_real(json, "warn", finding->warn);
        json_real(json, "crit", finding->crit);
        json_names(json, "subjects", &finding->subjects);
        json_time(json, "timestamp", finding->at_s);
        json_time(json, "first_seen", finding->during.start_s);
        json_time(json, "last_seen", finding->during.end_s);
        json_bool(json, "stale", finding->is_stale);
        json_end(json);
    }
    json_end(json);
}

static void write_episode_list(struct json *json, const struct health_episodes *episodes)
{
    json_array(json, "episodes");
    vec_each(const struct health_episode, episode, episodes) {
        json_object(json, NULL);
        json_text(json, "code", episode->code);
        json_text(json, "status", health_status_name(episode->status));
        json_time(json, "start", episode->during.start_s);
        json_time(json, "end", episode->during.end_s);
        json_bool(json, "open", episode->is_open);
        json_names(json, "subjects", &episode->subjects);
        json_real(json, "peak", episode->peak);
        json_text(json, "unit", episode->unit);
        json_time(json, "peak_time", episode->peak_s);
        json_text(json, "evidence", episode->evidence);
        json_end(json);
    }
    json_end(json);
}

static void write_data_ages(struct json *json, const struct health_report *report)
{
    json_object(json, "data");
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++) {
        json_object(json, health_input_name(input));
        json_time(json, "newest", report->newest_s[input]);
        json_int(json, "age_s", age_s(report, input));
        json_end(json);
    }
    json_end(json);
}

static int health_document(struct view *view, struct json *json, UNUSED struct error *err)
{
    const struct health_report report = report_of(view);
    json_text(json, "filesystem", report.fs);
    json_text(json, "status", health_status_name(report.status));
    json_time(json, "start", report.is_present ? MISSING : report.window.start_s);
    json_time(json, "end", report.window.end_s);
    json_int(json, "used_bytes", report.used_bytes);
    json_int(json, "total_bytes", report.total_bytes);
    write_data_ages(json, &report);
    write_findings(json, "findings", &report.findings);
    write_findings(json, "passed", &report.passed);
    write_episode_list(json, &report.episodes);
    json_array(json, "unchecked");
    vec_each(const struct health_skipped_check, omission, &report.unchecked) {
        json_object(json, NULL);
        json_text(json, "code", omission->code);
        json_text(json, "reason", omission->reason);
        json_bool(json, "applies", omission->applies);
        json_end(json);
    }
    json_end(json);
    return 0;
}

/* CSV. */

static const struct column overview_columns[] = {
    { "filesystem", "its logical name" },
    { "status", "OK, WARN, CRIT or UNKNOWN" },
    { "used_pct", "of its space; this and the next figures are empty if their data are stale" },
    { "fullest_ost_pct", "space used on the fullest OST, or other data target" },
    { "imbalance_pct", "points by which that exceeds used_pct" },
    { "inodes_pct", "inodes used on the target that has the largest share in use" },
    { "days_until_full", "at the recent rate; empty if use is not growing" },
    { "mds_cpu_pct", "the busiest metadata server's recent mean" },
    { "oss_cpu_pct", "the busiest data server's recent mean" },
    { "missing_pct", "of the last hour's samples" },
    { "data_age_s", "of the data that are furthest behind" },
    { "timestamp", "when this was judged" },
    { "codes", "of the findings, worst first, with spaces between" },
    { "reason", "the worst finding's evidence" },
    { "fullest_pool_pct", "space used in the fullest pool" },
    { 0 },
};

static double inodes_pct(const struct health_report *report)
{
    return fmax(figure(report, CHECK_INODES),
                fmax(figure(report, CHECK_MDT_INODES), figure(report, CHECK_OST_INODES)));
}

static int overview_table(struct view *view, struct csv *csv, struct error *err)
{
    struct health_reports reports = { 0 };
    if (health_of_all(view->req, &reports, err) < 0)
        return -1;
    vec_each(const struct health_report, report, &reports) {
        csv_text(csv, report->fs);
        csv_text(csv, health_status_name(report->status));
        csv_fixed(csv, figure(report, CHECK_FS_FULL), 2);
        csv_fixed(csv, figure(report, CHECK_OST_FULL), 2);
        csv_fixed(csv, figure(report, CHECK_IMBALANCE), 2);
        csv_fixed(csv, inodes_pct(report), 2);
        csv_fixed(csv, figure(report, CHECK_TIME_UNTIL_FULL), 1);
        csv_fixed(csv, figure(report, CHECK_MDS_BUSY), 2);
        csv_fixed(csv, figure(report, CHECK_OSS_BUSY), 2);
        csv_fixed(csv, figure(report, CHECK_MISSING), 2);
        csv_int(csv, greatest_age_s(report));
        csv_time(csv, report->made_s);
        csv_text(csv, codes_of(view->arena, &report->findings, " "));
        csv_text(csv, report->findings.count ? report->findings.items[0].evidence : NULL);
        csv_fixed(csv, figure(report, CHECK_POOL_FULL), 2);
        csv_end_row(csv);
    }
    return 0;
}

const struct route health_routes[] = {
    { "fs/health.txt", "which file systems need attention now, worst first",
      .text = overview_text },
    { "fs/health.csv", "each file system's status and main figures now", .table = overview_table,
      .columns = overview_columns },
    { "fs/{fs}/health.txt", "its state now: what is wrong, and what to do", .text = health_text },
    { "fs/{fs}/health.json", "the same for programs", .document = health_document },
    { "fs/{fs}/{when}/health.txt", "the worst that happened to it, and when", .text = health_text,
      .variant = WINDOW },
    { "fs/{fs}/{when}/health.json", "the same for programs", .document = health_document,
      .variant = WINDOW },
    { 0 },
};
