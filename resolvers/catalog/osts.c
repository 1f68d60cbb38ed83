/* The logs with files on one OST. Layouts are too bulky for the index, so it only narrows the
 * search to the logs that used the file system at the time, and those are read. */
#include "common/parallel.h"
#include "connectors/darshan/names.h"
#include "connectors/darshan/perf.h"
#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/lookup.h"
#include "resolvers/catalog/read_records.h"

struct search {
    const char *filesystem;
    int64_t index;
    struct catalog_ost_use *uses;
    struct error *problems; /* `code` is 0 for none */
};

/* One log being read. */
struct log_reader {
    const struct search *search;
    struct catalog_ost_use *use;
    struct arena *arena;
    const struct darshan_log *log;
    struct darshan_names names;
    struct map files; /* those on the OST: from a record's id to how many OSTs share it */
};

/* `mount` may be NULL, for any. */
static bool has_used(const struct catalog_log *log, const char *filesystem, const char *mount)
{
    for (size_t i = 0; log->summary && i < log->summary->usage.count; i++) {
        const struct catalog_usage *usage = &log->summary->usage.items[i];
        if (strcmp(usage->filesystem, filesystem) == 0 &&
            (!mount || strcmp(usage->mount, mount) == 0))
            return true;
    }
    return false;
}

static bool has_ost(const struct darshan_layout *layout, int64_t index)
{
    for (size_t i = 0; i < layout->ost_count; i++)
        if (layout->osts[i] == index)
            return true;
    return false;
}

static size_t count_osts(const struct darshan_layout *layout)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map distinct = { 0 };
    for (size_t i = 0; i < layout->ost_count; i++)
        if (layout->osts[i] >= 0)
            map_add(&scratch, &distinct, SLICE_OF_OBJECT(layout->osts[i]));
    return distinct.count;
}

static int take_layout(void *context, const struct darshan_record *record, UNUSED struct error *err)
{
    struct log_reader *reader = context;
    if (!has_ost(&record->layout, reader->search->index))
        return 0;
    const struct darshan_mount *mount =
        darshan_mount_of(reader->log, darshan_name(&reader->names, record->id));
    if (mount && has_used(&reader->use->log, reader->search->filesystem, mount->path))
        map_intern(reader->arena, &reader->files, SLICE_OF_OBJECT(record->id),
                   count_osts(&record->layout));
    return 0;
}

static int64_t share_of(int64_t bytes, size_t osts)
{
    return bytes == MISSING ? MISSING : bytes / (int64_t)osts;
}

static int take_bytes(void *context, const struct darshan_record *record, UNUSED struct error *err)
{
    const struct log_reader *reader = context;
    const size_t osts = map_find(&reader->files, SLICE_OF_OBJECT(record->id));
    if (osts == MAP_ABSENT || osts == 0)
        return 0;
    const struct darshan_io io = darshan_io_of(record);
    struct catalog_ost_use *use = reader->use;
    use->read_bytes = darshan_add(use->read_bytes, share_of(io.read_bytes, osts));
    use->write_bytes = darshan_add(use->write_bytes, share_of(io.write_bytes, osts));
    return 0;
}

static int read_use(void *context, struct arena *scratch, const struct darshan_log *opened,
                    struct error *err)
{
    struct log_reader *reader = context;
    reader->arena = scratch;
    reader->log = opened;
    if (darshan_names_load(opened, scratch, &reader->names, err) < 0 ||
        darshan_each(opened, DARSHAN_LUSTRE, take_layout, reader, err) < 0)
        return -1;
    reader->use->files = (int64_t)reader->files.count;
    if (reader->files.count == 0)
        return 0;
    if (darshan_each(opened, DARSHAN_POSIX, take_bytes, reader, err) < 0)
        return -1;
    return darshan_each(opened, DARSHAN_STDIO, take_bytes, reader, err);
}

static int read_one(void *context, size_t index, UNUSED size_t thread, struct error *err)
{
    const struct search *search = context;
    struct log_reader reader = { search, &search->uses[index] };
    if (catalog_read_records(&reader.use->log, read_use, &reader, err) == 0)
        return 0;
    search->problems[index] = *err;
    return error_is_outage(err) ? -1 : 0;
}

static int read_batch(struct request *req, struct search search, size_t count,
                      struct catalog_ost_uses *found, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct catalog_log *first = &search.uses[0].log;
    search.problems = arena_array(&scratch, struct error, count);
    if (request_enter(req, &darshan_source, first->system, first->path, err) < 0 ||
        parallel_for(count, read_one, &search, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (search.problems[i].code && catalog_recheck(req, &search.uses[i].log, err) < 0)
            return -1;
        if (search.problems[i].code)
            request_note(req, "%s", search.problems[i].text);
        else if (search.uses[i].files > 0)
            *vec_push(req->arena, found) = search.uses[i];
    }
    return 0;
}

static int find_candidates(struct request *req, const char *filesystem, struct window window,
                           struct catalog_ost_uses *candidates, struct error *err)
{
    const struct window starts = { window.start_s - CATALOG_LONGEST_RUN_S, window.end_s };
    const struct log_query query = {
        SELECT_LOGS "WHERE filed >= ? AND filed < ? AND max(filed, ifnull(end, 0)) >= ?"
                    " AND (modules & ? OR logs.problem IS NOT NULL)",
        PARAMS(param_int(starts.start_s), param_int(starts.end_s), param_int(window.start_s),
               param_int(DARSHAN_BIT(DARSHAN_LUSTRE))),
    };
    struct catalog *catalog = catalog_complete(req, starts, err);
    struct catalog_logs logs = { 0 };
    if (!catalog || catalog_load(catalog, req->arena, &query, &logs, err) < 0)
        return -1;
    catalog_drop_copies(&logs);
    if (catalog_summarize(req, req->arena, &logs, err) < 0)
        return -1;

    vec_each(const struct catalog_log, log, &logs) {
        if (log->problem)
            request_note(req, "%s", log->problem);
        else if (log->path && has_used(log, filesystem, NULL))
            vec_push(req->arena, candidates)->log = *log;
    }
    return 0;
}

int catalog_logs_on_ost(struct request *req, const char *filesystem, int64_t index,
                        struct window window, struct catalog_ost_uses *uses, struct error *err)
{
    if (!catalog_is_configured(req->config))
        return 0;
    struct catalog_ost_uses candidates = { 0 };
    if (find_candidates(req, filesystem, catalog_widen(window, 0), &candidates, err) < 0)
        return -1;
    for (size_t first = 0, end = 0; first < candidates.count; first = end) {
        const size_t last_end = MIN(candidates.count, first + RECORDS_BATCH_LOGS);
        for (int64_t bytes = 0; end < last_end && bytes < RECORDS_BATCH_BYTES; end++)
            bytes += candidates.items[end].log.size_bytes;
        const struct search search = { filesystem, index, &candidates.items[first] };
        if (read_batch(req, search, end - first, uses, err) < 0)
            return -1;
    }
    return 0;
}
