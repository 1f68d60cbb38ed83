#include "fs/views/job/run_change.h"

#include "common/number.h"
#include "fs/render/markup.h"
#include "fs/render/scalar.h"
#include "fs/render/table.h"
#include "fs/views/job/paragraph.h"

#define LABEL_WIDTH 31
#define FIGURE_WIDTH 17
#define CHANGE_WIDTH 9
#define NAME_SHOWN 60

/* A figure's name is its key in JSON, and its doc is its label in text. */
#define FIGURE(field, label, type)                           \
    {                                                        \
#field, label, CELL(type, struct run_figures, field) \
    }

static const struct section {
    const char *heading;
    struct column figures[10]; /* up to one without a name */
} sections[] = {
    { "Time",
      {
          FIGURE(run_s, "Run", SECONDS),
          FIGURE(io_s, "I/O", SECONDS),
          FIGURE(io_pct, "I/O's share of the run", PERCENT),
          FIGURE(mib_per_s, "Rate, in MiB/s", PLAIN),
      } },
    { "Bytes",
      {
          FIGURE(read_bytes, "Read", BYTES),
          FIGURE(write_bytes, "Written", BYTES),
      } },
    { "Requests",
      {
          FIGURE(reads, "Reads", COUNT),
          FIGURE(mean_read_bytes, "Mean read", BYTES),
          FIGURE(writes, "Writes", COUNT),
          FIGURE(mean_write_bytes, "Mean write", BYTES),
          FIGURE(opens, "Opens", COUNT),
          FIGURE(syncs, "Syncs", COUNT),
          FIGURE(collective_calls, "Collective MPI-IO calls", COUNT),
          FIGURE(independent_calls, "Independent MPI-IO calls", COUNT),
      } },
    { "Layout",
      {
          FIGURE(processes, "Processes", COUNT),
          FIGURE(node_count, "Nodes", COUNT),
          FIGURE(filesystem, "File system", PLAIN),
          FIGURE(files, "Files of data", COUNT),
          FIGURE(shared_files, "Of those, shared by processes", COUNT),
          FIGURE(imports, "Files of imported code", COUNT),
          FIGURE(osts, "OSTs used", COUNT),
          FIGURE(stripe_count, "Stripes of the heaviest file", COUNT),
          FIGURE(stripe_size, "Its stripe size", BYTES),
      } },
    { "System",
      {
          FIGURE(others_pct, "Others' share of the traffic", PERCENT),
          FIGURE(others_mib_per_s, "Others' traffic, in MiB/s", PLAIN),
          FIGURE(mds_cpu_pct, "Metadata server's CPU", PERCENT),
          FIGURE(fullest_ost_pct, "Fullest OST", PERCENT),
          FIGURE(degraded_osts, "OSTs under repair", COUNT),
          FIGURE(failed_over_osts, "OSTs on an overloaded server", COUNT),
      } },
};

static const struct pair fates[FATES] = {
    [FATE_GONE] = { "gone", "Findings that went" },
    [FATE_NEW] = { "new", "Findings that came" },
    [FATE_KEPT] = { "kept", "Findings that stayed" },
    [FATE_UNCHECKED] = { "unchecked", "Findings that only one run could be checked for" },
};

static struct scalar value_of(const struct run_figures *run, const struct column *figure)
{
    const void *at = (const char *)run + figure->offset;
    return figure->member == MEMBER_TEXT  ? scalar_text(*(const char *const *)at)
           : figure->member == MEMBER_INT ? scalar_int(*(const int64_t *)at)
                                          : scalar_real(*(const double *)at);
}

/* Text. */

static void put_title(struct arena *arena, struct out *out, const char *side,
                      const struct run_figures *run)
{
    out_printf(out, "%s: ", side);
    if (run->file)
        out_printf(out, "%s, ", elided(arena, run->file, NAME_SHOWN, "..."));
    out_printf(out, "job %s", plain_text(arena, run->diagnosis->jobid));
    const char *name = run->app ? run->app : run->diagnosis->program;
    if (name)
        out_printf(out, ", %s", elided(arena, name, NAME_SHOWN, "..."));
    if (run->logs > 1)
        out_printf(out, ", %s logs", human_count(run->logs).text);
    if (run->start_s != MISSING)
        out_printf(out, ", started %.16s", time_text(run->start_s, TIME_LOCAL).text);
    out_char(out, '\n');
}

static const char *value_text(struct arena *arena, enum column_type type, struct scalar value)
{
    if (value.kind == SCALAR_TEXT)
        return elided(arena, value.text, FIGURE_WIDTH, "...");
    const double figure = scalar_to_real(value);
    if (type == COLUMN_PLAIN && !isnan(figure))
        return figure < 100 ? arena_printf(arena, "%.3g", figure)
                            : figure_text(arena, COLUMN_COUNT, figure);
    return isnan(figure) ? "-" : figure_text(arena, type, figure);
}

/* "+35%", and from a factor of two on, "x 12" or "/ 12". */
static const char *change_text(struct arena *arena, double a, double b)
{
    const double factor = fmax(a, b) / fmin(a, b);
    if (!(a > 0 && b > 0) || factor < 1.005)
        return "";
    if (factor < 2)
        return arena_printf(arena, "%+.0f%%", 100 * (b - a) / a);
    return arena_printf(arena, factor < 10 ? "%c %.1f" : "%c %.0f", b > a ? 'x' : '/', factor);
}

static void put_line(struct out *out, const char *label, const char *a, const char *b,
                     const char *change)
{
    out_printf(out, "%-*s %*s %*s", LABEL_WIDTH, label, FIGURE_WIDTH, a, FIGURE_WIDTH, b);
    if (*change)
        out_printf(out, " %*s", CHANGE_WIDTH, change);
    out_char(out, '\n');
}

/* A figure that is known for neither run is left out. */
static void put_section(struct arena *arena, struct out *out, const struct section *section,
                        const struct run_figures runs[2])
{
    bool has_any = false;
    out_printf(out, "%s\n", section->heading);
    for (const struct column *figure = section->figures; figure->name; figure++) {
        const struct scalar a = value_of(&runs[0], figure), b = value_of(&runs[1], figure);
        if (a.kind == SCALAR_MISSING && b.kind == SCALAR_MISSING)
            continue;
        has_any = true;
        put_line(out, arena_printf(arena, "  %s", figure->doc), value_text(arena, figure->type, a),
                 value_text(arena, figure->type, b),
                 figure->type == COLUMN_PERCENT
                     ? ""
                     : change_text(arena, scalar_to_real(a), scalar_to_real(b)));
    }
    if (!has_any)
        out_str(out, "  Nothing is on record for either run.\n");
}

static const char *cost_text(struct arena *arena, const struct finding_change *finding, size_t side)
{
    if (!finding->is_found[side])
        return "-";
    const char *cost = figure_text(arena, COLUMN_SECONDS, finding->cost_s[side]);
    return cost ? cost : "cost unknown";
}

static void put_findings(struct arena *arena, struct out *out, const struct run_change *change)
{
    if (change->findings.count == 0)
        out_str(out, "Neither run has a finding.\n");
    for (enum finding_fate fate = 0; fate < FATES; fate++) {
        bool is_first = true;
        vec_each(const struct finding_change, finding, &change->findings) {
            if (finding->fate != fate)
                continue;
            if (is_first)
                out_printf(out, "%s\n", fates[fate].text);
            is_first = false;
            put_line(out, arena_printf(arena, "  %s", finding->code), cost_text(arena, finding, 0),
                     cost_text(arena, finding, 1),
                     change_text(arena, finding->cost_s[0], finding->cost_s[1]));
        }
    }
}

void run_change_text(struct out *out, const struct run_change *change)
{
    AUTO_ARENA struct arena arena = { 0 };
    put_title(&arena, out, "A", &change->runs[0]);
    put_title(&arena, out, "B", &change->runs[1]);
    out_printf(out, "%s\n\n", change->headline);
    put_line(out, "", "A", "B", "A to B");
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        put_section(&arena, out, &sections[i], change->runs);
    out_char(out, '\n');
    put_findings(&arena, out, change);
    if (change->notes.count)
        out_char(out, '\n');
    vec_each(const char *const, note, &change->notes)
        paragraph_write(out, "Note: ", *note);
}

/* JSON. */

static struct scalar rounded(struct scalar value)
{
    return value.kind == SCALAR_REAL ? scalar_real(estimate_rounded(value.real)) : value;
}

static void run_json(struct json *json, const char *key, const struct run_figures *run)
{
    json_object(json, key);
    json_text(json, "jobid", run->diagnosis->jobid);
    json_text(json, "file", run->file);
    json_text(json, "app", run->app);
    json_time(json, "start", run->start_s);
    json_text(json, "basis", run->diagnosis->basis);
    json_int(json, "logs", run->logs);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        for (const struct column *figure = sections[i].figures; figure->name; figure++)
            json_scalar(json, figure->name, rounded(value_of(run, figure)));
    json_end(json);
}

static void findings_json(struct json *json, const struct run_change *change,
                          enum finding_fate fate)
{
    json_array(json, fates[fate].key);
    vec_each(const struct finding_change, finding, &change->findings) {
        if (finding->fate != fate)
            continue;
        json_object(json, NULL);
        json_text(json, "code", finding->code);
        json_text(json, "title", finding->title);
        json_bool(json, "in_a", finding->is_found[0]);
        json_bool(json, "in_b", finding->is_found[1]);
        json_real(json, "a_cost_s", estimate_rounded(finding->cost_s[0]));
        json_real(json, "b_cost_s", estimate_rounded(finding->cost_s[1]));
        json_end(json);
    }
    json_end(json);
}

void run_change_json(struct json *json, const struct run_change *change)
{
    json_text(json, "verdict", change->verdict);
    json_text(json, "headline", change->headline);
    json_real(json, "saved_s", estimate_rounded(change->saved_s));
    json_real(json, "speedup", estimate_rounded(change->speedup));
    run_json(json, "a", &change->runs[0]);
    run_json(json, "b", &change->runs[1]);
    json_object(json, "findings");
    for (enum finding_fate fate = 0; fate < FATES; fate++)
        findings_json(json, change, fate);
    json_end(json);
    json_names(json, "notes", &change->notes);
}
