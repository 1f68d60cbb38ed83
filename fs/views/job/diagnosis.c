/* Why a job's I/O was slow: one screen for its owner, and the same for programs. */
#include "resolvers/summary/diagnosis.h"
#include "common/number.h"
#include "fs/views/darshan/darshan.h"
#include "fs/views/job/paragraph.h"

#include <math.h>

#define EVENTS_SHOWN 3
#define FINDINGS_IN_FULL 3
#define NAME_SHOWN 60
#define OF_ONE_LOG 1 /* a route's variant */

static const struct diagnosis *diagnose(struct view *view, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    if (!job || view->route->variant != OF_ONE_LOG)
        return job ? diagnosis_of_job(view->req, job) : NULL;
    struct darshan_job log;
    return darshan_view_job(view, &log, err) < 0 ? NULL : diagnosis_of_logs(&log, job);
}

/* Cut between characters, if it is too long. */
static const char *shortened(struct arena *arena, const char *name)
{
    size_t length = strlen(name);
    if (length <= NAME_SHOWN)
        return name;
    for (length = NAME_SHOWN; length > 0 && ((unsigned char)name[length] & 0xc0) == 0x80;)
        length--;
    return arena_printf(arena, "%.*s...", (int)length, name);
}

static void write_title(struct arena *arena, struct out *out, const struct diagnosis *d)
{
    struct names facts = { 0 };
    if (d->program)
        names_add(arena, &facts, shortened(arena, d->program));
    if (d->logs > 1)
        names_add(arena, &facts, arena_printf(arena, "%s logs", human_count(d->logs).text));
    if (d->processes != MISSING)
        names_add(arena, &facts,
                  arena_printf(arena, "%s process%s", human_count(d->processes).text,
                               d->processes == 1 ? "" : "es"));
    if (d->start_s != MISSING)
        names_add(arena, &facts,
                  arena_printf(arena, "started %.16s", time_text(d->start_s, TIME_LOCAL).text));
    if (d->state)
        names_add(arena, &facts, d->state);
    paragraph_write(out, "",
                    arena_printf(arena, "Job %s%s%s", d->jobid, facts.count ? ": " : "",
                                 names_join(arena, &facts, ", ")));
}

static const char *cost_text(struct arena *arena, const struct finding *finding)
{
    if (isnan(finding->cost_s) && isnan(finding->at_most_s))
        return "cost unknown";
    if (isnan(finding->cost_s))
        return arena_printf(arena, "cost unknown, at most %s",
                            human_roughly(finding->at_most_s).text);
    return arena_printf(arena, "about %s, %.0f%% of the run", human_roughly(finding->cost_s).text,
                        finding->cost_pct);
}

static bool spans_filesystems(const struct diagnosis *d)
{
    const char *first = d->findings.items->filesystem;
    vec_each(const struct finding, finding, &d->findings)
        if (finding->filesystem && (!first || strcmp(finding->filesystem, first) != 0))
            return true;
    return false;
}

/* The end of a name tells it from others, so a long one loses its start. */
static void write_name(struct arena *arena, struct out *out, const char *lead, const char *name,
                       const char *more)
{
    const char *text = plain_text(arena, name), *shown = text + strlen(text);
    shown -= MIN((size_t)(shown - text), NAME_SHOWN + 6 - strlen(more));
    while (((unsigned char)*shown & 0xc0) == 0x80)
        shown++;
    out_printf(out, "%s%s%s%s\n", lead, shown > text ? "..." : "", shown, more);
}

static void write_finding(struct arena *arena, struct out *out, const struct diagnosis *d,
                          size_t index)
{
    const struct finding *f = &d->findings.items[index];
    const bool needs_filesystem = f->filesystem && spans_filesystems(d);
    if (index <= FINDINGS_IN_FULL)
        out_char(out, '\n');
    paragraph_write(out, arena_printf(arena, "%zu. ", index + 1),
                    arena_printf(arena, "%s%s%s: %s [%s]", f->title, needs_filesystem ? " on " : "",
                                 needs_filesystem ? f->filesystem : "", cost_text(arena, f),
                                 f->code));
    if (index >= FINDINGS_IN_FULL)
        return;
    paragraph_write(out, "   ", f->evidence);
    if (f->files.count)
        write_name(arena, out, "   File:  ", f->files.items[0],
                   f->files.count > 1 ? " and others" : "");
    if (f->log)
        write_name(arena, out, "   Log:   ", f->log, "");
    paragraph_write(out, "   To do: ", f->remedy);
    if (f->command)
        out_printf(out, "            %s\n", plain_text(arena, f->command));
}

/* The checks that were skipped for the same reason share a line. */
static void write_unchecked(struct arena *arena, struct out *out, const struct remarks *unchecked)
{
    struct names reasons = { 0 };
    vec_each(const struct remark, first, unchecked) {
        if (names_contain(&reasons, first->text))
            continue;
        names_add(arena, &reasons, first->text);
        struct names codes = { 0 };
        vec_each(const struct remark, remark, unchecked)
            if (strcmp(remark->text, first->text) == 0)
                names_add(arena, &codes, remark->code);
        paragraph_write(
            out, "  - ",
            arena_printf(arena, "%s: %s.", names_join(arena, &codes, ", "), first->text));
    }
}

static void write_cheap(struct arena *arena, struct out *out, const struct remarks *cheap)
{
    struct names codes = { 0 };
    vec_each(const struct remark, remark, cheap)
        names_add(arena, &codes, remark->code);
    if (codes.count)
        paragraph_write(out, "",
                        arena_printf(arena, "Present, but not worth mending: %s.",
                                     names_join(arena, &codes, ", ")));
}

static int diagnosis_text(struct view *view, struct out *out, struct error *err)
{
    struct arena *arena = view->arena;
    const struct diagnosis *d = diagnose(view, err);
    if (!d)
        return -1;
    write_title(arena, out, d);
    if (d->overview)
        paragraph_write(out, "", d->overview);
    if (d->comparison.runs)
        paragraph_write(out, "", d->comparison.text);
    paragraph_write(out, "", d->headline);
    for (size_t i = 0; i < d->findings.count; i++)
        write_finding(arena, out, d, i);
    if (d->findings.count > FINDINGS_IN_FULL)
        out_str(out, "   diagnosis.json has all of these in full.\n");

    if (d->events.count || d->cheap.count || d->caveats.count || d->unchecked.count)
        out_char(out, '\n');
    for (size_t i = 0; i < MIN(d->events.count, EVENTS_SHOWN); i++)
        paragraph_write(out, "Event: ", d->events.items[i].text);
    if (d->events.count > EVENTS_SHOWN)
        out_printf(out, "diagnosis.json has all %zu events.\n", d->events.count);
    write_cheap(arena, out, &d->cheap);
    vec_each(const struct remark, caveat, &d->caveats)
        paragraph_write(out, "Note: ", caveat->text);
    if (d->unchecked.count)
        out_str(out, "Not checked:\n");
    write_unchecked(arena, out, &d->unchecked);
    return 0;
}

static void json_estimate(struct json *json, const char *key, double value)
{
    json_real(json, key, estimate_rounded(value));
}

static void finding_json(struct json *json, const struct finding *finding)
{
    json_object(json, NULL);
    json_text(json, "code", finding->code);
    json_text(json, "area", finding->area);
    json_text(json, "severity", finding->severity);
    json_text(json, "title", finding->title);
    json_text(json, "filesystem", finding->filesystem);
    json_estimate(json, "cost_s", finding->cost_s);
    json_estimate(json, "cost_pct", finding->cost_pct);
    json_text(json, "evidence", finding->evidence);
    json_text(json, "remedy", finding->remedy);
    json_text(json, "command", finding->command);
    json_object(json, "figures");
    vec_each(const struct finding_figure, figure, &finding->figures) {
        if (figure->text)
            json_text(json, figure->key, figure->text);
        else
            json_estimate(json, figure->key, figure->value);
    }
    json_end(json);
    json_names(json, "files", &finding->files);
    json_text(json, "log", finding->log);
    json_estimate(json, "at_most_s", finding->at_most_s);
    json_text(json, "after", finding->after);
    json_end(json);
}

static void comparison_json(struct json *json, const struct comparison *comparison)
{
    if (!comparison->runs) {
        json_null(json, "comparison");
        return;
    }
    json_object(json, "comparison");
    json_text(json, "verdict", comparison->verdict);
    json_int(json, "earlier_runs", comparison->runs);
    json_estimate(json, "mib_per_s", comparison->mib_per_s);
    json_estimate(json, "median_mib_per_s", comparison->median_mib_per_s);
    json_text(json, "text", comparison->text);
    json_end(json);
}

static void remarks_json(struct json *json, const char *key, const struct remarks *remarks)
{
    json_array(json, key);
    vec_each(const struct remark, remark, remarks) {
        json_object(json, NULL);
        json_text(json, "code", remark->code);
        json_text(json, "text", remark->text);
        json_end(json);
    }
    json_end(json);
}

static void imports_json(struct json *json, const struct diagnosis *d)
{
    if (d->logs == 0) {
        json_null(json, "imports");
        return;
    }
    json_object(json, "imports");
    json_estimate(json, "files", d->imports.files);
    json_estimate(json, "bytes", d->imports.bytes);
    json_estimate(json, "io_s", d->imports.io_s);
    json_end(json);
}

static void events_json(struct json *json, const struct diagnosis *d)
{
    json_array(json, "events");
    vec_each(const struct met_event, event, &d->events) {
        json_object(json, NULL);
        json_text(json, "code", event->code);
        json_text(json, "filesystem", event->filesystem);
        json_time(json, "start", event->during.start_s);
        json_time(json, "end", event->during.end_s);
        json_text(json, "file", event->file);
        json_end(json);
    }
    json_end(json);
}

static int diagnosis_json(struct view *view, struct json *json, struct error *err)
{
    const struct diagnosis *d = diagnose(view, err);
    if (!d)
        return -1;
    json_text(json, "jobid", d->jobid);
    json_text(json, "name", d->program);
    json_text(json, "state", d->state);
    json_text(json, "verdict", d->verdict);
    json_text(json, "overview", d->overview);
    json_text(json, "headline", d->headline);
    json_text(json, "basis", d->basis);
    json_time(json, "start", d->start_s);
    json_time(json, "end", d->end_s);
    json_int(json, "logs", d->logs);
    json_int(json, "processes", d->processes);
    json_int(json, "read_bytes", d->read_bytes);
    json_int(json, "write_bytes", d->write_bytes);
    json_estimate(json, "run_s", d->run_s);
    json_estimate(json, "io_s", d->io_s);
    json_estimate(json, "io_pct", d->io_pct);
    json_array(json, "findings");
    vec_each(const struct finding, finding, &d->findings)
        finding_json(json, finding);
    json_end(json);
    comparison_json(json, &d->comparison);
    json_names(json, "passed", &d->passed);
    remarks_json(json, "unchecked", &d->unchecked);
    remarks_json(json, "caveats", &d->caveats);
    remarks_json(json, "cheap", &d->cheap);
    remarks_json(json, "explained", &d->explained);
    remarks_json(json, "not_applicable", &d->not_applicable);
    json_estimate(json, "mib_per_s", d->mib_per_s);
    imports_json(json, d);
    events_json(json, d);
    return 0;
}

const struct route diagnosis_routes[] = {
    { "jobs/{job}/diagnosis.txt", "why its I/O was slow, and what to do about it",
      .text = diagnosis_text },
    { "jobs/{job}/diagnosis.json", "the same for programs, with each finding's figures",
      .document = diagnosis_json },
    { "jobs/{job}/darshan/logs/{log}/diagnosis.txt", "the job's diagnosis.txt, for this log alone",
      .text = diagnosis_text, .variant = OF_ONE_LOG },
    { "jobs/{job}/darshan/logs/{log}/diagnosis.json", "the same for programs",
      .document = diagnosis_json, .variant = OF_ONE_LOG },
    { 0 },
};
