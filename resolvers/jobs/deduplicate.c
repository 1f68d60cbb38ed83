/* Dropping repeated and outdated records, and joining the parts of a run that was cut. */
#include "resolvers/jobs/assemble.h"

struct entry {
    struct job_record record;
    struct slice key;
    size_t order;
};

struct slice job_record_key(const struct job_record *record)
{
    struct slice key = slice_of(record->raw_id ? record->raw_id : record->id);
    slice_cut(key, "[", &key, NULL); /* a range shrinks as its tasks start */
    return key;
}

static int compare_tasks(const struct entry *a, const struct entry *b)
{
    int order = slice_compare(a->key, b->key);
    order = order ? order : job_texts_compare(a->record.system, b->record.system);
    return order ? order : job_texts_compare(a->record.step, b->record.step);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const struct job_record *x = &a->record, *y = &b->record;
    int order = compare_tasks(a, b);
    order = order ? order : COMPARE(job_record_moment_s(x), job_record_moment_s(y));
    order = order ? order : COMPARE(job_record_is_over(x), job_record_is_over(y));
    return order ? order : COMPARE(a->order, b->order);
}

static bool is_outdated(const struct job_record *record, const struct job_record *next)
{
    const int64_t moment_s = job_record_moment_s(record);
    return !job_record_is_over(record) || moment_s == MISSING ||
           moment_s == job_record_moment_s(next);
}

/* Whether both are parts of one run, which `sacct -T` cuts at the edges of each dump's window. Each
 * part has the state that the job had when its dump was made. A requeue changes a run's submission
 * time, but a step's is only its start. Only a scheduler with raw ids cuts runs. */
static bool is_earlier_part(const struct job_record *part, const struct job_record *next)
{
    if (part->logged_as != JOB_LOGGED_AS_RAW_ID || part->start_s == MISSING ||
        part->end_s == MISSING || next->start_s <= part->start_s)
        return false;
    if (job_record_is_over(part) && part->end_s <= next->start_s &&
        job_texts_compare(part->state, next->state) != 0)
        return false;
    const bool has_submit = !part->step && part->submit_s != MISSING && next->submit_s != MISSING;
    if (has_submit)
        return part->submit_s == next->submit_s;
    return part->end_s >= next->start_s && job_texts_compare(part->nodes, next->nodes) == 0 &&
           job_texts_compare(part->user, next->user) == 0;
}

static void join_parts(const struct job_record *part, struct job_record *next)
{
    if (job_record_is_over(part) && part->end_s >= next->end_s) { /* it holds all of the other */
        *next = *part;
        return;
    }
    const int64_t suspended_s = part->end_s <= next->start_s ? MAX(part->suspended_s, 0) : 0;
    if (next->elapsed_s != MISSING)
        next->elapsed_s += MAX(next->start_s - part->start_s - suspended_s, 0);
    if (next->suspended_s != MISSING)
        next->suspended_s += suspended_s;
    next->start_s = part->start_s;
    next->submit_s = part->submit_s;
}

void job_records_deduplicate(struct arena *arena, struct job_records *records)
{
    const size_t count = records->count;
    struct entry *entries = arena_array(arena, struct entry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){ records->items[i], job_record_key(&records->items[i]), i };
    sort_items(entries, count, sizeof *entries, compare_entries);

    records->count = 0;
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        struct job_record *record = &entry->record;
        const bool has_next = entry + 1 < entries + count && compare_tasks(entry, entry + 1) == 0;
        if (has_next && is_earlier_part(record, &entry[1].record)) {
            join_parts(record, &entry[1].record);
        } else if (!has_next || !is_outdated(record, &entry[1].record)) {
            if (!job_record_is_over(record))
                record->end_s = MISSING;
            records->items[records->count++] = *record;
        }
    }
}
