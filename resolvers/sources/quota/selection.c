#include "resolvers/sources/quota/selection.h"

#include "connectors/darshan/id_map.h"

#include <ctype.h>
#include <inttypes.h>

#define LATEST_DAYS 8
#define ALL_KINDS ((1U << QUOTA_KIND_COUNT) - 1)

/* A loop over every user can take this long, and nothing marks its end. */
#define LONGEST_SAMPLE_S HOUR_S

void quota_selection_fail(struct quota_selection *selection, const char *fs,
                          const struct error *cause)
{
    struct request *req = selection->req;
    struct quota_answer *answer = &selection->answer;
    request_do_without(req, cause);
    if (!answer->failure)
        answer->failure = arena_copy(req->arena, cause, sizeof *cause);
    if (fs && !names_contain(&answer->failed_filesystems, fs))
        names_add(req->arena, &answer->failed_filesystems, fs);
}

struct owner_hashes quota_selection_owners(const struct quota_selection *selection)
{
    struct arena *arena = selection->req->arena;
    struct owner_hashes hashes = { 0 };
    for (size_t i = 0; selection->owners && i < selection->owners->count; i++) {
        const struct quota_owner *owner = &selection->owners->items[i];
        *vec_push(arena, &hashes) = quota_owner_hash(owner->kind, owner->name);
        if (owner->id != MISSING)
            *vec_push(arena, &hashes) =
                quota_owner_hash(owner->kind, arena_printf(arena, "%" PRId64, owner->id));
    }
    return hashes;
}

/* Files. */

/* A path without its digits, its punctuation and a suffix of compression. */
static uint64_t series_of(const char *path)
{
    static const char *const suffixes[] = { ".gz", ".bz2", ".xz", ".zst" };
    struct slice name = slice_of(path);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        slice_eat_end(&name, suffixes[i]);
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        if (isalpha((unsigned char)name.data[i]))
            hash = hash_bytes(SLICE_OF_OBJECT(name.data[i]), hash);
    return hash;
}

static bool index_file(struct quota_selection *selection, struct quota_file *file,
                       enum index_depth depth)
{
    struct error err;
    const struct log_file *log = sample_index_file(
        selection->req, quota_logs(selection->req, NULL).kind, &file->dated, depth, &err);
    file->depth = depth;
    if (log)
        file->log = log;
    else
        quota_selection_fail(selection, file->dated.key, &err);
    return log != NULL;
}

static bool starts_before(const struct log_file *log, int64_t end_s)
{
    const struct sample_index *index = &log->index;
    return index->block_count && index->blocks[index->block_count - 1].mark.at_s < end_s;
}

/* Adds the files that are dated in `dates`. Those dated in `whole` are indexed whole, and so is a
 * later one that starts within it. */
static void add_files(struct quota_selection *selection, const struct template_query *query,
                      struct window dates, struct window whole)
{
    struct dated_files found = { 0 };
    struct error err;
    if (template_find(selection->req, query, dates, &found, &err) < 0)
        quota_selection_fail(selection, query->templates->items->key, &err);
    vec_each(const struct dated_file, dated, &found) {
        struct quota_file file = { *dated, .series = series_of(dated->path) };
        const bool is_whole =
            !dated_file_names_day(dated) ||
            window_overlaps((struct window){ dated->start_s, dated->end_s }, whole);
        if (!index_file(selection, &file, is_whole ? INDEX_ALL_SAMPLES : INDEX_FIRST_SAMPLE))
            return; /* the others are as likely to hang */
        if (dated->start_s >= whole.end_s && starts_before(file.log, whole.end_s))
            index_file(selection, &file, INDEX_ALL_SAMPLES);
        *vec_push(selection->req->arena, &selection->files) = file;
    }
}

/* A query for each template that may have the file system, so that an outage costs only its own. */
struct queries VEC_OF(struct template_query);
static struct queries queries_of(const struct quota_selection *selection)
{
    struct arena *arena = selection->req->arena;
    const struct sample_logs logs = quota_logs(selection->req, selection->fs);
    const char *key = sample_reader_query(&logs).key;
    struct queries queries = { 0 };
    vec_each(struct template, template, logs.templates) {
        const struct templates one = { template, 1, 1 };
        if (templates_have(&one, key))
            *vec_push(arena, &queries) =
                (struct template_query){ &quota_source, arena_copy(arena, &one, sizeof one) };
    }
    return queries;
}

/* A day's log runs past midnight, and one that is named in another zone starts early. */
void quota_selection_add_window(struct quota_selection *selection, struct window window)
{
    const struct queries queries = queries_of(selection);
    vec_each(const struct template_query, query, &queries)
        add_files(selection, query, (struct window){ window.start_s - DAY_S, window.end_s + DAY_S },
                  (struct window){ window.start_s - DAY_S, window.end_s });
}

void quota_selection_add_latest(struct quota_selection *selection)
{
    struct request *req = selection->req;
    const struct queries queries = queries_of(selection);
    int64_t *newest_s = arena_array(req->arena, int64_t, queries.count + 1), latest_s = 0;
    for (size_t i = 0; i < queries.count; i++) {
        struct dated_file newest;
        struct error err;
        const int found = template_newest(req, &queries.items[i], INT64_MAX, &newest, &err);
        if (found < 0)
            quota_selection_fail(selection, queries.items[i].templates->items->key, &err);
        if (found > 0)
            latest_s = MAX(latest_s, newest.start_s);
        newest_s[i] = found <= 0                  ? MISSING
                      : newest.start_s == MISSING ? req->now_s
                                                  : newest.start_s;
    }
    const struct window whole = { day_start_s(day_of(latest_s) - 1), INT64_MAX };
    for (size_t i = 0; i < queries.count; i++)
        if (newest_s[i] != MISSING)
            add_files(selection, &queries.items[i],
                      (struct window){ day_start_s(day_of(newest_s[i]) + 1 - LATEST_DAYS),
                                       newest_s[i] + 1 },
                      whole);
}

void quota_selection_check(struct quota_selection *selection, struct window window,
                           const struct quota_parts *parts)
{
    vec_each(const struct quota_file, file, &selection->files) {
        const struct log_file *log = file->log;
        bool matters = log->damage && window_overlaps(log->lost_time, window);
        if (log->key && selection->fs && strcmp(log->key, selection->fs) != 0)
            matters = false;
        for (size_t i = 0; matters && parts && i < parts->count; i++)
            matters = selection->files.items[parts->items[i].block.rank].series != file->series ||
                      parts->items[i].block.at_s < log->lost_time.end_s;
        if (matters)
            quota_selection_fail(selection, log->key, log->damage);
    }
}

/* Parts. */

int quota_parts_by_time(const void *left, const void *right)
{
    const struct log_block *a = &((const struct quota_part *)left)->block;
    const struct log_block *b = &((const struct quota_part *)right)->block;
    if (a->at_s != b->at_s)
        return COMPARE(a->at_s, b->at_s);
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->range, b->range);
}

struct quota_parts quota_selection_parts(const struct quota_selection *selection,
                                         struct window window)
{
    struct request *req = selection->req;
    struct quota_parts parts = { 0 };
    for (uint32_t rank = 0; rank < selection->files.count; rank++) {
        const struct log_file *file = selection->files.items[rank].log;
        for (size_t i = 0; i < file->index.range_count; i++) {
            const struct sample_range *range = &file->index.ranges[i];
            const char *fs = quota_logical_name(req->config, file, range->fs);
            if (!range->holds || (selection->fs && strcmp(fs, selection->fs) != 0))
                continue;
            for (uint32_t number = range->first; number < range->first + range->count; number++) {
                const int64_t at_s = file->index.blocks[number].mark.at_s;
                if (window_holds(window, at_s))
                    *vec_push(req->arena, &parts) =
                        (struct quota_part){ { at_s, file, range, number, rank }, fs, ALL_KINDS };
            }
        }
    }
    vec_sort(&parts, quota_parts_by_time);
    return parts;
}

/* What the later samples had. Each is a set of hashes. */
struct later_samples {
    struct arena arena;
    struct id_map lists;    /* of quotas, as the index has them */
    struct id_map quotas;   /* of each file system */
    struct id_map replaced; /* of each file system and log, by whole samples */
};

static void later_samples_free(struct later_samples *later)
{
    arena_free(&later->arena);
}

static bool has(const struct id_map *set, uint64_t hash)
{
    return id_map_find(set, hash) != MAP_ABSENT;
}

static bool may_be_partial(const struct quota_selection *selection, const struct log_block *block)
{
    const bool is_young = block->number + 1 == block->file->index.block_count &&
                          block->at_s > selection->req->now_s - LONGEST_SAMPLE_S;
    if (is_young)
        request_is_live(selection->req);
    return is_young || (block->range->holds & HOLDS_FAULT);
}

/* The kinds of quota for which `part` is needed beside the later samples, which it then joins. */
static unsigned take_part(const struct quota_selection *selection, struct later_samples *later,
                          const struct quota_part *part)
{
    const bool is_whole = !may_be_partial(selection, &part->block);
    const uint64_t fs = hash_bytes(slice_of(part->fs), 0);
    const uint64_t log = fs ^ selection->files.items[part->block.rank].series;
    const uint64_t list = (log ^ part->block.range->target_set) + is_whole;
    if (has(&later->lists, list))
        return 0;
    id_map_intern(&later->arena, &later->lists, list, 0);

    struct {
        size_t all, fresh, replaced;
    } counts[QUOTA_KIND_COUNT] = { 0 };
    for (size_t i = 0; i < quota_part_size(part); i++) {
        const uint64_t key = quota_part_key(part, i);
        const size_t kind = quota_key_kind(key);
        counts[kind].all++;
        counts[kind].fresh += !has(&later->quotas, fs ^ key);
        counts[kind].replaced += has(&later->replaced, log ^ key);
    }
    unsigned kinds = 0;
    for (size_t kind = 0; kind < QUOTA_KIND_COUNT; kind++)
        if (counts[kind].fresh && 2 * counts[kind].replaced < counts[kind].all)
            kinds |= 1U << kind;
    for (size_t i = 0; i < quota_part_size(part); i++) {
        const uint64_t key = quota_part_key(part, i);
        if (kinds >> quota_key_kind(key) & 1)
            id_map_intern(&later->arena, &later->quotas, fs ^ key, 0);
        if (is_whole)
            id_map_intern(&later->arena, &later->replaced, log ^ key, 0);
    }
    return kinds;
}

struct quota_parts quota_selection_last(struct quota_selection *selection, struct window window)
{
    const struct quota_parts all = quota_selection_parts(selection, window);
    CLEANUP(later_samples_free) struct later_samples later = { 0 };
    struct quota_parts parts = { 0 };
    for (size_t i = all.count; i-- > 0;) {
        struct quota_part part = all.items[i];
        part.kinds = take_part(selection, &later, &part);
        if (!part.kinds)
            continue;

        /* A log that has stopped has its last sample in a file of which only the first is known. */
        struct quota_file *file = &selection->files.items[part.block.rank];
        if (file->depth == INDEX_FIRST_SAMPLE) {
            index_file(selection, file, INDEX_ALL_SAMPLES);
            arena_free(&later.arena);
            return quota_selection_last(selection, window);
        }
        *vec_push(selection->req->arena, &parts) = part;
    }
    return parts;
}
