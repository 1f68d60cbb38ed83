#include "resolvers/jobstats/job_load.h"

#include "resolvers/jobstats/packing.h"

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
