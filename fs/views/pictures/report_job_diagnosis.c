/* The part of a job's report that gives its diagnosis. */
#include "fs/views/pictures/report_job.h"

static void put_verdict(const struct report *report, const struct diagnosis *diagnosis)
{
    const struct slice verdict = slice_of(diagnosis->verdict);
    const bool is_fine = slice_is(verdict, "no_cause_found") || slice_is(verdict, "little_io");
    if (diagnosis->findings.count > 0) {
        html_lead(report->out, diagnosis->headline);
    } else {
        html_card(report->out, is_fine ? TONE_GOOD : TONE_NEUTRAL, is_fine ? "OK" : "Unknown",
                  diagnosis->headline);
        html_card_end(report->out);
    }
    html_paragraph(report->out, diagnosis->overview);
    if (diagnosis->comparison.runs > 0)
        html_paragraph(report->out, diagnosis->comparison.text);
}

static void put_finding(const struct report *report, const struct finding *finding)
{
    const struct slice severity = slice_of(finding->severity);
    const char *title = finding->title;
    if (!isnan(finding->cost_s))
        title = arena_printf(
            report->arena, "%s: %s %s", title, slice_is(severity, "possible") ? "perhaps" : "about",
            human_duration(finding->cost_s < 10 ? finding->cost_s : round(finding->cost_s)).text);
    if (!isnan(finding->cost_pct))
        title = arena_printf(report->arena, "%s, %.0f%% of the run", title, finding->cost_pct);

    html_card(report->out,
              slice_is(severity, "major")   ? TONE_BAD
              : slice_is(severity, "minor") ? TONE_WARNING
                                            : TONE_NEUTRAL,
              finding->severity, title);
    html_paragraph(report->out, finding->evidence);
    html_paths(report->out, finding->files.count == 1 ? "File" : "Files", finding->files.items,
               finding->files.count);
    html_paths(report->out, "Darshan log", &finding->log, finding->log != NULL);
    html_advice(report->out, finding->remedy);
    html_command(report->out, finding->command);
    html_card_end(report->out);
}

/* Neighbours that have the same reason share a line. */
static void put_unchecked(const struct report *report, const struct remarks *unchecked)
{
    struct names codes = { 0 };
    for (size_t i = 0; i < unchecked->count; i++) {
        const struct remark *omission = &unchecked->items[i];
        names_add(report->arena, &codes, omission->code);
        if (i + 1 < unchecked->count && strcmp(omission->text, omission[1].text) == 0)
            continue;
        html_aside(report->out,
                   arena_printf(report->arena, "Not checked (%s): %s.",
                                names_join(report->arena, &codes, ", "), omission->text));
        codes.count = 0;
    }
}

void report_diagnosis(const struct report *report, const struct diagnosis *diagnosis)
{
    html_heading(report->out, "diagnosis", "Diagnosis");
    put_verdict(report, diagnosis);
    vec_each(const struct finding, finding, &diagnosis->findings)
        put_finding(report, finding);
    vec_each(const struct remark, caveat, &diagnosis->caveats)
        html_labelled(report->out, "Caution:", caveat->text);
    if (diagnosis->passed.count > 0)
        html_aside(report->out, arena_printf(report->arena, "Checked, and not found: %s.",
                                             names_join(report->arena, &diagnosis->passed, ", ")));
    put_unchecked(report, &diagnosis->unchecked);
}
