#include "resolvers/sources/prometheus/clash.h"

#include "common/grid.h"
#include "connectors/prometheus.h"

#include <inttypes.h>

/* One cluster's series also disagree for a row or two, as when a server is renamed. */
#define LASTING_ROWS 10

struct question {
    struct selection selection;
    const struct exporter *exporter;
};

static int note_rows(void *context, const struct prometheus_samples *rows, UNUSED struct error *err)
{
    size_t *most = context;
    *most = MAX(*most, rows->count);
    return 0;
}

/* Clusters that have the exporter's label are left to the table, which can name them. */
static const char *query_of(const struct selection *selection, const struct exporter *exporter)
{
    struct arena *arena = selection->arena;
    const struct clash *clash = &exporter->clash;
    const char *selector = selection_selector(
        selection, &(struct mapping){ .metric = clash->metric, .labels = clash->labels });
    const char *last = arena_printf(arena, "last_over_time(%s[%" PRId64 "s])", selector,
                                    selection->endpoint->step_ms / 1000);
    if (clash->same)
        return arena_printf(arena, "count by (%s) (count by (%s, %s) (%s)) > 1", clash->same,
                            clash->same, clash->differs, last);
    const char *cluster = exporter->cluster_label ? exporter->cluster_label : "";
    return arena_printf(arena, "max by (%s) (%s) > min by (%s) (%s)", cluster, last, cluster, last);
}

/* One byte if there is a clash, and otherwise none. */
static int find_clash(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    const struct question *question = context;
    const struct selection *selection = &question->selection;
    const int64_t step_s = selection->endpoint->step_ms / 1000;
    const struct window rows = grid_around(selection->window, step_s);
    struct http *http = endpoint_open(req, selection->endpoint, rows.end_s, err);
    size_t most = 0;
    if (!http || prometheus_evaluate(http, query_of(selection, question->exporter), rows, step_s,
                                     note_rows, &most, err) < 0)
        return -1;
    const int64_t half = (rows.end_s - rows.start_s) / step_s / 2;
    *bytes = slice_of((int64_t)most >= MIN(LASTING_ROWS, half + 1) ? "y" : "");
    return 0;
}

int clash_check(const struct selection *selection, const struct exporter *exporter,
                struct error *err)
{
    if (!exporter || !exporter->clash.metric)
        return 0;
    const char *key = arena_printf(
        selection->arena, "prometheus clash %s %" PRId64 " %" PRId64 " %s", exporter->name,
        selection->window.start_s, selection->window.end_s, selection->endpoint->name);
    struct slice bytes;
    if (request_memo_in(selection->req, selection->arena, key, find_clash,
                        &(struct question){ *selection, exporter }, &bytes, err) < 0)
        return -1;
    if (bytes.size == 0)
        return 0;
    return fail(err, EIO,
                "%s has series of several clusters; choose one with \"labels\", such as "
                "{\"job\": NAME}",
                exporter->clash.metric);
}
