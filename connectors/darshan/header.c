/* The header, which is never compressed: the format, and where each region is. */
#include "connectors/darshan/header.h"

enum {
    MAGIC = 6567223,
    FORMAT_BYTES = 8,
    SIGNATURE_BYTES = 16,
    NARROW_SLOTS = 16,
    NARROW_BYTES = 360,
    WIDE_SLOTS = 64,
    WIDE_BYTES = 1328,
};

#define SINCE_341 \
    (DARSHAN_BIT(DARSHAN_PNETCDF_VAR) | DARSHAN_BIT(DARSHAN_DFS) | DARSHAN_BIT(DARSHAN_DAOS))
#define SINCE_320                                                       \
    (SINCE_341 | DARSHAN_BIT(DARSHAN_H5D) | DARSHAN_BIT(DARSHAN_APXC) | \
     DARSHAN_BIT(DARSHAN_APMPI) | DARSHAN_BIT(DARSHAN_HEATMAP))

static const struct darshan_format formats[] = {
    { "3.00", .lacks = SINCE_320, .last_release = DARSHAN_RELEASE(3, 1, 8) },
    { "3.10", .lacks = SINCE_320, .last_release = DARSHAN_RELEASE(3, 1, 8) },
    { "3.20", .lacks = SINCE_341, .garbles_patterns = true },
    { "3.21", .lacks = SINCE_341 },
    { "3.41", .is_wide = true },
};

struct slot {
    struct darshan_extent extent;
    uint32_t version;
    bool is_partial;
};

static bool magic_reads_as(struct slice head, bool is_big_endian)
{
    return head.size >= SIGNATURE_BYTES &&
           cursor_value(&(struct cursor){ head.data + FORMAT_BYTES, is_big_endian }).u == MAGIC;
}

bool darshan_has_magic(struct slice head)
{
    return magic_reads_as(head, false) || magic_reads_as(head, true);
}

static const struct darshan_format *find_format(const struct darshan_log *log, struct error *err)
{
    const struct slice head = log->file->head;
    if (!darshan_has_magic(head)) {
        error_set(err, EIO, "%s: %s", log->name,
                  head.size < SIGNATURE_BYTES
                      ? "is too short to be a Darshan log"
                      : "is not a Darshan log, or its header was never written");
        return NULL;
    }
    const struct slice name = { head.data, strnlen(head.data, FORMAT_BYTES) };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (slice_is(name, formats[i].name))
            return &formats[i];
    error_set(err, EIO, "%s: has Darshan's log format %s; only 3.00 to 3.41 can be read", log->name,
              error_quote(name).text);
    return NULL;
}

static struct darshan_extent read_extent(struct cursor *cur, struct darshan_file *file)
{
    const uint64_t offset = cursor_value(cur).u;
    const uint64_t size = cursor_value(cur).u;
    if (size > 0)
        file->declared_size =
            MAX(file->declared_size, size > UINT64_MAX - offset ? UINT64_MAX : offset + size);
    return (struct darshan_extent){ offset, size };
}

/* `unknown` says what is unknown about the region, or is NULL if it just holds no I/O data. */
static void skip(struct arena *arena, struct darshan_log *log, const char *name,
                 const struct slot *slot, const char *unknown)
{
    if (slot->extent.size > 0)
        *vec_push(arena, &log->skipped) =
            (struct darshan_skipped){ name, slot->version, unknown ? unknown : "holds no I/O data",
                                      unknown != NULL };
}

static void set_region(struct arena *arena, struct darshan_log *log, enum darshan_module module,
                       const struct slot *slot)
{
    const struct darshan_module_info *info = &darshan_modules[module];
    log->regions[module] = (struct darshan_region){ slot->extent, slot->version };
    if (info->newest_version == 0) {
        skip(arena, log, info->name, slot, NULL);
        return;
    }
    if (slot->is_partial)
        log->partial |= DARSHAN_BIT(module);
    if (slot->version == 0 || slot->version > info->newest_version)
        skip(arena, log, info->name, slot, "unknown version");
    else if (slot->extent.size > 0)
        log->modules |= DARSHAN_BIT(module);
}

/* Returns the first offset that any slot gives, or 0. */
static uint64_t read_slots(struct arena *arena, struct darshan_log *log,
                           const struct darshan_format *format, struct cursor *extents,
                           uint64_t partial)
{
    const size_t count = format->is_wide ? WIDE_SLOTS : NARROW_SLOTS;
    struct cursor versions = { extents->at + count * 2 * sizeof(uint64_t), log->is_big_endian };
    uint32_t unassigned = (DARSHAN_BIT(DARSHAN_MODULE_COUNT) - 1) & ~format->lacks;
    uint64_t first_offset = 0;

    for (size_t i = 0; i < count; i++) {
        const struct slot slot = { read_extent(extents, log->file), cursor_u32(&versions),
                                   (partial >> i) & 1 };
        if (first_offset == 0)
            first_offset = slot.extent.offset;
        if (i > 0 && unassigned)
            set_region(arena, log, darshan_take(&unassigned), &slot);
        else if (slot.extent.size > 0)
            skip(arena, log, arena_printf(arena, "slot %zu", i), &slot, "unknown module");
    }
    return first_offset;
}

static int read_fields(struct arena *arena, struct darshan_log *log,
                       const struct darshan_format *format, struct darshan_extent *job,
                       struct error *err)
{
    const size_t header_size = format->is_wide ? WIDE_BYTES : NARROW_BYTES;
    if (log->file->head.size < header_size)
        return fail(err, EIO, "%s: is cut short in its header", log->name);

    struct cursor cur = { log->file->head.data + SIGNATURE_BYTES, log->is_big_endian };
    const uint8_t compression = (uint8_t)*cursor_skip(&cur, format->is_wide ? 8 : 4);
    if (compression > DARSHAN_UNCOMPRESSED)
        return fail(err, EIO, "%s: has the unknown compression %d", log->name, compression);
    log->compression = compression;

    const uint64_t partial = format->is_wide ? cursor_value(&cur).u : cursor_u32(&cur);
    log->file->names = read_extent(&cur, log->file);
    const uint64_t first_offset = read_slots(arena, log, format, &cur, partial);

    /* The job region has no entry of its own: it reaches up to whatever comes next. */
    uint64_t end = log->file->names.offset ? log->file->names.offset : first_offset;
    if (end == 0)
        end = (uint64_t)log->size_bytes;
    if (end <= header_size || end > (uint64_t)log->size_bytes)
        return fail(err, EIO, "%s: is cut short in its job region", log->name);
    *job = (struct darshan_extent){ header_size, end - header_size };
    return 0;
}

const struct darshan_format *darshan_read_header(struct arena *arena, struct darshan_log *log,
                                                 struct darshan_extent *job, struct error *err)
{
    const struct darshan_format *format = find_format(log, err);
    if (!format)
        return NULL;
    log->format = format->name;
    log->is_big_endian = magic_reads_as(log->file->head, true);
    return read_fields(arena, log, format, job, err) < 0 ? NULL : format;
}
