/* darshan_handmade.h: logs put together byte by byte, in the shapes that the demo's writer never
 * makes, and a way to read all that is in one. For the unit tests and the fuzzer. */
#pragma once

#include "common/out.h"
#include "connectors/darshan/layouts.h"
#include "connectors/darshan/names.h"
#include "connectors/darshan/totals.h"

#include <endian.h>

/* A log with one module. What is left zero gets a plain value. */
struct handmade {
    const char *format;
    bool is_big_endian;
    const char *metadata;
    const char *command;
    struct slice names;

    size_t slot;
    uint32_t version;
    bool is_partial;
    struct slice content;

    enum darshan_compression compression;
    struct slice (*compress)(struct arena *arena, struct slice content); /* NULL for none */
};

static inline void put_number(struct out *out, bool is_big_endian, uint64_t value, size_t size)
{
    const uint64_t stored = is_big_endian ? htobe64(value) : htole64(value);
    out_bytes(out, (const char *)&stored + (is_big_endian ? sizeof stored - size : 0), size);
}

static inline void put_padded(struct out *out, const char *text, size_t size)
{
    out_commit(out, strncpy(out_reserve(out, size), text, size) + size);
}

static inline struct slice handmade_job(struct arena *arena, const struct handmade *log,
                                        bool is_wide)
{
    /* The uid, the start and the end with their nanoseconds, the processes and the job id. */
    static const uint64_t facts[] = { 1000, 1700000000, 250000000, 1700000060, 750000000, 4, 77 };
    struct out out = out_to_memory(arena);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (is_wide || (i != 2 && i != 4))
            put_number(&out, log->is_big_endian, facts[i], 8);
    put_padded(&out, log->metadata ? log->metadata : "", 1024);
    out_str(&out, log->command ? log->command : "app\nlustre\t/scratch");
    return out_contents(&out);
}

static inline struct slice handmade_log(struct arena *arena, struct handmade log)
{
    const char *format = log.format ? log.format : "3.41";
    const bool is_wide = strcmp(format, "3.41") == 0, big = log.is_big_endian;
    const size_t slots = is_wide ? 64 : 16;
    struct slice regions[] = { handmade_job(arena, &log, is_wide), log.names, log.content };
    for (size_t i = 0; log.compress && i < COUNT_OF(regions); i++)
        regions[i] = log.compress(arena, regions[i]);

    struct out out = out_to_memory(arena);
    put_padded(&out, format, 8);
    put_number(&out, big, 6567223, 8);
    put_number(&out, false, log.compress ? log.compression : DARSHAN_UNCOMPRESSED, is_wide ? 8 : 4);
    put_number(&out, big, (uint64_t)log.is_partial << log.slot, is_wide ? 8 : 4);
    const size_t names_at = (is_wide ? 1328 : 360) + regions[0].size;
    put_number(&out, big, names_at, 8);
    put_number(&out, big, regions[1].size, 8);
    for (size_t i = 0; i < slots; i++) {
        put_number(&out, big, i == log.slot ? names_at + regions[1].size : 0, 8);
        put_number(&out, big, i == log.slot ? regions[2].size : 0, 8);
    }
    for (size_t i = 0; i < slots; i++)
        put_number(&out, big, i == log.slot ? log.version : 0, 4);
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        if (regions[i].size > 0)
            out_bytes(&out, regions[i].data, regions[i].size);
    return out_contents(&out);
}

/* Goes through every part of the reader, and sums up what it gave. */
struct walk {
    struct arena arena;
    struct darshan_names names;
    struct darshan_layouts layouts;
    uint64_t digest;
};

static inline void walk_note(struct walk *walk, const void *items, size_t count, size_t size)
{
    walk->digest = hash_bytes((struct slice){ items, count * size }, walk->digest);
}

static inline void walk_record(struct walk *walk, const struct darshan_log *log,
                               const struct darshan_record *r)
{
    const char *name = darshan_name(&walk->names, r->id);
    const struct darshan_mount *mount = darshan_mount_of(log, name);
    walk->digest = hash_bytes(slice_of(name), walk->digest + r->id + (uint64_t)r->rank);
    walk->digest = hash_bytes(slice_of(mount ? mount->type : NULL), walk->digest);
    walk_note(walk, r->values, darshan_modules[r->module].field_count, sizeof *r->values);
    walk_note(walk, r->servers, r->server_count, sizeof *r->servers);
    walk_note(walk, r->heatmap.read_bytes, r->heatmap.bin_count, sizeof(int64_t));
    walk_note(walk, r->heatmap.write_bytes, r->heatmap.bin_count, sizeof(int64_t));

    const struct darshan_layout *layout = darshan_layout_of(&walk->layouts, r->id);
    if (r->module == DARSHAN_LUSTRE && layout && layout->ost_count < 1000) {
        int64_t osts[1000];
        walk_note(walk, osts, darshan_osts_at(layout, r->rank, INT32_MAX, osts), sizeof *osts);
    }
}

static inline int walk_module(struct walk *walk, const struct darshan_log *log,
                              enum darshan_module module, struct error *err)
{
    const bool has_totals = DARSHAN_IO_MODULES & DARSHAN_BIT(module);
    AUTO_RECORDS struct darshan_records *records = darshan_records_open(log, module, err);
    struct darshan_totals totals = { 0 };
    const struct darshan_record *record;
    struct darshan_segment segment;
    int more;
    while ((more = darshan_next(records, &record, err)) > 0) {
        walk_record(walk, log, record);
        while ((more = darshan_next_segment(records, &segment, err)) > 0)
            walk_note(walk, &segment.offset, 1, sizeof segment.offset);
        if (more < 0 ||
            (has_totals && darshan_totals_add(&walk->arena, &totals, record, 0, err) < 0))
            return -1;
    }
    struct darshan_file_count counts[DARSHAN_FILE_CLASS_COUNT];
    darshan_totals_count_files(&totals, counts);
    walk_note(walk, counts, 1, sizeof counts);
    return more == 0 && has_totals
               ? darshan_perf_load(log, module, &(struct darshan_perf){ 0 }, err)
               : more;
}

static inline int walk_log(const struct darshan_log *log, uint64_t *digest, struct error *err)
{
    struct walk walk = { 0 };
    int status = log ? darshan_names_load(log, &walk.arena, &walk.names, err) : -1;
    if (status == 0)
        status = darshan_layouts_load(log, &walk.arena, &walk.layouts, err);
    for (uint32_t left = status == 0 ? log->modules : 0; left && status == 0;)
        status = walk_module(&walk, log, darshan_take(&left), err);
    arena_free(&walk.arena);
    *digest = walk.digest;
    return status;
}

static inline int walk_bytes(struct slice bytes, uint64_t *digest, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_DARSHAN struct darshan_log *log = darshan_open_memory(&arena, bytes, "t.darshan", err);
    return walk_log(log, digest, err);
}
