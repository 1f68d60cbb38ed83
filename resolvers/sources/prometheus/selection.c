#include "resolvers/sources/prometheus/selection.h"

#include "connectors/lustre/target.h"
#include "connectors/prometheus.h"
#include "resolvers/analysis/scrapes.h"

#include <inttypes.h>

#define FEW_SCRAPED 32
#define MAX_URL_SELECTOR 1000 /* bytes; proxies refuse long URLs */
#define ANYTHING ".*"

const char *selection_selector(const struct selection *selection, const struct mapping *mapping)
{
    return endpoint_selector(selection->req->config, selection->endpoint, mapping, mapping->metric,
                             NULL, selection->arena);
}

int selection_values(const struct selection *selection, const struct mapping *mapping,
                     const char *label, struct names *values, struct error *err)
{
    struct mapping wider = *mapping;
    if (strlen(selection_selector(selection, mapping)) > MAX_URL_SELECTOR)
        wider.patterns.count = 0;
    return prometheus_label_values(selection->http, label, selection_selector(selection, &wider),
                                   selection->window, selection->arena, values, err);
}

static const char *pattern_of(struct arena *arena, const struct names *values)
{
    struct names literals = { 0 };
    vec_each(const char *const, value, values)
        names_add(arena, &literals, prometheus_literal(arena, *value));
    return names_join(arena, &literals, "|");
}

/* The old patterns stay as they are, since other copies of the mapping have them too. */
static void add_pattern(struct arena *arena, struct mapping *mapping, struct pair pattern)
{
    struct pairs patterns = { 0 };
    vec_each(const struct pair, old, &mapping->patterns)
        *vec_push(arena, &patterns) = *old;
    *vec_push(arena, &patterns) = pattern;
    mapping->patterns = patterns;
}

void selection_keep(const struct selection *selection, struct mapping *mapping, const char *label,
                    const struct names *values)
{
    add_pattern(selection->arena, mapping,
                (struct pair){ label, pattern_of(selection->arena, values) });
}

int selection_thin(const struct selection *selection, struct mapping *mapping, struct error *err)
{
    const char *label = mapping->batch_label ? mapping->batch_label : "instance";
    struct names all = { 0 }, few = { 0 };
    if (selection_values(selection, mapping, label, &all, err) < 0)
        return -1;
    if (all.count <= FEW_SCRAPED)
        return 0;
    for (size_t i = 0; i < FEW_SCRAPED; i++)
        names_add(selection->arena, &few, all.items[i * (all.count - 1) / (FEW_SCRAPED - 1)]);
    selection_keep(selection, mapping, label, &few);
    return 0;
}

static int read_names(const struct selection *selection, const struct exporter *exporter,
                      struct names *names, struct error *err)
{
    struct names values = { 0 };
    const struct mapping presence = { .metric = exporter->presence };
    if (selection_values(selection, &presence, exporter->fs_label, &values, err) < 0)
        return -1;
    vec_each(const char *const, value, &values) {
        struct slice name = slice_of(*value);
        struct target target;
        const bool is_named = exporter->naming != NAMING_TARGET ||
                              lustre_target_parse(slice_of(*value), &name, &target);

        /* Each login and container has mounts under /run. */
        if (is_named && name.size && !slice_starts(name, "/run/"))
            names_add(selection->arena, names, slice_dup(selection->arena, name));
    }
    names_sort_unique(names);
    return 0;
}

int selection_filesystems(const struct selection *selection, const struct exporter *exporter,
                          struct names *names, struct error *err)
{
    const char *selector =
        selection_selector(selection, &(struct mapping){ .metric = exporter->presence });
    const int found = prometheus_has_series(selection->http, &(struct names){ &selector, 1 },
                                            selection->window, err);
    if (found <= 0 || exporter->naming == NAMING_NONE)
        return found;
    return read_names(selection, exporter, names, err) < 0 ? -1 : 1;
}

/* What is mounted below another of the file system's mount points may be anything. */
static bool is_below_any(const struct map *mounts, struct slice mount)
{
    for (struct slice last; slice_cut_last(mount, "/", &mount, &last);)
        if (map_find(mounts, mount.size ? mount : slice_of("/")) != MAP_ABSENT)
            return true;
    return false;
}

void selection_own_names(const struct selection *selection, const struct exporter *exporter,
                         const struct names *names, struct names *own)
{
    const struct config *config = selection->req->config;
    const char *fs = selection->endpoint->name;
    const bool are_mounts = exporter->naming == NAMING_MOUNT;
    struct map mounts = { 0 };
    vec_each(const char *const, name, names) {
        const bool is_own = are_mounts
                                ? slice_is(slice_of(config_fsname_of_mount(config, *name)), fs) &&
                                      !is_below_any(&mounts, slice_of(*name))
                                : strcmp(*name, config_backend_name(config, fs)) == 0;
        if (is_own) {
            map_add(selection->arena, &mounts, slice_of(*name));
            names_add(selection->arena, own, *name);
        }
    }
}

bool selection_may_be_cluster(const struct selection *selection, const struct exporter *exporter)
{
    return exporter->naming == NAMING_NAME_OR_CLUSTER &&
           !pairs_find(&selection->req->config->fsname_to_backend_name, selection->endpoint->name);
}

struct info_reader {
    const struct info_metric *info;
    struct arena *arena;
    struct pairs *pairs;
};

static void add_ends(const struct info_reader *reader, const char *from, const char *label_value)
{
    struct slice rest = slice_of(label_value), to;
    while (rest.size && slice_field(&rest, reader->info->has_lists ? ',' : '\0', &to))
        *vec_push(reader->arena, reader->pairs) =
            (struct pair){ from, slice_dup(reader->arena, to) };
}

static int take_info(void *context, const struct prometheus_samples *series,
                     UNUSED struct error *err)
{
    const struct info_reader *reader = context;
    const struct info_metric *info = reader->info;
    const char *from = arena_strdup(reader->arena, prometheus_label(series, info->from));
    for (size_t i = 0; from && i < COUNT_OF(info->to) && info->to[i]; i++)
        add_ends(reader, from, prometheus_label(series, info->to[i]));
    return 0;
}

int selection_read_info(const struct selection *selection, const struct info_metric *info,
                        const char *pattern, struct pairs *pairs, struct error *err)
{
    const struct mapping series = { .metric = info->metric,
                                    .patterns = { &(struct pair){ info->from, pattern }, 1 } };
    const int64_t length_s = selection->window.end_s - selection->window.start_s;
    const char *query =
        arena_printf(selection->arena, "count by (%s, %s, %s) (last_over_time(%s[%" PRId64 "s]))",
                     info->from, info->to[0], info->to[info->to[1] != NULL],
                     selection_selector(selection, &series), length_s);
    struct info_reader reader = { info, selection->arena, pairs };
    return prometheus_evaluate(selection->http, query, selection->window, length_s, take_info,
                               &reader, err);
}

/* As selection_read_info(), but from the server's index, which does not tell the pairs' keys. */
static int read_info_roughly(const struct selection *selection, const struct info_metric *info,
                             const char *pattern, struct pairs *pairs, struct error *err)
{
    const struct mapping series = { .metric = info->metric,
                                    .patterns = { &(struct pair){ info->from, pattern }, 1 } };
    struct names values = { 0 };
    for (size_t i = 0; i < COUNT_OF(info->to) && info->to[i]; i++)
        if (selection_values(selection, &series, info->to[i], &values, err) < 0)
            return -1;
    vec_each(const char *const, value, &values)
        add_ends(&(struct info_reader){ info, selection->arena, pairs }, NULL, *value);
    return 0;
}

/* What a file system's series have in a label. The answer is a pattern, which is empty if there are
 * no such series. */
struct question {
    struct selection selection;
    const struct exporter *exporter;
    const struct info_metric *info; /* that gives the label; NULL for `fs_label` */
    bool is_rough;
    const char *from; /* the answer for the label at which the info metric starts */
};

static int find_own(const struct question *question, struct names *own, struct error *err)
{
    const struct selection *selection = &question->selection;
    struct names all = { 0 };
    struct pairs pairs = { 0 };
    if (!question->info) {
        if (read_names(selection, question->exporter, &all, err) < 0)
            return -1;
        selection_own_names(selection, question->exporter, &all, own);
        return 0;
    }
    if ((question->is_rough ? read_info_roughly : selection_read_info)(
            selection, question->info, question->from, &pairs, err) < 0)
        return -1;
    vec_each(const struct pair, pair, &pairs)
        names_add(selection->arena, own, pair->text);
    names_sort_unique(own);
    return 0;
}

static int make_pattern(struct request *req, const void *context, struct slice *bytes,
                        struct error *err)
{
    struct question question = *(const struct question *)context;
    struct selection *selection = &question.selection;
    struct names own = { 0 };
    selection->req = req;
    selection->http = endpoint_open(req, selection->endpoint, selection->window.end_s, err);
    if (!selection->http || find_own(&question, &own, err) < 0)
        return -1;
    const bool is_cluster =
        !question.info && !own.count && selection_may_be_cluster(selection, question.exporter);
    *bytes = slice_of(is_cluster ? ANYTHING : pattern_of(selection->arena, &own));
    return 0;
}

/* The datasets of a window share the server's answers. Returns NULL on failure. */
static const char *ask(struct question question, struct error *err)
{
    const struct selection *selection = &question.selection;
    const struct exporter *exporter = question.exporter;
    const struct info_metric *info = question.info;
    const char *fs = selection->endpoint->name;
    if (info) {
        question.from =
            ask((struct question){ *selection, exporter, info->after, question.is_rough }, err);
        if (!question.from || !*question.from || strcmp(question.from, ANYTHING) == 0)
            return question.from;
    } else if (exporter->naming != NAMING_MOUNT && !selection_may_be_cluster(selection, exporter)) {
        return prometheus_literal(selection->arena,
                                  config_backend_name(selection->req->config, fs));
    }

    const char *label =
        info ? arena_printf(selection->arena, "%s %s %s %d", info->metric, info->to[0],
                            info->to[info->to[1] != NULL], question.is_rough)
             : "names";
    const char *key =
        arena_printf(selection->arena, "prometheus %s %s %" PRId64 " %" PRId64 " %s",
                     exporter->name, label, selection->window.start_s, selection->window.end_s, fs);
    struct slice bytes;
    if (request_memo_in(selection->req, selection->arena, key, make_pattern, &question, &bytes,
                        err) < 0)
        return NULL;
    return slice_dup(selection->arena, bytes);
}

int selection_narrow(const struct selection *selection, bool is_rough, struct mapping *mapping,
                     struct error *err)
{
    if (!mapping->fs_label || mapping->target_kind)
        return 1;
    const char *pattern =
        ask((struct question){ *selection, mapping->exporter, mapping->fs_info, is_rough }, err);
    if (!pattern)
        return -1;
    add_pattern(selection->arena, mapping, (struct pair){ mapping->fs_label, pattern });
    return *pattern != '\0';
}

static int note_spacing(void *context, const struct prometheus_samples *samples,
                        UNUSED struct error *err)
{
    int64_t *spacing_ms = context;
    const struct scrapes scrapes = { samples->count, samples->at_ms, samples->values };
    *spacing_ms = MIN(*spacing_ms, scrapes_spacing_ms(&scrapes));
    return 0;
}

int selection_spacing(const struct selection *selection, const struct mapping *mapping,
                      int64_t *spacing_ms, struct error *err)
{
    return prometheus_read(selection->http, selection_selector(selection, mapping),
                           selection->window, note_spacing, spacing_ms, err);
}
