/* Stamped logs of `lfs quota`, mmrepquota and mmlsquota. What is read must survive a snapshot.
 * Seeds: quotas.txt quotas.txt.gz
 */
#include "connectors/quota/gpfs.h"
#include "resolvers/analysis/quota.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect_read_back(struct arena *arena, const struct quotas *rows)
{
    struct error err;
    struct out out = out_to_memory(arena);
    mmquota_write_log(&out, rows);
    AUTO_INPUT struct input *in = input_from_memory(out_contents(&out), "saved", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    struct quota_sample saved = { &log, arena };
    while (stamped_log_next(&log, &err) > 0)
        if (quota_sample_read(&saved, &err) < 0)
            abort();
    if (saved.rows.count != rows->count)
        abort();
    for (size_t i = 0; i < rows->count; i++) {
        const struct quota *a = &rows->items[i], *b = &saved.rows.items[i];
        if (!quota_is_same(a, b) || a->id != b->id || memcmp(a->of, b->of, sizeof a->of) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    const struct slice bytes = { (const char *)data, size };
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    while (in && stamped_log_next(&log, &err) > 0) {
        AUTO_ARENA struct arena arena = { 0 };
        struct quota_sample sample = { &log, &arena };
        if (quota_sample_read(&sample, &err) < 0)
            break;
        vec_each(const struct quota, row, &sample.rows) {
            for (enum quota_measure measure = 0; measure < QUOTA_MEASURE_COUNT; measure++) {
                quota_excess_text(&arena, row, measure);
                quota_remedy_text(&arena, row, measure);
            }
        }
        if (sample.rows.count && log.at_s != MISSING)
            expect_read_back(&arena, &sample.rows);
    }
    return 0;
}
