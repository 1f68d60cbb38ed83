#include "resolvers/analysis/diagnosis/model.h"

#include <math.h>

/* At 1 GiB/s these are about 60 us for a system call, 1 ms for a round trip to a server and 8 ms
 * for a flush of its disks. Only their ratios matter. */
#define CALL_BYTES (64.0 * KIB)
#define JUMP_BYTES (1.0 * MIB)
#define SYNC_BYTES (8.0 * MIB)

/* An event that took longer than this by itself was slow for some other reason. */
#define EVENT_MAX_S 0.1

#define GOOD_STREAM_BYTES_PER_S (100.0 * MIB)
#define GOOD_FILE_BYTES_PER_S (2.0 * GIB)

static double work_of(struct workload w)
{
    return w.bytes + (CALL_BYTES * w.calls) + (JUMP_BYTES * w.jumps) + (SYNC_BYTES * w.syncs);
}

double model_saving_s(const struct fitted_model *model, struct workload removed)
{
    if (!(work_of(removed) > 0))
        return 0;
    double saving_s = model->time_s * fmin(work_of(removed) / work_of(model->all), 1);
    if (removed.bytes == 0)
        saving_s = fmin(saving_s, EVENT_MAX_S * (removed.calls + removed.jumps + removed.syncs));
    return fmax(fmin(saving_s, model->time_s - model->floor_s), 0);
}

double model_good_bytes_per_s(int64_t ranks, int64_t stripes)
{
    const int64_t streams = MAX(stripes > 0 ? MIN(ranks, stripes) : ranks, 1);
    return fmin((double)streams * GOOD_STREAM_BYTES_PER_S, GOOD_FILE_BYTES_PER_S);
}

/* One for each GiB, and four for a file of half a GiB or more. */
int64_t model_advised_stripes(double file_bytes, int64_t ranks)
{
    const double by_size = file_bytes >= 0.5 * GIB ? fmax(file_bytes / GIB, 4) : 1;
    int64_t stripes = ADVISED_MAX_STRIPES;
    while (stripes > 1 && (stripes > ranks || (double)stripes > by_size))
        stripes /= 2;
    return stripes;
}
