/* A pattern of Lustre's jobid_name, and on the next line an id to read by it. */
#include "connectors/lustre/jobid_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct slice format, rest;
    struct jobid_name pattern;
    struct error err;
    if (!slice_cut((struct slice){ (const char *)data, size }, "\n", &format, &rest) ||
        jobid_name_parse(format, &pattern, &err) < 0)
        return 0;
    const char *id = slice_dup(&arena, rest);
    const struct job_stats_owner owner = jobid_name_owner(&pattern, id);
    if (owner.name.data < id || owner.name.data + owner.name.size > id + strlen(id) ||
        (owner.uid < 0 && owner.uid != MISSING))
        abort();
    return 0;
}
