/* What the newest logs of samples say: how old each file system's data is, what its servers call
 * it, and where it is mounted. */
#include "connectors/df.h"
#include "connectors/lustre/target.h"
#include "resolvers/check/audit.h"
#include "resolvers/files/sample_reader.h"

#define LARGE_STEP_COST 10 /* of SAMPLE_LOGS_MAX_STEPS_BACK, for files too large to read whole */
#define TAIL_BYTES (256 * MIB)
#define CHUNK_BYTES MIB
#define STAMP_BYTES 32
#define MAX_MOUNTS 1000

#define GAPS 9 /* between the last samples, whose median is taken for the interval */
#define MISSED_SAMPLES 4
#define LEAST_LIMIT_S (INT64_C(3) * HOUR_S)

/* The time of a file system's last sample in one file, and the age from which that is old. */
struct last_sample {
    int64_t at_s, limit_s;
};

static struct last_sample last_indexed(struct arena *arena, const struct sample_index *index,
                                       const char *fs)
{
    VEC(int64_t) times = { 0 }, gaps = { 0 };
    for (const struct sample_range *range = index->ranges;
         range < index->ranges + index->range_count; range++)
        for (uint32_t i = range->count - MIN(range->count, 4 * GAPS);
             i < range->count && strcmp(range->fs, fs) == 0; i++)
            if (index->blocks[range->first + i].mark.at_s != MISSING)
                *vec_push(arena, &times) = index->blocks[range->first + i].mark.at_s;
    vec_sort(&times, compare_int64);

    /* One run of a collector may write several stamps. */
    for (size_t i = times.count; i-- > 1 && gaps.count < GAPS;)
        if (times.items[i] - times.items[i - 1] >= MINUTE_S)
            *vec_push(arena, &gaps) = times.items[i] - times.items[i - 1];
    vec_sort(&gaps, compare_int64);
    return (struct last_sample){
        times.count ? times.items[times.count - 1] : MISSING,
        gaps.count ? MAX(LEAST_LIMIT_S, MISSED_SAMPLES * gaps.items[gaps.count / 2]) : MISSING,
    };
}

/* The last "BEGIN 1709625600" of a file that is not compressed, or MISSING. */
static int64_t last_stamp(struct request *req, const struct source *source,
                          const struct dated_file *file)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct error ignored;
    AUTO_CLOSE int fd = request_open(req, source, file->path, &ignored);
    char *chunk = arena_alloc_raw(&scratch, CHUNK_BYTES + STAMP_BYTES, 1);
    const int64_t size = file->status.st_size;
    for (int64_t end = size; fd >= 0 && end > MAX(size - TAIL_BYTES, 0); end -= CHUNK_BYTES) {
        const int64_t start = MAX(end - CHUNK_BYTES, 0);
        struct slice text = { chunk, (size_t)(MIN(end + STAMP_BYTES, size) - start) }, line;
        int64_t at_s = MISSING, stamp_s;
        if (read_all_at(fd, chunk, text.size, start) < 0)
            break;
        while (slice_cut(text, "\nBEGIN ", NULL, &text) && slice_cut(text, "\n", &line, NULL))
            at_s = slice_to_i64(slice_trim(line), &stamp_s) ? stamp_s : at_s;
        if (at_s != MISSING)
            return at_s;
    }
    return MISSING;
}

static void read_lfs_mount(struct audit *audit, struct slice line)
{
    struct slice rest = line, fs, path;
    struct target target;
    if (!lustre_target_parse(slice_word(&rest), &fs, &target) || fs.size == 0 ||
        !slice_cut(rest, " /", NULL, &rest) || !slice_cut_last(rest, "[", &path, NULL))
        return;
    struct mount *mount = audit_mount(audit, arena_printf(audit->arena, "/%.*s", SLICE_ARG(path)));
    mount->backend = slice_dup(audit->arena, fs);
    mount->witness = "`lfs df`";
}

/* lfs01-OST0000_UUID 343597383680 157572385107 182589024737  46% /scratch[OST:0] */
static int read_lfs_mounts(void *context, struct stamped_log *log,
                           UNUSED const struct log_block *block, struct error *err)
{
    struct audit *audit = context;
    struct slice line;
    int more;
    while ((more = stamped_log_line(log, &line, err)) > 0)
        if (audit->mounts.count < MAX_MOUNTS)
            read_lfs_mount(audit, line);
    return more;
}

static const char *any_name(UNUSED const void *context, UNUSED struct slice mount)
{
    return "any";
}

/* Lustre's device is 10.0.0.1@o2ib:/lfs01, and GPFS's is gpfs01 or /dev/gpfs01. */
static int read_df_mounts(void *context, struct stamped_log *log,
                          UNUSED const struct log_block *block, struct error *err)
{
    struct audit *audit = context;
    struct df_rows rows = { 0 };
    if (df_read(log, audit->arena, any_name, NULL, &rows, err) < 0)
        return -1;
    vec_each(const struct df_row, row, &rows) {
        struct slice rest = slice_of(row->device), name = slice_word(&rest), server;
        const bool is_remote = slice_cut_last(name, ":/", &server, &name);
        slice_eat(&name, "/dev/");
        slice_cut(name, "/", &name, NULL);
        const struct backend *backend = audit_backend(audit, slice_dup(audit->arena, name));
        const bool is_backend =
            backend &&
            (backend->is_lustre ? is_remote && slice_cut(server, "@", NULL, NULL) : !is_remote);
        if ((!is_remote && !is_backend) || audit->mounts.count >= MAX_MOUNTS)
            continue;
        struct mount *mount = audit_mount(audit, row->mount);
        mount->is_in_df = true;
        if (is_backend && !mount->backend) {
            mount->backend = backend->name;
            mount->witness = "`df`";
        }
    }
    return 0;
}

/* The logs that tell more than ages. Lustre's come first, since the others have the config's own
 * names beside the servers'. */
static const struct log_kind {
    const char *source;
    bool names_lustre, names_gpfs;
    log_block_fn *read_mounts;
} kinds[] = {
    { "lfs_df", .names_lustre = true, .read_mounts = read_lfs_mounts },
    { "lctl_dl", .names_lustre = true },
    { "job_stats", .names_lustre = true },
    { "quota", .names_gpfs = true },
    { "mmdf", .names_gpfs = true },
    { "df", .read_mounts = read_df_mounts },
    { NULL }, /* any other */
};

struct walk {
    struct audit *audit;
    const struct log_kind *kind;
    struct sample_logs logs;
    struct names dated; /* the file systems that a newer step has */
};

static void add_name(const struct walk *walk, const struct log_file *file, const char *fs)
{
    struct audit *audit = walk->audit;
    if (*fs == '/' && fs[1] && !file->key && audit->mounts.count < MAX_MOUNTS)
        audit_mount(audit, fs)->has_quotas = true;
    const char *name = sample_is_named(fs) ? fs
                       : file->key         ? config_backend_name(audit->req->config, file->key)
                                           : NULL;
    if (name && (walk->kind->names_lustre || walk->kind->names_gpfs) && !audit_backend(audit, name))
        *vec_push(audit->arena, &audit->backends) =
            (struct backend){ name, walk->logs.kind->source, walk->kind->names_lustre };
}

static void read_mounts(const struct walk *walk, const struct log_file *file)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { &walk->logs };
    if (file->index.range_count == 0)
        return;
    const struct sample_range *range = &file->index.ranges[file->index.range_count - 1];
    const uint32_t number = range->first + range->count - 1;
    struct log_block block = { file->index.blocks[number].mark.at_s, file, range, number };
    struct error ignored;
    *vec_push(&reader.arena, &reader.files) = file;
    sample_reader_expect(&reader, &(struct log_blocks){ &block, 1, 1 });
    sample_reader_visit(&reader, &block, walk->kind->read_mounts, walk->audit, &ignored);
}

static const char *logical_name(const struct walk *walk, const struct log_file *file,
                                const char *fs)
{
    return sample_is_named(fs) ? config_logical_name(walk->audit->req->config, fs) : file->key;
}

static bool has_new_name(const struct walk *walk, const struct log_file *file)
{
    for (size_t i = 0; i < file->index.range_count; i++) {
        const char *name = logical_name(walk, file, file->index.ranges[i].fs);
        if (name && !names_contain(&walk->dated, name))
            return true;
    }
    return false;
}

/* Of a large file only the first sample and the last stamp are read. Where there is no such stamp,
 * the file is taken to reach the end of the period in its name. */
static void audit_file(const struct walk *walk, const struct dated_file *dated, bool is_large,
                       struct names *found)
{
    struct audit *audit = walk->audit;
    struct request *req = audit->req;
    const struct sample_format *format = walk->logs.kind;
    const bool is_newest = walk->dated.count == 0;
    struct error ignored;
    const struct log_file *file =
        sample_index_file(req, format, dated, INDEX_FIRST_SAMPLE, &ignored);
    if (!file || (!is_newest && !has_new_name(walk, file)))
        return;
    if (!is_large && !(file = sample_index_file(req, format, dated, INDEX_ALL_SAMPLES, &ignored)))
        return;
    const int64_t stamp_s = is_large ? last_stamp(req, format->source, dated) : MISSING;

    struct names seen = { 0 };
    for (size_t i = 0; i < file->index.range_count; i++) {
        const char *fs = file->index.ranges[i].fs, *name = logical_name(walk, file, fs);
        if (!file->index.ranges[i].holds || names_contain(&seen, fs))
            continue;
        names_add(audit->arena, &seen, fs);
        if (is_newest || file->key)
            add_name(walk, file, fs);
        if (!name || names_contain(&walk->dated, name))
            continue;
        struct last_sample last = last_indexed(audit->arena, &file->index, fs);
        if (is_large)
            last = (struct last_sample){ stamp_s != MISSING ? stamp_s : dated->end_s - 1,
                                         LEAST_LIMIT_S };
        if (last.limit_s == MISSING) /* one sample does not show how often they are taken */
            last.limit_s = dated->start_s == MISSING
                               ? NIGHTLY_LIMIT_S
                               : MAX(NIGHTLY_LIMIT_S, dated->end_s - dated->start_s + DAY_S);
        checkup_age(audit->checkup, name, MIN(last.at_s, req->now_s), last.limit_s);
        names_add(audit->arena, found, name);
    }
    if (is_newest && walk->kind->read_mounts)
        read_mounts(walk, file);
}

/* A file system that has dropped out of the logs is found in the files before the newest. */
static void audit_key_files(struct walk *walk, const char *key)
{
    struct audit *audit = walk->audit;
    struct template_query query = sample_reader_query(&walk->logs);
    struct templates own = { 0 };
    vec_each(const struct template, template, query.templates)
        if (slice_equal(slice_of(template->key), slice_of(key)))
            *vec_push(audit->arena, &own) = *template;
    query.templates = &own;
    walk->dated.count = 0;

    int64_t before_s = INT64_MAX;
    struct dated_files files;
    struct error ignored;
    for (int cost = 0; cost < SAMPLE_LOGS_MAX_STEPS_BACK &&
                       checkup_step_back(audit->req, &query, &before_s, &files, &ignored) > 0;) {
        const bool is_large = walk->logs.kind->is_large && checkup_files_are_large(&files);
        struct names found = { 0 };
        vec_each(const struct dated_file, file, &files)
            audit_file(walk, file, is_large, &found);
        vec_each(const char *const, name, &found)
            if (!names_contain(&walk->dated, *name))
                names_add(audit->arena, &walk->dated, *name);
        cost += is_large ? LARGE_STEP_COST : 1;
    }
}

static const struct log_kind *kind_of(const struct source *source)
{
    const struct log_kind *kind = kinds;
    while (kind->source && strcmp(kind->source, source->name) != 0)
        kind++;
    return kind;
}

void audit_sample_logs(struct audit *audit)
{
    for (const struct log_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        for (size_t i = 0; sources[i]; i++) {
            if (!sources[i]->logs || kind_of(sources[i]) != kind)
                continue;
            struct walk walk = { audit, kind, sources[i]->logs(audit->req, NULL) };
            const struct names keys = templates_keys_or_null(audit->arena, walk.logs.templates);
            audit->checkup->source = sources[i];
            for (size_t k = 0; k < keys.count; k++)
                audit_key_files(&walk, keys.items[k]);
        }
}
