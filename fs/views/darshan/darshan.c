/* The folders of a job's Darshan logs, and the documents in them. */
#include "fs/views/darshan/darshan.h"

#include "common/number.h"
#include "resolvers/jobs/job.h"

#include <inttypes.h>

static int find_job(struct view *view, struct darshan_job *job, struct error *err)
{
    return darshan_job_find(view->req, view_arg(view, "job"), view_arg(view, "log"), job, err);
}

int darshan_view_job(struct view *view, struct darshan_job *job, struct error *err)
{
    const int is_found = find_job(view, job, err);
    if (is_found == 0)
        return fail(err, ENOENT, "job %s has no such Darshan log", view_arg(view, "job"));
    return is_found < 0 ? -1 : 0;
}

int darshan_view_exists(struct view *view, struct error *err)
{
    struct darshan_job job;
    const int is_found = find_job(view, &job, err);
    const uint32_t modules = (uint32_t)view->route->variant;
    return is_found <= 0 ? is_found : modules == DARSHAN_ALL_LOGS || darshan_job_has(&job, modules);
}

int darshan_view_each(struct view *view, darshan_part_visit *visit, void *context,
                      struct error *err)
{
    struct darshan_job job;
    if (darshan_view_job(view, &job, err) < 0)
        return -1;
    return darshan_job_each(&job, (uint32_t)view->route->variant, visit, context, err);
}

void darshan_csv_caveats(struct csv *csv, uint32_t caveats)
{
    csv_empty(csv);
    for (size_t i = 0; caveats >> i; i++) {
        if (!(caveats & DARSHAN_BIT(i)))
            continue;
        out_str(csv->out, darshan_caveats[i].key);
        if (caveats >> (i + 1))
            out_char(csv->out, ' ');
    }
}

void darshan_csv_numbers(struct csv *csv, const int64_t *numbers, size_t count)
{
    csv_empty(csv);
    for (size_t i = 0; i < count; i++) {
        char *to = out_reserve(csv->out, 1 + NUMBER_MAX);
        *to = ' ';
        out_commit(csv->out, number_i64(to + (i > 0), numbers[i]));
    }
}

static int list_logs(struct view *view, struct names *names, struct error *err)
{
    struct darshan_job job;
    const int is_found = darshan_job_find(view->req, view_arg(view, "job"), NULL, &job, err);
    for (size_t i = 0; is_found > 0 && i < job.log_count; i++)
        names_add(view->arena, names, job.logs[i].name);
    return is_found < 0 ? -1 : 0;
}

/* Ends a module's object with how far its figures can be trusted. */
static void end_module(struct json *json, uint32_t caveats)
{
    json_bool(json, "partial", caveats & DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL));
    json_array(json, "caveats");
    for (size_t i = 0; i < DARSHAN_CAVEAT_COUNT; i++)
        if (caveats & DARSHAN_BIT(i))
            json_text(json, NULL, darshan_caveats[i].key);
    json_end(json);
    json_end(json);
}

/* perf.json */

static void put_module_perf(struct json *json, const struct darshan_perf *perf)
{
    json_int(json, "total_bytes", perf->total_bytes);
    json_real(json, "agg_time_by_slowest", perf->time_s);
    json_real(json, "agg_perf_by_slowest", perf->mib_per_s);
    json_int(json, "read_bytes", perf->read_bytes);
    json_int(json, "write_bytes", perf->write_bytes);
    json_real(json, "slowest_rank_io_time", perf->slowest_rank_io_time_s);
    json_real(json, "slowest_rank_meta_only_time", perf->slowest_rank_meta_time_s);
    json_real(json, "slowest_rank_rw_only_time", perf->slowest_rank_rw_time_s);
    json_int(json, "slowest_rank", perf->slowest_rank);
    json_real(json, "time_by_slowest", perf->shared_time_s);
}

static void put_log_perf(struct json *json, const struct darshan_log_perf *log)
{
    json_object(json, NULL);
    json_text(json, "name", log->name);
    json_text(json, "exe", log->exe);
    json_int(json, "nprocs", log->nprocs);
    json_time(json, "start", log->start_s);
    json_time(json, "end", log->end_s);
    json_bool(json, "partial", log->is_partial);
    json_object(json, "modules");
    for (uint32_t left = log->modules; left;) {
        const enum darshan_module module = darshan_take(&left);
        json_object(json, darshan_modules[module].key);
        put_module_perf(json, &log->perf[module]);
        end_module(json, log->caveats[module]);
    }
    json_end(json);
    json_names(json, "skipped_modules", &log->skipped);
    json_end(json);
}

static void put_combined_perf(struct json *json, const struct darshan_combined_perf *perf)
{
    json_int(json, "total_bytes", perf->total_bytes);
    json_real(json, "agg_time_by_slowest", perf->time_s);
    json_real(json, "agg_perf_by_slowest", perf->mib_per_s);
    json_int(json, "read_bytes", perf->read_bytes);
    json_int(json, "write_bytes", perf->write_bytes);
}

static int perf_json(struct view *view, struct json *json, struct error *err)
{
    struct darshan_job job;
    struct darshan_job_perf perf;
    if (darshan_view_job(view, &job, err) < 0 || darshan_job_perf(&job, &perf, err) < 0)
        return -1;
    json_text(json, "jobid", job.id);
    json_bool(json, "partial", perf.is_partial);
    json_object(json, "modules");
    for (uint32_t left = perf.modules; left;) {
        const enum darshan_module module = darshan_take(&left);
        json_object(json, darshan_modules[module].key);
        put_combined_perf(json, &perf.perf[module]);
        end_module(json, perf.caveats[module]);
    }
    json_end(json);
    json_array(json, "logs");
    vec_each(const struct darshan_log_perf, log, &perf.logs)
        put_log_perf(json, log);
    json_end(json);
    const struct job *whole = job_find(view->req, view_arg(view, "job"), err);
    if (!whole)
        return -1;
    const char *ambiguity = view_arg(view, "log") ? NULL : job_ambiguity_note(view->req, whole);
    if (ambiguity)
        json_text(json, "notes", ambiguity);
    return 0;
}

/* header.json */

static void put_metadata(struct json *json, const struct darshan_part *part)
{
    struct map keys = { 0 }; /* JSON has no place for a key that is repeated */
    json_object(json, "metadata");
    vec_each(const struct darshan_metadatum, datum, &part->log->metadata)
        if (map_add(part->arena, &keys, slice_of(datum->key)))
            json_text(json, datum->key, datum->value);
    json_end(json);
}

static void put_region(struct json *json, enum darshan_module module,
                       const struct darshan_region *region)
{
    json_object(json, darshan_modules[module].key);
    json_text(json, "name", darshan_modules[module].name);
    json_int(json, "version", region->version);
    json_u64(json, "stored_bytes", region->extent.size);
    end_module(json, region->caveats);
}

static void put_modules(struct json *json, const struct darshan_log *log)
{
    uint32_t caveats = 0;
    json_object(json, "modules");
    for (uint32_t left = log->modules | log->partial; left;) {
        const enum darshan_module module = darshan_take(&left);
        put_region(json, module, &log->regions[module]);
        caveats |= log->regions[module].caveats;
    }
    json_end(json);
    json_object(json, "caveats");
    for (size_t i = 0; i < DARSHAN_CAVEAT_COUNT; i++)
        if (caveats & DARSHAN_BIT(i))
            json_text(json, darshan_caveats[i].key, darshan_caveats[i].meaning);
    json_end(json);
}

static void put_skipped(struct json *json, const struct darshan_log *log)
{
    json_array(json, "skipped_modules");
    vec_each(const struct darshan_skipped, skipped, &log->skipped) {
        json_object(json, NULL);
        json_text(json, "name", skipped->name);
        json_int(json, "version", skipped->version);
        json_text(json, "reason", skipped->reason);
        json_end(json);
    }
    json_end(json);
}

static void put_run(struct json *json, const struct darshan_part *part)
{
    const struct darshan_log *log = part->log;
    json_text(json, "jobid", arena_printf(part->arena, "%" PRId64, log->jobid));
    json_int(json, "uid", log->uid);
    json_text(json, "exe", log->exe);
    json_int(json, "nprocs", log->nprocs);
    json_time(json, "start", log->start_s);
    json_time(json, "end", log->end_s);
    json_int(json, "start_time", log->start_s);
    json_int(json, "end_time", log->end_s);
    json_real(json, "run_time_s", log->run_time_s);
}

static int put_header(void *context, const struct darshan_part *part, UNUSED struct error *err)
{
    static const char *const compressions[] = {
        [DARSHAN_ZLIB] = "ZLIB", [DARSHAN_BZIP2] = "BZIP2", [DARSHAN_UNCOMPRESSED] = "NONE"
    };
    struct json *json = context;
    const struct darshan_log *log = part->log;
    json_object(json, NULL);
    json_text(json, "name", part->entry->name);
    put_run(json, part);
    json_text(json, "version", log->format);
    json_text(json, "compression", compressions[log->compression]);
    json_text(json, "byte_order", log->is_big_endian ? "big" : "little");
    json_int(json, "size_bytes", log->size_bytes);
    json_text(json, "path", part->entry->path);
    put_metadata(json, part);
    json_bool(json, "partial", log->partial);
    put_modules(json, log);
    put_skipped(json, log);
    json_end(json);
    return 0;
}

static int header_json(struct view *view, struct json *json, struct error *err)
{
    struct darshan_job job;
    if (darshan_view_job(view, &job, err) < 0)
        return -1;
    json_text(json, "jobid", job.id);
    json_array(json, "logs");
    if (darshan_job_each(&job, DARSHAN_ALL_LOGS, put_header, json, err) < 0)
        return -1;
    json_end(json);
    return 0;
}

/* totals.json */

static void put_counters(struct json *json, enum darshan_module module,
                         const union darshan_value *values, uint32_t caveats)
{
    const struct darshan_module_info *info = &darshan_modules[module];
    json_object(json, "counters");
    for (size_t i = 0; i < info->field_count; i++) {
        const struct darshan_field *field = &info->fields[i];
        if (!darshan_is_counter(field))
            continue;
        if (field->type == DARSHAN_REAL)
            json_real(json, field->name, values[i].f);
        else if (field->type == DARSHAN_ID)
            json_u64(json, field->name, values[i].u);
        else
            json_int(json, field->name, darshan_is_garbled(field, caveats) ? MISSING : values[i].i);
    }
    json_end(json);
}

static void put_file_counts(struct json *json, const struct darshan_totals *totals)
{
    static const char *const keys[DARSHAN_FILE_CLASS_COUNT] = {
        [DARSHAN_FILES_TOTAL] = "total",           [DARSHAN_FILES_READ_ONLY] = "read_only",
        [DARSHAN_FILES_WRITE_ONLY] = "write_only", [DARSHAN_FILES_READ_WRITE] = "read_write",
        [DARSHAN_FILES_UNIQUE] = "unique",         [DARSHAN_FILES_SHARED] = "shared",
    };
    struct darshan_file_count counts[DARSHAN_FILE_CLASS_COUNT];
    darshan_totals_count_files(totals, counts);
    json_object(json, "files");
    for (size_t i = 0; i < DARSHAN_FILE_CLASS_COUNT; i++) {
        json_object(json, keys[i]);
        json_int(json, "count", counts[i].files);
        json_int(json, "bytes", counts[i].bytes);
        json_int(json, "max_offset", counts[i].max_offset);
        json_end(json);
    }
    json_end(json);
}

static int totals_json(struct view *view, struct json *json, struct error *err)
{
    struct darshan_job job;
    struct darshan_job_totals all;
    if (darshan_view_job(view, &job, err) < 0 || darshan_job_totals(&job, &all, err) < 0)
        return -1;
    json_text(json, "jobid", job.id);
    json_bool(json, "partial", all.is_partial);
    json_object(json, "modules");
    for (uint32_t left = all.modules; left;) {
        const enum darshan_module module = darshan_take(&left);
        json_object(json, darshan_modules[module].key);
        json_int(json, "records", all.totals[module]->records);
        put_counters(json, module, all.totals[module]->values, all.caveats[module]);
        put_file_counts(json, all.totals[module]);
        end_module(json, all.caveats[module]);
    }
    json_end(json);
    return 0;
}

const struct route darshan_routes[] = {
    { "jobs/{job}/darshan/", "the job's Darshan logs, taken together",
      .exists = darshan_view_exists },
    { "jobs/{job}/darshan/logs/", "the same files for each log" },
    { "jobs/{job}/darshan/logs/{log}/", "one log, by its file name", .exists = darshan_view_exists,
      .list = list_logs },
    { DARSHAN_FOLDER "perf.json", "bytes, I/O time and MiB/s, as `darshan-parser --perf`",
      .document = perf_json },
    { DARSHAN_FOLDER "header.json", "each log's command, times, format and modules",
      .document = header_json },
    { DARSHAN_FOLDER "totals.json", "counters and file counts, as `--total` and `--file`",
      .exists = darshan_view_exists, .document = totals_json, .variant = DARSHAN_IO_MODULES },
    { 0 },
};
