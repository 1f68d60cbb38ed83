#include "resolvers/summary/umami_metrics.h"

#include "resolvers/summary/keys.h"

static const struct umami_metric_info built_in[UMAMI_METRICS] = {
    [UMAMI_PERFORMANCE] = { "performance_gib_per_s", "Performance", "GiB/s", BIG_IS_GOOD },
    [UMAMI_COVERAGE] = { "coverage_factor", "Coverage factor", "", BIG_IS_GOOD },
    [UMAMI_OSS_CPU] = { "max_oss_cpu_pct", "Peak OSS CPU", "%", BIG_IS_BAD },
    [UMAMI_MDS_CPU] = { "ave_mds_cpu_pct", "Mean MDS CPU", "%", BIG_IS_BAD },
    [UMAMI_OPENS] = { "opens_millions", "Opens", "millions", BIG_IS_BAD },
    [UMAMI_FULLEST_OST] = { "fullest_ost_pct", "Fullest OST", "%", BIG_IS_BAD },
    [UMAMI_RADIUS] = { "max_radius", "Job radius", "", BIG_IS_BAD },
    [UMAMI_IO_RATE] = { "io_gib_per_s", "I/O rate", "GiB/s", BIG_IS_GOOD },
};

struct umami_metrics umami_default_metrics(struct arena *arena)
{
    struct umami_metrics metrics = { 0 };
    for (size_t metric = 0; metric < UMAMI_METRICS; metric++)
        *vec_push(arena, &metrics.all) = built_in[metric];

    /* The job's one rate takes the place of POSIX's, at the top. */
    for (size_t metric = 0; metric < UMAMI_IO_RATE; metric++)
        *vec_push(arena, &metrics.shown) = metric == UMAMI_PERFORMANCE ? UMAMI_IO_RATE : metric;
    return metrics;
}

static int read_direction(struct setting_reader *reader, const struct value *value, void *to)
{
    bool big_is_good;
    if (setting_bool(reader, value, &big_is_good) < 0)
        return -1;
    *(enum umami_direction *)to = big_is_good ? BIG_IS_GOOD : BIG_IS_BAD;
    return 0;
}

#define AT(member) offsetof(struct umami_metric_info, member)

static const struct setting choice_settings[] = {
    { "key", setting_text, AT(key) },
    { "label", setting_text, AT(label) },
    { "unit", setting_text, AT(unit) },
    { "big_is_good", read_direction, AT(direction) },
    { 0 },
};

/* The metric called `key`, which is added if it is a figure of the summary. */
static struct umami_metric_info *metric_called(struct setting_reader *reader,
                                               const struct value *value, const char *key,
                                               struct umami_metrics *metrics)
{
    vec_each(struct umami_metric_info, metric, &metrics->all)
        if (strcmp(metric->key, key) == 0)
            return metric;

    AUTO_ARENA struct arena scratch = { 0 };
    const struct summary_fields fields = summary_fields_of(&scratch, NULL);
    const struct summary_field *field = summary_field_find(&fields, key);
    if (!field || (field->type != SUMMARY_INT && field->type != SUMMARY_REAL)) {
        setting_fail(reader, value,
                     "'%s' is %s; expected a metric of umami.csv, or a number of summary.json such "
                     "as fs_max_mds_cpu",
                     key, field ? "not a number" : "no metric");
        return NULL;
    }
    struct umami_metric_info *metric = vec_push(reader->arena, &metrics->all);
    *metric = (struct umami_metric_info){ key, key, "" };
    return metric;
}

/* "fs_max_mds_cpu", or {"key": "fs_max_mds_cpu", "label": "Peak MDS CPU", "big_is_good": false} */
static int read_choice(struct setting_reader *reader, const struct value *value, void *to)
{
    struct umami_metrics *metrics = to;
    struct umami_metric_info choice = { 0 };
    if ((value->kind == VALUE_OBJECT ? setting_object(reader, value, choice_settings, &choice)
                                     : setting_text(reader, value, &choice.key)) < 0)
        return -1;
    if (!choice.key)
        return setting_fail(reader, value, "has no 'key' to say which figure it is");
    struct umami_metric_info *metric = metric_called(reader, value, choice.key, metrics);
    if (!metric)
        return -1;

    const size_t position = (size_t)(metric - metrics->all.items);
    vec_each(const size_t, shown, &metrics->shown)
        if (*shown == position)
            return setting_fail(reader, value, "'%s' is chosen twice", choice.key);
    *vec_push(reader->arena, &metrics->shown) = position;
    metric->label = choice.label ? choice.label : metric->label;
    metric->unit = choice.unit ? choice.unit : metric->unit;
    metric->direction = choice.direction ? choice.direction : metric->direction;
    return 0;
}

int setting_umami_metrics(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_LIST, "a list of metrics") < 0)
        return -1;
    if (value->members.count == 0 || value->members.count > UMAMI_MAX_CHOSEN)
        return setting_fail(reader, value, "expected 1 to %d metrics", UMAMI_MAX_CHOSEN);

    struct umami_metrics *metrics = to;
    *metrics = umami_default_metrics(reader->arena);
    metrics->shown.count = 0;
    vec_each(const struct value, member, &value->members)
        if (setting_member(reader, member, read_choice, metrics) < 0)
            return -1;
    return 0;
}
