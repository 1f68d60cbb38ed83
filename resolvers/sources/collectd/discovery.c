/* How `tokiofs init` recognises saved pages of collectd's documents. */
#include "resolvers/config/discovery.h"

#include "connectors/collectd.h"

#include <inttypes.h>

#define USUAL_STEP_S 10

/* The times of one disk's samples, which come in any order. */
struct reader {
    struct specimen *specimen;
    const char *series;
    VEC(int64_t) times;
};

static int take(void *context, const struct json_value *document, struct error *err)
{
    struct reader *reader = context;
    struct arena *arena = reader->specimen->scratch;
    struct collectd_sample sample;
    if (!collectd_decode(document, &sample, err))
        return 0;
    specimen_saw_time(reader->specimen, sample.at_s);
    if (!sample.count)
        return 1;
    const char *series = arena_printf(arena, "%s %s %d", sample.host,
                                      sample.disk ? sample.disk : "", (int)sample.values[0].id);
    reader->series = reader->series ? reader->series : series;
    if (strcmp(series, reader->series) == 0)
        *vec_push(arena, &reader->times) = sample.at_s;
    return 1;
}

static int examine(struct specimen *specimen, struct error *err)
{
    struct reader reader = { specimen };
    struct es_reader hits = { take, &reader };
    struct input *in = specimen_input(specimen, err);
    if (!in || (es_read_saved(in, &hits, NULL, err) < 0 && specimen->is_whole))
        return -1;

    vec_sort(&reader.times, compare_int64);
    vec_unique(&reader.times, compare_int64);
    int64_t step_s = specimen->is_whole && reader.times.count > 3 ? HOUR_S : USUAL_STEP_S;
    for (size_t i = 1; specimen->is_whole && reader.times.count > 3 && i < reader.times.count; i++)
        step_s = MIN(step_s, reader.times.items[i] - reader.times.items[i - 1]);
    if (step_s != USUAL_STEP_S && step_s % 5 == 0 && HOUR_S % step_s == 0)
        survey_suggest(
            specimen->survey,
            (struct suggestion){ "collectd_timestep", NULL,
                                 arena_printf(specimen->survey->arena, "%" PRId64, step_s),
                                 "Seconds between collectd's samples.", .rank = (int)step_s,
                                 .is_single = true });
    return 1;
}

const struct discovery collectd_discovery = {
    FORMATS({ "collectd_files", "collectd's samples, as Elasticsearch returned them.",
              "\"collectd_type\"\\s*:", examine, .keyed_by = BY_FILESYSTEM, .storage = "datawarp",
              .reads_all_templates = true }),
    .benefit = BENEFIT_TRAFFIC,
};
