#include "connectors/darshan/records.h"

#include "connectors/darshan/impossible.h"
#include "connectors/darshan/region.h"

#include <inttypes.h>

enum {
    WORD = sizeof(union darshan_value),
    HEAD_FIELDS = 2, /* the id and the rank, with which every record starts */
    POOL_BYTES = 16,
    COMPONENT_BYTES = 7 * WORD + POOL_BYTES,
    HOST_BYTES = 64,
    SEGMENT_BYTES = 4 * WORD,
};

/* Darshan starts with bins of 0.1 s, and doubles them as the run goes on. */
#define MIN_BIN_S 1e-6
#define MAX_BIN_S 1e9

/* Fields that are stored in a row, and are copied in one go. */
struct run {
    uint8_t first, count;
};

/* Memory for the part of a record whose size varies. */
struct scratch {
    void *items;
    size_t size;
};

struct darshan_records {
    const struct darshan_log *log;
    struct region region;
    uint32_t version;
    int64_t count;
    struct darshan_record record;

    struct run runs[DARSHAN_MAX_FIELDS];
    size_t run_count;
    size_t stored_bytes;
    bool masks_patterns;
    union darshan_value values[DARSHAN_MAX_FIELDS];

    struct arena arena;
    struct scratch numbers, components;
    struct darshan_heatmap first_heatmap;
    int64_t segments_taken;
};

static void *reserve(struct darshan_records *r, struct scratch *scratch, size_t size)
{
    if (!scratch->items || size > scratch->size) {
        scratch->size = 2 * size + WORD;
        scratch->items = arena_alloc_raw(&r->arena, scratch->size, 1);
    }
    return scratch->items;
}

static int take(struct darshan_records *r, size_t size, struct cursor *cur, struct error *err)
{
    *cur = (struct cursor){ region_take(&r->region, size, err), r->log->is_big_endian };
    return cur->at ? 0 : -1;
}

static int take_numbers(struct darshan_records *r, int64_t *to, size_t count, struct error *err)
{
    struct cursor cur;
    if (take(r, count * WORD, &cur, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        to[i] = cursor_value(&cur).i;
    return 0;
}

static int check_count(const struct darshan_records *r, int64_t count, int64_t limit,
                       const char *what, struct error *err)
{
    if (count < 0)
        return region_fail(&r->region, err, EIO, "claims %" PRId64 " %s in record %" PRId64, count,
                           what, r->count);
    if (count > limit)
        return region_fail(&r->region, err, EFBIG,
                           "claims %" PRId64 " %s in record %" PRId64 "; the limit is %" PRId64,
                           count, what, r->count, limit);
    return 0;
}

/* Modules with fields. */

/* Works out this version's layout, and gives the fields that it lacks their values for good. */
static void plan_fields(struct darshan_records *r, const struct darshan_module_info *info)
{
    for (size_t i = HEAD_FIELDS; i < info->field_count; i++) {
        const struct darshan_field *field = &info->fields[i];
        if (field->type == DARSHAN_REAL)
            r->values[i].f = -1;
        else if (field->type == DARSHAN_INT)
            r->values[i].i = -1;
        if (r->version < field->since || (field->until && r->version > field->until))
            continue;

        const struct run *last = &r->runs[r->run_count ? r->run_count - 1 : 0];
        if ((size_t)last->first + last->count != i)
            r->runs[r->run_count++].first = (uint8_t)i;
        r->runs[r->run_count - 1].count++;
        r->stored_bytes += WORD;
    }
    r->record.values = r->values;
}

static void copy_run(struct darshan_records *r, struct run run, struct cursor *cur)
{
    const struct darshan_field *fields = darshan_modules[r->record.module].fields;
    memcpy(&r->values[run.first], cursor_skip(cur, run.count * (size_t)WORD),
           run.count * (size_t)WORD);
    const bool is_foreign = cur->is_big_endian != (BYTE_ORDER == BIG_ENDIAN);
    if (!is_foreign && !r->masks_patterns)
        return;
    for (size_t i = run.first; i < (size_t)run.first + run.count; i++) {
        if (r->masks_patterns && fields[i].is_pattern)
            r->values[i].i = -1;
        else if (is_foreign && fields[i].type != DARSHAN_BYTES)
            r->values[i].u = __builtin_bswap64(r->values[i].u);
    }
}

static int read_servers(struct darshan_records *r, struct error *err)
{
    const int64_t count = MAX(r->values[MDHIM_SERVERS].i, 1);
    if (check_count(r, count, DARSHAN_MAX_STRIPES, "servers", err) < 0)
        return -1;
    int64_t *servers = reserve(r, &r->numbers, (size_t)count * WORD);
    r->record.servers = servers;
    r->record.server_count = (size_t)count;
    return take_numbers(r, servers, (size_t)count, err);
}

static int read_fields(struct darshan_records *r, struct error *err)
{
    struct cursor cur;
    if (take(r, r->stored_bytes, &cur, err) < 0)
        return -1;
    r->values[0].u = r->record.id;
    r->values[1].i = r->record.rank;
    for (size_t i = 0; i < r->run_count; i++)
        copy_run(r, r->runs[i], &cur);

    if (r->record.module == DARSHAN_PNETCDF_FILE && r->version < 3)
        r->values[PNETCDF_FILE_OPENS].i = darshan_add(r->values[PNETCDF_FILE_INDEP_OPENS].i,
                                                      r->values[PNETCDF_FILE_COLL_OPENS].i);
    return r->record.module == DARSHAN_MDHIM ? read_servers(r, err) : 0;
}

/* LUSTRE. */

/* Reads the OSTs that follow the components, and assigns them to the components. */
static int read_osts(struct darshan_records *r, struct darshan_component *components, size_t count,
                     int64_t stripes, struct error *err)
{
    if (check_count(r, stripes, DARSHAN_MAX_STRIPES, "stripes", err) < 0)
        return -1;
    int64_t *osts = reserve(r, &r->numbers, (size_t)stripes * WORD);
    if (take_numbers(r, osts, (size_t)stripes, err) < 0)
        return -1;

    struct darshan_layout *layout = &r->record.layout;
    *layout = (struct darshan_layout){ components, count, osts };
    for (struct darshan_component *c = components; c < components + count; c++) {
        if (c->stripe_count > stripes - (int64_t)layout->ost_count)
            return region_fail(&r->region, err, EIO, "has too few OSTs in record %" PRId64,
                               r->count);
        c->osts = osts + layout->ost_count;
        c->ost_count = (size_t)MAX(c->stripe_count, 0);
        layout->ost_count += c->ost_count;
    }
    return 0;
}

static int read_plain_layout(struct darshan_records *r, struct error *err)
{
    enum {
        OSTS_IN_ALL,
        MDTS_IN_ALL,
        FIRST_OST,
        STRIPE_SIZE,
        STRIPE_COUNT,
        FACT_COUNT
    };
    int64_t facts[FACT_COUNT];
    if (take_numbers(r, facts, FACT_COUNT, err) < 0)
        return -1;
    struct darshan_component *only = reserve(r, &r->components, sizeof *only);
    *only = (struct darshan_component){ facts[STRIPE_SIZE], facts[STRIPE_COUNT], .pattern = -1,
                                        .flags = -1,        .end = -1,           .mirror_id = -1 };
    return read_osts(r, only, 1, only->stripe_count, err);
}

static void read_component(struct cursor *cur, struct darshan_component *component)
{
    *component = (struct darshan_component){ .stripe_size = cursor_value(cur).i };
    component->stripe_count = cursor_value(cur).i;
    component->pattern = cursor_value(cur).i;
    component->flags = cursor_value(cur).i;
    component->start = cursor_value(cur).i;
    component->end = cursor_value(cur).i;
    component->mirror_id = cursor_value(cur).i;
    memcpy(component->pool, cursor_skip(cur, POOL_BYTES), POOL_BYTES);
}

static int read_progressive_layout(struct darshan_records *r, struct error *err)
{
    struct cursor cur;
    if (take(r, 2 * WORD, &cur, err) < 0)
        return -1;
    const int64_t count = cursor_value(&cur).i;
    const int64_t stripes = cursor_value(&cur).i;
    r->record.layout = (struct darshan_layout){ 0 };
    if (count < 1)
        return 0;
    if (check_count(r, count, DARSHAN_MAX_COMPONENTS, "components", err) < 0 ||
        take(r, (size_t)count * COMPONENT_BYTES, &cur, err) < 0)
        return -1;

    /* A size of -1 marks where the components that the file really uses end. */
    struct darshan_component *components =
        reserve(r, &r->components, (size_t)count * sizeof *components);
    size_t used = 0;
    for (; used < (size_t)count; used++) {
        read_component(&cur, &components[used]);
        if (components[used].stripe_size == -1)
            break;
    }
    return read_osts(r, components, used, stripes, err);
}

/* HEATMAP. */

/* Before Darshan 3.4.4 a rank could end up with one bin more or fewer than the first. */
static void fix_bin_count(struct darshan_records *r, struct darshan_heatmap *map)
{
    if (r->count == 1)
        r->first_heatmap = *map;
    const size_t usual = r->first_heatmap.bin_count;
    if (r->log->release_number < DARSHAN_RELEASE(3, 4, 4) &&
        map->bin_width_s == r->first_heatmap.bin_width_s &&
        (map->bin_count + 1 == usual || map->bin_count == usual + 1))
        map->bin_count = usual;
}

static int read_heatmap(struct darshan_records *r, struct error *err)
{
    struct cursor cur;
    if (take(r, 4 * WORD, &cur, err) < 0) /* the last two were pointers in the writer */
        return -1;
    const double width_s = cursor_value(&cur).f;
    const int64_t claimed = cursor_value(&cur).i;
    if (check_count(r, claimed, DARSHAN_MAX_BINS, "bins", err) < 0)
        return -1;

    if (claimed > 0 && !(width_s >= MIN_BIN_S && width_s <= MAX_BIN_S))
        return region_fail(&r->region, err, EIO, "claims bins of %g s in record %" PRId64, width_s,
                           r->count);

    const size_t count = (size_t)claimed;
    int64_t *written = reserve(r, &r->numbers, 2 * (count + 1) * WORD);
    int64_t *read = written + count + 1;
    written[count] = read[count] = 0; /* for a record that is one short */
    if (take_numbers(r, written, count, err) < 0 || take_numbers(r, read, count, err) < 0)
        return -1;
    r->record.heatmap = (struct darshan_heatmap){ width_s, count, read, written };
    fix_bin_count(r, &r->record.heatmap);
    return 0;
}

/* DXT. */

static int read_trace(struct darshan_records *r, struct error *err)
{
    struct cursor cur;
    if (take(r, WORD + HOST_BYTES + 2 * WORD, &cur, err) < 0)
        return -1;
    struct darshan_trace trace = { 0 };
    cursor_skip(&cur, WORD); /* whether other ranks have the file too */
    memcpy(trace.host, cursor_skip(&cur, HOST_BYTES), HOST_BYTES);
    trace.write_count = cursor_value(&cur).i;
    trace.read_count = cursor_value(&cur).i;

    const int64_t limit = DARSHAN_MAX_REGION_BYTES / SEGMENT_BYTES;
    if (check_count(r, trace.write_count, limit, "writes", err) < 0 ||
        check_count(r, trace.read_count, limit, "reads", err) < 0)
        return -1;
    r->record.trace = trace;
    r->segments_taken = 0;
    return 0;
}

int darshan_next_segment(struct darshan_records *records, struct darshan_segment *segment,
                         struct error *err)
{
    const struct darshan_trace *trace = &records->record.trace;
    const int64_t index = records->segments_taken;
    if (index == trace->write_count + trace->read_count)
        return 0;

    const bool is_mpiio = records->record.module == DARSHAN_DXT_MPIIO;
    const bool has_thread = records->version >= (is_mpiio ? 3 : 2);
    struct cursor cur;
    if (take(records, has_thread ? SEGMENT_BYTES + WORD : SEGMENT_BYTES, &cur, err) < 0)
        return -1;
    records->segments_taken++;

    segment->is_write = index < trace->write_count;
    segment->index = segment->is_write ? index : index - trace->write_count;
    segment->offset = cursor_value(&cur).i;
    segment->length = cursor_value(&cur).i;
    segment->start_s = cursor_value(&cur).f;
    segment->end_s = cursor_value(&cur).f;
    segment->has_thread = has_thread;
    segment->thread = has_thread ? cursor_value(&cur).u : 0;
    if (is_mpiio && records->version == 1)
        segment->offset = -1;
    return 1;
}

/* Every module. */

static int read_head(struct darshan_records *r, struct error *err)
{
    struct cursor cur;
    if (++r->count > DARSHAN_MAX_RECORDS)
        return region_fail(&r->region, err, EFBIG, "is past the limit of %d records",
                           DARSHAN_MAX_RECORDS);
    if (take(r, HEAD_FIELDS * WORD, &cur, err) < 0)
        return -1;
    r->record.id = cursor_value(&cur).u;
    r->record.rank = cursor_value(&cur).i;
    if (r->record.rank < DARSHAN_SHARED || r->record.rank > INT32_MAX)
        return region_fail(&r->region, err, EIO, "claims rank %" PRId64 " in record %" PRId64,
                           r->record.rank, r->count);
    r->record.longest_s = darshan_longest_s(r->log, r->record.rank);
    return 0;
}

static int read_body(struct darshan_records *r, struct error *err)
{
    switch (r->record.module) {
    case DARSHAN_LUSTRE:
        return r->version == 1 ? read_plain_layout(r, err) : read_progressive_layout(r, err);
    case DARSHAN_HEATMAP:
        return read_heatmap(r, err);
    case DARSHAN_DXT_POSIX:
    case DARSHAN_DXT_MPIIO:
        return read_trace(r, err);
    default:
        return read_fields(r, err);
    }
}

/* The first POSIX version mixed stream I/O into its counters, where it cannot be told apart. */
static bool mixes_in_streams(const struct darshan_records *r)
{
    return r->record.module == DARSHAN_POSIX && r->values[POSIX_FOPENS].i > 0;
}

int darshan_next(struct darshan_records *records, const struct darshan_record **record,
                 struct error *err)
{
    if (!records)
        return -1;
    int more;
    struct darshan_segment unwanted;
    while ((more = darshan_next_segment(records, &unwanted, err)) > 0)
        ;
    while (more == 0 && (more = region_want(&records->region, 1, err)) > 0) {
        if (read_head(records, err) < 0 || read_body(records, err) < 0)
            return -1;
        more = !mixes_in_streams(records);
    }
    *record = &records->record;
    return more;
}

struct darshan_records *darshan_records_open(const struct darshan_log *log,
                                             enum darshan_module module, struct error *err)
{
    if (darshan_check_whole(log, err) < 0)
        return NULL;
    struct darshan_records *records = calloc(1, sizeof *records);
    if (!records) {
        error_set(err, EFBIG, "%s: out of memory", log->name);
        return NULL;
    }
    const struct darshan_module_info *info = &darshan_modules[module];
    const struct darshan_region region =
        darshan_has(log, module) ? log->regions[module] : (struct darshan_region){ 0 };
    records->log = log;
    records->version = region.version;
    records->record.module = module;
    records->masks_patterns = region.caveats & DARSHAN_BIT(DARSHAN_CAVEAT_GARBLED_PATTERNS);
    if (info->fields)
        plan_fields(records, info);
    if (region_open(&records->region, log, region.extent, info->name, err) < 0)
        darshan_records_close(&records);
    return records;
}

void darshan_records_close(struct darshan_records **records)
{
    if (!*records)
        return;
    region_close(&(*records)->region);
    arena_free(&(*records)->arena);
    free(*records);
    *records = NULL;
}

int darshan_each(const struct darshan_log *log, enum darshan_module module, darshan_visit *visit,
                 void *context, struct error *err)
{
    AUTO_RECORDS struct darshan_records *records = darshan_records_open(log, module, err);
    const struct darshan_record *record;
    int more;
    while ((more = darshan_next(records, &record, err)) > 0)
        if (visit(context, record, err) < 0)
            return fail_within(err, "%s", log->name);
    return more;
}
