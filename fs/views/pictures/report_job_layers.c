/* The parts of a job's report on its I/O layers: first side by side, and then one by one. */
#include "fs/render/bars.h"
#include "fs/views/pictures/report_job.h"

/* Adds a row from a label and its values. */
#define ADD_ROW(report, bars, label, ...) \
    (*vec_push((report)->arena, &(bars)->rows) = (struct bar_row){ (label), { __VA_ARGS__ } })

static bool is_partial(const struct layer_usage *layer)
{
    return layer->caveats & DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL);
}

static const char *label_of(const struct report *report, const struct layer_usage *layer)
{
    return arena_printf(report->arena, "%s%s", layer->name, is_partial(layer) ? " (partial)" : "");
}

static void put_traffic(const struct report *report, const struct job_usage *usage)
{
    struct bars bars = { "Layer",
                         { { "Read", COLUMN_BYTES, BAR_READ },
                           { "Written", COLUMN_BYTES, BAR_WRITE },
                           { "Reads", COLUMN_COUNT, BAR_READ },
                           { "Writes", COLUMN_COUNT, BAR_WRITE },
                           { "Opens", COLUMN_COUNT, BAR_GREY } } };
    bool has_partial = false;
    vec_each(const struct layer_usage, layer, &usage->layers) {
        has_partial |= is_partial(layer);
        ADD_ROW(report, &bars, label_of(report, layer), real_of(layer->read.bytes),
                real_of(layer->write.bytes), real_of(layer->read.requests),
                real_of(layer->write.requests), real_of(layer->opens));
    }
    bars_html(report->out, &bars);
    if (usage->layers.count > 1)
        html_aside(report->out, "A library passes its requests to the layer below, which counts "
                                "them again. So do not add the rows.");
    if (has_partial)
        html_labelled(report->out, "Caution:",
                      "A partial layer lost records, so all its figures are lower bounds.");
}

static void put_times(const struct report *report, const struct job_usage *usage)
{
    struct bars bars = { "Mean time of a process",
                         { { "Reading", COLUMN_SECONDS, BAR_READ },
                           { "Writing", COLUMN_SECONDS, BAR_WRITE },
                           { "Metadata", COLUMN_SECONDS, BAR_GREY },
                           { NULL, COLUMN_SECONDS, BAR_GREY },
                           { NULL, COLUMN_SECONDS, BAR_NONE } } };
    const char **waits = &bars.columns[3].name, **pipes = &bars.columns[4].name;
    vec_each(const struct layer_usage, layer, &usage->layers) {
        if (layer->wait_s > 0)
            *waits = "Waiting";
        if (layer->pipe_s != 0)
            *pipes = "Pipes, devices";
        ADD_ROW(report, &bars, label_of(report, layer), layer->read_s, layer->write_s,
                layer->meta_s, layer->wait_s, layer->pipe_s);
    }
    bars_html(report->out, &bars);
    html_aside(report->out,
               arena_printf(report->arena,
                            "These are means, in which a process's threads add up. The job's time "
                            "in I/O is that of its slowest process, at the highest layer%s.",
                            *pipes ? ", and leaves out pipes and devices" : ""));
}

void report_layers(const struct report *report, const struct job_usage *usage)
{
    html_heading(report->out, "layers", "Its layers");
    if (usage->layers.count == 0) {
        html_paragraph(report->out, "Darshan recorded no I/O calls.");
        return;
    }
    put_traffic(report, usage);
    put_times(report, usage);
}

/* One layer. */

static void put_calls(const struct report *report, const struct layer_usage *layer)
{
    struct bars bars = { "Operation", { { "Calls", COLUMN_COUNT, BAR_GREY } } };
    vec_each(const struct layer_calls, calls, &layer->calls)
        ADD_ROW(report, &bars, calls->name, real_of(calls->count));
    bars_html(report->out, &bars);
}

static struct bars reads_and_writes(const char *heading)
{
    return (struct bars){
        heading, { { "Reads", COLUMN_COUNT, BAR_READ }, { "Writes", COLUMN_COUNT, BAR_WRITE } }
    };
}

/* The rows go from the smallest size in use to the largest. */
static void put_sizes(const struct report *report, const struct layer_usage *layer)
{
    static const char *const labels[DARSHAN_SIZE_BIN_COUNT] = {
        "up to 100 B", "100 B to 1 KiB", "1 to 10 KiB",   "10 to 100 KiB",    "100 KiB to 1 MiB",
        "1 to 4 MiB",  "4 to 10 MiB",    "10 to 100 MiB", "100 MiB to 1 GiB", "over 1 GiB",
    };
    const int64_t *reads = layer->read.by_size, *writes = layer->write.by_size;
    struct bars bars = reads_and_writes("Request size");
    size_t used_rows = 0;
    for (size_t bin = 0; bin < DARSHAN_SIZE_BIN_COUNT; bin++) {
        if (reads[bin] || writes[bin] || used_rows)
            ADD_ROW(report, &bars, labels[bin], real_of(reads[bin]), real_of(writes[bin]));
        if (reads[bin] || writes[bin])
            used_rows = bars.rows.count;
    }
    bars.rows.count = used_rows;
    bars_html(report->out, &bars);
}

/* A size that is one byte off a round one matters, so it is given exactly. */
static void put_common_sizes(const struct report *report, const struct layer_usage *layer)
{
    struct bars bars = { "Commonest size", { { "Requests", COLUMN_COUNT, BAR_GREY } } };
    vec_each(const struct layer_common_size, size, &layer->common_sizes) {
        const char *label = arena_printf(report->arena, "%s B", human_count(size->bytes).text);
        if (size->bytes >= 10 * KIB)
            label = arena_printf(report->arena, "%s (%s)", label,
                                 human_bytes((double)size->bytes).text);
        ADD_ROW(report, &bars, label, size->requests);
    }
    bars_html(report->out, &bars);
}

static void put_order(const struct report *report, const struct layer_usage *layer)
{
    const struct layer_flow *read = &layer->read, *write = &layer->write;
    struct bars bars = reads_and_writes("Order");
    ADD_ROW(report, &bars, "All", real_of(read->requests), real_of(write->requests));
    ADD_ROW(report, &bars, "Sequential", real_of(read->sequential), real_of(write->sequential));
    ADD_ROW(report, &bars, "… consecutive", real_of(read->consecutive),
            real_of(write->consecutive));
    ADD_ROW(report, &bars, "… after a gap", real_of(read->with_gaps), real_of(write->with_gaps));
    bars_html(report->out, &bars);
}

static void put_file_kinds(const struct report *report, const struct layer_usage *layer)
{
    static const char *const labels[DARSHAN_FILE_CLASS_COUNT] = {
        [DARSHAN_FILES_TOTAL] = "All",
        [DARSHAN_FILES_READ_ONLY] = "Only read",
        [DARSHAN_FILES_WRITE_ONLY] = "Only written",
        [DARSHAN_FILES_READ_WRITE] = "Read and written",
        [DARSHAN_FILES_UNIQUE] = "Of one process",
        [DARSHAN_FILES_SHARED] = "Shared",
    };
    const bool has_sizes = layer->has_file_sizes;
    struct bars bars = { strcmp(layer->name, "DAOS") == 0 ? "Objects" : "Files",
                         { { "Number", COLUMN_COUNT, BAR_GREY },
                           { has_sizes ? "Mean size" : NULL, COLUMN_BYTES },
                           { has_sizes ? "Largest" : NULL, COLUMN_BYTES } } };
    for (size_t i = 0; i < DARSHAN_FILE_CLASS_COUNT; i++)
        if (layer->files[i].count)
            ADD_ROW(report, &bars, labels[i], real_of(layer->files[i].count),
                    layer->files[i].mean_bytes, layer->files[i].largest_bytes);
    bars_html(report->out, &bars);
}

static void put_caveats(const struct report *report, uint32_t caveats)
{
    const uint32_t of_other_figures =
        DARSHAN_BIT(DARSHAN_CAVEAT_WRITE_START) | DARSHAN_BIT(DARSHAN_CAVEAT_FIRST_VARIABLE) |
        (caveats & DARSHAN_BAD_TIMES ? 0 : DARSHAN_BIT(DARSHAN_CAVEAT_NEGATIVE_TIMERS));
    for (size_t i = 0; i < DARSHAN_CAVEAT_COUNT; i++)
        if (caveats & ~of_other_figures & DARSHAN_BIT(i))
            html_aside(report->out,
                       arena_printf(report->arena, "Caution: %s.", darshan_caveats[i].meaning));
}

void report_requests(const struct report *report, const struct job_usage *usage)
{
    if (usage->layers.count == 0)
        return;
    html_heading(report->out, "requests", "Its requests, layer by layer");
    html_aside(report->out,
               "A sequential request starts after the end of the one before, and a consecutive one "
               "starts exactly there. Darshan keeps four sizes for each file, so the counts of the "
               "commonest can be too low. A file's size is the highest offset that was used.");
    vec_each(const struct layer_usage, layer, &usage->layers) {
        html_subheading(report->out, label_of(report, layer));
        put_caveats(report, layer->caveats);
        html_columns(report->out);
        put_calls(report, layer);
        put_file_kinds(report, layer);
        if (layer->has_sizes)
            put_sizes(report, layer);
        put_common_sizes(report, layer);
        if (layer->has_order)
            put_order(report, layer);
        html_columns_end(report->out);
    }
}
