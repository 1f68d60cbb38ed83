#include "resolvers/files/sample_index.h"

#include "common/out.h"
#include "common/subprocess.h"

#define COMMAND_MAX_BYTES (64 * MIB)

struct survey {
    struct arena arena;
    VEC(int64_t) stamps;
    VEC(struct outline_run) runs;
    VEC(struct outline_run) fresh; /* of the block in hand */
    VEC(size_t) open, still_open;  /* the runs that reach the block before it, and that block */
    struct window span;            /* of the stamps so far */
};

static void survey_free(struct survey *survey)
{
    arena_free(&survey->arena);
}

void survey_add(struct survey *survey, const char *fs, unsigned holds, uint64_t roster)
{
    size_t i = survey->fresh.count;
    while (i > 0 && strcmp(survey->fresh.items[i - 1].fs, fs) != 0)
        i--;
    if (i == 0) {
        if (survey->fresh.count > OUTLINE_MAX_FILESYSTEMS)
            return;
        struct outline_run *run = vec_push(&survey->arena, &survey->fresh);
        *run = (struct outline_run){ .first = (uint32_t)survey->stamps.count, .count = 1 };
        memcpy(run->fs, fs, strnlen(fs, LUSTRE_MAX_FSNAME));
        i = survey->fresh.count;
    }
    survey->fresh.items[i - 1].holds |= holds;
    survey->fresh.items[i - 1].roster += roster;
}

/* Returns the position of the run that `fresh` continued or began. */
static size_t extend_run(struct survey *survey, const struct outline_run *fresh)
{
    vec_each(const size_t, position, &survey->open) {
        struct outline_run *run = &survey->runs.items[*position];
        if (run->holds == fresh->holds && run->roster == fresh->roster &&
            strcmp(run->fs, fresh->fs) == 0) {
            run->count++;
            return *position;
        }
    }
    *vec_push(&survey->arena, &survey->runs) = *fresh;
    return survey->runs.count - 1;
}

static void end_block(struct survey *survey, int64_t at_s)
{
    *vec_push(&survey->arena, &survey->stamps) = at_s;
    survey->still_open.count = 0;
    vec_each(const struct outline_run, fresh, &survey->fresh) {
        const size_t position = extend_run(survey, fresh);
        *vec_push(&survey->arena, &survey->still_open) = position;
    }
    survey->open.count = survey->fresh.count = 0;
    vec_each(const size_t, position, &survey->still_open)
        *vec_push(&survey->arena, &survey->open) = *position;
}

static int survey_block(struct survey *survey, const struct log_kind *kind, struct stamped_log *log,
                        struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    if (log->at_s != MISSING)
        survey->span = (struct window){ MIN(survey->span.start_s, log->at_s),
                                        MAX(survey->span.end_s, log->at_s + 1) };
    if (kind->survey(log, &scratch, survey, err) < 0)
        return -1;
    if (survey->fresh.count > OUTLINE_MAX_FILESYSTEMS || survey->runs.count > OUTLINE_MAX_RUNS ||
        log->blocks > OUTLINE_MAX_BLOCKS)
        return fail_at(err, EFBIG, log->in->name, log->in->line,
                       "too many samples or file systems for one log; keep a file a day");

    const bool is_bare = log->blocks == 1 && log->has_ended;
    if (log->at_s == MISSING && !is_bare && survey->fresh.count) {
        input_reject(log->in, "the sample that ends here has no BEGIN line with a time");
        survey->fresh.count = 0;
    }
    end_block(survey, log->at_s);
    return 0;
}

/* A packed outline is these two counts, then the stamps, then the runs. */
struct packed {
    uint64_t blocks;
    uint64_t run_count;
};

static struct slice pack(struct arena *arena, const struct survey *survey)
{
    const struct packed counts = { survey->stamps.count, survey->runs.count };
    const size_t stamps_size = survey->stamps.count * sizeof *survey->stamps.items;
    const size_t runs_size = survey->runs.count * sizeof *survey->runs.items;
    char *bytes = arena_alloc_raw(arena, 1, sizeof counts + stamps_size + runs_size);
    char *end = mempcpy(bytes, &counts, sizeof counts);
    end = mempcpy(end, survey->stamps.items, stamps_size);
    end = mempcpy(end, survey->runs.items, runs_size);
    return (struct slice){ bytes, (size_t)(end - bytes) };
}

static struct outline unpack(struct slice bytes)
{
    const struct packed *counts = (const void *)bytes.data;
    const int64_t *stamps = (const void *)(counts + 1);
    return (struct outline){ stamps, counts->blocks, (const void *)(stamps + counts->blocks),
                             counts->run_count };
}

struct outline_order {
    const struct log_kind *kind;
    const struct log_file *file;
    bool stops_early;
    int64_t bare_s;      /* the time of an output without a BEGIN line */
    struct window *span; /* takes the times that were seen, also on failure */
};

static int make_outline(struct request *req, const void *context, struct slice *bytes,
                        struct error *err)
{
    const struct outline_order *order = context;
    AUTO_INPUT struct input *in = log_file_open(req, order->kind, order->file, err);
    if (!in)
        return -1;

    CLEANUP(survey_free) struct survey survey = { .span = *order->span };
    struct stamped_log log = stamped_log_start(in);
    int more;
    while ((more = stamped_log_next(&log, err)) > 0) {
        more = survey_block(&survey, order->kind, &log, err);
        if (more < 0 || (order->stops_early && survey.runs.count))
            break;
    }
    *order->span = survey.span;
    if (more < 0)
        return -1;
    if (survey.runs.count == 0 || survey.stamps.count == 0) {
        input_fail_empty(in, order->kind->what, err);
        return -1;
    }
    if (survey.stamps.count == 1)
        survey.stamps.items[0] = order->bare_s;
    if (in->unfinished.size)
        request_note(req, "%s: the last line has no end yet, and is withheld", in->name);
    if (order->kind->is_large)
        in->rejected = 0;
    *bytes = pack(req->arena, &survey);
    return 0;
}

/* The times that a file's name stands for. An hourly file is taken for the rest of its day. */
static struct window step_of(const struct dated_file *file)
{
    if (file->start_s == MISSING)
        return (struct window){ INT64_MIN, INT64_MAX };
    return (struct window){ file->start_s, day_window(day_of(file->end_s - 1)).end_s };
}

const struct log_file *outline_file(struct request *req, const struct log_kind *kind,
                                    const struct dated_file *file, enum outline_depth depth,
                                    struct error *err)
{
    const bool stops_early = depth == OUTLINE_GLANCE && kind->is_large;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key = arena_printf(&scratch, "%s %s %s", kind->source->name,
                                   stops_early ? "glance" : "outline", file->path);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *result = arena_new(req->arena, struct log_file);
    *result = (struct log_file){ file->path, file->key, file->start_s, .doubt = step_of(file) };

    /* A copy has a new mtime, and then the date in the path is the better witness. */
    const int64_t mtime_s = file->status.st_mtime;
    const int64_t bare_s = window_holds(result->doubt, mtime_s) ? mtime_s : file->start_s;
    const struct outline_order order = { kind, result, stops_early, bare_s, &result->doubt };
    struct slice bytes;
    if (request_memo(req, key, make_outline, &order, &bytes, err) == 0)
        result->outline = unpack(bytes);
    else if (error_is_outage(err))
        return NULL;
    else if (err->code != ENOENT) /* it was compressed or removed a moment ago */
        result->damage = arena_copy(req->arena, err, sizeof *err);
    *request_local(req, key) = result;
    return result;
}

struct command_order {
    const struct log_kind *kind;
    const struct names *argv;
    const char *name;
};

static int outline_text(struct request *req, const struct log_kind *kind, struct log_file *file,
                        struct error *err)
{
    const struct outline_order order = { kind, file, .bare_s = req->now_s, .span = &file->doubt };
    struct slice bytes;
    if (make_outline(req, &order, &bytes, err) < 0)
        return -1;
    file->outline = unpack(bytes);
    return 0;
}

/* `lfs df` exits non-zero when a target does not answer, which is just when its table matters. */
static bool explains_failure(struct request *req, const struct command_order *order,
                             struct slice text)
{
    struct log_file file = { order->name, .text = text };
    struct error ignored;
    if (outline_text(req, order->kind, &file, &ignored) < 0)
        return false;
    for (size_t i = 0; i < file.outline.run_count; i++)
        if (file.outline.runs[i].holds & HOLDS_FAULT)
            return true;
    return false;
}

static int run_command(struct request *req, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct command_order *order = context;
    const char **argv = arena_array(req->arena, const char *, order->argv->count + 1);
    memcpy(argv, order->argv->items, order->argv->count * sizeof *argv);
    struct subprocess run = { argv, .timeout_ms = config_patience_ms(req->config),
                              .limit_bytes = COMMAND_MAX_BYTES, .any_status = true };
    request_is_live(req);
    if (request_enter(req, order->kind->source, "live", order->name, err) < 0 ||
        subprocess_run(req->arena, &run, err) < 0)
        return -1;

    struct out out = out_to_memory(req->arena);
    out_printf(&out, "BEGIN %lld\n", (long long)req->now_s);
    out_bytes(&out, run.output.data, run.output.size);
    *bytes = out_contents(&out);
    if (run.status != 0 && !explains_failure(req, order, *bytes))
        return fail(err, EIO, "%s: exited with status %d: %.*s", order->name, run.status,
                    SLICE_ARG(slice_trim(run.complaints)));
    return 0;
}

const struct log_file *outline_command(struct request *req, const struct log_kind *kind,
                                       const struct names *argv, struct error *err)
{
    const struct command_order order = { kind, argv, names_join(req->arena, argv, " ") };
    const char *key = arena_printf(req->arena, "%s output %s", kind->source->name, order.name);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *file = arena_new(req->arena, struct log_file);
    file->path = order.name;
    if (request_memo(req, key, run_command, &order, &file->text, err) < 0 ||
        outline_text(req, kind, file, err) < 0)
        return NULL;
    *request_local(req, key) = file;
    return file;
}

struct input *log_file_open(struct request *req, const struct log_kind *kind,
                            const struct log_file *file, struct error *err)
{
    if (file->text.size)
        return input_from_memory(file->text, file->path, &req->notes, err);
    return request_input(req, kind->source, file->path, err);
}
