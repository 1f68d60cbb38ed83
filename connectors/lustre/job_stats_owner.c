/* Lustre's ids follow the site's jobid_name, which no log records. These are the usual forms:
 *
 *     4478544   4100_7   123[4].pbs01      a job
 *     1234.5000   SLURM_JOB10:0:host       a job and a uid
 *     1234.dd.5000   1234:dd:5000          a job, a command and a uid
 *     dd.5000   df@0@host   vi:0:host      a command and a uid */
#include "connectors/lustre/job_stats.h"

static bool is_number(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
    return text.size > 0;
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

/* "1234.dd" gives "1234". A name such as "7z" or "3.11" stays as it is. */
static struct slice without_command(struct slice name)
{
    if (name.size == 0)
        return name;
    const struct slice job = slice_head(name, strspn(name.data, "0123456789_+[]"));
    struct slice rest = slice_from(name, job.size);
    const bool has_command =
        is_number(slice_head(job, 1)) &&
        (slice_eat(&rest, ".") || slice_eat(&rest, ":") || slice_eat(&rest, "@"));
    return has_command && !is_number(rest) ? job : name;
}

struct slice job_stats_server(struct slice text)
{
    size_t size = 0;
    while (size < text.size && !strchr(".:@", text.data[size]))
        size++;
    return slice_head(text, is_number(slice_head(text, size)) ? 0 : size);
}

static struct job_stats_owner guess_owner(const char *id)
{
    const struct slice whole = slice_of(id);
    struct slice name, uid;
    if (!split_at_uid(whole, ':', &name, &uid) && !split_at_uid(whole, '@', &name, &uid) &&
        !(slice_cut_last(whole, ".", &name, &uid) && is_number(uid)) &&
        !split_at_uid(whole, '.', &name, &uid))
        return (struct job_stats_owner){ slice_head(whole, strcspn(id, ".:@")), MISSING };

    struct job_stats_owner owner = { without_command(name) };
    const bool may_be_cut =
        whole.size == JOB_STATS_ID_CUT_AT && uid.data + uid.size == id + whole.size;
    if (may_be_cut || !slice_to_i64(uid, &owner.uid) || owner.uid >= UINT32_MAX)
        owner.uid = MISSING;
    return owner;
}

struct job_stats_owner job_stats_owner(const char *id)
{
    struct job_stats_owner owner = guess_owner(id);
    struct slice rest = slice_from(slice_of(id), owner.name.size);
    if (slice_eat(&rest, "."))
        owner.server = job_stats_server(rest);
    return owner;
}
