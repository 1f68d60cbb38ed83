#include "connectors/darshan/impossible.h"

/* The timers of a process add up over its threads and its asynchronous calls. */
#define MAX_CALLS_AT_ONCE 1024
#define LONGEST_RUN_S 1e6 /* assumed for a log without an end */

double darshan_longest_s(const struct darshan_log *log, int64_t rank)
{
    const double run_s = isnan(log->run_time_s) ? LONGEST_RUN_S : log->run_time_s + 1;
    return run_s * MAX_CALLS_AT_ONCE * (rank == DARSHAN_SHARED ? (double)MAX(log->nprocs, 1) : 1);
}

static bool is_impossible(const struct darshan_record *record, size_t i)
{
    const struct darshan_field *field = &darshan_modules[record->module].fields[i];
    const union darshan_value value = record->values[i];
    if (field->type == DARSHAN_REAL)
        return isnan(darshan_time(record, value.f)) && value.f != -1 &&
               !(value.f > 0 && strstr(field->name, "_VARIANCE_"));

    /* Modes are bit masks. Where mmap() was not watched, a shared record adds up each rank's -1. */
    return field->type == DARSHAN_INT && value.i < -1 && !field->is_pattern &&
           field->fold != DARSHAN_FOLD_LAST &&
           !(record->module == DARSHAN_POSIX && i == POSIX_MMAPS);
}

union darshan_value darshan_checked(const struct darshan_record *record, size_t field)
{
    if (!is_impossible(record, field))
        return record->values[field];
    return darshan_modules[record->module].fields[field].type == DARSHAN_REAL
               ? (union darshan_value){ .f = NAN }
               : (union darshan_value){ .i = MISSING };
}

uint32_t darshan_record_caveats(const struct darshan_record *record)
{
    const struct darshan_module_info *info = &darshan_modules[record->module];
    uint32_t caveats = 0;
    for (size_t i = 0; i < info->field_count; i++)
        if (record->values[i].i != 0 && is_impossible(record, i))
            caveats |=
                info->fields[i].type == DARSHAN_REAL ? DARSHAN_BAD_TIMES : DARSHAN_BAD_COUNTS;
    return caveats;
}
