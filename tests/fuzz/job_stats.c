/* Stamped logs of job_stats, through the ledger.
 * Seeds: job_stats* jobstats*
 */
#include "resolvers/jobstats/deltas.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void post(void *tracker, const struct job_stats_target *target)
{
    const struct target_delta delta = delta_tracker_update(tracker, target->id.name, 1, target);
    vec_each(const struct job_delta, growth, &delta.jobs) {
        const struct job_load *load = &growth->load;
        if (load->read_bytes < 0 || load->write_bytes < 0 || load->metadata_ops < 0 ||
            job_stats_owner(growth->id).name.size > strlen(growth->id))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    const struct slice bytes = { (const char *)data, size };
    AUTO_INPUT struct input *in = input_from_memory(bytes, "fuzz", NULL, &err);
    AUTO_DELTA_TRACKER struct delta_tracker tracker = { 0 };
    const struct job_stats_query query = { .skims = size % 2, .visit = post, .context = &tracker };
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    while (in && stamped_log_next(&log, &err) > 0 && job_stats_read(&log, &query, &err) == 0)
        continue;
    return 0;
}
