#include "resolvers/jobstats/job_load.h"

#include "common/vec.h"
#include "resolvers/jobstats/packing.h"

#include <math.h>

#define PAGE_BITS 12

/* Those that are seldom zero come first, which makes for the fewest bytes when packed. */
static const size_t members[] = {
    offsetof(struct job_load, read_bytes),
    offsetof(struct job_load, write_bytes),
    offsetof(struct job_load, read_ops),
    offsetof(struct job_load, write_ops),
    offsetof(struct job_load, write_time.samples),
    offsetof(struct job_load, write_time.sum_us),
    offsetof(struct job_load, read_time.samples),
    offsetof(struct job_load, read_time.sum_us),
    offsetof(struct job_load, other_ops),
    offsetof(struct job_load, metadata_ops),
    offsetof(struct job_load, metadata_time.samples),
    offsetof(struct job_load, metadata_time.sum_us),
    offsetof(struct job_load, unsized_ops),
};
_Static_assert(COUNT_OF(members) * sizeof(int64_t) == sizeof(struct job_load), "list them all");

static int64_t *member_of(struct job_load *load, size_t i)
{
    return (int64_t *)(void *)((char *)load + members[i]);
}

static int64_t value_of(const struct job_load *load, size_t i)
{
    return *(const int64_t *)(const void *)((const char *)load + members[i]);
}

void job_load_add(struct job_load *sum, const struct job_load *load)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        count_add(member_of(sum, i), value_of(load, i));
}

void job_load_subtract(struct job_load *sum, const struct job_load *part)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (value_of(sum, i) != INT64_MAX)
            *member_of(sum, i) -= value_of(part, i);
}

int64_t job_load_bytes(const struct job_load *load)
{
    int64_t bytes = load->read_bytes;
    if (bytes == MISSING || load->write_bytes == MISSING)
        return MISSING;
    count_add(&bytes, load->write_bytes);
    return bytes;
}

int job_load_compare(const struct job_load *a, const struct job_load *b)
{
    const int64_t bytes_a = job_load_bytes(a), bytes_b = job_load_bytes(b);
    return bytes_a != bytes_b ? COMPARE(bytes_b, bytes_a)
                              : COMPARE(b->metadata_ops, a->metadata_ops);
}

int64_t job_load_measure(const struct job_load *load, enum load_measure measure)
{
    if (measure != MEASURE_REQUESTS)
        return measure == MEASURE_BYTES ? job_load_bytes(load) : load->metadata_ops;
    int64_t requests = load->read_ops;
    if (requests == MISSING)
        return MISSING;
    count_add(&requests, load->write_ops);
    count_add(&requests, MAX(load->other_ops, 0));
    return requests;
}

struct load_shares job_load_shares(const struct job_load *load, const struct job_load *total)
{
    double pct[LOAD_MEASURES];
    enum load_measure largest = MEASURE_BYTES;
    for (enum load_measure i = 0; i < LOAD_MEASURES; i++) {
        const int64_t part = job_load_measure(load, i), whole = job_load_measure(total, i);
        pct[i] = part != MISSING && whole > 0 ? 100 * (double)part / (double)whole : (double)NAN;
        if (isnan(pct[largest]) || pct[i] > pct[largest])
            largest = i;
    }
    return (struct load_shares){ pct[MEASURE_BYTES], pct[MEASURE_REQUESTS], pct[MEASURE_METADATA],
                                 pct[largest], largest };
}

/* An MDT has requests and bytes of its own where small files are kept on it, and those are shown.
 */
void job_load_mark_unsampled(struct job_load *load, unsigned roles)
{
    const bool has_osts = roles & 1U << TARGET_DATA;
    if (!(roles & 1U << TARGET_METADATA))
        load->metadata_ops = MISSING;
    if (!has_osts)
        load->other_ops = MISSING;
    if (job_load_bytes(load) != 0)
        return;
    if (!has_osts || load->unsized_ops)
        load->read_bytes = load->write_bytes = MISSING;
    if (!has_osts && !load->unsized_ops)
        load->read_ops = load->write_ops = MISSING;
}

struct job_load job_load_unmarked(struct job_load load)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        *member_of(&load, i) = MAX(value_of(&load, i), 0);
    return load;
}

/* A bit for each member that is not zero, and then those. Bytes are mostly whole pages, so each
 * number's lowest bit says whether it counts those. */
void job_load_pack(struct out *out, const struct job_load *load)
{
    unsigned present = 0;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        present |= (unsigned)(value_of(load, i) != 0) << i;
    pack_number(out, present);
    for (; present; present &= present - 1) {
        const uint64_t value = (uint64_t)value_of(load, (size_t)__builtin_ctz(present));
        pack_number(out, value % (1U << PAGE_BITS) ? value << 1 : value >> (PAGE_BITS - 1) | 1);
    }
}

struct job_load job_load_unpack(struct slice *bytes)
{
    struct job_load load = { 0 };
    unsigned present = (unsigned)(unpack_number(bytes) % (1U << COUNT_OF(members)));
    for (; present; present &= present - 1) {
        const uint64_t number = unpack_number(bytes);
        *member_of(&load, (size_t)__builtin_ctz(present)) =
            (int64_t)(number >> 1 << (number & 1 ? PAGE_BITS : 0));
    }
    return load;
}
