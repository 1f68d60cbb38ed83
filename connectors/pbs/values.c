#include "connectors/pbs/values.h"

#include "common/hostlist.h"
#include "common/map.h"
#include "common/out.h"

#include <ctype.h>
#include <inttypes.h>

#define LAST_EPOCH_S INT64_C(4102444800) /* the year 2100 */
#define ZONE_STEP_S (15 * MINUTE_S)
#define LONGEST_LAG_S (2 * MINUTE_S)

#define SIGNAL_BASE 256
#define PBS_OVER_WALLTIME (-29)
#define TORQUE_OVER_WALLTIME (-11)

bool pbs_is_host(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) &&
            !slice_has_only((struct slice){ text.data + i, 1 }, "-_."))
            return false;
    return text.size > 0 && text.size <= HOSTLIST_MAX_NAME;
}

const char *pbs_text(struct arena *arena, struct slice text)
{
    return text.size > 0 ? slice_dup(arena, text) : NULL;
}

int64_t pbs_count(struct slice text)
{
    uint64_t count;
    return slice_to_u64(text, &count) && count <= UINT32_MAX ? (int64_t)count : MISSING;
}

int64_t pbs_epoch_s(struct slice text)
{
    const int64_t at_s = pbs_count(text);
    return at_s > 0 && at_s < LAST_EPOCH_S ? at_s : MISSING;
}

int64_t pbs_clock_offset_s(struct civil reading, int64_t at_s)
{
    if (at_s == MISSING)
        return MISSING;
    const int64_t ahead_s = civil_to_utc(reading) - at_s;
    const int64_t offset_s = llround((double)ahead_s / ZONE_STEP_S) * ZONE_STEP_S;
    const bool is_zone = offset_s >= INT64_C(-12) * HOUR_S && offset_s <= INT64_C(14) * HOUR_S;
    return is_zone && llabs(ahead_s - offset_s) <= LONGEST_LAG_S ? offset_s : MISSING;
}

void pbs_set_nodes(struct arena *arena, struct slice exec_host, struct job_record *record)
{
    struct out list = out_to_memory(arena);
    struct map seen = { 0 };
    for (struct slice host; slice_field(&exec_host, '+', &host);) {
        slice_cut(host, "/", &host, NULL);
        if (!pbs_is_host(host))
            return;
        if (map_add(arena, &seen, host)) {
            out_str(&list, seen.count > 1 ? "," : "");
            out_bytes(&list, host.data, host.size);
        }
    }
    if (seen.count > 0) {
        record->nodes = out_contents(&list).data;
        record->node_count = (int64_t)seen.count;
    }
}

void pbs_set_no_nodes(struct job_record *record)
{
    record->nodes = "";
    record->node_count = 0;
}

void pbs_set_state(struct job_record *record, const char *state, enum job_phase phase)
{
    record->state = state;
    record->phase = phase;
}

void pbs_set_exit(struct arena *arena, struct slice status, bool is_torque,
                  struct job_record *record)
{
    int64_t code;
    if (!slice_to_i64(status, &code)) {
        pbs_set_state(record, "UNKNOWN", JOB_PHASE_FAILED);
        return;
    }
    const bool is_late = code == (is_torque ? TORQUE_OVER_WALLTIME : PBS_OVER_WALLTIME);
    if (code == 0)
        pbs_set_state(record, "COMPLETED", JOB_PHASE_COMPLETED);
    else
        pbs_set_state(record, is_late ? "TIMEOUT" : "FAILED", JOB_PHASE_FAILED);
    record->exit_code = code > SIGNAL_BASE ? arena_printf(arena, "0:%" PRId64, code - SIGNAL_BASE)
                                           : arena_printf(arena, "%" PRId64 ":0", code);
}

void pbs_set_deleted(struct job_record *record)
{
    if (record->phase != JOB_PHASE_COMPLETED && !slice_is(slice_of(record->state), "TIMEOUT"))
        pbs_set_state(record, "CANCELLED", JOB_PHASE_FAILED);
}
