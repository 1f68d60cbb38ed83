/* A record is its two enums as a byte each, each number as it lies in memory, and then each string
 * as a tag and, if the tag says that there is one, its bytes and a NUL. */
#include "resolvers/jobs/pack.h"

#include "common/map.h"

/* clang-format off */
#define NUMBERS(FIELD) \
    FIELD(uid) FIELD(submit_s) FIELD(start_s) FIELD(end_s) FIELD(elapsed_s) FIELD(node_count) \
    FIELD(cpu_count) FIELD(suspended_s)
#define TEXTS(FIELD) \
    FIELD(id) FIELD(raw_id) FIELD(step) FIELD(system) FIELD(name) FIELD(user) FIELD(account) \
    FIELD(partition) FIELD(state) FIELD(exit_code) FIELD(nodes) FIELD(server) FIELD(further)
/* clang-format on */

#define NAME(member) " " #member
#define OFFSET(member) offsetof(struct job_record, member),

const char job_pack_layout[] = "phase, logged_as, numbers:" NUMBERS(NAME) ", texts:" TEXTS(NAME);
static const size_t numbers[] = { NUMBERS(OFFSET) };
static const size_t texts[] = { TEXTS(OFFSET) };

#define NUMBER(member) { #member, offsetof(struct job_record, member), false },
#define TEXT(member) { #member, offsetof(struct job_record, member), true },

const struct job_field job_fields[] = { TEXTS(TEXT) NUMBERS(NUMBER){ 0 } };

void job_pack(struct out *out, const struct job_record *record)
{
    out_char(out, (char)record->phase);
    out_char(out, (char)record->logged_as);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        out_bytes(out, (const char *)record + numbers[i], sizeof(int64_t));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text;
        memcpy(&text, (const char *)record + texts[i], sizeof text);
        out_char(out, text ? '+' : '-');
        if (text)
            out_bytes(out, text, strlen(text) + 1);
    }
}

uint64_t job_records_digest(const struct job_records *records, uint64_t digest)
{
    vec_each(const struct job_record, record, records) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct out packed = out_to_memory(&scratch);
        job_pack(&packed, record);
        digest = hash_bytes(out_contents(&packed), digest);
    }
    return digest;
}

int job_pack_each(void *out, const struct job_record *record, struct error *err)
{
    job_pack(out, record);
    return out_check(out, err);
}

static bool take_text(struct slice *bytes, const char **text)
{
    *text = NULL;
    if (slice_eat(bytes, "-"))
        return true;
    const char *end = slice_eat(bytes, "+") ? memchr(bytes->data, '\0', bytes->size) : NULL;
    if (!end)
        return false;
    *text = bytes->data;
    *bytes = slice_from(*bytes, (size_t)(end - bytes->data) + 1);
    return true;
}

static bool take_record(struct slice *bytes, struct job_record *record)
{
    if (bytes->size < 2 + COUNT_OF(numbers) * sizeof(int64_t))
        return false;
    record->phase = (enum job_phase)bytes->data[0];
    record->logged_as = (enum job_logged_as)bytes->data[1];
    *bytes = slice_from(*bytes, 2);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        memcpy((char *)record + numbers[i], bytes->data, sizeof(int64_t));
        *bytes = slice_from(*bytes, sizeof(int64_t));
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text;
        if (!take_text(bytes, &text))
            return false;
        memcpy((char *)record + texts[i], &text, sizeof text);
    }
    return record->id != NULL;
}

int job_unpack_next(struct slice *bytes, struct job_record *record, struct error *err)
{
    if (!take_record(bytes, record))
        return fail(err, EIO, "the cache holds a damaged job record; delete the cache folder");
    return 0;
}

int job_unpack(struct arena *arena, struct slice bytes, struct job_records *records,
               struct error *err)
{
    while (bytes.size > 0)
        if (job_unpack_next(&bytes, vec_push(arena, records), err) < 0)
            return -1;
    return 0;
}

struct job_record job_record_copy(struct arena *arena, const struct job_record *record)
{
    struct job_record copy = *record;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text;
        memcpy(&text, (const char *)record + texts[i], sizeof text);
        text = arena_strdup(arena, text);
        memcpy((char *)&copy + texts[i], &text, sizeof text);
    }
    return copy;
}
