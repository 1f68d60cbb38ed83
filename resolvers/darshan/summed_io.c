#include "resolvers/darshan/summed_io.h"

struct darshan_io_time darshan_summed_io_time(const struct darshan_job *job)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct run_interval *intervals = arena_array(&scratch, struct run_interval, job->log_count);
    struct darshan_io_time sum = { 0 };
    bool is_timed = true;
    for (size_t i = 0; i < job->log_count; i++) {
        const struct catalog_log *log = &job->logs[i];
        if (!log->summary)
            return (struct darshan_io_time){ MISSING, MISSING, NAN, NAN };
        const struct darshan_io_time *own = &log->summary->io;
        const double end_s = log->end_s == MISSING ? HUGE_VAL : (double)log->end_s;
        sum.read_bytes = darshan_add(sum.read_bytes, own->read_bytes);
        sum.write_bytes = darshan_add(sum.write_bytes, own->write_bytes);
        is_timed &= !isnan(own->time_s);
        intervals[i] = (struct run_interval){ (double)log->start_s, end_s, own->least_time_s };
    }
    sum.least_time_s = overlap_combine(intervals, job->log_count);
    sum.time_s = is_timed ? sum.least_time_s : (double)NAN;
    return sum;
}
