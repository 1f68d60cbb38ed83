/* The arithmetic of the diagnosis, on whatever counters a log may hold.
 * Seeds: *.darshan
 */
#include "resolvers/analysis/diagnosis/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *same_name(UNUSED const void *context, const char *mount)
{
    return mount;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct profile profile = { &arena, same_name };
    AUTO_DARSHAN struct darshan_log *log =
        darshan_open_memory(&arena, (struct slice){ (const char *)data, size }, "fuzz", &err);
    if (!log || profile_add(&profile, log, "fuzz", (struct run_interval){ 0, 1 }, &err) < 0)
        return 0;
    profile_finish(&profile);

    struct diagnosis_input input = {
        true, true, false, 1000, &profile, .conditions = { "/scratch" }, .history = { "none" }
    };
    *vec_push(&arena, &input.conditions.osts) = (struct abnormal_ost){ 1, 95, true, 4, 2 };
    struct diagnosis diagnosis = { "1" };
    diagnosis_make(&arena, &input, &diagnosis);
    vec_each(const struct finding, finding, &diagnosis.findings)
        if (!(fmax(finding->cost_s, finding->at_most_s) > 0) ||
            fmax(finding->cost_s, finding->at_most_s) > diagnosis.io_s)
            abort();
    return 0;
}
