/* Lustre's ids follow the site's jobid_name, which no log records. These are the usual forms:
 *
 *     4478544   4100_7   1234.pbs01        a job
 *     1234.5000   SLURM_JOB10:0:host       a job and a uid
 *     dd.5000   df@0@host   vi:0:host      a command and a uid */
#include "connectors/lustre/job_stats.h"

#define ID_CUT_AT 31 /* Lustre keeps no more of an id than this */

static size_t count_digits(struct slice text)
{
    size_t count = 0;
    while (count < text.size && text.data[count] >= '0' && text.data[count] <= '9')
        count++;
    return count;
}

static bool is_number(struct slice text)
{
    return text.size && count_digits(text) == text.size;
}

static struct slice job_in(struct slice text)
{
    if (slice_eat(&text, "SLURM_JOB") || slice_eat(&text, "slurm_job"))
        slice_eat(&text, "_");
    const size_t digits = count_digits(text);
    struct slice rest = slice_from(text, digits);
    const bool has_task = (slice_eat(&rest, "_") || slice_eat(&rest, "+"));
    if (digits == 0 || slice_is(text, "0") || (has_task ? !is_number(rest) : rest.size > 0))
        return (struct slice){ 0 };
    return text;
}

/* Splits before the first field that is a number, other than the very first field. */
static bool split_at_uid(struct slice id, char separator, struct slice *name, struct slice *uid)
{
    struct slice rest = id;
    slice_field(&rest, separator, uid);
    while (slice_field(&rest, separator, uid))
        if (is_number(*uid)) {
            *name = slice_head(id, (size_t)(uid->data - id.data) - 1);
            return true;
        }
    return false;
}

struct job_stats_owner job_stats_owner(const char *id)
{
    const struct slice whole = slice_of(id);
    struct slice name, uid;
    if (!split_at_uid(whole, ':', &name, &uid) && !split_at_uid(whole, '@', &name, &uid) &&
        !(slice_cut_last(whole, ".", &name, &uid) && is_number(uid)) &&
        !split_at_uid(whole, '.', &name, &uid))
        return (struct job_stats_owner){ job_in(slice_head(whole, strcspn(id, ".:@"))), MISSING };

    struct job_stats_owner owner = { job_in(name) };
    const bool may_be_cut = whole.size == ID_CUT_AT && uid.data + uid.size == id + whole.size;
    if (may_be_cut || !slice_to_i64(uid, &owner.uid) || owner.uid >= UINT32_MAX)
        owner.uid = MISSING;
    return owner;
}
