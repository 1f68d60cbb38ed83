#include "resolvers/darshan/requests.h"

/* The caveats of a segment that cannot be placed. */
static uint32_t faults_of(const struct darshan_record *record,
                          const struct darshan_segment *segment)
{
    const double start_s = darshan_time(record, segment->start_s);
    return (segment->length < 0 ? DARSHAN_BAD_COUNTS : 0) |
           (isnan(darshan_time(record, segment->end_s - start_s)) ? DARSHAN_BAD_TIMES : 0);
}

int darshan_each_request(const struct darshan_log *log, enum darshan_module module,
                         darshan_request_visit *visit, void *context, uint32_t *caveats,
                         struct error *err)
{
    *caveats |= log->regions[module].caveats & DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL);
    AUTO_RECORDS struct darshan_records *records = darshan_records_open(log, module, err);
    const struct darshan_record *record;
    int more;
    while ((more = darshan_next(records, &record, err)) > 0) {
        struct darshan_request request = { record->id, darshan_own_rank(log, record) };
        struct darshan_segment segment;
        while ((more = darshan_next_segment(records, &segment, err)) > 0) {
            const uint32_t faults = faults_of(record, &segment);
            *caveats |= faults;
            if (faults)
                continue;
            request.is_write = segment.is_write;
            request.offset = segment.offset < 0 ? MISSING : segment.offset;
            request.bytes = segment.length;
            request.start_s = MAX(segment.start_s, 0);
            request.end_s = MAX(segment.end_s, request.start_s);
            visit(context, &request);
        }
        if (more < 0)
            break;
    }
    return more;
}
