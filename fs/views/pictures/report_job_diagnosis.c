/* The part of a job's report that gives its diagnosis. */
#include "fs/views/pictures/report_job.h"

static void put_verdict(const struct report *report, const struct diagnosis *diagnosis)
{
    const struct slice verdict = slice_of(diagnosis->verdict);
    const bool is_fine = slice_is(verdict, "no_cause_found") || slice_is(verdict, "little_io");
    html_paragraph(report->out, diagnosis->overview);
    if (diagnosis->comparison.runs > 0)
        html_paragraph(report->out, diagnosis->comparison.text);
    if (diagnosis->findings.count > 0) {
        html_lead(report->out, diagnosis->headline);
    } else {
        html_card(report->out, is_fine ? TONE_GOOD : TONE_NEUTRAL, is_fine ? "OK" : "Unknown",
                  diagnosis->headline);
        html_card_end(report->out);
    }
}

static const char *title_of(struct arena *arena, const struct finding *finding)
{
    if (!isnan(finding->at_most_s))
        return arena_printf(arena, "%s: cost unknown, at most %s", finding->title,
                            human_roughly(finding->at_most_s).text);
    if (isnan(finding->cost_s))
        return finding->title;
    return arena_printf(arena, "%s: about %s, %.0f%% of the run", finding->title,
                        human_roughly(finding->cost_s).text, finding->cost_pct);
}

static void put_finding(const struct report *report, const struct finding *finding)
{
    const struct slice severity = slice_of(finding->severity);
    html_card(report->out,
              slice_is(severity, "major")   ? TONE_BAD
              : slice_is(severity, "minor") ? TONE_WARNING
                                            : TONE_NEUTRAL,
              finding->severity, title_of(report->arena, finding));
    html_paragraph(report->out, finding->evidence);
    html_paths(report->out, finding->files.count == 1 ? "File" : "Files", finding->files.items,
               finding->files.count);
    html_paths(report->out, "Darshan log", &finding->log, finding->log != NULL);
    html_advice(report->out, finding->remedy);
    html_command(report->out, finding->command);
    html_card_end(report->out);
}

/* The remarks that have the same text share a line. */
static void put_remarks(const struct report *report, const char *label,
                        const struct remarks *remarks)
{
    struct map texts = { 0 };
    vec_each(const struct remark, first, remarks) {
        const struct slice text = slice_of(first->text);
        if (!map_add(report->arena, &texts, text))
            continue;
        struct names codes = { 0 };
        vec_each(const struct remark, remark, remarks)
            if (slice_is(text, remark->text))
                names_add(report->arena, &codes, remark->code);
        html_aside(report->out, arena_printf(report->arena, "%s (%s): %s%s", label,
                                             names_join(report->arena, &codes, ", "), first->text,
                                             slice_ends(text, ".") ? "" : "."));
    }
}

/* Their codes are left out, since most name parts that this file system does not have. */
static void put_not_applicable(const struct report *report, const struct remarks *remarks)
{
    struct names reasons = { 0 };
    vec_each(const struct remark, remark, remarks)
        if (!names_contain(&reasons, remark->text))
            names_add(report->arena, &reasons, remark->text);
    if (reasons.count > 0)
        html_aside(report->out, arena_printf(report->arena, "Some checks do not apply, as %s.",
                                             names_join(report->arena, &reasons, ", or as ")));
}

/* The checks that gave no finding, and need nothing from the reader. */
static void put_other_checks(const struct report *report, const struct diagnosis *diagnosis)
{
    const size_t present = diagnosis->cheap.count + diagnosis->explained.count;
    if (present + diagnosis->passed.count + diagnosis->not_applicable.count == 0)
        return;
    html_fold(report->out,
              arena_printf(report->arena,
                           "Other checks. Absent: %zu. Present, but no cause: %zu. Not applicable: "
                           "%zu.",
                           diagnosis->passed.count, present, diagnosis->not_applicable.count));
    if (diagnosis->passed.count > 0)
        html_aside(report->out, arena_printf(report->arena, "Checked, and absent: %s.",
                                             names_join(report->arena, &diagnosis->passed, ", ")));
    put_remarks(report, "Present, but not worth mending", &diagnosis->cheap);
    put_remarks(report, "Present, but explained", &diagnosis->explained);
    put_not_applicable(report, &diagnosis->not_applicable);
    html_fold_end(report->out);
}

void report_diagnosis(const struct report *report, const struct diagnosis *diagnosis)
{
    html_heading(report->out, "diagnosis", "Diagnosis");
    put_verdict(report, diagnosis);
    vec_each(const struct finding, finding, &diagnosis->findings)
        put_finding(report, finding);
    vec_each(const struct met_event, event, &diagnosis->events)
        html_labelled(report->out, "Event:", event->text);
    vec_each(const struct remark, caveat, &diagnosis->caveats)
        html_labelled(report->out, "Caution:", caveat->text);
    put_remarks(report, "Not checked", &diagnosis->unchecked);
    put_other_checks(report, diagnosis);
}
